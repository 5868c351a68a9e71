//! One cause of lost time.

use std::cmp::Reverse;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::analysis::owners::Line;
use crate::analysis::time::spans;
use crate::analysis::what_if::Factor;
use crate::base::{Nanos, Span, units};
use crate::model::{EventId, ProcessId};

/// A finding keeps only this many spans, the longest, as nobody can tell more apart.
const MAX_SPANS: usize = 50_000;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    strum::IntoStaticStr,
    strum::EnumString,
    Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    GpuIdle,
    PageableCopy,
    SmallCopies,
    NoOverlap,
    BlockingSync,
    AllocInLoop,
    TinyKernels,
    LowOccupancy,
    PageFaults,
    FailedCall,
    Uncoalesced,
    BankConflicts,
    Divergence,
    Straggler,
    ExposedCommunication,
    PartialWarps,
    NoTensorCores,
    MisalignedShape,
    MemoryGrowth,
}

impl Rule {
    /// Part of the JSON contract.
    pub fn id(self) -> &'static str {
        self.into()
    }

    /// What stands in place of the saving of a finding that is not about time.
    pub fn badge(self) -> &'static str {
        if self == Self::MemoryGrowth { "Memory" } else { "Error" }
    }

    /// Whether it gives a finding for each subject. The others give one in all, named after its largest part.
    fn is_per_subject(self) -> bool {
        use Rule::{
            BankConflicts, Divergence, FailedCall, GpuIdle, LowOccupancy, PartialWarps, Straggler, Uncoalesced,
        };
        matches!(self, GpuIdle | FailedCall | Straggler | Self::MemoryGrowth)
            || matches!(self, LowOccupancy | Uncoalesced | BankConflicts | Divergence | PartialWarps)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: Rule,
    /// The full name of the range, kernel or call at fault.
    pub subject: String,
    /// A few words.
    pub title: String,
    /// What was seen, with its numbers.
    pub message: String,
    pub advice: String,
    /// The lost time that it accounts for. No two findings claim the same time.
    pub saving: Nanos,
    pub evidence: Evidence,
}

impl Finding {
    /// The saving in the mean steady step; `None` in any other scope, and for a finding that is not about time.
    pub fn per_step(&self) -> Option<Nanos> {
        self.saving.0.checked_div(self.evidence.steady_steps as i64).map(Nanos).filter(|_| self.saving > Nanos::ZERO)
    }

    /// What findings are ranked by: the predicted saving, or without one the upper bound.
    pub fn gain(&self) -> Nanos {
        self.evidence.predicted_saving.unwrap_or(self.saving)
    }

    /// The gain in the mean steady step; in any other scope, all of it.
    pub fn gain_per_step(&self) -> Nanos {
        Nanos(self.gain().0 / self.evidence.steady_steps.max(1) as i64)
    }

    /// Such as `1.80 ms per step`.
    pub fn gain_text(&self) -> String {
        let unit = if self.evidence.steady_steps > 0 { " per step" } else { "" };
        format!("{}{unit}", units::time(self.gain_per_step()))
    }

    /// Equal for repeats of one problem: in another process, or in another run.
    pub fn identity(&self) -> (Rule, &str) {
        (self.rule, if self.rule.is_per_subject() { &self.subject } else { "" })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    /// By start.
    #[serde(with = "crate::base::cache::list")]
    pub events: Vec<EventId>,
    /// Stretches of time at fault, such as gaps. By start.
    pub spans: Vec<Span>,
    /// The worst instance: where to zoom to.
    pub focus: Span,
    /// The user's Python code that most of it comes from.
    pub line: Option<Line>,
    /// How many steady steps were searched for it; 0 in any other scope.
    pub steady_steps: usize,
    /// What a replay with its [fix](Finding::fix) alone wins in the whole scope.
    pub predicted_saving: Option<Nanos>,
    /// For each process, all the time that a fix would spare it, in order and apart.
    pub(super) stalls: Vec<(ProcessId, Arc<Vec<Span>>)>,
    /// What a fix leaves of the time of its work, where that does not follow from the saving.
    pub(super) factor: Option<Factor>,
    /// What the instance at `focus` cost.
    worst: Option<Nanos>,
}

impl Evidence {
    /// Offers an instance for the focus. Of equals, the first stays.
    pub(super) fn consider_focus(&mut self, cost: Nanos, span: Span) {
        if Some(cost) > self.worst {
            (self.worst, self.focus) = (Some(cost), span);
        }
    }

    /// Takes in a repeat's events and spans.
    pub(super) fn join(&mut self, other: Self) {
        self.events.extend(other.events);
        self.spans.extend(other.spans);
        self.stalls.extend(other.stalls);
    }

    /// Takes its spans for the time that a fix would spare a process.
    pub(super) fn keep_spans_as_stalls(&mut self, process: ProcessId) {
        let mut all = std::mem::take(&mut self.spans);
        self.spans = longest(&all);
        all = spans::union(all);
        all.shrink_to_fit();
        self.stalls.push((process, Arc::new(all)));
    }

    pub(super) fn sort(&mut self) {
        self.events.sort();
        self.events.dedup();
        self.spans = longest(&self.spans);
        self.spans.sort();
    }
}

/// Leaves `spans` in their order, as sorting them again would take longer than this.
fn longest(spans: &[Span]) -> Vec<Span> {
    let rank = |span: &Span| (Reverse(span.duration()), span.start);
    let (mut kept, mut first_dropped) = (Vec::new(), None);
    for chunk in spans.chunks(MAX_SPANS) {
        kept.extend(chunk.iter().filter(|span| first_dropped.is_none_or(|limit| rank(span) < limit)));
        if kept.len() > MAX_SPANS {
            first_dropped = Some(rank(kept.select_nth_unstable_by_key(MAX_SPANS, rank).1));
            kept.truncate(MAX_SPANS);
        }
    }
    kept
}
