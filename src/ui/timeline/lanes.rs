//! Draws a lane: wide events as bars, the rest as pixel columns whose height is their covered share.

use std::ops::Range;

use egui::{Color32, Rangef, Rect, Shape};

use super::heights::{Heights, Plateau};
use crate::analysis::tracks::Lane;
use crate::base::zoom_index::{Cell, Exactness};
use crate::model::EventId;
use crate::ui::kit::colors;
use crate::ui::state::{Scale, Scene};

/// An event that is so many columns wide has at least one to itself.
const NARROWEST_BAR: f32 = 3.0;
const NARROWEST_ROUNDED: f32 = 12.0;
pub const NARROWEST_CAPTIONED: f32 = 30.0;
const LOWEST_CAPTIONED: f32 = 13.0;
const DIMMED: f32 = 0.22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emphasis {
    Normal,
    /// Other events are highlighted.
    Dimmed,
    /// An event has its full height, however little of a column it covers.
    Highlighted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Bars with round corners and captions. Columns stand before a faint backdrop of their colour.
    Events,
    /// A GPU's row of what ran: square, so that its lanes can lie over each other.
    Activity,
    CaptionedActivity,
}

/// A lane as it is on the screen in this frame.
#[derive(Clone, Copy)]
pub struct PlacedLane<'a> {
    pub lane: &'a Lane,
    pub y: Rangef,
    pub style: Style,
}

#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub placed: PlacedLane<'a>,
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
    heights: Heights,
    bars: Vec<Bar>,
    last_bar: Option<EventId>,
    next_column: usize,
}

/// A lane's shapes, which can be painted again as long as nothing moves.
pub struct Drawing {
    /// A colour for each pixel column.
    pub strip: Vec<Color32>,
    pub plateaus: Vec<Plateau>,
    pub shapes: Vec<Shape>,
    /// The bars that still lack their text, in the colour of that.
    pub uncaptioned: Vec<Bar>,
}

/// How to draw lanes in one frame.
#[derive(Clone, Copy)]
pub struct Pen<'a> {
    pub scene: &'a Scene<'a>,
    /// This scale has a column for each pixel.
    pub scale: &'a Scale,
    /// This scale has a column for every `stride` pixels.
    pub columns: &'a Scale,
    pub stride: f32,
    /// In a crowded lane, so many pixels take their colour from one event. It is at least `stride`.
    pub grain: f32,
    pub exactness: Exactness,
    pub background: Color32,
    /// A lane with more bars than this has square ones, which cost nothing to paint.
    pub max_rounded: usize,
    /// At least so many pixel columns have one height.
    pub pixels_per_height: usize,
}

