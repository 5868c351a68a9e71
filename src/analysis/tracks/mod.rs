//! The rows of a timeline. A track is a view of the event table, so one event can show in several.

mod gpu;
mod host;
mod lane;
mod packer;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

pub use self::host::LANES_AT_FIRST;
pub use self::lane::{Lane, LaneId};
pub use self::packer::Packer;
use super::run::Run;
use super::time::gpu_ranges::GpuRanges;
use super::time::utilisation::{Union, Utilisation};
use crate::base::{Cancelled, Nanos, Progress, Span, units};
use crate::model::{DeviceId, Direction, Event, EventId, Kind, PlaceId, ProcessId, Site, SourceId, Trace};

/// More series than this get a group of their own.
const LOOSE_SERIES: usize = 4;

#[derive(Debug)]
pub struct Track {
    /// Names the track in workspaces, so its spelling must never change: see `docs/workspaces.md`.
    pub key: String,
    pub label: String,
    /// The share of the GPU's active time that its events cover, or for a kernel's row, of kernel time.
    pub share: Option<f64>,
    pub content: Content,
    track_kind: Option<TrackKind>,
}

#[derive(Debug)]
pub enum Content {
    Lanes(Vec<Lane>),
    Utilisation(DeviceId),
    /// An index into the trace's series.
    Series(usize),
}

impl Track {
    fn new(key: String, label: String, content: Content) -> Self {
        Self { key, label, share: None, content, track_kind: None }
    }

    pub fn lanes(&self) -> &[Lane] {
        if let Content::Lanes(lanes) = &self.content { lanes } else { &[] }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// A process or a GPU.
    Top,
    /// Part of the top-level group before it.
    Inner,
}

#[derive(Debug)]
pub struct Group {
    pub key: String,
    pub label: String,
    pub note: String,
    pub level: Level,
    pub folded_at_first: bool,
    /// The GPU whose kernels get a row each here. Those rows are built when first wanted.
    kernels_of: Option<DeviceId>,
    tracks: OnceLock<Vec<Track>>,
}

impl Group {
    fn top(key: String, label: String, note: String, tracks: Vec<Track>) -> Self {
        Self { key, label, note, level: Level::Top, folded_at_first: false, kernels_of: None, tracks: tracks.into() }
    }

    fn inner(parent_key: &str, label: String, tracks: Vec<Track>) -> Self {
        let group = Self::top(format!("{parent_key}/{label}"), label, String::new(), tracks);
        Self { level: Level::Inner, folded_at_first: true, ..group }
    }

    /// What is folded away at first. A single track gives the group its name.
    fn more(parent_key: &str, tracks: Vec<Track>) -> Option<Self> {
        let label = match &tracks[..] {
            [] => return None,
            [only] => only.label.clone(),
            several => units::counted(several.len(), "more track"),
        };
        Some(Self { key: format!("{parent_key}/more"), ..Self::inner(parent_key, label, tracks) })
    }

    /// `None` until [`build`](Self::build) has been called for a group that needs it.
    pub fn tracks(&self) -> Option<&[Track]> {
        self.tracks.get().map(Vec::as_slice)
    }

    pub fn build(&self, trace: &Trace, progress: &Progress) -> Result<(), Cancelled> {
        if let (None, Some(device)) = (self.tracks(), self.kernels_of) {
            let _ = self.tracks.set(gpu::kernel_tracks(trace, device, &self.key, progress)?);
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TrackId {
    pub group: usize,
    pub track: usize,
}

/// Where an event is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub track: TrackId,
    pub lane: usize,
    pub index: usize,
}

/// What decides the track of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum TrackKind {
    Host(PlaceId, Kind),
    Stream(DeviceId, PlaceId),
    Copies(DeviceId, Direction),
    OnDevice(DeviceId, Kind),
}

impl TrackKind {
    /// An event's own track, and a second one that shows it too.
    fn of(trace: &Trace, event: &Event) -> (Self, Option<Self>) {
        let site = trace[event.place].site;
        let Some(device) = site.device() else {
            let kind = match event.kind {
                Kind::Mark => Kind::Range,
                Kind::InnerApi => Kind::Api,
                other => other,
            };
            return (Self::Host(event.place, kind), None);
        };
        let direction = trace.transfer(event).map(|transfer| transfer.direction).unwrap_or_default();
        let copies = matches!(event.kind, Kind::Memcpy | Kind::Migration).then_some(Self::Copies(device, direction));
        match (site, copies) {
            (Site::Device(_), Some(copies)) => (copies, None),
            _ if event.kind.is_gpu_work() => (Self::Stream(device, event.place), copies),
            _ => (copies.unwrap_or(Self::OnDevice(device, event.kind)), None),
        }
    }

