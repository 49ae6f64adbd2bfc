//! What an operator relies on: metrics, backups, retention, exports and slow clients.

mod backup;
mod doctor;
mod export;
mod held;
mod jobs;
mod keys;
mod metrics;
mod pause;
mod retention;
mod shares;
mod slow_clients;
mod streams;
