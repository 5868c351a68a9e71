//! The union of many spans, which says how much of any window is covered.

use crate::base::zoom_index::ZoomIndex;
use crate::base::zoom_index::sweep::{Cell, Exactness};
use crate::base::{Nanos, Span};
use crate::model::{Event, Trace};

#[derive(Clone, Debug)]
pub struct Coverage {
    spans: Vec<Span>,
    index: ZoomIndex,
}

impl Coverage {
    /// The union of spans that are sorted by start.
    pub fn new(sorted: impl IntoIterator<Item = Span>) -> Self {
        let mut spans = Vec::new();
        sorted.into_iter().for_each(|span| extend(&mut spans, span));
        Self::indexed(spans)
    }

    /// When each of the trace's devices was busy.
    pub fn of_each_gpu(trace: &Trace) -> Vec<Self> {
        let mut gpus = vec![Vec::new(); trace.devices.len()];
        for event in trace.events().filter(|event| event.kind.is_gpu_work()) {
            trace.device_of(event).into_iter().for_each(|device| extend(&mut gpus[device.index()], event.span()));
        }
        gpus.into_iter().map(Self::indexed).collect()
    }

    fn indexed(mut spans: Vec<Span>) -> Self {
        spans.shrink_to_fit();
        Self { index: ZoomIndex::new(&spans[..]), spans }
    }

    /// The union of the events that pass `test`.
    pub fn of(trace: &Trace, test: impl Fn(&Event) -> bool) -> Self {
        Self::new(trace.events().filter(|event| test(event)).map(Event::span))
    }

    /// In order, with a gap between any two.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    pub fn total(&self) -> Nanos {
        self.index.total()
    }

    pub fn within(&self, range: Span) -> Nanos {
        self.index.covered(&self.spans[..], range)
    }

    /// See [`ZoomIndex::for_each_cell`]. The shares are [blurred](Exactness::Blurred), as a graph may be.
    pub fn for_each_cell(&self, edges: &[Nanos], visit: impl FnMut(Cell)) {
        self.index.for_each_cell(&self.spans[..], edges, Exactness::Blurred, visit);
    }
}

fn extend(union: &mut Vec<Span>, span: Span) {
    match union.last_mut() {
        Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
        _ => union.push(span),
    }
}
