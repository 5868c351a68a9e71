//! Names events and tracks by what outlasts a reading of the files, and finds them again in the next.
//!
//! Between two readings the run's zero can move, a clock can get an offset, and a folder can give more recordings.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use super::{Event, Place, Run, Source};
use crate::base::{Nanos, Span};
use crate::model::{self, EventId, Site, Trace};

/// The key of a track or a group starts with this and the position of its source.
const KEY_START: &str = "file ";

impl Source {
    pub fn all_of(trace: &Trace) -> Vec<Self> {
        let of = |source: &model::Source| Self { name: source.file_name(), clock_offset_ns: source.manual_offset.0 };
        trace.sources.iter().map(of).collect()
    }
}

impl Event {
    pub fn of(trace: &Trace, id: EventId) -> Self {
        let event = &trace[id];
        let site = trace[event.place].site;
        let process = &trace[trace[event.place].process];
        let place = Place {
            process: process.pid,
            thread: if let Site::Thread(thread) = site { Some(thread) } else { None },
            gpu: site.device().map(|device| trace[device].number),
            stream: if let Site::Stream(_, stream) = site { Some(stream) } else { None },
        };
        Self {
            kind: event.kind.key().to_owned(),
            name: trace[event.name].to_owned(),
            source: process.source.index(),
            place,
        }
    }
}

/// How a stored run lies in a trace.
pub struct StoredRunMapping<'a> {
    stored: &'a Run,
    trace: &'a Trace,
    /// For each stored source, its position in the trace.
    sources: Vec<Option<usize>>,
    /// How much later the stored zero is than the trace's.
    drift: Nanos,
}

impl<'a> StoredRunMapping<'a> {
    pub fn new(stored: &'a Run, trace: &'a Trace) -> Self {
        let drift = stored.origin_ns.map_or(Nanos::ZERO, |origin| Nanos(origin) - trace.origin);
        Self { stored, trace, sources: pair_sources(&stored.sources, trace), drift }
    }

    /// What to add to a stored time. A zero that is far off is that of another recording, and tells nothing.
    pub fn shift(&self) -> Nanos {
        if self.drift.max(-self.drift) <= self.trace.span.duration() { self.drift } else { Nanos::ZERO }
    }

    pub fn span(&self, span: super::Span) -> Span {
        Span::from(span).shifted(self.shift())
    }

    /// The event of this name and kind with exactly these times. Its place only decides among several.
    pub fn event(&self, event: &Event, span: super::Span) -> Option<EventId> {
        let mut sources = self.source(event.source).into_iter().chain(self.original(event.source));
        sources.find_map(|source| self.event_in(source, event, span.into()))
    }

    /// The source that was read in place of a stored one that has turned out to be its duplicate.
    fn original(&self, stored: usize) -> Option<usize> {
        let name = self.stored.sources.get(stored)?.name.as_str();
        let is_named = |path: &PathBuf| path.file_name().is_some_and(|own| own == name);
        self.trace.sources.iter().position(|source| source.duplicates.iter().any(is_named))
    }

    fn event_in(&self, source: usize, event: &Event, span: Span) -> Option<EventId> {
        let trace = self.trace;
        let old_offset = self.stored.sources.get(event.source).map_or(0, |source| source.clock_offset_ns);
        let moved = self.drift + trace.sources[source].manual_offset - Nanos(old_offset);
        [span.shifted(moved), span].into_iter().find_map(|span| {
            let starting = trace.starting_in(Span::new(span.start, span.start + Nanos(1)));
            let namesakes = starting.filter(|(_, other)| other.span() == span && trace[other.name] == event.name);
            let alike = namesakes.map(|(id, _)| (id, Event::of(trace, id)));
            let alike = alike.filter(|(_, other)| other.kind == event.kind && other.source == source);
            Some(alike.min_by_key(|(_, other)| other.place != event.place)?.0)
        })
    }

    /// An event that was not found, in the terms of this trace. If its source is gone, it names none.
    pub fn lost(&self, event: &Event) -> Event {
        Event { source: self.source(event.source).unwrap_or(self.trace.sources.len()), ..event.clone() }
    }

    /// The key that a stored track or group has in this trace; `None` if its source is gone.
    pub fn key(&self, key: &str) -> Option<String> {
        let (source, rest) = key.strip_prefix(KEY_START)?.split_once('/')?;
        let stored = source.parse().ok()?;
        Some(format!("{KEY_START}{}/{rest}", self.source(stored).or_else(|| self.original(stored))?))
    }

    /// Clock offsets go by position, which a folder that has gained or lost a file shifts. If `offsets`, which were
    /// meant for the stored sources, have met the wrong ones, these are the ones to read the files with again.
    pub fn corrected(&self, offsets: &[Nanos]) -> Option<Vec<Nanos>> {
        let mut moved = vec![Nanos::ZERO; self.trace.sources.len()];
        for (stored, &offset) in offsets.iter().enumerate() {
            if let Some(source) = self.source(stored) {
                moved[source] = offset;
            }
        }
        let used = offsets.iter().copied().chain(std::iter::repeat(Nanos::ZERO));
        moved.iter().zip(used).any(|(moved, used)| *moved != used).then_some(moved)
    }

    fn source(&self, stored: usize) -> Option<usize> {
        *self.sources.get(stored)?
    }
}

/// Pairs sources by name. One that was renamed goes by its position, if there are as many as before.
fn pair_sources(stored: &[Source], trace: &Trace) -> Vec<Option<usize>> {
    let count = trace.sources.len();
    if stored.is_empty() {
        return (0..count).map(Some).collect();
    }
    let mut by_name = BTreeMap::<String, VecDeque<usize>>::new();
    for (source, at) in trace.sources.iter().zip(0..) {
        by_name.entry(source.file_name()).or_default().push_back(at);
    }
    let mut paired: Vec<_> = stored.iter().map(|source| by_name.get_mut(&source.name)?.pop_front()).collect();
    if stored.len() == count {
        for free in by_name.into_values().flatten() {
            paired[free].get_or_insert(free);
        }
    }
    paired
}