impl Pen<'_> {
    /// Draws up to `count` more columns, and returns the drawing once it has them all.
    pub fn draw(&self, layer: Layer<'_>, draft: &mut Draft, count: usize) -> Option<Drawing> {
        let columns = draft.next_column..self.columns.columns().min(draft.next_column.saturating_add(count));
        if draft.strip.is_empty() {
            draft.strip = vec![Color32::TRANSPARENT; self.scale.columns()];
            draft.heights = Heights::new(self.scale.columns(), self.pixels_per_height);
        }
        draft.next_column = columns.end;
        self.draw_columns(layer, draft, columns);
        (draft.next_column == self.columns.columns()).then(|| self.finish(std::mem::take(draft), layer))
    }

    fn draw_columns(&self, Layer { placed, emphasis }: Layer<'_>, draft: &mut Draft, chunk: Range<usize>) {
        let run = self.scene.run;
        let Self { scale, columns, .. } = self;
        let trace = &run.trace;
        let lane = placed.lane;
        let mut cells = Vec::with_capacity(chunk.len());
        lane.for_each_cell(trace, &columns.edges[chunk.start..=chunk.end], self.exactness, |cell| cells.push(cell));
        let leaders = leaders(&cells, (self.grain / self.stride).ceil() as usize);
        // Ids, events and spans are fetched in loops of their own, so that the cache misses overlap.
        let ids: Vec<EventId> = leaders.iter().map(|&index| lane.events()[cells[index].longest]).collect();
        let events: Vec<_> = ids.iter().map(|&id| trace[id]).collect();
        let spans: Vec<_> = leaders.iter().map(|&index| lane.span(trace, cells[index].longest)).collect();

        let pixel_ns = scale.viewport.length_ns() / scale.columns() as f64;
        let narrowest_bar = scale.viewport.length_ns() * f64::from(NARROWEST_BAR * columns.pixel / scale.x.span());
        let least_share = if emphasis == Emphasis::Highlighted { 1.0 } else { 0.0 };
        let is_on_white = self.background.intensity() > 0.5;
        let among_all = |own: &Range<usize>| own.start + chunk.start..own.end + chunk.start;
        for (turn, (id, event)) in ids.into_iter().zip(&events).enumerate() {
            let group = &cells[leaders[turn]..leaders.get(turn + 1).copied().unwrap_or(cells.len())];
            let (covered, span) = (group[0].covered, spans[turn]);
            let mut color = run.colors.of_event(trace, event, self.scene.view.color_by);
            // Where a nanosecond is wider than a column, events are drawn at their own places, however short.
            let is_bar = narrowest_bar < f64::from(NARROWEST_BAR) || span.duration().as_f64() >= narrowest_bar;
            if emphasis == Emphasis::Dimmed {
                color = self.background.lerp_to_gamma(color, DIMMED);
            } else if is_on_white && !is_bar {
                color = deepened(color);
            }
            let is_alone_in_wide_column = self.stride > 1.0 && covered == span.duration();
            let is_column = !is_bar && !is_alone_in_wide_column;
            for cell in &group[usize::from(!is_column)..] {
                let own = among_all(&cell.columns);
                let x = Rangef::new(columns.x_of_column(own.start), columns.x_of_column(own.end));
                self.fill(draft, x, color, columns.share(&own, cell.covered).max(least_share));
            }
            if !is_column && draft.last_bar.replace(id) != Some(id) {
                let mut x = scale.x_range(span);
                // A hair of a gap tells events that touch apart.
                x.max -= if x.span() > NARROWEST_BAR * scale.pixel { scale.pixel } else { 0.0 };
                if x.span() >= NARROWEST_ROUNDED {
                    let rect = Rect::from_x_y_ranges(x.intersection(scale.x.expand(4.0)), placed.y);
                    draft.bars.push(Bar { event: id, rect, color });
                } else if is_bar {
                    self.fill(draft, x, color, Heights::BAR);
                } else {
                    self.fill(draft, x, color, ((covered.as_f64() / pixel_ns) as f32).clamp(least_share, 1.0));
                }
            }
        }
    }

    fn finish(&self, mut draft: Draft, Layer { placed, emphasis }: Layer<'_>) -> Drawing {
        let mut bars = std::mem::take(&mut draft.bars);
        let mut shapes = Vec::new();
        for bar in &bars {
            if placed.style == Style::Events && bars.len() <= self.max_rounded {
                shapes.push(Shape::rect_filled(bar.rect, 2.0, bar.color));
            } else {
                self.fill(&mut draft, bar.rect.x_range(), bar.color, Heights::BAR);
            }
        }
        if placed.style == Style::Activity || placed.y.span() < LOWEST_CAPTIONED {
            bars.clear();
        }
        let caption = |Bar { event, rect, color }| {
            let visible = rect.x_range().intersection(self.scale.x);
            (visible.span() >= NARROWEST_CAPTIONED * self.grain).then(|| {
                let color = colors::text_on(color).gamma_multiply(if emphasis == Emphasis::Dimmed { 0.4 } else { 1.0 });
                Bar { event, rect: Rect::from_x_y_ranges(visible, rect.y_range()), color }
            })
        };
        let uncaptioned = bars.into_iter().filter_map(caption).collect();
        Drawing { plateaus: draft.heights.plateaus(), strip: draft.strip, shapes, uncaptioned }
    }

    #[inline]
    fn fill(&self, draft: &mut Draft, x: Rangef, color: Color32, share: f32) {
        let column = |x: f32| (((x - self.scale.x.min) / self.scale.pixel + 0.5) as usize).min(self.scale.columns());
        let pixels = column(x.min.min(x.max))..column(x.max);
        draft.strip[pixels.clone()].fill(color);
        draft.heights.add(pixels, share);
    }
}

/// The cells whose events are fetched. Of up to `shared` crowded columns in a row, the others take the first one's colour.
fn leaders(cells: &[Cell], shared: usize) -> Vec<usize> {
    let follows =
        |before: &Cell, cell: &Cell| cell.columns.end == before.columns.start + 2 && before.columns.len() == 1;
    let leads = |&index: &usize| {
        index == 0 || cells[index].columns.start.is_multiple_of(shared) || !follows(&cells[index - 1], &cells[index])
    };
    if shared == 1 { (0..cells.len()).collect() } else { (0..cells.len()).filter(leads).collect() }
}

/// A thin pastel line would be lost on white.
fn deepened(color: Color32) -> Color32 {
    let [red, green, blue, _] = color.to_array().map(|channel| channel - channel / 8);
    Color32::from_rgb(red, green, blue)
}
