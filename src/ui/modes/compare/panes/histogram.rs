//! The durations of a row's calls in both runs, laid over each other.

use egui::{Align, Align2, Color32, Rect, Role, Sense, Stroke, Ui, pos2, vec2};

use crate::analysis::compare::{Histograms, RUN_NAMES, Row, Verdict};
use crate::base::units;
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{named, text_in};

const LABEL_HEIGHT: f32 = 16.0;
/// The share of the panel's height that the plot takes, and its bounds in points.
const HEIGHT_SHARE: f32 = 0.26;
const HEIGHTS: (f32, f32) = (64.0, 170.0);

pub fn show(ui: &mut Ui, row: &Row, histograms: &Histograms) {
    let height = (ui.clip_rect().height() * HEIGHT_SHARE).clamp(HEIGHTS.0, HEIGHTS.1).round() + 2.0 * LABEL_HEIGHT;
    let (whole, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    let (plot, colors) = (whole.shrink2(vec2(0.0, LABEL_HEIGHT)), palette(ui));
    let in_b = match row.verdict {
        Verdict::Slower => colors.bad,
        Verdict::Faster => colors.good,
        _ => colors.accent,
    };
    let side_colors = [colors.weak, in_b];
    for (counts, color) in histograms.counts.iter().zip(side_colors) {
        bars(ui, plot, counts, color.gamma_multiply(0.62));
    }
    medians(ui, whole.with_max_y(plot.top()), row, histograms, side_colors);
    axis(ui, whole.with_min_y(plot.bottom()), histograms);

    let response = named(response, Role::Image, &format!("Duration per call of {}", row.label()));
    if let Some(pointer) = response.hover_pos() {
        let bins = histograms.counts[0].len();
        let bin = (((pointer.x - plot.left()) / plot.width() * bins as f32) as usize).min(bins - 1);
        let [from, to] = [bin, bin + 1].map(|edge| units::time(histograms.duration_at(edge as f64 / bins as f64)));
        let [a, b] = histograms.counts.each_ref().map(|counts| units::counted(counts[bin] as usize, "call"));
        response.on_hover_text_at_pointer(format!("{from} to {to}\nA: {a}\nB: {b}"));
    }
}

/// Each run's tallest bar fills the plot, so that a short run shows beside a long one.
fn bars(ui: &Ui, plot: Rect, counts: &[u32], color: Color32) {
    let (tallest, width) = (counts.iter().copied().max().unwrap_or(0) as f32, plot.width() / counts.len() as f32);
    for (bin, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
        let [left, right] = [bin, bin + 1].map(|edge| (plot.left() + edge as f32 * width).round());
        let top = plot.bottom() - (count as f32 / tallest * plot.height()).max(2.0);
        ui.painter().rect_filled(Rect::from_min_max(pos2(left, top), pos2(right - 1.0, plot.bottom())), 1.0, color);
    }
}

/// Each run's median above its place, the two pushed apart where they would overlap.
fn medians(ui: &Ui, strip: Rect, row: &Row, histograms: &Histograms, colors: [Color32; 2]) {
    let label = |side: usize| {
        let median = row.typical()[side]?;
        let text = format!("{} {}", RUN_NAMES[side], units::time(median));
        let galley = ui.painter().layout_no_wrap(text, theme::strong(11.0), colors[side]);
        let x = strip.left() + histograms.position(median) as f32 * strip.width();
        Some((Align2::CENTER_TOP.anchor_size(pos2(x, strip.top()), galley.size()), galley))
    };
    let mut labels: Vec<_> = (0..2).filter_map(label).collect();
    labels.sort_by(|a, b| a.0.center().x.total_cmp(&b.0.center().x));
    let mut needed: f32 = labels.iter().map(|label| label.0.width() + 8.0).sum::<f32>() - 8.0;
    let overlap = if let [a, b] = &labels[..] { (a.0.right() + 8.0 - b.0.left()).max(0.0) } else { 0.0 };
    let (mut free_from, mut nudge) = (strip.left(), overlap / 2.0);
    for (rect, galley) in labels {
        let left = (rect.left() - std::mem::take(&mut nudge)).min(strip.right() - needed).max(free_from);
        ui.painter().galley(pos2(left.round(), rect.top()), galley, Color32::PLACEHOLDER);
        (free_from, needed) = (left + rect.width() + 8.0, needed - rect.width() - 8.0);
    }
}

fn axis(ui: &Ui, strip: Rect, histograms: &Histograms) {
    let (painter, colors) = (ui.painter(), palette(ui));
    painter.hline(strip.x_range(), strip.top() + 0.5, Stroke::new(1.0, colors.control));
    let [from, to] = [0.0, 1.0].map(|end| units::time(histograms.duration_at(end)));
    let title = if histograms.is_logarithmic { "duration per call, log scale" } else { "duration per call" };
    for (align, text) in [(Align::Min, &*from), (Align::Center, title), (Align::Max, &to)] {
        text_in(painter, strip.translate(vec2(0.0, 1.0)), align, text, &theme::small(), colors.weak);
    }
}
