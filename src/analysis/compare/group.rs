//! One run's events, gathered into what becomes its half of each row.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;

use super::ComparedSteps;
use super::own_time::DependentLaunches;
use crate::analysis::names::family::{family, sounds_like_step};
use crate::analysis::run::Scope;
use crate::analysis::time::gpu_ranges::GpuRanges;
use crate::analysis::time::summary::Stats;
use crate::base::{Cancelled, Nanos, Progress, Span};
use crate::model::Shape;
use crate::model::{DetailId, Event, EventId, Kind, NameId, Total, Trace};

/// All calls of one name. Copies are gathered by direction, and numbered steps by their common name.
#[derive(Clone, Debug)]
pub struct Group {
    pub kind: Kind,
    pub name: String,
    pub short_name: String,
    /// The names that its events have in the trace.
    pub names: Vec<NameId>,
    /// By start. Empty if the file holds only totals.
    pub events: Vec<EventId>,
    /// As in a summary.
    pub stats: Stats,
    /// Its total without the waits of dependent launches.
    pub time: Nanos,
    pub time_in_steps: Nanos,
    pub calls_in_steps: u64,
    pub(super) first_in_steps: Option<EventId>,
    /// For a range, the time from its first to its last GPU work, added up.
    pub on_gpu: Option<Nanos>,
    /// The durations of the calls that are compared, for each launch shape or size, in order and without waits.
    pub(super) shapes: BTreeMap<Shape, Vec<Nanos>>,
    /// The same for the calls outside the steps, until [`choose_calls`] has chosen.
    outside_steps: BTreeMap<Shape, Vec<Nanos>>,
    /// Each distinct detail with its number of calls, the commonest first.
    pub(super) details: Vec<(DetailId, u64)>,
}

impl Group {
    /// Whether every call's duration is known, which it is not in a file of totals.
    pub fn has_durations(&self) -> bool {
        self.events.len() as u64 == self.stats.count
    }

    /// As far as both files can tell.
    pub(super) fn is_identical_to(&self, other: &Self) -> bool {
        let sums = |Stats { count, total, min, max, .. }: Stats| (count, total, min, max);
        let are_calls_known = self.has_durations() && other.has_durations();
        let have_other_bytes = self.stats.bytes.zip(other.stats.bytes).is_some_and(|(own, others)| own != others);
        sums(self.stats) == sums(other.stats) && !have_other_bytes && (!are_calls_known || self.shapes == other.shapes)
    }

    pub(super) fn durations(&self) -> impl Iterator<Item = Nanos> {
        self.shapes.values().flatten().copied()
    }

    fn add_total(&mut self, total: &Total) {
        let stats = &mut self.stats;
        let (min, max) = if total.count == 1 { (Some(total.total), Some(total.total)) } else { (total.min, total.max) };
        let is_first = stats.count == 0;
        stats.min = if is_first { min } else { stats.min.zip(min).map(|(a, b)| a.min(b)) };
        stats.max = if is_first { max } else { stats.max.zip(max).map(|(a, b)| a.max(b)) };
        stats.count = stats.count.saturating_add(total.count);
        stats.total += total.total;
        self.time += total.total;
        stats.bytes = stats.bytes.into_iter().chain(total.bytes).reduce(u64::saturating_add);
        stats.median = None;
        stats.mean = i64::try_from(stats.count).ok().and_then(|count| stats.total.0.checked_div(count)).map(Nanos);
    }
}

/// Leaves in `shapes` the calls to compare. A prompt or a warm-up step runs a kernel on other inputs than the steady steps
/// do, so calls in the steps are held against their like, unless most of the time is spent elsewhere.
pub(super) fn choose_calls(groups: &mut [Option<Group>; 2]) {
    let all = |test: fn(&Group) -> bool| groups.iter().all(|group| group.as_ref().is_some_and(test));
    let are_in_steps = all(|group| !group.shapes.is_empty());
    let only_inside = are_in_steps && !all(|group| group.time_in_steps.0 < group.time.0 / 2);
    let only_outside = !are_in_steps && all(|group| !group.outside_steps.is_empty());
    for group in groups.iter_mut().flatten() {
        let outside = std::mem::take(&mut group.outside_steps);
        if only_outside {
            group.shapes = outside;
        } else if !only_inside {
            for (shape, calls) in outside {
                group.shapes.entry(shape).or_default().extend(calls);
            }
        }
    }
}

