//! The critical path: the chain of host and GPU activity that decided when the last GPU work ended.
//!
//! Only shortening something on it can shorten the run.

mod walk;

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::dependencies::{Dependencies, Purpose};
use super::{Activity, Execution, Sweep, ThreadState};
use crate::analysis::run::Scope;
use crate::base::intern::Keyed;
use crate::base::{Cancelled, Nanos, Span};
use crate::model::{EventId, Kind, NameId, PlaceId, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SegmentKind {
    /// A kernel, copy, memset or graph ran.
    Work(EventId),
    /// This work was free to start, but had not.
    Queued(EventId),
    /// This thread ran.
    Host(PlaceId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub span: Span,
    pub kind: SegmentKind,
}

/// The time that one name spends on the path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    /// `None` for time that no event stands for, such as launch latency.
    pub event: Option<(Kind, NameId)>,
    pub label: String,
    pub time: Nanos,
    /// Its events on the path, by start.
    #[serde(with = "crate::base::cache::list")]
    pub events: Vec<EventId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CriticalPath {
    /// From its start to its end. In between it covers the [`parts`](super::GpuProcess::parts) of the process that
    /// finished last, and passes to another rank where it waited for that.
    pub span: Option<Span>,
    /// Where it runs through the host for a thousandth of its length or more, in order.
    pub host_stretches: Vec<Span>,
    /// Largest first. They add up to the path's length.
    pub shares: Vec<Share>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Event(Kind, NameId),
    Nobody(Activity),
}

impl CriticalPath {
    /// Empty if the file's gaps are not the program's own.
    pub(in crate::analysis) fn of(scope: &Scope, execution: &Execution<'_>) -> Result<Self, Cancelled> {
        let (trace, threads) = (execution.trace, &execution.threads);
        let (mut tally, mut on_host, mut whole) = (Tally { execution, totals: Keyed::default() }, Vec::new(), None);
        Self::walk_back(scope, execution, |Segment { span, kind }| {
            whole = Some(span.hull(whole.unwrap_or(span)));
            match kind {
                SegmentKind::Work(id) => tally.add(span, Some(id), Activity::Unknown),
                SegmentKind::Queued(id) if trace.cause(&trace[id]).is_none() => {
                    tally.add(span, None, Activity::Unknown)
                }
                SegmentKind::Queued(_) => tally.add(span, None, Activity::Queued),
                SegmentKind::Host(thread) => on_host.push((thread, span)),
            }
        })?;
        on_host.reverse();
        let mut sweep = Sweep::new(trace, threads, execution.progress);
        for &(thread, span) in execution.progress.until_cancelled(&on_host) {
            sweep.visit(thread, span, |part, state| match state {
                ThreadState::Event(_) => {
                    let around = threads.around(state);
                    tally.add(part, around.call.or(around.subject), Activity::HostCode)
                }
                _ => tally.add(part, None, execution.activity(state)),
            });
        }
        let mut path = Self { span: whole, host_stretches: Vec::new(), shares: tally.into_shares() };
        let shortest = Nanos(path.length().0 / 1000);
        path.host_stretches.extend(on_host.iter().map(|it| it.1).filter(|span| span.duration() >= shortest));
        Ok(path)
    }

    /// Visits the path from its end to its start. A large run has millions of segments, so they are not kept.
    pub fn walk_back(scope: &Scope, execution: &Execution<'_>, visit: impl FnMut(Segment)) -> Result<(), Cancelled> {
        let last = execution.gpu_processes.iter().max_by_key(|gpu_process| gpu_process.active.end);
        if let Some(gpu_process) = last.filter(|_| execution.has_real_times()) {
            let graph = Dependencies::of(&scope.run, scope.range, Purpose::CriticalPath, &scope.progress)?;
            walk::back(execution, &graph, gpu_process, visit);
        }
        Ok(())
    }

    pub fn length(&self) -> Nanos {
        self.shares.iter().map(|share| share.time).sum()
    }

    /// The work and calls on the path, by start, and the ranges and operators that lie mostly on it themselves.
    pub fn events(&self, trace: &Trace) -> Vec<EventId> {
        let belongs = |share: &&Share| {
            let is_link = share.event.is_some_and(|(kind, _)| kind.is_gpu_work() || kind == Kind::Api);
            is_link || share.time + share.time >= share.events.iter().map(|&id| trace[id].duration).sum()
        };
        let mut events: Vec<EventId> =
            self.shares.iter().filter(belongs).flat_map(|share| &share.events).copied().collect();
        events.sort();
        events
    }
}

struct Tally<'a> {
    execution: &'a Execution<'a>,
    totals: Keyed<Owner, Share>,
}

impl Tally<'_> {
    #[inline]
    fn add(&mut self, span: Span, event: Option<EventId>, activity: Activity) {
        let (trace, threads) = (self.execution.trace, &self.execution.threads);
        let owner = event.map_or(Owner::Nobody(activity), |id| Owner::Event(trace[id].kind, threads.group(&trace[id])));
        let share = self.totals.value(owner, || {
            let (event, label) = match owner {
                Owner::Event(kind, name) => (Some((kind, name)), threads.group_label(trace, name)),
                Owner::Nobody(activity) => (None, activity.label()),
            };
            Share { event, label: label.to_owned(), time: Nanos::ZERO, events: Vec::new() }
        });
        share.time += span.duration();
        if let Some(id) = event
            && share.events.last() != Some(&id)
        {
            share.events.push(id);
        }
    }

    fn into_shares(self) -> Vec<Share> {
        let mut shares = self.totals.values;
        for share in &mut shares {
            share.events.sort();
            share.events.dedup();
        }
        shares.sort_by(|a, b| (Reverse(a.time), &a.label, a.event).cmp(&(Reverse(b.time), &b.label, b.event)));
        shares
    }
}
