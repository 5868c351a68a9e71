//! The tracks of a process. Threads that matter least are folded away, so that they do not push the GPU off the screen.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Content, Group, PackedTrack, Track, TrackKind};
use crate::base::units;
use crate::model::{Kind, PlaceId, ProcessId, Site, Trace};

/// A track shows this many lanes until it is expanded.
pub const LANES_AT_FIRST: usize = 4;

/// How many lanes of threads may still be open at first.
pub struct LaneBudget {
    per_process: usize,
    left: usize,
}

impl LaneBudget {
    pub fn beside(gpus: usize, processes: usize) -> Self {
        let left = match gpus {
            0 => usize::MAX,
            1 => 11,
            _ => 6,
        };
        Self { per_process: left / processes.max(1), left }
    }
}

struct Thread {
    place: PlaceId,
    packed: Vec<PackedTrack>,
}

impl Thread {
    fn events(&self, wanted: impl Fn(Kind) -> bool) -> usize {
        let chosen = self.packed.iter().filter(|packed| wanted(kind(packed)));
        chosen.flat_map(|packed| &packed.lanes).map(|lane| lane.events().len()).sum()
    }
}

fn kind(packed: &PackedTrack) -> Kind {
    if let TrackKind::Host(_, kind) = packed.track_kind { kind } else { Kind::Slice }
}

/// A thread with nothing else was only waiting or being profiled.
fn is_background(kind: Kind) -> bool {
    matches!(kind, Kind::Os | Kind::Overhead)
}

pub fn groups(trace: &Trace, process: ProcessId, packed: Vec<PackedTrack>, budget: &mut LaneBudget) -> Vec<Group> {
    let mut by_place = BTreeMap::<PlaceId, Vec<PackedTrack>>::new();
    for packed in packed {
        if let TrackKind::Host(place, _) = packed.track_kind {
            by_place.entry(place).or_default().push(packed);
        }
    }
    let mut threads: Vec<Thread> = by_place.into_iter().map(|(place, packed)| Thread { place, packed }).collect();
    threads.sort_by_cached_key(|thread| {
        let (calls, work) = (thread.events(|kind| kind == Kind::Api), thread.events(|kind| !is_background(kind)));
        // PyTorch's backward thread can make more calls than the one that marks the steps.
        let leads = calls > 0 && matches!(trace[thread.place].site, Site::Thread(tid) if tid == trace[process].pid);
        let leads = leads && thread.events(|kind| kind == Kind::Range) > 0;
        (Reverse((leads, calls, work, thread.events(|_| true))), trace[thread.place].site)
    });
    let all_calls: usize = threads.iter().map(|thread| thread.events(|kind| kind == Kind::Api)).sum();
    let mut name_uses = BTreeMap::<String, usize>::new();
    for thread in &threads {
        *name_uses.entry(trace[thread.place].label()).or_default() += 1;
    }
    let thread_count = threads.iter().filter(|thread| matches!(trace[thread.place].site, Site::Thread(_))).count();

    let key = format!("file {}/process {}", trace[process].source.0, trace[process].pid);
    let folded_at_first = budget.left == 0;
    let (mut shown, mut rest) = (Vec::new(), Vec::new());
    let mut lanes_shown = 0;
    for (position, thread) in threads.into_iter().enumerate() {
        let foreground = thread.packed.iter().filter(|packed| !is_background(kind(packed)));
        let lanes: usize = foreground.map(|packed| packed.lanes.len().min(LANES_AT_FIRST)).sum();
        let is_shown = position == 0 || (lanes > 0 && lanes_shown + lanes <= budget.per_process);
        let makes_many_calls = 4 * thread.events(|kind| kind == Kind::Api) > all_calls;
        // The outer frames of a framework say less than its operators.
        let has_operators = thread.events(|kind| kind == Kind::Operator) > 0;
        for packed in thread.packed {
            let kind = kind(&packed);
            let is_shown = match kind {
                Kind::Api => is_shown || makes_many_calls,
                Kind::Python => is_shown && !has_operators,
                Kind::Os => position == 0,
                Kind::Overhead => false,
                _ => is_shown,
            };
            lanes_shown += if is_shown { packed.lanes.len().min(LANES_AT_FIRST) } else { 0 };
            let place = &trace[thread.place];
            let name = match place.site {
                Site::Thread(tid) if position > 0 && name_uses[&place.label()] > 1 => {
                    format!("{} {tid}", place.label())
                }
                _ => place.label(),
            };
            let (key, label) = (format!("{key}/{:?}/{}", place.site, kind.key()), format!("{name} · {}", noun(kind)));
            let list = if is_shown { &mut shown } else { &mut rest };
            list.push(Track {
                track_kind: Some(packed.track_kind),
                ..Track::new(key, label, Content::Lanes(packed.lanes))
            });
        }
    }
    budget.left = budget.left.saturating_sub(lanes_shown);
    let note = if thread_count > 0 { units::counted(thread_count, "thread") } else { String::new() };
    let more = Group::more(&key, rest);
    [Group { folded_at_first, ..Group::top(key, trace[process].label(), note, shown) }]
        .into_iter()
        .chain(more)
        .collect()
}

fn noun(kind: Kind) -> String {
    match kind {
        Kind::Api => "API".to_owned(),
        Kind::Overhead => "overhead".to_owned(),
        Kind::Os | Kind::Python => kind.plural().to_owned(),
        _ => kind.plural().to_lowercase(),
    }
}
