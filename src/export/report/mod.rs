//! One HTML page about a run or a comparison. It holds its pictures and style, runs no script and loads nothing.

mod comparison;
mod page;
mod run;

pub use self::comparison::of_comparison;
pub use self::run::of_run;
use crate::analysis::findings::Finding;
use crate::model::SubjectId;

/// One picture as PNG, in each look.
pub struct Figure {
    pub light: Vec<u8>,
    pub dark: Vec<u8>,
}

/// What a report asks for a picture of.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Timeline,
    /// The worst instance of a finding.
    Evidence(&'a Finding),
    /// What the counters of these launches say.
    Kernel(&'a [SubjectId]),
}

/// Gives `None` where there is nothing to see.
pub type Draw<'a> = dyn Fn(Subject<'_>) -> std::io::Result<Option<Figure>> + 'a;
