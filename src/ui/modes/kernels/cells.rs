//! The columns and cells of the Counters table.

use egui::{Color32, Rect, vec2};

use super::color_of;
use super::listing::{Choice, Listing, group_of};
use crate::analysis::kernels::counter_table::{Measure, Row};
use crate::analysis::kernels::measured::Measured;
use crate::base::units;
use crate::model::{CounterUnit, Subject, SubjectKind, Trace};
use crate::ui::kit::theme::Palette;
use crate::ui::kit::widgets::Icon;
use crate::ui::state::OpenRun;
use crate::ui::table::old_grid::{Cell, Column, Exact};

/// The room for a change against the baseline.
pub const CHANGE_WIDTH: f32 = 72.0;
/// The room for a count of thirteen digits.
pub const COUNT_WIDTH: f32 = 140.0;
const INDENT: f32 = 14.0;
const DEEPEST_INDENT: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Name,
    Number,
    Start,
    Place,
    Calls,
    Shape,
    Verdict,
    Measure(Measure),
}

/// What a row is called, what merged rows are, and what single ones are.
pub fn nouns(trace: &Trace) -> [&'static str; 3] {
    match trace.counters.subjects.first().map(|subject| subject.kind) {
        Some(SubjectKind::Region) => ["Region", "Regions", "Entries"],
        Some(SubjectKind::Interval) => ["Measurement", "Whole run", "Intervals"],
        _ => ["Kernel", "Kernels", "Launches"],
    }
}

impl Field {
    pub fn column(self, trace: &Trace, choice: &Choice) -> Column {
        let [noun, _, several] = nouns(trace);
        match self {
            Self::Name => {
                let longest = trace.counters.subjects.iter().map(|it| trace.short_name(it.name).len()).max();
                Column::name(noun, (6.6 * longest.unwrap_or(0) as f32 + 70.0).clamp(150.0, 300.0))
            }
            Self::Number => Column::number("No.", 52.0, "").help("Counts the measurements of one name, from 0"),
            Self::Start => Column::time("Start"),
            Self::Place => Column::text("Where", 150.0),
            Self::Calls => Column::number(if noun == "Region" { "Calls" } else { several }, 76.0, ""),
            Self::Shape => Column::text("Grid, block", 160.0),
            Self::Verdict => Column::text("Verdict", 128.0),
            Self::Measure(measure) => {
                let mark = if choice.pinned.contains(&measure) { "• " } else { "" };
                let title = format!("{mark}{}", title(trace, measure));
                let width = width_for(&title) + if choice.baseline.is_some() { CHANGE_WIDTH / 2.0 } else { 0.0 };
                let is_long =
                    matches!(measure.unit(trace), CounterUnit::Count | CounterUnit::Number | CounterUnit::Other(_));
                let least = if is_long { COUNT_WIDTH } else { 84.0 }
                    + if choice.baseline.is_some() { CHANGE_WIDTH } else { 0.0 };
                let unit = match measure.unit(trace) {
                    CounterUnit::Percent => "%",
                    CounterUnit::Bytes => "B",
                    CounterUnit::BytesPerSecond => "B/s",
                    CounterUnit::Nanoseconds => "ns",
                    CounterUnit::Hertz => "Hz",
                    _ => "",
                };
                Column::number(&title, width.max(least), unit).help(&description(trace, measure).join("\n"))
            }
        }
    }
}

pub fn width_for(title: &str) -> f32 {
    (6.0 * title.chars().count() as f32 + 28.0).clamp(96.0, 440.0)
}

/// A name for people, with the unit where the values do not show it.
pub fn title(trace: &Trace, measure: Measure) -> String {
    let counter = match measure {
        Measure::Duration => return "Duration".to_owned(),
        Measure::Quantity(quantity) => return quantity.label(),
        Measure::Counter(counter) => &trace.counters[counter].counter,
    };
    let name = counter.label.as_ref().unwrap_or(&counter.name);
    match &counter.unit {
        CounterUnit::Other(word) => format!("{name} ({word})"),
        _ => name.clone(),
    }
}

/// The vendor's name, what it means, and its caveat, as far as there are any.
pub fn description(trace: &Trace, measure: Measure) -> Vec<String> {
    match measure {
        Measure::Duration => vec!["The time that it took while its counters were collected.".to_owned()],
        Measure::Quantity(quantity) => vec![quantity.about().to_owned()],
        Measure::Counter(counter) => {
            let counter = &trace.counters[counter].counter;
            [Some(&counter.name), counter.about.as_ref(), counter.caveat.as_ref()]
                .into_iter()
                .flatten()
                .cloned()
                .collect()
        }
    }
}

pub fn searchable(trace: &Trace, measure: Measure) -> String {
    let name = if let Measure::Counter(counter) = measure { &trace.counters[counter].counter.name } else { "" };
    format!("{} {name} {}", title(trace, measure), group_of(trace, measure))
}

/// Such as `Rank 2 · Thread 0` or `GPU 1`.
pub fn place(trace: &Trace, subject: &Subject) -> String {
    let rank = trace[subject.source].rank.map(|rank| format!("Rank {rank}"));
    let process = || subject.process.filter(|_| trace.processes.len() > 1).map(|process| trace[process].label());
    let device = subject.device.map(|device| format!("GPU {}", trace[device].number));
    let thread = subject.thread.map(|thread| format!("Thread {thread}"));
    [rank.or_else(process), device, thread].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// Makes the cells of one listing.
pub struct Look<'a> {
    pub run: &'a OpenRun,
    pub listing: &'a Listing,
    pub colors: &'static Palette,
}

