//! A run owns what is derived from it. The window, the command line, exports and both sides of a comparison ask the
//! same object, so they cannot disagree.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::memo::Memo;
use crate::base::{Cancelled, Nanos, Progress, Span, cache};
use crate::model::{Event, EventId, Kind, NameId, ProcessId, Trace};

/// What holds for the run as a whole, such as its GPU ranges or its steps. It must not hold the [`Run`].
pub trait OfRun: Sized + Send + Sync + 'static {
    fn of_run(run: &Arc<Run>, progress: &Progress) -> Result<Self, Cancelled>;
}

/// What depends on a time range, such as the summary or the findings. It must not hold the [`Run`].
pub trait OfScope: Sized + Send + Sync + 'static {
    fn of_scope(scope: &Scope) -> Result<Self, Cancelled>;
}

/// What the user has chosen for a run, which every analysis of it follows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choices {
    /// The repeating range that is the step, or `kernels` for the loop in the GPU's work, in place of what would be found.
    pub step_range: Option<String>,
    /// The numbers of steps that do not count as steady, in any process.
    pub left_out_steps: BTreeSet<u32>,
    /// The full names of kernels that no scope holds.
    pub left_out_kernels: BTreeSet<String>,
    /// The peak rates of its GPUs, in place of the known ones.
    pub peaks: BTreeMap<String, u64>,
}

impl Choices {
    /// An empty name stands for the step that is found. Steps that were left out come back, as their numbers were those
    /// of another loop.
    pub fn choose_step(&mut self, name: &str) {
        let step_range = Some(name.to_owned()).filter(|name| !name.is_empty());
        if step_range != self.step_range {
            self.step_range = step_range;
            self.left_out_steps.clear();
        }
    }
}

pub struct Run {
    pub trace: Arc<Trace>,
    pub choices: Choices,
    left_out_names: HashSet<NameId>,
    /// What is [`OfRun`], and what is [`OfScope`] for the whole run.
    whole: Arc<Memo>,
    /// What is [`OfScope`] for the steady steps.
    steady: Arc<Memo>,
    /// What is [`OfScope`] for the range that was last asked about.
    last: Mutex<(Span, Arc<Memo>)>,
}

impl Run {
    pub fn new(trace: Trace) -> Arc<Self> {
        Self::of(Arc::new(trace), Choices::default())
    }

    /// A run of the same trace, whose results are all worked out anew.
    pub fn with_choices(&self, choices: Choices) -> Arc<Self> {
        Self::of(Arc::clone(&self.trace), choices)
    }

    fn of(trace: Arc<Trace>, choices: Choices) -> Arc<Self> {
        let mut left_out_names = HashSet::default();
        if !choices.left_out_kernels.is_empty() {
            left_out_names.extend(trace.names.ids().filter(|&name| choices.left_out_kernels.contains(&trace[name])));
        }
        let last = Mutex::new((Span::ALL, Arc::default()));
        Arc::new(Self { trace, choices, left_out_names, whole: Arc::default(), steady: Arc::default(), last })
    }

    /// Whether the event is a kernel that the user has left out.
    #[inline]
    pub fn leaves_out(&self, event: &Event) -> bool {
        self.leaves_out_name(event.kind, event.name)
    }

    #[inline]
    pub fn leaves_out_name(&self, kind: Kind, name: NameId) -> bool {
        !self.left_out_names.is_empty() && kind == Kind::Kernel && self.left_out_names.contains(&name)
    }

    /// Worked out at the first call.
    pub fn get<T: OfRun>(self: &Arc<Self>, progress: &Progress) -> Result<Arc<T>, Cancelled> {
        self.whole.get(progress, || T::of_run(self, progress))
    }

    /// What `work` gives. For a big run without choices it is kept in the cache, by its type and `label`.
    pub fn cached<T: Serialize + DeserializeOwned>(
        &self,
        label: &str,
        progress: &Progress,
        work: impl FnOnce() -> Result<T, Cancelled>,
    ) -> Result<T, Cancelled> {
        let entry = self.trace.cache.as_ref().filter(|_| self.choices == Choices::default());
        // Work that was cancelled may have ended its loops early.
        cache::part(entry, label, || work().and_then(|value| progress.check().map(|()| value)))
    }

    /// What has been worked out for the whole run so far, for a caller that must not wait.
    pub fn peek<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        self.whole.peek()
    }

    /// [`Span::ALL`] is the whole run. All that is asked of the scope stops when `progress` is cancelled.
    pub fn scope(self: &Arc<Self>, range: Span, progress: &Progress) -> Scope {
        let memo = if range == Span::ALL {
            Arc::clone(&self.whole)
        } else {
            let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
            if last.0 != range {
                *last = (range, Arc::default());
            }
            Arc::clone(&last.1)
        };
        let is_plain_range = self.left_out_names.is_empty();
        Scope { run: Arc::clone(self), range, progress: progress.clone(), steady: None, is_plain_range, memo }
    }

    /// For `Steps::scope`, which alone knows the steady time.
    pub(super) fn steady_scope(self: &Arc<Self>, steady: Arc<SteadyTime>, range: Span, progress: &Progress) -> Scope {
        let memo = Arc::clone(&self.steady);
        let is_unbroken = steady.of_process.iter().flatten().chain([&steady.of_any]).all(|parts| parts == &[range]);
        let is_plain_range = is_unbroken && self.left_out_names.is_empty();
        Scope { run: Arc::clone(self), range, progress: progress.clone(), steady: Some(steady), is_plain_range, memo }
    }
}

