//! Holds a timeline's GPU records against its calls, to find what was lost and what cannot be true.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::base::{Nanos, units};
use crate::model::trace::block_ends;
use crate::model::{
    Detail, Diagnostic, DiagnosticId, Event, EventId, Kind, NameId, ProcessId, Role, Site, SourceId, Timing, Trace,
};

/// Profilers convert the GPU's clock to the host's with an error of some microseconds.
const CLOCK_TOLERANCE: Nanos = Nanos(100_000);
/// Work is not doubted unless it outlasts what must follow it by this much.
const MIN_EXCESS: Nanos = Nanos(1_000_000);
/// The same for work that has no other launches to be held against, where a clock that is off could explain less.
const MIN_LONE_EXCESS: Nanos = Nanos(100_000_000);
/// Work that outlasts the wait for it must also take this many times its usual time.
const WAIT_FACTOR: i64 = 10;
/// Work that outlasts the next on its stream needs more, as some files put concurrent work on one stream.
const STREAM_FACTOR: i64 = 1000;

pub(super) fn check(trace: &mut Trace) {
    if trace.timing != Timing::Real {
        return;
    }
    let (Survey { early, suspects }, lost) = rayon::join(|| Survey::of(trace), || lost_launches(trace));
    let long_work = overlong_work(trace, suspects);
    for (source, (count, lead)) in early {
        let text = format!(
            "The clocks of the GPU and the host disagree: work starts up to {} before the call that launched it",
            units::time(lead)
        );
        warn(trace, DiagnosticId::ClockMismatch, source, text, count);
    }
    let mut counts = BTreeMap::<SourceId, u64>::new();
    for &call in &lost {
        *counts.entry(source_of(trace, &trace[call])).or_default() += 1;
    }
    for (source, count) in counts {
        let text = "A kernel or graph was launched, but the file has no record of it on the GPU".to_owned();
        warn(trace, DiagnosticId::MissingGpuRecords, source, text, count);
    }
    trace.lost_launches = lost;
    cut(trace, &long_work);
}

fn warn(trace: &mut Trace, id: DiagnosticId, source: SourceId, text: String, count: u64) {
    trace.diagnostics.push(Diagnostic { id, source, file: None, text, count, first_byte: None });
}

fn source_of(trace: &Trace, event: &Event) -> SourceId {
    trace[trace[event.place].process].source
}

/// What one pass over the GPU's work shows.
struct Survey {
    /// For each file, how much work starts before its call, and the most by which it does.
    early: BTreeMap<SourceId, (u64, Nanos)>,
    suspects: Vec<Overlong>,
}

impl Survey {
    fn of(trace: &Trace) -> Self {
        let (mut early, mut suspects, mut long) = (BTreeMap::<SourceId, (u64, Nanos)>::new(), Vec::new(), Vec::new());
        let mut latest: Vec<Option<EventId>> = vec![None; trace.places.len()];
        let is_launched = |event: &Event| event.kind.is_gpu_work() && event.parent.is_some();
        for (id, next) in trace.iter().filter(|(_, event)| is_launched(event)) {
            if next.parent > Some(id)
                && let Some(lead) = trace.cause(next).map(|call| trace[call].start - next.start)
                && lead > CLOCK_TOLERANCE
            {
                let (count, most) = early.entry(source_of(trace, next)).or_default();
                *count += 1;
                *most = lead.max(*most);
            }
            if let Some(work) = latest[next.place.index()].replace(id)
                && trace[work].end() - next.end() > MIN_EXCESS
                && trace[work].parent < next.parent
                && matches!(trace[next.place].site, Site::Stream(..))
            {
                suspects.push(Overlong { work, latest_end: next.start, factor: STREAM_FACTOR });
            }
            if next.duration > MIN_EXCESS {
                long.push(id);
            }
        }
        suspects.extend(outlasting_their_wait(trace, long));
        Self { early, suspects }
    }
}

