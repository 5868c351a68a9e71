//! The list of a run's tables. It feeds the window, the commands, the report and the datasets, so a new table is a file
//! here and a line in [`TABLES`].

pub mod calls;
pub mod collectives;
pub mod comparison;
pub mod counters;
pub mod devices;
pub mod events;
pub mod faults;
mod fields;
pub mod files;
pub mod findings;
pub mod gaps;
pub mod kinds;
pub mod operators;
pub mod ranks;
pub mod regions;
pub mod series;
mod spec;
pub mod steps;
pub mod summary;
pub mod warnings;

pub use spec::{BuildError, Built, Choice, Input, Options, TableOption, TableSpec};

pub static TABLES: &[&TableSpec] = &[
    &summary::SPEC,
    &operators::SPEC,
    &ranks::SPEC,
    &collectives::SPEC,
    &steps::SPEC,
    &gaps::SPEC,
    &calls::SPEC,
    &counters::SPEC,
    &regions::SPEC,
    &findings::SPEC,
    &events::SPEC,
    &series::SPEC,
    &faults::SPEC,
    &devices::SPEC,
    &files::SPEC,
    &warnings::SPEC,
];
