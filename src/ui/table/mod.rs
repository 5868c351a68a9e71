//! Tables on screen: the grid, and the controls that go with it.

pub mod controls;
pub mod grid;
