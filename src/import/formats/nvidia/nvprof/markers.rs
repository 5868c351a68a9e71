//! NVTX marks and ranges. A range is two rows with one id, of which only the first has the name.

use foldhash::HashMap;

use super::profile::{Profile, long_word, recorded, words};
use crate::base::Nanos;
use crate::import::error::Result;
use crate::import::formats::nvidia::cupti::{self, Annotation, activity};
use crate::import::parse::sqlite::Cell;
use crate::model::{Builder, DiagnosticId, Kind, Record, Site, Value};

const INSTANT: u32 = 1;
const START: u32 = 2;
const END: u32 = 4;
const HAS_COLOR: u32 = 2;

#[derive(Clone, Copy)]
struct Edge {
    time: Nanos,
    thread: [u32; 2],
    name: i64,
    domain: i64,
}

#[derive(Clone, Copy, Default)]
struct Style {
    argb: Option<u32>,
    category: u32,
    payload: Option<Value<'static>>,
}

pub fn read(profile: &Profile<'_>, builder: &mut Builder) -> Result<()> {
    let styles = styles(profile)?;
    // Names can be long and mostly repeat, so each is taken apart once.
    let mut unstyled = HashMap::<(i64, i64), Record>::default();
    let mut push = |builder: &mut Builder, id: u32, kind: Kind, start: Edge, end: Edge| {
        let style = styles.get(&id).copied().unwrap_or_default();
        let annotation = || Annotation {
            text: profile.strings.by_number(start.name).unwrap_or_default(),
            domain: profile.strings.by_number(start.domain),
            argb: style.argb,
            category: (style.category != 0).then_some(Value::Int(style.category.into())),
            payload: style.payload,
            starting_thread: (start.thread != end.thread).then_some(start.thread[1].into()),
        };
        let [pid, tid] = start.thread.map(u64::from);
        let process = builder.process(pid);
        let place = builder.place(process, if start.thread == end.thread { Site::Thread(tid) } else { Site::Process });
        let mut record = || annotation().record(builder, kind, place);
        let record = if styles.contains_key(&id) || start.thread != end.thread {
            record()
        } else {
            *unstyled.entry((start.name, start.domain)).or_insert_with(record)
        };
        builder.push(Record { kind, place, ..record }, start.time, end.time);
    };

    // Threads flush their rows separately, so an end can come before its start.
    let (mut starts, mut ends) = (HashMap::<u32, Edge>::default(), HashMap::<u32, Edge>::default());
    let mut last_time = Nanos(i64::MIN);
    let columns = ["flags", "timestamp", "id", "objectId", "name", "domain"];
    let read = |rows: &mut Vec<_>, [flags, time, id, object, name, domain]: [Cell<'_>; 6]| {
        let (name, domain) = (name.int().unwrap_or(-1), domain.int().unwrap_or(-1));
        rows.push((flags.id(), id.id(), recorded(time).map(|time| Edge { time, thread: words(object), name, domain })));
    };
    let mut pair = |(flags, id, edge): (u32, u32, Option<Edge>)| {
        let Some(edge) = edge else {
            return builder.warn(DiagnosticId::MalformedRecord, "A marker with no recorded time was left out");
        };
        last_time = last_time.max(edge.time);
        let displaced = match flags & (INSTANT | START | END) {
            START if let Some(end) = ends.remove(&id) => return push(builder, id, Kind::Range, edge, end),
            END if let Some(start) = starts.remove(&id) => return push(builder, id, Kind::Range, start, edge),
            START => starts.insert(id, edge),
            END => ends.insert(id, edge),
            _ => return push(builder, id, Kind::Mark, edge, edge),
        };
        if displaced.is_some() {
            builder.warn(DiagnosticId::UnmatchedRange, "A range whose id was used again before it ended was left out");
        }
    };
    profile
        .database
        .in_chunks(activity!("MARKER"), columns, Vec::new, read, |rows| rows.into_iter().for_each(&mut pair))?;

    builder.warn_many(
        DiagnosticId::UnmatchedRange,
        "The end of a range that has no start was left out",
        ends.len() as u64,
        None,
    );
    builder.warn_many(
        DiagnosticId::UnmatchedRange,
        "A range that was never closed runs to the end of the trace",
        starts.len() as u64,
        None,
    );
    let mut unclosed: Vec<_> = starts.into_iter().collect();
    if !unclosed.is_empty() {
        last_time = last_time.max(builder.latest_end());
    }
    unclosed.sort_by_key(|(id, _)| *id);
    for (id, start) in unclosed {
        push(builder, id, Kind::Range, start, Edge { time: last_time, ..start });
    }
    Ok(())
}

fn styles(profile: &Profile<'_>) -> Result<HashMap<u32, Style>> {
    let mut styles = HashMap::default();
    let columns = ["id", "flags", "color", "category", "payloadKind", "payload"];
    profile.database.each(activity!("MARKER_DATA"), columns, |[id, flags, color, category, kind, payload]| {
        // A marker without a payload has a zero of some kind, so a zero says nothing.
        let payload = Some(long_word(payload)).filter(|&bits| bits != 0).map(|bits| match kind.id() {
            0 => Value::Float(f64::from_bits(bits)),
            4 => Value::Int(bits as i64),
            _ => Value::Unsigned(bits),
        });
        let argb = (flags.id() & HAS_COLOR != 0).then(|| color.id());
        if argb.is_some() || payload.is_some() || cupti::nonzero(category).is_some() {
            styles.insert(id.id(), Style { argb, category: category.id(), payload });
        }
    })?;
    Ok(styles)
}
