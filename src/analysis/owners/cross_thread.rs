//! Ranges that end on another thread. They nest in no thread, and own what the thread that opened them launches.

use foldhash::HashMap;

use crate::base::Nanos;
use crate::model::{EventId, Kind, PlaceId, ProcessId, STARTING_THREAD, Site, Trace, Value};

/// Those of `ranges` that are such, each with the thread that opened it.
pub fn with_threads(trace: &Trace, ranges: &[EventId]) -> Vec<(EventId, PlaceId)> {
    if trace.places.iter().all(|place| place.site != Site::Process) {
        return Vec::new();
    }
    let places = trace.places.iter().enumerate();
    let threads: HashMap<(ProcessId, Site), PlaceId> =
        places.map(|(index, place)| ((place.process, place.site), PlaceId::from_index(index))).collect();
    let with_thread = |id: EventId| {
        let tid = match trace.field(&trace[id], STARTING_THREAD)? {
            Value::Unsigned(tid) => tid,
            Value::Int(tid) => tid.try_into().ok()?,
            _ => return None,
        };
        Some((id, *threads.get(&(trace[trace[id].place].process, Site::Thread(tid)))?))
    };
    ranges.iter().copied().filter(|&id| trace[trace[id].place].site == Site::Process).filter_map(with_thread).collect()
}

#[derive(Debug, Default)]
pub struct CrossThreadRanges(HashMap<PlaceId, IntervalTree>);

/// The range in the middle of each stretch is its root, and knows the latest end in the stretch.
#[derive(Debug, Default)]
struct IntervalTree {
    ranges: Vec<EventId>,
    latest_ends: Vec<Nanos>,
}

impl CrossThreadRanges {
    pub fn of(trace: &Trace) -> Self {
        if !trace.has_kind(Kind::Range) || trace.places.iter().all(|place| place.site != Site::Process) {
            return Self::default();
        }
        let mut trees = HashMap::<PlaceId, IntervalTree>::default();
        let ranges = trace.select(|event| event.kind == Kind::Range && trace[event.place].site == Site::Process);
        for (range, thread) in with_threads(trace, &ranges) {
            let tree = trees.entry(thread).or_default();
            tree.ranges.push(range);
            tree.latest_ends.push(trace[range].end());
        }
        for tree in trees.values_mut() {
            spread_ends(&mut tree.latest_ends);
        }
        Self(trees)
    }

    /// Adds the ranges of `thread` that are open at `time`.
    pub fn add_open(&self, trace: &Trace, thread: PlaceId, time: Nanos, found: &mut Vec<EventId>) {
        if let Some(tree) = self.0.get(&thread) {
            search(trace, &tree.ranges, &tree.latest_ends, time, found);
        }
    }
}

fn spread_ends(ends: &mut [Nanos]) -> Nanos {
    let (before, rest) = ends.split_at_mut(ends.len() / 2);
    let Some((root, after)) = rest.split_first_mut() else { return Nanos::ZERO };
    *root = (*root).max(spread_ends(before)).max(spread_ends(after));
    *root
}

fn search(trace: &Trace, ranges: &[EventId], latest_ends: &[Nanos], time: Nanos, found: &mut Vec<EventId>) {
    let middle = ranges.len() / 2;
    if latest_ends.get(middle).is_none_or(|&end| end <= time) {
        return;
    }
    search(trace, &ranges[..middle], &latest_ends[..middle], time, found);
    let root = &trace[ranges[middle]];
    if root.start <= time {
        if time < root.end() {
            found.push(ranges[middle]);
        }
        search(trace, &ranges[middle + 1..], &latest_ends[middle + 1..], time, found);
    }
}
