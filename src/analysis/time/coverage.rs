//! The union of many spans, which says how much of any time range is covered.

use serde::{Deserialize, Serialize};

use super::spans;
use crate::analysis::run::Run;
use crate::base::cache::Array;
use crate::base::zoom_index::ZoomIndex;
use crate::base::zoom_index::{Cell, Exactness, gallop};
use crate::base::{Cancelled, Progress};
use crate::base::{Nanos, Span};
use crate::model::Event;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Coverage {
    spans: Array<Span>,
    index: ZoomIndex,
}

impl Coverage {
    /// The union of spans that are sorted by start.
    pub fn new(sorted: impl IntoIterator<Item = Span>) -> Self {
        let mut spans = Vec::new();
        for span in sorted {
            spans::extend(&mut spans, span);
        }
        Self::indexed(spans)
    }

    /// Of spans that are in order and do not overlap.
    pub fn of_set(mut spans: Vec<Span>) -> Self {
        spans.dedup_by(spans::join);
        Self::indexed(spans)
    }

    fn indexed(spans: Vec<Span>) -> Self {
        Self { index: ZoomIndex::new(&spans[..]), spans: spans.into() }
    }

    /// The union of the events that pass `test` and are not left out.
    pub fn of(run: &Run, progress: &Progress, test: impl Fn(&Event) -> bool) -> Result<Self, Cancelled> {
        let events = progress.until_cancelled(run.trace.events());
        let coverage = Self::new(events.filter(|event| test(event) && !run.leaves_out(event)).map(Event::span));
        progress.check()?;
        Ok(coverage)
    }

    /// In order, with a gap between any two.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    pub fn total(&self) -> Nanos {
        self.index.total()
    }

    #[inline]
    pub fn within(&self, range: Span) -> Nanos {
        match self.spans[..] {
            [only] => only.overlap(range),
            _ => self.index.covered(&self.spans[..], range),
        }
    }

    /// The same for ranges that come by start, for which `next` keeps the place.
    pub fn within_next(&self, range: Span, next: &mut usize) -> Nanos {
        *next = gallop(&self.spans, *next, |span| span.end <= range.start);
        match self.spans[*next..] {
            [_, _, third, ..] if third.start < range.end => self.within(range),
            ref near => near.iter().take(2).map(|span| span.overlap(range)).sum(),
        }
    }

    /// See [`ZoomIndex::for_each_cell`]. The shares are [blurred](Exactness::Blurred), as a graph may be.
    pub fn for_each_cell(&self, edges: &[Nanos], visit: impl FnMut(Cell)) {
        self.index.for_each_cell(&self.spans[..], edges, Exactness::Blurred, visit);
    }
}
