//! One counter: what it means, and a plot of it over launches or over the units that counted it.

use std::sync::Arc;

use egui::{Margin, Rect, RichText, Ui};

use super::{cells, color_of};
use crate::analysis::kernels::counter_table::Measure;
use crate::analysis::kernels::measured::Spread;
use crate::base::jobs::Cached;
use crate::base::units;
use crate::model::SubjectId;
use crate::ui::kit::plots::Frame;
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{Icon, from_right, icon_button, placeholder, segmented, toggle};
use crate::ui::state::{OpenRun, Scene};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Over {
    #[default]
    All,
    /// The measurements with the selected row's name.
    Namesakes,
    /// The SMs, channels or CPUs of the selected row's first measurement.
    Units,
}

struct Bar {
    subject: SubjectId,
    unit_index: Option<u32>,
    value: Option<f64>,
}

struct Plot {
    bars: Vec<Bar>,
    spread: Option<Spread>,
}

#[derive(Default)]
pub struct Detail {
    over: Over,
    plot: Cached<(Measure, Over, Option<SubjectId>), Plot>,
}

impl Detail {
    /// Returns whether the user closed it.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &Scene<'_>,
        measure: Measure,
        selected: &[SubjectId],
        pinned: &mut Vec<Measure>,
    ) -> bool {
        let (trace, first) = (&scene.run.trace, selected.first().copied());
        let has_units = matches!((measure, first), (Measure::Counter(it), Some(id)) if !trace.counters[it].instances(id).is_empty());
        let choices = [(Over::All, "All"), (Over::Namesakes, "This name"), (Over::Units, "By unit")];
        let choices = &choices[..1 + usize::from(first.is_some()) + usize::from(has_units)];
        let over = if choices.iter().any(|choice| choice.0 == self.over) { self.over } else { Over::All };
        let frame = egui::Frame::new().inner_margin(Margin::symmetric(14, 8));
        let shown = frame.show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            let is_closed =
                ui.horizontal(|ui| from_right(ui, |ui| self.heading(ui, scene, measure, choices, pinned))).inner;
            let title = cells::title(trace, measure);
            let about: Vec<String> =
                cells::description(trace, measure).into_iter().filter(|it| !title.starts_with(it)).collect();
            if !about.is_empty() {
                ui.label(RichText::new(about.join(" · ")).size(11.5).color(palette(ui).weak));
            }
            ui.add_space(3.0);
            let (run, key) = (Arc::clone(scene.run), (measure, over, first.filter(|_| over != Over::All)));
            match self.plot.get(&scene.services.jobs, &key, move |_| Ok(Plot::new(&run, key))) {
                Some(plot) if plot.spread.is_some() => plot.show(ui, scene.run, measure, selected),
                _ => placeholder(ui, "It has no numbers to plot"),
            }
            is_closed
        });
        shown.inner
    }

    /// For a right-to-left layout.
    fn heading(
        &mut self,
        ui: &mut Ui,
        scene: &Scene<'_>,
        measure: Measure,
        choices: &[(Over, &str)],
        pinned: &mut Vec<Measure>,
    ) -> bool {
        let is_closed = icon_button(ui, Icon::Close, "Close the plot").clicked();
        let mut is_pinned = pinned.contains(&measure);
        if toggle(ui, &mut is_pinned, "Pin").on_hover_text("Keep it first, whatever is searched for").changed() {
            pinned.retain(|&other| other != measure);
            pinned.extend(is_pinned.then_some(measure));
            ui.ctx().request_repaint();
        }
        if choices.len() > 1 && segmented(ui, &mut self.over, choices) || is_closed {
            ui.ctx().request_repaint();
        }
        let title = RichText::new(cells::title(&scene.run.trace, measure)).font(theme::strong(12.5));
        ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
            ui.add(egui::Label::new(title).truncate())
        });
        is_closed
    }
}

