//! Foretells how long drawing takes on this machine, from how long it took in the last frames.

use std::time::Duration;

use super::lanes::NARROWEST_CAPTIONED;
use super::viewport::Scale;

/// What a bar with a caption costs, in columns. Most of that falls due later, in tessellation.
const CAPTION_COST: f32 = 16.0;
/// What a lane costs however little it holds, in columns.
const LANE_COST: f32 = 50.0;
const WIDEST_STRIDE: u8 = 48;

pub struct Pace {
    /// Seconds for a column.
    column: f32,
}

impl Default for Pace {
    fn default() -> Self {
        Self { column: 200e-9 }
    }
}

/// The work of drawing lanes with so many events in view, in columns.
pub fn work(events: &[f32], scale: &Scale, stride: f32) -> f32 {
    let (columns, room) = (scale.columns() as f32 / stride, scale.x.span() / (NARROWEST_CAPTIONED * stride));
    // The more events share the width, the fewer of them can be wide.
    let captions = |events: f32| events.min(room * room / events.max(1.0));
    events.iter().map(|&events| LANE_COST + events.min(columns) + CAPTION_COST * captions(events)).sum()
}

impl Pace {
    /// How many pixels wide columns must be for these lanes to be drawn in `time`.
    pub fn stride(&self, events: &[f32], scale: &Scale, time: Duration) -> f32 {
        let fits = |&stride: &f32| work(events, scale, stride) * self.column <= time.as_secs_f32();
        (1..WIDEST_STRIDE).map(f32::from).find(fits).unwrap_or(WIDEST_STRIDE.into())
    }

    /// It slows down quickly and speeds up with care. One frame that the system held up changes little.
    pub fn learn(&mut self, work: f32, took: Duration) {
        const TOO_LITTLE_TO_TELL: f32 = 1000.0;
        if work > TOO_LITTLE_TO_TELL {
            self.column = (took.as_secs_f32() / work).clamp(self.column * 0.97, self.column * 1.5);
        }
    }
}
