//! The tables that go with the timeline.

pub mod events;
pub mod gaps;
pub mod notes;
pub mod steps;
pub mod summary;
