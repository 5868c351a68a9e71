//! Two runs compared: what changed, by how much, and whether that is more than noise. See `docs/compare.md`.
//!
//! Whatever exists once for each run is an array of two, A first. Every step treats both alike, so that swapping the
//! runs mirrors the result.

mod alignment;
mod breakdown;
mod counters;
mod details;
mod estimate;
mod gate;
mod group;
mod headline;
mod like_for_like;
mod matching;
mod operators;
mod order;
mod outside_steps;
mod overall;
mod own_time;
mod renumbered;
mod row;
mod series;
mod setup;
mod stepping;
mod tally;
mod term_paths;
pub mod words;

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

pub use alignment::Anchor;
pub use breakdown::{Breakdown, GroupBy, Term, TermKind};
pub use counters::{CounterChange, Measured};
pub use details::{Difference, HAND_PICKED, Histograms};
pub use estimate::Estimate;
pub use gate::{FailOn, Gate, Trip};
pub use group::Group;
pub use headline::{Card, Headline};
pub use like_for_like::Basis;
pub use operators::{OperatorCalls, OperatorChange};
pub use overall::{Measure, Overall};
pub use row::{Row, Section, Verdict};
pub use stepping::{ComparedSteps, StepChoice};

use super::execution::ExecutionIndex;
use super::owners::Owners;
use super::run::{Run, Scope};
use super::time::gpu_ranges::GpuRanges;
use super::time::utilisation::{Usage, Utilisation};
use crate::base::{Cancelled, Nanos, Progress, Span};
use crate::model::{ArgumentPolicy, Event, Kind, NameId, Warning};
use own_time::GraphPauses;

pub const RUN_NAMES: [&str; 2] = ["A", "B"];
pub const DEFAULT_NOISE: f64 = 0.05;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// How much two runs of one program may differ, as a share.
    pub noise: f64,
    /// The part of each run to compare.
    pub ranges: [Span; 2],
    pub step: StepChoice,
    /// Rows that the user paired, by their full or short names.
    pub pairs: Vec<[String; 2]>,
    /// Whether the set-up has each run's command line.
    pub arguments: ArgumentPolicy,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            noise: DEFAULT_NOISE,
            ranges: [Span::ALL; 2],
            step: StepChoice::default(),
            pairs: Vec::new(),
            arguments: ArgumentPolicy::Hide,
        }
    }
}

impl Settings {
    /// The part of each run that is compared.
    pub fn scopes(&self, runs: [&Arc<Run>; 2], progress: &Progress) -> [Scope; 2] {
        [0, 1].map(|side| runs[side].scope(self.ranges[side], progress))
    }

    /// Makes these the settings for B against A.
    pub fn swap(&mut self) {
        self.ranges.reverse();
        self.pairs.iter_mut().for_each(|pair| pair.reverse());
    }
}

/// The position of the row of each kind and name of one run.
type RowNumbers = HashMap<(Kind, NameId), usize>;

#[derive(Debug)]
pub struct Comparison {
    pub noise: f64,
    pub overall: Overall,
    pub breakdown: Breakdown,
    /// Those that launch GPU work.
    pub operators: Vec<OperatorChange>,
    /// The most time gained or lost first.
    pub rows: Vec<Row>,
    pub steps: Option<[ComparedSteps; 2]>,
    /// The ranges that repeat in both runs, any of which can serve as the step.
    pub step_names: Vec<String>,
    /// `None` for a run without start times.
    pub usage: [Option<Usage>; 2],
    /// The kernels and regions for which both runs have counters.
    pub measured: Vec<Measured>,
    /// How each run was recorded.
    pub setup: Vec<Difference>,
    /// Reasons to doubt that the program's change explains the result.
    pub warnings: Vec<Warning>,
    /// Whether either run is predicted.
    pub has_prediction: bool,
    gpu_ranges: [Arc<GpuRanges>; 2],
    graph_pauses: [GraphPauses; 2],
    row_numbers: [RowNumbers; 2],
}

impl Comparison {
    pub fn of(runs: [&Arc<Run>; 2], settings: &Settings, progress: &Progress) -> Result<Self, Cancelled> {
        Self::with_indexes(runs, settings, Vec::new(), progress)
    }

