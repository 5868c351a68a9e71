//! What a rule is given to look at, and the tallies that several rules keep.

use std::cmp::Reverse;
use std::hash::Hash;
use std::sync::OnceLock;

use super::Evidence;
use super::blocking_sync::Waits;
use super::idle_survey::IdleSurvey;
use super::kernels::LaunchGroup;
use super::ledger::Ledger;
pub use crate::analysis::execution::clipped;
use crate::analysis::execution::{Execution, GpuProcess, Role};
use crate::analysis::time::spans;
use crate::base::intern::Keyed;
use crate::base::{Nanos, Span};
use crate::model::{Direction, Event, EventId, Kind, Memory, NameId, Trace, Transfer};

/// Below this size, a copy's time is mostly the fixed cost of any copy.
pub const SMALL_COPY_BYTES: u64 = 64 * 1024;

/// One process of a run.
pub struct RuleContext<'a> {
    pub trace: &'a Trace,
    pub execution: &'a Execution<'a>,
    pub gpu_process: &'a GpuProcess,
    pub idle: IdleSurvey,
    pub waits: Waits,
    /// Empty until the rules about the timeline have claimed their time.
    pub shapes: Vec<LaunchGroup>,
    /// What those have claimed, and each shape's share of the time that they have left.
    pub ledger: Ledger,
    pub shares_of_shapes: OnceLock<Vec<Nanos>>,
    /// The smallest saving that is reported.
    pub min_saving: Nanos,
}

#[derive(Clone, Copy)]
pub struct HostCopy<'a> {
    pub id: EventId,
    pub event: &'a Event,
    pub transfer: &'a Transfer,
}

/// What a set of copies cost.
pub struct CopyCost {
    pub bytes: u64,
    /// The sum of their durations.
    pub duration: Nanos,
    /// The time in their calls in which the GPU had nothing to do.
    pub idle_in_calls: Vec<Span>,
    pub evidence: Evidence,
}

impl<'a> RuleContext<'a> {
    pub fn new(execution: &'a Execution<'a>, gpu_process: &'a GpuProcess, min_saving: Nanos) -> Self {
        let mut waits = Waits::of(execution, gpu_process);
        let idle = IdleSurvey::of(execution, gpu_process, |thread, late| waits.charge(execution, thread, late));
        let (shapes, ledger, shares_of_shapes) = Default::default();
        Self {
            trace: execution.trace,
            execution,
            gpu_process,
            idle,
            waits,
            shapes,
            ledger,
            shares_of_shapes,
            min_saving,
        }
    }

