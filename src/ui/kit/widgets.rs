//! Small controls and painting helpers that all views share.

use std::sync::Arc;

use egui::{Align, Align2, Color32, FontId, Frame, Galley, Layout, Margin, Painter, Pos2, Rect, Response, RichText};
use egui::{Role, Sense, Stroke, TextEdit, Ui, Vec2, WidgetInfo, pos2, vec2};

use super::theme::{self, palette};

/// No label is wider than a screen, and names can be thousands of letters long.
const LONGEST_LABEL: usize = 200;

pub const ELLIPSIS: &str = "…";

/// Lays text out as one line.
pub fn line(painter: &Painter, text: &str, font: &FontId) -> Arc<Galley> {
    let letters = text.chars().take(LONGEST_LABEL).map(|letter| if letter.is_control() { ' ' } else { letter });
    painter.layout_no_wrap(letters.collect(), font.clone(), Color32::PLACEHOLDER)
}

/// Cuts a [`line`] to `width`. It reuses the line's glyphs, as a width that changes would need a layout in each frame.
pub fn cut(full: Arc<Galley>, width: f32, ellipsis: impl FnOnce() -> Arc<Galley>) -> Option<Arc<Galley>> {
    if full.size().x <= width {
        return Some(full);
    }
    let row = full.rows.first()?;
    let mut galley = Arc::unwrap_or_clone(ellipsis());
    let fitting = row.glyphs.partition_point(|glyph| glyph.max_x() <= width - galley.size().x);
    if fitting <= 1 {
        return None;
    }
    let next = row.glyphs.get(fitting)?;
    let reach = (next.pos.x * galley.pixels_per_point).round() / galley.pixels_per_point;
    let letters = &row.visuals.mesh;
    let corners = next.first_vertex as usize;
    let visuals = &mut Arc::make_mut(&mut galley.rows.first_mut()?.row).visuals;
    let mut dots = std::mem::take(&mut visuals.mesh);
    dots.translate(vec2(reach, 0.0));
    // A glyph is two triangles on four corners.
    visuals.mesh.vertices = letters.vertices.get(..corners)?.to_vec();
    visuals.mesh.indices = letters.indices.get(..corners / 4 * 6)?.to_vec();
    visuals.mesh.append(dots);
    visuals.mesh_bounds = row.visuals.mesh_bounds;
    visuals.glyph_vertex_range = 0..visuals.mesh.vertices.len();
    (galley.num_vertices, galley.num_indices) = (visuals.mesh.vertices.len(), visuals.mesh.indices.len());
    (galley.rect, galley.mesh_bounds) = (full.rect.with_max_x(reach + galley.size().x), full.mesh_bounds);
    Some(Arc::new(galley))
}

/// One line of text, cut with an ellipsis to fit `width`.
pub fn fit(painter: &Painter, text: &str, font: &FontId, width: f32) -> Option<Arc<Galley>> {
    cut(line(painter, text, font), width, || line(painter, ELLIPSIS, font))
}

/// Paints text, centred vertically in `rect` and cut to fit it. Returns where it went.
pub fn text_in(painter: &Painter, rect: Rect, align: Align, text: &str, font: &FontId, color: Color32) -> Rect {
    let Some(galley) = fit(painter, text, font, rect.width()) else { return Rect::from_pos(rect.left_center()) };
    let placed = Align2([align, Align::Center]).align_size_within_rect(galley.size(), rect);
    painter.galley(placed.min, galley, color);
    placed
}

