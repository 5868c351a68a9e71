//! `warpglass findings`

use serde::Serialize;
use serde_json::{Value, json};

use super::run::{Files, TimeRange};
use super::{Outcome, output};
use crate::analysis::execution::breakdown::TimeBreakdown;
use crate::analysis::execution::critical_path::Share;
use crate::analysis::findings::Diagnosis;
use crate::base::escape::printable;
use crate::base::{Nanos, Progress};
use crate::export::findings::JsonFinding;
use crate::export::listings;
use crate::model::Trace;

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
    range: TimeRange,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let &(ref trace, range) = &arguments.files.load(&arguments.range)?;
    let diagnosis = Diagnosis::of(trace, range, &Progress::default())?;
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
    let breakdown = |breakdown: &TimeBreakdown| {
        let parts: Vec<Value> =
            breakdown.parts.iter().map(|(to, time)| json!({"use": to.key(), "total_ns": time})).collect();
        json!({
            "process": breakdown.label, "before_ns": breakdown.before, "start_up_ns": breakdown.start_up,
            "active_ns": breakdown.active.duration(), "after_ns": breakdown.after, "parts": parts,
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
        overview: diagnosis.breakdowns.iter().map(breakdown).collect(),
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
    for breakdown in &diagnosis.breakdowns {
        let whose =
            if diagnosis.breakdowns.len() > 1 { format!(": {}", printable(&breakdown.label)) } else { String::new() };
        let listing = listings::breakdown(breakdown);
        out += &format!("\n{}{whose}\n{}", listing.title, listing.table.text());
        out += &wrapped(&breakdown.surroundings(), "");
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
