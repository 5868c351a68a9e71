//! What is around each event on its thread. Most events are calls that lie in no other, and those take no room here.

use crate::base::Span;
use crate::base::sparse::SparseList;
use crate::model::{EventId, Kind, Trace};

/// The event itself is included.
#[derive(Clone, Copy, Default)]
pub struct Enclosing {
    pub subject: Option<EventId>,
    pub call: Option<EventId>,
}

/// Nothing encloses an event outside `range`.
pub struct Enclosings {
    range: Span,
    list: SparseList<Enclosing>,
}

impl Enclosings {
    pub fn new(range: Span) -> Self {
        Self { range, list: SparseList::default() }
    }

    /// Whether what encloses an event follows from what encloses its parent, which is then no call.
    #[inline]
    pub fn is_implied(trace: &Trace, id: EventId) -> bool {
        let is_call = |id: EventId| trace[id].kind == Kind::Api;
        is_call(id) && !trace[id].parent.is_some_and(is_call)
    }

    /// Takes those that are not [implied](Self::is_implied), by start.
    pub fn push(&mut self, id: EventId, enclosing: Enclosing) {
        self.list.push(id.index(), enclosing);
    }

    #[inline(always)]
    pub fn get(&self, trace: &Trace, id: EventId) -> Enclosing {
        if !Self::is_implied(trace, id) || !trace[id].span().touches(self.range) {
            return self.listed(id);
        }
        let outer = trace[id].parent.map_or(Enclosing::default(), |parent| self.listed(parent));
        Enclosing { subject: outer.subject.or(Some(id)), call: outer.call.or(Some(id)) }
    }

    #[inline]
    fn listed(&self, id: EventId) -> Enclosing {
        self.list.get(id.index()).unwrap_or_default()
    }
}