/// Gives a painted control its name, for VoiceOver and for tests.
pub fn named(response: Response, role: Role, name: &str) -> Response {
    response.widget_info(|| WidgetInfo::labeled(role, true, name));
    response
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Icon {
    Right,
    Left,
    Down,
    Close,
    Plus,
    Search,
    Pin,
}

impl Icon {
    pub fn fold(is_open: bool) -> Self {
        if is_open { Self::Down } else { Self::Right }
    }

    pub fn paint(self, painter: &Painter, center: Pos2, color: Color32) {
        let stroke = Stroke::new(1.4, color);
        let line =
            |points: &[(f32, f32)]| painter.line(points.iter().map(|&(x, y)| center + vec2(x, y)).collect(), stroke);
        let strokes: &[&[(f32, f32)]] = match self {
            Self::Right => &[&[(-2.0, -4.0), (2.0, 0.0), (-2.0, 4.0)]],
            Self::Left => &[&[(2.0, -4.0), (-2.0, 0.0), (2.0, 4.0)]],
            Self::Down => &[&[(-4.0, -2.0), (0.0, 2.0), (4.0, -2.0)]],
            Self::Close => &[&[(-3.5, -3.5), (3.5, 3.5)], &[(-3.5, 3.5), (3.5, -3.5)]],
            Self::Plus => &[&[(-4.5, 0.0), (4.5, 0.0)], &[(0.0, -4.5), (0.0, 4.5)]],
            Self::Search => {
                painter.circle_stroke(center - vec2(1.0, 1.0), 3.6, Stroke::new(1.2, color));
                &[&[(1.8, 1.8), (4.8, 4.8)]]
            }
            Self::Pin => {
                painter.circle_filled(center - vec2(0.0, 2.0), 2.8, color);
                &[&[(0.0, 0.0), (0.0, 5.0)]]
            }
        };
        for points in strokes {
            line(points);
        }
    }
}

pub fn icon_button(ui: &mut Ui, icon: Icon, name: &str) -> Response {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(20.0), Sense::click());
    if response.hovered() {
        ui.painter().rect_filled(rect, 5.0, palette(ui).control);
    }
    icon.paint(ui.painter(), rect.center(), if response.hovered() { palette(ui).text } else { palette(ui).weak });
    named(response, Role::Button, name).on_hover_text(name)
}

/// The button that a dialog or a screen leads to.
pub fn primary_button(ui: &mut Ui, label: &str) -> Response {
    let text = RichText::new(label).font(theme::strong(12.5)).color(Color32::WHITE);
    ui.add(egui::Button::new(text).fill(theme::rgb(0x1673ff)).min_size(vec2(84.0, 26.0)))
}

/// A quiet button for a toolbar.
pub fn small_button(ui: &mut Ui, label: &str) -> Response {
    ui.add(egui::Button::new(RichText::new(label).size(11.5)).fill(palette(ui).line))
}

/// A button that shows the current choice, for a menu to hang from. `name` says what is chosen.
pub fn menu_button(ui: &mut Ui, name: &str, choice: &str) -> Response {
    const WIDEST: f32 = 240.0;
    let colors = palette(ui);
    let font = FontId::proportional(11.5);
    let width = fit(ui.painter(), choice, &font, WIDEST).map_or(0.0, |galley| galley.size().x);
    let (rect, response) = ui.allocate_exact_size(vec2(width + 32.0, 22.0), Sense::click());
    ui.painter().rect_filled(rect, 6.0, if response.hovered() { colors.control } else { colors.line });
    let room = Rect::from_min_size(rect.min + vec2(9.0, 0.0), vec2(WIDEST, rect.height()));
    text_in(ui.painter(), room, Align::Min, choice, &font, colors.text);
    Icon::Down.paint(ui.painter(), rect.right_center() - vec2(12.0, 0.0), colors.weak);
    named(response, Role::ComboBox, &format!("{name}: {choice}"))
}

pub fn link(ui: &mut Ui, text: &str) -> Response {
    let label = egui::Label::new(RichText::new(text).color(palette(ui).accent)).truncate().sense(Sense::click());
    named(ui.add(label), Role::Link, text).on_hover_cursor(egui::CursorIcon::PointingHand)
}

/// A row of choices of which one is on. In a right-to-left layout it still reads left to right.
pub fn segmented<T: PartialEq + Copy>(ui: &mut Ui, value: &mut T, choices: &[(T, &str)]) -> bool {
    let colors = palette(ui);
    let font = FontId::proportional(11.5);
    let galleys: Vec<_> = choices
        .iter()
        .map(|choice| ui.painter().layout_no_wrap(choice.1.to_owned(), font.clone(), Color32::PLACEHOLDER))
        .collect();
    let width: f32 = galleys.iter().map(|galley| galley.size().x + 16.0).sum();
    let (id, rect) = ui.allocate_space(vec2(width + 4.0, 22.0));
    ui.painter().rect_filled(rect, 6.0, colors.line);
    let mut left = rect.left() + 2.0;
    let before = *value;
    for (&(choice, label), galley) in choices.iter().zip(galleys) {
        let segment = Rect::from_min_size(pos2(left, rect.top() + 2.0), vec2(galley.size().x + 16.0, 18.0));
        left = segment.right();
        let response = ui.interact(segment, id.with(label), Sense::click());
        response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, choice == before, label));
        if response.clicked() {
            *value = choice;
        }
        if choice == before {
            let raised =
                if ui.visuals().dark_mode { colors.control.lerp_to_gamma(colors.text, 0.12) } else { colors.canvas };
            ui.painter().rect_filled(segment, 4.0, raised);
        }
        let color = if choice == before || response.hovered() { colors.text } else { colors.weak };
        ui.painter().galley(segment.center() - galley.size() / 2.0, galley, color);
    }
    *value != before
}

