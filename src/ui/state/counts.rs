//! The counts beside the modes in the sidebar.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::base::{Cancelled, Progress};
use crate::model::{Kind, NameId, SubjectKind, Trace};

#[derive(Serialize, Deserialize)]
pub struct Counts {
    /// Kernels and operators are counted by name, not by call.
    pub kernels: Vec<NameId>,
    pub operators: usize,
    /// The processes that did GPU work.
    pub ranks: usize,
}

impl Counts {
    pub fn of(trace: &Trace, progress: &Progress) -> Result<Self, Cancelled> {
        let mut kernels: HashSet<NameId> =
            trace.work_names.iter().filter(|(kind, _)| *kind == Kind::Kernel).map(|(_, name)| *name).collect();
        let mut operators = HashSet::default();
        let mut has_kernels = vec![false; trace.places.len()];
        for event in trace.events() {
            progress.check()?;
            if event.kind == Kind::Kernel {
                has_kernels[event.place.index()] = true;
            } else if event.kind == Kind::Operator {
                operators.insert(event.name);
            }
        }
        let with_kernels = trace.places.iter().zip(has_kernels).filter(|(_, has_kernels)| *has_kernels);
        let processes: HashSet<_> = with_kernels.map(|(place, _)| place.process).collect();
        if kernels.is_empty() {
            let measured = trace.counters.subjects.iter().filter(|subject| subject.kind == SubjectKind::Launch);
            kernels.extend(measured.map(|subject| subject.name));
        }
        let mut kernels = Vec::from_iter(kernels);
        kernels.sort_unstable();
        Ok(Self { kernels, operators: operators.len(), ranks: processes.len() })
    }
}
