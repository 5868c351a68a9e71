//! The check for CI: has B become slower than A by more than a limit?

use serde::Serialize;

use super::{Comparison, Row, Verdict, words};
use crate::base::{Nanos, units};
use crate::model::Kind;

/// A row below this share of GPU time in both runs cannot fail a build.
const SMALLEST_SHARE: f64 = 0.01;

/// One reason to fail.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Trip {
    /// The row's full name; `None` for GPU time as a whole.
    pub name: Option<String>,
    /// `None` if A had no GPU time to grow from.
    pub change: Option<f64>,
    pub message: String,
}

impl Comparison {
    /// The kernels and copies that are slower and take a noticeable part of GPU time, the costliest first.
    pub fn regressions(&self) -> impl Iterator<Item = &Row> {
        let whole = self.total(Kind::is_gpu_work);
        let matters = move |row: &Row| {
            let mut groups = row.groups.iter().zip(whole).filter_map(|(group, whole)| Some((group.as_ref()?, whole)));
            groups.any(|(group, whole)| group.stats.total.share_of(whole) >= SMALLEST_SHARE)
        };
        self.rows.iter().filter(move |row| row.verdict == Verdict::Slower && row.kind.is_gpu_work() && matters(row))
    }

    /// What is slower by more than `limit`, a share. Empty if B passes.
    pub fn trips(&self, limit: f64) -> Vec<Trip> {
        let of_row = |row: &Row| {
            let (estimate, basis) = row.estimate.filter(|(estimate, _)| estimate.change() > limit)?;
            let (change, unit) = (words::change(estimate.change()), words::unit_of(basis));
            let message = format!("{} is slower: {change} {unit}", row.label());
            Some(Trip { name: Some(row.name().to_owned()), change: Some(estimate.change()), message })
        };
        self.regressions().filter_map(of_row).chain(self.growth(limit)).collect()
    }

    fn growth(&self, limit: f64) -> Option<Trip> {
        let [a, b] = self.time(Kind::is_gpu_work);
        let change = (a > Nanos::ZERO).then(|| (b - a).share_of(a));
        let by = change.map(|change| format!(" ({})", words::change(change))).unwrap_or_default();
        let subject = if self.steps.is_some() { "GPU time per step" } else { "GPU time" };
        let message = format!("{subject} grew from {} to {}{by}", units::time(a), units::time(b));
        change.map_or(b > a, |change| change > limit).then_some(Trip { name: None, change, message })
    }
}
