//! What `warpglass findings` says around its table, and its sentences for people.

use serde_json::{Value, json};

use super::Outcome;
use super::output::{self, Form};
use super::table::Printing;
use crate::analysis::execution::breakdown::TimeBreakdown;
use crate::analysis::execution::critical_path::Share;
use crate::analysis::findings::Diagnosis;
use crate::base::units;
use crate::export::sections;
use crate::model::Trace;

const LINE_WIDTH: usize = 100;

pub fn print(printing: &Printing) -> Outcome {
    let diagnosis = printing.scope.get::<Diagnosis>()?;
    match printing.form {
        Form::Json | Form::Csv => printing.print("findings", envelope(printing.scope.trace(), &diagnosis), ""),
        Form::Text | Form::Markdown => output::text(&for_people(printing, &diagnosis), &printing.warnings),
    }
}

fn envelope(trace: &Trace, diagnosis: &Diagnosis) -> Value {
    let breakdown = |it: &TimeBreakdown| {
        let parts: Vec<Value> = it.parts.iter().map(|(to, time)| json!({"use": to.key(), "total_ns": time})).collect();
        json!({
            "process": it.label, "before_ns": it.before, "start_up_ns": it.start_up,
            "active_ns": it.active.duration(), "after_ns": it.after, "parts": parts,
        })
    };
    let share = |share: &Share| {
        let full_name = share.event.filter(|(kind, _)| kind.is_gpu_work()).map(|(_, name)| &trace[name]);
        json!({"kind": share.event.map(|event| event.0), "name": full_name.unwrap_or(&share.label), "total_ns": share.time})
    };
    json!({
        "overview": diagnosis.breakdowns.iter().map(breakdown).collect::<Vec<_>>(),
        "critical_path": diagnosis.critical_path.shares.iter().map(share).collect::<Vec<_>>(),
    })
}

fn for_people(printing: &Printing, diagnosis: &Diagnosis) -> String {
    let is_markdown = printing.form == Form::Markdown;
    let wrapped = |text: &str, indent: &str| {
        let paragraph = printing.paragraph(text);
        if is_markdown {
            return format!("\n{indent}{paragraph}");
        }
        let options = textwrap::Options::new(LINE_WIDTH).initial_indent(indent).subsequent_indent(indent);
        textwrap::fill(
            paragraph.trim_end(),
            options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation),
        ) + "\n"
    };
    let mut out = wrapped(&diagnosis.verdict, "").trim_start().to_owned();
    for (number, finding) in (1..).zip(&diagnosis.findings).take(printing.max_rows) {
        let saving = diagnosis.saving_text(finding).map(|saving| format!(" · {saving}")).unwrap_or_default();
        out += &format!(
            "\n{number}. {}",
            printing.paragraph(&format!("{}{saving} · {}", finding.title, finding.rule.id()))
        );
        out += &wrapped(&finding.message, "   ");
        out += &wrapped(&finding.advice, "   ");
    }
    if let omitted @ 1.. = diagnosis.findings.len().saturating_sub(printing.max_rows) {
        out += &format!("\n… and {}\n", units::counted(omitted, "more finding"));
    }
    for breakdown in &diagnosis.breakdowns {
        let whose = if diagnosis.breakdowns.len() > 1 { format!(": {}", breakdown.label) } else { String::new() };
        out += &printing.section(&format!("Where the active time goes{whose}"), &sections::breakdown(breakdown));
        out += &wrapped(&breakdown.surroundings(), "");
    }
    if !diagnosis.critical_path.shares.is_empty() {
        out += &printing.section("Critical path", &sections::critical_path(&diagnosis.critical_path));
    }
    out
}
