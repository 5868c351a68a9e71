//! Shares spans out over as few lanes as hold them without overlap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::base::{Nanos, Span};

/// `T` is what the caller keeps for each lane.
#[derive(Default)]
pub struct Packer<T> {
    pub lanes: Vec<T>,
    taken: BinaryHeap<Reverse<(Nanos, usize)>>,
    free: BinaryHeap<Reverse<usize>>,
}

impl<T: Default> Packer<T> {
    /// The first lane that is free for `span`, with its number. Spans must come in the order of their starts.
    pub fn lane_for(&mut self, span: Span) -> (usize, &mut T) {
        while let Some(&Reverse((end, lane))) = self.taken.peek()
            && end <= span.start
        {
            self.taken.pop();
            self.free.push(Reverse(lane));
        }
        let lane = self.free.pop().map_or(self.lanes.len(), |Reverse(lane)| lane);
        if lane == self.lanes.len() {
            self.lanes.push(T::default());
        }
        self.taken.push(Reverse((span.end, lane)));
        (lane, &mut self.lanes[lane])
    }
}
