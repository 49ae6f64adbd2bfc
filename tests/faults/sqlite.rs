//! One server on SQLite, killed and starved.

use rlimit::{INFINITY, Resource, prlimit};

use crate::outage;
use crate::rig::{Client, OWNER, PASSWORD, Server};
use crate::trial::Trial;

#[test]
fn the_promises_hold_through_kills() {
    let mut servers = [Server::new(None)];
    let mut trial = Trial::start(&mut servers);
    for _ in 0..trial.kills {
        trial.let_work_happen();
        servers[0].kill();
        servers[0].start();
    }
    trial.judge(&servers[0]);
}

/// A limit of nothing on the size of files makes every write fail, and needs no privilege.
#[tokio::test]
async fn a_disk_that_takes_no_more_gives_503_until_there_is_room() {
    let limit_files_to = |bytes| {
        move |server: &Server| {
            let pid = server.pid().try_into().unwrap();
            prlimit(pid, Resource::FSIZE, Some((bytes, INFINITY)), None).unwrap();
        }
    };
    let mut server = Server::new(None);
    server.prelude = Some("trap '' XFSZ".to_owned());
    outage::refuses_and_recovers(server, limit_files_to(0), limit_files_to(INFINITY)).await;
}

/// A limit on the size of files stands in for the disk: first none is left, and then only what
/// giving up the reserve would free.
#[tokio::test]
async fn with_the_disk_full_an_admin_can_still_sign_in_and_suspend_the_agent() {
    let mut server = Server::new(None);
    server.prelude = Some("trap '' XFSZ".to_owned());
    let token = server.add_admin(OWNER);
    server.start();
    let mut admin = Client::new(&server.address, &token);
    let (id, key) = admin.makes_agent("noisy").await;
    let mut agent = Client::new(&server.address, &key);
    let mut call = async || {
        let body = r#"{"kind":"tool","tool":"upload","args":{},"wait":0}"#;
        agent.send("POST /v1/asks", "", body).await.unwrap().code
    };
    let limit_files_to = |bytes| {
        let pid = server.pid().try_into().unwrap();
        prlimit(pid, Resource::FSIZE, Some((bytes, INFINITY)), None).unwrap();
    };
    let reserve = server.directory().join("askfirst.db-reserve");
    let freed = reserve.metadata().unwrap().len();

    limit_files_to(0);
    assert_eq!(call().await, 503);
    assert!(!reserve.exists());
    limit_files_to(freed);
    assert_eq!(call().await, 503);
    assert_eq!(admin.send("GET /readyz", "", "").await.unwrap().code, 503);
    assert_eq!(
        Client::sign_in(&server.address, OWNER, PASSWORD).await.code,
        303
    );
    admin
        .must(&format!("PATCH /v1/agents/{id}"), r#"{"suspended":true}"#)
        .await;

    limit_files_to(INFINITY);
    while admin.send("GET /readyz", "", "").await.unwrap().code != 200 {
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
    assert_eq!((call().await, reserve.exists()), (403, true));
    server.kill();
}
