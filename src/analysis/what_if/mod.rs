//! What if? Replays the dependency graph with changes, to predict what a fix would win. See docs/what-if.md.

mod change;
mod clock;
mod edits;
mod limit;
mod preview;
mod refusal;
mod replay;
mod ruler;

use std::sync::Arc;

pub use change::{Change, Factor, Subject};
pub use edits::pinned_copy_time;
pub use limit::Limit;
pub use refusal::Refusal;
pub use replay::Replay;
pub use ruler::Ruler;

use super::execution::dependencies::{Dependencies, Purpose};
use super::kernels::class::KernelClasses;
use super::owners::Owners;
use super::owners::autograd::AutogradThreads;
use super::run::{Run, Scope};
use super::steps::Steps;
use crate::base::{Cancelled, Nanos, Progress, Span, units};
use crate::model::Trace;
use edits::Edits;

/// What every prediction is shown with.
pub const NOT_MODELLED: &str = "Not modelled: kernels that compete for one GPU, clocks and caches, and the profiler's own \
                                cost on the host, which stays in every figure.";

/// A time range of a run, ready to be replayed any number of times.
pub struct Replayer {
    trace: Arc<Trace>,
    graph: Dependencies,
    owners: Arc<Owners>,
    classes: Arc<KernelClasses>,
    autograd: Arc<AutogradThreads>,
    steps: Arc<Steps>,
    /// From the first GPU work to the end of the last.
    pub recorded: Span,
    /// No change acts before this. Unless it is moved, it is the start of the first work, which thus stays in place.
    origin: Nanos,
}

impl Replayer {
    pub fn of(run: &Arc<Run>, range: Span, progress: &Progress) -> Result<Result<Self, Refusal>, Cancelled> {
        let trace = Arc::clone(&run.trace);
        if let Err(refusal) = refusal::check_file(&trace, range) {
            return Ok(Err(refusal));
        }
        let graph = Dependencies::of(run, range, Purpose::Replay, progress)?;
        let (owners, classes) = (run.get(progress)?, run.get(progress)?);
        let (autograd, steps) = (run.get(progress)?, run.get(progress)?);
        let recorded = refusal::check_work(&trace, &graph);
        Ok(recorded.map(|recorded| Self {
            trace,
            graph,
            owners,
            classes,
            autograd,
            steps,
            recorded,
            origin: recorded.start,
        }))
    }

    /// Lets changes act on what the host does before the first GPU work too.
    pub fn changing_from(self, time: Nanos) -> Self {
        Self { origin: self.origin.min(time), ..self }
    }

    /// For steady steps it begins where the host launches the first.
    pub fn of_scope(scope: &Scope) -> Result<Result<Self, Refusal>, Cancelled> {
        let steps = scope.of_run::<Steps>()?;
        let steady = steps.list.iter().filter(|step| scope.is_steady() && step.span.touches(scope.range));
        let range = steady.fold(scope.range, |range, step| Span::new(range.start.min(step.launched.start), range.end));
        let origin = if scope.is_steady() { scope.range.start } else { Nanos::MAX };
        Ok(Self::of(&scope.run, range, &scope.progress)?.map(|replayer| replayer.changing_from(origin)))
    }

    /// How many of the graph's edges the file does not state.
    pub fn inferred_edges(&self) -> usize {
        self.graph.inferred_edges
    }

    pub fn replay(&self, changes: &[Change], progress: &Progress) -> Result<Replay<'_>, Cancelled> {
        Replay::of(self, Edits::of(self, changes, progress)?, progress)
    }
}

/// What some changes come to in a scope.
#[derive(Clone, Debug)]
pub struct Prediction {
    pub recorded: Nanos,
    pub predicted: Nanos,
    /// Whether the times are those of the mean steady step.
    pub is_per_step: bool,
    pub limit: Option<Limit>,
    pub inferred_edges: usize,
}

impl Prediction {
    pub fn of(scope: &Scope, changes: &[Change]) -> Result<Result<Self, Refusal>, Cancelled> {
        let replayer = match Replayer::of_scope(scope)? {
            Ok(replayer) => replayer,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let (replay, ruler) = (replayer.replay(changes, &scope.progress)?, Ruler::of(&replayer, scope));
        let [recorded, predicted] = ruler.measure(&replay);
        Ok(Ok(Self {
            recorded,
            predicted,
            is_per_step: ruler.is_per_step(),
            limit: replay.limit(&scope.progress)?,
            inferred_edges: replayer.inferred_edges(),
        }))
    }

    /// Such as `42.0 ms → 32.8 ms per step`.
    pub fn figures(&self) -> String {
        let unit = if self.is_per_step { " per step" } else { "" };
        format!("{} → {}{unit}", units::time(self.recorded), units::time(self.predicted))
    }
}