#[derive(Clone, Default)]
struct Launches {
    /// Launches without a record that a wait or a recorded launch followed, so that they must have run.
    lost: Vec<EventId>,
    /// Those that nothing has followed yet. The recording may have ended before they ran.
    pending: Vec<EventId>,
    open_captures: usize,
    has_linked_work: bool,
    /// Work without a call, since the first with one. It may be the records that seem lost.
    unlinked_work: usize,
}

fn lost_launches(trace: &Trace) -> Vec<EventId> {
    let mut processes = vec![Launches::default(); trace.processes.len()];
    let is_call = |id: &EventId| matches!(trace[*id].kind, Kind::Api | Kind::InnerApi);
    let roles: Vec<Role> = trace.names.ids().map(|name| Role::of(&trace[name])).collect();
    let (mut has_work, mut without_work) = (vec![false; trace.len()], 0isize);
    let is_launch = |event: &Event| event.kind == Kind::Api && roles[event.name.index()] == Role::Launch;
    for (id, event) in trace.iter() {
        if !event.kind.is_gpu_work() {
            without_work += isize::from(is_launch(event));
            continue;
        }
        for call in trace.ancestors(id).take_while(is_call) {
            if std::mem::replace(&mut has_work[call.index()], true) {
                break;
            }
            without_work -= isize::from(is_launch(&trace[call]));
        }
        let launches = &mut processes[trace[event.place].process.index()];
        if matches!(event.kind, Kind::Kernel | Kind::Graph) {
            launches.has_linked_work |= event.parent.is_some();
            launches.unlinked_work += usize::from(launches.has_linked_work && event.parent.is_none());
        }
    }
    if without_work == 0 {
        return Vec::new();
    }
    for (id, call) in trace.iter().filter(|(_, event)| event.kind == Kind::Api) {
        let launches = &mut processes[trace[call.place].process.index()];
        match roles[call.name.index()] {
            Role::BeginCapture => launches.open_captures += 1,
            // If the capture began before the recording, the launches so far were captured too.
            Role::EndCapture if launches.open_captures == 0 => launches.pending.clear(),
            Role::EndCapture => launches.open_captures -= 1,
            Role::Launch if !has_work[id.index()] => {
                let is_inner = call.parent.as_ref().is_some_and(is_call);
                let has_failed = matches!(trace[call.detail], Detail::Failed { .. });
                // A memset of no bytes leaves no record.
                let is_memset = ["Memset", "Fill"].iter().any(|word| trace[call.name].contains(word));
                if launches.open_captures == 0 && call.correlation != 0 && !(is_inner || has_failed || is_memset) {
                    launches.pending.push(id);
                }
            }
            Role::Launch | Role::Synchronise => launches.lost.append(&mut launches.pending),
            _ => {}
        }
    }
    let with_losses = processes.into_iter().filter(|it| it.has_linked_work && it.unlinked_work < it.lost.len());
    let mut lost: Vec<EventId> = with_losses.flat_map(|launches| launches.lost).collect();
    lost.sort_unstable();
    lost
}

/// Work that seems to go on after something that has to follow it.
struct Overlong {
    work: EventId,
    /// When it must have ended.
    latest_end: Nanos,
    /// How many times its usual time it must claim to be disbelieved.
    factor: i64,
}

/// The suspects that take far longer than their like.
fn overlong_work(trace: &Trace, mut suspects: Vec<Overlong>) -> Vec<Overlong> {
    if suspects.is_empty() {
        return suspects;
    }
    let mut durations: HashMap<NameId, Vec<Nanos>> =
        suspects.iter().map(|suspect| (trace[suspect.work].name, Vec::new())).collect();
    for work in trace.events().filter(|event| event.kind.is_gpu_work()) {
        if let Some(list) = durations.get_mut(&work.name) {
            list.push(work.duration);
        }
    }
    for list in durations.values_mut() {
        list.sort_unstable();
    }
    suspects.retain(|suspect| {
        let work = &trace[suspect.work];
        match &durations[&work.name][..] {
            [_] => suspect.factor == WAIT_FACTOR && work.end() - suspect.latest_end > MIN_LONE_EXCESS,
            list => work.duration.0 / suspect.factor > list[(list.len() - 1) / 2].0,
        }
    });
    suspects.sort_by_key(|suspect| (suspect.work, suspect.latest_end));
    suspects.dedup_by_key(|suspect| suspect.work);
    suspects
}

