//! What nvprof and Nsight Systems share, as both store the activity records of NVIDIA's CUPTI library.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::base::Nanos;
use crate::base::units::Unit;
use crate::import::error::Result;
use crate::import::parse::sqlite::{Cell, Database};
use crate::model::{
    Builder, Detail, DetailId, DiagnosticId, Direction, FieldsId, Kind, Launch, Memory, MemoryAction, MemoryRecord,
    NameId, Names, PAYLOAD, PlaceId, Record, Requester, SEQUENCE_NUMBER, STARTING_THREAD, SeriesStyle, Value, Wait,
};

/// The stream number of a record that belongs to no stream.
pub const NO_STREAM: u32 = u32::MAX;

/// The name of an activity table.
macro_rules! activity {
    ($kind:literal) => {
        concat!("CUPTI_ACTIVITY_KIND_", $kind)
    };
}
pub(super) use activity;

/// A database's table of strings.
#[derive(Default)]
pub struct Strings {
    texts: Names,
    ids: HashMap<i64, NameId>,
}

impl Strings {
    pub fn read(database: &Database, table: &str, id_column: &str) -> Result<Self> {
        let mut strings = Self::default();
        database.each(table, [id_column, "value"], |[id, value]| {
            if let (Some(id), false) = (id.int(), matches!(value.blob(), b"" | b"-- null --")) {
                strings.ids.insert(id, strings.texts.intern(&value.text()));
            }
        })?;
        Ok(strings)
    }

    pub fn get(&self, id: Cell<'_>) -> Option<&str> {
        self.by_number(id.int()?)
    }

    pub fn by_number(&self, id: i64) -> Option<&str> {
        self.ids.get(&id).map(|&text| &self.texts[text])
    }
}

/// Remembers which name a number of the file stands for, so that a row costs no string work.
#[derive(Default)]
pub struct NameCache(HashMap<Option<i64>, NameId>);

impl NameCache {
    pub fn get<T: AsRef<str>>(&mut self, builder: &mut Builder, number: Cell<'_>, text: impl FnOnce() -> T) -> NameId {
        match self.0.get(&number.int()) {
            Some(&name) => name,
            None => *self.0.entry(number.int()).or_insert(builder.name(text().as_ref())),
        }
    }
}

