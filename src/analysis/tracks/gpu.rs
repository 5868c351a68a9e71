//! The tracks of a GPU: utilisation, the host's ranges, streams, copies by direction, and a row for each kernel.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use super::{Content, Group, Lane, Packed, Shelf, Track};
use crate::analysis::time::gpu_ranges::GpuRanges;
use crate::analysis::time::utilisation::{Usage, Utilisation};
use crate::base::{Nanos, units};
use crate::model::{DeviceId, EventId, Kind, NameId, ProcessId, Trace};

/// The busiest streams stand open; the others are folded away.
const STREAMS_AT_FIRST: usize = 8;

pub fn groups(
    trace: &Trace,
    device: DeviceId,
    packed: Vec<Packed>,
    gpu_ranges: &GpuRanges,
    utilisation: &Utilisation,
) -> Vec<Group> {
    let key = format!("file {}/gpu {}", trace[device].source.0, trace[device].number);
    let usage = &utilisation.devices[device.index()];
    let stream_of =
        |packed: &Packed| if let Shelf::Stream(_, place) = packed.shelf { Some(&trace[place]) } else { None };
    let processes: BTreeSet<ProcessId> = packed.iter().filter_map(stream_of).map(|stream| stream.process).collect();
    let owner =
        |process: ProcessId| if processes.len() > 1 { format!(" · {}", trace[process].pid) } else { String::new() };
    let track = |packed: Packed| {
        let (part, label) = match packed.shelf {
            Shelf::Stream(_, place) | Shelf::Host(place, _) => {
                let place = &trace[place];
                (format!("{}/{}", trace[place.process].pid, place.label()), place.label() + &owner(place.process))
            }
            Shelf::Copies(_, direction) => (direction.label().to_owned(), direction.label().to_owned()),
            Shelf::OnDevice(_, kind) => (kind.key().to_owned(), kind.plural().to_owned()),
        };
        let active = usage.active.filter(|_| !matches!(packed.shelf, Shelf::OnDevice(..)));
        let share = active.map(|active| packed.covered.share_of(active.duration())).filter(|&share| share <= 1.0);
        Track {
            key: format!("{key}/{part}"),
            label,
            share,
            shelf: Some(packed.shelf),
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
        others.into_iter().partition(|packed| packed.shelf == Shelf::OnDevice(device, Kind::Sync));
    quiet.extend(waits);

    let mut tracks = Vec::new();
    if usage.active.is_some() {
        tracks.push(Track::new(format!("{key}/utilisation"), "Utilisation".to_owned(), Content::Utilisation(device)));
    }
    tracks.extend(ranges(trace, device, gpu_ranges).map(|(process, lanes)| {
        let key = format!("{key}/{}/ranges", trace[process].pid);
        Track::new(key, format!("Ranges on the GPU{}", owner(process)), Content::Lanes(lanes))
    }));
    tracks.extend(streams.into_iter().chain(others).map(track));

    let mut groups = vec![Group::top(key.clone(), trace[device].label(), note(usage), tracks)];
    groups.extend(Group::more(&key, quiet.into_iter().map(track).collect()));
    if usage.computing > Nanos::ZERO {
        let group = Group::inner(&key, "Kernels by name".to_owned(), Vec::new());
        groups.push(Group { kernels_of: Some(device), tracks: OnceLock::new(), ..group });
    }
    groups
}

fn note(usage: &Usage) -> String {
    let Some(busy) = usage.busy_share() else { return String::new() };
    let mut note = format!("busy {}", units::percent(busy));
    if usage.copying > Nanos::ZERO && usage.computing > Nanos::ZERO {
        note +=
            &format!(" · {} of copy time overlaps kernels", units::percent(usage.overlapped.share_of(usage.copying)));
    }
    note
}

fn ranges(trace: &Trace, device: DeviceId, gpu_ranges: &GpuRanges) -> impl Iterator<Item = (ProcessId, Vec<Lane>)> {
    let mut by_process = BTreeMap::<ProcessId, Vec<_>>::new();
    for entry in gpu_ranges.all().iter().filter(|entry| entry.device == device) {
        by_process.entry(trace[trace[entry.range].place].process).or_default().push((entry.span, entry.range));
    }
    by_process.into_iter().map(|(process, ranges)| (process, Lane::pack_moved(trace, ranges)))
}

/// A track for each kernel name, by falling share of the GPU's kernel time.
pub fn kernel_tracks(trace: &Trace, device: DeviceId, group_key: &str) -> Vec<Track> {
    let mut by_name = foldhash::HashMap::<NameId, (Nanos, Vec<EventId>)>::default();
    for id in trace.select(|event| event.kind == Kind::Kernel && trace.device_of(event) == Some(device)) {
        let (time, events) = by_name.entry(trace[id].name).or_default();
        *time += trace[id].duration;
        events.push(id);
    }
    let all: Nanos = by_name.values().map(|kernel| kernel.0).sum();
    let mut kernels = Vec::from_iter(by_name);
    kernels.sort_by_key(|(name, (time, _))| (Reverse(*time), *name));
    let track = |(name, (time, events)): (NameId, (Nanos, Vec<EventId>))| {
        let (key, label) = (format!("{group_key}/{}", &trace[name]), trace.short_name(name).to_owned());
        Track { share: Some(time.share_of(all)), ..Track::new(key, label, Content::Lanes(Lane::pack(trace, events))) }
    };
    kernels.into_iter().map(track).collect()
}
