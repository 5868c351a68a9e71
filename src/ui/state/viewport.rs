//! Which time range of the trace is on show, and where on the screen a time lies.

use egui::Rangef;
use serde::{Deserialize, Serialize};

use crate::base::{Nanos, Span};

/// At the closest zoom the view is this many nanoseconds wide.
const SHORTEST: f64 = 8.0;
/// The room left at each side of a span that is zoomed to, as a share of its length.
const MARGIN: f64 = 0.03;

/// The left edge is a whole nanosecond plus a fraction, so that no precision is lost far into a long trace.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Viewport {
    origin: Nanos,
    fraction: f64,
    length_ns: f64,
}

impl Viewport {
    pub fn exactly(span: Span) -> Self {
        Self { origin: span.start, fraction: 0.0, length_ns: span.duration().as_f64().max(SHORTEST) }
    }

    /// `span` with a little room at each side.
    pub fn around(span: Span) -> Self {
        let length_ns = (span.duration().as_f64() * (1.0 + 2.0 * MARGIN)).max(SHORTEST);
        Self { length_ns, ..Self::exactly(span) }.moved((span.duration().as_f64() - length_ns) / 2.0)
    }

    pub fn length_ns(self) -> f64 {
        self.length_ns
    }

    /// The whole nanoseconds that hold the view.
    pub fn span(self) -> Span {
        Span::new(self.origin, self.origin + Nanos((self.fraction + self.length_ns).ceil() as i64))
    }

    /// Where `time` lies, from 0 at the left edge to 1 at the right.
    pub fn position(self, time: Nanos) -> f64 {
        ((time - self.origin).as_f64() - self.fraction) / self.length_ns
    }

    /// The nearest whole nanosecond.
    pub fn time_at(self, position: f64) -> Nanos {
        self.origin + Nanos((self.fraction + position * self.length_ns).round() as i64)
    }

    /// Moves by a share of the view's width.
    pub fn panned(self, widths: f64) -> Self {
        self.moved(widths * self.length_ns)
    }

    pub fn shifted(self, by: Nanos) -> Self {
        Self { origin: self.origin + by, ..self }
    }

    /// Comes `factor` times closer while the time at `position` stays where it is. Stops at the length of `bounds`.
    pub fn zoomed(self, factor: f64, position: f64, bounds: Span) -> Self {
        let length_ns = (self.length_ns / factor).min(Self::around(bounds).length_ns.max(self.length_ns)).max(SHORTEST);
        Self { length_ns, ..self }.moved(position * (self.length_ns - length_ns))
    }

    pub fn centered_on(self, time: Nanos) -> Self {
        Self { origin: time, fraction: 0.0, ..self }.panned(-0.5)
    }

    /// Moves the view as little as it takes not to leave `bounds` by more than the usual margin.
    pub fn kept_within(self, bounds: Span) -> Self {
        let (start, end) = (self.position(bounds.start), self.position(bounds.end));
        let (left_room, right_room) = (start - MARGIN, (1.0 - end) - MARGIN);
        match (left_room > 0.0, right_room > 0.0) {
            (true, false) => self.panned(left_room.min(-right_room)),
            (false, true) => self.panned(-right_room.min(-left_room)),
            _ => self,
        }
    }

    /// The nearest view in which `span` can be made out: this one if it already can.
    pub fn showing(self, span: Span) -> Self {
        const SMALLEST_SHARE: f64 = 1.0 / 250.0;
        const COMFORTABLE_SHARE: f64 = 1.0 / 20.0;
        let share = span.duration().as_f64() / self.length_ns;
        let middle = span.start + Nanos(span.duration().0 / 2);
        if share > 0.0 && share < SMALLEST_SHARE {
            Self { length_ns: span.duration().as_f64() / COMFORTABLE_SHARE, ..self }.centered_on(middle)
        } else if share > 1.0 && !span.touches(self.span()) {
            Self::around(span)
        } else if share > 1.0 || (self.position(span.start) >= 0.0 && self.position(span.end) <= 1.0) {
            self
        } else {
            self.centered_on(middle)
        }
    }

    fn moved(self, nanoseconds: f64) -> Self {
        let edge = self.fraction + nanoseconds;
        Self { origin: self.origin + Nanos(edge.floor() as i64), fraction: edge - edge.floor(), ..self }
    }
}

/// A viewport laid over a stretch of the screen.
#[derive(Clone, Debug)]
pub struct Scale {
    pub viewport: Viewport,
    pub x: Rangef,
    /// The width of a pixel, in points.
    pub pixel: f32,
    /// The first nanosecond of each pixel column, and the end of the last.
    pub edges: Vec<Nanos>,
    /// The moment that ticks count from.
    pub zero: Nanos,
}

impl Scale {
    pub fn new(viewport: Viewport, x: Rangef, pixels_per_point: f32) -> Self {
        let columns = (x.span() * pixels_per_point).round().max(1.0) as usize;
        let step = viewport.length_ns / columns as f64;
        let edge = |column: usize| viewport.origin + Nanos((viewport.fraction + step * column as f64).ceil() as i64);
        let mut edges: Vec<Nanos> = (0..=columns).map(edge).collect();
        // The nanosecond that the left edge cuts through is on show too.
        edges[0] = viewport.origin;
        Self { viewport, x, pixel: x.span() / columns as f32, edges, zero: Nanos::ZERO }
    }

    pub fn columns(&self) -> usize {
        self.edges.len() - 1
    }

    /// Far outside the view it stops at a distance that an `f32` still resolves.
    pub fn x_of(&self, time: Nanos) -> f32 {
        self.x.min + (self.viewport.position(time).clamp(-4.0, 5.0) * f64::from(self.x.span())) as f32
    }

    pub fn x_of_column(&self, column: usize) -> f32 {
        self.x.min + column as f32 * self.pixel
    }

    pub fn position(&self, x: f32) -> f64 {
        f64::from((x - self.x.min) / self.x.span())
    }

    pub fn time_at(&self, x: f32) -> Nanos {
        self.viewport.time_at(self.position(x))
    }

    /// Where a span is drawn: on whole pixels, at least one wide.
    pub fn x_range(&self, span: Span) -> Rangef {
        let snap = |time| self.x.min + ((self.x_of(time) - self.x.min) / self.pixel).round() * self.pixel;
        let left = snap(span.start);
        Rangef::new(left, snap(span.end).max(left + self.pixel))
    }

    /// The share of a run of columns' time that `covered` is.
    pub fn share(&self, columns: &std::ops::Range<usize>, covered: Nanos) -> f32 {
        covered.share_of(self.edges[columns.end] - self.edges[columns.start]) as f32
    }
}
