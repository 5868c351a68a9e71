//! One run's time, in the finest pieces that any grouping needs.

use foldhash::{HashMap, HashSet};

use super::own_time::DependentLaunches;
use super::series::Batches;
use super::{ComparedSteps, Row, RowNumbers, Section};
use crate::analysis::execution::{Activity, Culprit, Execution, GpuProcess, share_out};
use crate::analysis::kernels::class::{KernelClass, KernelClasses};
use crate::analysis::operators::input_shapes;
use crate::analysis::owners::Line;
use crate::analysis::run::Scope;
use crate::analysis::steps::Step;
use crate::analysis::time::spans;
use crate::base::intern::Keyed;
use crate::base::{Cancelled, Nanos, Span, sort};
use crate::model::{EventId, NameId};

/// Ranges that lie deeper count as part of those around them.
const MAX_RANGE_DEPTH: usize = 8;

/// Who GPU work belongs to.
#[derive(Clone, Debug, Default)]
pub(super) struct Owner {
    pub operator: Option<String>,
    pub shapes: String,
    pub module: Option<String>,
    /// Outermost first, without the step and what lies around it.
    pub ranges: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) enum Cause {
    /// The class is `None` for a row that is no GPU work.
    Work {
        row: usize,
        class: Option<KernelClass>,
        owner: Owner,
    },
    Idle {
        activity: Activity,
        is_inside: bool,
        label: String,
    },
    /// A step in which no GPU took part.
    Host,
}

/// Where to look to see a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Example {
    /// GPU work; for idle time, what the host was in, or else the work that came next.
    pub event: EventId,
    /// The work, or the idle time.
    pub span: Span,
    is_in_median_step: bool,
}

impl Example {
    /// The best is the longest in the median step.
    pub(super) fn merit(&self) -> (bool, Nanos) {
        (self.is_in_median_step, self.span.duration())
    }
}

#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub cause: Cause,
    pub line: Option<Line>,
    /// In the mean step. The pieces of a run add up to that exactly.
    pub time: Nanos,
    /// Its time in each batch of steps.
    pub sums: Vec<Nanos>,
    /// Over all steps.
    pub launches: u64,
    pub events: Vec<EventId>,
    pub example: Option<Example>,
}

impl Piece {
    fn new(cause: Cause, line: Option<&Line>, batches: &Batches) -> Self {
        let sums = vec![Nanos::ZERO; batches.count()];
        Self { cause, line: line.cloned(), time: Nanos::ZERO, sums, launches: 0, events: Vec::new(), example: None }
    }

    #[inline]
    fn add(&mut self, batch: usize, time: Nanos, example: Example) {
        self.sums[batch] += time;
        if self.events.last() != Some(&example.event) {
            self.events.push(example.event);
        }
        if self.example.is_none_or(|best| best.merit() < example.merit()) {
            self.example = Some(example);
        }
    }
}

pub(super) struct Tally {
    pub pieces: Vec<Piece>,
    pub batches: Batches,
}

impl Tally {
    /// From the sums of a section's rows.
    pub fn of_rows(scope: &Scope, side: usize, rows: &[Row], section: Section) -> Result<Self, Cancelled> {
        let (classes, batches, mut pieces) = (scope.of_run::<KernelClasses>()?, Batches::whole(), Vec::new());
        for (number, row) in rows.iter().enumerate().filter(|(_, row)| row.section() == section) {
            let Some(group) = &row.groups[side] else { continue };
            let class = group.names.first().and_then(|&name| classes.of_name(name)).filter(|_| row.kind.is_gpu_work());
            let piece = Piece::new(Cause::Work { row: number, class, owner: Owner::default() }, None, &batches);
            let (launches, events) = (group.stats.count, group.events.clone());
            pieces.push(Piece { time: group.time, sums: vec![group.time], launches, events, ..piece });
        }
        Ok(Self { pieces, batches })
    }

