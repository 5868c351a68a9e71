//! The whole run in a strip: activity, the time range on show, and ticks where the highlighted events are.

use egui::{Align, Mesh, Rect, Role, Sense, Stroke, StrokeKind, Ui, pos2, vec2};

use crate::base::{Span, units};
use crate::ui::kit::colors;
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{named, text_in};
use crate::ui::state::{Action, Scale, Scene, Viewport};

pub const HEIGHT: f32 = 46.0;
const BAR_STEP: f32 = 3.0;

/// The part of `rect` left of `labels_end` holds the run's key figures.
pub fn show(ui: &Ui, rect: Rect, labels_end: f32, scene: &Scene<'_>, actions: &mut Vec<Action>) {
    let trace = &scene.run.trace;
    let colors = palette(ui);
    let painter = ui.painter_at(rect);
    let first = format!("{} · {}", units::time(trace.span.duration()), units::counted(trace.len(), "event"));
    let second = scene
        .run
        .utilisation
        .all
        .busy_share()
        .map_or("No GPU work".to_owned(), |busy| format!("GPU busy {}", units::percent(busy)));
    for (line, text) in [first, second].iter().enumerate() {
        let place = Rect::from_min_size(
            rect.min + vec2(14.0, 8.0 + 15.0 * line as f32),
            vec2(labels_end - rect.left() - 18.0, 15.0),
        );
        text_in(&painter, place, Align::Min, text, &theme::small(), colors.weak);
    }

    let strip = Rect::from_min_max(pos2(labels_end, rect.top() + 6.0), rect.max - vec2(8.0, 6.0));
    let scale = Scale::new(Viewport::exactly(trace.span), strip.x_range(), 1.0 / BAR_STEP);
    let mut mesh = Mesh::default();
    let ranges = || scale.edges.windows(2).map(|edges| Span::new(edges[0], edges[1]));
    let mut shares = vec![0.0; scale.columns()];
    scene.run.activity.for_each_cell(&scale.edges, |cell| {
        shares[cell.columns.clone()].fill(scale.share(&cell.columns, cell.covered));
    });
    // The busiest stretch fills the strip, so that a run that is mostly idle still has a shape.
    let busiest = shares.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    for (column, (range, share)) in ranges().zip(shares).enumerate() {
        let share = share / busiest;
        let left = scale.x_of_column(column).round();
        let (height, strength) = if share > 0.0 { (3.0 + share * (strip.height() - 9.0), 0.7) } else { (1.0, 0.35) };
        let bar = Rect::from_min_max(pos2(left, strip.bottom() - 2.0 - height), pos2(left + 2.0, strip.bottom() - 2.0));
        mesh.add_colored_rect(bar, colors::KERNEL.gamma_multiply(strength));
        if scene.highlighted.is_some_and(|highlighted| highlighted.starts_in(trace, range)) {
            mesh.add_colored_rect(Rect::from_min_size(pos2(left, strip.top() - 3.0), vec2(2.0, 6.0)), colors.warning);
        }
    }
    painter.add(mesh);

    let shown = scene.view.viewport.span().clamped(trace.span);
    let (left, right) = (scale.x_of(shown.start), scale.x_of(shown.end));
    let thumb = Rect::from_center_size(
        pos2(left.midpoint(right), strip.center().y),
        vec2((right - left).max(5.0), strip.height()),
    );
    painter.rect(thumb, 3.0, colors.accent.gamma_multiply(0.14), Stroke::new(1.2, colors.accent), StrokeKind::Middle);

    let response =
        named(ui.interact(strip, ui.scope_id().with("minimap"), Sense::CLICK | Sense::DRAG), Role::Slider, "Minimap");
    let Some(pointer) = response.interact_pointer_pos() else { return };
    let viewport = scene.view.viewport;
    if response.double_clicked() {
        actions.push(Action::ZoomTo(trace.span));
    } else if response.dragged() && thumb.expand(3.0).x_range().contains(pointer.x - response.drag_delta().x) {
        actions.push(Action::Move(
            viewport.shifted(scale.time_at(pointer.x) - scale.time_at(pointer.x - response.drag_delta().x)),
        ));
    } else if response.clicked() || response.dragged() {
        actions.push(Action::Move(viewport.centered_on(scale.time_at(pointer.x))));
    }
}
