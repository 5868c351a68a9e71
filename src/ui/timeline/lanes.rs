//! Draws a lane: wide events as bars, the rest as pixel columns whose strength is their covered share.

use std::ops::Range;

use egui::{Color32, Rangef, Rect, Shape};

use crate::analysis::tracks::Lane;
use crate::base::zoom_index::{Cell, Exactness};
use crate::model::EventId;
use crate::ui::kit::colors;
use crate::ui::state::{Scale, Scene};

/// An event that is so many columns wide has at least one to itself.
const NARROWEST_BAR: f32 = 3.0;
const NARROWEST_ROUNDED: f32 = 12.0;
pub const NARROWEST_CAPTIONED: f32 = 30.0;
/// How strong a column is that holds next to nothing, so that a lone short event still shows.
const FAINTEST: f32 = 0.55;
/// Columns are rounded to this many strengths, so that an even lane looks even.
const STRENGTHS: f32 = 8.0;
const DIMMED: f32 = 0.22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emphasis {
    Normal,
    /// Other events are highlighted.
    Dimmed,
    /// An event has its full colour, however little of a column it covers.
    Highlighted,
}

/// A lane where it lies on the screen.
#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub lane: &'a Lane,
    pub y: Rangef,
    pub emphasis: Emphasis,
}

pub struct Bar {
    pub event: EventId,
    pub rect: Rect,
    pub color: Color32,
}

/// A lane that is drawn up to some column.
#[derive(Default)]
pub struct Draft {
    strip: Vec<Color32>,
    bars: Vec<Bar>,
    last_bar: Option<EventId>,
    next_column: usize,
}

/// A lane's shapes, which can be painted again as long as nothing moves.
pub struct Drawing {
    /// A colour for each pixel column.
    pub strip: Vec<Color32>,
    pub shapes: Vec<Shape>,
    /// The bars that still lack their text, in the colour of that.
    pub uncaptioned: Vec<Bar>,
}

/// How to draw lanes in one frame.
pub struct Pen<'a> {
    pub scene: &'a Scene<'a>,
    /// This scale has a column for each pixel.
    pub scale: &'a Scale,
    /// This scale has a column for every `stride` pixels.
    pub columns: &'a Scale,
    pub stride: f32,
    pub exactness: Exactness,
    pub background: Color32,
    /// A lane with more bars than this has square ones, which cost nothing to paint.
    pub max_rounded: usize,
}

impl Pen<'_> {
    /// Draws up to `count` more columns, and returns the drawing once it has them all.
    pub fn draw(&self, layer: Layer<'_>, draft: &mut Draft, count: usize) -> Option<Drawing> {
        let columns = draft.next_column..self.columns.columns().min(draft.next_column.saturating_add(count));
        draft.strip.resize(self.scale.columns(), Color32::TRANSPARENT);
        draft.next_column = columns.end;
        self.draw_columns(layer, draft, columns);
        (draft.next_column == self.columns.columns()).then(|| self.finish(std::mem::take(draft), layer.emphasis))
    }

    fn draw_columns(&self, Layer { lane, y, emphasis }: Layer<'_>, draft: &mut Draft, chunk: Range<usize>) {
        let run = self.scene.run;
        let Self { scale, columns, .. } = self;
        let trace = &run.trace;
        let mut cells = Vec::new();
        lane.for_each_cell(trace, &columns.edges[chunk.start..=chunk.end], self.exactness, |cell| cells.push(cell));
        // Ids and events are fetched in loops of their own, so that the cache misses overlap.
        let ids: Vec<EventId> = cells.iter().map(|cell| lane.events()[cell.longest]).collect();
        let events: Vec<_> = ids.iter().map(|&id| trace[id]).collect();

        let narrowest_bar = scale.viewport.length_ns() * f64::from(NARROWEST_BAR * columns.pixel / scale.x.span());
        for ((Cell { columns: own, longest, covered }, id), event) in cells.into_iter().zip(ids).zip(&events) {
            let own = own.start + chunk.start..own.end + chunk.start;
            let span = lane.span(trace, longest);
            let color = run.colors.of_event(trace, event, self.scene.view.color_by);
            // Where a nanosecond is wider than a column, events are drawn at their own places, however short.
            let is_bar = narrowest_bar < f64::from(NARROWEST_BAR) || span.duration().as_f64() >= narrowest_bar;
            let is_alone_in_wide_column = self.stride > 1.0 && covered == span.duration();
            if !is_bar && !is_alone_in_wide_column {
                let share = f32::from((columns.share(&own, covered) * STRENGTHS + 0.5) as u8) / STRENGTHS;
                let x = Rangef::new(columns.x_of_column(own.start), columns.x_of_column(own.end));
                self.fill(&mut draft.strip, x, self.faded(color, FAINTEST + (1.0 - FAINTEST) * share, emphasis));
            } else if draft.last_bar.replace(id) != Some(id) {
                let mut x = scale.x_range(span);
                let color = self.faded(color, 1.0, emphasis);
                // A hair of a gap tells events that touch apart.
                x.max -= if x.span() > NARROWEST_BAR * scale.pixel { scale.pixel } else { 0.0 };
                if x.span() < NARROWEST_ROUNDED {
                    self.fill(&mut draft.strip, x, color);
                } else {
                    let rect = Rect::from_x_y_ranges(x.intersection(scale.x.expand(4.0)), y);
                    draft.bars.push(Bar { event: id, rect, color });
                }
            }
        }
    }

    fn finish(&self, Draft { mut strip, bars, .. }: Draft, emphasis: Emphasis) -> Drawing {
        let mut shapes = Vec::new();
        for bar in &bars {
            if bars.len() <= self.max_rounded {
                shapes.push(Shape::rect_filled(bar.rect, 2.0, bar.color));
            } else {
                self.fill(&mut strip, bar.rect.x_range(), bar.color);
            }
        }
        let caption = |Bar { event, rect, color }| {
            let visible = rect.x_range().intersection(self.scale.x);
            (visible.span() >= NARROWEST_CAPTIONED * self.stride).then(|| {
                let color = colors::text_on(color).gamma_multiply(if emphasis == Emphasis::Dimmed { 0.4 } else { 1.0 });
                Bar { event, rect: Rect::from_x_y_ranges(visible, rect.y_range()), color }
            })
        };
        Drawing { strip, shapes, uncaptioned: bars.into_iter().filter_map(caption).collect() }
    }

    fn fill(&self, strip: &mut [Color32], x: Rangef, color: Color32) {
        let column = |x: f32| (((x - self.scale.x.min) / self.scale.pixel + 0.5) as usize).min(self.scale.columns());
        strip[column(x.min.min(x.max))..column(x.max)].fill(color);
    }

    fn faded(&self, color: Color32, strength: f32, emphasis: Emphasis) -> Color32 {
        // A thin pastel line is lost on white, so there the faintest columns are darker, not only paler.
        let is_thin_on_white = strength < 1.0 && self.background.intensity() > 0.5;
        let color = if is_thin_on_white { color.lerp_to_gamma(Color32::BLACK, (1.0 - strength) * 0.4) } else { color };
        match emphasis {
            Emphasis::Normal if strength < 1.0 => self.background.lerp_to_gamma(color, strength),
            Emphasis::Dimmed => self.background.lerp_to_gamma(color, strength * DIMMED),
            Emphasis::Normal | Emphasis::Highlighted => color,
        }
    }
}
