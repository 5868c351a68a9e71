//! The colour and symbol that each kind of annotation has everywhere.

use egui::{Color32, Painter, Pos2, Shape, Stroke, vec2};

use super::annotations::AnnotationKind;
use crate::ui::kit::theme::Palette;

pub fn color(kind: AnnotationKind, colors: &Palette) -> Color32 {
    match kind {
        AnnotationKind::Bookmark => colors.warning,
        AnnotationKind::Note => colors.good,
        AnnotationKind::Measurement => colors.accent,
    }
}

/// A ribbon, lines of text, or a stretch between two ends.
pub fn paint_symbol(painter: &Painter, center: Pos2, kind: AnnotationKind, color: Color32) {
    let at = |(x, y): (f32, f32)| center + vec2(x, y);
    let line = |from, to| _ = painter.line_segment([at(from), at(to)], Stroke::new(1.4, color));
    match kind {
        AnnotationKind::Bookmark => {
            for side in [-3.5, 3.5] {
                let half = [(0.0, -4.5), (side, -4.5), (side, 4.5), (0.0, 1.5)].map(at);
                painter.add(Shape::convex_polygon(half.into(), color, Stroke::new(0.5, color)));
            }
        }
        AnnotationKind::Note => {
            for (y, end) in [(-3.0, 4.0), (0.0, 4.0), (3.0, 1.0)] {
                line((-4.0, y), (end, y));
            }
        }
        AnnotationKind::Measurement => {
            line((-4.0, 0.0), (4.0, 0.0));
            for x in [-4.0, 4.0] {
                line((x, -3.5), (x, 3.5));
            }
        }
    }
}
