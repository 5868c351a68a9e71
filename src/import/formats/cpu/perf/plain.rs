//! The text that `perf stat` prints for people, perhaps after the program's own output.

use super::{Output, Reading, events, is_number, is_value, prefix};
use crate::import::parse::delimited::{self, Ending};

const HEADING: &str = "Performance counter stats for";

/// The line above a run's counters, or above the counters of all intervals.
pub fn is_heading(line: &str) -> bool {
    let line = line.trim();
    line.starts_with(HEADING) || (line.starts_with('#') && line.contains(" time ") && line.contains(" counts "))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Outside,
    Run,
    Intervals,
}

pub fn parse(text: &str) -> Output {
    let (mut output, mut section) = (Output::default(), Section::Outside);
    let mut heading_end = 0;
    for (offset, line) in delimited::lines(text) {
        if offset < heading_end {
            continue;
        } else if line.trim().starts_with(HEADING) {
            let heading = whole_heading(&text[offset..]).unwrap_or(line);
            heading_end = offset + heading.len();
            let command = heading.split_once('\'').and_then(|(_, rest)| rest.rsplit_once('\''));
            output.command = command.map(|(command, _)| command.to_owned());
            section = Section::Run;
        } else if is_heading(line) {
            section = Section::Intervals;
        } else if !output.readings.is_empty()
            && let Some(time) = closing_time(line)
        {
            output.readings.push(Reading { offset, ..time });
            section = Section::Outside;
        } else if section != Section::Outside {
            let reading = reading(line).filter(|reading| reading.time.is_some() == (section == Section::Intervals));
            output.unread_lines += u64::from(reading.is_none() && !is_remark(line));
            output.readings.extend(reading.map(|reading| Reading { offset, ..reading }));
        }
    }
    output
}

/// Judges a last line that has no line end. The share of time for which a counter ran comes last, if at all.
pub fn ending(line: &str) -> Ending {
    if closing_time(line).is_some() || line.trim_end().ends_with("%)") {
        Ending::Whole
    } else if line.contains('#') {
        Ending::Unsure
    } else {
        Ending::Cut
    }
}

/// The heading at the start of `text`. It has several lines if an argument has, and those are no readings.
fn whole_heading(text: &str) -> Option<&str> {
    let is_last = |line: &str| line.trim_end().ends_with("':") || line.trim_end().ends_with(" runs):");
    let mut lines = delimited::lines(text).take_while(|(offset, line)| *offset == 0 || !is_heading(line));
    lines.find(|(_, line)| is_last(line)).map(|(offset, line)| &text[..offset + line.len()])
}

/// An empty line, or one that holds only a further metric.
fn is_remark(line: &str) -> bool {
    let before = line.split('#').next().unwrap_or_default().trim();
    before.is_empty() || (line.contains('#') && before.split_whitespace().all(is_number))
}

/// The times below a run, under the names of perf's own events for them.
fn closing_time(line: &str) -> Option<Reading> {
    let (numbers, what) = line.split_once(" seconds ")?;
    let event = match what.split('(').next()?.trim() {
        "time elapsed" => events::DURATION,
        "user" => "user_time",
        "sys" => "system_time",
        _ => return None,
    };
    let value = numbers.split_ascii_whitespace().next().filter(|value| is_number(value))?;
    Some(Reading { value: value.to_owned(), unit: "s".to_owned(), event: event.to_owned(), ..Reading::default() })
}

/// `[time] [instance] value [unit] event  # metric  ( +- 1% )  (66.67%)`
fn reading(line: &str) -> Option<Reading> {
    let running =
        line.trim_end().strip_suffix("%)").and_then(|line| line.rsplit_once('(')).map(|(_, share)| share.trim());
    let counter = join_digit_groups(line.split('#').next()?.split(" (").next()?).replace("<not ", "<not_");
    let words: Vec<&str> = counter.split_ascii_whitespace().collect();
    let at = words.iter().rposition(|word| is_value(word))?;
    let (unit, event) = match words[at + 1..] {
        [event] => ("", event.to_owned()),
        [event, group] if group.starts_with('/') => ("", format!("{event} {group}")),
        [unit, event] => (unit, event.to_owned()),
        [unit, event, group] if group.starts_with('/') => (unit, format!("{event} {group}")),
        _ => return None,
    };
    Some(Reading {
        value: words[at].replace('_', " "),
        unit: unit.to_owned(),
        event,
        percent_running: running.filter(|share| is_number(share)).map(str::to_owned),
        ..prefix(&words[..at])?
    })
}

/// Makes `1 234 567` one word. Columns are further apart than one space.
fn join_digit_groups(line: &str) -> String {
    let is_digit = |at: usize| line.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let is_group =
        |at: usize| at > 0 && [at - 1, at + 1, at + 2, at + 3].into_iter().all(is_digit) && !is_digit(at + 4);
    line.char_indices().map(|(at, letter)| if letter == ' ' && is_group(at) { '\u{a0}' } else { letter }).collect()
}