/// When steady steps ran. Each list is in order, with a gap between any two spans.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct SteadyTime {
    /// `None` for a process without a loop, which follows the others.
    pub of_process: Vec<Option<Vec<Span>>>,
    pub of_any: Vec<Span>,
}

/// A time range of a run, or its steady steps, as one job sees it.
#[derive(Clone)]
pub struct Scope {
    pub run: Arc<Run>,
    /// For the steady steps, from the first to the last. [`parts`](Self::parts) has no other step in between.
    pub range: Span,
    pub progress: Progress,
    steady: Option<Arc<SteadyTime>>,
    /// Whether it holds all that lies in `range`.
    is_plain_range: bool,
    memo: Arc<Memo>,
}

impl Scope {
    pub fn trace(&self) -> &Trace {
        &self.run.trace
    }

    /// Whether it is the steady steps, and no time range.
    pub fn is_steady(&self) -> bool {
        self.steady.is_some()
    }

    /// The time that the scope holds of a process, or of any: in order, with a gap between any two spans.
    #[inline]
    pub fn parts(&self, process: Option<ProcessId>) -> &[Span] {
        let Some(steady) = &self.steady else { return std::slice::from_ref(&self.range) };
        process.and_then(|process| steady.of_process[process.index()].as_deref()).unwrap_or(&steady.of_any)
    }

    /// The parts of an event that lie in the scope, in order.
    #[inline]
    pub fn parts_of(&self, event: &Event) -> impl Iterator<Item = Span> + use<'_> {
        let span = event.span();
        let all = if self.run.leaves_out(event) { &[] } else { self.parts(Some(self.trace()[event.place].process)) };
        let near = &all[all.partition_point(|part| part.end <= span.start)..];
        near.iter().take_while(move |&&part| span.touches(part)).map(move |&part| span.clamped(part))
    }

    /// Whether any of the event lies in the scope.
    #[inline]
    pub fn holds(&self, event: &Event) -> bool {
        if self.is_plain_range { event.span().touches(self.range) } else { self.parts_of(event).next().is_some() }
    }

    /// How much of the event lies in the scope.
    #[inline]
    pub fn overlap(&self, event: &Event) -> Nanos {
        if self.is_plain_range {
            event.span().overlap(self.range)
        } else {
            self.parts_of(event).map(Span::duration).sum()
        }
    }

    /// Whether an event's only [part](Self::parts_of) is that in `range`.
    pub fn is_plain_range(&self) -> bool {
        self.is_plain_range
    }

    /// The events that the scope [`holds`](Self::holds), by start.
    pub fn touching(&self) -> impl Iterator<Item = (EventId, &Event)> {
        self.trace().touching(self.range).filter(move |(_, event)| self.is_plain_range || self.holds(event))
    }

    /// Worked out at the first call for this range.
    pub fn get<T: OfScope>(&self) -> Result<Arc<T>, Cancelled> {
        self.memo.get(&self.progress, || T::of_scope(self))
    }

    /// What `work` gives. For the whole run and for its steady steps it is [cached](Run::cached).
    pub fn cached<T: Serialize + DeserializeOwned>(
        &self,
        work: impl FnOnce() -> Result<T, Cancelled>,
    ) -> Result<T, Cancelled> {
        if self.range != Span::ALL && !self.is_steady() {
            return work();
        }
        // A workspace can add warnings to a trace, and the findings' verdict depends on them.
        self.run.cached(&format!("{} {}", self.is_steady(), self.trace().diagnostics.len()), &self.progress, work)
    }

    /// What has been worked out for this range so far, for a caller that must not wait.
    pub fn peek<T: OfScope>(&self) -> Option<Arc<T>> {
        self.memo.peek()
    }

    /// Like [`get`](Self::get), for what is too big to keep: it is freed when its last user lets go of it.
    pub fn share<T: OfScope>(&self) -> Result<Arc<T>, Cancelled> {
        self.memo.share(&self.progress, || T::of_scope(self))
    }

    /// For a test that must hold up an analysis.
    #[cfg(feature = "internals")]
    pub fn memo(&self) -> Arc<Memo> {
        Arc::clone(&self.memo)
    }

    /// What holds for the whole run, whatever the range.
    pub fn of_run<T: OfRun>(&self) -> Result<Arc<T>, Cancelled> {
        self.run.get(&self.progress)
    }
}