/// A wait for the device is for one GPU, so it proves nothing in a process that has several. Likewise a wait for a stream
/// counts only in a process that has no other.
fn outlasting_their_wait(trace: &Trace, long: Vec<EventId>) -> Vec<Overlong> {
    if long.is_empty() {
        return Vec::new();
    }
    let named = |words: &[&str]| -> Vec<bool> {
        trace.names.ids().map(|name| words.iter().any(|word| trace[name].contains(word))).collect()
    };
    let for_device = named(&["DeviceSynchronize", "CtxSynchronize", "ThreadSynchronize"]);
    let for_stream = named(&["StreamSynchronize"]);
    let mut streams = vec![0; trace.processes.len()];
    for place in trace.places.iter().filter(|place| matches!(place.site, Site::Stream(..))) {
        streams[place.process.index()] += 1;
    }
    let waits_for_all = |call: &Event| {
        for_device[call.name.index()]
            || (for_stream[call.name.index()] && streams[trace[call.place].process.index()] == 1)
    };
    let mut waits = HashMap::<ProcessId, Vec<EventId>>::default();
    for id in trace.select(|event| event.kind == Kind::Api && waits_for_all(event)) {
        if !matches!(trace[trace[id].detail], Detail::Failed { .. }) {
            waits.entry(trace[trace[id].place].process).or_default().push(id);
        }
    }
    let mut devices = HashMap::default();
    for place in &trace.places {
        if let Some(device) = place.site.device()
            && *devices.entry(place.process).or_insert(device) != device
        {
            waits.remove(&place.process);
        }
    }
    let suspect = |id: EventId| {
        let work = &trace[id];
        let launched = trace[trace.cause(work)?].end();
        let waits = waits.get(&trace[work.place].process)?;
        let latest_end = trace[*waits.get(waits.partition_point(|&wait| trace[wait].start < launched))?].end();
        let is_overlong = latest_end > work.start && work.end() - latest_end > MIN_EXCESS;
        is_overlong.then_some(Overlong { work: id, latest_end, factor: WAIT_FACTOR })
    };
    long.into_iter().filter_map(suspect).collect()
}

/// Ends each piece of work when it must have ended. Starts stay, and so does the order of the events.
fn cut(trace: &mut Trace, long_work: &[Overlong]) {
    if long_work.is_empty() {
        return;
    }
    let mut claims = BTreeMap::<(SourceId, NameId), (u64, Nanos)>::new();
    let mut ended_the_run = false;
    let mut events = std::mem::take(&mut trace.events).into_vec();
    for suspect in long_work {
        let work = events[suspect.work.index()];
        let (count, longest) = claims.entry((source_of(trace, &work), work.name)).or_default();
        *count += 1;
        *longest = work.duration.max(*longest);
        ended_the_run |= work.end() == trace.span.end;
        events[suspect.work.index()].duration = suspect.latest_end - work.start;
    }
    trace.block_ends = block_ends(&events);
    trace.events = events.into();
    if ended_the_run {
        trace.span.end = trace.block_ends.iter().copied().max().unwrap_or_default();
    }
    for ((source, name), (count, longest)) in claims {
        let text = format!(
            "{} claims to run for {}, long past what had to wait for it, and was cut to the time that it can have taken",
            trace.short_name(name),
            units::time(longest)
        );
        warn(trace, DiagnosticId::ImplausibleDuration, source, text, count);
    }
}
