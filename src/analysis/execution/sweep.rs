//! Cuts a stretch of a thread's time into what the thread was doing.

use std::iter::successors;

use super::Threads;
use crate::base::intern::Keyed;
use crate::base::zoom_index::gallop;
use crate::base::{Nanos, Progress, Span};
use crate::model::{EventId, PlaceId, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadState {
    /// The innermost event.
    Event(EventId),
    Overhead,
    LoadingCode,
    /// Nothing that was recorded.
    Untraced,
}

/// Walks forward through threads. It never steps back, so all visits together take linear time.
pub struct Sweep<'a> {
    trace: &'a Trace,
    threads: &'a Threads,
    progress: &'a Progress,
    cursors: Keyed<PlaceId, Cursor>,
}

#[derive(Default)]
struct Cursor {
    next_event: usize,
    next_overhead: usize,
    inner: Option<EventId>,
}

impl<'a> Sweep<'a> {
    pub fn new(trace: &'a Trace, threads: &'a Threads, progress: &'a Progress) -> Self {
        Self { trace, threads, progress, cursors: Keyed::default() }
    }

    /// Spares the next visit of a thread, which is from `time` on, reading the events that began long before. `near` is one
    /// of its events around that time.
    pub fn skip_towards(&mut self, near: EventId, time: Nanos) {
        const MAX_LOOK_BACK: usize = 16;
        let (trace, place) = (self.trace, self.trace[near].place);
        let (events, cursor) = (&self.threads.get(place).events, self.cursors.value(place, Cursor::default));
        let passed = &events[cursor.next_event..gallop(events, cursor.next_event, |&id| id < near)];
        if let Some(back) = passed.iter().rev().take(MAX_LOOK_BACK).position(|&id| trace[id].start <= time) {
            let last = passed.len() - 1 - back;
            (cursor.inner, cursor.next_event) = (Some(passed[last]), cursor.next_event + last + 1);
        }
    }

    /// Cuts `span` into what the thread was doing. It must not start before the thread's last span ended.
    pub fn visit(&mut self, place: PlaceId, span: Span, mut visit: impl FnMut(Span, ThreadState)) {
        let (trace, thread) = (self.trace, self.threads.get(place));
        let overhead = &thread.overhead.all;
        let cursor = self.cursors.value(place, Cursor::default);
        let mut now = span.start;
        while now < span.end && self.progress.check().is_ok() {
            let begun = gallop(&thread.events, cursor.next_event, |&id| trace[id].start <= now);
            if begun > cursor.next_event {
                (cursor.inner, cursor.next_event) = (Some(thread.events[begun - 1]), begun);
            }
            cursor.inner = successors(cursor.inner, |&id| trace[id].parent).find(|&id| trace[id].end() > now);
            while overhead.get(cursor.next_overhead).is_some_and(|span| span.end <= now) {
                cursor.next_overhead += 1;
            }
            let (state, changes) = match overhead.get(cursor.next_overhead) {
                Some(pause) if pause.start <= now => {
                    (thread.overhead.state_during(*pause), [Some(pause.end), None, None])
                }
                pause => {
                    let next = thread.events.get(cursor.next_event).map(|&id| trace[id].start);
                    let changes = [pause.map(|pause| pause.start), next, cursor.inner.map(|id| trace[id].end())];
                    (cursor.inner.map_or(ThreadState::Untraced, ThreadState::Event), changes)
                }
            };
            let until = changes.into_iter().flatten().fold(span.end, Nanos::min);
            visit(Span::new(now, until), state);
            now = until;
        }
    }
}
