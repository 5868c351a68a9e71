//! The timeline: minimap, ruler, steps, and tracks with their names. A frame costs pixels, not events.

mod annotations;
mod areas;
mod canvas;
mod captions;
mod draw_cost;
mod drawings;
mod graphs;
mod heights;
mod input;
mod labels;
mod lanes;
mod legend;
mod menu;
mod minimap;
mod overlay;
mod query_tracks;
mod rows;
mod ruler;
pub mod search;
mod steps;
mod strips;

use egui::{CursorIcon, Rect, Response, Role, Sense, Stroke, Ui, UiBuilder, vec2};

use self::areas::Areas;
use self::canvas::{Canvas, Painted};
use self::drawings::Drawings;
use self::input::{Gestures, Surface};
use super::kit::theme::palette;
use super::kit::widgets::{self, named};
use super::state::arrangement::Edit;
use super::state::{Action, Scale, Scene};
use crate::analysis::tracks::Location;
use crate::base::{Nanos, Span, units};
use crate::model::EventId;

/// Which widgets to draw, for a view that holds several timelines.
#[derive(Clone, Copy, Debug)]
pub struct TimelineOptions {
    pub minimap: bool,
    pub ruler: bool,
    /// The filter of tracks and the choice of colours.
    pub controls: bool,
    pub legend: bool,
    /// The moment that the ruler counts from.
    pub zero: Nanos,
    /// Whether W, A, S and D act on this one.
    pub keys: bool,
    /// How far it zooms out, if not to its own trace.
    pub bounds: Option<Span>,
}

impl TimelineOptions {
    pub const ALL: Self =
        Self { minimap: true, ruler: true, controls: true, legend: true, zero: Nanos::ZERO, keys: true, bounds: None };
}

#[derive(Default)]
pub struct Timeline {
    /// The width of the track names, once the user has dragged it.
    labels_width: Option<f32>,
    gestures: Gestures,
    menu: menu::Menu,
    areas: Areas,
    query_tracks: query_tracks::QueryTracks,
    /// The drawings of each area.
    drawings: [Drawings; 3],
    scroll_to: Option<EventId>,
}

impl Timeline {
    /// Scrolls this lane into view in the next frame.
    pub fn scroll_to(&mut self, location: Location) {
        self.scroll_to = Some(location.event);
    }

    /// How far the pinned tracks, the GPUs and the other tracks are scrolled, in points.
    pub fn track_scroll(&mut self) -> &mut [f64; 3] {
        &mut self.areas.scroll
    }

