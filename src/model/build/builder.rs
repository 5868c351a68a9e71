//! What importers fill. Events may come in any order, on the file's own clock.

use std::path::PathBuf;

use rayon::prelude::*;

use super::census::Census;
use super::heaps::MemoryLog;
use super::room::{EVENTS_PER_CHECK, Share};
use crate::base::Nanos;
use crate::base::intern::{BytePool, Keyed};
use crate::base::units::Unit;
use crate::model::{
    CommandLine, Counters, Detail, DetailId, Device, DeviceId, Diagnostic, DiagnosticId, Event, FieldsId, FlowEnd,
    Kind, NameId, Names, Place, PlaceId, Process, ProcessId, Samples, Series, SeriesStyle, Site, Source, SourceId,
    Timing, Total, Transfer, Value, fields,
};

/// No recording lasts a year: a longer event has a damaged time.
pub const LONGEST_EVENT: Nanos = Nanos(365 * 24 * 3600 * 1_000_000_000);

/// An event less its times. Set the other members with struct update syntax.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub kind: Kind,
    /// A kernel's name may be mangled; it is demangled once, at the end.
    pub name: NameId,
    pub place: PlaceId,
    pub detail: DetailId,
    pub fields: FieldsId,
    /// Equal for a call and the GPU work that it caused, within one process; 0 for none.
    pub correlation: u32,
}

impl Record {
    pub fn new(kind: Kind, name: NameId, place: PlaceId) -> Self {
        Self { kind, name, place, detail: DetailId::NONE, fields: FieldsId::default(), correlation: 0 }
    }
}

/// Collects one file. To read on several threads, [`fork`](Self::fork) it and [`absorb`](Self::absorb) the forks in
/// the file's order. Ids belong to the builder that gave them out.
#[derive(Debug)]
pub struct Builder {
    /// The importer describes the file here. A fork's copy is not read.
    pub source: Source,
    pub counters: Counters,
    pub(super) share: Share,
    pub source_id: SourceId,
    pub events: Vec<Event>,
    pub totals: Vec<Total>,
    pub names: Names,
    pub details: Keyed<Detail, Detail>,
    pub fields: BytePool,
    pub processes: Keyed<(SourceId, u64), Process>,
    pub devices: Keyed<(SourceId, u64), Device>,
    pub places: Keyed<(ProcessId, Site), Place>,
    pub series: Keyed<(PlaceId, NameId), Series>,
    pub samples: Samples,
    pub memory: MemoryLog,
    pub flows: Vec<[FlowEnd; 2]>,
    pub diagnostics: Keyed<(SourceId, Option<PathBuf>, String), Diagnostic>,
    /// The file that is being read, where a recording has several. Diagnostics name it in place of the source.
    pub current_file: Option<PathBuf>,
    /// What [`reconcile`](crate::model::reconcile) returned, once it has been called.
    pub reconciled: Option<Timing>,
    /// Taken by `reconcile`, after which the events do not change.
    pub(super) census: Option<Census>,
    untimed_end: Nanos,
    pub(super) scratch: Vec<u8>,
}

impl Builder {
    pub fn new(source_id: SourceId) -> Self {
        let mut details = Keyed::default();
        details.intern(Detail::None, || Detail::None);
        Self {
            source: Source::default(),
            counters: Counters::default(),
            share: Share::default(),
            source_id,
            events: Vec::new(),
            totals: Vec::new(),
            names: Names::default(),
            details,
            fields: BytePool::default(),
            processes: Keyed::default(),
            devices: Keyed::default(),
            places: Keyed::default(),
            series: Keyed::default(),
            samples: Samples::default(),
            memory: MemoryLog::default(),
            flows: Vec::new(),
            diagnostics: Keyed::default(),
            current_file: None,
            reconciled: None,
            census: None,
            untimed_end: Nanos::ZERO,
            scratch: Vec::new(),
        }
    }

    /// An empty builder for a chunk of the same file. Its events are counted when it is absorbed.
    pub fn fork(&self) -> Self {
        Self { current_file: self.current_file.clone(), ..Self::new(self.source_id) }
    }

    /// An empty builder to take the place of this one, which must hold no events yet.
    pub fn restart(&self) -> Self {
        self.fork().within(self.share.room.clone())
    }

    pub fn name(&mut self, name: &str) -> NameId {
        self.names.intern(name)
    }

    pub fn detail(&mut self, detail: Detail) -> DetailId {
        DetailId(self.details.intern(detail, || detail))
    }

