//! Takes one builder into another, whose ids its events and tables are given.

use std::mem;

use crate::model::{
    Builder, Detail, DetailId, Device, DeviceId, Event, FieldsId, FlowEnd, NameId, Place, PlaceId, Process, ProcessId,
    Renumbering, Site, Total,
};

impl Builder {
    /// Takes in everything but the `source` of a fork or of another file's builder.
    pub fn absorb(&mut self, other: Self) {
        self.absorb_renumbering(other);
    }

    /// Also says what became of the ids that `other` gave out.
    pub fn absorb_renumbering(&mut self, mut other: Self) -> Renumbering {
        self.absorb_with(&mem::take(&mut other.events), other)
    }

    /// Also returns the list that held the events of `other`, empty, for another fork to fill.
    pub fn absorb_leaving_list(&mut self, mut other: Self) -> Vec<Event> {
        let mut events = mem::take(&mut other.events);
        self.absorb_with(&events, other);
        events.clear();
        events
    }

    fn absorb_with(&mut self, events: &[Event], other: Self) -> Renumbering {
        let name_numbers = self.names.0.absorb(&other.names.0);
        let name = |old: NameId| NameId(name_numbers[old.index()]);
        let details: Vec<DetailId> = (other.details.values.into_iter())
            .map(|detail| match detail {
                Detail::Annotation { color, domain } => Detail::Annotation { color, domain: domain.map(name) },
                Detail::Communication(stated, launch) => Detail::Communication(stated.renamed(name), launch),
                without_ids => without_ids,
            })
            .map(|detail| self.detail(detail))
            .collect();
        let processes: Vec<ProcessId> = other.processes.values.into_iter().map(|new| self.adopt_process(new)).collect();
        let devices: Vec<DeviceId> = other.devices.values.into_iter().map(|new| self.adopt_device(new)).collect();
        let places: Vec<PlaceId> =
            other.places.values.into_iter().map(|new| self.adopt_place(new, &processes, &devices)).collect();

        let mut fields = vec![None; other.fields.len()];
        self.events.extend(events.iter().map(|&event| {
            let intern = || FieldsId(self.fields.intern(other.fields.get(event.fields.0)));
            Event {
                name: name(event.name),
                detail: details[event.detail.0 as usize],
                place: places[event.place.index()],
                fields: *fields[event.fields.0 as usize].get_or_insert_with(intern),
                ..event
            }
        }));
        self.check_room();
        self.totals.extend(other.totals.into_iter().map(|total| Total { name: name(total.name), ..total }));
        self.counters.absorb(other.counters, name, &processes, &devices);
        self.samples.absorb(other.samples, name, &places);
        self.memory.absorb(other.memory, name, &places);
        for series in other.series.values {
            self.series(places[series.place.index()], &series.name, series.unit, series.style).extend(series.points);
        }
        let flow_end = |end: FlowEnd| FlowEnd { place: places[end.place.index()], ..end };
        self.flows.extend(other.flows.into_iter().map(|ends| ends.map(flow_end)));
        for diagnostic in other.diagnostics.values {
            self.add_diagnostic(diagnostic);
        }
        Renumbering { names: name_numbers, details, fields: other.fields, places }
    }

    fn adopt_process(&mut self, new: Process) -> ProcessId {
        let number = self.processes.intern((new.source, new.pid), || new.clone());
        if new.command.is_some() {
            self.processes.values[number as usize].command = new.command;
        }
        ProcessId(number)
    }

    fn adopt_device(&mut self, new: Device) -> DeviceId {
        let id = DeviceId(self.devices.intern((new.source, new.number), || new.clone()));
        if new != (Device { source: new.source, number: new.number, ..Device::default() }) {
            *self.device_mut(id) = new;
        }
        id
    }

    fn adopt_place(&mut self, new: Place, processes: &[ProcessId], devices: &[DeviceId]) -> PlaceId {
        let site = match new.site {
            Site::Stream(device, stream) => Site::Stream(devices[device.index()], stream),
            Site::Device(device) => Site::Device(devices[device.index()]),
            on_host => on_host,
        };
        let id = self.place(processes[new.process.index()], site);
        if let Some(name) = new.name {
            self.name_place(id, &name);
        }
        id
    }
}
