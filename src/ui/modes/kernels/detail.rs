//! One counter: what it means, and a plot of it over launches or over the units that counted it.

use std::sync::Arc;

use egui::{Margin, RichText, Ui};

use super::color_of;
use crate::analysis::kernels::matrix::place;
use crate::analysis::kernels::measure::Measure;
use crate::analysis::kernels::measured::Spread;
use crate::base::jobs::Cached;
use crate::base::units;
use crate::model::SubjectId;
use crate::ui::kit::plots::{Bars, Plot};
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{Icon, from_right, icon_button, placeholder, segmented, toggle};
use crate::ui::state::{OpenRun, Scene};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Over {
    #[default]
    All,
    /// The measurements with the selected row's name.
    SameName,
    /// The SMs, channels or CPUs of the selected row's first measurement.
    Units,
}

struct Bar {
    subject: SubjectId,
    unit_index: Option<u32>,
    value: Option<f64>,
}

struct Values {
    bars: Vec<Bar>,
    spread: Option<Spread>,
}

#[derive(Default)]
pub struct Detail {
    over: Over,
    values: Cached<(Measure, Over, Option<SubjectId>), Values>,
}

impl Detail {
    /// Returns whether the user closed the plot.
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
        let choices = [(Over::All, "All"), (Over::SameName, "This name"), (Over::Units, "By unit")];
        let choices = &choices[..1 + usize::from(first.is_some()) + usize::from(has_units)];
        let over = if choices.iter().any(|choice| choice.0 == self.over) { self.over } else { Over::All };
        let frame = egui::Frame::new().inner_margin(Margin::symmetric(14, 8));
        let shown = frame.show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            let is_closed =
                ui.horizontal(|ui| from_right(ui, |ui| self.heading(ui, scene, measure, choices, pinned))).inner;
            let title = measure.title(trace);
            let about: Vec<String> =
                measure.description(trace).into_iter().filter(|it| !title.starts_with(it)).collect();
            if !about.is_empty() {
                ui.label(RichText::new(about.join(" · ")).size(11.5).color(palette(ui).weak));
            }
            ui.add_space(3.0);
            let run = Arc::clone(scene.run);
            let key = (measure, over, if over == Over::All { None } else { first });
            match self.values.get(&scene.services.jobs, &key, move |_| Ok(Values::new(&run, key))) {
                Some(values) if values.spread.is_some() => values.show(ui, scene.run, measure, selected),
                _ => placeholder(ui, "This counter has no numbers to plot"),
            }
            is_closed
        });
        shown.inner
    }

    /// Fills a right-to-left layout. Returns whether the user closed the plot.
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
            if is_pinned {
                pinned.push(measure);
            }
            ui.ctx().request_repaint();
        }
        if choices.len() > 1 && segmented(ui, &mut self.over, choices) || is_closed {
            ui.ctx().request_repaint();
        }
        let title = RichText::new(measure.title(&scene.run.trace)).font(theme::strong(12.5));
        ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
            ui.add(egui::Label::new(title).truncate())
        });
        is_closed
    }
}

impl Values {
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
        let plot = Plot {
            name: &caption,
            height: ui.available_height().min(480.0),
            x_labels: vec![(0.5, caption.clone())],
            y_labels: vec![(0.0, unit.format(low)), (1.0, unit.format(high))],
            ..Plot::default()
        }
        .show(ui);
        let height = |value: f64| (value - low) / (high - low);
        let layers = |index: usize| {
            let bar = &self.bars[index];
            let Some(value) = bar.value else { return Vec::new() };
            let is_highlighted = selected.is_empty() || selected.binary_search(&bar.subject).is_ok();
            let color = color_of(run, &trace.counters[bar.subject]);
            vec![(height(value), color.gamma_multiply(if is_highlighted { 1.0 } else { 0.4 }))]
        };
        let magnitude = |index: usize| self.bars[index].value.map_or(-1.0, f64::abs);
        let bars =
            Bars { count: self.bars.len(), base: height(0.0), selected: None, magnitude: &magnitude, layers: &layers };
        if let Some(bar) = plot.bars(&bars).map(|index| &self.bars[index]) {
            let subject = &trace.counters[bar.subject];
            let which = bar.unit_index.map_or_else(|| place(trace, subject), |index| format!("Unit {index}"));
            let value = bar.value.map_or_else(|| "Not measured".to_owned(), |value| unit.format(value));
            plot.tooltip(format!("{value}\n{} #{}\n{which}", trace.short_name(subject.name), subject.number).trim());
        }
    }
}
