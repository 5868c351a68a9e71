//! What kind of work a kernel does: from its operator, else from its name.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::class_patterns;
use crate::analysis::owners::Owners;
use crate::analysis::run::{OfRun, Run};
use crate::analysis::time::work::is_communication;
use crate::base::{Cancelled, Nanos, Progress};
use crate::model::{EventId, Kind, NameId, SubjectKind, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr, Serialize, Deserialize)]
#[strum(serialize_all = "snake_case")]
pub enum KernelClass {
    Gemm,
    Attention,
    Convolution,
    Normalisation,
    Elementwise,
    Reduction,
    Communication,
    Copy,
    Other,
}

impl KernelClass {
    /// Every class, in the order of `class as usize`.
    pub const ALL: [Self; 9] = [
        Self::Gemm,
        Self::Attention,
        Self::Convolution,
        Self::Normalisation,
        Self::Elementwise,
        Self::Reduction,
        Self::Communication,
        Self::Copy,
        Self::Other,
    ];

    /// The word for it in JSON and CSV.
    pub fn key(self) -> &'static str {
        self.into()
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Gemm => "GEMM",
            Self::Attention => "Attention",
            Self::Convolution => "Convolution",
            Self::Normalisation => "Normalisation",
            Self::Elementwise => "Elementwise",
            Self::Reduction => "Reduction",
            Self::Communication => "Communication",
            Self::Copy => "Copy",
            Self::Other => "Other",
        }
    }

    /// What the name of some GPU work says alone, which in a run without operators is its class.
    pub fn by_name(kind: Kind, name: &str) -> Self {
        match kind {
            Kind::Kernel if is_communication(name) => Self::Communication,
            Kind::Kernel => class_patterns::of_kernel(name),
            Kind::Memcpy | Kind::Memset => Self::Copy,
            _ => Self::Other,
        }
    }

    /// The class of a kernel of this class under an operator of another. A fused operator, such as a layer norm with
    /// its product, launches kernels of several classes, so it never makes a costly one into a lesser.
    fn under(self, operator: Self) -> Self {
        match (self, operator) {
            (Self::Gemm, Self::Attention | Self::Convolution) => operator,
            (Self::Gemm | Self::Attention | Self::Convolution | Self::Communication, _) => self,
            _ => operator,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct KernelClasses {
    /// For each name of GPU work, the class that has most of its time.
    by_name: Vec<Option<KernelClass>>,
    /// The launches whose operator gives them another class than that, sorted.
    exceptions: Vec<(EventId, KernelClass)>,
}

impl KernelClasses {
    fn find(run: &Arc<Run>, progress: &Progress) -> Result<Self, Cancelled> {
        let trace = &run.trace;
        let owners = if trace.has_operators() { Some(run.get::<Owners>(progress)?) } else { None };
        let mut by_name = vec![None; trace.names.ids().len()];
        let mut named = |kind: Kind, name: NameId| {
            *by_name[name.index()].get_or_insert_with(|| KernelClass::by_name(kind, &trace[name]))
        };
        for total in trace.totals.iter().filter(|total| total.kind.is_gpu_work()) {
            named(total.kind, total.name);
        }
        for subject in trace.counters.subjects.iter().filter(|it| it.kind == SubjectKind::Launch) {
            named(Kind::Kernel, subject.name);
        }
        for &(kind, name) in &trace.work_names {
            named(kind, name);
        }
        let Some(owners) = owners else { return Ok(Self { by_name, exceptions: Vec::new() }) };
        let mut by_operator = HashMap::<NameId, Option<KernelClass>>::default();
        let mut times = HashMap::<NameId, [Nanos; KernelClass::ALL.len()]>::default();
        let mut launches = Vec::new();
        for (id, event) in trace.iter().filter(|(_, event)| event.kind == Kind::Kernel) {
            progress.check()?;
            let class = named(event.kind, event.name);
            let operator = owners.operator(trace, id).map(|operator| trace[operator].name);
            let stated = operator
                .and_then(|name| *by_operator.entry(name).or_insert_with(|| class_patterns::of_operator(&trace[name])));
            let class = stated.map_or(class, |stated| class.under(stated));
            times.entry(event.name).or_default()[class as usize] += event.duration.max(Nanos(1));
            launches.push((id, class));
        }
        for (name, times) in times {
            by_name[name.index()] = KernelClass::ALL.into_iter().max_by_key(|&class| times[class as usize]);
        }
        launches.retain(|&(id, class)| by_name[trace[id].name.index()] != Some(class));
        launches.shrink_to_fit();
        Ok(Self { by_name, exceptions: launches })
    }

    /// `None` for an event that is no GPU work. Copies and memsets are [`KernelClass::Copy`], and a graph that was
    /// traced as a whole is [`KernelClass::Other`].
    #[inline]
    pub fn of(&self, trace: &Trace, id: EventId) -> Option<KernelClass> {
        if !trace[id].kind.is_gpu_work() {
            return None;
        }
        match self.exceptions.binary_search_by_key(&id, |pair| pair.0) {
            Ok(at) => Some(self.exceptions[at].1),
            Err(_) => self.of_name(trace[id].name),
        }
    }

    /// The class of most of the time of the GPU work with this name. It is one look into a list.
    pub fn of_name(&self, name: NameId) -> Option<KernelClass> {
        self.by_name[name.index()]
    }
}

impl OfRun for KernelClasses {
    fn of_run(run: &Arc<Run>, progress: &Progress) -> Result<Self, Cancelled> {
        run.cached("", progress, || Self::find(run, progress))
    }
}
