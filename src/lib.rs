//! The inside of the `warpglass` program. This library exists for its tests and benchmarks and offers no API:
//! anything in it may change. The interfaces are the command line and the stored files.
#![doc(hidden)]

pub mod analysis;
pub mod cli;
pub mod export;
pub mod import;
pub mod model;
pub mod open;
#[cfg(feature = "window")]
pub mod platform;
pub mod remote;
pub mod ui;
#[cfg(feature = "window")]
pub mod window;
pub mod workspace;
