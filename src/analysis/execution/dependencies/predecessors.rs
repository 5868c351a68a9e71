//! For each node of the graph, the one before it on its thread or stream, and the edges that are stored for it.
//!
//! Most nodes have no stored edge, so one link serves both: it leads through the node's edges, the latest first, and ends
//! in the previous node.

use fixedbitset::FixedBitSet;

use super::EdgeKind;
use crate::model::EventId;

pub struct Predecessors {
    /// A link is a position in `edges`, or else an event's index plus one, with 0 for none.
    links: Vec<u32>,
    links_to_edge: FixedBitSet,
    edges: Vec<StoredEdge>,
}

struct StoredEdge {
    from: EventId,
    kind: EdgeKind,
    /// A link.
    next: u32,
    next_is_edge: bool,
}

impl Predecessors {
    pub fn new(slots: usize) -> Self {
        Self { links: vec![0; slots], links_to_edge: FixedBitSet::with_capacity(slots), edges: Vec::new() }
    }

    /// Comes before the node's edges.
    #[inline]
    pub fn set_previous(&mut self, slot: usize, previous: Option<EventId>) {
        debug_assert!(!self.links_to_edge.contains(slot));
        self.links[slot] = previous.map_or(0, |id| id.index() as u32 + 1);
    }

    pub fn add_edge(&mut self, slot: usize, from: EventId, kind: EdgeKind) {
        let next = std::mem::replace(&mut self.links[slot], self.edges.len() as u32);
        self.edges.push(StoredEdge { from, kind, next, next_is_edge: self.links_to_edge.put(slot) });
    }

    #[inline]
    pub fn previous(&self, slot: usize) -> Option<EventId> {
        let end = self.stored(slot).last().map_or(self.links[slot], |edge| edge.next);
        (end as usize).checked_sub(1).map(EventId::from_index)
    }

    /// Where each edge comes from, the latest first.
    #[inline]
    pub fn edges(&self, slot: usize) -> impl Iterator<Item = (EventId, EdgeKind)> {
        self.stored(slot).map(|edge| (edge.from, edge.kind))
    }

    #[inline]
    fn stored(&self, slot: usize) -> impl Iterator<Item = &StoredEdge> {
        let follow = move |link: u32, is_edge: bool| is_edge.then(|| &self.edges[link as usize]);
        let first = follow(self.links[slot], self.links_to_edge.contains(slot));
        std::iter::successors(first, move |edge| follow(edge.next, edge.next_is_edge))
    }
}
