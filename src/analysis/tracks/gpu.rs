//! The tracks of a GPU: utilisation, the host's ranges, streams, copies by direction, and a row for each kernel.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use super::{Content, Group, Lane, PackedTrack, Track, TrackKind};
use crate::analysis::time::gpu_ranges::GpuRanges;
use crate::analysis::time::utilisation::{Usage, Utilisation};
use crate::base::{Cancelled, Nanos, Progress, Span, units};
use crate::model::{DeviceId, EventId, Kind, NameId, ProcessId, Trace};

/// The busiest streams stand open; the others are folded away.
const STREAMS_AT_FIRST: usize = 8;

pub fn groups(
    trace: &Trace,
    device: DeviceId,
    packed: Vec<PackedTrack>,
    gpu_ranges: &GpuRanges,
    utilisation: &Utilisation,
    progress: &Progress,
) -> Result<Vec<Group>, Cancelled> {
    let key = format!("file {}/gpu {}", trace[device].source.0, trace[device].number);
    let usage = &utilisation.devices[device.index()];
    let stream_of = |packed: &PackedTrack| {
        if let TrackKind::Stream(_, place) = packed.track_kind { Some(&trace[place]) } else { None }
    };
    let processes: BTreeSet<ProcessId> = packed.iter().filter_map(stream_of).map(|stream| stream.process).collect();
    let owner =
        |process: ProcessId| if processes.len() > 1 { format!(" · {}", trace[process].pid) } else { String::new() };
    let track = |packed: PackedTrack| {
        let (part, label) = match packed.track_kind {
            TrackKind::Stream(_, place) | TrackKind::Host(place, _) => {
                let place = &trace[place];
                (format!("{}/{}", trace[place.process].pid, place.label()), place.label() + &owner(place.process))
            }
            TrackKind::Copies(_, direction) => (direction.label().to_owned(), direction.label().to_owned()),
            TrackKind::OnDevice(_, kind) => (kind.key().to_owned(), kind.plural().to_owned()),
        };
        let active = if matches!(packed.track_kind, TrackKind::OnDevice(..)) { None } else { usage.active };
        let share = active.map(|active| packed.covered.share_of(active.duration())).filter(|&share| share <= 1.0);
        Track {
            key: format!("{key}/{part}"),
            label,
            share,
            track_kind: Some(packed.track_kind),
            content: Content::Lanes(packed.lanes),
        }
    };

    let (mut streams, others): (Vec<_>, Vec<_>) = packed.into_iter().partition(|packed| stream_of(packed).is_some());
    streams.sort_by_key(|packed| Reverse(packed.covered));
    let mut quiet =
        streams.split_off(if streams.len() > STREAMS_AT_FIRST + 1 { STREAMS_AT_FIRST } else { streams.len() });
    for list in [&mut streams, &mut quiet] {
        list.sort_by_key(|packed| stream_of(packed).map(|stream| (stream.process, stream.site)));
    }
    let (waits, others): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|packed| packed.track_kind == TrackKind::OnDevice(device, Kind::Sync));
    quiet.extend(waits);

    let mut tracks = Vec::new();
    if usage.active.is_some() {
        tracks.push(Track::new(format!("{key}/utilisation"), "Utilisation".to_owned(), Content::Utilisation(device)));
    }
    for (process, ranges) in ranges_by_process(trace, device, gpu_ranges) {
        let (key, label) =
            (format!("{key}/{}/ranges", trace[process].pid), format!("Ranges on the GPU{}", owner(process)));
        tracks.push(Track::new(key, label, Content::Lanes(Lane::pack_moved(trace, ranges, progress)?)));
    }
    tracks.extend(streams.into_iter().chain(others).map(track));

    let mut groups = vec![Group::top(key.clone(), trace[device].label(), note(usage), tracks)];
    groups.extend(Group::more(&key, quiet.into_iter().map(track).collect()));
    if usage.kernels > Nanos::ZERO {
        let group = Group::inner(&key, "Kernels by name".to_owned(), Vec::new());
        groups.push(Group { kernels_of: Some(device), tracks: OnceLock::new(), ..group });
    }
    Ok(groups)
}

fn note(usage: &Usage) -> String {
    let Some(busy) = usage.busy_share() else { return String::new() };
    let mut note = format!("busy {}", units::percent(busy));
    if usage.copying > Nanos::ZERO && usage.kernels > Nanos::ZERO {
        note +=
            &format!(" · {} of copy time overlaps kernels", units::percent(usage.overlapped.share_of(usage.copying)));
    }
    note
}

fn ranges_by_process(
    trace: &Trace,
    device: DeviceId,
    gpu_ranges: &GpuRanges,
) -> BTreeMap<ProcessId, Vec<(Span, EventId)>> {
    let mut by_process = BTreeMap::<ProcessId, Vec<_>>::new();
    for entry in gpu_ranges.all().iter().filter(|entry| entry.device == device) {
        by_process.entry(trace[trace[entry.range].place].process).or_default().push((entry.span, entry.range));
    }
    by_process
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
    let all: Nanos = by_name.values().map(|kernel| kernel.0).sum();
    let mut kernels = Vec::from_iter(by_name);
    kernels.sort_by_key(|(name, (time, _))| (Reverse(*time), *name));
    let track = |(name, (time, events)): (NameId, (Nanos, Vec<EventId>))| {
        let (key, label) = (format!("{group_key}/{}", &trace[name]), trace.short_name(name).to_owned());
        let lanes = Lane::pack(trace, events, progress)?;
        Ok(Track { share: Some(time.share_of(all)), ..Track::new(key, label, Content::Lanes(lanes)) })
    };
    kernels.into_iter().map(track).collect()
}
