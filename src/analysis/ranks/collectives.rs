//! Each collective of the whole run, matched across ranks, and the rank that came last to it.
//!
//! All ranks leave a collective together, so the one that spends least time in it came last. That needs no common clock.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::matching::{Matcher, for_matching};
use super::{rank_of_each_place, stand_ins};
use crate::analysis::run::{OfRun, Run, Scope};
use crate::analysis::time::work::{WorkClass, WorkClasses, function_name};
use crate::base::{Cancelled, Nanos, Progress, Span};
use crate::model::{CollectiveKind, Communication, EventId, NameId, Timing, Trace};

/// What describes a collective lies at most this far above its kernel, beyond calls of the driver and the runtime.
const LAUNCH_DEPTH: usize = 5;

#[derive(Clone, Debug)]
pub struct Collective {
    /// The collective on each rank that recorded it, the last to arrive first.
    pub events: Vec<EventId>,
    pub kind: Option<CollectiveKind>,
    /// From the arrival of the last rank but one to that of the last. Empty if only one rank recorded it.
    pub delay: Span,
}

impl Collective {
    /// The collective on the rank that arrived last, which is about as long as the transfer itself.
    pub fn last(&self) -> EventId {
        self.events[0]
    }

    pub fn is_matched(&self) -> bool {
        self.events.len() > 1
    }

    /// Whether it is matched between ranks, and not just between the GPUs of one.
    pub fn spans_ranks(&self, trace: &Trace) -> bool {
        let last = rank_of(trace, self.last());
        self.events.iter().any(|&id| rank_of(trace, id) != last)
    }

    /// The number of the rank that arrived last; `None` if no other rank's record is there to tell.
    pub fn last_rank(&self, trace: &Trace) -> Option<u32> {
        if self.spans_ranks(trace) { rank_of(trace, self.last()) } else { None }
    }

    /// The number of the GPU that arrived last, where that rank has several in it.
    pub fn last_gpu(&self, trace: &Trace) -> Option<u64> {
        let has_others = self.events[1..].iter().any(|&id| rank_of(trace, id) == rank_of(trace, self.last()));
        trace.device_of(&trace[self.last()]).filter(|_| has_others).map(|device| trace[device].number)
    }

    /// Whether any rank is in it during the scope.
    pub fn is_in(&self, scope: &Scope) -> bool {
        self.events.iter().any(|&id| scope.holds(&scope.trace()[id]))
    }

    /// From the arrival of one of its events to that of the last, on the clock of the last.
    pub fn delay_after(&self, trace: &Trace, id: EventId) -> Span {
        let last = &trace[self.last()];
        Span::new(last.start - (trace[id].duration - last.duration), last.start)
    }

    /// What the file says of it. Ranks can give different sizes to an all-to-all; these are the last rank's.
    pub fn stated(&self, trace: &Trace) -> Communication {
        stated(trace, self.last())
    }

    /// A floor where ranks are missing, as the shortest time may still hold waiting.
    pub fn bus_bytes_per_second(&self, trace: &Trace) -> Option<f64> {
        let time = trace[self.last()].duration;
        let stated = self.stated(trace);
        let bytes = Communication { kind: stated.kind.or(self.kind), ..stated }.bus_bytes()?;
        (time > Nanos::ZERO).then(|| bytes * 1e9 / time.as_f64())
    }

    /// The part of one of its events before the last rank arrived.
    pub fn waiting(&self, trace: &Trace, id: EventId) -> Span {
        Span::new(trace[id].start, trace[id].end() - trace[self.last()].duration)
    }
}

/// What the file says of a kernel or call, or else of the operators and ranges that launched it. Of those, one that
/// names the group says most.
pub fn stated(trace: &Trace, id: EventId) -> Communication {
    let of = |id: EventId| trace.communication(&trace[id]).copied();
    let around = || trace.ancestors(id).take(LAUNCH_DEPTH).filter_map(of);
    of(id).or_else(|| around().find(|it| it.group.is_some())).or_else(|| around().next()).unwrap_or_default()
}

