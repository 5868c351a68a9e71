//! The Steps pane: time, GPU busy and idle for each instance of a repeating range, as a table and a plot.

use std::sync::Arc;

use egui::{Align, ComboBox, Rect, Role, Sense, Ui, UiBuilder, pos2, vec2};

use crate::analysis::event_facts;
use crate::analysis::time::steps::{self, Repeating, Step};
use crate::base::jobs::Cached;
use crate::base::{Nanos, units};
use crate::ui::kit::colors;
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{from_right, named, placeholder, swatch, text_in};
use crate::ui::modes::inspector;
use crate::ui::state::{Action, Scene};
use crate::ui::table::controls;
use crate::ui::table::grid::{Cell, Column, Contents, Exact, Grid, Sort};

/// So many of the repeating ranges are offered.
const MAX_CHOICES: usize = 200;

/// A generation of the steps, a filter and a sort.
type OrderKey = (u64, String, Option<Sort>);

#[derive(Default)]
pub struct StepsPane {
    grid: Grid,
    filter: String,
    chosen: usize,
    candidates: Cached<(), Vec<Repeating>>,
    steps: Cached<usize, Vec<Step>>,
    /// The order of the rows.
    order: Option<(OrderKey, Vec<usize>)>,
}

impl StepsPane {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        let run = Arc::clone(scene.run);
        if run.trace.loaded.is_some_and(|loaded| !loaded.has_all_ranges) {
            return placeholder(
                ui,
                "Only part of the run fits in memory, and it has too many ranges to number its steps.",
            );
        }
        let Some(candidates) =
            self.candidates.get(&scene.services.jobs, &(), move |_| Ok(steps::candidates(&run.trace, &run.gpu_ranges)))
        else {
            return placeholder(ui, &self.candidates.status());
        };
        if candidates.is_empty() {
            return placeholder(
                ui,
                "No range repeats in this run. Mark each step of the program with a range, such as NVTX's.",
            );
        }
        let (run, all, chosen) = (Arc::clone(scene.run), Arc::clone(&candidates), self.chosen);
        let find = move |_: &_| {
            let mut steps = steps::steps(&run.trace, &run.gpu_ranges, &all[chosen]);
            steps.retain(|step| step.is_loaded(&run.trace));
            Ok(steps)
        };
        let Some(steps) = self.steps.get(&scene.services.jobs, &chosen, find) else {
            return placeholder(ui, &self.steps.status());
        };

        let several = steps.first().zip(steps.last()).is_some_and(|(first, last)| first.process != last.process);
        let columns = columns();
        let columns = &columns[..columns.len() - usize::from(!several)];
        let key = (self.steps.generation(), self.filter.clone(), self.grid.sort.clone());
        let order = match self.order.take() {
            Some((old_key, order)) if old_key == key => order,
            _ => self.grid.arrange(columns, steps.len(), &self.filter, |row, column| cell(scene, &steps[row], column)),
        };
        let current = steps.iter().position(|step| Some(step.range) == scene.view.selected);
        let cell = |row: usize, column| cell(scene, &steps[order[row]], column);
        let contents = Contents {
            columns,
            rows: order.len(),
            selected: order.iter().position(|&step| Some(step) == current),
            cell: &cell,
        };
        controls::toolbar(ui, |ui| {
            self.choose(ui, &candidates);
            let mut times: Vec<Nanos> = steps.iter().map(|step| step.span.duration()).collect();
            let median = crate::analysis::time::summary::Stats::of(&mut times).median.unwrap_or_default();
            ui.weak(format!("{} · median {}", units::counted(steps.len(), "step"), units::time(median)));
            from_right(ui, |ui| controls::copy_and_filter(ui, &contents, &mut self.filter));
        });
        let rect = ui.available_rect_before_wrap();
        let table_width = (columns.iter().map(|column| column.width).sum::<f32>() + 20.0).min(rect.width() * 0.65);
        let (table, plot) = rect.split_left_right_at_x(rect.left() + table_width);
        let in_table = self.grid.show(&mut ui.new_child(UiBuilder::new().max_rect(table)), "steps", &contents).chosen;
        let in_plot = show_plot(ui, scene, plot.shrink2(vec2(16.0, 8.0)), &steps, current);
        in_plot
            .and_then(|step| order.iter().position(|&other| other == step))
            .into_iter()
            .for_each(|row| self.grid.reveal(row));
        if let Some(step) = in_table.map(|row| order[row]).or(in_plot).map(|index| steps[index]) {
            actions.extend([Action::Select(Some(step.range)), Action::ZoomTo(step.span)]);
        }
        ui.advance_cursor_after_rect(rect);
        self.order = Some((key, order));
    }

    fn choose(&mut self, ui: &mut Ui, candidates: &[Repeating]) {
        let short = |candidate: &Repeating| candidate.name.chars().take(48).collect::<String>();
        let label = ui.label("A step is");
        let menu =
            ComboBox::from_id_salt("step range").selected_text(short(&candidates[self.chosen])).show_ui(ui, |ui| {
                for (index, candidate) in candidates.iter().enumerate().take(MAX_CHOICES) {
                    ui.selectable_value(
                        &mut self.chosen,
                        index,
                        format!("{} ({}×)", short(candidate), units::count(candidate.ranges.len() as u64)),
                    );
                }
            });
        menu.response.labelled_by(label.id);
    }
}

