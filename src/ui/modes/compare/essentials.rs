//! The few tracks that show what a run does in half a window.

use std::cmp::Reverse;

use crate::analysis::tracks::Track;
use crate::model::{Event, Kind};
use crate::ui::state::OpenRun;

/// More streams than this do not fit, so the busiest go first.
const STREAMS_IN_VIEW: usize = 4;
/// With more, a plain list is no help.
const MAX_STREAMS: usize = 64;

/// The keys of the main thread's ranges and calls, the ranges on the GPU, and the streams.
/// Empty, which shows every track under its heading, unless just one GPU has work.
pub fn of(run: &OpenRun) -> Vec<String> {
    let (trace, tracks) = (&run.trace, &run.tracks);
    let homes: Vec<(&Track, &Event)> = (tracks.iter())
        .filter_map(|(id, track)| {
            let first = *track.lanes().first()?.events().first()?;
            (tracks.locate(trace, first)?.track == id).then(|| (track, &trace[first]))
        })
        .collect();
    let of_kind = |kind: Kind| homes.iter().filter(move |home| home.1.kind == kind);
    let mut streams: Vec<&Track> = homes.iter().filter(|home| home.1.kind.is_gpu_work()).map(|home| home.0).collect();
    let gpus = run.utilisation.devices.iter().filter(|usage| usage.active.is_some()).count();
    if gpus != 1 || streams.len() > MAX_STREAMS {
        return Vec::new();
    }
    if streams.len() > STREAMS_IN_VIEW {
        streams.sort_by(|a, b| b.share.unwrap_or(0.0).total_cmp(&a.share.unwrap_or(0.0)));
    }
    let on_gpu = tracks.iter().map(|(_, track)| track).find(|track| track.lanes().iter().any(|lane| lane.is_moved()));
    // The main thread is the one whose ranges span the GPU's work, which need not be the one that makes most calls.
    let longest = run.gpu_ranges.all().iter().max_by_key(|entry| entry.span.duration());
    let main = longest.map(|entry| trace[entry.range].place);
    let on_host = |kind: Kind| of_kind(kind).min_by_key(|home| Reverse(Some(home.1.place) == main)).map(|home| home.0);
    let ranges = on_host(Kind::Range).or_else(|| on_host(Kind::Operator));
    [ranges, on_host(Kind::Api), on_gpu].into_iter().flatten().chain(streams).map(|track| track.key.clone()).collect()
}
