//! The text on bars. Laying a text out costs as much as hundreds of columns, so a frame does only a few new ones.

use std::sync::Arc;
use std::time::Instant;

use egui::{Galley, Painter, Shape, vec2};

use super::lanes::{Bar, Drawing};
use crate::analysis::event_facts;
use crate::base::units;
use crate::model::{Event, Kind, Trace};
use crate::ui::kit::{theme, widgets};

/// What the bar of an event says.
fn caption(trace: &Trace, event: &Event) -> String {
    match (event.kind, trace.transfer(event).and_then(|transfer| transfer.bytes)) {
        (Kind::Memcpy | Kind::Migration, Some(bytes)) => units::bytes(bytes as f64),
        _ => event_facts::title(trace, event),
    }
}

#[derive(Default)]
pub struct Captions {
    ellipsis: Option<Arc<Galley>>,
    /// Laid-out texts that this view has used, and those that only the one before it did.
    used: foldhash::HashMap<String, Arc<Galley>>,
    before: foldhash::HashMap<String, Arc<Galley>>,
}

impl Captions {
    /// Call it in every frame. Returns whether egui has renewed its glyphs, which spoils all text made so far.
    pub fn fonts_changed(&mut self, painter: &Painter) -> bool {
        let ellipsis = widgets::line(painter, widgets::ELLIPSIS, &theme::small());
        let is_new = self.ellipsis.as_ref().is_none_or(|old| !Arc::ptr_eq(old, &ellipsis));
        if is_new {
            *self = Self { ellipsis: Some(ellipsis), ..Self::default() };
        }
        is_new
    }

    /// Lets go of the texts that the last view did not use.
    pub fn view_moved(&mut self) {
        std::mem::swap(&mut self.used, &mut self.before);
        self.used.clear();
    }

    /// Captions a drawing's bars. After `deadline`, those whose text is new are left for a later frame.
    pub fn add(&mut self, painter: &Painter, trace: &Trace, drawing: &mut Drawing, deadline: Option<Instant>) {
        let Drawing { shapes, uncaptioned, .. } = drawing;
        uncaptioned.retain(|bar| self.shape(painter, trace, bar, deadline).map(|text| shapes.push(text)).is_none());
    }

    fn shape(&mut self, painter: &Painter, trace: &Trace, bar: &Bar, deadline: Option<Instant>) -> Option<Shape> {
        let text = caption(trace, &trace[bar.event]);
        let full = match self.used.get(&text) {
            Some(full) => Arc::clone(full),
            None => {
                let has_time = || deadline.is_none_or(|deadline| Instant::now() < deadline);
                let new = || has_time().then(|| widgets::line(painter, &text, &theme::small()));
                let full = self.before.remove(&text).or_else(new)?;
                self.used.insert(text, Arc::clone(&full));
                full
            }
        };
        let at = bar.rect.left_center() + vec2(5.0, -full.size().y / 2.0);
        let ellipsis = self.ellipsis.as_ref()?;
        let fitting = widgets::cut(full, bar.rect.width() - 7.0, || Arc::clone(ellipsis));
        Some(fitting.map_or(Shape::Noop, |galley| Shape::galley(at, galley, bar.color)))
    }
}
