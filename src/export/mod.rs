//! Results as text and files for other programs and people.

pub mod chrome;
pub mod comparison;
pub mod counters;
pub mod crash;
pub mod dataset;
pub mod file;
pub mod report;
pub mod sections;
