//! The tables that go with the timeline.

pub mod more;
pub mod notes;
pub mod steps;
pub mod summary;
