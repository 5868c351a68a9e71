//! Shares each moment out evenly among the work that runs in it, so that no time counts twice.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::{Execution, GpuProcess};
use crate::base::{Nanos, Span};
use crate::model::EventId;

impl Execution<'_> {
    /// Visits the process's work with its share of each of `spans`, as [`share_out`] does.
    pub fn for_each_share(
        &self,
        gpu_process: &GpuProcess,
        spans: impl Iterator<Item = Span>,
        visit: impl FnMut(usize, EventId, Nanos),
    ) {
        share_out(self.each(&gpu_process.work).map(|id| (self.trace[id].span(), id)), spans, visit);
    }
}

/// Visits `work`, which is by start, with its share of each of `spans`, which are in order and do not overlap. A share
/// comes with the position of its span. They add up to the busy time exactly.
pub fn share_out(
    work: impl Iterator<Item = (Span, EventId)>,
    spans: impl Iterator<Item = Span>,
    mut visit: impl FnMut(usize, EventId, Nanos),
) {
    let mut work = work.fuse();
    let (mut waiting, mut running) = (work.next(), Running::default());
    for (position, span) in spans.enumerate() {
        // This is the share of work that has run since the span began.
        let (mut earned, mut now) = (0, span.start);
        while now < span.end {
            while let Some((span, id)) = waiting
                && span.start <= now
            {
                running.insert(Work { end: span.end, id, since: earned });
                waiting = work.next();
            }
            while let Some(Work { id, since, .. }) = running.pop_ended_by(now) {
                if earned > since {
                    visit(position, id, Nanos(earned - since));
                }
            }
            let (mut until, count) = (waiting.map_or(span.end, |(next, _)| next.start.min(span.end)), running.len());
            if let Some(first_to_end) = running.first.front_mut() {
                until = until.min(first_to_end.end);
                earned += (until - now).0 / count;
                first_to_end.since -= (until - now).0 % count;
            }
            now = until;
        }
        running.for_each(|work| {
            if earned > work.since {
                visit(position, work.id, Nanos(earned - work.since));
            }
            work.since = 0;
        });
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Work {
    end: Nanos,
    id: EventId,
    /// What work had earned when it began, less the remainders that it has been given.
    since: i64,
}

/// Work in the order of its ends. The latest to start mostly ends last, which a list takes faster than a heap.
#[derive(Default)]
struct Running {
    first: VecDeque<Work>,
    /// What `first` has no room for, all of which ends after all of that.
    later: BinaryHeap<Reverse<Work>>,
}

impl Running {
    const MAX_LISTED: usize = 32;

    fn len(&self) -> i64 {
        (self.first.len() + self.later.len()) as i64
    }

    #[inline(always)]
    fn insert(&mut self, work: Work) {
        let mut place = self.first.len();
        self.first.push_back(work);
        while place > 0 && work < self.first[place - 1] {
            self.first.swap(place - 1, place);
            place -= 1;
        }
        if self.first.len() > Self::MAX_LISTED {
            self.later.extend(self.first.pop_back().map(Reverse));
        }
    }

    #[inline(always)]
    fn pop_ended_by(&mut self, time: Nanos) -> Option<Work> {
        let ended = self.first.pop_front_if(|work| work.end <= time)?;
        if let Some(Reverse(next)) = self.later.pop() {
            self.first.push_back(next);
        }
        Some(ended)
    }

    fn for_each(&mut self, mut change: impl FnMut(&mut Work)) {
        let mut later = std::mem::take(&mut self.later).into_vec();
        self.first.iter_mut().chain(later.iter_mut().map(|work| &mut work.0)).for_each(&mut change);
        self.later = later.into();
    }
}