    fn owner(self, trace: &Trace) -> Owner {
        match self {
            Self::Host(place, _) => Owner::of(trace, place),
            Self::Stream(device, _) | Self::Copies(device, _) | Self::OnDevice(device, _) => Owner::gpu(trace, device),
        }
    }
}

/// What a top-level group shows. In this order: file by file, processes before GPUs by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Owner(SourceId, Part);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Process(ProcessId),
    Gpu(u64, DeviceId),
}

impl Owner {
    fn of(trace: &Trace, place: PlaceId) -> Self {
        let (process, device) = (trace[place].process, trace[place].site.device());
        device.map_or(Self(trace[process].source, Part::Process(process)), |device| Self::gpu(trace, device))
    }

    fn gpu(trace: &Trace, device: DeviceId) -> Self {
        Self(trace[device].source, Part::Gpu(trace[device].number, device))
    }
}

/// The events of one track, packed.
struct PackedTrack {
    track_kind: TrackKind,
    lanes: Vec<Lane>,
    /// The union of its events.
    covered: Nanos,
}

impl PackedTrack {
    fn new(trace: &Trace, track_kind: TrackKind, events: Vec<EventId>, progress: &Progress) -> Result<Self, Cancelled> {
        let mut union = Union::default();
        for &id in &events {
            progress.check()?;
            union.add(trace[id].span());
        }
        Ok(Self { track_kind, covered: union.total, lanes: Lane::pack(trace, events, progress)? })
    }
}

#[derive(Default)]
struct Members {
    packed: Vec<PackedTrack>,
    series: Vec<usize>,
}

#[derive(Debug, Default)]
pub struct Tracks {
    pub groups: Vec<Group>,
    by_kind: foldhash::HashMap<TrackKind, TrackId>,
}

impl Tracks {
    pub fn of(run: &Arc<Run>, progress: &Progress) -> Result<Self, Cancelled> {
        let trace = &run.trace;
        let gpu_ranges = run.get::<GpuRanges>(progress)?;
        let utilisation = run.scope(Span::ALL, progress).get::<Utilisation>()?;
        let mut by_track = foldhash::HashMap::<TrackKind, Vec<EventId>>::default();
        for (id, event) in trace.iter() {
            progress.check()?;
            let (own, second) = TrackKind::of(trace, event);
            by_track.entry(own).or_default().push(id);
            if let Some(second) = second {
                by_track.entry(second).or_default().push(id);
            }
        }
        let pack = |(track_kind, events)| PackedTrack::new(trace, track_kind, events, progress);
        let mut packed = Vec::from_iter(by_track).into_par_iter().map(pack).collect::<Result<Vec<PackedTrack>, _>>()?;
        packed.sort_by_key(|packed| packed.track_kind);

        let mut owners = BTreeMap::<Owner, Members>::new();
        for packed in packed {
            owners.entry(packed.track_kind.owner(trace)).or_default().packed.push(packed);
        }
        for (index, series) in trace.series.iter().enumerate() {
            owners.entry(Owner::of(trace, series.place)).or_default().series.push(index);
        }
        let gpus = owners.keys().filter(|owner| matches!(owner.1, Part::Gpu(..))).count();
        let mut budget = host::LaneBudget::beside(gpus, owners.len() - gpus);
        let mut groups = Vec::new();
        for (Owner(source, part), contents) in owners {
            let first = groups.len();
            groups.extend(match part {
                Part::Process(process) => host::groups(trace, process, contents.packed, &mut budget),
                Part::Gpu(_, device) => {
                    gpu::groups(trace, device, contents.packed, &gpu_ranges, &utilisation, progress)?
                }
            });
            add_series(trace, contents.series, &mut groups, first, gpus);
            if trace.sources.len() > 1 {
                groups[first].label += &format!(" · {}", source_label(trace, source));
            }
        }
        let by_kind = all_tracks(&groups).filter_map(|(id, track)| Some((track.track_kind?, id))).collect();
        Ok(Self { groups, by_kind })
    }