impl Plot {
    fn new(run: &OpenRun, (measure, over, first): (Measure, Over, Option<SubjectId>)) -> Self {
        let (trace, counters) = (&run.trace, &run.trace.counters);
        let bars: Vec<Bar> = match (measure, over, first) {
            (Measure::Counter(counter), Over::Units, Some(subject)) => (counters[counter].instances(subject).iter())
                .map(|&(index, value)| Bar { subject, unit_index: Some(index), value: Some(value) })
                .collect(),
            _ => (counters.subject_ids().filter(|&id| first.is_none_or(|it| counters[it].name == counters[id].name)))
                .map(|subject| Bar { subject, unit_index: None, value: measure.value(trace, subject) })
                .collect(),
        };
        Self { spread: Spread::of(bars.iter().filter_map(|bar| bar.value)), bars }
    }

    fn show(&self, ui: &mut Ui, run: &OpenRun, measure: Measure, selected: &[SubjectId]) {
        let Some(spread) = self.spread else { return };
        let (trace, unit) = (&run.trace, measure.unit(&run.trace));
        let [min, mean, max] = [spread.min, spread.mean, spread.max].map(|value| unit.format(value));
        let count = units::counted(self.bars.iter().filter(|bar| bar.value.is_some()).count(), "value");
        let caption = format!("{count}: min {min}, mean {mean}, max {max}");
        let (low, high) = (spread.min.min(0.0), if spread.max > 0.0 { spread.max } else { 1.0 });
        let gutter = 6.5 * unit.format(high).chars().count() as f32 + 12.0;
        let frame = Frame::new(ui, &caption, ui.available_height().min(480.0), gutter);
        let height = |value: f64| (value - low) / (high - low);
        frame.level(0.0, &unit.format(low));
        frame.level(1.0, &unit.format(high));
        frame.tick(0.5, &caption);
        // Where bars outnumber the pixels, each pixel shows its tallest.
        let per_slot = self.bars.len().div_ceil((frame.area.width() as usize).max(1));
        let slots: Vec<&Bar> = self.bars.chunks(per_slot).filter_map(tallest).collect();
        let slot = 1.0 / slots.len() as f64;
        let hovered = frame.hovered_x().and_then(|x| slots.get((x / slot) as usize).copied());
        for (index, bar) in slots.iter().enumerate() {
            let Some(value) = bar.value else { continue };
            let [left, right] = [index, index + 1].map(|edge| edge as f64 * slot);
            let rect = Rect::from_two_pos(frame.at(left, height(0.0)), frame.at(right, height(value)));
            let gap = if rect.width() > 4.0 { (rect.width() * 0.1).max((rect.width() - 64.0) / 2.0) } else { 0.0 };
            let is_highlighted = selected.is_empty() || selected.binary_search(&bar.subject).is_ok();
            let color = color_of(run, &trace.counters[bar.subject]);
            let rect = rect.shrink2(egui::vec2(gap, 0.0)).with_min_y(rect.top().min(rect.bottom() - 1.0));
            frame.painter.rect_filled(rect, gap.min(2.0), color.gamma_multiply(if is_highlighted { 1.0 } else { 0.4 }));
        }
        if let Some(bar) = hovered {
            let subject = &trace.counters[bar.subject];
            let which = bar.unit_index.map_or_else(|| cells::place(trace, subject), |index| format!("Unit {index}"));
            let (name, value) = (trace.short_name(subject.name), bar.value.map(|value| unit.format(value)));
            let value = value.unwrap_or_else(|| "Not measured".to_owned());
            frame.response.on_hover_text_at_pointer(format!("{value}\n{name} #{}\n{which}", subject.number).trim());
        }
    }
}

fn tallest(bars: &[Bar]) -> Option<&Bar> {
    let size = |bar: &Bar| bar.value.map_or(-1.0, f64::abs);
    bars.iter().max_by(|a, b| size(a).total_cmp(&size(b)))
}