/// The word with this number, in a list that starts at 1.
pub fn numbered(words: &[&'static str], number: impl TryInto<usize>) -> Option<&'static str> {
    words.get(number.try_into().ok()?.checked_sub(1)?).copied()
}

pub fn direction(copy_kind: u32) -> Direction {
    match copy_kind {
        1 | 3 | 11 => Direction::HostToDevice,
        2 | 4 | 12 => Direction::DeviceToHost,
        5..=8 | 13 => Direction::DeviceToDevice,
        9 => Direction::HostToHost,
        10 => Direction::PeerToPeer,
        _ => Direction::Unknown,
    }
}

/// From the letters in a copy's name: `HtoD`. `A` is an array on the device, `P` a peer.
pub fn direction_in_letters(letters: &str) -> Option<Direction> {
    Some(match letters.to_ascii_lowercase().split_once("to")? {
        ("h", "h") => Direction::HostToHost,
        ("h", "d" | "a") => Direction::HostToDevice,
        ("d" | "a", "h") => Direction::DeviceToHost,
        ("d" | "a", "d" | "a") => Direction::DeviceToDevice,
        ("p", "p") => Direction::PeerToPeer,
        _ => return None,
    })
}

/// By CUPTI's own numbering, in which 0 is unknown.
pub fn memory(kind: u32) -> Memory {
    match kind {
        1 => Memory::Pageable,
        2 => Memory::Pinned,
        3 | 6 => Memory::Device,
        4 => Memory::Array,
        5 | 7 => Memory::Managed,
        _ => Memory::Unknown,
    }
}

/// From CUPTI's word for a kind of memory.
pub fn memory_in_words(words: &str) -> Memory {
    match &words.to_ascii_lowercase()[..] {
        "pageable" => Memory::Pageable,
        "pinned" => Memory::Pinned,
        "device" | "device static" | "device_static" => Memory::Device,
        "array" => Memory::Array,
        "managed" | "managed static" | "managed_static" => Memory::Managed,
        _ => Memory::Unknown,
    }
}

/// From a cell of a printed trace. A word that names no kind of memory is counted in a warning.
pub fn printed_memory(cell: &str, builder: &mut Builder) -> Memory {
    let memory = memory_in_words(cell);
    if memory == Memory::Unknown && !["", "-", "n/a", "unknown"].iter().any(|none| cell.eq_ignore_ascii_case(none)) {
        builder.warn(DiagnosticId::MissingValue, "A kind of memory is no known word, and is shown as unknown");
    }
    memory
}

pub fn access(kind: Cell<'_>) -> Option<Value<'static>> {
    numbered(&["Read", "Write", "Atomic", "Prefetch"], kind.id()).map(Value::Text)
}

pub fn migration_cause(cause: Cell<'_>) -> Option<Value<'static>> {
    let causes = ["Prefetch by the program", "Page fault", "Speculative prefetch", "Eviction", "Access counters"];
    numbered(&causes, cause.id()).map(Value::Text)
}

/// A number for the inspector, unless it is the 0 that stands for "none".
pub fn nonzero(cell: Cell<'_>) -> Option<i64> {
    cell.int().filter(|&number| number != 0)
}

pub fn address(cell: Cell<'_>) -> Option<Value<'static>> {
    nonzero(cell).map(|address| Value::Address(address as u64))
}

pub fn outcome(builder: &mut Builder, return_value: Cell<'_>) -> DetailId {
    nonzero(return_value).map_or(DetailId::NONE, |code| builder.detail(Detail::Failed { code }))
}

pub fn synchronisation(builder: &mut Builder, [kind, event, correlation]: [Cell<'_>; 3], place: PlaceId) -> Record {
    let wait = match kind.id() {
        1 => Wait::Event(event.id()),
        // Some exports give the host's wait for a stream this type too, with no event.
        2 if event.id() == u32::MAX => Wait::Stream,
        2 => Wait::StreamOnEvent(event.id()),
        3 => Wait::Stream,
        _ => Wait::Device,
    };
    let (name, detail) = (builder.name(wait.label()), builder.detail(Detail::Wait(wait)));
    Record { detail, correlation: correlation.id(), ..Record::new(Kind::Sync, name, place) }
}

/// Adds an event, or counts it if one of its times is missing.
#[inline(always)]
pub fn push(builder: &mut Builder, record: Record, start: Option<Nanos>, end: Option<Nanos>) {
    match start.zip(end) {
        Some((start, end)) => builder.push(record, start, end),
        None => builder.warn(DiagnosticId::MissingValue, "An event with no recorded start or end was left out"),
    }
}

/// The columns of a kernel's row that both databases name alike.
pub const LAUNCH_COLUMNS: [&str; 17] = [
    "gridX",
    "gridY",
    "gridZ",
    "blockX",
    "blockY",
    "blockZ",
    "registersPerThread",
    "staticSharedMemory",
    "dynamicSharedMemory",
    "localMemoryPerThread",
    "sharedMemoryExecuted",
    "contextId",
    "graphNodeId",
    "launchType",
    "clusterX",
    "clusterY",
    "clusterZ",
];

/// `own` followed by [`LAUNCH_COLUMNS`].
pub fn with_launch_columns<const OWN: usize, const ALL: usize>(own: [&'static str; OWN]) -> [&'static str; ALL] {
    const { assert!(ALL == OWN + LAUNCH_COLUMNS.len()) };
    std::array::from_fn(|index| if index < OWN { own[index] } else { LAUNCH_COLUMNS[index - OWN] })
}

/// From the cells of [`LAUNCH_COLUMNS`].
pub fn shape(cells: &[Cell<'_>; 17]) -> Launch {
    let [gx, gy, gz, bx, by, bz, registers, fixed, dynamic, .., cx, cy, cz] = cells;
    Launch {
        grid: [gx.id(), gy.id(), gz.id()],
        block: [bx.id(), by.id(), bz.id()],
        registers_per_thread: registers.size(),
        static_shared_bytes: fixed.size(),
        dynamic_shared_bytes: dynamic.size(),
        cluster_blocks: Some(cx.id().saturating_mul(cy.id()).saturating_mul(cz.id())).filter(|&blocks| blocks > 0),
        ..Launch::default()
    }
}

/// A kernel's shape and further fields, from the cells of [`LAUNCH_COLUMNS`]. `cooperative` is the launch type that
/// says so, which the two databases number differently.
pub fn launch(builder: &mut Builder, cells: [Cell<'_>; 17], cooperative: u32) -> (DetailId, FieldsId) {
    let [.., local, shared, context, node, mode, cx, cy, cz] = cells;
    let detail = builder.detail(Detail::Launch(shape(&cells)));
    let cluster = (cx.id() > 0).then(|| crate::base::units::dimensions([cx.id(), cy.id(), cz.id()]));
    let fields = [
        ("Context", nonzero(context).map(Value::Int)),
        ("Local memory a thread", local.size().filter(|&bytes| bytes > 0).map(Value::Bytes)),
        ("Shared memory set aside", shared.size().filter(|&bytes| bytes > 0).map(Value::Bytes)),
        ("Cluster", cluster.as_deref().map(Value::Text)),
        ("Launch type", (mode.id() >= cooperative).then_some(Value::Text("Cooperative"))),
        ("Graph node", graph_node(node)),
    ];
    (detail, builder.fields(fields))
}

/// A node's id holds its graph in the high half.
pub fn graph_node(node: Cell<'_>) -> Option<Value<'static>> {
    nonzero(node).map(|_| Value::Int(node.id().into()))
}

/// An NVTX range or mark.
pub struct Annotation<'a> {
    pub text: &'a str,
    pub domain: Option<&'a str>,
    pub argb: Option<u32>,
    pub category: Option<Value<'a>>,
    pub payload: Option<Value<'a>>,
    /// The thread that opened a range, if it ends on another.
    pub starting_thread: Option<u64>,
}

impl Annotation<'_> {
    pub fn record(&self, builder: &mut Builder, kind: Kind, place: PlaceId) -> Record {
        let (name, arguments) = split_arguments(self.text);
        let name = builder.name(if name.is_empty() { "(unnamed)" } else { name });
        let domain = self.domain.filter(|domain| !domain.is_empty()).map(|domain| builder.name(domain));
        let detail = builder.detail(match (arguments, domain) {
            (Some(_), None) => Detail::Operator,
            _ => Detail::Annotation { color: self.argb.map(|argb| argb & 0xff_ffff), domain },
        });
        let sequence = arguments.and_then(|text| text.strip_prefix("seq = ")?.split(',').next()?.parse().ok());
        let fields = builder.fields([
            (PAYLOAD, self.payload),
            ("Category", self.category),
            ("Arguments", arguments.map(Value::Text)),
            (SEQUENCE_NUMBER, sequence.map(Value::Int)),
            (STARTING_THREAD, self.starting_thread.map(Value::Unsigned)),
        ]);
        Record { detail, fields, ..Record::new(kind, name, place) }
    }
}

/// Splits off what PyTorch appends to a range's name. It differs from call to call, and would give each its own row.
pub fn split_arguments(text: &str) -> (&str, Option<&str>) {
    let cut = [", seq = ", ", op_id = ", ", sizes = "].iter().filter_map(|mark| text.find(mark)).min();
    cut.map_or((text, None), |at| (&text[..at], Some(&text[at + 2..])))
}

/// Records an allocation, or with a negative size a free, if it is of the GPU's own memory and has an address.
pub fn push_block(builder: &mut Builder, gpu: PlaceId, memory: Memory, time: Nanos, bytes: f64, cells: [Cell<'_>; 2]) {
    let [address, correlation] = cells;
    if let (Memory::Device | Memory::Array | Memory::Unknown, Some(address)) = (memory, address.int()) {
        let action = if bytes < 0.0 { MemoryAction::Free } else { MemoryAction::Allocate };
        let requester = if correlation.id() == 0 { Requester::Unknown } else { Requester::Call(correlation.id()) };
        let record = MemoryRecord::new(time, gpu, action, address.cast_unsigned(), bytes.abs() as u64);
        builder.push_memory(MemoryRecord { requester, ..record });
    }
}

/// Adds up allocations and frees to series of memory in use.
#[derive(Default)]
pub struct Allocations(BTreeMap<(PlaceId, &'static str), Vec<(Nanos, f64)>>);

impl Allocations {
    /// `bytes` is negative for a free.
    pub fn add(&mut self, gpu: PlaceId, memory: Memory, time: Nanos, bytes: f64) {
        let name = match memory {
            Memory::Pageable | Memory::Pinned => "Pinned host memory",
            Memory::Managed => "Managed memory",
            Memory::Device | Memory::Array | Memory::Unknown => "Memory in use",
        };
        self.add_to(gpu, name, time, bytes);
    }

    pub fn add_to(&mut self, place: PlaceId, series: &'static str, time: Nanos, bytes: f64) {
        self.0.entry((place, series)).or_default().push((time, bytes));
    }

    pub fn finish(self, builder: &mut Builder) {
        for ((place, name), mut changes) in self.0 {
            changes.sort_by_key(|change| change.0);
            // What was allocated before the recording began can be freed during it.
            let levels = changes.into_iter().scan(0.0f64, |level, (time, bytes)| {
                *level = (*level + bytes).max(0.0);
                Some((time, *level))
            });
            builder.series(place, name, Unit::Bytes, SeriesStyle::Level).extend(levels);
        }
    }
}