    /// The program's copies between host and device, by start. Migrations of managed memory are not among them.
    pub fn host_copies(&self) -> impl Iterator<Item = HostCopy<'a>> {
        self.execution.work(self.gpu_process, Kind::Memcpy).filter_map(|(id, event)| {
            let transfer = self.trace.transfer(event)?;
            let crosses = matches!(transfer.direction, Direction::HostToDevice | Direction::DeviceToHost);
            (crosses && transfer.from != Memory::Managed).then_some(HostCopy { id, event, transfer })
        })
    }

    pub fn cost_of(&self, copies: &[HostCopy<'_>]) -> CopyCost {
        let (mut evidence, mut calls) = (Evidence::default(), Vec::new());
        for copy in self.execution.progress.until_cancelled(copies) {
            let call = self.trace.cause(copy.event).filter(|&call| self.execution.role(call) != Role::Launch);
            let blocked = call.map(|call| self.trace[call].span().clamped(self.gpu_process.active));
            let idle = blocked.map_or(Nanos::ZERO, |span| span.duration() - self.gpu_process.busy.within(span));
            let span = blocked.filter(|_| idle > Nanos::ZERO).unwrap_or(copy.event.span()).hull(copy.event.span());
            evidence.consider_focus(copy.event.duration + idle, span);
            evidence.events.extend(call.into_iter().chain([copy.id]));
            calls.extend(blocked);
        }
        CopyCost {
            bytes: copies.iter().filter_map(|copy| copy.transfer.bytes).fold(0, u64::saturating_add),
            duration: copies.iter().map(|copy| copy.event.duration).sum(),
            idle_in_calls: self.idle_within(calls),
            evidence,
        }
    }

    /// The parts of these spans in which the GPU had nothing to do, and no excuse.
    pub fn idle_within(&self, spans: Vec<Span>) -> Vec<Span> {
        let in_scope = spans::intersection(&spans::union(spans), &self.gpu_process.parts);
        spans::difference(&spans::difference(&in_scope, self.gpu_process.busy.spans()), &self.idle.excused)
    }

    /// The parts of these spans in which no kernel ran.
    pub fn without_kernels(&self, spans: impl Iterator<Item = Span>) -> Vec<Span> {
        let (all, GpuProcess { busy, copies_alone, .. }) = (spans::union(spans.collect()), self.gpu_process);
        let mut parts = spans::intersection(&all, copies_alone.spans());
        parts.extend(spans::outside(all.into_iter(), busy.spans()));
        spans::union(parts)
    }

    /// Such as `, mostly in upload_source`: where the calls were made, if one range or operator has over half.
    pub fn location(&self, calls: impl Iterator<Item = EventId>) -> String {
        let (threads, mut places) = (&self.execution.threads, Tally::<Option<NameId>>::default());
        for call in self.execution.progress.until_cancelled(calls) {
            let subject = threads.subject(call).filter(|&subject| self.trace[subject].kind != Kind::Api);
            places.add(subject.map(|subject| threads.group(&self.trace[subject])), Nanos(1));
        }
        match places.largest() {
            Some((Some(name), count)) if count + count > places.total() => {
                let extent = if count == places.total() { "" } else { ", mostly" };
                format!("{extent} in {}", self.label(name))
            }
            _ => String::new(),
        }
    }

    /// What a kernel, a call or a group of ranges is called in a sentence.
    pub fn label(&self, name: NameId) -> String {
        self.execution.label(name)
    }

    pub fn location_of_copies(&self, copies: &[HostCopy<'_>]) -> String {
        self.location(copies.iter().filter_map(|copy| self.trace.cause(copy.event)))
    }

    /// The name of the copies that took longest.
    pub fn dominant_copy(&self, copies: &[HostCopy<'_>]) -> String {
        let names: Tally<NameId> = copies.iter().map(|copy| (copy.event.name, copy.event.duration)).collect();
        names.largest().map_or_else(String::new, |(name, _)| self.trace[name].to_owned())
    }
}

/// Time by some key.
pub struct Tally<K: Hash + Eq>(Keyed<K, (K, Nanos)>);

impl<K: Hash + Eq> Default for Tally<K> {
    fn default() -> Self {
        Self(Keyed::default())
    }
}

impl<K: Copy + Ord + Hash> Tally<K> {
    #[inline]
    pub fn add(&mut self, key: K, time: Nanos) {
        self.0.value(key, || (key, Nanos::ZERO)).1 += time;
    }

    pub fn total(&self) -> Nanos {
        self.iter().map(|(_, time)| time).sum()
    }

    pub fn largest(&self) -> Option<(K, Nanos)> {
        self.iter().max_by_key(|&(key, time)| (time, Reverse(key)))
    }

    /// The largest first.
    pub fn ranked(&self) -> Vec<(K, Nanos)> {
        let mut all: Vec<_> = self.iter().collect();
        all.sort_by_key(|&(key, time)| (Reverse(time), key));
        all
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, Nanos)> {
        self.0.values.iter().copied()
    }
}

impl<K: Copy + Ord + Hash> FromIterator<(K, Nanos)> for Tally<K> {
    fn from_iter<I: IntoIterator<Item = (K, Nanos)>>(times: I) -> Self {
        let mut tally = Self::default();
        for (key, time) in times {
            tally.add(key, time);
        }
        tally
    }
}

/// `1 copy`, `40 copies`.
pub fn copies_text(count: usize) -> String {
    format!("{} {}", crate::base::units::count(count as u64), if count == 1 { "copy" } else { "copies" })
}

/// This share of a time, to the nanosecond below.
pub fn part_of(time: Nanos, share: f64) -> Nanos {
    Nanos((time.as_f64() * share.clamp(0.0, 1.0)) as i64)
}
