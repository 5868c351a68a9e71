//! The columns and cells of a grid, and how a cell is painted and copied.

use std::cmp::Ordering;

use egui::{Align, Color32, Painter, Rect, pos2, vec2};

use super::Contents;
use crate::base::{Nanos, units};
use crate::export::table::{self, Table};
use crate::ui::kit::theme::{self, Palette};
use crate::ui::kit::widgets::{swatch, text_in};

#[derive(Clone, Debug)]
pub struct Column {
    pub title: String,
    pub width: f32,
    pub align: Align,
    /// It takes a share of the room that is left over.
    pub stretches: bool,
    /// What the exact values are in, for the title of a CSV column.
    pub unit: &'static str,
    pub help: Option<String>,
    /// It only draws, so it neither sorts nor is copied.
    pub is_picture: bool,
}

impl Column {
    pub fn text(title: &str, width: f32) -> Self {
        Self {
            title: title.to_owned(),
            width,
            align: Align::Min,
            stretches: false,
            unit: "",
            help: None,
            is_picture: false,
        }
    }

    /// Text that is at least `width` wide.
    pub fn name(title: &str, width: f32) -> Self {
        Self { stretches: true, ..Self::text(title, width) }
    }

    pub fn number(title: &str, width: f32, unit: &'static str) -> Self {
        Self { align: Align::Max, unit, ..Self::text(title, width) }
    }

    pub fn time(title: &str) -> Self {
        Self::number(title, 78.0, "ns")
    }

    pub fn picture(title: &str, width: f32) -> Self {
        Self { is_picture: true, ..Self::text(title, width) }
    }

    pub fn help(self, help: &str) -> Self {
        Self { help: Some(help.to_owned()), ..self }
    }
}

/// The number behind a cell's text, by which it sorts and which CSV gets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exact {
    Whole(i64),
    Real(f64),
}

type Picture = Box<dyn Fn(&Painter, Rect)>;

#[derive(Default)]
pub struct Cell {
    pub text: String,
    pub exact: Option<Exact>,
    /// The whole text where `text` is a short form, or a remark. Shown on hover.
    pub tooltip: Option<String>,
    /// What CSV gets, if not `text` or `exact`.
    pub whole_text: Option<String>,
    pub color: Option<Color32>,
    pub swatch: Option<Color32>,
    pub indent: f32,
    /// Painted first, into the whole cell.
    pub picture: Option<Picture>,
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A value that is not there; never a zero.
    pub fn missing() -> Self {
        Self::text(MISSING)
    }

    pub fn name(short: &str, whole: &str, color: Color32) -> Self {
        let whole = (short != whole).then(|| whole.to_owned());
        Self { tooltip: whole.clone(), whole_text: whole, swatch: Some(color), ..Self::text(short) }
    }

    pub fn number(text: String, exact: Exact) -> Self {
        Self { exact: Some(exact), ..Self::text(text) }
    }

    pub fn time(time: impl Into<Option<Nanos>>) -> Self {
        let cell = |time: Nanos| Self {
            tooltip: Some(units::exact_time(time)),
            ..Self::number(units::time(time), Exact::Whole(time.0))
        };
        time.into().map_or_else(Self::missing, cell)
    }

    /// A time in the run, in one unit and with all its digits, so that its column reads in order.
    pub fn moment(Nanos(time): Nanos) -> Self {
        Self::number(
            format!("{}.{:06} ms", units::count(time as u64 / 1_000_000), time % 1_000_000),
            Exact::Whole(time),
        )
    }

    pub fn count(count: u64) -> Self {
        Self::number(units::count(count), Exact::Whole(count as i64))
    }

    pub fn bytes(bytes: Option<u64>) -> Self {
        bytes.map_or_else(Self::default, |bytes| Self::number(units::bytes(bytes as f64), Exact::Whole(bytes as i64)))
    }

    pub fn throughput(bytes: Option<u64>, time: Nanos) -> Self {
        let cell = |bytes: u64| {
            Some(Self::number(units::throughput(bytes, time)?, Exact::Real(bytes as f64 * 1e9 / time.as_f64())))
        };
        bytes.and_then(cell).unwrap_or_default()
    }

    /// From 0 to 1, shown and copied as a percentage.
    pub fn share(share: f64) -> Self {
        Self::number(units::percent(share), Exact::Real(share * 100.0))
    }

    pub fn picture(paint: impl Fn(&Painter, Rect) + 'static) -> Self {
        Self { picture: Some(Box::new(paint)), ..Self::default() }
    }

