//! Standard output holds the result alone; warnings go to standard error.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use serde::Serialize;

use crate::base::escape::{PrintableJson, printable, printable_lines};
use crate::model::Warning;

/// The version of the JSON documents. Fields are only ever added.
const SCHEMA: u32 = 1;

/// Any error ends the program with its message and status 2.
pub type Outcome = Result<ExitCode, Box<dyn std::error::Error>>;

/// The flags of a command that prints a table.
#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Style {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print CSV
    #[arg(long)]
    csv: bool,
    /// Print Markdown
    #[arg(long)]
    markdown: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Text,
    Json,
    Csv,
    Markdown,
}

impl Style {
    pub fn form(&self) -> Form {
        match self {
            Self { json: true, .. } => Form::Json,
            Self { csv: true, .. } => Form::Csv,
            Self { markdown: true, .. } => Form::Markdown,
            _ => Form::Text,
        }
    }
}

/// What `--top` or `--limit` asks for.
pub fn max_rows(top: usize) -> usize {
    if top == 0 { usize::MAX } else { top }
}

/// Whatever built `result`, no control character but the line feed gets through.
pub fn text(result: &str, warnings: &[Warning]) -> Outcome {
    warn(warnings);
    print(|out| out.write_all(printable_lines(result).as_bytes()))
}

/// Prints the members of `body`, with those that every document has.
pub fn json(body: impl Serialize, warnings: &[Warning]) -> Outcome {
    #[derive(Serialize)]
    struct Document<'a, T> {
        schema: u32,
        #[serde(flatten)]
        body: T,
        warnings: Vec<&'a str>,
        diagnostics: &'a [Warning],
    }
    warn(warnings);
    let warnings: &[Warning] = &warnings.iter().map(Warning::for_json).collect::<Vec<_>>();
    let messages = warnings.iter().map(|warning| warning.message.as_str()).collect();
    let document = Document { schema: SCHEMA, body, warnings: messages, diagnostics: warnings };
    print(|out| {
        serde_json::to_writer_pretty(PrintableJson(&mut *out), &document)?;
        writeln!(out)
    })
}

/// Hands `write` standard output. A failure says so, and keeps its kind, by which a closed pipe is told.
pub fn print(write: impl FnOnce(&mut BufWriter<io::StdoutLock<'_>>) -> io::Result<()>) -> Outcome {
    let mut out = BufWriter::new(io::stdout().lock());
    let written = write(&mut out).and_then(|()| out.flush());
    written.map_err(|error| io::Error::new(error.kind(), format!("standard output: cannot be written: {error}")))?;
    Ok(ExitCode::SUCCESS)
}

pub fn warn(warnings: &[impl ToString]) {
    for warning in warnings {
        let _ = writeln!(io::stderr(), "warning: {}", printable(&warning.to_string()));
    }
}