    /// Drops what was made from the run, for another of the same trace. Sizes and scrolling stay.
    pub fn forget_run(&mut self) {
        self.areas.forget_rows();
        self.drawings = Default::default();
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
        self.areas.lay_out(scene);
        let labels_width =
            self.labels_width.unwrap_or((area.width() * 0.27).min(208.0)).min(area.width() - 100.0).max(120.0);
        let labels_end = (area.left() + labels_width).round();
        let x = egui::Rangef::new(labels_end, area.right().max(labels_end + 1.0));
        let scale = Scale { zero: options.zero, ..Scale::new(scene.view.viewport, x, ui.pixels_per_point()) };
        let has_steps = !scene.run.steps.list.is_empty();
        let mut body = area;
        let mut take = |is_shown: bool, height: f32| {
            let (row, rest) = body.split_top_bottom_at_y(body.top() + if is_shown { height } else { 0.0 });
            body = rest;
            row
        };
        let top = take(options.minimap, minimap::HEIGHT);
        let ruler_rect = take(options.ruler, ruler::HEIGHT + 2.0);
        let steps_rect = take(has_steps, steps::HEIGHT);
        let of_queries = take(true, query_tracks::height(scene).min(area.height() / 3.0));
        let notes = take(true, annotations::height(scene));
        self.query_tracks.show(ui, of_queries, &scale, scene, actions);
        if options.minimap {
            minimap::show(ui, top.with_min_x(labels_end), scene, actions);
        }
        let ruler = options.ruler.then(|| show_ruler(ui, ruler_rect, &scale));
        if options.minimap && options.controls {
            show_filter(ui, top.with_max_x(labels_end), scene, actions);
        }
        if has_steps {
            steps::show(ui, steps_rect, &scale, scene, actions);
        }
        if options.legend && !scene.run.colors.legend.is_empty() {
            body = self.show_legend(ui, body, labels_end, options, scene, actions);
        }

        let rects = self.areas.split(body);
        if let Some(event) = self.scroll_to.take() {
            self.areas.scroll_to(event, rects, scene);
        }
        let canvas = named(
            ui.interact(body.with_min_x(labels_end), ui.scope_id().with("timeline"), Sense::CLICK | Sense::DRAG),
            Role::Canvas,
            "Timeline",
        );
        let canvases = self.areas.canvases(rects);
        let mut painted = Painted::default();
        for (canvas, drawings) in
            canvases.iter().zip(&mut self.drawings).filter(|(canvas, _)| canvas.rect.is_positive())
        {
            canvas.paint(ui, &scale, scene, drawings, &mut painted, actions);
        }
        if self.areas.is_empty() && !scene.view.tracks.filter.is_empty() {
            widgets::placeholder(&mut ui.new_child(UiBuilder::new().max_rect(body)), "No track matches the filter");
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
        self.areas.scroll(ui, canvas.id, rects, pulled);
        self.resize_labels(ui, body, labels_end);
        scale
    }

    /// Returns what is left of `body`.
    fn show_legend(
        &self,
        ui: &Ui,
        body: Rect,
        labels_end: f32,
        options: TimelineOptions,
        scene: &Scene<'_>,
        actions: &mut Vec<Action>,
    ) -> Rect {
        let mut top = (body.bottom() - legend::HEIGHT).max(body.top());
        if !options.controls {
            // A picture ends where its tracks do.
            top = top.min(body.top() + self.areas.height());
        }
        let rect = body.with_min_y(top).with_max_y(top + legend::HEIGHT);
        legend::show(ui, rect, labels_end, scene);
        if options.controls {
            legend::show_choice(ui, rect.with_max_x(labels_end), scene, actions);
        }
        body.with_max_y(top)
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
    ruler::paint(ui.painter(), rect, scale, palette(ui));
    let response = ui.interact(rect.with_min_x(scale.x.min), ui.scope_id().with("ruler"), Sense::CLICK | Sense::DRAG);
    named(response, Role::Canvas, "Ruler").on_hover_cursor(CursorIcon::ResizeHorizontal)
}

fn show_filter(ui: &mut Ui, corner: Rect, scene: &Scene<'_>, actions: &mut Vec<Action>) {
    let corner = corner.shrink2(vec2(8.0, 4.0));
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
    let size = vec2(corner.available_width(), 22.0);
    if widgets::search_field(&mut corner, &mut filter, "Filter tracks", size).changed() {
        actions.push(Action::Arrange(Edit::Filter(filter)));
    }
}

fn show_selection(ui: &Ui, surface: &Surface<'_>, canvases: &[Canvas<'_>; 3], scene: &Scene<'_>) {
    let Some(selected) = scene.view.selected else { return };
    let trace = &scene.run.trace;
    let tracks = &scene.run.tracks;
    let color = palette(ui).text;
    let painter = ui.painter_at(surface.canvas.rect);
    let scale = surface.scale;
    let bar = |id: EventId| {
        let in_lane = |location| canvases.iter().find_map(|canvas| Some((canvas, canvas.y_of_lane(location)?)));
        let in_group = |track| canvases.iter().find_map(|canvas| Some((canvas, canvas.y_of_group(track, tracks)?)));
        let (canvas, y) =
            tracks.locations(trace, id).find_map(in_lane).or_else(|| in_group(tracks.locate(trace, id)?.track))?;
        // An arrow to what has scrolled away ends at the edge of its area.
        let edges = canvas.rect.y_range();
        let y = y.min.min(edges.max).max(edges.min)..=y.max.min(edges.max).max(edges.min);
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
    if ui.input(|input| input.pointer.any_down()) || egui::Popup::is_any_open(ui.ctx()) {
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
    } else if let Some(&(track, _)) = painted.graphs.iter().find(|(_, y)| y.contains(pointer.y))
        && let Some(text) = overlay::graph_tooltip(trace, track, scale, pointer.x)
    {
        tooltip.show(|ui| ui.label(text));
    }
}
