//! Changes what a builder holds, for importers that learn what to do with a record only at the end of the file.

use crate::base::Span;
use crate::base::intern::BytePool;
use crate::model::{Builder, DetailId, FieldsId, NameId, PlaceId, Record};

/// What the ids of an absorbed builder have become.
#[derive(Debug)]
pub struct Renumbering {
    pub names: Vec<u32>,
    pub details: Vec<DetailId>,
    pub fields: BytePool,
    pub places: Vec<PlaceId>,
}

impl Renumbering {
    pub fn place(&self, old: PlaceId) -> PlaceId {
        self.places[old.index()]
    }

    pub fn fields(&self, old: FieldsId, absorber: &mut Builder) -> FieldsId {
        FieldsId(absorber.fields.intern(self.fields.get(old.0)))
    }

    pub fn record(&self, old: Record, absorber: &mut Builder) -> Record {
        let name = NameId(self.names[old.name.index()]);
        let detail = self.details[old.detail.0 as usize];
        Record { name, detail, fields: self.fields(old.fields, absorber), place: self.place(old.place), ..old }
    }
}

impl Builder {
    /// Joins two lists of fields, one after the other.
    pub fn join_fields(&mut self, first: FieldsId, second: FieldsId) -> FieldsId {
        if second == FieldsId::default() || second == first {
            return first;
        }
        self.fields.get(first.0).clone_into(&mut self.scratch);
        self.scratch.extend_from_slice(self.fields.get(second.0));
        FieldsId(self.fields.intern(&self.scratch))
    }

    /// Drops the events and the points of series that start outside `range`, whose end belongs to it.
    pub fn keep_starting_in(&mut self, range: Span) {
        let range = range.start..=range.end;
        self.events.retain(|event| range.contains(&event.start));
        self.memory.records.retain(|record| range.contains(&record.time));
        for series in &mut self.series.values {
            series.points.retain(|point| range.contains(&point.0));
        }
    }

    /// The profiler's numbers of the GPUs so far.
    pub fn device_numbers(&self) -> Vec<u64> {
        self.devices.values.iter().map(|device| device.number).collect()
    }
}
