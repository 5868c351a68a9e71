//! Which time range of a run is in memory, where the whole did not fit.

use crate::base::Span;

/// What is known of a run that was loaded in part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loaded {
    /// Every event that touches it was loaded, with its call or its GPU work.
    pub span: Span,
    /// Whether the ranges outside `span` were loaded too.
    pub has_all_ranges: bool,
}

impl Loaded {
    pub fn holds(&self, span: Span) -> bool {
        self.span.start < span.start && span.end < self.span.end
    }
}
