//! `perf stat -x`, which has no header: `[time] [instance] value unit event [cgroup] [spread] ns percent metric unit`.
//!
//! With `-x,` in a locale that has decimal commas, each fraction falls into a cell of its own.

use super::events::time_exponent;
use super::{Output, Reading, is_number, is_value, prefix};
use crate::import::parse::delimited::{self, SEPARATORS};

pub fn parse(text: &str) -> Output {
    let mut output = Output::default();
    for (offset, line) in delimited::lines(text) {
        let line = line.trim_end_matches(' ');
        let rows = SEPARATORS.map(|separator| delimited::split(line, separator));
        let reading = rows.iter().find_map(|cells| reading(&cells.iter().map(AsRef::as_ref).collect::<Vec<_>>()));
        // A further metric has a line with no value and no event. The totals after intervals repeat them.
        let is_empty = |cells: &Vec<_>| {
            cells.len() > 3 && cells[1..4].iter().all(|cell: &std::borrow::Cow<'_, str>| cell.is_empty())
        };
        let start = line.trim_start_matches([' ', '"']);
        let is_remark =
            start.is_empty() || start.starts_with('#') || start.starts_with("summary") || rows.iter().any(is_empty);
        output.unread_lines += u64::from(reading.is_none() && !is_remark);
        output.readings.extend(reading.map(|reading| Reading { offset, ..reading }));
    }
    output
}

/// Whether the line goes on to the unit of its metric, which is its last cell and is not read.
pub fn is_whole(line: &str) -> bool {
    let reaches_unit = |separator| match &delimited::split(line, separator)[..] {
        [.., metric, unit] if unit.is_empty() => metric.is_empty(),
        [.., _, unit] => !is_number(unit),
        _ => false,
    };
    let output = parse(line);
    output.unread_lines == 0 && (output.readings.is_empty() || SEPARATORS.into_iter().any(reaches_unit))
}

fn is_digits(cell: &str) -> bool {
    !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_fraction(cell: &str) -> bool {
    cell.len() == 2 && is_digits(cell)
}

fn reading(cells: &[&str]) -> Option<Reading> {
    let is_unit = |cell: &str| cell.is_empty() || (cell.starts_with(char::is_alphabetic) && !cell.contains(' '));
    let is_event = |cell: &str| cell.contains(char::is_alphabetic) && !is_value(cell) && time_exponent(cell).is_none();
    let at = cells.windows(3).position(|three| is_value(three[0]) && is_unit(three[1]) && is_event(three[2]))?;
    let (event, rest) = event(&cells[at + 2..])?;
    let (percent, has_split_fractions) = match *rest {
        [ran, whole, fraction, metric, ..]
            if is_digits(ran)
                && is_digits(whole)
                && is_fraction(fraction)
                && (metric.is_empty() || is_digits(metric)) =>
        {
            (format!("{whole},{fraction}"), true)
        }
        [ran, percent, ..] if is_number(ran) && is_number(percent) => (percent.to_owned(), false),
        _ => return None,
    };
    percent.replace(',', ".").parse::<f64>().ok().filter(|percent| (0.0..=100.0).contains(percent))?;
    let (before, value) = match cells[..=at] {
        [ref before @ .., whole, fraction]
            if has_split_fractions && is_digits(whole) && is_fraction(fraction) && is_scaled(before, cells[at + 1]) =>
        {
            (before, format!("{whole},{fraction}"))
        }
        _ => (&cells[..at], cells[at].to_owned()),
    };
    Some(Reading { value, unit: cells[at + 1].to_owned(), event, percent_running: Some(percent), ..prefix(before)? })
}

/// Whether two numbers in a row are one value. After a socket's or a core's name the first counts its CPUs.
fn is_scaled(before: &[&str], unit: &str) -> bool {
    !["", "ns"].contains(&unit) || before.last().is_none_or(|last| !last.starts_with(['S', 'N']))
}

/// The event, and the cells from its time running on. Commas separate the terms of `cpu/event=0x3c,umask=0/`.
fn event<'a, 'b>(cells: &'a [&'b str]) -> Option<(String, &'a [&'b str])> {
    let mut slashes = 0;
    let last = cells.iter().position(|cell| {
        slashes += cell.matches('/').count();
        slashes % 2 == 0
    })?;
    let (mut name, mut rest) = (cells[..=last].join(","), &cells[last + 1..]);
    if name.contains(['(', '<']) {
        return None;
    }
    if let Some(group) =
        rest.first().filter(|cell| cell.starts_with(|first: char| first.is_alphabetic() || first == '/'))
    {
        name = format!("{name} {group}");
        rest = &rest[1..];
    }
    let spread = rest.iter().take(2).position(|cell| cell.ends_with('%'));
    Some((name, &rest[spread.map_or(0, |at| at + 1)..]))
}