/// These have no length, repeat the time of another event, or are the profiler's own.
fn is_compared(kind: Kind) -> bool {
    !matches!(kind, Kind::Mark | Kind::Sync | Kind::InnerApi | Kind::Overhead)
}

fn shared_name(trace: &Trace, kind: Kind, name: NameId) -> &str {
    // A range's short name has its domain where two share a name.
    let name = if kind == Kind::Range { trace.short_name(name) } else { &trace[name] };
    match kind {
        Kind::Memcpy => name.split_once(" (").map_or(name, |(direction, _memory)| direction),
        Kind::Range if sounds_like_step(name) => family(name),
        _ => name,
    }
}

pub(super) fn collect(scope: &Scope, steps: Option<&ComparedSteps>) -> Result<Vec<Group>, Cancelled> {
    let (trace, range) = (scope.trace(), scope.range);
    let (mut builder, dependent) = (GroupBuilder::new(trace), scope.of_run::<DependentLaunches>()?);
    // For each place, the steps in a row in which its latest event began.
    let mut stretches: Vec<Option<Span>> = vec![None; trace.places.len()];
    for (id, event) in scope.touching() {
        scope.progress.check()?;
        if !is_compared(event.kind) {
            continue;
        }
        let own = if event.kind == Kind::Kernel { dependent.own_span(trace, id) } else { event.span() };
        let stretch = &mut stretches[event.place.index()];
        if stretch.is_none_or(|stretch| stretch.end <= event.start) {
            *stretch = steps.and_then(|steps| steps.stretch_around(trace, event));
        }
        let ((group, durations), time) = (builder.place(event, stretch.is_some()), own.overlap(range));
        durations.push(own.duration());
        group.events.push(id);
        group.stats.total += event.span().overlap(range);
        group.time += time;
        if stretch.is_some() {
            group.calls_in_steps += 1;
            group.first_in_steps.get_or_insert(id);
        }
        group.time_in_steps += match (steps, *stretch) {
            (_, Some(stretch)) if event.end() <= stretch.end => time,
            (Some(steps), _) if trace.device_of(event).is_none() => steps.host_time(trace, event).min(time),
            (_, Some(_)) => time,
            _ => Nanos::ZERO,
        };
    }
    for (name, time) in scope.of_run::<GpuRanges>()?.time_by_name(trace, range) {
        if let Some(&number) = builder.numbers.get(&(Kind::Range, shared_name(trace, Kind::Range, name))) {
            *builder.groups[number].on_gpu.get_or_insert_default() += time;
        }
    }
    builder.measure(&dependent, &scope.progress)?;
    for total in trace.totals.iter().filter(|total| range == Span::ALL && is_compared(total.kind) && total.count > 0) {
        let number = builder.group(total.kind, total.name);
        builder.groups[number].add_total(total);
    }
    Ok(builder.groups)
}

type SlotKey = (Kind, NameId, DetailId);

/// Where the events of one kind, name and detail go.
struct Slot {
    key: SlotKey,
    group: usize,
    /// For the calls outside the steps, and in them.
    lists: [usize; 2],
    calls: u64,
}

struct GroupBuilder<'a> {
    trace: &'a Trace,
    groups: Vec<Group>,
    numbers: HashMap<(Kind, &'a str), usize>,
    slots: Vec<Slot>,
    slot_numbers: HashMap<SlotKey, usize>,
    /// For each name, the slot that it last had, which spares most events the hashing.
    last_slots: Vec<usize>,
    list_numbers: HashMap<(usize, Shape), [usize; 2]>,
    lists: Vec<Vec<Nanos>>,
}

impl<'a> GroupBuilder<'a> {
    fn new(trace: &'a Trace) -> Self {
        let (groups, numbers, slots, slot_numbers, list_numbers, lists) = Default::default();
        let last_slots = vec![0; trace.names.ids().len()];
        Self { trace, groups, numbers, slots, slot_numbers, last_slots, list_numbers, lists }
    }

