//! Kernels, copies, memsets, graphs and waits.

use super::Export;
use crate::import::error::Result;
use crate::import::formats::nvidia::cupti::{self, NameCache, activity, nonzero};
use crate::import::parse::sqlite::Cell;
use crate::model::{
    AWAITED_RECORD, AWAITED_STREAM, Builder, FROM_GPU, Kind, Memory, Record, TO_GPU, Transfer, Value, demangle,
};

pub fn read(export: &Export<'_>, builder: &mut Builder) -> Result<()> {
    kernels(export, builder)?;
    copies(export, builder)?;
    memsets(export, builder)?;
    graphs(export, builder)?;
    waits(export, builder)
}

/// Exports number kinds of memory one below CUPTI.
pub fn memory(kind: Cell<'_>) -> Memory {
    kind.size::<u8>().map_or(Memory::Unknown, |kind| cupti::memory(u32::from(kind) + 1))
}

fn kernels(export: &Export<'_>, builder: &mut Builder) -> Result<()> {
    // Other profilers' names come from the mangled one too, so it is preferred where it can be demangled.
    let symbols = std::sync::Mutex::new(foldhash::HashMap::default());
    let kernel_name = |[mangled, demangled, short]: [Cell<'_>; 3]| -> &str {
        let readable = export.strings.get(mangled).filter(|symbol| {
            let mut symbols = symbols.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
            *symbols.entry(mangled.int()).or_insert_with(|| demangle(symbol) != *symbol)
        });
        let others = || [demangled, short, mangled].into_iter().find_map(|name| export.strings.get(name));
        readable.or_else(others).unwrap_or("(unnamed kernel)")
    };
    let columns: [_; 26] = cupti::with_launch_columns([
        "start",
        "end",
        "correlationId",
        "globalPid",
        "deviceId",
        "streamId",
        "mangledName",
        "demangledName",
        "shortName",
    ]);
    let describe = |builder: &mut Builder, cells: [Cell<'_>; 26]| {
        let [_, _, _, process, device, stream, mangled, demangled, short, launch @ ..] = cells;
        let name = builder.name(kernel_name([mangled, demangled, short]));
        let (detail, fields) = cupti::launch(builder, launch, 2);
        Record { detail, fields, ..Record::new(Kind::Kernel, name, export.gpu(builder, process, device, Some(stream))) }
    };
    export.database.scan_repeats(activity!("KERNEL"), columns, builder, describe, |builder, record, own| {
        let [start, end, correlation] = own;
        cupti::push(builder, Record { correlation: correlation.id(), ..record }, start.time(), end.time());
    })
}

fn copies(export: &Export<'_>, builder: &mut Builder) -> Result<()> {
    const UNIFIED: std::ops::RangeInclusive<u32> = 11..=13;
    let columns = [
        "start",
        "end",
        "globalPid",
        "deviceId",
        "streamId",
        "correlationId",
        "bytes",
        "copyKind",
        "srcKind",
        "dstKind",
        "contextId",
        "srcDeviceId",
        "dstDeviceId",
        "graphNodeId",
        "migrationCause",
        "virtualAddress",
    ];
    export.database.scan(activity!("MEMCPY"), columns, builder, |builder, (), cells| {
        let [start, end, process, device, stream, correlation, bytes, kind, from, to, rest @ ..] = cells;
        let [context, from_device, to_device, node, cause, address] = rest;
        let [from, to] = if UNIFIED.contains(&kind.id()) { [Memory::Managed; 2] } else { [from, to].map(memory) };
        let transfer = Transfer { bytes: bytes.size(), direction: cupti::direction(kind.id()), from, to };
        let fields = builder.fields([
            ("Context", nonzero(context).map(Value::Int)),
            (FROM_GPU, from_device.int().map(Value::Int)),
            (TO_GPU, to_device.int().map(Value::Int)),
            ("Graph node", cupti::graph_node(node)),
            ("Cause", cupti::migration_cause(cause)),
            ("Address", cupti::address(address)),
        ]);
        let place = export.gpu(builder, process, device, Some(stream));
        let record = Record { fields, correlation: correlation.id(), ..builder.copy(transfer, place) };
        cupti::push(builder, record, start.time(), end.time());
    })
}

fn memsets(export: &Export<'_>, builder: &mut Builder) -> Result<()> {
    let columns = [
        "start",
        "end",
        "globalPid",
        "deviceId",
        "streamId",
        "correlationId",
        "bytes",
        "memKind",
        "value",
        "graphNodeId",
    ];
    export.database.scan(activity!("MEMSET"), columns, builder, |builder, (), cells| {
        let [start, end, process, device, stream, correlation, bytes, kind, value, node] = cells;
        let transfer = Transfer { bytes: bytes.size(), to: memory(kind), ..Transfer::default() };
        let fields = builder.fields([("Value", value.int().map(Value::Int)), ("Graph node", cupti::graph_node(node))]);
        let place = export.gpu(builder, process, device, Some(stream));
        let record = Record { fields, correlation: correlation.id(), ..builder.memset(transfer, place) };
        cupti::push(builder, record, start.time(), end.time());
    })
}

fn graphs(export: &Export<'_>, builder: &mut Builder) -> Result<()> {
    let columns = ["start", "end", "globalPid", "deviceId", "streamId", "correlationId", "graphId", "graphExecId"];
    export.database.scan(activity!("GRAPH_TRACE"), columns, builder, |builder, names: &mut NameCache, cells| {
        let [start, end, process, device, stream, correlation, graph, instance] = cells;
        let name = names.get(builder, graph, || format!("Graph {}", graph.id()));
        let fields = builder.fields([("Executable graph", instance.int().map(Value::Int))]);
        let place = export.gpu(builder, process, device, Some(stream));
        let record = Record { fields, correlation: correlation.id(), ..Record::new(Kind::Graph, name, place) };
        cupti::push(builder, record, start.time(), end.time());
    })
}

fn waits(export: &Export<'_>, builder: &mut Builder) -> Result<()> {
    // Each time that an event was recorded: its process, its number, the call's number, and the stream.
    let mut records: Vec<[Option<i64>; 4]> = Vec::new();
    let columns = ["globalPid", "eventId", "correlationId", "streamId"];
    export.database.each(activity!("CUDA_EVENT"), columns, |cells| records.push(cells.map(Cell::int)))?;
    records.sort_unstable();
    let columns = ["start", "end", "globalPid", "deviceId", "streamId", "correlationId", "syncType", "eventId"];
    export.database.scan(activity!("SYNCHRONIZATION"), columns, builder, |builder, (), cells| {
        let [start, end, process, device, stream, correlation, kind, event] = cells;
        let place = export.gpu(builder, process, device, Some(stream));
        let mut record = cupti::synchronisation(builder, [kind, event, correlation], place);
        let wait = [process, event, correlation].map(Cell::int);
        let latest = records[..records.partition_point(|it| it[..3] < wait[..])].last();
        if let Some(&[.., call, stream]) = latest.filter(|it| it[..2] == wait[..2]) {
            record.fields =
                builder.fields([(AWAITED_STREAM, stream.map(Value::Int)), (AWAITED_RECORD, call.map(Value::Int))]);
        }
        cupti::push(builder, record, start.time(), end.time());
    })
}
