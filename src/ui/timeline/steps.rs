//! The row of steps below the ruler.

use egui::emath::GuiRounding;
use egui::{Align, FontId, Mesh, Rangef, Rect, Role, Sense, Ui, vec2};

use super::labels::INDENT;
use crate::analysis::steps::{Phase, Step};
use crate::analysis::tables::steps::{shown_number, title};
use crate::base::units;
use crate::base::zoom_index::gallop;
use crate::model::Trace;
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{line, named, text_in};
use crate::ui::state::{Action, Scale, Scene};

pub const HEIGHT: f32 = 21.0;
/// Steps that are narrower than this are drawn together.
const NARROWEST: f32 = 4.0;
/// About the width of a letter, by which texts that cannot fit are spared a layout.
const LETTER_WIDTH: f32 = 5.5;

/// Shows the steps of the selected event's process, or else of the first that has any.
pub fn show(ui: &Ui, rect: Rect, scale: &Scale, scene: &Scene<'_>, actions: &mut Vec<Action>) {
    let trace = &*scene.run.trace;
    let all = &scene.run.steps.list[..];
    let colors = palette(ui);
    let of_process = |process| {
        let rest = &all[all.partition_point(|step| step.process < process)..];
        Some(&rest[..rest.partition_point(|step| step.process == process)]).filter(|steps| !steps.is_empty())
    };
    let selected = scene.view.selected.and_then(|id| of_process(trace[trace[id].place].process));
    let Some(steps) = selected.or_else(|| of_process(all.first()?.process)) else { return };

    let names = rect.with_min_x(rect.left() + INDENT).with_max_x(scale.x.min - 8.0);
    let name = text_in(ui.painter(), names, Align::Min, "Steps", &FontId::proportional(12.0), colors.text);
    if steps.len() < all.len() {
        let room = names.with_min_x(name.right() + 8.0);
        text_in(ui.painter(), room, Align::Max, &trace.rank_label(steps[0].process), &theme::small(), colors.weak);
    }
    let strip = rect.with_min_x(scale.x.min);
    paint(ui, strip.shrink2(vec2(0.0, 2.0)), steps, scale, trace);

    let response = named(ui.interact(strip, ui.scope_id().with("steps"), Sense::CLICK), Role::Canvas, "Step row");
    let Some(time) = response.hover_pos().map(|pointer| scale.time_at(pointer.x)) else { return };
    let pointed_at = steps.get(steps.partition_point(|step| step.span.end <= time));
    let Some(step) = pointed_at.filter(|step| step.span.start <= time) else { return };
    if response.double_clicked() {
        actions.push(Action::ZoomTo(step.span));
    } else if response.clicked() {
        actions.push(Action::Measure(Some(step.span)));
    }
    response.on_hover_ui_at_pointer(|ui| {
        ui.strong(title(trace, step));
        let busy = units::percent(step.busy.share_of(step.span.duration()));
        ui.label(format!("{} · GPU busy {busy} · {}", units::exact_time(step.span.duration()), step.phase.key()));
        ui.weak("Click to measure it, double-click to zoom to it");
    });
}

fn paint(ui: &Ui, strip: Rect, steps: &[Step], scale: &Scale, trace: &Trace) {
    let colors = palette(ui);
    let painter = ui.painter_at(strip);
    let shown = scale.viewport.span();
    let mut rest = &steps[steps.partition_point(|step| step.span.end < shown.start)..];
    let mut narrow = Mesh::default();
    while let [step, later @ ..] = rest
        && step.span.start < shown.end
    {
        let x = scale.x_range(step.span).intersection(scale.x);
        let reach = scale.time_at(x.min + NARROWEST);
        let merged = gallop(later, 0, |next| next.span.end < reach);
        let right = later[..merged].last().map_or(x.max, |last| scale.x_range(last.span).max);
        rest = &later[merged..];
        let bar = Rect::from_x_y_ranges(Rangef::new(x.min, (right - 1.0).max(x.min + scale.pixel)), strip.y_range());
        let (fill, ink) =
            if step.phase == Phase::Steady { (colors.control, colors.text) } else { (colors.chrome, colors.weak) };
        if bar.width() <= 3.0 * NARROWEST {
            narrow.add_colored_rect(bar.round_to_pixels(ui.pixels_per_point()), fill);
            continue;
        }
        painter.rect_filled(bar, 2.0, fill);
        let room = bar.width() - 8.0;
        if room < 2.0 * LETTER_WIDTH {
            continue;
        }
        let texts = captions(trace, step).into_iter().filter(|text| text.chars().count() as f32 * LETTER_WIDTH <= room);
        let mut galleys = texts.map(|text| line(&painter, &text, &theme::small()));
        if let Some(galley) = galleys.find(|galley| galley.size().x <= room) {
            painter.galley(bar.left_center() + vec2(5.0, -galley.size().y / 2.0), galley, ink);
        }
    }
    painter.add(narrow);
}

/// What a step's bar can say, the longest first.
fn captions(trace: &Trace, step: &Step) -> [String; 4] {
    let title = title(trace, step);
    let time = units::time(step.span.duration());
    let phase = if step.phase == Phase::Steady { String::new() } else { format!(" · {}", step.phase.key()) };
    let number = shown_number(trace, step);
    [format!("{title} · {time}{phase}"), format!("{title} · {time}"), format!("{number} · {time}"), number]
}