fn columns() -> [Column; 7] {
    [
        Column::text("Step", 120.0),
        Column::time("Time").help("From the step's first GPU work to the next step's"),
        Column::time("Busy"),
        Column::time("Idle"),
        Column::number("GPU busy", 84.0, "%"),
        Column::time("On host").help("The range's own time. The host runs ahead, so it can be far shorter"),
        Column::text("Process", 130.0),
    ]
}

/// As the timeline has it, with a number of its own if the program gave it none.
fn name(scene: &Scene<'_>, step: &Step) -> String {
    let title = event_facts::title(&scene.run.trace, &scene.run.trace[step.range]);
    if steps::family(&title) == title { format!("{title} #{}", step.number) } else { title }
}

fn cell(scene: &Scene<'_>, step: &Step, column: usize) -> Cell {
    match column {
        0 => Cell::number(name(scene, step), Exact::Whole(step.number.into())),
        1 => Cell::time(step.span.duration()),
        2 => Cell::time(step.busy),
        3 => Cell::time(step.idle()),
        4 => Cell::share(step.busy.share_of(step.span.duration())),
        5 => Cell::time(scene.run.trace[step.range].duration),
        _ => Cell::text(scene.run.trace[step.process].label()),
    }
}

/// A bar a step, busy below idle; where steps outnumber pixels, the longest of each group. Returns the clicked step.
fn show_plot(ui: &Ui, scene: &Scene<'_>, rect: Rect, steps: &[Step], current: Option<usize>) -> Option<usize> {
    let (colors, painter) = (palette(ui), ui.painter_at(rect.expand(2.0)));
    let idle_color = colors.weak.gamma_multiply(0.45);
    let longest = steps.iter().map(|step| step.span.duration()).max()?;
    let (legend, area) = rect.split_top_bottom_at_y(rect.top() + 20.0);
    text_in(&painter, legend, Align::Min, &format!("Longest {}", units::time(longest)), &theme::small(), colors.weak);
    let mut right = legend.right();
    for (label, color) in [("Idle", idle_color), ("GPU busy", colors::KERNEL)] {
        right =
            text_in(&painter, legend.with_max_x(right), Align::Max, label, &theme::small(), colors.weak).left() - 26.0;
        swatch(&painter, pos2(right + 16.0, legend.center().y), color);
    }
    let response =
        named(ui.interact(area, ui.scope_id().with("steps plot"), Sense::CLICK), Role::Figure, "Time of each step");
    let per_bar = steps.len().div_ceil((area.width() / 2.0).max(1.0) as usize);
    let width = (area.width() / steps.len().div_ceil(per_bar) as f32).min(56.0);
    let mut hovered = None;
    for (bar, group) in steps.chunks(per_bar).enumerate() {
        let (offset, step) = group.iter().enumerate().max_by_key(|(_, step)| step.span.duration())?;
        let column = Rect::from_min_size(area.min + vec2(bar as f32 * width, 0.0), vec2(width, area.height()));
        hovered = hovered
            .or(response.hover_pos().is_some_and(|pointer| column.contains(pointer)).then_some(bar * per_bar + offset));
        if current.is_some_and(|current| current / per_bar == bar) || hovered == Some(bar * per_bar + offset) {
            painter.rect_filled(column, 2.0, colors.selection);
        }
        let column = column.shrink2(vec2((width * 0.12).min(6.0), 0.0));
        let y = |time: Nanos| area.bottom() - time.share_of(longest) as f32 * area.height();
        painter.rect_filled(column.with_min_y(y(step.span.duration())).with_max_y(y(step.busy)), 0.0, idle_color);
        painter.rect_filled(column.with_min_y(y(step.busy)), 0.0, colors::KERNEL);
    }
    let step = steps[hovered?];
    let text = format!(
        "{}: {}, of which {} idle",
        name(scene, &step),
        units::time(step.span.duration()),
        units::time(step.idle())
    );
    hovered.filter(|_| response.on_hover_text_at_pointer(text).clicked())
}
