//! The `results.json` of the first rocprof. Its pids are sections, such as `CPU HIP API`, and the real pid and the
//! times to the nanosecond are among the arguments.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::chunk::Chunk;
use super::dialect::{Role, Roles};
use super::entry::{Entry, Row};
use crate::base::{Nanos, Span};
use crate::import::formats::amd::rocprof::{direction, kernel_name, operation_kind};
use crate::model::{Binding, Builder, FlowEnd, Kind, PlaceId, Record, Renumbering, Transfer};

/// What cannot be settled before the whole file is read.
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

pub fn slice(chunk: &mut Chunk<'_>, entry: &Entry<'_>, rounded: Span) {
    let exact = entry.argument("BeginNs").number().zip(entry.argument("EndNs").number());
    let span = exact.map_or(rounded, |(start, end)| Span::new(Nanos(start), Nanos(end)));
    let record = record(chunk, entry);
    match record.kind {
        Kind::InnerApi => return chunk.rocprof.hsa_calls.push((record, span, entry.byte)),
        Kind::Api => chunk.rocprof.hip_calls.push((record.place, span)),
        Kind::Range | Kind::Slice => {}
        _ => {
            let end = FlowEnd { place: record.place, time: span.start, binding: Binding::Next };
            chunk.rocprof.anchors.insert((entry.row(), rounded.start), end);
        }
    }
    chunk.push(record, span, entry.byte);
}

pub fn record(chunk: &mut Chunk<'_>, entry: &Entry<'_>) -> Record {
    let name = entry.name.text();
    let pid = entry.argument("pid").number().unwrap_or(0);
    let mut on_gpu = |device| {
        let queue = entry.argument("queue-id").number().or(entry.tid.number());
        chunk.rows.assign(entry, chunk.builder.gpu(pid, device, queue))
    };
    let record = match chunk.context.role(entry) {
        Some(Role::Host(kind)) => {
            let place = chunk.rows.assign(entry, chunk.builder.thread(pid, entry.tid.id()));
            Record::new(kind, chunk.name(&name), place)
        }
        Some(Role::Copies) => {
            let place = on_gpu(entry.argument("dev-id").number().unwrap_or(0));
            transfer(chunk, &name, place)
        }
        Some(Role::Gpu { device, .. }) => {
            let place = on_gpu(device);
            operation(chunk, &name, place)
        }
        _ => return chunk.plain_record(Kind::Slice, entry),
    };
    Record { fields: chunk.fields(entry, label, []), ..record }
}

fn operation(chunk: &mut Chunk<'_>, name: &str, place: PlaceId) -> Record {
    match operation_kind(name) {
        Kind::Sync => Record::new(Kind::Sync, chunk.name("Barrier"), place),
        Kind::Memcpy | Kind::Memset => transfer(chunk, name, place),
        _ => Record::new(Kind::Kernel, chunk.name(kernel_name(name)), place),
    }
}

fn transfer(chunk: &mut Chunk<'_>, name: &str, place: PlaceId) -> Record {
    let transfer = Transfer { direction: direction(name), ..Transfer::default() };
    match operation_kind(name) {
        Kind::Memset => chunk.builder.memset(transfer, place),
        _ => chunk.builder.copy(transfer, place),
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

pub fn finish(chunk: &mut Chunk<'_>) {
    let mut hip_calls = std::mem::take(&mut chunk.rocprof.hip_calls);
    hip_calls.sort_unstable();
    for (record, span, byte) in std::mem::take(&mut chunk.rocprof.hsa_calls) {
        let before =
            &hip_calls[..hip_calls.partition_point(|call| (call.0, call.1.start) <= (record.place, span.start))];
        let is_inner = before.last().is_some_and(|call| call.0 == record.place && call.1.end >= span.end);
        chunk.push(Record { kind: if is_inner { Kind::InnerApi } else { Kind::Api }, ..record }, span, byte);
    }
}