    /// A bar whose length is `share` of the cell's.
    pub fn bar(share: f64, color: Color32) -> Self {
        Self::picture(move |painter, rect| {
            let size = vec2(((rect.width() - 2.0 * PADDING) * share.clamp(0.0, 1.0) as f32).max(2.0), 7.0);
            painter.rect_filled(Rect::from_min_size(rect.left_center() + vec2(PADDING, -3.5), size), 2.0, color);
        })
    }

    pub fn histogram(bins: Vec<u32>, color: Color32) -> Self {
        Self::picture(move |painter, rect| {
            let rect = rect.shrink2(vec2(PADDING, 4.0));
            let (tallest, step) = (bins.iter().copied().max().unwrap_or(0), (rect.width() / bins.len() as f32).floor());
            for (index, &count) in bins.iter().enumerate().filter(|_| tallest > 0) {
                // The square root keeps a lone outlier visible beside thousands of calls.
                let height =
                    (count as f32 / tallest as f32).sqrt() * (rect.height() - 2.0) + if count > 0 { 2.0 } else { 1.0 };
                let left = rect.left() + step * index as f32;
                let bar =
                    Rect::from_min_max(pos2(left, rect.bottom() - height), pos2(left + step - 1.0, rect.bottom()));
                painter.rect_filled(bar, 0.0, color.gamma_multiply(if count > 0 { 0.9 } else { 0.25 }));
            }
        })
    }

    pub fn colored(self, color: Color32) -> Self {
        Self { color: Some(color), ..self }
    }

    /// Numbers by value and after what has none; text by letters.
    pub fn order(&self, other: &Self) -> Ordering {
        let real = |exact| match exact {
            Exact::Whole(number) => number as f64,
            Exact::Real(number) => number,
        };
        match (self.exact, other.exact) {
            (Some(a), Some(b)) => real(a).total_cmp(&real(b)),
            (None, None) => self.text.to_lowercase().cmp(&other.text.to_lowercase()),
            (a, b) => a.is_some().cmp(&b.is_some()),
        }
    }

    /// Returns whether the text had to be cut.
    pub(super) fn paint(&self, painter: &Painter, rect: Rect, align: Align, colors: &Palette) -> bool {
        if let Some(picture) = &self.picture {
            picture(painter, rect);
        }
        let mut inside = rect.shrink2(vec2(PADDING, 0.0));
        inside.min.x += self.indent;
        if let Some(color) = self.swatch {
            swatch(painter, inside.left_center() + vec2(5.0, 0.0), color);
            inside.min.x += 18.0;
        }
        let color = self.color.unwrap_or(if self.text == MISSING { colors.weak } else { colors.text });
        !self.text.is_empty()
            && text_in(painter, inside, align, &self.text, &theme::body(), color).width() > inside.width() - 14.0
    }
}

pub const PADDING: f32 = 8.0;
const MISSING: &str = "–";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    /// Exact numbers and whole names, for programs.
    Csv,
    /// What the grid shows, for people.
    Markdown,
}

pub fn titles(flavor: Flavor, columns: &[Column]) -> impl Iterator<Item = String> {
    columns.iter().filter(|column| !column.is_picture).map(move |column| match (flavor, column.unit) {
        (Flavor::Markdown, _) | (_, "") => column.title.clone(),
        (Flavor::Csv, unit) => format!("{} ({unit})", column.title),
    })
}

/// One row, under its [`titles`].
pub fn texts(flavor: Flavor, contents: &Contents<'_>, row: usize) -> impl Iterator<Item = String> {
    let copied = contents.columns.iter().enumerate().filter(|(_, column)| !column.is_picture);
    copied.map(move |(column, _)| (contents.cell)(row, column)).map(move |cell| match (flavor, cell.exact) {
        (Flavor::Markdown, _) => cell.text,
        (Flavor::Csv, Some(Exact::Whole(number))) => number.to_string(),
        (Flavor::Csv, Some(Exact::Real(number))) => number.to_string(),
        (Flavor::Csv, None) if cell.text == MISSING => String::new(),
        (Flavor::Csv, None) => cell.whole_text.unwrap_or(cell.text),
    })
}

/// The first `rows` rows.
pub fn to_text(flavor: Flavor, contents: &Contents<'_>, rows: usize) -> String {
    let align = |column: &Column| if column.align == Align::Max { table::Align::Right } else { table::Align::Left };
    let aligns = contents.columns.iter().filter(|column| !column.is_picture).map(align);
    let table = Table {
        columns: titles(flavor, contents.columns).zip(aligns).collect(),
        rows: (0..rows).map(|row| texts(flavor, contents, row).collect()).collect(),
    };
    if flavor == Flavor::Csv { table.csv() } else { table.markdown() }
}
