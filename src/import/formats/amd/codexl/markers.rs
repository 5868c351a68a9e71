//! The ranges that a program marked. They nest like a stack on each thread, on the clock of the calls.

use super::sections::{Content, Section};
use super::unescape;
use crate::base::Nanos;
use crate::model::{Builder, Detail, DiagnosticId, Kind, Record};

struct Open {
    name: String,
    group: String,
    start: Nanos,
}

pub fn read(section: &Section<'_>, builder: &mut Builder) {
    if section.content != Content::Markers {
        return;
    }
    let mut unclosed = Vec::new();
    for (thread, rows) in section.threads(builder) {
        let mut stack = Vec::new();
        for row in rows {
            if step(row, thread, &mut stack, builder).is_none() {
                builder.warn(
                    DiagnosticId::MalformedRecord,
                    "A marker that cannot be read, or that ends no range, was left out",
                );
            }
        }
        unclosed.extend(stack.into_iter().map(|open| (thread, open)));
    }
    let end = if unclosed.is_empty() { Nanos::ZERO } else { builder.latest_end() };
    for (thread, open) in unclosed {
        builder.warn(DiagnosticId::UnmatchedRange, "A range was never ended, and is shown up to the end of the trace");
        push(&open, thread, end.max(open.start), builder);
    }
}

fn step(row: &str, thread: u64, stack: &mut Vec<Open>, builder: &mut Builder) -> Option<()> {
    let words: Vec<&str> = row.split_ascii_whitespace().collect();
    let time = |word: &str| word.parse().ok().map(Nanos);
    match words[..] {
        ["clBeginPerfMarker", ref rest @ ..] => {
            // A name can hold spaces and numbers, but none so great as the time.
            let (at, start) = rest
                .iter()
                .enumerate()
                .skip(1)
                .filter_map(|(at, word)| Some((at, time(word)?)))
                .max_by_key(|it| it.1)?;
            stack.push(Open { name: rest[..at].join(" "), group: rest[at + 1..].join(" "), start });
        }
        ["clEndPerfMarker", end] => push(&stack.pop()?, thread, time(end)?, builder),
        ["clEndPerfMarkerEx", end, name, ref group @ ..] => {
            let open = Open { name: name.to_owned(), group: group.join(" "), ..stack.pop()? };
            push(&open, thread, time(end)?, builder);
        }
        _ => return None,
    }
    Some(())
}

fn push(open: &Open, thread: u64, end: Nanos, builder: &mut Builder) {
    let domain = (!open.group.is_empty()).then(|| builder.name(&unescape(&open.group)));
    let detail = builder.detail(Detail::Annotation { color: None, domain });
    let record = Record::new(Kind::Range, builder.name(&unescape(&open.name)), builder.thread(0, thread));
    builder.push(Record { detail, ..record }, open.start, end);
}
