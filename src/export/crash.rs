//! What is said of a fault below its facts, in the terminal and in the HTML report.

use crate::analysis::crash::notes;
use crate::model::crash::{Crash, Fault, Frame};

pub fn hexadecimal(number: Option<u64>) -> Option<String> {
    number.map(|number| format!("{number:#x}"))
}

/// Lists under their titles. None is empty.
pub fn sections(crash: &Crash, fault: &Fault) -> Vec<(&'static str, Vec<String>)> {
    let frames = |frames: &[Frame]| -> Vec<String> {
        let line = |(depth, frame): (usize, &Frame)| {
            let position = frame.short_position().or_else(|| hexadecimal(frame.pc)).unwrap_or_default();
            format!("#{depth} {}  {position}", frame.function.as_deref().unwrap_or("(unknown)"))
        };
        frames.iter().enumerate().map(line).collect()
    };
    let arguments = fault.grid.and_then(|grid| crash.grids.get(grid)).into_iter().flat_map(|grid| &grid.arguments);
    let all = [
        ("Notes", notes(crash, fault)),
        ("Usual causes", fault.usual_causes.iter().map(|&cause| cause.to_owned()).collect()),
        ("Arguments", arguments.map(|argument| format!("{} = {}", argument.label, argument.value)).collect()),
        ("Backtrace", frames(&crash.fault_backtrace(fault))),
        ("Host backtrace", frames(&fault.host_backtrace)),
    ];
    all.into_iter().filter(|section| !section.1.is_empty()).collect()
}
