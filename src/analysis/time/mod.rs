//! Where time goes, by name, by GPU, by range, by step and by operator.

pub mod coverage;
pub mod gpu_ranges;
pub mod no_duration;
pub mod operators;
pub mod steps;
pub mod summary;
pub mod utilisation;
pub mod work;
