//! The most specific thing in a file that explains an idle interval.

use super::{Activity, Execution, IdleInterval};
use crate::analysis::owners::Line;
use crate::base::{Nanos, Span};
use crate::model::{EventId, Kind, NameId, Sample, Trace};

/// Host work that launches no kernel is a stall from this length on, and below it part of the cost of launching.
const STALL: Nanos = Nanos(1_000_000);
/// The same for a range, which its user has marked as a piece of work of its own.
const MARKED_STALL: Nanos = Nanos(100_000);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Culprit {
    /// The launching thread was in this range, Python frame, operator or call.
    Inside(NameId),
    /// CPU samples found it mostly in this function.
    Sampled(NameId),
    /// No more is known than the operator or the work that came next.
    Before(NameId),
    /// This work had been launched.
    Queued(NameId),
}

impl Culprit {
    pub fn name(self) -> NameId {
        let (Self::Inside(name) | Self::Sampled(name) | Self::Before(name) | Self::Queued(name)) = self;
        name
    }
}

impl Execution<'_> {
    pub fn culprit(&self, interval: &IdleInterval) -> Culprit {
        let (trace, threads) = (self.trace, &self.threads);
        let next = trace[interval.next].name;
        if interval.thread.is_none() {
            return if interval.activity == Activity::Queued { Culprit::Queued(next) } else { Culprit::Before(next) };
        }
        // A range that launches kernels lies around the gap, and explains it only if nothing else does.
        let mut around = None;
        match interval.subject {
            Some(call) if trace[call].kind == Kind::Api && interval.activity == Activity::Launching => {}
            Some(range) if is_users_range(trace, range) && threads.launches_kernels(range) => around = Some(range),
            Some(subject) => return Culprit::Inside(threads.group(&trace[subject])),
            None => {}
        }
        if let Some(function) = self.hottest_function(interval) {
            return Culprit::Sampled(function);
        }
        match (self.owners.called_operator(trace, interval.next), around) {
            (Some(operator), _) => Culprit::Before(threads.group(&trace[operator])),
            (None, Some(range)) => Culprit::Inside(threads.group(&trace[range])),
            (None, None) => Culprit::Before(next),
        }
    }

    /// Such as `in reload_config`.
    pub fn phrase(&self, culprit: Culprit) -> String {
        let word = if matches!(culprit, Culprit::Inside(_) | Culprit::Sampled(_)) { "in" } else { "before" };
        format!("{word} {}", self.label(culprit.name()))
    }

    /// What a kernel, a call or a group of ranges is called in a sentence.
    pub fn label(&self, name: NameId) -> String {
        let label = clipped(self.threads.group_label(self.trace, name));
        match label.strip_prefix("Copy ") {
            Some(route) if route.contains(" to ") => format!("a copy from {route}"),
            _ => label,
        }
    }

    /// The user's Python code that the late thread was in.
    pub fn line(&self, interval: &IdleInterval) -> Option<&Line> {
        self.owners.line(self.trace, interval.inner?)
    }

    /// Whether the host was held up by one long piece of work, and not by the cost of launching.
    pub fn is_stall(&self, interval: &IdleInterval) -> bool {
        if interval.activity != Activity::HostCode {
            return false;
        }
        let is_long = |subject: EventId| {
            let least = if is_users_range(self.trace, subject) { MARKED_STALL } else { STALL };
            self.trace[subject].duration >= least && !self.threads.launches_kernels(subject)
        };
        let subject = interval.subject;
        // Between operators, a pause of this length is the interpreter's ordinary work.
        let is_marked_pause = || {
            interval.span.duration() >= MARKED_STALL
                && subject.is_some_and(|subject| is_users_range(self.trace, subject))
                && self.owners.called_operator(self.trace, interval.next).is_none()
        };
        interval.span.duration() >= STALL || subject.is_some_and(is_long) || is_marked_pause()
    }

    /// The CPU samples of the late thread.
    pub fn samples(&self, interval: &IdleInterval) -> &[Sample] {
        let all = interval.thread.map_or(&[][..], |thread| &self.threads.get(thread).samples);
        let Span { start, end } = interval.span;
        &all[all.partition_point(|it| it.time < Some(start))..all.partition_point(|it| it.time < Some(end))]
    }

    fn hottest_function(&self, interval: &IdleInterval) -> Option<NameId> {
        let samples = Some(self.samples(interval)).filter(|samples| !samples.is_empty())?.iter();
        let mut functions: Vec<NameId> = samples.map(|sample| self.trace.samples[sample.stack].function).collect();
        functions.sort_unstable();
        Some(functions.chunk_by(|a, b| a == b).max_by_key(|repeats| repeats.len())?[0])
    }
}

fn is_users_range(trace: &Trace, id: EventId) -> bool {
    trace[id].kind == Kind::Range && !trace.is_operator(&trace[id])
}

/// A name cut to a length that a sentence can bear.
pub fn clipped(name: &str) -> String {
    const LONGEST: usize = 64;
    let name = name.strip_prefix("autograd::engine::evaluate_function: ").unwrap_or(name);
    name.char_indices().nth(LONGEST).map_or_else(|| name.to_owned(), |(at, _)| format!("{}…", &name[..at]))
}
