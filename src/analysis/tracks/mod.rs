//! The rows of a timeline. A track is a view of the event table, so one event can show in several.

mod gpu;
mod group;
mod host;
mod lane;
mod packer;
mod titles;
mod track;
mod wrappers;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::gpu::GpuEvents;
pub use self::group::{Group, Level};
use self::host::{LaneBudget, Thread};
pub use self::lane::{Lane, LaneId};
pub use self::packer::Packer;
use self::track::TrackKind;
pub use self::track::{Content, Form, ThreadKeys, Track};
use super::run::Run;
use super::time::gpu_ranges::GpuRanges;
use super::time::utilisation::Utilisation;
use super::time::work::WorkClasses;
use crate::base::{Cancelled, Nanos, Progress, Span};
use crate::model::{DeviceId, EventId, Kind, PlaceId, ProcessId, Site, SourceId, StackId, Trace};

/// Beside GPUs, further processes are folded at first.
const PROCESSES_AT_FIRST: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TrackId {
    pub group: usize,
    pub track: usize,
}

/// Where an event is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub event: EventId,
    pub track: TrackId,
    pub lane: usize,
    pub index: usize,
}

/// Tracks that are built when they are first wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unbuilt {
    Group(usize),
    Track(TrackId),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tracks {
    /// The GPUs that did work, then the processes, then any other GPU.
    pub groups: Vec<Group>,
    /// The number of groups that belong to GPUs with work.
    pub docked: usize,
    by_kind: foldhash::HashMap<TrackKind, TrackId>,
    #[serde(skip)]
    builds: AtomicUsize,
}

/// A GPU or a process, before it becomes groups.
#[derive(Default)]
struct Parts<T> {
    events: T,
    /// Indices into the trace's series.
    series: Vec<usize>,
}

impl Tracks {
    pub fn of(run: &Arc<Run>, progress: &Progress) -> Result<Self, Cancelled> {
        run.cached("", progress, || Self::lay_out(run, progress))
    }

    fn lay_out(run: &Arc<Run>, progress: &Progress) -> Result<Self, Cancelled> {
        let trace: &Trace = &run.trace;
        let mut on_gpus: Vec<GpuEvents> = trace.devices.iter().map(|_| GpuEvents::default()).collect();
        let mut on_hosts = vec![Vec::new(); trace.places.len()];
        for (id, event) in trace.iter() {
            progress.check()?;
            match trace.device_of(event) {
                Some(device) => on_gpus[device.index()].add(trace, id, device),
                None => on_hosts[event.place.index()].push(id),
            }
        }
        gpu::project(trace, &*run.get::<GpuRanges>(progress)?, &mut on_gpus, progress)?;
        let utilisation = run.scope(Span::ALL, progress).get::<Utilisation>()?;
        let classes = run.get::<WorkClasses>(progress)?;
        let (gpus, processes) = rayon::join(
            || gpu_groups(run, on_gpus, &utilisation, &classes, progress),
            || process_groups(trace, on_hosts, utilisation.all.active.is_some(), progress),
        );
        let (busy, unused): (Vec<_>, Vec<_>) = gpus?.into_iter().partition(|groups| groups[0].activity().is_some());
        let is_alone = busy.len() == 1;
        let mut groups: Vec<Group> = busy.into_iter().flatten().collect();
        for group in groups.iter_mut().filter(|group| group.level == Level::Top) {
            group.folded_at_first = !is_alone;
        }
        let docked = groups.len();
        groups.extend(processes?.into_iter().chain(unused.into_iter().flatten()));
        let by_kind = all_tracks(&groups).filter_map(|(id, track)| Some((track.track_kind?, id))).collect();
        Ok(Self { groups, docked, by_kind, builds: AtomicUsize::new(0) })
    }

    pub fn get(&self, id: TrackId) -> Option<&Track> {
        self.groups.get(id.group)?.tracks()?.get(id.track)
    }

