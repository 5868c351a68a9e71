//! Runtime and driver calls, and the profiler's overhead.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::profile::{Profile, recorded, words};
use crate::import::error::Result;
use crate::import::formats::nvidia::cupti::{self, activity};
use crate::import::parse::sqlite::Cell;
use crate::model::{Builder, Kind, Record, Site};

static RUNTIME_CALLS: LazyLock<HashMap<u32, &str>> = LazyLock::new(|| by_id(include_str!("runtime-calls.tsv")));
static DRIVER_CALLS: LazyLock<HashMap<u32, &str>> = LazyLock::new(|| by_id(include_str!("driver-calls.tsv")));

/// Files store a call as its callback id.
#[derive(Clone, Copy)]
pub enum Api {
    Runtime,
    Driver,
}

impl Api {
    pub fn call_name(self, id: u32) -> String {
        let (names, api) = match self {
            Self::Runtime => (&*RUNTIME_CALLS, "Runtime"),
            Self::Driver => (&*DRIVER_CALLS, "Driver"),
        };
        names.get(&id).map_or_else(|| format!("{api} call {id}"), |&name| name.to_owned())
    }
}

fn by_id(table: &'static str) -> HashMap<u32, &'static str> {
    table
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .filter_map(|(id, name)| Some((id.parse().ok()?, name)))
        .collect()
}

pub fn overhead_name(kind: u32) -> &'static str {
    const BY_HIGH_HALF: [&str; 8] = [
        "Buffer flush",
        "Instrumentation",
        "Resource handling",
        "Module loading",
        "Lazy function loading",
        "Command buffer full",
        "Buffer request",
        "Unified memory set-up",
    ];
    if kind == 1 { "Driver compiler" } else { cupti::numbered(&BY_HIGH_HALF, kind >> 16).unwrap_or("Overhead") }
}

pub fn read(profile: &Profile<'_>, builder: &mut Builder) -> Result<()> {
    for (table, api) in [(activity!("RUNTIME"), Api::Runtime), (activity!("DRIVER"), Api::Driver)] {
        let columns = ["start", "end", "correlationId", "cbid", "processId", "threadId", "returnValue"];
        let describe = |builder: &mut Builder, [.., call, pid, tid, result]: [Cell<'_>; 7]| {
            let name = builder.name(&api.call_name(call.id()));
            let place = builder.thread(pid.id().into(), tid.id().into());
            Record { detail: cupti::outcome(builder, result), ..Record::new(Kind::Api, name, place) }
        };
        profile.database.scan_repeats(
            table,
            columns,
            builder,
            describe,
            |builder, record, [start, end, correlation]| {
                cupti::push(
                    builder,
                    Record { correlation: correlation.id(), ..record },
                    recorded(start),
                    recorded(end),
                );
            },
        )?;
    }
    let columns = ["start", "end", "overheadKind", "objectKind", "objectId"];
    profile.database.scan(activity!("OVERHEAD"), columns, builder, |builder, (), [start, end, kind, owner, object]| {
        let name = builder.name(overhead_name(kind.id()));
        let [_, tid] = words(object);
        let process = builder.process(profile.pid);
        let place = builder.place(process, if owner.id() == 2 { Site::Thread(tid.into()) } else { Site::Process });
        cupti::push(builder, Record::new(Kind::Overhead, name, place), recorded(start), recorded(end));
    })
}
