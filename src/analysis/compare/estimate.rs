//! How much slower B's calls are than A's, with a 99% interval.
//!
//! The sums are done on logarithms of durations, where twice as slow and twice as fast are mirror images. The typical
//! call is the 20% trimmed mean, and its error is Yuen's, from the winsorised variance.

use crate::analysis::time::summary::Stats;
use crate::base::Nanos;

/// With fewer calls than this, nothing can be trimmed and the spread is a guess.
pub(super) const FEW_CALLS: u64 = 5;
/// The normal distribution's two-sided 99% point.
const Z: f64 = 2.5758;
/// A lone call can be off by this factor: it may have met a cold cache or an interruption.
const LONE_FACTOR: f64 = 4.0;
/// The same once two lone calls differ by more than `LONG_INTERRUPTION` nanoseconds.
const LONE_LONG_FACTOR: f64 = 2.0;
const LONG_INTERRUPTION: f64 = 10e6;
/// Steps repeat with a period if those that lie so far apart differ this many times less than neighbours, in variance.
const PERIODIC: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The logarithm of B's time over A's, for the same work.
    pub shift: f64,
    /// Half the width of the interval around `shift`.
    pub margin: f64,
    /// The calls that it rests on, in the run that has fewer.
    pub calls: u64,
    /// Each run's time for a typical call of that work.
    pub times: [Nanos; 2],
}

impl Estimate {
    /// B over A, less one.
    pub fn change(&self) -> f64 {
        self.shift.exp_m1()
    }

    /// The bounds of [`change`](Self::change).
    pub fn interval(&self) -> [f64; 2] {
        [self.shift - self.margin, self.shift + self.margin].map(f64::exp_m1)
    }

    /// The time that each run takes for one common mix of the parts, so that each counts by its time.
    pub(super) fn of(parts: &[Part]) -> Option<Self> {
        let time = |part: &Part, side: usize| part.amount * part.logs[side].exp();
        let [a, b] = [0, 1].map(|side| parts.iter().map(|part| time(part, side)).sum::<f64>());
        let share = |part: &Part| (time(part, 0) / a + time(part, 1) / b) / 2.0;
        let error = Error::sum(parts.iter().map(|part| part.error.scaled(share(part))));
        let calls = parts.iter().map(|part| part.calls).fold(0, u64::saturating_add);
        let (shift, times) = (b.ln() - a.ln(), [a, b].map(|time| Nanos((time / calls as f64).round() as i64)));
        shift.is_finite().then(|| Self { shift, margin: error.margin(), calls, times })
    }
}

/// Calls that do the same work in both runs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    /// The work that both runs did, in calls or bytes.
    amount: f64,
    /// The logarithm of each run's time for one unit of that work.
    logs: [f64; 2],
    error: Error,
    calls: u64,
}

impl Part {
    /// The nth calls of both runs are taken to do the same work, which cancels differences among a run's own calls.
    /// That only narrows the interval: the estimate does not depend on the order.
    pub fn in_order(durations: [&[Nanos]; 2]) -> Self {
        let calls = durations[0].len().min(durations[1].len());
        let [mut a, mut b] = durations.map(|durations| Sample::of(&durations[..calls]));
        let pairs = durations[0].iter().zip(durations[1]);
        let differences: Vec<f64> = pairs.map(|(&in_a, &in_b)| b.add(in_b) - a.add(in_a)).collect();
        Self::of_calls(calls as u64, [a.centre(), b.centre()], Error::of_trimmed_mean(&differences, a.kept))
    }

    pub fn independent(durations: [&[Nanos]; 2]) -> Self {
        let [a, b] = durations.map(|durations| {
            let mut sample = Sample::of(durations);
            let winsorised: Vec<f64> = durations.iter().map(|&time| sample.add(time)).collect();
            (sample.centre(), Error::of_trimmed_mean(&winsorised, sample.kept))
        });
        let calls = durations[0].len().min(durations[1].len());
        Self::of_calls(calls as u64, [a.0, b.0], Error::sum([a.1, b.1]))
    }

