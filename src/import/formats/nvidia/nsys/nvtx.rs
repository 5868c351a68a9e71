//! NVTX marks and ranges, and the rows among them that only give names.

use foldhash::HashMap;

use super::{Export, pid, tid};
use crate::import::error::Result;
use crate::import::formats::nvidia::cupti::{self, Annotation};
use crate::import::parse::sqlite::Cell;
use crate::model::{Builder, DiagnosticId, Kind, Site, Value};

const TABLE: &str = "NVTX_EVENTS";

/// Names by process and domain, and by category as well.
#[derive(Default)]
struct Labels {
    domains: HashMap<(u64, u32), String>,
    categories: HashMap<(u64, u32, u32), String>,
}

pub fn read(export: &Export<'_>, builder: &mut Builder) -> Result<()> {
    let labels = labels(export, builder)?;
    let trace_end = builder.latest_end();
    let columns = [
        "start",
        "end",
        "eventType",
        "text",
        "textId",
        "globalTid",
        "endGlobalTid",
        "domainId",
        "category",
        "color",
        "uint64Value",
        "uint32Value",
        "int64Value",
        "int32Value",
        "doubleValue",
        "floatValue",
    ];
    let describe = |builder: &mut Builder, cells: [Cell<'_>; 16]| {
        let [_, _, kind, text, text_id, thread, end_thread, domain, category, color, values @ ..] = cells;
        let kind = match kind.id() {
            34 | 65 => Kind::Mark,
            59 | 60 | 70 | 71 => Kind::Range,
            _ => return None,
        };
        let (text, pid) = (text.text(), pid(thread));
        let named = labels.categories.get(&(pid, domain.id(), category.id())).map(|name| Value::Text(name));
        let stays_on_thread = end_thread.int().is_none_or(|other| Some(other) == thread.int());
        let domain_name = labels.domains.get(&(pid, domain.id())).map(String::as_str);
        let numbered_domain = (domain_name.is_none() && domain.id() != 0).then(|| format!("Domain {}", domain.id()));
        let annotation = Annotation {
            text: export.strings.get(text_id).unwrap_or(&text),
            domain: domain_name.or(numbered_domain.as_deref()),
            argb: color.int().map(|argb| argb as u32),
            category: named.or(cupti::nonzero(category).map(Value::Int)),
            payload: payload(values),
            starting_thread: (!stays_on_thread).then(|| tid(thread)),
        };
        let process = builder.process(pid);
        let place = builder.place(process, if stays_on_thread { Site::Thread(tid(thread)) } else { Site::Process });
        Some(annotation.record(builder, kind, place))
    };
    export.database.scan_repeats(TABLE, columns, builder, describe, |builder, record, [start, end]| {
        let Some(record) = record else { return };
        let end = match end.time() {
            _ if record.kind == Kind::Mark => start.time(),
            None => {
                builder
                    .warn(DiagnosticId::UnmatchedRange, "A range that was never closed runs to the end of the trace");
                start.time().max(Some(trace_end))
            }
            end => end,
        };
        cupti::push(builder, record, start.time(), end);
    })
}

fn payload([u64_value, u32_value, i64_value, i32_value, double, float]: [Cell<'_>; 6]) -> Option<Value<'static>> {
    let unsigned = u64_value.int().or(u32_value.int()).map(|bits| Value::Unsigned(bits as u64));
    unsigned
        .or(i64_value.int().or(i32_value.int()).map(Value::Int))
        .or(double.float().or(float.float()).map(Value::Float))
}

fn labels(export: &Export<'_>, builder: &mut Builder) -> Result<Labels> {
    const CATEGORY: u32 = 33;
    const THREAD: u32 = 39;
    const DOMAIN: u32 = 75;
    let mut labels = Labels::default();
    let columns = ["eventType", "text", "textId", "globalTid", "domainId", "category"];
    export.database.each(TABLE, columns, |[kind, text, text_id, thread, domain, category]| {
        if ![CATEGORY, THREAD, DOMAIN].contains(&kind.id()) {
            return;
        }
        let name = export.strings.get(text_id).map_or_else(|| text.text().into_owned(), str::to_owned);
        if kind.id() == THREAD {
            let place = builder.thread(pid(thread), tid(thread));
            builder.name_place(place, &name);
        } else if kind.id() == DOMAIN {
            labels.domains.insert((pid(thread), domain.id()), name);
        } else {
            labels.categories.insert((pid(thread), domain.id(), category.id()), name);
        }
    })?;
    Ok(labels)
}