    /// For a caller that has built `indexes` already. They last until the breakdown has used them.
    pub fn with_indexes(
        runs: [&Arc<Run>; 2],
        settings: &Settings,
        indexes: Vec<Arc<ExecutionIndex>>,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        progress.begin("Comparing", 0);
        let traces = runs.map(|run| &*run.trace);
        let scopes = settings.scopes(runs, progress);
        let gpu_ranges = both(|side| scopes[side].of_run::<GpuRanges>())?;
        let utilisation = both(|side| scopes[side].get::<Utilisation>())?;
        let owners = both(|side| scopes[side].of_run::<Owners>())?;
        let chosen = stepping::choose(&scopes, &settings.step)?;
        let (steps, noise) = (chosen.as_ref().map(|chosen| &chosen.steps), settings.noise);
        let steps_of = |side: usize| steps.map(|steps| &steps[side]);
        let groups = both(|side| group::collect(&scopes[side], steps_of(side)))?;

        // The steps are one row, also where the profilers call them differently.
        let step_pair = steps.filter(|[a, b]| a.name != b.name).map(|steps| steps.each_ref().map(|it| it.name.clone()));
        let named: Vec<_> = settings.pairs.iter().cloned().chain(step_pair).collect();
        let pairs = matching::pair_groups(traces, [&owners[0], &owners[1]], groups, &named);
        let row = |pair| progress.check().map(|()| Row::new(pair, steps, noise));
        let mut rows = pairs.into_par_iter().map(row).collect::<Result<Vec<Row>, Cancelled>>()?;
        let order = |row: &Row| (Reverse(row.lost.0.unsigned_abs()), Reverse(row.weight()), row.kind);
        rows.par_sort_by(|a, b| order(a).cmp(&order(b)).then_with(|| a.name().cmp(b.name())));

        let row_numbers = [0, 1].map(|side| number_rows(&rows, side));
        let measure = Measure::of(&scopes, &rows, steps.is_some());
        let breakdown = Breakdown::of(&scopes, chosen.as_ref(), measure, (&rows, &row_numbers), noise)?;
        drop(indexes);
        let mut graph_pauses = [GraphPauses::default(); 2];
        if rows.iter().any(|row| row.kind == Kind::Graph) {
            graph_pauses = both(|side| GraphPauses::of(&scopes[side], steps_of(side)))?;
        }
        let setup = setup::describe(traces, &utilisation, settings.arguments);
        let mut comparison = Self {
            noise,
            overall: Overall::of(&scopes, &rows, steps, (measure, breakdown.totals), noise),
            breakdown,
            operators: operators::compare(&scopes, steps, &rows, noise)?,
            warnings: setup::warnings(&setup, &rows, settings, steps.is_some(), &graph_pauses),
            has_prediction: traces.iter().any(|trace| trace.prediction().is_some()),
            usage: [0, 1].map(|side| traces[side].has_timeline().then_some(utilisation[side].all)),
            measured: counters::compare(traces, &rows),
            rows,
            steps: chosen.map(|chosen| chosen.steps),
            step_names: stepping::shared_names(&scopes)?,
            setup,
            gpu_ranges,
            graph_pauses,
            row_numbers,
        };
        comparison.warnings.extend(outside_steps::warning(&comparison));
        Ok(comparison)
    }

    /// The position of the row that an event of one run belongs to.
    pub fn row_of(&self, side: usize, event: &Event) -> Option<usize> {
        self.row_numbers[side].get(&(event.kind, event.name)).copied()
    }

    /// Each run's sum of GPU work, without the waits of dependent launches. If either run has a graph that was traced as
    /// a whole, all graphs count so.
    pub fn gpu_time(&self) -> [Nanos; 2] {
        let work = |side| self.groups(side, &Kind::is_gpu_work).map(|group| group.time).sum::<Nanos>();
        [0, 1].map(|side| work(side) + self.graph_pauses[side].in_all)
    }

    /// The same for the mean of the comparison's steps.
    pub fn gpu_time_per_step(&self, steps: &[ComparedSteps; 2]) -> [Nanos; 2] {
        let work = |side| self.groups(side, &Kind::is_gpu_work).map(|group| group.time_in_steps).sum::<Nanos>();
        [0, 1].map(|side| steps[side].each(work(side) + self.graph_pauses[side].in_steps))
    }

    /// Each run's sum of durations over the wanted kinds.
    pub fn total(&self, wanted: impl Fn(Kind) -> bool) -> [Nanos; 2] {
        [0, 1].map(|side| self.groups(side, &wanted).map(|group| group.stats.total).sum())
    }

    fn groups(&self, side: usize, wanted: &impl Fn(Kind) -> bool) -> impl Iterator<Item = &Group> {
        self.rows.iter().filter(|row| wanted(row.kind)).filter_map(move |row| row.groups[side].as_ref())
    }
}

fn number_rows(rows: &[Row], side: usize) -> RowNumbers {
    let groups = rows.iter().enumerate().filter_map(|(number, row)| Some((number, row.groups[side].as_ref()?)));
    groups.flat_map(|(number, group)| group.names.iter().map(move |&name| ((group.kind, name), number))).collect()
}

/// Does a job for each run at once.
pub fn both<T: Send>(job: impl Fn(usize) -> Result<T, Cancelled> + Sync) -> Result<[T; 2], Cancelled> {
    let (a, b) = rayon::join(|| job(0), || job(1));
    Ok([a?, b?])
}
