//! The `results.json` of the first rocprof. Its pids are sections, such as `CPU HIP API`, and the real pid and the
//! times to the nanosecond are among the arguments.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::chunk::Part;
use super::dialect::{Role, Roles};
use super::entry::{Entry, Row};
use crate::base::{Nanos, Span};
use crate::import::formats::amd::rocprof::{direction, kernel_name, operation_kind};
use crate::model::{Binding, Builder, FlowEnd, Kind, PlaceId, Record, Renumbering, Transfer};

/// What needs other parts of the file.
#[derive(Debug, Default)]
pub struct Pending {
    /// GPU work by its row and its time in whole microseconds, which is how flows name it.
    pub anchors: HashMap<(Row, Nanos), FlowEnd>,
    hip_calls: Vec<(PlaceId, Span)>,
    /// These count as calls only outside HIP calls.
    hsa_calls: Vec<(Record, Span, u64)>,
}

impl Pending {
    pub fn absorb(&mut self, later: Self, ids: &Renumbering, builder: &mut Builder) {
        let anchors = later.anchors.into_iter();
        self.anchors.extend(anchors.map(|(key, end)| (key, FlowEnd { place: ids.place(end.place), ..end })));
        self.hip_calls.extend(later.hip_calls.into_iter().map(|(place, span)| (ids.place(place), span)));
        self.hsa_calls
            .extend(later.hsa_calls.into_iter().map(|(record, span, byte)| (ids.record(record, builder), span, byte)));
    }
}

pub fn roles(names: &BTreeMap<u64, String>) -> Option<Roles> {
    let role = |name: &str| match name {
        "CPU HIP API" => Some(Role::Host(Kind::Api)),
        "CPU HSA API" => Some(Role::Host(Kind::InnerApi)),
        "Markers and Ranges" => Some(Role::Host(Kind::Range)),
        "COPY" => Some(Role::Copies),
        _ => Some(Role::Gpu { device: name.strip_prefix("GPU")?.parse().ok()?, stream: None }),
    };
    let roles: Roles = names.iter().filter_map(|(&pid, name)| Some((pid, role(name)?))).collect();
    roles.values().any(|role| !matches!(role, Role::Gpu { .. })).then_some(roles)
}

pub fn slice(part: &mut Part<'_>, entry: &Entry<'_>, rounded: Span) {
    let exact = entry.argument("BeginNs").number().zip(entry.argument("EndNs").number());
    let span = exact.map_or(rounded, |(start, end)| Span::new(Nanos(start), Nanos(end)));
    let record = record(part, entry);
    match record.kind {
        Kind::InnerApi => return part.rocprof.hsa_calls.push((record, span, entry.byte)),
        Kind::Api => part.rocprof.hip_calls.push((record.place, span)),
        Kind::Range | Kind::Slice => {}
        _ => {
            let end = FlowEnd { place: record.place, time: span.start, binding: Binding::Next };
            part.rocprof.anchors.insert((entry.row(), rounded.start), end);
        }
    }
    part.push(record, span, entry.byte);
}

pub fn record(part: &mut Part<'_>, entry: &Entry<'_>) -> Record {
    let name = entry.name.text();
    let pid = entry.argument("pid").number().unwrap_or(0);
    let mut on_gpu = |device| {
        let queue = entry.argument("queue-id").number().or(entry.tid.number());
        part.rows.assign(entry, part.builder.gpu(pid, device, queue))
    };
    let record = match part.context.role(entry) {
        Some(Role::Host(kind)) => {
            let place = part.rows.assign(entry, part.builder.thread(pid, entry.tid.id()));
            Record::new(kind, part.name(&name), place)
        }
        Some(Role::Copies) => {
            let place = on_gpu(entry.argument("dev-id").number().unwrap_or(0));
            transfer(part, &name, place)
        }
        Some(Role::Gpu { device, .. }) => {
            let place = on_gpu(device);
            operation(part, &name, place)
        }
        _ => return part.plain_record(Kind::Slice, entry),
    };
    Record { fields: part.fields(entry, label, []), ..record }
}

fn operation(part: &mut Part<'_>, name: &str, place: PlaceId) -> Record {
    match operation_kind(name) {
        Kind::Sync => Record::new(Kind::Sync, part.name("Barrier"), place),
        Kind::Memcpy | Kind::Memset => transfer(part, name, place),
        _ => Record::new(Kind::Kernel, part.name(kernel_name(name)), place),
    }
}

fn transfer(part: &mut Part<'_>, name: &str, place: PlaceId) -> Record {
    let transfer = Transfer { direction: direction(name), ..Transfer::default() };
    match operation_kind(name) {
        Kind::Memset => part.builder.memset(transfer, place),
        _ => part.builder.copy(transfer, place),
    }
}

fn label(key: &str) -> Option<&str> {
    match key {
        "BeginNs" | "EndNs" | "DurationNs" | "Name" | "KernelName" | "pid" | "tid" | "dev-id" | "queue-id" => None,
        "args" => Some("Arguments"),
        "stream-id" => Some("HIP stream"),
        other => Some(other),
    }
}

pub fn finish(part: &mut Part<'_>) {
    let mut hip_calls = std::mem::take(&mut part.rocprof.hip_calls);
    hip_calls.sort_unstable();
    for (record, span, byte) in std::mem::take(&mut part.rocprof.hsa_calls) {
        let before =
            &hip_calls[..hip_calls.partition_point(|call| (call.0, call.1.start) <= (record.place, span.start))];
        let is_inner = before.last().is_some_and(|call| call.0 == record.place && call.1.end >= span.end);
        part.push(Record { kind: if is_inner { Kind::InnerApi } else { Kind::Api }, ..record }, span, byte);
    }
}