    /// For files of totals. The minimum, mean and maximum bound the variance (the Bhatia-Davis inequality).
    pub fn of_means(stats: [&Stats; 2]) -> Self {
        let mean = |stats: &Stats| stats.mean.unwrap_or_default().as_f64().max(1.0);
        let errors = stats.map(|stats| {
            let (mean, calls) = (mean(stats), stats.count as f64);
            match stats.min.zip(stats.max) {
                Some((min, max)) => {
                    let variance = ((max.as_f64() - mean) * (mean - min.as_f64())).max(0.0) / (mean * mean);
                    Error { variance: variance / (calls - 1.0), freedom: calls - 1.0 }
                }
                None => Error::within_factor(LONE_FACTOR).scaled(calls.sqrt().recip()),
            }
        });
        Self::of_calls(stats[0].count.min(stats[1].count), stats.map(|stats| mean(stats).ln()), Error::sum(errors))
    }

    /// Plain means, in which a stall counts in full, from the times that they are the means of.
    pub fn of_steps(means: [Nanos; 2], times: [&[Nanos]; 2]) -> Self {
        let means = means.map(|mean| mean.as_f64().max(1.0));
        let errors = [0, 1].map(|side| Error::of_mean(times[side]).scaled(means[side].recip()));
        Self::of_calls(times[0].len().min(times[1].len()) as u64, means.map(f64::ln), Error::sum(errors))
    }

    /// One time for each run.
    pub fn lone(times: [Nanos; 2]) -> Self {
        Self::in_order([&times[..1], &times[1..]])
    }

    /// Time over bytes, from each run's calls as `(duration, bytes)`. `None` if a run moved no bytes.
    pub fn per_byte(calls: [&[(Nanos, u64)]; 2]) -> Option<Self> {
        let [a, b] = calls.map(|calls| {
            let time = calls.iter().map(|call| call.0.as_f64()).sum::<f64>().max(1.0);
            let bytes: f64 = calls.iter().map(|call| call.1 as f64).sum();
            let misfit: f64 = calls.iter().map(|call| (call.0.as_f64() / time - call.1 as f64 / bytes).powi(2)).sum();
            let freedom = calls.len() as f64 - 1.0;
            (bytes > 0.0)
                .then(|| (bytes, (time / bytes).ln(), Error { variance: misfit * (1.0 + 1.0 / freedom), freedom }))
        });
        let (a, b) = (a?, b?);
        let calls = calls[0].len().min(calls[1].len()) as u64;
        Some(Self { amount: a.0.min(b.0), logs: [a.1, b.1], error: Error::sum([a.2, b.2]), calls }.allowing_for_lone())
    }

    /// Turns times per call into times per byte, for calls of these mean sizes.
    pub fn over_bytes(self, sizes: [f64; 2]) -> Self {
        let logs = [0, 1].map(|side| self.logs[side] - sizes[side].ln());
        Self { amount: self.amount * sizes[0].min(sizes[1]), logs, ..self }
    }

    /// For calls whose time depends on what else the GPU is doing, which more calls do not average out.
    pub fn doubtful(self) -> Self {
        Self { error: Error::sum([self.error, Error::within_factor(LONE_FACTOR)]), ..self }
    }

    fn of_calls(calls: u64, logs: [f64; 2], error: Error) -> Self {
        Self { amount: calls as f64, logs, error, calls }.allowing_for_lone()
    }

    /// One call has no spread to measure, so a generous one is assumed.
    fn allowing_for_lone(self) -> Self {
        let difference = self.amount * (self.logs[1].exp() - self.logs[0].exp()).abs();
        let factor = if difference > LONG_INTERRUPTION { LONE_LONG_FACTOR } else { LONE_FACTOR };
        if self.calls > 1 { self } else { Self { error: Error::within_factor(factor), ..self } }
    }
}

/// Some durations, of which the longest and the shortest fifth are trimmed.
struct Sample {
    /// The shortest and the longest that are kept.
    bounds: [Nanos; 2],
    /// How many are trimmed at each end.
    cut: usize,
    kept: usize,
    /// Of the logarithms, for so few calls that none is trimmed.
    median: Option<f64>,
    /// Of the logarithms that have been added.
    sum: f64,
}