    /// Every track of the groups that have been built.
    pub fn iter(&self) -> impl Iterator<Item = (TrackId, &Track)> {
        all_tracks(&self.groups)
    }

    /// The track that holds just this kind of a thread's events, also while the thread shows as one call stack.
    pub fn of_kind(&self, thread: PlaceId, kind: Kind) -> Option<&Track> {
        self.get(*self.by_kind.get(&TrackKind::Host(thread, kind))?)
    }

    pub fn build(&self, wanted: Unbuilt, trace: &Trace, progress: &Progress) -> Result<(), Cancelled> {
        match wanted {
            Unbuilt::Group(index) => {
                let group = &self.groups[index];
                let (None, Some(device)) = (group.tracks(), group.kernels_of) else { return Ok(()) };
                _ = group.tracks.set(gpu::kernel_tracks(trace, device, &group.key, progress)?);
            }
            Unbuilt::Track(id) => {
                let Some(Track { content: Content::OneKind(kind, lanes), track_kind, .. }) = self.get(id) else {
                    return Ok(());
                };
                let (None, &Some(TrackKind::Host(place, _))) = (lanes.get(), track_kind) else { return Ok(()) };
                let stacks = [TrackKind::StackWithWrappers(place), TrackKind::Stack(place)];
                let stack = stacks.iter().find_map(|stack| self.get(*self.by_kind.get(stack)?));
                let all = stack.into_iter().flat_map(Track::lanes).flat_map(Lane::events);
                let mut events: Vec<EventId> =
                    all.copied().filter(|&id| host::track_kind(&trace[id]) == *kind).collect();
                events.par_sort_unstable();
                _ = lanes.set(Lane::pack(trace, events, progress)?);
            }
        }
        self.builds.fetch_add(1, Ordering::Release);
        Ok(())
    }

    /// Rises as tracks are built, so that what was derived from them can tell that it is out of date.
    pub fn builds(&self) -> usize {
        self.builds.load(Ordering::Acquire)
    }

    /// An event in its own tracks: its stream, or each form of its thread.
    pub fn locations(&self, trace: &Trace, event: EventId) -> impl Iterator<Item = Location> {
        let place = trace[event].place;
        let kinds = match trace[place].site.device() {
            Some(device) => vec![gpu::tracks_of(trace, &trace[event], device).0],
            None => {
                let of_kind = TrackKind::Host(place, host::track_kind(&trace[event]));
                vec![TrackKind::Stack(place), TrackKind::StackWithWrappers(place), of_kind]
            }
        };
        kinds.into_iter().filter_map(move |kind| {
            let track = *self.by_kind.get(&kind)?;
            let mut lanes = self.get(track)?.lanes().iter().enumerate();
            lanes.find_map(|(lane, events)| Some(Location { event, track, lane, index: events.position(event)? }))
        })
    }

    /// The first of its [`locations`](Self::locations).
    pub fn locate(&self, trace: &Trace, event: EventId) -> Option<Location> {
        self.locations(trace, event).next()
    }

    /// The top-level group that a group is, or is part of.
    pub fn top_of(&self, group: usize) -> usize {
        self.groups[..=group].iter().rposition(|group| group.level == Level::Top).unwrap_or(0)
    }
}

fn all_tracks(groups: &[Group]) -> impl Iterator<Item = (TrackId, &Track)> {
    groups.iter().enumerate().flat_map(|(group, members)| {
        let tracks = members.tracks().into_iter().flatten().enumerate();
        tracks.map(move |(track, content)| (TrackId { group, track }, content))
    })
}

