//! The Steps pane: time, GPU busy and idle for each instance of a repeating range, as a table and a plot.

use egui::{Align, Rect, Role, Sense, Ui, UiBuilder, pos2, vec2};

use crate::analysis::tables::steps::{self, StepsTable};
use crate::analysis::time::steps::Step;
use crate::base::{Nanos, Span, units};
use crate::ui::kit::colors;
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{named, placeholder, swatch, text_in};
use crate::ui::state::{Action, Scene};
use crate::ui::table::controls;
use crate::ui::table::pane::{TablePane, go_to};
use crate::ui::table::view::{Look, TableView};

/// The plot gets what the table leaves, and at least the rest of this share.
const TABLE_SHARE: f32 = 0.65;

pub struct StepsPane(TablePane);

impl Default for StepsPane {
    fn default() -> Self {
        Self(TablePane::new(&steps::SPEC, TableView::default()))
    }
}

impl StepsPane {
    /// Of the whole run, as a click on a step changes the visible range.
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene<'_>, actions: &mut Vec<Action>) {
        let pane = &mut self.0;
        let Some(prepared) = pane.prepare(scene, Span::ALL) else { return placeholder(ui, &pane.status()) };
        controls::toolbar(ui, |ui| pane.toolbar(ui, scene, &prepared, actions, |_| {}));
        let table = prepared.arranged.table();
        let Some(StepsTable { rows: steps, .. }) = table.downcast().filter(|_| !table.is_empty()) else {
            return placeholder(ui, pane.spec.when_empty);
        };
        let rect = ui.available_rect_before_wrap();
        let width = prepared.arranged.width(ui).min(rect.width() * TABLE_SHARE);
        let (left, right) = rect.split_left_right_at_x(rect.left() + width);
        pane.grid(&mut ui.new_child(UiBuilder::new().max_rect(left)), scene, &prepared, Look::default(), actions);
        let clicked = show_plot(ui, scene, right.shrink2(vec2(16.0, 8.0)), steps, prepared.selected);
        if let Some(target) = clicked.and_then(|row| table.target(row)) {
            actions.extend(go_to(target));
        }
        ui.advance_cursor_after_rect(rect);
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
        steps::title(&scene.run.trace, &step),
        units::time(step.span.duration()),
        units::time(step.idle())
    );
    hovered.filter(|_| response.on_hover_text_at_pointer(text).clicked())
}
