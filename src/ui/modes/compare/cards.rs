//! The headline cards, and the warnings under them.

use egui::{Align, Frame, Margin, Panel, Rect, RichText, Role, Sense, Ui, vec2};

use super::{Action, Compared, Pane};
use crate::analysis::compare::Card;
use crate::ui::kit::theme::{self, palette};
use crate::ui::kit::widgets::{named, text_in};

const HEIGHT: f32 = 54.0;
const GAP: f32 = 10.0;
/// The last card names a kernel, so it is wider than the others by this factor.
const LAST_WIDTH: f32 = 1.25;

pub fn show(ui: &mut Ui, compared: &Compared) -> Option<Action> {
    let bottom = if compared.has_timelines() { 2 } else { 10 };
    let frame = Frame::new().fill(palette(ui).canvas).inner_margin(Margin { left: 10, right: 10, top: 10, bottom });
    let panel = Panel::top("cards").frame(frame).resizable(false).show_separator_line(false);
    panel.show(ui, |ui| cards(ui, compared).or(warnings(ui, compared))).inner
}

/// A click on the last card selects the worst regression.
fn cards(ui: &mut Ui, compared: &Compared) -> Option<Action> {
    let (id, whole) = ui.allocate_space(vec2(ui.available_width(), HEIGHT));
    let others = compared.cards.len().saturating_sub(1) as f32;
    let width = ((whole.width() - GAP * others) / (others + LAST_WIDTH)).floor();
    let mut is_clicked = false;
    for (number, card) in compared.cards.iter().enumerate() {
        let is_last = number + 1 == compared.cards.len();
        let left = whole.left() + number as f32 * (width + GAP);
        let rect = whole.with_min_x(left).with_max_x(if is_last { whole.right() } else { left + width });
        paint(ui, rect, card);
        let text = format!("{}: {}  {}", card.title, card.value, card.remark);
        let response = ui.interact(rect, id.with(number), if is_last { Sense::CLICK } else { Sense::hover() });
        is_clicked |= named(response, Role::Label, text.trim()).clicked();
    }
    if !is_clicked {
        return None;
    }
    let worst = compared.comparison.regressions().next()?;
    compared.comparison.find_row(worst.kind, worst.name()).map(Action::SelectRow)
}

/// The remark goes beside the value, or beside the title where it would not fit there.
fn paint(ui: &Ui, rect: Rect, card: &Card) {
    let (painter, colors) = (ui.painter(), palette(ui));
    painter.rect_filled(rect, 8.0, colors.panel);
    let (upper, lower) = rect.shrink2(vec2(12.0, 7.0)).split_top_bottom_at_fraction(0.42);
    let width = |text: &str, size| painter.layout_no_wrap(text.to_owned(), theme::strong(size), colors.text).size().x;
    let size = if width(&card.value, 16.0) > lower.width() { 12.5 } else { 16.0 };
    let title = text_in(painter, upper, Align::Min, &card.title, &theme::small(), colors.weak);
    let value = text_in(painter, lower, Align::Min, &card.value, &theme::strong(size), colors.text);
    let rooms = [lower.with_min_x(value.right() + 10.0), upper.with_min_x(title.right() + 10.0)];
    let fits = width(&card.remark, 12.0) <= rooms[0].width() || rooms[0].width() > rooms[1].width();
    let (room, color) = (rooms[usize::from(!fits)], colors.of_tone(card.tone));
    // A long name gives way, so that the figure after it stays whole.
    let (name, figure) = card.remark.rsplit_once(' ').unwrap_or(("", &card.remark));
    let figure = text_in(painter, room, Align::Max, figure, &theme::strong(12.0), color);
    text_in(painter, room.with_max_x(figure.left() - 3.0), Align::Max, name, &theme::strong(12.0), color);
}

/// A click shows the set-up.
fn warnings(ui: &mut Ui, compared: &Compared) -> Option<Action> {
    let warnings: Vec<_> = compared.comparison.warnings.iter().map(|warning| warning.message.as_str()).collect();
    warnings.first()?;
    let text = RichText::new(format!("⚠ {}", warnings.join("  ·  "))).size(11.5).color(palette(ui).warning);
    ui.add(egui::Label::new(text).truncate().sense(Sense::click())).clicked().then_some(Action::ShowPane(Pane::Setup))
}
