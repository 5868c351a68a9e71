//! An `.atp` file. A thread's nth row of times belongs to its nth row of calls; all times are the host's nanoseconds.

use foldhash::HashMap;

use super::commands::{self, Origin};
use super::occupancy::Launches;
use super::outcome::Outcome;
use super::sections::{self, Content, Section};
use super::{describe, markers};
use crate::base::{Nanos, Progress};
use crate::import::error::{Cause, Result};
use crate::model::{Builder, DiagnosticId, Kind, Record};

/// Returns whether the file has markers of its own.
pub fn read(text: &str, launches: &mut Launches, progress: &Progress, builder: &mut Builder) -> Result<bool> {
    let sections = sections::split(text);
    let has = |content| sections.iter().any(|section| section.content == content);
    if !has(Content::Times) && !has(Content::Kernels) && !has(Content::Markers) {
        let problem = "the trace has no section of timestamps: it was cut short, or the program made no traced call";
        return Err(Cause::Damaged(problem.to_owned()));
    }
    let mut reader = Reader { launches, progress, calls: 0 };
    for section in &sections {
        match section.content {
            Content::Header => describe(section.lines.iter().copied(), builder),
            Content::Times => {
                let calls = sections.iter().find(|it| it.content == Content::Calls && it.is_hsa == section.is_hsa);
                reader.read_times(section, calls, builder)?;
            }
            Content::Kernels => commands::read_hsa_kernels(&section.lines, reader.launches, builder),
            Content::Markers => markers::read(section, builder),
            Content::Calls => {}
            Content::Stacks | Content::Unknown => {
                builder.warn(DiagnosticId::UnreadData, "A section of call stacks or other data was not read")
            }
        }
    }
    Ok(has(Content::Markers))
}

struct Reader<'a> {
    launches: &'a mut Launches,
    progress: &'a Progress,
    /// Numbers the calls, to join each to its command.
    calls: u32,
}

impl Reader<'_> {
    fn read_times(&mut self, times: &Section<'_>, calls: Option<&Section<'_>>, builder: &mut Builder) -> Result<()> {
        let calls: HashMap<_, _> = calls.map(|calls| calls.threads(builder)).into_iter().flatten().collect();
        for (thread, rows) in times.threads(builder) {
            let mut outcomes =
                calls.get(&thread).into_iter().flat_map(|rows| rows.iter()).filter_map(|row| Outcome::parse(row));
            for row in rows {
                self.progress.check()?;
                if self.add_call(row, outcomes.next(), thread, builder).is_none() {
                    builder.warn(DiagnosticId::MalformedRecord, "A row of timestamps that cannot be read was left out");
                }
            }
        }
        Ok(())
    }

    /// `[id] name start end`, and then what the call enqueued.
    fn add_call(&mut self, row: &str, outcome: Option<Outcome<'_>>, thread: u64, builder: &mut Builder) -> Option<()> {
        let words: Vec<&str> = row.split_ascii_whitespace().skip_while(|word| word.parse::<u32>().is_ok()).collect();
        let [name, start, end, command @ ..] = &words[..] else { return None };
        let (start, end) = (Nanos(start.parse().ok()?), Nanos(end.parse().ok()?));
        self.calls = self.calls.wrapping_add(1);
        let mut record = Record::new(Kind::Api, builder.name(name), builder.thread(0, thread));
        match outcome.filter(|outcome| outcome.name == *name) {
            Some(outcome) => record = outcome.describe(record, builder),
            None => builder.warn(DiagnosticId::MissingValue, "A call's arguments and result are not in the file"),
        }
        builder.push(Record { correlation: self.calls, ..record }, start, end);
        let origin = Origin { thread, correlation: self.calls };
        if !command.is_empty() && commands::add(name, command, origin, self.launches, builder).is_none() {
            builder.warn(
                DiagnosticId::MalformedRecord,
                "A command that has no times on the device, or cannot be read, was left out",
            );
        }
        Some(())
    }
}
