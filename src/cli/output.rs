//! Standard output holds the result alone; warnings go to standard error.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use serde::Serialize;

use super::Outcome;
use crate::export::text::{PrintableJson, printable, printable_lines};

/// The version of the JSON documents. Fields are only ever added.
const SCHEMA: u32 = 1;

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Text,
    Json,
    Csv,
}

impl Style {
    pub fn form(&self) -> Form {
        match self {
            Self { json: true, .. } => Form::Json,
            Self { csv: true, .. } => Form::Csv,
            _ => Form::Text,
        }
    }
}

/// What `--top` asks for.
pub fn most_rows(top: usize) -> usize {
    if top == 0 { usize::MAX } else { top }
}

/// Whatever built `result`, no control character but the line feed gets through.
pub fn text(result: &str, warnings: &[String]) -> Outcome {
    warn(warnings);
    io::stdout().lock().write_all(printable_lines(result).as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

/// Prints the members of `body`, with those that every document has.
pub fn json(body: impl Serialize, warnings: &[String]) -> Outcome {
    #[derive(Serialize)]
    struct Document<'a, T> {
        schema: u32,
        #[serde(flatten)]
        body: T,
        warnings: &'a [String],
    }
    warn(warnings);
    let mut out = PrintableJson(BufWriter::new(io::stdout().lock()));
    serde_json::to_writer_pretty(&mut out, &Document { schema: SCHEMA, body, warnings }).map_err(io::Error::from)?;
    writeln!(out)?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

pub fn warn(warnings: &[String]) {
    for warning in warnings {
        let _ = writeln!(io::stderr(), "warning: {}", printable(warning));
    }
}
