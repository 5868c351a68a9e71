//! `warpglass findings`

use serde::Serialize;
use serde_json::{Value, json};

use super::run::{Files, Window};
use super::{Outcome, output};
use crate::analysis::critical_path::Share;
use crate::analysis::findings::Diagnosis;
use crate::analysis::overview::Overview;
use crate::export::findings::JsonFinding;
use crate::export::listings;
use crate::export::text::printable;
use crate::model::{Nanos, Progress, Trace};

const LINE_WIDTH: usize = 100;

/// Causes of lost time, largest first
#[derive(clap::Args)]
#[group(skip)]
#[command(
    after_help = "Examples:\n  warpglass findings run.sqlite\n  warpglass findings run.sqlite run.ncu-rep --json"
)]
pub struct Arguments {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    window: Window,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let &(ref trace, window) = &arguments.files.load(&arguments.window)?;
    let diagnosis = Diagnosis::of(trace, window, &Progress::default())?;
    let warnings = trace.warnings();
    if arguments.json {
        output::json(document(trace, &diagnosis), &warnings)
    } else {
        output::text(&text(&diagnosis), &warnings)
    }
}

fn document<'a>(trace: &Trace, diagnosis: &'a Diagnosis) -> impl Serialize + use<'a> {
    #[derive(Serialize)]
    struct Document<'a> {
        verdict: &'a str,
        reference_ns: Nanos,
        findings: Vec<JsonFinding<'a>>,
        overview: Vec<Value>,
        critical_path: Vec<Value>,
    }
    let overview = |overview: &Overview| {
        let parts: Vec<Value> =
            overview.parts.iter().map(|(to, time)| json!({"use": to.key(), "total_ns": time})).collect();
        json!({
            "process": overview.label, "before_ns": overview.before, "start_up_ns": overview.start_up,
            "active_ns": overview.active.duration(), "after_ns": overview.after, "parts": parts,
        })
    };
    let share = |share: &Share| {
        let whole_name = share.event.filter(|(kind, _)| kind.is_gpu_work()).map(|(_, name)| &trace[name]);
        json!({"kind": share.event.map(|event| event.0), "name": whole_name.unwrap_or(&share.label), "total_ns": share.time})
    };
    Document {
        verdict: &diagnosis.verdict,
        reference_ns: diagnosis.reference,
        findings: diagnosis.findings.iter().map(|finding| JsonFinding::new(trace, finding)).collect(),
        overview: diagnosis.overviews.iter().map(overview).collect(),
        critical_path: diagnosis.critical_path.shares.iter().map(share).collect(),
    }
}

fn text(diagnosis: &Diagnosis) -> String {
    let mut out = wrapped(&diagnosis.verdict, "");
    for (index, finding) in diagnosis.findings.iter().enumerate() {
        let saving = diagnosis.saving_text(finding).map(|saving| format!(" · {saving}")).unwrap_or_default();
        out += &format!("\n{}. {}{saving} · {}\n", index + 1, printable(&finding.title), finding.rule.id());
        out += &wrapped(&finding.message, "   ");
        out += &wrapped(&finding.advice, "   ");
    }
    for overview in &diagnosis.overviews {
        let whose =
            if diagnosis.overviews.len() > 1 { format!(": {}", printable(&overview.label)) } else { String::new() };
        let listing = listings::overview(overview);
        out += &format!("\n{}{whose}\n{}", listing.title, listing.table.text());
        out += &wrapped(&overview.surroundings(), "");
    }
    let path = listings::critical_path(&diagnosis.critical_path);
    if path.is_empty() { out } else { out + &path.text() }
}

fn wrapped(text: &str, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in printable(text).split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < LINE_WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("{indent}{word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}
