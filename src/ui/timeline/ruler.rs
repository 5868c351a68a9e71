//! The ruler: a full time at its first tick, and offsets from that at the others.

use egui::{Align, Painter, Rect, Stroke};

use crate::base::{Nanos, units};
use crate::ui::kit::theme::{self, Palette};
use crate::ui::kit::widgets::text_in;
use crate::ui::state::Scale;

pub const HEIGHT: f32 = 22.0;
const LEAST_SPACING: f32 = 104.0;

/// Round times in the view, far enough apart for their labels.
pub fn ticks(scale: &Scale) -> Vec<Nanos> {
    let least = scale.viewport.length_ns() * f64::from(LEAST_SPACING / scale.x.span().max(1.0));
    let mut steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10i64.pow(power)));
    let step = steps.find(|&step| step as f64 >= least).unwrap_or(i64::MAX);
    let span = scale.viewport.span();
    let first = (Nanos((span.start - scale.zero).0.div_euclid(step) * step) + scale.zero).0;
    let all = std::iter::successors(Some(first), |tick| tick.checked_add(step)).map(Nanos);
    all.take_while(|&tick| tick <= span.end).filter(|&tick| scale.viewport.position(tick) >= 0.0).collect()
}

pub fn paint(painter: &Painter, rect: Rect, scale: &Scale, colors: &Palette) {
    let painter = painter.with_clip_rect(Rect::from_x_y_ranges(scale.x, rect.y_range()));
    let ticks = ticks(scale);
    for (index, &tick) in ticks.iter().enumerate() {
        let x = scale.x_of(tick);
        painter.vline(x, rect.y_range().shrink(3.0), Stroke::new(1.0, colors.control));
        let (label, color) = match index {
            0 => (if tick == scale.zero { "0".to_owned() } else { units::exact_time(tick - scale.zero) }, colors.text),
            _ if tick == scale.zero => ("0".to_owned(), colors.text),
            _ if ticks[0] < scale.zero && scale.zero <= ticks[ticks.len() - 1] => {
                (units::exact_time(tick - scale.zero), colors.weak)
            }
            _ => (format!("+{}", units::exact_time(tick - ticks[0])), colors.weak),
        };
        let room = Rect::from_x_y_ranges(x + 5.0..=scale.x.max, rect.y_range());
        if room.width() > 50.0 {
            text_in(&painter, room, Align::Min, &label, &theme::small(), color);
        }
    }
}
