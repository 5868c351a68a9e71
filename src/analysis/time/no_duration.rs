//! The kernels of a run that recorded counters but no durations. They have a count, and no time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;

use crate::analysis::run::{OfRun, Run};
use crate::base::Cancelled;
use crate::base::Progress;
use crate::model::{Kind, NameId, SubjectId, Timing, Trace};
use std::sync::Arc;

fn launches(trace: &Trace) -> Vec<(NameId, u64)> {
    let counters = &trace.counters;
    let mut kernels = BTreeMap::<NameId, Vec<SubjectId>>::new();
    for id in counters.subject_ids().filter(|&id| counters[id].has_no_duration) {
        kernels.entry(counters[id].name).or_default().push(id);
    }
    if kernels.is_empty() {
        return Vec::new();
    }
    let events = trace.events().map(|event| (event.kind, event.name));
    let rows = events.chain(trace.totals.iter().map(|total| (total.kind, total.name)));
    let timed: HashSet<NameId> = rows.filter(|row| row.0 == Kind::Kernel).map(|row| row.1).collect();
    // Beside a timeline, they are launches of a separate run.
    if trace.timing == Timing::Real && !timed.is_empty() {
        return Vec::new();
    }
    let untimed = kernels.into_iter().filter(|(name, _)| !timed.contains(name));
    let mut launches: Vec<_> = untimed.map(|(name, subjects)| (name, count(trace, &subjects))).collect();
    launches.sort_by_key(|&(name, count)| (Reverse(count), &trace[name]));
    launches
}

/// Ranks have the same counters for other launches, and passes other counters for the same. So of several files, the
/// count is that of the counter which saw most.
fn count(trace: &Trace, subjects: &[SubjectId]) -> u64 {
    let calls = |wanted: &dyn Fn(SubjectId) -> bool| {
        subjects.iter().filter(|&&id| wanted(id)).map(|&id| trace.counters[id].calls).fold(0, u64::saturating_add)
    };
    if trace.sources.len() < 2 {
        return calls(&|_| true);
    }
    let most = trace.counters.columns.iter().map(|column| calls(&|id| column.value(id).is_some())).max();
    most.filter(|&count| count > 0).unwrap_or_else(|| calls(&|_| true))
}

/// The launches of each kernel that no event or total stands for, the most first.
pub struct LaunchesWithoutDuration(pub Vec<(NameId, u64)>);

impl OfRun for LaunchesWithoutDuration {
    fn of_run(run: &Arc<Run>, _: &Progress) -> Result<Self, Cancelled> {
        Ok(Self(launches(&run.trace)))
    }
}