    /// From the steps; without them, from the rank that takes longest.
    pub fn of_timeline(scope: &Scope, steps: Option<&ComparedSteps>, rows: &RowNumbers) -> Result<Self, Cancelled> {
        let (execution, classes) = (Execution::of(scope)?, scope.of_run::<KernelClasses>()?);
        let dependent = scope.of_run::<DependentLaunches>()?;
        let mut counter = Counter {
            dependent: &dependent,
            execution: &execution,
            classes: &classes,
            rows,
            median: steps.map(|steps| steps.median),
            step_ranges: execution.steps.list.iter().filter_map(|step| step.range).collect(),
            numbers: HashMap::default(),
            tally: Self { pieces: Vec::new(), batches: steps.map_or_else(Batches::whole, Batches::of) },
        };
        if let Some(steps) = steps {
            for steps in steps.by_process() {
                let spans: Vec<Span> = steps.iter().map(|step| step.span).collect();
                match execution.gpu_processes.iter().find(|it| it.process == steps[0].process) {
                    Some(gpu_process) => counter.add_process(gpu_process, &spans, steps),
                    None => counter.add_host(&spans),
                }
            }
        } else {
            let time = |rank: &usize| execution.cycles(*rank).map(|it| spans::total(&it.parts)).sum::<Nanos>();
            let longest = (0..execution.rank_count()).max_by_key(time).unwrap_or_default();
            for gpu_process in execution.cycles(longest) {
                counter.add_process(gpu_process, &gpu_process.parts, &[]);
            }
        }
        scope.progress.check()?;
        Ok(counter.tally.finished())
    }

    /// Each piece takes over what the division left of those before it, so that no nanosecond is lost.
    fn finished(mut self) -> Self {
        let (steps, mut sum) = (self.batches.steps(), Nanos::ZERO);
        for piece in &mut self.pieces {
            let before = sum.0 / steps;
            sum += piece.sums.iter().copied().sum();
            piece.time = Nanos(sum.0 / steps - before);
            sort::nearly_sorted(&mut piece.events, |&id| id);
            piece.events.dedup();
            piece.events.shrink_to_fit();
            if matches!(piece.cause, Cause::Work { .. }) {
                piece.launches = piece.events.len() as u64;
            }
        }
        self
    }
}

/// What tells one piece from another.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Work {
        row: Option<usize>,
        class: Option<KernelClass>,
        operator: Option<NameId>,
        shapes: Option<&'a str>,
        module: Option<&'a str>,
        ranges: Vec<NameId>,
    },
    Idle(Activity, Culprit),
    Host,
}

struct Counter<'a> {
    execution: &'a Execution<'a>,
    classes: &'a KernelClasses,
    dependent: &'a DependentLaunches,
    rows: &'a RowNumbers,
    median: Option<Step>,
    step_ranges: HashSet<EventId>,
    numbers: HashMap<(Key<'a>, Option<&'a Line>), usize>,
    tally: Tally,
}

