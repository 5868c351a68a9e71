//! The names of groups and tracks at the left, and what clicking and dragging them does.

use egui::{Align, CursorIcon, Rect, Response, Role, Sense, Stroke, Ui, WidgetInfo, vec2};

use crate::analysis::tracks::{Content, Level, Track, TrackId};
use crate::base::units;
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{Icon, named, text_in};
use crate::ui::state::arrangement::Edit;
use crate::ui::state::{Action, Scene};

const INDENT: f32 = 27.0;

pub fn group(ui: &Ui, rect: Rect, index: usize, scene: &Scene<'_>, actions: &mut Vec<Action>) {
    let group = &scene.run.tracks.groups[index];
    let colors = palette(ui);
    let painter = ui.painter();
    let arrangement = &scene.view.tracks;
    let is_open = !arrangement.is_folded(group) || !arrangement.filter.is_empty();
    let (indent, font, color) = match group.level {
        Level::Top => (INDENT, theme::strong(12.0), colors.text),
        Level::Inner => (INDENT + 14.0, theme::small(), colors.weak),
    };
    if group.level == Level::Top {
        painter.rect_filled(rect.shrink2(vec2(0.0, 1.0)), 0.0, colors.panel);
    }
    Icon::fold(is_open).paint(painter, rect.left_center() + vec2(indent - 11.0, 0.0), colors.weak);
    let name = text_in(painter, rect.with_min_x(rect.left() + indent), Align::Min, &group.label, &font, color);
    let note = if is_open && group.tracks().is_none() { "Working…" } else { &group.note };
    text_in(
        painter,
        rect.with_min_x(name.right() + 16.0).with_max_x(rect.right() - 12.0),
        Align::Max,
        note,
        &theme::small(),
        colors.weak,
    );
    let handle = if group.level == Level::Top { rect } else { rect.with_max_x(name.right() + 12.0) };
    let response = ui.interact(handle, ui.scope_id().with(("group", index)), Sense::CLICK);
    response.widget_info(|| WidgetInfo::selected(Role::DisclosureTriangle, true, is_open, &group.label));
    if response.clicked() {
        actions.push(Action::Arrange(Edit::ToggleFold(index)));
    }
}

/// Returns the response of the name, by which the track is dragged.
pub fn track(
    ui: &Ui,
    rect: Rect,
    id: TrackId,
    track: &Track,
    scene: &Scene<'_>,
    actions: &mut Vec<Action>,
) -> Response {
    let colors = palette(ui);
    let painter = ui.painter();
    let arrangement = &scene.view.tracks;
    let response =
        named(ui.interact(rect, ui.scope_id().with(id), Sense::CLICK | Sense::DRAG), Role::RowHeader, &track.label);
    if response.hovered() || response.dragged() {
        painter.rect_filled(rect, 0.0, colors.panel);
    }
    let line = if track.lanes().is_empty() { rect } else { rect.with_max_y(rect.top() + 23.0) };
    let line = line.with_min_x(rect.left() + INDENT).with_max_x(rect.right() - 8.0);
    let is_pinned = arrangement.pinned.contains(&track.key);
    if is_pinned {
        Icon::Pin.paint(painter, line.left_center() - vec2(11.0, 0.0), colors.accent);
    }
    let (note, explanation) = note(track, scene);
    let note = text_in(painter, line, Align::Max, &note, &theme::small(), colors.weak);
    let room = if note.width() > 0.0 { line.with_max_x(note.left() - 6.0) } else { line };
    text_in(painter, room, Align::Min, &track.label, &egui::FontId::proportional(12.0), colors.text);
    if track.lanes().len() > arrangement.lanes_at_first() {
        let hidden = track.lanes().len() - arrangement.lanes_shown(track);
        let text = if hidden > 0 {
            format!("Show {}", units::counted(hidden, "more level"))
        } else {
            "Show fewer levels".to_owned()
        };
        let place =
            text_in(painter, line.translate(vec2(0.0, 18.0)), Align::Min, &text, &theme::small(), colors.accent);
        let link = named(ui.interact(place.expand(2.0), response.id.with("levels"), Sense::CLICK), Role::Link, &text);
        if link.on_hover_cursor(CursorIcon::PointingHand).clicked() {
            actions.push(Action::Arrange(Edit::ToggleExpanded(id)));
        }
    }
    response.context_menu(|ui| {
        for (label, edit) in
            [(if is_pinned { "Unpin" } else { "Pin to top" }, Edit::TogglePin(id)), ("Hide", Edit::Hide(id))]
        {
            if ui.button(label).clicked() {
                actions.push(Action::Arrange(edit));
            }
        }
    });
    let owner = &scene.run.tracks.groups[scene.run.tracks.top_of(id.group)].label;
    response.on_hover_ui(|ui| {
        ui.label(&track.label);
        ui.weak(format!("{owner}{explanation}"));
    })
}

/// The figure beside a track's name, and a line that says what it is.
fn note(track: &Track, scene: &Scene<'_>) -> (String, &'static str) {
    match (&track.content, track.share) {
        (Content::Series(index), _) => {
            let series = &scene.run.trace.series[*index];
            let peak = series.extremes(0..series.points.len()).map(|(_, peak)| series.unit.format(peak));
            (peak.unwrap_or_default(), "\nThe figure is its highest value.")
        }
        (Content::Utilisation(_), _) => {
            (String::new(), "\nThe share of the time in which it ran a kernel, a copy or a memset.")
        }
        (Content::Lanes(lanes), None) if lanes.iter().any(|lane| lane.is_moved()) => {
            (String::new(), "\nThe host's ranges, from the first to the last GPU work launched inside them.")
        }
        (Content::Lanes(_), None) => (String::new(), ""),
        (Content::Lanes(_), Some(share)) => {
            let text = if share >= 0.0095 { format!("{:.0}%", share * 100.0) } else { "<1%".to_owned() };
            (text, "\nThe figure is its share of the GPU's active time, or for a kernel, of kernel time.")
        }
    }
}

/// Shows where a dragged track would go.
pub fn drop_marker(ui: &Ui, dragged: Rect, target: Rect) {
    let y = if target.top() < dragged.top() { target.top() } else { target.bottom() };
    ui.painter().hline(target.x_range(), y, Stroke::new(2.0, palette(ui).accent));
}
