//! JSON traces: PyTorch, JAX, TensorFlow, rocprof and plain Chrome.

mod corpus;
mod phases;
mod property;
pub mod ranks;
mod repairs;
mod window;

use std::io::Write;

use tempfile::NamedTempFile;
use warpglass::model::{Event, Trace};

fn file(content: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file
}

fn read(content: impl AsRef<[u8]>) -> Trace {
    crate::support::load(file(content).path())
}

/// Each event's name, start and duration.
fn events(trace: &Trace) -> Vec<(&str, i64, i64)> {
    trace.events().map(|event| (&trace[event.name], event.start.0, event.duration.0)).collect()
}

fn named<'a>(trace: &'a Trace, name: &str) -> &'a Event {
    trace.events().find(|event| &trace[event.name] == name).unwrap_or_else(|| panic!("no event {name}"))
}

/// The count and first byte of the warning that holds `words`.
fn warning(trace: &Trace, words: &str) -> (u64, u64) {
    let found = trace.diagnostics.iter().find(|warning| warning.text.contains(words));
    let found = found.unwrap_or_else(|| panic!("no warning with {words:?} in {:?}", trace.diagnostics));
    (found.count, found.first_byte.unwrap())
}
