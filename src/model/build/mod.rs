//! Makes a trace: importers fill a [`Builder`](builder::Builder) each, and these are joined, sorted and linked.

mod absorb;
pub mod amend;
pub mod builder;
mod census;
mod check_limits;
mod different_runs;
mod domains;
mod duplicates;
pub mod finish;
pub mod heaps;
mod links;
mod order;
mod outline;
mod owners;
mod plausibility;
mod predicted;
mod ranks;
mod room;
mod same_events;
mod samples;
mod subjects;
mod warn;
