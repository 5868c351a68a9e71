//! Each process's GPU work in the order of its launches, which unlike the order on the GPU is the program's own.

use std::ops::Range;

use crate::base::dense::DenseMap;
use crate::base::{Cancelled, Nanos, Progress, Span, sort};
use crate::model::{Event, EventId, PlaceId, Trace};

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
    let mut without_call = vec![Vec::new(); trace.places.len()];
    let mut add = |launch: Launch| processes[trace[trace[launch.call].place].process.index()].push(launch);
    for (work, event) in trace.iter().filter(|(_, event)| event.kind.is_gpu_work()) {
        progress.check()?;
        let waiting = &mut without_call[event.place.index()];
        let Some(call) = event.parent else {
            waiting.push(work);
            continue;
        };
        // The host can be far ahead, and work was launched at the latest with the next on its stream.
        while let Some(work) = waiting.pop() {
            add(Launch { call: call.min(work), work });
        }
        add(Launch { call, work });
    }
    for work in without_call.into_iter().flatten() {
        add(Launch { call: work, work });
    }
    for launches in &mut processes {
        progress.check()?;
        sort::nearly_sorted(launches, |launch| (launch.call.index() as u64) << 32 | launch.work.index() as u64);
    }
    Ok(processes)
}

pub fn work<'a>(trace: &'a Trace, launches: &[Launch]) -> impl Iterator<Item = &'a Event> {
    trace.fetching(launches, |launch| launch.work).map(|launch| &trace[launch.work])
}

pub fn busiest_stream(trace: &Trace, launches: &[Launch]) -> Option<PlaceId> {
    let mut times = DenseMap::<Nanos>::default();
    for work in work(trace, launches) {
        *times.get_or_default(work.place.index()) += work.duration;
    }
    times
        .entries
        .into_iter()
        .max_by_key(|&(stream, time)| (time, stream))
        .map(|(stream, _)| PlaceId::from_index(stream))
}
