//! The files of AMD's profilers.

pub mod codexl;
mod common;
pub mod rocprof;
