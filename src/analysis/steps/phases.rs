//! Tells warm-up and other steps from steady ones, by their GPU work alone.

use std::ops::RangeInclusive;

use foldhash::HashSet;
use rayon::prelude::*;

use super::launches::{self, Launch, Repeat};
use super::lost;
use super::step::{Phase, Step};
use crate::analysis::names::family::is_vllm_step;
use crate::analysis::time::work::{WorkClass, WorkClasses};
use crate::base::Nanos;
use crate::model::{EventId, NameId, Trace};

/// The typical step is picked among so many.
const SAMPLES: usize = 15;
/// The share of its operations in which a step differs from the typical one before it is another kind of step.
const OTHER_WORK: f64 = 0.5;
/// The same for the steps at both ends, which do things once or are cut off by the recording.
const OTHER_WORK_AT_ENDS: f64 = 0.05;
/// A step with this many times more or less GPU time is another kind of step, unless the time drifts there.
const OTHER_SIZE: f64 = 2.0;
/// Times drift as long as each is within this factor of the next.
const DRIFT: f64 = 1.25;

/// What a step runs on the GPU.
struct Work {
    /// How often it runs each name, sorted by name.
    counts: Vec<(NameId, u32)>,
    operations: usize,
    /// Without communication, whose time is mostly a wait for other ranks.
    time: Nanos,
    blocks: f64,
    label: String,
    calls: usize,
    /// How many launches since the previous step have no record.
    lost: usize,
}

/// What the name of a step's range says of its kind, as `step[DECODE bs=8]` does beside `step[EXTEND bs=1]`.
fn kind_of_step(name: &str) -> String {
    if is_vllm_step(name) {
        return if name.contains("context_0(") { "decode" } else { "prefill" }.into();
    }
    name.chars().filter(|letter| letter.is_alphabetic()).collect()
}

impl Work {
    fn of(trace: &Trace, classes: &WorkClasses, launches: &[Launch], repeat: &Repeat, lost: &[EventId]) -> Self {
        let (mut runs, mut time, mut blocks) = (Vec::<(NameId, u32)>::new(), Nanos::ZERO, 0.0);
        for event in launches::work(trace, &launches[repeat.launches.clone()]) {
            match runs.last_mut() {
                Some((name, count)) if *name == event.name => *count += 1,
                _ => runs.push((event.name, 1)),
            }
            if classes.of(event) != Some(WorkClass::CommunicationKernel) {
                time += event.duration;
            }
            blocks += trace.launch(event).map_or(0.0, |launch| launch.grid.map(f64::from).iter().product());
        }
        runs.sort_unstable_by_key(|run| run.0);
        let counts =
            runs.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|run| run.1).sum())).collect();
        let label = repeat.range.map_or("".into(), |range| kind_of_step(&trace[trace[range].name]));
        let own = &launches[repeat.launches.clone()];
        let calls = own.chunk_by(|a, b| a.call == b.call).count();
        let lost_until = |launch: &Launch| lost.partition_point(|&call| call < launch.call);
        let previous = launches[..repeat.launches.start].last().or(own.first());
        let lost = own.last().zip(previous).map_or(0, |(last, previous)| lost_until(last) - lost_until(previous));
        Self { counts, operations: own.len(), time, blocks, label, calls, lost }
    }

    /// The share of the longer step's operations that the shorter lacks, beyond those whose records may be lost.
    fn distance(&self, other: &Self) -> f64 {
        if self.label != other.label {
            return 1.0;
        }
        let in_other = |name| other.counts.binary_search_by_key(&name, |it| it.0).map_or(0, |at| other.counts[at].1);
        let shared: u32 = self.counts.iter().map(|&(name, count)| count.min(in_other(name))).sum();
        let longer = self.operations.max(other.operations);
        (longer - shared as usize).saturating_sub(self.lost.max(other.lost)) as f64 / longer.max(1) as f64
    }

    /// Whether it is the loop's work on a larger input, as a prompt is beside a token.
    fn has_larger_input_than(&self, other: &Self) -> bool {
        let per_operation = |work: &Self| work.blocks / work.operations.max(1) as f64;
        per_operation(self) > per_operation(other) * OTHER_SIZE
    }
}