/// A small switch that is tinted while on.
pub fn toggle(ui: &mut Ui, is_on: &mut bool, label: &str) -> Response {
    let colors = palette(ui);
    let galley = ui.painter().layout_no_wrap(label.to_owned(), FontId::proportional(11.5), Color32::PLACEHOLDER);
    let (rect, mut response) = ui.allocate_exact_size(vec2(galley.size().x + 14.0, 20.0), Sense::click());
    if response.clicked() {
        *is_on = !*is_on;
        response.mark_changed();
    }
    if *is_on || response.hovered() {
        ui.painter().rect_filled(rect, 5.0, if *is_on { colors.selection } else { colors.line });
    }
    ui.painter().galley(rect.center() - galley.size() / 2.0, galley, if *is_on { colors.accent } else { colors.weak });
    response.widget_info(|| WidgetInfo::selected(Role::CheckBox, true, *is_on, label));
    response
}

/// The titles of a panel's pages, with a line under the one on show. Returns the one that was clicked.
/// Those that have no room go into a menu.
pub fn page_tabs<T: PartialEq + Copy>(ui: &mut Ui, current: T, pages: &[(T, String)]) -> Option<T> {
    const MORE_WIDTH: f32 = 28.0;
    let colors = palette(ui);
    let gap = ui.spacing().item_spacing.x;
    let mut clicked = None;
    // Measured in the wider face, so that titles do not move when another is chosen.
    let width = |title: &str| line(ui.painter(), title, &theme::strong(12.5)).size().x + 8.0;
    let (mut shown, mut more): (Vec<_>, Vec<_>) = (pages.iter().map(|page| (page, width(&page.1))).collect(), vec![]);
    let room = |more: &[_]| ui.available_width() - if more.is_empty() { 0.0 } else { MORE_WIDTH };
    while shown.iter().map(|tab| tab.1 + gap).sum::<f32>() > room(&more)
        && let Some(last) = shown.iter().rposition(|tab| tab.0.0 != current)
    {
        more.insert(0, shown.remove(last).0);
    }
    for ((page, title), width) in shown {
        let is_current = *page == current;
        let (rect, response) = ui.allocate_exact_size(vec2(width, ui.available_height()), Sense::click());
        let font = if is_current { theme::strong(12.5) } else { theme::body() };
        let color = if is_current || response.hovered() { colors.text } else { colors.weak };
        text_in(ui.painter(), rect, Align::Center, title, &font, color);
        if is_current {
            ui.painter().hline(rect.x_range().shrink(4.0), rect.bottom() - 1.0, Stroke::new(2.0, colors.accent));
        }
        response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_current, title));
        clicked = clicked.or(response.clicked().then_some(*page));
    }
    if !more.is_empty() {
        egui::Popup::menu(&icon_button(ui, Icon::Down, "More tables")).show(|ui| {
            for (page, title) in more {
                clicked = clicked.or(ui.button(title).clicked().then_some(*page));
            }
        });
    }
    clicked
}

/// A field with a magnifying glass. `hint` is also its accessible name.
pub fn search_field(ui: &mut Ui, text: &mut String, hint: &str, size: Vec2) -> Response {
    let (id, rect) = ui.allocate_space(size);
    let colors = palette(ui);
    ui.painter().rect_filled(rect, 6.0, colors.canvas);
    Icon::Search.paint(ui.painter(), rect.left_center() + vec2(12.0, 0.0), colors.weak);
    let inside = Rect::from_min_max(rect.min + vec2(23.0, 0.0), rect.max - vec2(20.0, 0.0));
    let mut child = ui
        .new_child(egui::UiBuilder::new().id_salt(hint).max_rect(inside).layout(Layout::left_to_right(Align::Center)));
    // A row is otherwise at least as high as a button, which would push the text of a low field down.
    child.spacing_mut().interact_size.y = 0.0;
    let edit =
        TextEdit::singleline(text).id(ui.scope_id().with(hint)).hint_text(hint.to_owned()).frame(Frame::NONE).margin(0);
    let mut response = child.add(edit.desired_width(inside.width()).align(Align2::LEFT_CENTER));
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_label(hint));
    let outline = if response.has_focus() { colors.accent } else { colors.line };
    ui.painter().rect_stroke(rect, 6.0, Stroke::new(1.0, outline), egui::StrokeKind::Inside);
    if !text.is_empty() {
        let clear = Rect::from_center_size(rect.right_center() - vec2(11.0, 0.0), Vec2::splat(18.0));
        Icon::Close.paint(ui.painter(), clear.center(), colors.weak);
        if named(ui.interact(clear, id.with("clear"), Sense::click()), Role::Button, &format!("Clear: {hint}"))
            .clicked()
        {
            text.clear();
            response.mark_changed();
        }
    }
    response
}

