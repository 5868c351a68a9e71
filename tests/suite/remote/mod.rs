//! Remote files and recording, through a real sshd on loopback.

mod browse;
mod connect;
mod fetch;
mod record;
mod reports;
pub mod server;
mod window;
