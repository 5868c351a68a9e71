//! Kernels, copies, memsets, graphs and waits.

use super::profile::{Profile, recorded};
use crate::import::error::Result;
use crate::import::formats::nvidia::cupti::{self, NO_STREAM, NameCache, activity, nonzero};
use crate::import::parse::sqlite::Cell;
use crate::model::{Builder, FROM_GPU, GRID, Kind, PARENT_GRID, PlaceId, Record, TO_GPU, Transfer, Value};

pub fn read(profile: &Profile<'_>, builder: &mut Builder) -> Result<()> {
    for table in [activity!("CONCURRENT_KERNEL"), activity!("KERNEL"), activity!("CDP_KERNEL")] {
        kernels(profile, table, builder)?;
    }
    copies(profile, activity!("MEMCPY"), builder)?;
    copies(profile, activity!("MEMCPY2"), builder)?;
    memsets(profile, builder)?;
    graphs(profile, builder)?;
    waits(profile, builder)
}

fn stream(profile: &Profile<'_>, builder: &mut Builder, device: Cell<'_>, stream: Cell<'_>) -> PlaceId {
    builder.gpu(profile.pid, device.id().into(), Some(stream.id().into()))
}

/// Like nvprof, counts no GPU work of zero length: its times were lost.
#[inline(always)]
fn push_work(builder: &mut Builder, record: Record, start: Cell<'_>, end: Cell<'_>) {
    cupti::push(builder, record, recorded(start), recorded(end).filter(|&end| Some(end) != start.time()));
}

fn kernels(profile: &Profile<'_>, table: &str, builder: &mut Builder) -> Result<()> {
    // A number of its own for each kernel would keep equal fields from being stored once.
    let has_nesting = profile.database.has_rows(activity!("CDP_KERNEL"))?;
    let columns: [_; 27] = cupti::with_launch_columns([
        "start",
        "end",
        "correlationId",
        "queued",
        "submitted",
        if has_nesting { "gridId" } else { "" },
        "parentGridId",
        "deviceId",
        "streamId",
        "name",
    ]);
    let describe = |builder: &mut Builder, cells: [Cell<'_>; 27]| {
        let [_, _, _, _, _, _, _, device, stream_id, name, launch @ ..] = cells;
        let name = builder.name(profile.strings.get(name).unwrap_or("(unnamed kernel)"));
        let (detail, fields) = cupti::launch(builder, launch, 1);
        Record { detail, fields, ..Record::new(Kind::Kernel, name, stream(profile, builder, device, stream_id)) }
    };
    profile.database.scan_repeats(table, columns, builder, describe, |builder, mut record, own| {
        let [start, end, correlation, queued, submitted, grid, parent] = own;
        if nonzero(queued).or(nonzero(submitted)).or(grid.int()).or(nonzero(parent)).is_some() {
            let before_start = |time| Some(Value::Duration(start.time()? - recorded(time)?));
            let own = builder.fields([
                ("Queued before start", before_start(queued)),
                ("Submitted before start", before_start(submitted)),
                (GRID, grid.int().map(Value::Int)),
                (PARENT_GRID, nonzero(parent).map(Value::Int)),
            ]);
            record.fields = builder.join_fields(record.fields, own);
        }
        push_work(builder, Record { correlation: correlation.id(), ..record }, start, end);
    })
}

fn copies(profile: &Profile<'_>, table: &str, builder: &mut Builder) -> Result<()> {
    let columns = [
        "start",
        "end",
        "deviceId",
        "streamId",
        "correlationId",
        "bytes",
        "copyKind",
        "srcKind",
        "dstKind",
        "flags",
        "contextId",
        "srcDeviceId",
        "dstDeviceId",
        "graphNodeId",
    ];
    profile.database.scan(table, columns, builder, |builder, (), cells| {
        let [start, end, device, stream_id, correlation, bytes, kind, from, to, rest @ ..] = cells;
        let [flags, context, from_device, to_device, node] = rest;
        let transfer = Transfer {
            bytes: bytes.size(),
            direction: cupti::direction(kind.id()),
            from: cupti::memory(from.id()),
            to: cupti::memory(to.id()),
        };
        let fields = builder.fields([
            ("Context", nonzero(context).map(Value::Int)),
            ("Asynchronous", Some(Value::Text(if flags.id() & 1 == 1 { "Yes" } else { "No" }))),
            (FROM_GPU, from_device.int().map(Value::Int)),
            (TO_GPU, to_device.int().map(Value::Int)),
            ("Graph node", cupti::graph_node(node)),
        ]);
        let place = stream(profile, builder, device, stream_id);
        let record = Record { fields, correlation: correlation.id(), ..builder.copy(transfer, place) };
        push_work(builder, record, start, end);
    })
}

fn memsets(profile: &Profile<'_>, builder: &mut Builder) -> Result<()> {
    let columns =
        ["start", "end", "deviceId", "streamId", "correlationId", "bytes", "memoryKind", "value", "contextId"];
    profile.database.scan(activity!("MEMSET"), columns, builder, |builder, (), cells| {
        let [start, end, device, stream_id, correlation, bytes, memory, value, context] = cells;
        let transfer = Transfer { bytes: bytes.size(), to: cupti::memory(memory.id()), ..Transfer::default() };
        let fields =
            builder.fields([("Context", nonzero(context).map(Value::Int)), ("Value", value.int().map(Value::Int))]);
        let place = stream(profile, builder, device, stream_id);
        let record = Record { fields, correlation: correlation.id(), ..builder.memset(transfer, place) };
        push_work(builder, record, start, end);
    })
}

fn graphs(profile: &Profile<'_>, builder: &mut Builder) -> Result<()> {
    let columns = ["start", "end", "deviceId", "streamId", "correlationId", "graphId"];
    profile.database.scan(activity!("GRAPH_TRACE"), columns, builder, |builder, names: &mut NameCache, cells| {
        let [start, end, device, stream_id, correlation, graph] = cells;
        let name = names.get(builder, graph, || format!("Graph {}", graph.id()));
        let place = stream(profile, builder, device, stream_id);
        push_work(
            builder,
            Record { correlation: correlation.id(), ..Record::new(Kind::Graph, name, place) },
            start,
            end,
        );
    })
}

fn waits(profile: &Profile<'_>, builder: &mut Builder) -> Result<()> {
    let mut devices = foldhash::HashMap::default();
    profile.database.each(activity!("CONTEXT"), ["contextId", "deviceId"], |[context, device]| {
        devices.insert(context.id(), u64::from(device.id()));
    })?;
    let columns = ["start", "end", "contextId", "streamId", "correlationId", "type", "cudaEventId"];
    profile.database.scan(activity!("SYNCHRONIZATION"), columns, builder, |builder, (), cells| {
        let [start, end, context, stream, correlation, kind, event] = cells;
        let device = devices.get(&context.id()).copied().unwrap_or(0);
        let place = builder.gpu(profile.pid, device, (stream.id() != NO_STREAM).then(|| stream.id().into()));
        let record = cupti::synchronisation(builder, [kind, event, correlation], place);
        cupti::push(builder, record, recorded(start), recorded(end));
    })
}
