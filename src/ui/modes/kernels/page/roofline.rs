//! The roofline chart, on logarithmic axes.

use egui::{Align2, RichText, Ui, vec2};

use super::collect::{Topic, hint};
use super::facts::Facts;
use crate::analysis::kernels::roofline::Point;
use crate::base::units;
use crate::model::{Kind, NameId, Precision};
use crate::ui::kit::plots::Plot;
use crate::ui::kit::theme::palette;
use crate::ui::state::OpenRun;

const RATES: [&str; 6] = ["FLOP/s", "kFLOP/s", "MFLOP/s", "GFLOP/s", "TFLOP/s", "PFLOP/s"];
const MAX_LABELS: i32 = 5;

/// A logarithmic axis between two whole powers of ten.
#[derive(Clone, Copy)]
struct Axis(i32, i32);

impl Axis {
    fn around(values: impl Iterator<Item = f64> + Clone) -> Self {
        let powers = values.map(f64::log10);
        let (low, high) = (powers.clone().fold(f64::MAX, f64::min), powers.fold(f64::MIN, f64::max));
        Self((low - 0.2).floor() as i32, (high + 0.2).ceil() as i32)
    }

    fn share(self, value: f64) -> f64 {
        (value.log10() - f64::from(self.0)) / f64::from(self.1 - self.0)
    }

    fn ticks(self) -> impl Iterator<Item = f64> {
        let step = (self.1 - self.0) / MAX_LABELS + 1;
        (self.0..=self.1).step_by(step as usize).map(|power| 10f64.powi(power))
    }
}

/// Returns the kernel whose point was clicked.
pub fn show(ui: &mut Ui, facts: &Facts, run: &OpenRun) -> Option<NameId> {
    if facts.points.is_empty() {
        hint(ui, facts, "Floating-point work and memory traffic", Topic::Roofline);
        return None;
    }
    let colors = palette(ui);
    let others = facts.points.iter().filter(|point| point.name != facts.name);
    let points: Vec<&Point> = others.chain(&facts.point).collect();
    let is_used = |precision| precision == Precision::Single || points.iter().any(|it| it.precision == precision);
    let roofs: Vec<_> = facts.roofs.flops_per_second.iter().filter(|roof| is_used(roof.0)).collect();
    let ridges = roofs.iter().filter_map(|roof| Some(roof.1 / facts.roofs.bytes_per_second?));
    let across = Axis::around(facts.points.iter().chain(&facts.point).map(|it| it.flops_per_byte).chain(ridges));
    let rates = facts.points.iter().chain(&facts.point).map(|point| point.flops_per_second);
    let up = Axis::around(rates.chain(roofs.iter().map(|roof| roof.1)));

    let rate_label = |rate| units::scaled(rate, &RATES).replace(".00 ", " ").replace(".0 ", " ");
    let plot = Plot {
        name: "Roofline chart",
        height: 160.0,
        x_labels: across.ticks().map(|intensity| (across.share(intensity), intensity_label(intensity))).collect(),
        y_labels: up.ticks().map(|rate| (up.share(rate), rate_label(rate))).collect(),
        ..Plot::default()
    }
    .show(ui);
    let place = |intensity, rate| (across.share(intensity), up.share(rate));
    let [left, right] = [across.0, across.1].map(|power| 10f64.powi(power));
    for (index, &&(precision, peak)) in roofs.iter().enumerate() {
        let corners = match facts.roofs.bytes_per_second {
            Some(bandwidth) => vec![place(left, left * bandwidth), place(peak / bandwidth, peak), place(right, peak)],
            None => vec![place(left, peak), place(right, peak)],
        };
        plot.line(corners, colors.weak);
        // The labels go above, below and beside, since roofs can lie closer than a label is tall.
        let offset = vec2(-34.0 * (index / 2) as f32, if index == 0 { -14.0 } else { 1.0 });
        plot.text(place(right, peak), offset, Align2::RIGHT_TOP, precision.label());
    }
    let position = |point: &&Point| place(point.flops_per_byte, point.flops_per_second);
    for point in &points {
        let (radius, rim) = if point.name == facts.name { (5.5, colors.text) } else { (4.0, colors.panel) };
        plot.point(position(point), radius, run.colors.of_name(Kind::Kernel, point.name), rim);
    }
    let caption = facts.point.as_ref().map_or_else(
        || "Across: FLOP/byte. This kernel has no point, as it has no floating-point work.".to_owned(),
        |point| describe(point, facts),
    );
    ui.label(RichText::new(caption).small().color(colors.weak));

    let point = points[plot.hovered_point(points.iter().map(position))?];
    let text = format!("{}\n{}", run.trace.short_name(point.name), describe(point, facts));
    plot.tooltip(&text).clicked().then_some(point.name)
}

fn intensity_label(power_of_ten: f64) -> String {
    if power_of_ten < 1.0 {
        format!("{power_of_ten:.*}", -power_of_ten.log10().round() as usize)
    } else {
        units::number(power_of_ten)
    }
}

fn describe(point: &Point, facts: &Facts) -> String {
    let (rate, intensity) = (units::scaled(point.flops_per_second, &RATES), units::number(point.flops_per_byte));
    let share =
        facts.roofs.above(point).map(|roof| format!(", {} of its roof", units::percent(point.flops_per_second / roof)));
    format!("{rate} in {} at {intensity} FLOP/byte{}.", point.precision.label(), share.unwrap_or_default())
}
