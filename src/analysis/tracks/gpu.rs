//! The tracks of a GPU: what ran, graph launches, streams, copies by direction, the host's ranges, and a row for each
//! kernel.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::group::Members;
use super::track::TrackKind;
use super::{Content, Lane, Track, titles};
use crate::analysis::run::Run;
use crate::analysis::time::gpu_ranges::GpuRanges;
use crate::analysis::time::work::{WorkClass, WorkClasses};
use crate::base::{Cancelled, Nanos, Progress, Span};
use crate::model::{DeviceId, Event, EventId, Kind, NameId, PlaceId, ProcessId, Site, Trace};

/// The busiest streams stand open; the others are folded away.
const STREAMS_AT_FIRST: usize = 6;
/// A track with less than this share of its GPU's work counts as idle.
const IDLE_SHARE: f64 = 0.001;
const RANGE_LANES_AT_FIRST: usize = 2;

/// Host events at the times of the GPU work that they launched, by process.
type Projected = BTreeMap<ProcessId, Vec<(Span, EventId)>>;

/// All that one GPU shows.
#[derive(Default)]
pub struct GpuEvents {
    by_track: foldhash::HashMap<TrackKind, Vec<EventId>>,
    work: Vec<EventId>,
    ranges: Projected,
    graphs: Projected,
}

/// The own track of an event on a GPU, and a second one that shows it too.
pub fn tracks_of(trace: &Trace, event: &Event, device: DeviceId) -> (TrackKind, Option<TrackKind>) {
    let direction = || trace.transfer(event).map(|transfer| transfer.direction).unwrap_or_default();
    let copies = matches!(event.kind, Kind::Memcpy | Kind::Migration).then(|| TrackKind::Copies(device, direction()));
    match (trace[event.place].site, copies) {
        (Site::Device(_), Some(copies)) => (copies, None),
        _ if event.kind.is_gpu_work() => (TrackKind::Stream(device, event.place), copies),
        _ => (copies.unwrap_or(TrackKind::OnDevice(device, event.kind)), None),
    }
}

/// Gives each GPU the ranges and the graph launches whose work ran on it. `gpus` is in the order of the devices.
pub fn project(
    trace: &Trace,
    ranges: &GpuRanges,
    gpus: &mut [GpuEvents],
    progress: &Progress,
) -> Result<(), Cancelled> {
    let process = |id: EventId| trace[trace[id].place].process;
    for entry in ranges.all() {
        gpus[entry.device.index()].ranges.entry(process(entry.range)).or_default().push((entry.span, entry.range));
    }
    let launches_graph: Vec<bool> = trace.names.ids().map(|name| trace[name].contains("GraphLaunch")).collect();
    if !launches_graph.contains(&true) {
        return Ok(());
    }
    for call in trace.select(|event| event.kind == Kind::Api && launches_graph[event.name.index()]) {
        progress.check()?;
        let mut extents = BTreeMap::<DeviceId, Span>::new();
        // A graph that was traced as a whole is a bar already.
        let is_node = |event: &&Event| event.kind.is_gpu_work() && event.kind != Kind::Graph;
        for node in trace.effects(call).iter().map(|&id| &trace[id]).filter(is_node) {
            if let Some(device) = trace.device_of(node) {
                extents.entry(device).and_modify(|extent| *extent = extent.hull(node.span())).or_insert(node.span());
            }
        }
        for (device, extent) in extents {
            gpus[device.index()].graphs.entry(process(call)).or_default().push((extent, call));
        }
    }
    Ok(())
}

impl GpuEvents {
    /// Events must be added by rising id.
    pub fn add(&mut self, trace: &Trace, id: EventId, device: DeviceId) {
        let (own, second) = tracks_of(trace, &trace[id], device);
        self.by_track.entry(own).or_default().push(id);
        if let Some(second) = second {
            self.by_track.entry(second).or_default().push(id);
        }
        if trace[id].kind.is_gpu_work() {
            self.work.push(id);
        }
    }

    /// The processes that ran work on it.
    pub fn users(&self, trace: &Trace) -> BTreeSet<ProcessId> {
        let streams = self.by_track.keys().filter_map(|track_kind| stream_of(*track_kind));
        streams.map(|place| trace[place].process).collect()
    }