    /// An event's group, and the durations of the calls like it.
    #[inline(always)]
    fn place(&mut self, event: &Event, is_in_steps: bool) -> (&mut Group, &mut Vec<Nanos>) {
        let (key, name) = ((event.kind, event.name, event.detail), event.name.index());
        if self.slots.get(self.last_slots[name]).is_none_or(|slot| slot.key != key) {
            self.last_slots[name] = self.slot_numbers.get(&key).copied().unwrap_or_else(|| self.add_slot(key, event));
        }
        let slot = &mut self.slots[self.last_slots[name]];
        slot.calls += 1;
        (&mut self.groups[slot.group], &mut self.lists[slot.lists[usize::from(is_in_steps)]])
    }

    #[cold]
    fn add_slot(&mut self, key: SlotKey, event: &Event) -> usize {
        let group = self.group(event.kind, event.name);
        let lists = *self.list_numbers.entry((group, Shape::of(self.trace, event))).or_insert_with(|| {
            self.lists.extend([Vec::new(), Vec::new()]);
            [self.lists.len() - 2, self.lists.len() - 1]
        });
        self.slot_numbers.insert(key, self.slots.len());
        self.slots.push(Slot { key, group, lists, calls: 0 });
        self.slots.len() - 1
    }

    fn group(&mut self, kind: Kind, name: NameId) -> usize {
        let shared = shared_name(self.trace, kind, name);
        let number = *self.numbers.entry((kind, shared)).or_insert_with(|| {
            self.groups.push(Group {
                kind,
                name: shared.to_owned(),
                short_name: if kind == Kind::Kernel { self.trace.short_name(name) } else { shared }.to_owned(),
                names: Vec::new(),
                events: Vec::new(),
                stats: Stats::default(),
                time_in_steps: Nanos::ZERO,
                calls_in_steps: 0,
                time: Nanos::ZERO,
                first_in_steps: None,
                outside_steps: BTreeMap::new(),
                on_gpu: None,
                shapes: BTreeMap::new(),
                details: Vec::new(),
            });
            self.groups.len() - 1
        });
        let names = &mut self.groups[number].names;
        if names.last() != Some(&name) {
            names.push(name);
        }
        number
    }

    /// Hands the durations to their groups and works out the statistics.
    fn measure(&mut self, dependent: &DependentLaunches, progress: &Progress) -> Result<(), Cancelled> {
        for ((group, shape), lists) in self.list_numbers.drain() {
            let Group { outside_steps, shapes, .. } = &mut self.groups[group];
            for (shapes, list) in [outside_steps, shapes].into_iter().zip(lists) {
                if !self.lists[list].is_empty() {
                    self.lists[list].shrink_to_fit();
                    shapes.insert(shape, std::mem::take(&mut self.lists[list]));
                }
            }
        }
        for Slot { key: (_, _, detail), group, calls, .. } in self.slots.drain(..) {
            self.groups[group].details.push((detail, calls));
        }
        let trace = self.trace;
        self.groups.par_iter_mut().try_for_each(|group| {
            progress.check()?;
            group.events.shrink_to_fit();
            group.details.sort_unstable_by_key(|&(detail, calls)| (std::cmp::Reverse(calls), detail));
            let sized = group.shapes.iter().chain(&group.outside_steps).filter_map(|(shape, calls)| match shape {
                Shape::Bytes(bytes) => Some(bytes.saturating_mul(calls.len() as u64)),
                _ => None,
            });
            let (total, bytes) = (group.stats.total, sized.reduce(u64::saturating_add));
            let mut durations = Vec::with_capacity(group.events.len());
            if dependent.is_empty() {
                for calls in group.shapes.values().chain(group.outside_steps.values()) {
                    durations.extend_from_slice(calls);
                }
            } else {
                durations.extend(group.events.iter().map(|&id| trace[id].duration));
            }
            group.stats = Stats { total, bytes, ..Stats::of(&mut durations) };
            Ok(())
        })
    }
}
