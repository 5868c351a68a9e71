//! The parts of the small charts: a bar with its label and value, and a pair of axes.

use egui::{Align, Align2, Color32, Painter, Pos2, Rect, Response, Role, Sense, Stroke, Ui, lerp, pos2, vec2};

use super::theme::{self, Palette, palette};
use super::widgets::{named, text_in};

/// A label, a bar filled to `share` of its length, and the value in words.
pub fn meter(ui: &mut Ui, label: &str, share: f64, value: &str, color: Color32) -> Response {
    const VALUE_WIDTH: f32 = 54.0;
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 16.0), Sense::hover());
    let (left, rest) = rect.split_left_right_at_x(rect.left() + (rect.width() * 0.55).min(142.0));
    let (middle, right) = rest.split_left_right_at_x(rest.right() - VALUE_WIDTH);
    text_in(ui.painter(), left, Align::Min, label, &theme::body(), palette(ui).weak);
    text_in(ui.painter(), right, Align::Max, value, &theme::body(), palette(ui).text);
    track(ui, middle.shrink2(vec2(2.0, 4.0)), share, color);
    named(response, Role::Label, &format!("{label}: {value}"))
}

pub fn track(ui: &Ui, rect: Rect, share: f64, color: Color32) {
    ui.painter().rect_filled(rect, 3.0, palette(ui).line);
    if share > 0.0 {
        let length = (rect.width() * share.min(1.0) as f32).max(3.0);
        ui.painter().rect_filled(rect.with_max_x(rect.left() + length), 3.0, color);
    }
}

/// The plot area of a chart. Positions in it are shares, from 0 to 1, of its width and height.
pub struct Frame {
    pub area: Rect,
    pub painter: Painter,
    pub response: Response,
    colors: &'static Palette,
}

impl Frame {
    /// Takes the width of `ui`, and leaves `gutter` at the left for labels.
    pub fn new(ui: &mut Ui, name: &str, height: f32, gutter: f32) -> Self {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height.max(40.0)), Sense::click());
        let area = Rect::from_min_max(rect.min + vec2(gutter, 7.0), rect.max - vec2(8.0, 17.0));
        Self { area, painter: ui.painter().clone(), response: named(response, Role::Image, name), colors: palette(ui) }
    }

    pub fn at(&self, x: f64, y: f64) -> Pos2 {
        pos2(lerp(self.area.x_range(), x as f32), self.area.bottom() - self.area.height() * y as f32)
    }

    /// How far across the pointer is, while it is over the chart.
    pub fn hovered_x(&self) -> Option<f64> {
        let across = (self.response.hover_pos()?.x - self.area.left()) / self.area.width();
        (0.0..=1.0).contains(&across).then_some(across.into())
    }

    /// A line across, with its label at the left.
    pub fn level(&self, y: f64, label: &str) {
        let start = self.at(0.0, y);
        self.painter.hline(self.area.x_range(), start.y.round() + 0.5, Stroke::new(1.0, self.colors.line));
        self.painter.text(start - vec2(6.0, 0.0), Align2::RIGHT_CENTER, label, theme::small(), self.colors.weak);
    }

    /// A label below the area, kept within its ends.
    pub fn tick(&self, x: f64, label: &str) {
        let align = match x {
            ..0.02 => Align2::LEFT_TOP,
            0.98.. => Align2::RIGHT_TOP,
            _ => Align2::CENTER_TOP,
        };
        self.painter.text(self.at(x, 0.0) + vec2(0.0, 4.0), align, label, theme::small(), self.colors.weak);
    }
}