    /// `label` is the GPU's own, which the row of what ran takes.
    pub fn into_members(
        self,
        run: &Run,
        device: DeviceId,
        label: &str,
        classes: &WorkClasses,
        progress: &Progress,
    ) -> Result<Members, Cancelled> {
        let trace = &*run.trace;
        let key = titles::gpu_key(trace, device);
        let is_shared = self.users(trace).len() > 1;
        let owner = |process: ProcessId| if is_shared { format!(" · {}", trace[process].pid) } else { String::new() };
        let track = |(track_kind, events): (TrackKind, Vec<EventId>)| {
            let (name, label) = match track_kind {
                TrackKind::Copies(_, direction) => (direction.label().to_owned(), direction.label().to_owned()),
                TrackKind::OnDevice(_, kind) => (kind.key().to_owned(), kind.plural().to_owned()),
                _ => {
                    let place = &trace[trace[events[0]].place];
                    (format!("{}/{}", trace[place.process].pid, place.label()), place.label() + &owner(place.process))
                }
            };
            let counted = counted(run, &events, progress)?;
            let content = match track_kind {
                TrackKind::OnDevice(..) => Content::Lanes(Lane::pack(trace, events, progress)?),
                _ => Content::of_work(trace, events, progress)?,
            };
            Ok(Track { track_kind: Some(track_kind), counted, ..Track::new(format!("{key}/{name}"), label, content) })
        };
        let projected = |by_process: Projected, name: &str, label: &str| -> Result<Vec<Track>, Cancelled> {
            let track = |(process, events): (ProcessId, Vec<(Span, EventId)>)| {
                let content = Content::Lanes(Lane::pack_moved(trace, events, progress)?);
                let key = format!("{key}/{}/{name}", trace[process].pid);
                let track = Track::new(key, format!("{label}{}", owner(process)), content);
                Ok(Track { lanes_at_first: RANGE_LANES_AT_FIRST, ..track })
            };
            by_process.into_iter().map(track).collect()
        };

        let Self { by_track, work, ranges, graphs } = self;
        let (activity, tracks) = rayon::join(
            || activity(trace, &work, classes, progress),
            || Vec::from_iter(by_track).into_par_iter().map(track).collect::<Result<Vec<Track>, Cancelled>>(),
        );
        let activity = Content::Activity(activity?);
        let mut members = by_importance(trace, tracks?, activity.busy().map_or(Nanos::ZERO, Lane::total));
        members.shown.splice(0..0, projected(graphs, "graphs", "Graph launches")?);
        members.shown.extend(projected(ranges, "ranges", "Ranges on the GPU")?);
        if !work.is_empty() {
            let track = Track::new(format!("{key}/utilisation"), label.to_owned(), activity);
            members.shown.insert(0, Track { counted: counted(run, &work, progress)?, ..track });
        }
        members.kernels_of = work.iter().any(|&id| trace[id].kind == Kind::Kernel).then_some(device);
        Ok(members)
    }
}

fn stream_of(track_kind: TrackKind) -> Option<PlaceId> {
    if let TrackKind::Stream(_, place) = track_kind { Some(place) } else { None }
}

/// See [`Track::counted`].
fn counted(run: &Run, work: &[EventId], progress: &Progress) -> Result<Option<Lane>, Cancelled> {
    let counts = |id: &EventId| !run.leaves_out(&run.trace[*id]);
    if run.choices.left_out_kernels.is_empty() || work.iter().all(counts) {
        return Ok(None);
    }
    Lane::union(&run.trace, work.iter().copied().filter(counts), progress).map(Some)
}

/// See [`Content::Activity`].
fn activity(
    trace: &Trace,
    work: &[EventId],
    classes: &WorkClasses,
    progress: &Progress,
) -> Result<Vec<Lane>, Cancelled> {
    let computes = |id: &EventId| classes.of(&trace[*id]).is_some_and(WorkClass::is_compute);
    let mut others_end = Nanos::ZERO;
    let is_hidden = |id: EventId| {
        if !computes(&id) {
            others_end = others_end.max(trace[id].end());
        }
        computes(&id) && trace[id].start < others_end
    };
    let work = || trace.fetching(work, |id| id);
    let mut lanes = vec![Lane::union(trace, work(), progress)?];
    if work().any(is_hidden) {
        lanes.push(Lane::union(trace, work().filter(computes), progress)?);
    }
    Ok(lanes)
}

/// `busy` is the time of all the GPU's work.
fn by_importance(trace: &Trace, mut tracks: Vec<Track>, busy: Nanos) -> Members {
    let stream = |track: &Track| track.track_kind.and_then(stream_of).map(|place| &trace[place]);
    let time = |track: &Track| track.content.busy().map(Lane::total);
    let is_idle =
        |track: &Track| busy > Nanos::ZERO && time(track).is_some_and(|time| time.share_of(busy) < IDLE_SHARE);
    // Folding a single track away would save no room.
    let folds_idle = tracks.iter().filter(|track| is_idle(track)).count() > 1;
    let stream_count = tracks.iter().filter(|track| stream(track).is_some()).count();
    let open_streams = if stream_count > STREAMS_AT_FIRST + 1 { STREAMS_AT_FIRST } else { stream_count };

    tracks.sort_by_key(|track| (stream(track).is_none(), Reverse(time(track)), track.track_kind));
    let mut members = Members::default();
    for (position, track) in tracks.into_iter().enumerate() {
        let waits = matches!(track.track_kind, Some(TrackKind::OnDevice(_, Kind::Sync)));
        if position > 0 && folds_idle && is_idle(&track) {
            members.idle.push(track);
        } else if waits || (open_streams..stream_count).contains(&position) {
            members.more.push(track);
        } else {
            members.shown.push(track);
        }
    }
    for list in [&mut members.shown, &mut members.more, &mut members.idle] {
        list.sort_by_key(|track| {
            (stream(track).is_none(), stream(track).map(|place| (place.process, place.site)), track.track_kind)
        });
    }
    members
}

/// A track for each kernel name, by falling share of the GPU's kernel time.
pub fn kernel_tracks(
    trace: &Trace,
    device: DeviceId,
    group_key: &str,
    progress: &Progress,
) -> Result<Vec<Track>, Cancelled> {
    let mut by_name = foldhash::HashMap::<NameId, (Nanos, Vec<EventId>)>::default();
    for id in trace.select(|event| event.kind == Kind::Kernel && trace.device_of(event) == Some(device)) {
        progress.check()?;
        let (time, events) = by_name.entry(trace[id].name).or_default();
        *time += trace[id].duration;
        events.push(id);
    }
    let mut kernels = Vec::from_iter(by_name);
    kernels.sort_by_key(|(name, (time, _))| (Reverse(*time), *name));
    let track = |(name, (_, events)): (NameId, (Nanos, Vec<EventId>))| {
        let content = Content::of_work(trace, events, progress)?;
        let track = Track::new(format!("{group_key}/{}", &trace[name]), trace.short_name(name).to_owned(), content);
        Ok(Track { kernel: Some(name), ..track })
    };
    kernels.into_iter().map(track).collect()
}