impl Look<'_> {
    /// `row` is a position in the table, not in the listing.
    pub fn cell(&self, row: usize, field: Field) -> Cell {
        let (trace, whole_row) = (&self.run.trace, &self.listing.table.rows[row]);
        let measured = Measured { trace, subjects: &whole_row.subjects };
        let subject = &trace.counters[whole_row.subjects[0]];
        match field {
            Field::Name => self.name(row, whole_row, subject),
            Field::Number => Cell::count(subject.number.into()),
            Field::Start => Cell::time(subject.start),
            Field::Place => Cell::text(place(trace, subject)),
            Field::Calls => Cell::count(measured.calls()),
            Field::Shape => subject.launch.map_or_else(Cell::missing, |launch| Cell {
                tooltip: Some(format!(
                    "Grid {}, block {}",
                    units::dimensions(launch.grid),
                    units::dimensions(launch.block)
                )),
                ..Cell::text(format!("{} of {}", short_sizes(launch.grid), short_sizes(launch.block)))
            }),
            Field::Verdict => self.listing.verdict(trace, row).map_or_else(Cell::missing, |limiter| Cell {
                tooltip: Some(limiter.reason.clone()),
                ..Cell::text(limiter.bound.label())
            }),
            Field::Measure(measure) => self.figure(row, measure),
        }
    }

    /// The head of a row in a table with a row for each counter.
    pub fn counter_name(&self, measure: Measure) -> Cell {
        let trace = &self.run.trace;
        let mark = if self.listing.choice.pinned.contains(&measure) { "• " } else { "" };
        Cell {
            tooltip: Some(description(trace, measure).join("\n")),
            ..Cell::text(format!("{mark}{}", title(trace, measure)))
        }
    }

    fn name(&self, row: usize, whole_row: &Row, subject: &Subject) -> Cell {
        let trace = &self.run.trace;
        let mut cell = Cell::name(trace.short_name(subject.name), &trace[subject.name], color_of(self.run, subject));
        if self.listing.is_tree {
            cell.indent = INDENT * (whole_row.depth.min(DEEPEST_INDENT) + 1) as f32;
        }
        if whole_row.has_children {
            let (icon, color) = (Icon::fold(!self.listing.choice.folded.contains(&row)), self.colors.weak);
            let offset = vec2(cell.indent - 1.0, 0.0);
            cell.picture = Some(Box::new(move |painter, rect| icon.paint(painter, rect.left_center() + offset, color)));
        }
        if self.listing.choice.baseline == Some(row) {
            cell.whole_text.get_or_insert_with(|| cell.text.clone());
            (cell.text, cell.color) = (format!("{} (baseline)", cell.text), Some(self.colors.accent));
        }
        cell
    }

    fn figure(&self, row: usize, measure: Measure) -> Cell {
        let (trace, table) = (&self.run.trace, &self.listing.table);
        let (figure, unit) = (table.figure(trace, row, measure), measure.unit(trace));
        let column = if let Measure::Counter(counter) = measure { Some(&trace.counters[counter]) } else { None };
        let own_caveat = figure.doubted.and_then(|id| measure.caveat(trace, id));
        let caveat = own_caveat.or(column.and_then(|column| column.counter.caveat.as_deref()));
        let Some(value) = figure.value else {
            let text = column.and_then(|column| column.text(table.rows[row].subjects[0]));
            let why = own_caveat.unwrap_or("Not measured").to_owned();
            return text.map_or(Cell { tooltip: Some(why), ..Cell::missing() }, Cell::text);
        };
        let baseline = self.listing.choice.baseline.filter(|&baseline| baseline != row);
        let before = baseline.and_then(|baseline| table.figure(trace, baseline, measure).value);
        let change = before.map(|before| format!("  ({})", change(before, value, &unit))).unwrap_or_default();
        let mark = if caveat.is_some() { "*" } else { "" };
        let exact = format!("{value} {}", unit.key());
        let scale = unit.full_scale().or((table.rows.len() > 1).then(|| table.largest(trace, measure)));
        Cell {
            tooltip: Some([Some(exact.trim()), caveat].into_iter().flatten().collect::<Vec<_>>().join("\n")),
            color: own_caveat.map(|_| self.colors.warning),
            picture: scale.and_then(|scale| bar(value.abs() / scale, self.colors.accent).picture),
            ..Cell::number(format!("{}{mark}{change}", unit.format(value)), Exact::Real(value))
        }
    }
}

/// `64 × 256`, without the ones at the end.
pub fn short_sizes(sizes: [u32; 3]) -> String {
    let used = sizes.iter().rposition(|&size| size != 1).unwrap_or(0);
    sizes[..=used].iter().map(u32::to_string).collect::<Vec<_>>().join(" × ")
}

/// Shares differ by points, amounts by percent or, from twice as much, by a factor.
fn change(before: f64, after: f64, unit: &CounterUnit) -> String {
    let sign = if after < before { "−" } else { "+" };
    match after / before {
        _ if after == before => "same".to_owned(),
        _ if *unit == CounterUnit::Percent => format!("{sign}{:.1} pt", (after - before).abs()),
        _ if before == 0.0 => "was 0".to_owned(),
        factor @ 2.0.. => format!("{}×", units::number(factor)),
        _ => format!("{sign}{}", units::percent(((after - before) / before).abs())),
    }
}

/// A wash behind a cell's number, whose length is `share` of the cell's.
pub fn bar(share: f64, color: Color32) -> Cell {
    Cell::picture(move |painter, rect| {
        let room = rect.shrink2(vec2(4.0, 3.0));
        let length = room.width() * if share > 0.0 { share.min(1.0) as f32 } else { 0.0 };
        if length >= 1.0 {
            let bar = Rect::from_min_max(room.right_top() - vec2(length, 0.0), room.max);
            painter.rect_filled(bar, 3.0, color.gamma_multiply(0.16));
        }
    })
}
