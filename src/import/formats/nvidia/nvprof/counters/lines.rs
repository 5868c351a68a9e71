//! PC samples and the records of single instructions, summed by source line.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Launches;
use crate::import::error::Result;
use crate::import::formats::nvidia::cupti::activity;
use crate::import::formats::nvidia::nvprof::profile::Profile;
use crate::model::{Builder, CodeLine, DiagnosticId, Stall, SubjectId, demangle};

pub const TABLES: [&str; 5] = [
    activity!("PC_SAMPLING"),
    activity!("INSTRUCTION_EXECUTION"),
    activity!("BRANCH"),
    activity!("GLOBAL_ACCESS"),
    activity!("SHARED_ACCESS"),
];

type Counts = fn(u64, u64) -> CodeLine;

/// What a row of each of [`TABLES`] adds to a line, from the two columns named.
const READERS: [([&str; 2], Counts); 5] = [
    (["samples", "stallReason"], |samples, reason| CodeLine {
        samples,
        stalls: vec![(stall(reason), samples)],
        ..CodeLine::default()
    }),
    (["executed", "threadsExecuted"], |instructions, thread_instructions| CodeLine {
        instructions,
        thread_instructions,
        ..CodeLine::default()
    }),
    (["executed", "diverged"], |branches, divergent_branches| CodeLine {
        branches,
        divergent_branches,
        ..CodeLine::default()
    }),
    (["l2_transactions", "theoreticalL2Transactions"], |global_transactions, ideal_global_transactions| CodeLine {
        global_transactions,
        ideal_global_transactions,
        ..CodeLine::default()
    }),
    (["sharedTransactions", "theoreticalSharedTransactions"], |shared_transactions, ideal_shared_transactions| {
        CodeLine { shared_transactions, ideal_shared_transactions, ..CodeLine::default() }
    }),
];

/// A line of a file, or else one instruction of a function.
type Location<'a> = (&'a str, Option<u32>, Option<u64>);

pub(super) fn read(profile: &Profile<'_>, launches: &mut Launches<'_>, builder: &mut Builder) -> Result<()> {
    let functions = function_names(profile)?;
    let mut locators = HashMap::default();
    profile.database.each(activity!("SOURCE_LOCATOR"), ["id", "fileName", "lineNumber"], |[id, file, line]| {
        locators.extend(profile.strings.get(file).zip(line.size::<u32>()).map(|locator| (id.id(), locator)));
    })?;
    let mut lines: BTreeMap<(SubjectId, Location<'_>), CodeLine> = BTreeMap::new();
    for (table, ([first, second], counts)) in TABLES.into_iter().zip(READERS) {
        let columns = ["correlationId", "sourceLocatorId", "functionId", "pcOffset", first, second];
        profile.database.each(table, columns, |[correlation, locator, function, offset, first, second]| {
            let Some(subject) = launches.subject(builder, correlation) else { return };
            let offset = u64::from(offset.id());
            let location = match locators.get(&locator.id()) {
                Some(&(file, line)) => (file, Some(line), None),
                None => (functions.get(&function.id()).map_or("", String::as_str), None, Some(offset)),
            };
            let new = || CodeLine { file: location.0.to_owned(), line: location.1, offset, ..CodeLine::default() };
            let line = lines.entry((subject, location)).or_insert_with(new);
            line.offset = line.offset.min(offset);
            // Counts of 32 bits are stored signed.
            let [first, second] = [first, second].map(|count| count.size().unwrap_or(count.id().into()));
            line.add(&counts(first, second));
        })?;
    }
    for ((subject, _), line) in lines {
        builder.counters.notes_mut(subject).lines.push(line);
    }
    let mut dropped = 0u64;
    profile.database.each(activity!("PC_SAMPLING_RECORD_INFO"), ["droppedSamples"], |[samples]| {
        dropped = dropped.saturating_add(samples.size().unwrap_or(0));
    })?;
    builder.warn_many(DiagnosticId::ProfilerMessage, "The profiler dropped a PC sample", dropped, None);
    Ok(())
}

fn stall(reason: u64) -> Stall {
    match reason {
        1 => Stall::Issuing,
        2 => Stall::InstructionFetch,
        3 => Stall::ExecutionDependency,
        4 => Stall::MemoryDependency,
        5 => Stall::Texture,
        6 => Stall::Barrier,
        7 => Stall::Constant,
        8 => Stall::PipeBusy,
        9 => Stall::MemoryThrottle,
        10 => Stall::NotSelected,
        12 => Stall::Sleeping,
        _ => Stall::Other,
    }
}

fn function_names(profile: &Profile<'_>) -> Result<HashMap<u32, String>> {
    let mut names = HashMap::default();
    profile.database.each(activity!("FUNCTION"), ["id", "name"], |[id, name]| {
        names.extend(profile.strings.get(name).map(|name| (id.id(), demangle(name).into_owned())));
    })?;
    Ok(names)
}
