//! The tracks of a process: a call stack for each thread. Threads that matter least are folded away.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::group::Members;
use super::track::{LANES_AT_FIRST, TrackKind};
use super::{Content, Form, Lane, ThreadKeys, Track, titles, wrappers};
use crate::base::{Cancelled, Nanos, Progress};
use crate::model::{Event, EventId, Kind, NameId, PlaceId, ProcessId, Site, StackId, Trace};

/// The deepest lanes of a stack stay folded while together they hold less than this share of its events.
const RARE_SHARE: f64 = 0.02;

/// How much of a process is open at first.
#[derive(Clone, Copy)]
pub struct LaneBudget {
    first_thread: usize,
    other_thread: usize,
    threads: usize,
}

impl LaneBudget {
    /// For one of `processes` that are open.
    pub fn of(processes: usize, has_gpus: bool) -> Self {
        match processes {
            _ if !has_gpus => Self { first_thread: 12, other_thread: 6, threads: usize::MAX },
            0 | 1 => Self { first_thread: 24, other_thread: 6, threads: 4 },
            2 => Self { first_thread: 5, other_thread: 2, threads: 2 },
            _ => Self { first_thread: 3, other_thread: 2, threads: 1 },
        }
    }
}

/// The kind of the track that an event has when its thread is split by kind.
pub fn track_kind(event: &Event) -> Kind {
    match event.kind {
        Kind::Mark => Kind::Range,
        Kind::InnerApi => Kind::Api,
        other => other,
    }
}

/// The events of a thread, or of a process as a whole, packed.
pub struct Thread {
    pub place: PlaceId,
    /// The number of events of each kind in the stack.
    counts: BTreeMap<Kind, usize>,
    stack: Vec<Lane>,
    /// Empty without wrappers.
    with_wrappers: Vec<Lane>,
    wrapper_count: usize,
    /// What does not nest with the rest: the profiler's overhead, and all that is on no thread.
    apart: Vec<(Kind, Vec<Lane>)>,
    samples: Vec<(Nanos, StackId)>,
}

impl Thread {
    /// `events` are given by rising id.
    pub fn pack(
        trace: &Trace,
        place: PlaceId,
        mut events: Vec<EventId>,
        mut samples: Vec<(Nanos, StackId)>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let is_thread = matches!(trace[place].site, Site::Thread(_));
        let (mut apart, mut by_kind, mut kept) = (BTreeMap::<Kind, Vec<EventId>>::new(), [0; Kind::ALL.len()], 0);
        for position in 0..events.len() {
            trace.fetch_ahead(&events, position, |id| id);
            let (id, kind) = (events[position], track_kind(&trace[events[position]]));
            if !is_thread || kind == Kind::Overhead {
                apart.entry(kind).or_default().push(id);
            } else {
                by_kind[kind as usize] += 1;
                events[kept] = id;
                kept += 1;
            }
        }
        events.truncate(kept);
        let counts = Kind::ALL.map(|kind| (kind, by_kind[kind as usize]));
        let counts: BTreeMap<Kind, usize> = counts.into_iter().filter(|&(_, count)| count > 0).collect();
        let wrappers = if counts.contains_key(&Kind::Python) { wrappers::among(trace, &events) } else { Vec::new() };
        let (mut with_wrappers, mut wrapper_count) = (Vec::new(), 0);
        // A thread of nothing but wrappers would be left empty.
        if !wrappers.is_empty() && wrappers.len() < events.len() {
            with_wrappers = Lane::pack_stack(trace, events.clone(), progress)?;
            wrapper_count = wrappers.iter().map(|&id| trace[id].name).collect::<foldhash::HashSet<NameId>>().len();
            let mut wrappers = wrappers.iter().peekable();
            events.retain(|id| wrappers.next_if(|&wrapper| wrapper == id).is_none());
        }
        let stack = if events.is_empty() { Vec::new() } else { Lane::pack_stack(trace, events, progress)? };
        let apart = apart.into_iter().map(|(kind, events)| Ok((kind, Lane::pack(trace, events, progress)?)));
        let apart = apart.collect::<Result<_, Cancelled>>()?;
        samples.sort();
        Ok(Self { place, counts, stack, with_wrappers, wrapper_count, apart, samples })
    }

    pub fn calls(&self) -> usize {
        self.counts.get(&Kind::Api).copied().unwrap_or(0)
    }

    /// Its events, less those of waiting and being profiled.
    fn work(&self) -> usize {
        let apart = self.apart.iter().map(|(kind, lanes)| (*kind, event_count(lanes)));
        let all = self.counts.iter().map(|(&kind, &count)| (kind, count)).chain(apart);
        all.filter(|(kind, _)| !matches!(kind, Kind::Os | Kind::Overhead)).map(|(_, count)| count).sum()
    }