    pub fn get(&self, id: TrackId) -> Option<&Track> {
        self.groups.get(id.group)?.tracks()?.get(id.track)
    }

    /// Every track that has been built.
    pub fn iter(&self) -> impl Iterator<Item = (TrackId, &Track)> {
        all_tracks(&self.groups)
    }

    /// Rises as groups are built, so that what was derived from the tracks can tell that it is out of date.
    pub fn built_groups(&self) -> usize {
        self.groups.iter().filter(|group| group.tracks().is_some()).count()
    }

    /// An event in its own track: its thread's or its stream's.
    pub fn locate(&self, trace: &Trace, event: EventId) -> Option<Location> {
        let track = *self.by_kind.get(&TrackKind::of(trace, &trace[event]).0)?;
        let mut lanes = self.get(track)?.lanes().iter().enumerate();
        lanes.find_map(|(lane, events)| Some(Location { track, lane, index: events.position(event)? }))
    }

    /// The top-level group that a group is, or is part of.
    pub fn top_of(&self, group: usize) -> usize {
        self.groups[..=group].iter().rposition(|group| group.level == Level::Top).unwrap_or(0)
    }
}

fn source_label(trace: &Trace, source: SourceId) -> String {
    let file = &trace[source];
    match (trace.rank_of_file(source).stated, file.run, file.cycle) {
        (None, ..) => file.file_name(),
        // Each run has its own rank of this number, often in a file of the same name.
        (Some(_), Some(run), _) => format!("{}, run {}", file.file_name(), run + 1),
        (Some(rank), None, Some(cycle)) => format!("rank {rank}, cycle {}", cycle.number),
        (Some(rank), None, None) => format!("rank {rank}"),
    }
}

fn all_tracks(groups: &[Group]) -> impl Iterator<Item = (TrackId, &Track)> {
    groups.iter().enumerate().flat_map(|(group, members)| {
        let tracks = members.tracks().into_iter().flatten().enumerate();
        tracks.map(move |(track, content)| (TrackId { group, track }, content))
    })
}

/// Adds series to the top-level group at `first`, or as an inner group right after it.
fn add_series(trace: &Trace, mut series: Vec<usize>, groups: &mut Vec<Group>, first: usize, gpus: usize) {
    // Those that never change go last.
    series.sort_by_cached_key(|&index| {
        let points = &trace.series[index].points;
        points.iter().all(|point| point.1 == points[0].1)
    });
    let key = groups[first].key.clone();
    let mut uses = BTreeMap::<&str, usize>::new();
    let track = |index: usize| {
        let label = &trace.series[index].name;
        let count = *uses.entry(label).and_modify(|count| *count += 1).or_insert(1);
        let twin = if count > 1 { format!(" ({count})") } else { String::new() };
        Track::new(format!("{key}/series {label}{twin}"), label.clone(), Content::Series(index))
    };
    let tracks: Vec<Track> = series.into_iter().map(track).collect();
    if tracks.len() > LOOSE_SERIES {
        let group = Group { folded_at_first: gpus > 1, ..Group::inner(&key, "Sampled metrics".to_owned(), tracks) };
        groups.push(group);
    } else if let Some(own) = groups[first].tracks.get_mut() {
        own.extend(tracks);
    }
}
