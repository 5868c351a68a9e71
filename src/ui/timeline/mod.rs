//! The timeline: minimap, ruler, and tracks with their names. A frame costs pixels, not events.

mod annotations;
mod canvas;
mod captions;
mod draw_cost;
mod drawings;
mod graphs;
mod input;
mod labels;
mod lanes;
mod minimap;
mod overlay;
mod rows;
mod ruler;
pub mod search;
mod strips;

use std::sync::Arc;

use egui::{CursorIcon, Rect, Response, Role, Sense, Stroke, Ui, UiBuilder, vec2};

use self::canvas::{Canvas, Painted};
use self::drawings::Drawings;
use self::input::{Gestures, Surface};
use self::rows::Rows;
use super::kit::scrollbar::{Axis, scrollbar};
use super::kit::theme::palette;
use super::kit::widgets::{self, named};
use super::state::arrangement::{Arrangement, Edit};
use super::state::{Action, Scale, Scene};
use crate::analysis::tracks::Location;
use crate::base::jobs::Cached;
use crate::base::{Nanos, Span, units};
use crate::model::EventId;

/// Pinned tracks take at most this share of the height.
const PINNED_SHARE: f32 = 0.6;

/// Which widgets to draw, for a view that holds several timelines.
#[derive(Clone, Copy, Debug)]
pub struct TimelineOptions {
    pub minimap: bool,
    pub ruler: bool,
    /// The filter of tracks, in the ruler's corner.
    pub filter: bool,
    /// The moment that the ruler counts from.
    pub zero: Nanos,
    /// Whether W, A, S and D act on this one.
    pub keys: bool,
    /// How far it zooms out, if not to its own trace.
    pub bounds: Option<Span>,
}

impl TimelineOptions {
    pub const ALL: Self =
        Self { minimap: true, ruler: true, filter: true, zero: Nanos::ZERO, keys: true, bounds: None };
}

#[derive(Default)]
pub struct Timeline {
    scroll: f64,
    /// The width of the track names, once the user has dragged it.
    labels_width: Option<f32>,
    gestures: Gestures,
    menu: annotations::Menu,
    /// What `pinned` and `scrolling` were made from, with the count of built groups.
    laid_out: Option<(Arrangement, usize)>,
    pinned: Rows,
    scrolling: Rows,
    /// The drawings of the pinned and of the scrolling rows.
    drawings: [Drawings; 2],
    building: Cached<Vec<usize>, ()>,
    scroll_to: Option<Location>,
}

impl Timeline {
    /// Scrolls this lane into view in the next frame.
    pub fn scroll_to(&mut self, location: Location) {
        self.scroll_to = Some(location);
    }