    /// The stack opens with at most `max_lanes`.
    fn into_tracks(self, key: &str, name: &str, max_lanes: usize) -> Vec<Track> {
        let place = self.place;
        let of_kind = |kind: Kind, content: Content| Track {
            track_kind: Some(TrackKind::Host(place, kind)),
            ..Track::new(format!("{key}/{}", kind.key()), format!("{name} · {}", noun(kind)), content)
        };
        let mut tracks = Vec::new();
        let kinds: Vec<Kind> = self.counts.into_keys().collect();
        if let ([kind], 0) = (&kinds[..], self.wrapper_count) {
            let lanes_at_first = common_depth(&self.stack).min(max_lanes);
            tracks.push(Track { lanes_at_first, ..of_kind(*kind, Content::Lanes(self.stack)) });
        } else if !kinds.is_empty() {
            let keys = Arc::new(ThreadKeys {
                stack: format!("{key}/stack"),
                kinds: kinds.iter().map(|kind| format!("{key}/{}", kind.key())).collect(),
                split: format!("{key}/kinds"),
                wrappers: format!("{key}/wrappers"),
                wrapper_count: self.wrapper_count,
            });
            let stack = |form: Form, track_kind: TrackKind, lanes: Vec<Lane>, max_lanes: usize| Track {
                lanes_at_first: common_depth(&lanes).min(max_lanes),
                form: Some((form, Arc::clone(&keys))),
                track_kind: Some(track_kind),
                ..Track::new(keys.stack.clone(), name.to_owned(), Content::Lanes(lanes))
            };
            tracks.push(stack(Form::Stack, TrackKind::Stack(place), self.stack, max_lanes));
            if self.wrapper_count > 0 {
                let track_kind = TrackKind::StackWithWrappers(place);
                tracks.push(stack(Form::StackWithWrappers, track_kind, self.with_wrappers, usize::MAX));
            }
            for kind in kinds {
                let track = of_kind(kind, Content::OneKind(kind, OnceLock::new()));
                tracks.push(Track { form: Some((Form::OneKind, Arc::clone(&keys))), ..track });
            }
        }
        tracks.extend(self.apart.into_iter().map(|(kind, lanes)| of_kind(kind, Content::Lanes(lanes))));
        if !self.samples.is_empty() {
            let label = if tracks.is_empty() { format!("{name} · CPU samples") } else { "CPU samples".to_owned() };
            tracks.push(Track::new(format!("{key}/samples"), label, Content::Samples(self.samples)));
        }
        tracks
    }
}

fn event_count(lanes: &[Lane]) -> usize {
    lanes.iter().map(|lane| lane.events().len()).sum()
}

/// The number of lanes that hold nearly all events.
fn common_depth(lanes: &[Lane]) -> usize {
    let mut spare = (event_count(lanes) as f64 * RARE_SHARE) as usize;
    let mut depth = lanes.len();
    while depth > LANES_AT_FIRST && lanes[depth - 1].events().len() <= spare {
        depth -= 1;
        spare -= lanes[depth].events().len();
    }
    depth
}

pub fn members(trace: &Trace, process: ProcessId, mut threads: Vec<Thread>, budget: LaneBudget) -> Members {
    let is_main = |place: PlaceId| trace[place].site == Site::Thread(trace[process].pid) && trace[process].pid != 0;
    threads.sort_by_cached_key(|thread| {
        // PyTorch's backward thread can make more calls than the one that marks the steps.
        let leads = thread.calls() > 0 && is_main(thread.place) && thread.counts.contains_key(&Kind::Range);
        let weight = (leads, thread.calls(), thread.work(), thread.samples.len(), event_count(&thread.stack));
        (Reverse(weight), trace[thread.place].site)
    });
    let name = |place: PlaceId| {
        let is_unnamed = trace[place].name.as_deref().is_none_or(|name| Some(name) == trace[process].program());
        if is_main(place) && is_unnamed { "Main thread".to_owned() } else { trace[place].label() }
    };
    let mut name_uses = BTreeMap::<String, usize>::new();
    for thread in &threads {
        *name_uses.entry(name(thread.place)).or_default() += 1;
    }
    let all_samples: usize = threads.iter().map(|thread| thread.samples.len()).sum();

    let process_key = titles::process_key(trace, process);
    let mut members = Members::default();
    let mut namesakes = BTreeMap::<String, usize>::new();
    for (position, thread) in threads.into_iter().enumerate() {
        let site = trace[thread.place].site;
        let mut name = name(thread.place);
        if let Site::Thread(tid) = site
            && name_uses[&name] > 1
        {
            let namesakes = namesakes.entry(name.clone()).or_default();
            *namesakes += 1;
            // An id this long is a hash, which tells the reader nothing.
            if tid > u64::from(u32::MAX) && position > 0 {
                name = format!("{name} ({namesakes})");
            } else if position > 0 {
                name = format!("{name} {tid}");
            }
        }
        let is_at_work = thread.work() > 0 || 10 * thread.samples.len() > all_samples;
        let is_shown = position == 0 || (position < budget.threads && is_at_work);
        let max_lanes = if position == 0 { budget.first_thread } else { budget.other_thread };
        for track in thread.into_tracks(&format!("{process_key}/{site:?}"), &name, max_lanes) {
            let is_overhead = matches!(track.track_kind, Some(TrackKind::Host(_, Kind::Overhead)));
            if is_shown && !is_overhead { members.shown.push(track) } else { members.more.push(track) }
        }
    }
    members
}

fn noun(kind: Kind) -> String {
    match kind {
        Kind::Api => "API".to_owned(),
        Kind::Overhead => "overhead".to_owned(),
        Kind::Os | Kind::Python => kind.plural().to_owned(),
        _ => kind.plural().to_lowercase(),
    }
}
