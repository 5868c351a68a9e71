//! A copy of a trace with predicted times. It says that it is one wherever it is shown or written.

use std::cmp::Reverse;
use std::sync::OnceLock;

use rayon::prelude::*;

use crate::base::{Nanos, Span};
use crate::model::trace::block_ends;
use crate::model::{Diagnostic, DiagnosticId, Event, EventId, SourceId, Trace};

impl Trace {
    /// Counters, series, samples and allocations are left out, as nothing predicts them. `changes` says what was changed.
    pub fn predicted(&self, new_span: impl Fn(EventId, &Event) -> Span + Sync, changes: &str) -> Self {
        let moved = |(index, event): (usize, &Event)| {
            let id = EventId::from_index(index);
            let span = new_span(id, event);
            let (start, duration) = (span.start.max(Nanos::ZERO), span.duration().max(Nanos::ZERO));
            // `parent` holds the former id while the events are sorted.
            Event { start, duration, parent: Some(id), ..*event }
        };
        let mut events: Vec<Event> = self.events.par_iter().enumerate().map(moved).collect();
        events.par_sort_unstable_by_key(|event| (event.start, Reverse(event.duration), event.parent));
        let mut ids = vec![EventId::from_index(0); events.len()];
        for (index, former) in events.iter().filter_map(|event| event.parent).enumerate() {
            ids[former.index()] = EventId::from_index(index);
        }
        for (index, event) in events.iter_mut().enumerate() {
            let parent = event.parent.and_then(|former| self[former].parent).map(|parent| ids[parent.index()]);
            let is_on_gpu = self.device_of(event).is_some();
            event.parent = parent.filter(|parent| is_on_gpu || parent.index() < index);
        }
        let mut sources = self.sources.clone();
        for source in &mut sources {
            source.profiler = format!("Predicted from {}", source.profiler);
        }
        let text = format!("This is a prediction, not a recording: {changes}");
        let (id, source) = (DiagnosticId::Prediction, SourceId(0));
        Self {
            sources,
            timing: self.timing,
            span: Span::new(Nanos::ZERO, events.iter().map(Event::end).max().unwrap_or_default()),
            origin: self.origin,
            block_ends: block_ends(&events),
            events: events.into(),
            cache: None,
            totals: Vec::new(),
            names: self.names.clone(),
            processes: self.processes.clone(),
            devices: self.devices.clone(),
            places: self.places.clone(),
            series: Vec::new(),
            counters: Default::default(),
            samples: Default::default(),
            allocations: Default::default(),
            flows: self.flows.renumbered(&ids),
            diagnostics: vec![Diagnostic { id, source, file: None, text, count: 1, first_byte: None }],
            lost_launches: Vec::new(),
            kinds: self.kinds,
            work_names: self.work_names.clone(),
            details: self.details.clone(),
            fields: self.fields.clone(),
            short_names: self.short_names.clone(),
            domains: self.domains.clone(),
            caused: OnceLock::new(),
        }
    }

    /// The sentence that says so, if the times are predicted.
    pub fn prediction(&self) -> Option<&str> {
        self.diagnostics.first().filter(|it| it.id == DiagnosticId::Prediction).map(|it| it.text.as_str())
    }
}