    /// Fills the rest of `ui`, and returns how times lie on the screen.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        scene: &Scene<'_>,
        options: TimelineOptions,
        actions: &mut Vec<Action>,
    ) -> Scale {
        let area = ui.available_rect_before_wrap();
        ui.advance_cursor_after_rect(area);
        self.lay_out(scene);
        let labels_width =
            self.labels_width.unwrap_or((area.width() * 0.27).min(216.0)).min(area.width() - 100.0).max(120.0);
        let labels_end = (area.left() + labels_width).round();
        let x = egui::Rangef::new(labels_end, area.right().max(labels_end + 1.0));
        let scale = Scale { zero: options.zero, ..Scale::new(scene.view.viewport, x, ui.pixels_per_point()) };
        let (top, rest) = area.split_top_bottom_at_y(area.top() + if options.minimap { minimap::HEIGHT } else { 0.0 });
        let (ruler_rect, body) =
            rest.split_top_bottom_at_y(rest.top() + if options.ruler { ruler::HEIGHT + 2.0 } else { 0.0 });
        let (notes, body) = body.split_top_bottom_at_y(body.top() + annotations::height(scene));
        if options.minimap {
            minimap::show(ui, top, labels_end, scene, actions);
        }
        let ruler = options.ruler.then(|| show_ruler(ui, ruler_rect, &scale));
        if options.ruler && options.filter {
            show_filter(ui, ruler_rect.with_max_x(labels_end), scene, actions);
        }

        let (pinned, scrolling) =
            body.split_top_bottom_at_y(body.top() + self.pinned.height().min(body.height() * PINNED_SHARE).round());
        self.follow(scrolling);
        let canvas = named(
            ui.interact(body.with_min_x(labels_end), ui.scope_id().with("timeline"), Sense::CLICK | Sense::DRAG),
            Role::Canvas,
            "Timeline",
        );
        let canvases = [
            Canvas { rows: &self.pinned, rect: pinned, scroll: 0.0 },
            Canvas { rows: &self.scrolling, rect: scrolling, scroll: self.scroll.round() as f32 },
        ];
        let mut painted = Painted::default();
        for (canvas, drawings) in
            canvases.iter().zip(&mut self.drawings).filter(|(canvas, _)| canvas.rect.is_positive())
        {
            canvas.paint(ui, &scale, scene, drawings, &mut painted, actions);
        }
        if pinned.is_positive() {
            ui.painter().hline(pinned.x_range(), pinned.bottom(), Stroke::new(1.0, palette(ui).control));
        }
        if self.scrolling.height() == 0.0 && !scene.view.tracks.filter.is_empty() {
            widgets::placeholder(
                &mut ui.new_child(UiBuilder::new().max_rect(scrolling)),
                "No track matches the filter",
            );
        }
        let surface = Surface { canvas: &canvas, ruler: ruler.as_ref(), scale: &scale, lanes: &painted.lanes };
        show_selection(ui, &surface, &canvases, scene);
        show_spans(ui, &surface, scene);
        annotations::show(ui, notes, &surface, scene, actions);
        self.menu.show(&surface, scene, actions);
        show_tooltip(ui, &surface, &painted, scene);

        let bounds = options.bounds.unwrap_or(scene.run.trace.span);
        let pulled = self.gestures.pointer(ui, &surface, scene, actions)
            + input::scroll_and_zoom(ui, area, &scale, bounds, options.keys, actions);
        let before = self.scroll;
        self.scroll -= f64::from(pulled);
        scrollbar(
            ui,
            canvas.id,
            scrolling,
            Axis::Vertical,
            &mut self.scroll,
            scrolling.height().into(),
            self.scrolling.height().into(),
        );
        if self.scroll != before {
            ui.ctx().request_repaint();
        }
        self.resize_labels(ui, body, labels_end);
        scale
    }

    fn lay_out(&mut self, scene: &Scene<'_>) {
        let tracks = &scene.run.tracks;
        let arrangement = &scene.view.tracks;
        let is_wanted = |&index: &usize| {
            let group = &tracks.groups[index];
            let is_pinned = arrangement.pinned.iter().any(|key| key.starts_with(&group.key));
            group.tracks().is_none() && (is_pinned || !arrangement.is_folded(group) || !arrangement.filter.is_empty())
        };
        let unbuilt: Vec<usize> = (0..tracks.groups.len()).filter(is_wanted).collect();
        if !unbuilt.is_empty() {
            let run = Arc::clone(scene.run);
            let groups = unbuilt.clone();
            self.building.get(&scene.services.jobs, &unbuilt, move |progress| {
                groups.into_iter().try_for_each(|index| run.tracks.groups[index].build(&run.trace, progress))
            });
        }
        let built = tracks.built_groups();
        if self.laid_out.as_ref().is_none_or(|(old, old_built)| old != arrangement || *old_built != built) {
            (self.pinned, self.scrolling) = (Rows::pinned(tracks, arrangement), Rows::scrolling(tracks, arrangement));
            self.laid_out = Some((arrangement.clone(), built));
        }
    }

    fn follow(&mut self, rect: Rect) {
        const ROOM: f32 = 24.0;
        let unscrolled = Canvas { rows: &self.scrolling, rect, scroll: 0.0 };
        if let Some(y) = self.scroll_to.take().and_then(|location| unscrolled.y_of_lane(location)) {
            self.scroll =
                self.scroll.max((y.max + ROOM - rect.bottom()).into()).min((y.min - ROOM - rect.top()).into());
        }
        self.scroll = self.scroll.min((self.scrolling.height() - rect.height()).into()).max(0.0);
    }

    fn resize_labels(&mut self, ui: &Ui, body: Rect, labels_end: f32) {
        let edge = Rect::from_x_y_ranges(labels_end - 4.0..=labels_end, body.y_range());
        let handle = named(
            ui.interact(edge, ui.scope_id().with("labels width"), Sense::DRAG),
            Role::Splitter,
            "Width of track names",
        );
        if let Some(pointer) = handle.on_hover_cursor(CursorIcon::ResizeColumn).interact_pointer_pos() {
            self.labels_width = Some(pointer.x - body.left() + 2.0);
        }
    }
}

fn show_ruler(ui: &Ui, rect: Rect, scale: &Scale) -> Response {
    ui.painter().rect_filled(rect, 0.0, palette(ui).panel);
    ruler::paint(ui.painter(), rect, scale, palette(ui));
    let response = ui.interact(rect.with_min_x(scale.x.min), ui.scope_id().with("ruler"), Sense::CLICK | Sense::DRAG);
    named(response, Role::Canvas, "Ruler").on_hover_cursor(CursorIcon::ResizeHorizontal)
}

