//! The durations of a row's calls in both runs, laid over each other.

use egui::Ui;

use crate::analysis::compare::{Histograms, RUN_NAMES, Row, Verdict};
use crate::base::units;
use crate::ui::kit::plots::{Bars, Plot};
use crate::ui::kit::theme::palette;

/// The height of the labels above and below the plot, together.
const LABELS_HEIGHT: f32 = 32.0;
/// The share of the panel's height that the plot takes, and its bounds in points.
const HEIGHT_SHARE: f32 = 0.26;
const HEIGHTS: (f32, f32) = (64.0, 170.0);

pub fn show(ui: &mut Ui, row: &Row, histograms: &Histograms) {
    let colors = palette(ui);
    let in_b = match row.verdict {
        Verdict::Slower => colors.bad,
        Verdict::Faster => colors.good,
        _ => colors.accent,
    };
    let side_colors = [colors.weak, in_b];
    let median = |side: usize| {
        let median = row.typical()[side]?;
        Some((histograms.position(median), format!("{} {}", RUN_NAMES[side], units::time(median)), side_colors[side]))
    };
    let duration_at = |position: f64| units::time(histograms.duration_at(position));
    let title = if histograms.is_logarithmic { "duration per call, log scale" } else { "duration per call" };
    let plot = Plot {
        name: &format!("Duration per call of {}", row.label()),
        height: (ui.clip_rect().height() * HEIGHT_SHARE).clamp(HEIGHTS.0, HEIGHTS.1).round() + LABELS_HEIGHT,
        x_labels: vec![(0.0, duration_at(0.0)), (0.5, title.to_owned()), (1.0, duration_at(1.0))],
        markers: (0..2).filter_map(median).collect(),
        ..Plot::default()
    }
    .show(ui);

    // Each run's tallest bar fills the plot, so that a short run shows beside a long one.
    let counts = &histograms.counts;
    let tallest = counts.each_ref().map(|counts| f64::from(counts.iter().copied().max().unwrap_or(0)));
    let layers = |bin: usize| {
        let sides = (0..2).filter(|&side| counts[side][bin] > 0);
        let layer =
            |side: usize| (f64::from(counts[side][bin]) / tallest[side], side_colors[side].gamma_multiply(0.62));
        sides.map(layer).collect()
    };
    let magnitude = |bin: usize| f64::from(counts[0][bin]) + f64::from(counts[1][bin]);
    let bins = counts[0].len();
    if let Some(bin) =
        plot.bars(&Bars { count: bins, base: 0.0, selected: None, magnitude: &magnitude, layers: &layers })
    {
        let [from, to] = [bin, bin + 1].map(|edge| duration_at(edge as f64 / bins as f64));
        let [a, b] = counts.each_ref().map(|counts| units::counted(counts[bin] as usize, "call"));
        plot.tooltip(&format!("{from} to {to}\nA: {a}\nB: {b}"));
    }
}
