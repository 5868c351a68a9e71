//! The frame of a trace: sections under `=====title=====`, each a run of blocks of a thread's id, a count and rows.

use crate::import::parse::delimited::Ending;
use crate::model::{Builder, DiagnosticId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// The `Key=Value` lines above the first title.
    Header,
    /// Each call's arguments and result.
    Calls,
    /// Each call's times, and those of its command.
    Times,
    /// HSA's kernels, with a count but no thread.
    Kernels,
    Markers,
    /// Where in the source each call was made.
    Stacks,
    Unknown,
}

pub struct Section<'a> {
    pub content: Content,
    pub is_hsa: bool,
    /// Trimmed, and none of them empty.
    pub lines: Vec<&'a str>,
}

pub fn split(text: &str) -> Vec<Section<'_>> {
    let mut sections = vec![Section { content: Content::Header, is_hsa: false, lines: Vec::new() }];
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if line.starts_with("=====") && line.ends_with("=====") {
            let title = line.trim_matches('=').trim().to_ascii_lowercase();
            sections.push(Section { content: content(&title), is_hsa: title.contains("hsa"), lines: Vec::new() });
        } else if let Some(section) = sections.last_mut() {
            section.lines.push(line);
        }
    }
    sections
}

/// Judges a last line that has no line end by the rows of its section that have as many words.
pub fn ending(above: &str, line: &str) -> Ending {
    let words: Vec<&str> = line.split_ascii_whitespace().collect();
    // A call that enqueues has its command's words after its own, so only calls of that name are like it.
    let call = words.iter().find(|word| word.starts_with("clEnqueue"));
    let mut last_words = Vec::new();
    for row in above.lines().rev().take_while(|row| !row.starts_with("=====")) {
        let row: Vec<&str> = row.split_ascii_whitespace().collect();
        if row.len() == words.len() && call.is_none_or(|call| row.contains(call)) {
            last_words.extend(row.last().copied());
        }
    }
    let (Some(last), is_padded) = (words.last(), line.ends_with([' ', '\t'])) else { return Ending::Whole };
    if line.ends_with("=====") || (is_padded && (!last_words.is_empty() || matches!(words[..], ["clEndPerfMarker", _])))
    {
        return Ending::Whole;
    }
    match Ending::of_cell(last, &last_words) {
        // A launch ends with its global and its local size, each in braces.
        Ending::Whole if call.is_some() && last_words.is_empty() && line.matches('{').count() < 2 => Ending::Cut,
        ending => ending,
    }
}

fn content(title: &str) -> Content {
    const ENDINGS: [(&str, Content); 5] = [
        ("kernel timestamp output", Content::Kernels),
        ("timestamp output", Content::Times),
        ("stack trace output", Content::Stacks),
        ("trace output", Content::Calls),
        ("perfmarker output", Content::Markers),
    ];
    ENDINGS.iter().find(|(ending, _)| title.ends_with(ending)).map_or(Content::Unknown, |found| found.1)
}

impl<'a> Section<'a> {
    /// Each thread's id and rows. The stated counts only serve to notice that rows are missing.
    pub fn threads(&self, builder: &mut Builder) -> Vec<(u64, &[&'a str])> {
        let opening = |pair: &[&str]| Some((pair[0].parse::<u64>().ok()?, pair[1].parse::<u64>().ok()?));
        let mut starts: Vec<(usize, (u64, u64))> = Vec::new();
        for (at, pair) in self.lines.windows(2).enumerate() {
            let is_count_line = starts.last().is_some_and(|last| last.0 + 1 == at);
            if !is_count_line && let Some(numbers) = opening(pair) {
                starts.push((at, numbers));
            }
        }
        let ends = starts.iter().skip(1).map(|start| start.0).chain([self.lines.len()]);
        let block = |(&(at, (thread, count)), end): (&(usize, (u64, u64)), usize)| {
            let rows = &self.lines[at + 2..end];
            let missing = count.saturating_sub(rows.len() as u64).min(u32::MAX.into());
            builder.warn_many(
                DiagnosticId::TruncatedFile,
                "A row that the file announces is missing: it was cut short or edited",
                missing,
                None,
            );
            (thread, rows)
        };
        starts.iter().zip(ends).map(block).collect()
    }
}
