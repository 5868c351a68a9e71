//! Calls on the host's threads: CUDA, the operating system, libraries, and the profiler itself.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::{HashMap, HashSet};

use super::backtraces::Backtraces;
use super::{Export, pid, tid};
use crate::import::error::Result;
use crate::import::formats::nvidia::cupti::{self, NameCache, activity};
use crate::import::parse::sqlite::Cell;
use crate::model::{Builder, CALL_STACK, Kind, Record, SOURCE_FILE, SOURCE_FUNCTION, SOURCE_LINE, Value};

/// Tables that all have a start, an end, a thread and a name.
const TABLES: [(&str, Kind); 6] = [
    (activity!("RUNTIME"), Kind::Api),
    ("OSRT_API", Kind::Os),
    ("PROFILER_OVERHEAD", Kind::Overhead),
    (activity!("OVERHEAD"), Kind::Overhead),
    ("CUBLAS_EVENTS", Kind::Library),
    ("CUDNN_EVENTS", Kind::Library),
];

/// Rows of these classes mark where tracing of a thread began and ended; they are no calls.
const THREAD_MARKERS: [u32; 2] = [31, 32];

/// With `--cudabacktrace`, a row of this class holds a call's stack. It surrounds the call's own row.
const BACKTRACE: u32 = 67;

const COLUMNS: [&str; 8] =
    ["start", "end", "correlationId", "globalTid", "eventClass", "nameId|textId", "returnValue", "callchainId"];

pub fn read(export: &Export<'_>, builder: &mut Builder) -> Result<()> {
    let (of_os, of_cuda) = (Backtraces::read(export, "OSRT_CALLCHAINS")?, Backtraces::read(export, "CUDA_CALLCHAINS")?);
    let mut by_call = HashMap::default();
    if !of_cuda.is_empty() {
        export.database.each(activity!("RUNTIME"), COLUMNS, |[_, _, correlation, thread, .., chain]| {
            by_call.extend(of_cuda.get(chain).map(|stack| ((thread.int(), correlation.id()), stack)));
        })?;
    }
    let openmp = export.database.table_names().filter(|table| table.starts_with("OPENMP_EVENT_KIND_"));
    for (table, kind) in openmp.map(|table| (table, Kind::Directive)).chain(TABLES) {
        let has_backtraces = AtomicBool::new(false);
        let describe = |builder: &mut Builder, cells: [Cell<'_>; 8]| {
            let [.., thread, class, _, _, chain] = cells;
            if kind == Kind::Api && class.id() == BACKTRACE {
                has_backtraces.store(true, Relaxed);
                return None;
            }
            let stack = if kind == Kind::Os { of_os.get(chain) } else { None };
            let is_call = kind != Kind::Os || !THREAD_MARKERS.contains(&class.id());
            is_call.then(|| (call(export, kind, cells, stack, builder), thread.int()))
        };
        export.database.scan_repeats(
            table,
            COLUMNS,
            builder,
            describe,
            |builder, call, own @ [_, _, correlation]| {
                let Some((mut record, thread)) = call else { return };
                if kind == Kind::Api
                    && let Some(&stack) = by_call.get(&(thread, correlation.id()))
                {
                    record.fields = builder.fields([(CALL_STACK, Some(Value::Text(stack)))]);
                }
                push_call(builder, record, own);
            },
        )?;
        if has_backtraces.into_inner() {
            add_lone_backtraces(export, table, builder)?;
        }
    }
    openacc(export, builder)
}

fn openacc(export: &Export<'_>, builder: &mut Builder) -> Result<()> {
    let columns = ["start", "end", "globalTid", "nameId", "srcFile", "lineNo", "funcName"];
    for table in [activity!("OPENACC_OTHER"), activity!("OPENACC_DATA"), activity!("OPENACC_LAUNCH")] {
        export.database.scan(table, columns, builder, |builder, names: &mut NameCache, cells| {
            let [start, end, thread, name, file, line, function] = cells;
            let name = names.get(builder, name, || export.strings.get(name).unwrap_or(Kind::Directive.label()));
            let fields = builder.fields([
                (SOURCE_FILE, export.strings.get(file).map(Value::Text)),
                (SOURCE_LINE, cupti::nonzero(line).map(Value::Int)),
                (SOURCE_FUNCTION, export.strings.get(function).map(Value::Text)),
            ]);
            let place = builder.thread(pid(thread), tid(thread));
            let record = Record { fields, ..Record::new(Kind::Directive, name, place) };
            cupti::push(builder, record, start.time(), end.time().or(start.time()));
        })?;
    }
    Ok(())
}

/// Where a call's own row was lost, its backtrace stands for it.
fn add_lone_backtraces(export: &Export<'_>, table: &str, builder: &mut Builder) -> Result<()> {
    let mut calls = HashSet::default();
    export.database.each(table, COLUMNS, |[_, _, correlation, thread, class, ..]| {
        if class.id() != BACKTRACE {
            calls.insert((thread.int(), correlation.id()));
        }
    })?;
    export.database.each(table, COLUMNS, |cells @ [start, end, correlation, thread, ..]| {
        if !calls.contains(&(thread.int(), correlation.id())) {
            let record = call(export, Kind::Api, cells, None, builder);
            push_call(builder, record, [start, end, correlation]);
        }
    })
}

fn call(export: &Export<'_>, kind: Kind, cells: [Cell<'_>; 8], stack: Option<&str>, builder: &mut Builder) -> Record {
    let [.., thread, _, name, result, _] = cells;
    let name = builder.name(export.strings.get(name).map_or(kind.label(), without_version));
    let record = Record::new(kind, name, builder.thread(pid(thread), tid(thread)));
    if kind == Kind::Api {
        return Record { detail: cupti::outcome(builder, result), ..record };
    }
    let fields = [("Returned", cupti::nonzero(result).map(Value::Int)), (CALL_STACK, stack.map(Value::Text))];
    Record { fields: builder.fields(fields), ..record }
}

#[inline(always)]
fn push_call(builder: &mut Builder, record: Record, [start, end, correlation]: [Cell<'_>; 3]) {
    let correlation = if record.kind == Kind::Api { correlation.id() } else { 0 };
    // OpenMP has events of one moment, such as the creation of a task.
    let end = if record.kind == Kind::Directive { end.time().or(start.time()) } else { end.time() };
    cupti::push(builder, Record { correlation, ..record }, start.time(), end);
}

/// `cudaMalloc_v3020` is `cudaMalloc`. The `_v2` of a driver call is part of its name.
pub fn without_version(name: &str) -> &str {
    match name.rsplit_once("_v") {
        Some((call, version)) if version.len() >= 4 && version.bytes().all(|byte| byte.is_ascii_digit()) => call,
        _ => name,
    }
}
