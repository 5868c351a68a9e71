//! The log's default form, `method=[ scale ] gputime=[ 4.8 ] gridsize=[ 64, 1 ]`, rewritten as its CSV form.

use std::borrow::Cow;

use crate::base::limits::{self, Exceeded};
use crate::base::memory::MemoryLimit;
use crate::import::error::Result;
use crate::import::parse::delimited::{self, Ending, same_name};
use crate::model::Builder;

/// `text` with each line of pairs as a row, and their keys as the header. Line numbers stay as they are.
pub fn to_csv<'a>(text: &'a str, builder: &mut Builder) -> Result<Cow<'a, str>> {
    if !text.contains("=[") {
        return Ok(Cow::Borrowed(text));
    }
    let text = delimited::whole_lines(text, builder, ending);
    let mut keys = vec!["method".to_owned(), "gputime".to_owned()];
    // The header comes before the rows that bring its keys.
    text.lines().try_for_each(|line| cells(line, &mut keys).map(drop))?;
    let (header, limit, mut csv) = (keys.join(","), MemoryLimit::for_text(), String::new());
    for line in text.lines() {
        let row = cells(line, &mut keys)?;
        if !row.is_empty() {
            csv += &format!("\"{}\"", row.join("\",\""));
        } else if line.split([',', ';', '\t']).any(|name| same_name(name.trim_matches('"'), "gputime")) {
            csv += &header;
        } else {
            csv += line;
        }
        csv.push('\n');
        limit.check(csv.len())?;
    }
    Ok(Cow::Owned(csv))
}

/// A bracket closes each value, but the file can be cut between two pairs.
fn ending(above: &str, line: &str) -> Ending {
    let keys = |line: &str| -> Vec<String> {
        line.split_whitespace().filter(|word| word.ends_with("=[")).map(str::to_owned).collect()
    };
    let own = keys(line);
    if !line.trim_end().ends_with(']') || !line.contains("gputime=[") {
        Ending::Cut
    } else if above.lines().any(|other| keys(other) == own) {
        Ending::Whole
    } else {
        Ending::Unsure
    }
}

/// The line's values in the order of `keys`, to which new keys are added. A size has a value for each axis.
fn cells<'a>(line: &'a str, keys: &mut Vec<String>) -> Result<Vec<&'a str>> {
    let mut row = Vec::new();
    let mut put = |key: String, value: &'a str| {
        let index = keys.iter().position(|known| same_name(known, &key)).unwrap_or_else(|| {
            keys.push(key);
            keys.len() - 1
        });
        row.resize(row.len().max(index + 1).max(2), "");
        row[index] = value.trim();
        Exceeded::Keys.check(keys.len(), limits::KEYS)
    };
    let mut rest = line;
    while let Some((key, after)) = rest.split_once("=[")
        && let Some((value, after)) = after.split_once(" ]").or_else(|| after.split_once(']'))
    {
        let key = key.split_whitespace().next_back().unwrap_or_default();
        if value.contains(", ") && key.to_ascii_lowercase().contains("size") {
            let key = key.trim_end_matches("3d");
            value.split(", ").zip(["X", "Y", "Z"]).try_for_each(|(size, axis)| put(format!("{key}{axis}"), size))?;
        } else {
            put(key.to_owned(), value)?;
        }
        rest = after;
    }
    Ok(row)
}
