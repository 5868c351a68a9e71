//! The XML of `compute-sanitizer --xml --save FILE`: a `<record>` an error, with `what`, `who`, `where` and stacks.

use std::sync::Arc;

use foldhash::HashMap;

use super::exceptions;
use crate::import::error::Result;
use crate::import::io::input::Input;
use crate::import::parse::xml::{self, Element};
use crate::model::crash::{Blame, Coordinates, Crash, Fault, Frame, Occurrence, Origin};
use crate::model::{Builder, DiagnosticId, demangle};

pub fn is_report(head: &str) -> bool {
    head.trim_start().starts_with('<') && head.contains("<ComputeSanitizerOutput")
}

pub fn read(input: &Input, builder: &mut Builder) -> Result<()> {
    builder.source.profiler = "compute-sanitizer".to_owned();
    let report = xml::parse(&input.text()?)?;
    if report.is_cut {
        builder.warn(DiagnosticId::TruncatedFile, "The report is cut short, so errors may be missing");
    }
    let (mut crash, mut known) = (Crash::new(Origin::Sanitizer), HashMap::default());
    for record in report.children("record").filter(|record| !record.is_cut) {
        input.progress.check()?;
        let new = fault(record);
        // Errors on the host have no place but their stack.
        let stack = if new.backtrace.is_empty() { &new.host_backtrace } else { &new.backtrace };
        let key = (without_addresses(&new.exception), new.site.clone(), stack.clone(), new.notes.clone());
        let position = *known.entry(key).or_insert(crash.faults.len());
        match crash.faults.get_mut(position) {
            Some(like) => {
                like.count += 1;
                like.occurrences.extend(new.occurrences);
            }
            None => crash.faults.push(new),
        }
    }
    // A failed call is most often the echo of a fault on the GPU.
    crash.faults.sort_by_key(|fault| fault.backtrace.is_empty());
    builder.source.crash = Some(Arc::new(crash));
    Ok(())
}

fn without_addresses(message: &str) -> String {
    message.split(' ').filter(|word| !word.starts_with("0x")).collect()
}

fn fault(record: &Element) -> Fault {
    let message = ["what/text", "what/exception", "kind"].into_iter().find_map(|path| record.text_of(path));
    let stack = |name| record.find(name).into_iter().flat_map(|stack| stack.children("frame")).map(frame);
    let place = record.find("where").or_else(|| record.find("what/source/where")).map(frame);
    let backtrace: Vec<Frame> = place.clone().into_iter().chain(stack("deviceStack")).collect();
    let host_backtrace: Vec<Frame> = stack("hostStack").collect();
    let on_host = || host_backtrace.iter().find(|frame| frame.line.is_some()).cloned();
    let occurrence = occurrence(record);
    let is_precise =
        record.text_of("kind") != Some("Imprecise") || record.text_of("what/exception") == Some("Warp assert");
    Fault {
        // Names that start with two underscores are the driver's, such as that of its handler of asserts.
        kernel: backtrace
            .last()
            .and_then(|outermost| outermost.function.clone())
            .filter(|name| !name.starts_with("__")),
        site: place.or_else(on_host).unwrap_or_default(),
        blame: occurrence.map_or(Blame::Nobody, |_| if is_precise { Blame::Thread } else { Blame::Warp }),
        count: 1,
        occurrences: occurrence.into_iter().collect(),
        backtrace,
        host_backtrace,
        notes: race_notes(record),
        ..exceptions::by_message(message.unwrap_or("Unknown error"))
    }
}

fn occurrence(record: &Element) -> Option<Occurrence> {
    let coordinates = |path| {
        let element = record.find(path)?;
        let axis = |name| element.text_of(name)?.parse().ok();
        Some(Coordinates([axis("x")?, axis("y").unwrap_or(0), axis("z").unwrap_or(0)]))
    };
    let address = hexadecimal(record, "what/address");
    Some(Occurrence { block: coordinates("who/blockIdx")?, thread: coordinates("who/threadIdx")?, address, warp: None })
}

fn frame(element: &Element) -> Frame {
    let library = || Some(format!("[{}]", element.text_of("module")?.rsplit(['/', '\\']).next()?));
    Frame {
        pc: hexadecimal(element, "pc"),
        function: element.text_of("func").map(|name| demangle(name).into_owned()).or_else(library),
        file: element.text_of("path").map(str::to_owned),
        line: element.text_of("line").and_then(|line| line.parse().ok()).filter(|&line| line > 0),
    }
}

fn hexadecimal(element: &Element, path: &str) -> Option<u64> {
    u64::from_str_radix(element.text_of(path)?.trim_start_matches("0x"), 16).ok()
}

/// A race has one `source` access and a `destination` for each access that conflicts with it.
fn race_notes(record: &Element) -> Vec<String> {
    let access = |side: &Element| {
        let place = side.find("where").map(frame).unwrap_or_default();
        let place = place.short_position().or(place.function).unwrap_or_else(|| "an unknown place".to_owned());
        format!("{} at {place}", side.text_of("direction").unwrap_or("access").to_lowercase())
    };
    let Some((what, source)) = record.find("what").zip(record.find("what/source")) else { return Vec::new() };
    let note = |other: &Element| {
        let hazards = other.text_of("count").map_or_else(String::new, |count| format!(" ({count} hazards)"));
        format!("The {} races with the {}{hazards}.", access(source), access(other))
    };
    what.children("destination").map(note).collect()
}