fn show_filter(ui: &mut Ui, corner: Rect, scene: &Scene<'_>, actions: &mut Vec<Action>) {
    let corner = corner.shrink2(vec2(6.0, 2.0));
    let mut corner =
        ui.new_child(UiBuilder::new().max_rect(corner).layout(egui::Layout::right_to_left(egui::Align::Center)));
    let hidden = scene.view.tracks.hidden.len();
    if hidden > 0
        && widgets::link(&mut corner, &format!("{} hidden", units::count(hidden as u64)))
            .on_hover_text("Show them again")
            .clicked()
    {
        actions.push(Action::Arrange(Edit::ShowHidden));
    }
    let mut filter = scene.view.tracks.filter.clone();
    let size = vec2(corner.available_width(), 20.0);
    if widgets::search_field(&mut corner, &mut filter, "Filter tracks", size).changed() {
        actions.push(Action::Arrange(Edit::Filter(filter)));
    }
}

fn show_selection(ui: &Ui, surface: &Surface<'_>, canvases: &[Canvas<'_>; 2], scene: &Scene<'_>) {
    let Some(selected) = scene.view.selected else { return };
    let trace = &scene.run.trace;
    let tracks = &scene.run.tracks;
    let color = palette(ui).text;
    let painter = ui.painter_at(surface.canvas.rect);
    let scale = surface.scale;
    let bar = |id: EventId| {
        let location = tracks.locate(trace, id)?;
        let y = canvases
            .iter()
            .find_map(|canvas| canvas.y_of_lane(location))
            .or_else(|| canvases[1].y_of_group(location.track, tracks))?;
        Some(Rect::from_x_y_ranges(scale.x_range(trace[id].span()), y))
    };
    for (from, to) in overlay::links(scene, selected) {
        overlay::outline(
            &painter,
            scale,
            surface.lanes,
            scene,
            if from == selected { to } else { from },
            Stroke::new(1.0, color),
        );
        if let Some((from, to)) = bar(from).zip(bar(to)) {
            overlay::arrow(&painter, from, to, color);
        }
    }
    if let Some(rect) = overlay::outline(&painter, scale, surface.lanes, scene, selected, Stroke::new(1.6, color)) {
        let name = format!("Selected: {}", trace.short_name(trace[selected].name));
        named(
            ui.interact(rect.intersect(surface.canvas.rect), ui.scope_id().with("selected"), Sense::empty()),
            Role::Label,
            &name,
        );
    }
}

/// Shades the highlight's spans and the measured one.
fn show_spans(ui: &Ui, surface: &Surface<'_>, scene: &Scene<'_>) {
    let area = surface.ruler.map_or(surface.canvas.rect, |ruler| ruler.rect.union(surface.canvas.rect));
    let painter = ui.painter_at(area);
    let scale = surface.scale;
    let colors = palette(ui);
    let mut reached = f32::NEG_INFINITY;
    for &span in scene.view.highlight.spans().iter().filter(|span| span.touches(scale.viewport.span())) {
        if scale.x_of(span.end) > reached + scale.pixel {
            overlay::shade(&painter, scale, span, surface.canvas.rect.y_range(), colors.warning);
            reached = scale.x_of(span.end);
        }
    }
    if let Some(span) = scene.view.measured.filter(|span| span.touches(scale.viewport.span())) {
        overlay::shade(&painter, scale, span, area.y_range(), colors.accent);
        let (pill, text) = overlay::measurement(&painter, scale, scene, span, area.top() + 12.0, colors);
        named(
            ui.interact(pill, ui.scope_id().with("measured"), Sense::empty()),
            Role::Label,
            &format!("Measured: {text}"),
        );
    }
}

fn show_tooltip(ui: &Ui, surface: &Surface<'_>, painted: &Painted<'_>, scene: &Scene<'_>) {
    let Some(pointer) = surface.canvas.hover_pos() else { return };
    if ui.input(|input| input.pointer.any_down()) || ui.ctx().any_popup_open() {
        return;
    }
    let trace = &scene.run.trace;
    let scale = surface.scale;
    let tooltip =
        egui::Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), surface.canvas.id, egui::PopupAnchor::Pointer)
            .gap(14.0);
    if let Some((id, span, y)) = input::pick(trace, surface.lanes, scale, pointer) {
        let bar = Rect::from_x_y_ranges(scale.x_range(span), y);
        let painter = ui.painter_at(surface.canvas.rect);
        painter.rect_filled(bar, 2.0, egui::Color32::from_white_alpha(56));
        if let Some(call) = trace.cause(&trace[id]) {
            overlay::outline(&painter, scale, surface.lanes, scene, call, Stroke::new(1.0, palette(ui).text));
        }
        tooltip.show(|ui| overlay::event_tooltip(ui, scene, id, span));
    } else if let Some(&(index, _)) = painted.series.iter().find(|(_, y)| y.contains(pointer.y))
        && let Some(text) = overlay::series_tooltip(&trace.series[index], scale, pointer.x)
    {
        tooltip.show(|ui| ui.label(text));
    }
}