    /// Packs labelled values for the inspector, leaving out those that are `None`.
    pub fn fields<'a>(&mut self, list: impl IntoIterator<Item = (&'a str, Option<Value<'a>>)>) -> FieldsId {
        self.scratch.clear();
        for (label, value) in list {
            if let Some(value) = value {
                fields::pack(label, value, &mut self.scratch);
            }
        }
        FieldsId(self.fields.intern(&self.scratch))
    }

    /// Use pid 0 where the file names none. GPU work of pid 0 is given to the file's one process that made calls.
    pub fn process(&mut self, pid: u64) -> ProcessId {
        let source = self.source_id;
        ProcessId(self.processes.intern((source, pid), || Process { source, pid, command: None }))
    }

    pub fn device(&mut self, number: u64) -> DeviceId {
        let source = self.source_id;
        DeviceId(self.devices.intern((source, number), || Device { source, number, ..Device::default() }))
    }

    pub fn device_mut(&mut self, device: DeviceId) -> &mut Device {
        &mut self.devices.values[device.index()]
    }

    pub fn place(&mut self, process: ProcessId, site: Site) -> PlaceId {
        PlaceId::from_index(self.places.intern((process, site), || Place { process, site, name: None }) as usize)
    }

    pub fn thread(&mut self, pid: u64, tid: u64) -> PlaceId {
        let process = self.process(pid);
        self.place(process, Site::Thread(tid))
    }

    /// A stream of a GPU, or with `None` the GPU as a whole.
    pub fn gpu(&mut self, pid: u64, device: u64, stream: Option<u64>) -> PlaceId {
        let process = self.process(pid);
        let device = self.device(device);
        self.place(process, stream.map_or(Site::Device(device), |stream| Site::Stream(device, stream)))
    }

    /// Takes what the file calls a process. Of a command line, only the program's name is shown.
    pub fn name_process(&mut self, process: ProcessId, title: &str) {
        self.processes.values[process.index()].command = (!title.is_empty()).then(|| CommandLine::from_title(title));
    }

    /// Takes what the file states to be a process's command line. The first is that of the recording.
    pub fn set_command(&mut self, process: ProcessId, command: CommandLine) {
        if !command.is_empty() {
            self.source.command.get_or_insert_with(|| command.clone());
            self.processes.values[process.index()].command = Some(command);
        }
    }

    pub fn name_place(&mut self, place: PlaceId, name: &str) {
        self.places.values[place.index()].name = Some(name.to_owned()).filter(|name| !name.is_empty());
    }

    /// A copy's record, with the name that all profilers' copies share.
    pub fn copy(&mut self, transfer: Transfer, place: PlaceId) -> Record {
        let name = self.name(transfer.copy_name());
        let detail = self.detail(Detail::Transfer(transfer));
        Record { detail, ..Record::new(Kind::Memcpy, name, place) }
    }

    pub fn memset(&mut self, transfer: Transfer, place: PlaceId) -> Record {
        let name = self.name("Memset");
        let detail = self.detail(Detail::Transfer(transfer));
        Record { detail, ..Record::new(Kind::Memset, name, place) }
    }

    /// Adds an event. One whose times make no sense is counted in a warning instead.
    #[inline(always)]
    pub fn push(&mut self, record: Record, start: Nanos, end: Nanos) {
        let Record { kind, name, place, detail, fields, correlation } = record;
        let duration = end - start;
        if !(Nanos::ZERO..=LONGEST_EVENT).contains(&duration) {
            return self.warn_of_duration(duration);
        }
        self.events.push(Event { start, duration, name, detail, fields, correlation, parent: None, place, kind });
        if self.events.len().is_multiple_of(EVENTS_PER_CHECK) {
            self.check_room();
        }
    }

    #[cold]
    fn warn_of_duration(&mut self, duration: Nanos) {
        let text = if duration < Nanos::ZERO {
            "An event that ends before it starts was left out"
        } else {
            "An event that claims to last over a year was left out"
        };
        self.warn(DiagnosticId::ImplausibleDuration, text);
    }

    pub fn event_count(&self) -> usize {
        self.events.len()
    }

    pub fn has_events(&self, is_wanted: impl Fn(Kind) -> bool) -> bool {
        self.events.iter().any(|event| is_wanted(event.kind))
    }

    pub fn remove_events(&mut self, is_unwanted: impl Fn(Kind) -> bool) {
        self.events.retain(|event| !is_unwanted(event.kind));
    }

    /// Adds an event with no start time, after the last such one, and marks the file as [`Timing::Untimed`].
    pub fn push_untimed(&mut self, record: Record, duration: Nanos) {
        self.source.timing = Timing::Untimed;
        let start = self.untimed_end;
        self.push(record, start, start + duration);
        if (Nanos::ZERO..=LONGEST_EVENT).contains(&duration) {
            self.untimed_end += duration;
        }
    }

    /// When the last of the events so far ends: where a range that was never closed can stop.
    pub fn latest_end(&self) -> Nanos {
        self.events.par_iter().map(Event::end).max().unwrap_or_default()
    }

    /// Adds an arrow. One from a call to GPU work that has no correlation number makes the call its cause.
    pub fn push_flow(&mut self, from: FlowEnd, to: FlowEnd) {
        self.flows.push([from, to]);
    }

    pub fn push_total(&mut self, total: Total) {
        if [Some(total.total), total.min, total.max].into_iter().flatten().any(|time| time < Nanos::ZERO) {
            return self.warn(DiagnosticId::ImplausibleDuration, "A row of totals with a negative time was left out");
        }
        self.totals.push(total);
    }

    /// The points of the series of this name and place, to add to in any order.
    pub fn series(&mut self, place: PlaceId, name: &str, unit: Unit, style: SeriesStyle) -> &mut Vec<(Nanos, f64)> {
        let key = (place, self.name(name));
        let number = self.series.intern(key, || Series::new(place, name.to_owned(), unit, style));
        &mut self.series.values[number as usize].points
    }
}