fn rank_of(trace: &Trace, id: EventId) -> Option<u32> {
    trace.rank_of(trace[trace[id].place].process).number
}

/// A rank that is late for collectives that run side by side is late once, by the longest of these delays.
pub(super) fn longest_of_overlapping(mut delays: Vec<Span>) -> Vec<Span> {
    delays.sort_unstable();
    delays.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps && next.duration() > kept.duration() {
            *kept = *next;
        }
        overlaps
    });
    delays
}

#[derive(Default)]
pub struct Collectives {
    /// By the start of the last rank.
    pub all: Vec<Collective>,
    /// Whether those that are matched are ranges that only behave like collectives.
    pub has_stand_ins: bool,
    /// The position in `all` of each event that waited.
    waited: HashMap<EventId, u32>,
}

impl Collectives {
    /// The part of a kernel or call that is not known to be waiting for other ranks.
    pub fn transfer(&self, trace: &Trace, id: EventId) -> Span {
        let waiting = self.waited.get(&id).map(|&index| self.all[index as usize].waiting(trace, id));
        Span::new(waiting.map_or(trace[id].start, |span| span.end), trace[id].end())
    }
}

impl OfRun for Collectives {
    fn of_run(run: &Arc<Run>, progress: &Progress) -> Result<Self, Cancelled> {
        let trace = &*run.trace;
        if trace.timing != Timing::Real {
            return Ok(Self::default());
        }
        let (classes, ranks) = (run.get::<WorkClasses>(progress)?, rank_of_each_place(trace));
        let mut kinds = KindsByName::default();
        let mut matcher = Matcher::new(trace);
        let searched = if classes.has_communication(trace) { trace.len() } else { 0 };
        for (id, event) in trace.iter().take(searched).filter(|(_, event)| !run.leaves_out(event)) {
            progress.check()?;
            if (classes.of(event) == Some(WorkClass::CommunicationKernel) || classes.is_host_collective(trace, event))
                && let Some(rank) = ranks[event.place.index()]
            {
                matcher.add(id, rank, kinds.of(trace, id));
            }
        }
        let collective = |mut events: Vec<EventId>, kind| {
            events.sort_by_key(|&id| (trace[id].duration, id));
            let mut collective = Collective { delay: Span::default(), events, kind };
            collective.delay = collective.delay_after(trace, *collective.events.get(1).unwrap_or(&collective.last()));
            collective
        };
        let mut all = Vec::new();
        for events in matcher.finish(progress)? {
            let kind = kinds.of(trace, events[0]);
            all.push(collective(events, kind));
        }

        let mut has_stand_ins = false;
        let is_conclusive = |it: &Collective| it.is_matched() || it.stated(trace).group.is_some();
        if ranks.iter().flatten().collect::<HashSet<_>>().len() > 1 && !all.iter().any(is_conclusive) {
            let candidates = stand_ins::candidates(trace, &ranks, progress)?.into_iter().filter(|it| it.len() > 1);
            let longest_waits = candidates
                .map(|instances| instances.into_iter().map(|events| collective(events, None)).collect::<Vec<_>>())
                .max_by_key(|instances| instances.iter().map(|it| it.delay.duration()).sum::<Nanos>());
            has_stand_ins = longest_waits.is_some();
            all.extend(longest_waits.unwrap_or_default());
        }
        all.sort_unstable_by_key(Collective::last);
        let mut waited = HashMap::default();
        for (collective, index) in all.iter().zip(0..) {
            waited.extend(collective.events[1..].iter().map(|&id| (id, index)));
        }
        Ok(Self { all, has_stand_ins, waited })
    }
}

#[derive(Default)]
struct KindsByName(HashMap<NameId, Option<CollectiveKind>>);

impl KindsByName {
    /// What the file states comes first, as RCCL has one kernel for all kinds.
    fn of(&mut self, trace: &Trace, id: EventId) -> Option<CollectiveKind> {
        let event = &trace[id];
        let by_name = || CollectiveKind::named(&function_name(&trace[event.name]));
        for_matching(trace, id).kind.or_else(|| *self.0.entry(event.name).or_insert_with(by_name))
    }
}
