//! What an operator relies on: metrics, backups, retention, exports and slow clients.

mod backup;
mod doctor;
mod export;
mod held;
mod jobs;
mod keys;
mod leftovers;
mod metrics;
mod pause;
mod retention;
mod second_server;
mod shares;
mod slow_clients;
mod strangers;
mod streams;
