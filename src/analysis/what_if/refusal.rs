//! Why a run cannot be replayed. Nothing is then predicted.

use serde::{Deserialize, Serialize};

use crate::analysis::execution::dependencies::Dependencies;
use crate::base::{Nanos, Span, units};
use crate::model::{EventId, Kind, SourceId, Timing, Trace};

/// Work that starts this long before its call shows that the clocks disagree.
const CLOCK_TOLERANCE: Nanos = Nanos(100_000);
/// At most this share of the kernels may lack a call.
const MAX_UNLINKED: f64 = 0.1;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Refusal {
    #[error("the file does not have the program's own timeline")]
    NoTimeline,
    #[error("there is no GPU work to replay")]
    NoWork,
    #[error("the file has lost the GPU's records of {}", units::counted(*.0, "launch call"))]
    LostRecords(usize),
    #[error("some of the GPU's work is in records that are not read")]
    UnreadWork,
    #[error("the file has no launch calls for {}", units::counted(*.0, "kernel"))]
    NoLaunchCalls(usize),
    #[error("the file has no calls for its copies")]
    NoCopyCalls,
    #[error("the clocks of the GPU and the host disagree by {} or more", units::time(*.0))]
    Clocks(Nanos),
    #[error("the run is too large for a quick replay, and has no steady steps to take a sample of")]
    TooLarge,
}

impl Refusal {
    pub fn sentence(&self) -> String {
        format!("Nothing is predicted, as {self}.")
    }
}

pub fn check_file(trace: &Trace, range: Span) -> Result<(), Refusal> {
    let lost = trace.lost_launches.iter().filter(|&&call| trace[call].span().touches(range)).count();
    let mut unread = (0..trace.sources.len() as u32).flat_map(|source| trace.unread_gpu_time(SourceId(source)));
    if trace.timing != Timing::Real {
        Err(Refusal::NoTimeline)
    } else if lost > 0 {
        Err(Refusal::LostRecords(lost))
    } else if unread.any(|span| span.touches(range)) {
        Err(Refusal::UnreadWork)
    } else {
        Ok(())
    }
}

/// Returns the span of the work that touches the graph's range.
pub fn check_work(trace: &Trace, graph: &Dependencies) -> Result<Span, Refusal> {
    let (mut span, mut lead, mut has_calls) = (None::<Span>, Nanos::ZERO, false);
    // For each process, its kernels with and without a call. Those before its first call was recorded do not count.
    let mut counts = vec![[0usize; 2]; trace.processes.len()];
    for id in graph.work().filter(|&id: &EventId| trace[id].span().touches(graph.range)) {
        let work = &trace[id];
        span = Some(span.map_or(work.span(), |span| span.hull(work.span())));
        let call = trace.cause(work);
        has_calls |= call.is_some();
        lead = lead.max(call.map_or(Nanos::ZERO, |call| trace[call].start - work.start));
        if matches!(work.kind, Kind::Kernel | Kind::Graph) {
            let [linked, unlinked] = &mut counts[trace[work.place].process.index()];
            match call {
                Some(_) if *linked == 0 => (*linked, *unlinked) = (1, 0),
                Some(_) => *linked += 1,
                None => *unlinked += 1,
            }
        }
    }
    let lacks_calls = |&&[linked, unlinked]: &&[usize; 2]| unlinked as f64 > MAX_UNLINKED * (linked + unlinked) as f64;
    match counts.iter().filter(lacks_calls).map(|count| count[1]).sum() {
        0 if lead > CLOCK_TOLERANCE => Err(Refusal::Clocks(lead)),
        0 if span.is_some() && !has_calls => Err(Refusal::NoCopyCalls),
        0 => span.ok_or(Refusal::NoWork),
        unlinked => Err(Refusal::NoLaunchCalls(unlinked)),
    }
}
