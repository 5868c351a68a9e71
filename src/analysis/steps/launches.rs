//! Each process's GPU work in the order of its launches, which unlike the order on the GPU is the program's own.

use std::ops::Range;

use crate::base::dense::DenseMap;
use crate::base::{Cancelled, Nanos, Progress, Span, sort};
use crate::model::{EventId, PlaceId, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Launch {
    /// The work itself where the file has no call for it. The nodes of a graph share one.
    pub call: EventId,
    pub work: EventId,
}

/// The launches of one step, before it is timed.
#[derive(Clone, Debug)]
pub struct Repeat {
    /// Positions among the process's launches.
    pub launches: Range<usize>,
    pub on_host: Span,
    pub range: Option<EventId>,
}

/// In the order of the trace's processes.
pub fn of_each_process(trace: &Trace, progress: &Progress) -> Result<Vec<Vec<Launch>>, Cancelled> {
    let mut processes = vec![Vec::new(); trace.processes.len()];
    let mut next_calls = vec![None::<EventId>; trace.places.len()];
    for (work, event) in trace.iter().rev().filter(|(_, event)| event.kind.is_gpu_work()) {
        progress.check()?;
        let call = match event.parent {
            Some(call) => *next_calls[event.place.index()].insert(call),
            // The host can be far ahead, and work was launched at the latest with the next on its stream.
            None => next_calls[event.place.index()].map_or(work, |next| next.min(work)),
        };
        processes[trace[trace[call].place].process.index()].push(Launch { call, work });
    }
    for launches in &mut processes {
        progress.check()?;
        launches.reverse();
        sort::nearly_sorted(launches, |launch| launch.call);
    }
    Ok(processes)
}

pub fn busiest_stream(trace: &Trace, launches: &[Launch]) -> Option<PlaceId> {
    let mut times = DenseMap::<Nanos>::default();
    for work in launches.iter().map(|launch| &trace[launch.work]) {
        *times.get_or_default(work.place.index()) += work.duration;
    }
    times
        .entries
        .into_iter()
        .max_by_key(|&(stream, time)| (time, stream))
        .map(|(stream, _)| PlaceId::from_index(stream))
}
