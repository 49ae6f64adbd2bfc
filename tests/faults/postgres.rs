//! Two replicas and a PostgreSQL of their own, frozen, killed and crashed.

use crate::outage;
use crate::rig::{Postgres, Server};
use crate::trial::Trial;

const KILLS_PER_CRASH: u64 = 10;

#[test]
fn the_promises_hold_through_dying_replicas_and_database_crashes() {
    let postgres = Postgres::fresh();
    let mut replicas = [(); 2].map(|()| Server::new(Some(postgres.url())));
    let mut trial = Trial::start(&mut replicas);
    for kill in 0..trial.kills {
        trial.let_work_happen();
        let replica = &mut replicas[trial.rng.usize(..2)];
        if kill % 2 == 1 {
            trial.freeze(replica, kill);
        }
        // The others that were frozen die so.
        if kill % 4 == 3 {
            replica.resume();
            trial.let_work_happen();
        }
        replica.kill();
        if trial.rng.bool() {
            trial.let_work_happen();
        }
        replica.start();
        if kill % KILLS_PER_CRASH == 0 {
            trial.let_work_happen();
            postgres.crash();
            postgres.start();
        }
    }
    trial.judge(&replicas[0]);
}

#[tokio::test]
async fn a_lost_database_gives_503_until_it_is_back() {
    let postgres = Postgres::fresh();
    let server = Server::new(Some(postgres.url()));
    outage::refuses_and_recovers(server, |_| postgres.crash(), |_| postgres.start()).await;
}
