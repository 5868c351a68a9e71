//! A table as aligned text, CSV or Markdown.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::base::escape::{markdown_text, printable, spreadsheet_text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    /// For text.
    Left,
    /// For numbers.
    Right,
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub columns: Vec<(String, Align)>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<'a>(columns: impl IntoIterator<Item = (&'a str, Align)>) -> Self {
        Self {
            columns: columns.into_iter().map(|(title, align)| (title.to_owned(), align)).collect(),
            rows: Vec::new(),
        }
    }

    /// Columns two spaces apart, for a terminal.
    pub fn text(&self) -> String {
        let lines: Vec<Vec<Cow<'_, str>>> =
            self.lines().map(|cells| cells.into_iter().map(printable).collect()).collect();
        let width = |column| {
            lines.iter().filter_map(|line| line.get(column)).map(|cell: &Cow<'_, str>| cell.chars().count()).max()
        };
        let widths: Vec<usize> = (0..self.columns.len()).map(|column| width(column).unwrap_or(0)).collect();
        let mut out = String::new();
        for line in &lines {
            for (column, cell) in line.iter().enumerate().take(widths.len()) {
                let padding = " ".repeat(widths[column] - cell.chars().count());
                out.extend(match self.columns[column].1 {
                    Align::Left if column + 1 == widths.len() => [&cell[..], "", ""],
                    Align::Left => [&cell[..], &padding, "  "],
                    Align::Right => [&padding[..], cell, "  "],
                });
            }
            out.truncate(out.trim_end_matches(' ').len());
            out.push('\n');
        }
        out
    }

    pub fn csv(&self) -> String {
        let mut out = Vec::new();
        // Writing to memory cannot fail.
        self.lines().for_each(|line| _ = write_csv_row(&mut out, line));
        String::from_utf8(out).unwrap_or_default()
    }

    pub fn markdown(&self) -> String {
        let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let mut lines = self.lines().map(|cells| row(cells.into_iter().map(markdown_text).collect()));
        let rule = self.columns.iter().map(|column| if column.1 == Align::Left { "---" } else { "---:" }.to_owned());
        lines.next().into_iter().chain([row(rule.collect())]).chain(lines).collect()
    }

    fn lines(&self) -> impl Iterator<Item = Vec<&str>> {
        let titles = self.columns.iter().map(|column| column.0.as_str()).collect();
        std::iter::once(titles).chain(self.rows.iter().map(|row| row.iter().map(String::as_str).collect()))
    }
}

/// One line of CSV. Every CSV cell of the program goes through here.
pub fn write_csv_row(out: &mut impl Write, cells: impl IntoIterator<Item: AsRef<str>>) -> io::Result<()> {
    for (index, cell) in cells.into_iter().enumerate() {
        out.write_all(if index == 0 { b"" } else { b"," })?;
        // In much of Europe a spreadsheet ends a cell at a semicolon, and what follows could be a formula.
        let cell = cell.as_ref();
        let cell = match cell.contains(';') {
            true => cell.split(';').map(spreadsheet_text).collect::<Vec<_>>().join(";").into(),
            false => spreadsheet_text(cell),
        };
        if cell.contains([',', '"', ';']) {
            write!(out, "\"{}\"", cell.replace('"', "\"\""))?;
        } else {
            out.write_all(cell.as_bytes())?;
        }
    }
    out.write_all(b"\n")
}

/// An empty cell for a value that is not there.
pub fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A table for people, under its title, and how many rows it leaves out.
pub struct Listing {
    pub title: &'static str,
    pub table: Table,
    pub hidden: usize,
}

impl Listing {
    /// Adds to `table` the cells of the first rows.
    pub fn new<T>(
        title: &'static str,
        mut table: Table,
        rows: impl Iterator<Item = T>,
        cells: impl Fn(T) -> Vec<String>,
        max_rows: usize,
    ) -> Self {
        let mut rows = rows.fuse();
        table.rows.extend(rows.by_ref().take(max_rows).map(cells));
        Self { title, table, hidden: rows.count() }
    }

    pub fn is_empty(&self) -> bool {
        self.table.rows.is_empty()
    }

    pub fn footnote(&self) -> String {
        if self.hidden == 0 { String::new() } else { format!("… and {} more (--top 0 shows all)\n", self.hidden) }
    }

    /// After an empty line.
    pub fn text(&self) -> String {
        format!("\n{}\n{}{}", self.title, self.table.text(), self.footnote())
    }
}
