//! When the profiler held a thread up.

use std::sync::Arc;

use super::ThreadState;
use crate::analysis::time::spans;
use crate::base::Span;
use crate::model::Event;

#[derive(Default)]
pub struct Overhead {
    pub all: Vec<Span>,
    /// The part in which code was loaded or compiled.
    loading: Vec<Span>,
}

impl Overhead {
    pub fn add(&mut self, event: &Event, is_loading: bool) {
        self.all.push(event.span());
        if is_loading {
            self.loading.push(event.span());
        }
    }

    pub fn include(&mut self, other: &Self) {
        self.all.extend(&other.all);
        self.loading.extend(&other.loading);
    }

    pub fn in_order(self) -> Arc<Self> {
        Arc::new(Self { all: spans::union(self.all), loading: spans::union(self.loading) })
    }

    pub fn state_during(&self, overhead: Span) -> ThreadState {
        let next = self.loading.get(self.loading.partition_point(|span| span.end <= overhead.start));
        if next.is_some_and(|span| span.start < overhead.end) {
            ThreadState::LoadingCode
        } else {
            ThreadState::Overhead
        }
    }
}
