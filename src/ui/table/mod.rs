//! Tables on screen: the grid, and the controls that go with it.

mod cell;
pub mod controls;
pub mod grid;
pub mod old_grid;
pub mod pane;
pub mod saving;
pub mod view;