impl<'a> Counter<'a> {
    /// `steps` has the step of each span, or is empty.
    fn add_process(&mut self, gpu_process: &GpuProcess, spans: &[Span], steps: &[Step]) {
        let (execution, median) = (self.execution, self.median);
        let median = steps.iter().position(|step| Some(*step) == median);
        let example =
            |position: usize, event, span| Example { event, span, is_in_median_step: median == Some(position) };
        let batches: Vec<usize> = (0..spans.len()).map(|position| self.tally.batches.holding(position)).collect();
        let (trace, dependent, mut by_name) = (execution.trace, self.dependent, Keyed::default());
        let add_work = |position: usize, id: EventId, time: Nanos| {
            let (work, batch) = (&trace[id], batches[position]);
            let mut number =
                || self.number(self.key_of_work(id, steps.get(position)), execution.owners.line(trace, id));
            // Where nothing has an owner, the name says all.
            let number =
                if execution.owners.is_empty() { *by_name.value((work.kind, work.name), number) } else { number() };
            self.tally.pieces[number].add(batch, time, example(position, id, work.span()));
        };
        if dependent.is_empty() {
            execution.for_each_share(gpu_process, spans.iter().copied(), add_work);
        } else {
            let mut work: Vec<_> =
                execution.each(&gpu_process.work).map(|id| (dependent.own_span(trace, id), id)).collect();
            sort::nearly_sorted(&mut work, |(span, _)| span.start);
            share_out(work.into_iter(), spans.iter().copied(), add_work);
        }
        // A line is known by its address, as each is stored once.
        let mut by_cause = Keyed::default();
        execution.for_each_idle_interval_near(gpu_process, spans, |interval| {
            let first = spans.partition_point(|span| span.end <= interval.span.start);
            for position in (first..spans.len()).take_while(|&at| spans[at].start < interval.span.end) {
                let (span, batch) = (interval.span.clamped(spans[position]), batches[position]);
                let (activity, culprit, line) =
                    (interval.activity, execution.culprit(&interval), execution.line(&interval));
                let number = || self.number(Key::Idle(activity, culprit), line);
                let number = *by_cause.value((activity, culprit, line.map(std::ptr::from_ref)), number);
                let piece = &mut self.tally.pieces[number];
                piece.add(batch, span.duration(), example(position, interval.inner.unwrap_or(interval.next), span));
            }
        });
    }

    fn add_host(&mut self, spans: &[Span]) {
        for (position, span) in spans.iter().enumerate() {
            let batch = self.tally.batches.holding(position);
            let number = self.number(Key::Host, None);
            self.tally.pieces[number].sums[batch] += span.duration();
        }
    }

    fn key_of_work(&self, id: EventId, step: Option<&Step>) -> Key<'a> {
        let execution = self.execution;
        let (trace, owners) = (execution.trace, &execution.owners);
        let operator = owners.called_operator(trace, id).map(|operator| &trace[operator]);
        let is_part_of_step = |range: &EventId| {
            let span = trace[*range].span();
            step.is_none_or(|step| {
                let holds_step = span.start < step.launched.start && step.launched.end <= span.end;
                !holds_step && !self.step_ranges.contains(range)
            })
        };
        let ranges = owners.ranges(trace, id).into_iter().filter(is_part_of_step).take(MAX_RANGE_DEPTH);
        Key::Work {
            row: self.rows.get(&(trace[id].kind, trace[id].name)).copied(),
            class: self.classes.of(trace, id),
            operator: operator.map(|operator| execution.threads.group(operator)),
            shapes: operator.map(|operator| input_shapes(trace, operator)).filter(|shapes| !shapes.is_empty()),
            module: owners.module(trace, id),
            ranges: ranges.map(|range| execution.threads.group(&trace[range])).collect(),
        }
    }

    fn number(&mut self, key: Key<'a>, line: Option<&'a Line>) -> usize {
        let (execution, tally) = (self.execution, &mut self.tally);
        *self.numbers.entry((key, line)).or_insert_with_key(|(key, _)| {
            tally.pieces.push(Piece::new(cause(execution, key), line, &tally.batches));
            tally.pieces.len() - 1
        })
    }
}

fn cause(execution: &Execution<'_>, key: &Key<'_>) -> Cause {
    match key {
        Key::Work { row: Some(row), class, operator, shapes, module, ranges } => {
            let owner = Owner {
                operator: operator.map(|name| execution.label(name)),
                shapes: shapes.unwrap_or_default().to_owned(),
                module: module.map(str::to_owned),
                ranges: ranges.iter().map(|&name| execution.label(name)).collect(),
            };
            Cause::Work { row: *row, class: *class, owner }
        }
        Key::Idle(activity, culprit) => {
            let is_inside = matches!(culprit, Culprit::Inside(_) | Culprit::Sampled(_));
            Cause::Idle { activity: *activity, is_inside, label: execution.label(culprit.name()) }
        }
        Key::Work { row: None, .. } | Key::Host => Cause::Host,
    }
}