pub fn swatch(painter: &Painter, center: Pos2, color: Color32) {
    painter.rect_filled(Rect::from_center_size(center, Vec2::splat(10.0)), 2.5, color);
}

/// A heading over a few [`fact`]s.
pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(12.0);
    ui.label(RichText::new(title).font(theme::strong(11.0)).color(palette(ui).weak));
}

/// A label on the left and its value on the right. A value too long for that goes below, wrapped.
pub fn fact(ui: &mut Ui, label: &str, value: &str) -> Response {
    const LONGEST_VALUE: usize = 2000;
    let value: String =
        value.chars().take(LONGEST_VALUE).chain((value.chars().count() > LONGEST_VALUE).then_some('…')).collect();
    let colors = palette(ui);
    let room = ui.available_width();
    let left = ui.painter().layout(label.to_owned(), theme::body(), colors.weak, room);
    let right = ui.painter().layout(value.clone(), theme::body(), colors.text, room);
    let is_beside = left.size().x + right.size().x + 12.0 <= room && left.rows.len() == 1 && right.rows.len() == 1;
    let offset = if is_beside { vec2(room - right.size().x, 0.0) } else { vec2(0.0, left.size().y + 2.0) };
    let (rect, response) = ui.allocate_exact_size(vec2(room, offset.y + right.size().y), Sense::click());
    ui.painter().galley(rect.min, left, colors.weak);
    ui.painter().galley(rect.min + offset, right, colors.text);
    response.context_menu(|ui| {
        if ui.button("Copy value").clicked() {
            ui.ctx().copy_text(crate::base::escape::clipboard_text(&value));
        }
    });
    named(response, Role::Label, &format!("{label}: {value}"))
}

/// Like [`fact`], with a value that leads somewhere.
pub fn linked_fact(ui: &mut Ui, label: &str, value: &str) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 15.0), Sense::click());
    let used = text_in(ui.painter(), rect, Align::Min, label, &theme::body(), palette(ui).weak);
    text_in(ui.painter(), rect.with_min_x(used.right() + 12.0), Align::Max, value, &theme::body(), palette(ui).accent);
    named(response, Role::Link, &format!("{label}: {value}")).on_hover_cursor(egui::CursorIcon::PointingHand)
}

/// Fills the rest of `ui` with a quiet sentence, where there is nothing else to show.
pub fn placeholder(ui: &mut Ui, text: &str) {
    ui.centered_and_justified(|ui| ui.label(RichText::new(text).color(palette(ui).weak)));
}

/// A strip of controls across the top of `ui`.
pub fn bar<R>(ui: &mut Ui, height: f32, fill: Color32, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let rect = Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), height));
    ui.painter().rect_filled(rect, 0.0, fill);
    let inside =
        egui::UiBuilder::new().max_rect(rect.shrink2(vec2(10.0, 0.0))).layout(Layout::left_to_right(Align::Center));
    let result = contents(&mut ui.new_child(inside));
    ui.advance_cursor_after_rect(rect.with_max_y(rect.bottom() - ui.spacing().item_spacing.y));
    result
}

/// Lays `contents` out from the right end of a [`bar`].
pub fn from_right<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::right_to_left(Align::Center), contents).inner
}

pub fn card(ui: &Ui) -> Frame {
    Frame::new().fill(palette(ui).panel).corner_radius(10).inner_margin(Margin::same(14))
}

/// A sheet over the window, with a title. Returns whether the user dismissed it with Escape or a click outside.
pub fn dialog(context: &egui::Context, title: &str, width: f32, contents: impl FnOnce(&mut Ui)) -> bool {
    let frame = Frame::popup(&context.global_style()).inner_margin(20).corner_radius(12);
    let modal = egui::Modal::new(egui::Id::unique(title)).frame(frame).show(context, |ui| {
        ui.set_width(width);
        ui.heading(title);
        ui.add_space(6.0);
        contents(ui);
    });
    modal.should_close()
}