fn log(time: Nanos) -> f64 {
    time.as_f64().max(1.0).ln()
}

impl Sample {
    /// `durations` must not be empty.
    fn of(durations: &[Nanos]) -> Self {
        let (count, cut) = (durations.len(), durations.len() / FEW_CALLS as usize);
        let mut ordered = durations.to_vec();
        let mut nth = |rank: usize| *ordered.select_nth_unstable(rank).1;
        let median = (cut == 0).then(|| log(nth((count - 1) / 2)).midpoint(log(nth(count / 2))));
        Self { bounds: [nth(cut), nth(count - 1 - cut)], cut, kept: count - 2 * cut, median, sum: 0.0 }
    }

    /// Takes each of the durations. Returns its logarithm, or if it is trimmed that of the nearest that is kept.
    fn add(&mut self, time: Nanos) -> f64 {
        let winsorised = log(time.clamp(self.bounds[0], self.bounds[1]));
        self.sum += winsorised;
        winsorised
    }

    /// The trimmed mean of the logarithms; for few calls, their median.
    fn centre(&self) -> f64 {
        let trimmed = self.cut as f64 * (log(self.bounds[0]) + log(self.bounds[1]));
        self.median.unwrap_or((self.sum - trimmed) / self.kept as f64)
    }
}

/// The variance of an estimate, and the degrees of freedom with which it is known.
#[derive(Clone, Copy, Debug)]
struct Error {
    variance: f64,
    freedom: f64,
}

impl Error {
    fn of_trimmed_mean(winsorised: &[f64], kept: usize) -> Self {
        let mean = winsorised.iter().sum::<f64>() / winsorised.len() as f64;
        let squares: f64 = winsorised.iter().map(|value| (value - mean).powi(2)).sum();
        let freedom = kept as f64 - 1.0;
        Self { variance: squares / (kept as f64 * freedom), freedom }
    }

    /// What comes back every so many steps, such as a checkpoint, is no noise, but in the steps after the last whole period.
    fn of_mean(times: &[Nanos]) -> Self {
        let count = times.len() as f64;
        let mean = times.iter().map(|time| time.as_f64()).sum::<f64>() / count;
        let variance = times.iter().map(|time| (time.as_f64() - mean).powi(2)).sum::<f64>() / (count - 1.0);
        let at_distance = |distance: usize| {
            let squares = times.iter().zip(&times[distance..]).map(|(a, b)| (*b - *a).as_f64().powi(2));
            squares.sum::<f64>() / (2 * (times.len() - distance)) as f64
        };
        let mut periods = (2..=times.len() / 3).map(|period| (period, at_distance(period)));
        match periods.find(|&(_, within)| within * PERIODIC < variance.min(at_distance(1))) {
            Some((period, within)) => {
                let variance = (within + variance * (times.len() % period) as f64 / count) / count;
                Self { variance, freedom: count - period as f64 }
            }
            None => Self { variance: variance / count, freedom: count - 1.0 },
        }
    }

    fn within_factor(factor: f64) -> Self {
        Self { variance: (factor.ln() / Z).powi(2), freedom: f64::INFINITY }
    }

    fn scaled(self, by: f64) -> Self {
        Self { variance: self.variance * by * by, ..self }
    }

    /// Of independent errors, with the Welch-Satterthwaite degrees of freedom.
    fn sum(errors: impl IntoIterator<Item = Self>) -> Self {
        let add = |sums: (f64, f64), one: Self| (sums.0 + one.variance, sums.1 + one.variance.powi(2) / one.freedom);
        let (variance, doubt) = errors.into_iter().fold((0.0, 0.0), add);
        Self { variance, freedom: if doubt > 0.0 { variance * variance / doubt } else { f64::INFINITY } }
    }

    /// Student's t by its series in 1/freedom. The last term is fitted, to hold down to one degree of freedom.
    fn margin(self) -> f64 {
        let terms = [Z, 4.9165, 8.8348, 12.144, 12.06, 4.0, 19.13];
        terms.iter().rev().fold(0.0, |sum, term| sum / self.freedom.max(1.0) + term) * self.variance.sqrt()
    }
}
