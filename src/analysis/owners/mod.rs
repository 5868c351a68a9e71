//! Who GPU work belongs to: the operator that the file links it to, else the call that launched it, and then all that
//! encloses that.
//!
//! Work from an autograd thread belongs also to the ranges that wait for it, and has the module and line of its
//! forward operator. A kernel of a graph has the operator, module and line of its capture, where that was recorded,
//! and the ranges of its replay.

pub mod autograd;
mod contexts;
pub mod cross_thread;
mod graphs;
mod inherited;
pub mod pytorch;

use std::fmt;
use std::sync::Arc;

use autograd::AutogradThreads;
use contexts::{Context, Contexts};
use cross_thread::CrossThreadRanges;
use graphs::Replays;
pub use inherited::Inherited;
use serde::{Deserialize, Serialize};

use crate::analysis::run::{OfRun, Run};
use crate::base::{Cancelled, Progress};
use crate::model::{EventId, Kind, PythonFrame, Trace};

/// A place in the user's Python code. PyTorch gives most frames the line on which their function begins.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Line {
    pub file: String,
    pub number: u32,
    pub function: String,
}

/// `forward (model.py:28)`.
impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        PythonFrame { file: &self.file, line: self.number, function: &self.function }.fmt(out)
    }
}

/// Ask it about GPU work or a host event. An operator, range or frame is its own owner.
pub struct Owners {
    contexts: Contexts,
    replays: Replays,
    cross_thread: CrossThreadRanges,
    autograd: Arc<AutogradThreads>,
    has_operators: bool,
}

impl OfRun for Owners {
    fn of_run(run: &Arc<Run>, progress: &Progress) -> Result<Self, Cancelled> {
        let (trace, autograd) = (&run.trace, run.get::<AutogradThreads>(progress)?);
        let contexts = Contexts::of(trace, &autograd, progress)?;
        let replays = Replays::of(trace, &contexts, progress)?;
        Ok(Self {
            contexts,
            replays,
            cross_thread: CrossThreadRanges::of(trace),
            autograd,
            has_operators: trace.has_operators(),
        })
    }
}

/// Where on the host an event on a GPU comes from: the operator that the file links it to, else its call. A host event
/// comes from itself.
pub fn origin(trace: &Trace, id: EventId) -> Option<EventId> {
    if trace.device_of(&trace[id]).is_none() {
        return Some(id);
    }
    let is_owner = |from: &EventId| {
        matches!(trace[*from].kind, Kind::Operator | Kind::Range) && trace.device_of(&trace[*from]).is_none()
    };
    trace.flows.origins(id).find(is_owner).or(trace[id].parent)
}

/// Whether ranges name modules, as those of vLLM's and SGLang's layerwise hooks do.
pub fn has_module_ranges(trace: &Trace) -> bool {
    trace.names.ids().any(|name| pytorch::module_of_range(&trace[name]).is_some())
}

impl Owners {
    /// The innermost operator, such as `aten::addmm`.
    pub fn operator(&self, trace: &Trace, id: EventId) -> Option<EventId> {
        self.context(trace, id).operator
    }

    /// The outermost operator that the user called, such as `aten::linear` or `AddmmBackward0`.
    #[inline]
    pub fn called_operator(&self, trace: &Trace, id: EventId) -> Option<EventId> {
        if !self.has_operators {
            return None;
        }
        let context = self.context(trace, id);
        context.called.or(context.operator)
    }

    /// For the backward pass, the [`called_operator`](Self::called_operator) whose gradient it computes.
    pub fn forward_operator(&self, trace: &Trace, id: EventId) -> Option<EventId> {
        self.context(trace, id).forward
    }

    /// The path of the innermost module. It has attribute names where the file does (`model.layers.1.self_attn`), and
    /// else classes, which PyTorch numbers (`Model_0.Block_1.Linear_3`).
    pub fn module(&self, trace: &Trace, id: EventId) -> Option<&str> {
        let modules = Some(&self.contexts.modules).filter(|modules| !modules.is_empty())?;
        Some(&modules[self.context(trace, id).module.checked_sub(1)? as usize])
    }

    /// The innermost Python frame that is not a framework's, a wrapper's or the standard library's.
    #[inline]
    pub fn line(&self, trace: &Trace, id: EventId) -> Option<&Line> {
        let lines = Some(&self.contexts.lines).filter(|lines| !lines.is_empty())?;
        Some(&lines[self.context(trace, id).line.checked_sub(1)? as usize])
    }

    pub fn is_backward(&self, trace: &Trace, id: EventId) -> bool {
        let is_on_autograd_thread = |host: EventId| self.autograd.waiting_for(trace[host].place).is_some();
        self.context(trace, id).is_backward || origin(trace, id).is_some_and(is_on_autograd_thread)
    }

    /// The ranges, outermost first. Those that stand for operators are left out.
    pub fn ranges(&self, trace: &Trace, id: EventId) -> Vec<EventId> {
        let Some(host) = origin(trace, id) else { return Vec::new() };
        let next = |&range: &EventId| self.contexts.get(trace, self.outer(trace, range)?).range;
        let mut ranges = self.cross_thread_ranges(trace, host);
        ranges.extend(std::iter::successors(self.contexts.get(trace, host).range, next));
        ranges.sort_unstable();
        ranges
    }

    /// Those of a host event's [`ranges`](Self::ranges) that end on another thread, and so are no ancestors of it.
    pub fn cross_thread_ranges(&self, trace: &Trace, host_event: EventId) -> Vec<EventId> {
        let event = &trace[host_event];
        let mut ranges = Vec::new();
        for thread in [event.place].into_iter().chain(self.autograd.waiting_at(event.place, event.start)) {
            self.cross_thread.add_open(trace, thread, event.start, &mut ranges);
        }
        ranges
    }

    /// The event around a host event; for an outermost one of an autograd thread, the event that waits for it.
    pub fn outer(&self, trace: &Trace, host_event: EventId) -> Option<EventId> {
        self.contexts.outer(trace, host_event)
    }

    /// The operator that made a graph's kernel when the graph was captured.
    pub fn captured_operator(&self, kernel: EventId) -> Option<EventId> {
        self.replays.captured(kernel)?.operator
    }

    /// Whether the run has no operator, range or Python frame, so that nothing has an owner.
    pub fn is_empty(&self) -> bool {
        self.contexts.is_empty()
    }

    #[inline]
    fn context(&self, trace: &Trace, id: EventId) -> Context {
        if self.is_empty() { Context::default() } else { self.look_up(trace, id) }
    }

    fn look_up(&self, trace: &Trace, id: EventId) -> Context {
        let launched = origin(trace, id).map(|host| self.contexts.get(trace, host)).unwrap_or_default();
        let Some(captured) = self.replays.captured(id) else { return launched };
        Context {
            module: if captured.module != 0 { captured.module } else { launched.module },
            line: if captured.line != 0 { captured.line } else { launched.line },
            ..if captured.operator.is_some() { captured } else { launched }
        }
    }
}