pub fn assign(trace: &Trace, classes: &WorkClasses, launches: &[Launch], repeats: &[Repeat], steps: &mut [Step]) {
    let count = steps.len() as u32;
    let lost = lost::calls(trace, launches);
    let mut works: Vec<Work> =
        repeats.par_iter().map(|repeat| Work::of(trace, classes, launches, repeat, &lost)).collect();
    // Words that no two steps share, such as a request's identifier, name no kinds of step.
    if works.len() > 3 && works.iter().map(|work| &work.label).collect::<HashSet<_>>().len() * 2 > works.len() {
        for work in &mut works {
            work.label.clear();
        }
    }
    let Some(typical) = typical(&works) else { return };
    let distances: Vec<f64> = works.iter().map(|work| work.distance(typical)).collect();
    let alike = works.iter().zip(&distances).filter(|(_, distance)| **distance <= OTHER_WORK);
    let usual_times = usual_times(alike.map(|(work, _)| work.time.as_f64()).collect());
    // A step after one whose records are lost has the time of both.
    let fewest_lost = works.iter().skip(1).map(|work| work.lost).min().unwrap_or(0);
    let follows_loss = |work: &Work| work.lost.saturating_sub(fewest_lost) >= typical.calls.max(1);
    let is_other = |at: usize| {
        distances[at] > OTHER_WORK || !usual_times.contains(&works[at].time.as_f64()) || follows_loss(&works[at])
    };
    let differs = |at: usize| is_other(at) || distances[at] > OTHER_WORK_AT_ENDS;

    let leading = (0..works.len()).take_while(|&at| differs(at)).count();
    // A slight difference that lasts for long is drift, as when a growing shape calls for another kernel.
    let is_brief = leading <= (works.len() / 4).max(3);
    // Work that comes again, such as a checkpoint in every tenth step, is not special for being first or last.
    let middle = leading..works.len().saturating_sub(1);
    let recurring: HashSet<_> = middle.map(|at| (&works[at].counts, is_other(at))).collect();
    let mut has_settled = false;
    for (at, step) in steps.iter_mut().enumerate() {
        let work = &works[at];
        let is_unique = differs(at) && !recurring.contains(&(&work.counts, is_other(at)));
        let is_early = !has_settled && at < leading && is_unique && (is_brief || is_other(at));
        let is_cut_off = step.number == count && is_unique && work.operations < typical.operations;
        step.phase = if is_early && work.label == typical.label && !work.has_larger_input_than(typical) {
            Phase::WarmUp
        } else if is_early || is_cut_off || is_other(at) {
            Phase::Other
        } else {
            Phase::Steady
        };
        has_settled |= step.phase == Phase::Steady;
    }
}

/// The step that is nearest to the others. Of equals the later, as the earlier may be warm-up, but not a last one that
/// is cut off.
fn typical(works: &[Work]) -> Option<&Work> {
    // Multiples of the golden ratio spread evenly, and cannot fall in step with work that comes every so many steps.
    let spread = |index: usize| ((index + 1) as f64 * 0.618_033_988_75).fract() * works.len() as f64;
    let mut samples: Vec<usize> =
        (0..SAMPLES.min(works.len())).map(|at| if works.len() > SAMPLES { spread(at) as usize } else { at }).collect();
    samples.sort_unstable();
    let remoteness = |at: usize| samples.iter().map(|&other| works[at].distance(&works[other])).sum::<f64>();
    let nearest = samples.iter().rev().map(|&at| (remoteness(at), at)).min_by(|a, b| a.0.total_cmp(&b.0))?;
    match works {
        [first, last] if last.operations * 2 < first.operations && last.label == first.label => {
            let is_part_of_first = last.counts.len() * 2 < first.counts.len();
            Some(if is_part_of_first { first } else { last })
        }
        _ => Some(&works[nearest.1]),
    }
}

/// The GPU times around the median, and those that drift away from there.
fn usual_times(mut times: Vec<f64>) -> RangeInclusive<f64> {
    times.sort_by(f64::total_cmp);
    let (lower, upper) = times.split_at(times.len().saturating_sub(1) / 2);
    let median = upper.first().copied().unwrap_or_default();
    let longest = upper.iter().fold(median, |reach, &time| if time <= reach * DRIFT { time } else { reach });
    let shortest = lower.iter().rfold(median, |reach, &time| if time * DRIFT >= reach { time } else { reach });
    shortest.min(median / OTHER_SIZE)..=longest.max(median * OTHER_SIZE)
}
