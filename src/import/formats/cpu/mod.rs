//! The files of tools that count CPU events.

pub mod papi;
pub mod perf;
