//! The inside of the `warpglass` program. It offers no Rust API: the interfaces are the command line and the stored
//! files. The feature `internals` opens the modules to this package's own tests and benchmarks.
#![doc(hidden)]
// Without the window, much of the interface has no caller.
#![cfg_attr(not(feature = "window"), allow(dead_code, unused_imports))]

#[cfg(feature = "internals")]
pub mod analysis;
#[cfg(not(feature = "internals"))]
mod analysis;
#[cfg(feature = "internals")]
pub mod base;
#[cfg(not(feature = "internals"))]
mod base;
#[cfg(feature = "internals")]
pub mod cli;
#[cfg(not(feature = "internals"))]
mod cli;
#[cfg(all(feature = "window", feature = "internals"))]
pub mod desktop;
#[cfg(all(feature = "window", not(feature = "internals")))]
mod desktop;
#[cfg(feature = "internals")]
pub mod export;
#[cfg(not(feature = "internals"))]
mod export;
#[cfg(feature = "internals")]
pub mod import;
#[cfg(not(feature = "internals"))]
mod import;
#[cfg(feature = "internals")]
pub mod model;
#[cfg(not(feature = "internals"))]
mod model;
#[cfg(feature = "internals")]
pub mod remote;
#[cfg(not(feature = "internals"))]
mod remote;
#[cfg(feature = "internals")]
pub mod session;
#[cfg(not(feature = "internals"))]
mod session;
#[cfg(feature = "internals")]
pub mod table;
#[cfg(not(feature = "internals"))]
mod table;
#[cfg(feature = "internals")]
pub mod ui;
#[cfg(not(feature = "internals"))]
mod ui;

/// The program, for `main.rs`.
pub use cli::main;