/// The groups of each GPU that has something to show: file by file, and by number.
fn gpu_groups(
    run: &Run,
    mut events: Vec<GpuEvents>,
    utilisation: &Utilisation,
    classes: &WorkClasses,
    progress: &Progress,
) -> Result<Vec<Vec<Group>>, Cancelled> {
    let trace = &*run.trace;
    let mut gpus = BTreeMap::<(SourceId, u64, DeviceId), Parts<GpuEvents>>::new();
    let order = |device: DeviceId| (trace[device].source, trace[device].number, device);
    for device in trace.places.iter().filter_map(|place| place.site.device()) {
        let events = || Parts { events: std::mem::take(&mut events[device.index()]), series: Vec::new() };
        gpus.entry(order(device)).or_insert_with(events);
    }
    for (index, series) in trace.series.iter().enumerate() {
        if let Some(device) = trace[series.place].site.device() {
            gpus.entry(order(device)).or_default().series.push(index);
        }
    }
    let mut busy_per_file = BTreeMap::<SourceId, usize>::new();
    for (device, usage) in trace.devices.iter().zip(&utilisation.devices) {
        *busy_per_file.entry(device.source).or_default() += usize::from(usage.active.is_some());
    }
    let groups = |((source, _, device), Parts { events, series }): ((SourceId, u64, DeviceId), Parts<GpuEvents>)| {
        let usage = &utilisation.devices[device.index()];
        let top = titles::gpu(trace, device, &events.users(trace), busy_per_file[&source] > 1, usage);
        Ok(events.into_members(run, device, &top.label, classes, progress)?.into_groups(trace, top, series))
    };
    let mut gpus = Vec::from_iter(gpus).into_par_iter().map(groups).collect::<Result<Vec<Vec<Group>>, Cancelled>>()?;
    gpus.retain(|groups| all_tracks(groups).next().is_some());
    Ok(gpus)
}

/// `events` has a list for each place. The processes that call a GPU's API come first.
fn process_groups(
    trace: &Trace,
    events: Vec<Vec<EventId>>,
    has_gpus: bool,
    progress: &Progress,
) -> Result<Vec<Group>, Cancelled> {
    let mut samples: Vec<Vec<(Nanos, StackId)>> = vec![Vec::new(); trace.places.len()];
    for sample in &trace.samples.list {
        samples[sample.thread.index()].extend(sample.time.map(|time| (time, sample.stack)));
    }
    let places = events.into_par_iter().zip(samples).enumerate();
    let threads = places
        .filter(|(_, (events, samples))| !events.is_empty() || !samples.is_empty())
        .map(|(place, (events, samples))| Thread::pack(trace, PlaceId::from_index(place), events, samples, progress))
        .collect::<Result<Vec<Thread>, Cancelled>>()?;

    let mut processes = BTreeMap::<ProcessId, Parts<Vec<Thread>>>::new();
    for thread in threads {
        processes.entry(trace[thread.place].process).or_default().events.push(thread);
    }
    for (index, series) in trace.series.iter().enumerate() {
        if trace[series.place].site.device().is_none() {
            processes.entry(trace[series.place].process).or_default().series.push(index);
        }
    }
    let makes_calls = |parts: &Parts<Vec<Thread>>| parts.events.iter().any(|thread| thread.calls() > 0);
    let mut processes = Vec::from_iter(processes);
    processes.sort_by_cached_key(|(process, parts)| (!makes_calls(parts), trace[*process].source));
    let callers = processes.iter().filter(|(_, parts)| makes_calls(parts)).count();
    let budget = LaneBudget::of(if callers > 0 { callers } else { processes.len() }, has_gpus);

    let mut groups = Vec::new();
    for (position, (process, Parts { events: threads, series })) in processes.into_iter().enumerate() {
        let count = threads.iter().filter(|thread| matches!(trace[thread.place].site, Site::Thread(_))).count();
        let folded_at_first = has_gpus && position >= PROCESSES_AT_FIRST;
        let top = Group { folded_at_first, ..titles::process(trace, process, count) };
        groups.extend(host::members(trace, process, threads, budget).into_groups(trace, top, series));
    }
    Ok(groups)
}
