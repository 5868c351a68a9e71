//! What a piece of GPU work does. Every figure of kernel, compute or communication time is a union of these classes.

use std::sync::Arc;

use crate::analysis::run::{OfRun, Run};
use crate::base::{Cancelled, Progress};
use crate::model::{Event, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkClass {
    ComputeKernel,
    /// See [`is_communication`]. Its time includes waiting for other ranks.
    CommunicationKernel,
    /// A graph that was traced as a whole, so what ran inside it is not known.
    Graph,
    Copy,
    Memset,
}

impl WorkClass {
    /// Kernel time, which Visual Profiler's compute utilisation counts.
    pub fn is_kernel(self) -> bool {
        matches!(self, Self::ComputeKernel | Self::CommunicationKernel)
    }

    /// Compute time, as Holistic Trace Analysis has it: what can hide communication.
    pub fn is_compute(self) -> bool {
        matches!(self, Self::ComputeKernel | Self::Graph)
    }

    /// Compute and communication together: what can hide a copy.
    pub fn is_kernel_or_graph(self) -> bool {
        !matches!(self, Self::Copy | Self::Memset)
    }
}

/// Whether a kernel of this name is NCCL's or RCCL's, or one of MSCCL's that stand in for them.
pub fn is_communication(kernel: &str) -> bool {
    let name = kernel.strip_prefix("void ").unwrap_or(kernel);
    ["nccl", "rccl", "msccl"].iter().any(|library| name.starts_with(library))
}

pub struct WorkClasses {
    /// [`is_communication`] for each of the run's names.
    communicates: Vec<bool>,
}

impl WorkClasses {
    /// `None` for an event that is no GPU work.
    pub fn of(&self, event: &Event) -> Option<WorkClass> {
        match event.kind {
            Kind::Kernel if self.communicates[event.name.index()] => Some(WorkClass::CommunicationKernel),
            Kind::Kernel => Some(WorkClass::ComputeKernel),
            Kind::Graph => Some(WorkClass::Graph),
            Kind::Memcpy => Some(WorkClass::Copy),
            Kind::Memset => Some(WorkClass::Memset),
            _ => None,
        }
    }

    pub fn has_communication(&self) -> bool {
        self.communicates.contains(&true)
    }
}

impl OfRun for WorkClasses {
    fn of_run(run: &Arc<Run>, _: &Progress) -> Result<Self, Cancelled> {
        Ok(Self { communicates: run.trace.names.ids().map(|name| is_communication(&run.trace[name])).collect() })
    }
}
