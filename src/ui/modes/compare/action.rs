//! What the controls and panes of a comparison ask for.

use super::pane::Pane;
use super::view::Extent;
use crate::analysis::compare::{Anchor, Settings};
use crate::ui::state;

#[derive(Clone, Debug)]
pub enum Action {
    /// Selects a row by its position, and highlights its events in both runs.
    SelectRow(usize),
    Align(Anchor),
    Set(Settings),
    Limit(Extent),
    ShowPane(Pane),
    /// Something to do in one run's timeline.
    InRun(usize, state::Action),
    /// Makes this the run that the keys act on.
    Focus(usize),
    Swap,
}
