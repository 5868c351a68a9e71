//! Rewrites nvprof's text tables as the CSV that `--csv` would have given. Line numbers stay as they are.
//!
//! Cells are aligned to the right and at least two spaces apart; a last column `Name` is the rest of the line.

use super::outline::{self, Shape};
use super::values;
use crate::base::memory::MemoryLimit;
use crate::import::error::Result;
use crate::import::parse::delimited::{self, Ending};
use crate::model::Builder;

/// It can be far longer than `text`, as each row gets its kernel's name.
pub fn to_csv(text: &str, builder: &mut Builder) -> Result<String> {
    let text = delimited::whole_lines(text, builder, ending);
    let (mut csv, mut table) = (String::with_capacity(text.len()), None::<Aligned<'_>>);
    let (limit, mut device) = (MemoryLimit::for_text(), "");
    for (offset, line) in delimited::lines(text) {
        let mut row = None;
        if let Some((_, words)) = outline::remark(line) {
            if !words.starts_with("Warning") {
                table = None;
            }
        } else if let Some(name) = line.trim().strip_prefix("Device \"") {
            device = name.trim_end_matches('"');
        } else if let Some(shape) = shape(line) {
            let new = table.insert(Aligned { shape, header: cells(line).collect(), kernel: "", kind: "" });
            row = Some(new.with_context("Device", "Kernel", new.header.iter().map(|cell| cell.text)));
        } else if let Some(table) = &mut table {
            row = table.row(line, device);
        }
        csv += row.as_deref().unwrap_or(line);
        // A last row that is CSV already is judged with its table, which must see that it has no line end.
        if row.is_some() || offset + line.len() < text.len() {
            csv.push('\n');
        }
        limit.check(csv.len())?;
    }
    Ok(csv)
}

/// Judges a last line that has no line end, unless it is a row of CSV.
fn ending(above: &str, line: &str) -> Ending {
    if line.contains(outline::CPU_PAGE_FAULTS) {
        return if line.ends_with('"') { Ending::Whole } else { Ending::Cut };
    }
    let mut last_cells = Vec::new();
    for row in above.lines().rev() {
        if shape(row).is_some() {
            let (Some(title), Some(cell)) = (cells(row).last(), cells(line).last()) else { break };
            return if cells(line).count() == 1 && !cell.text.starts_with(|first: char| first.is_ascii_digit()) {
                // A legend, a heading or the program's output.
                Ending::Whole
            } else if cells(line).count() + 1 < cells(row).count() {
                Ending::Cut
            } else if title.text == "Name" {
                Ending::of_name(cell.text, &last_cells)
            } else if cell.end() == title.end() {
                Ending::Whole
            } else {
                Ending::of_cell(cell.text, &last_cells)
            };
        }
        if outline::remark(row).is_some_and(|(_, words)| !words.starts_with("Warning")) {
            break;
        }
        last_cells.extend(cells(row).skip(1).last().map(|cell| cell.text));
    }
    Ending::Whole
}

/// The kind of table of which `line` is the header.
pub fn shape(line: &str) -> Option<Shape> {
    outline::may_be_header(line).then(|| Shape::of_names(&cells(line).map(|cell| cell.text).collect::<Vec<_>>()))?
}

#[derive(Clone, Copy)]
struct Cell<'a> {
    text: &'a str,
    start: usize,
}

impl Cell<'_> {
    fn end(self) -> usize {
        self.start + self.text.len()
    }
}

fn cells(line: &str) -> impl Iterator<Item = Cell<'_>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let rest = line[next..].trim_start();
        let (start, length) = (line.len() - rest.len(), rest.find("  ").unwrap_or(rest.len()));
        next = start + length;
        (length > 0).then(|| Cell { text: rest[..length].trim_end(), start })
    })
}

struct Aligned<'a> {
    shape: Shape,
    header: Vec<Cell<'a>>,
    /// From the last `Kernel:` line.
    kernel: &'a str,
    /// A summary's `Type` is printed on the first row of each group only.
    kind: &'a str,
}

impl<'a> Aligned<'a> {
    /// `None` for a line that is no row.
    fn row(&mut self, line: &'a str, device: &str) -> Option<String> {
        if let Some(kernel) = line.trim().strip_prefix("Kernel:") {
            self.kernel = kernel.trim();
            return Some(String::new());
        }
        let found: Vec<Cell<'a>> = cells(line).collect();
        if !found.is_empty() && found.iter().all(|cell| values::is_unit(cell.text)) {
            let below = |name: &Cell<'_>| found.iter().find(|cell| cell.end() == name.end()).map_or("", |it| it.text);
            return Some(self.with_context("", "", self.header.iter().map(below)));
        }
        let mut found = &found[..];
        let mut row = Vec::new();
        if self.header[0].text == "Type" {
            if let Some(kind) = found.first()?.text.strip_suffix(':') {
                (self.kind, found) = (kind, &found[1..]);
            }
            row.push(self.kind);
        }
        let (last, wanted) = (self.header.last()?, self.header.len() - row.len());
        let is_row = found.len() == wanted || (found.len() > wanted && last.text == "Name");
        if !is_row || !self.starts_a_row(found) {
            return None;
        }
        row.extend(found[..wanted - 1].iter().map(|cell| cell.text));
        let name = line[found[wanted - 1].start..].trim_end();
        // In the tree of CPU samples, indentation is depth. As bars it outlasts the trimming of cells.
        let indented;
        row.push(if self.shape == Shape::CpuSamples {
            let bare = name.trim_start_matches(['|', ' ']);
            let depth = (line.trim_end().len() - bare.len()).saturating_sub(found[wanted - 2].end() + 2) / 2;
            indented = "|".repeat(depth) + bare;
            &indented
        } else {
            name
        });
        Some(self.with_context(device, self.kernel, row.into_iter()))
    }

    /// Tells a row from a program's output with as many cells.
    fn starts_a_row(&self, cells: &[Cell<'_>]) -> bool {
        let is_numeric = |index: usize| {
            cells.get(index).is_some_and(|cell| cell.text.starts_with(|letter: char| letter.is_ascii_digit()))
        };
        match self.shape {
            Shape::LaunchCounters => is_numeric(1),
            Shape::GpuSamples => is_numeric(0) || cells[0].text == "Total",
            _ => is_numeric(0),
        }
    }

    /// The cells as a line of CSV, after those that the text has in lines of their own.
    fn with_context<'b>(&self, device: &'b str, kernel: &'b str, cells: impl Iterator<Item = &'b str>) -> String {
        let context = match self.shape {
            Shape::KernelCounters => vec![device, kernel],
            Shape::UnifiedMemory => vec![device],
            _ => Vec::new(),
        };
        let quoted = context.into_iter().chain(cells).map(|cell| format!("\"{}\"", cell.replace('"', "\"\"")));
        quoted.collect::<Vec<_>>().join(",")
    }
}
