//! What each host thread was doing at any moment.

use std::iter::successors;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};

use super::ThreadState;
use super::enclosing::{Enclosing, Enclosings};
use super::overhead::Overhead;
use crate::analysis::names::family::{family, first_of_families};
use crate::analysis::owners::Owners;
use crate::analysis::run::Scope;
use crate::analysis::steps::Steps;
use crate::base::dense::DenseMap;
use crate::base::{Cancelled, Span};
use crate::model::{Event, EventId, Kind, NameId, PlaceId, ProcessId, Role, Sample, Site, Trace};

/// Profilers list the driver's lazy loading and compiling with their own overhead.
const LOADING_WORDS: [&str; 4] = ["Loading", "loading", "compiler", "JIT"];

pub struct Thread {
    pub place: PlaceId,
    /// All that takes time but overhead, by start.
    pub events: Vec<EventId>,
    /// The calls to the GPU's API that lie in no other, by start. Of launches in a row, only the first is here.
    pub calls: Vec<EventId>,
    /// Those of its CPU samples that have a time, in order.
    pub samples: Vec<Sample>,
    /// Threads without any of their own share that of their process.
    pub(super) overhead: Arc<Overhead>,
}

pub struct Threads {
    trace: Arc<Trace>,
    /// One for each place. A place that is no thread has no events.
    threads: Vec<Thread>,
    callers: HashMap<ProcessId, Vec<PlaceId>>,
    enclosing: Enclosings,
    /// For each event, whether a kernel or graph was launched in it. Empty if the threads have nothing but calls.
    launches_kernels: FixedBitSet,
    /// For ranges such as `step 1` and `step 2`, the one name that stands for all.
    families: HashMap<NameId, NameId>,
}

impl Threads {
    pub(super) fn of(scope: &Scope, owners: &Owners, steps: &Steps) -> Result<Self, Cancelled> {
        let trace = scope.trace();
        let mut threads: Vec<Thread> = (0..trace.places.len()).map(Thread::new).collect();
        let step_ranges = steps.list.iter().filter_map(|step| step.range).collect();
        let subjects = Subjects { trace, owners, step_ranges, launches_kernels: launchers(scope, owners)? };
        let is_launch: Vec<bool> = trace.names.ids().map(|name| Role::of(&trace[name]) == Role::Launch).collect();
        let mut process_overhead = HashMap::<ProcessId, Overhead>::default();
        let mut thread_overhead = HashMap::<PlaceId, Overhead>::default();
        let mut loads_by_name = DenseMap::default();
        let mut is_loading = |overhead: &Event| {
            let says_so = || LOADING_WORDS.iter().any(|word| trace[overhead.name].contains(word));
            *loads_by_name.get_or_insert_with(overhead.name.index(), says_so)
        };
        let mut ranges = HashSet::default();
        // What the steady steps ran was launched before they began, and start-up lies there too.
        let range = if scope.is_steady() { Span::new(trace.span.start, scope.range.end) } else { scope.range };
        let mut enclosing = Enclosings::new(range);
        for (id, event) in trace.touching(range) {
            scope.progress.check()?;
            let thread = &mut threads[event.place.index()];
            match (trace[event.place].site, event.kind) {
                (Site::Process, Kind::Overhead) => {
                    process_overhead.entry(trace[event.place].process).or_default().add(event, is_loading(event));
                }
                (Site::Thread(_), Kind::Overhead) => {
                    thread_overhead.entry(event.place).or_default().add(event, is_loading(event))
                }
                (Site::Thread(_), kind) if kind != Kind::Mark => {
                    let outer = event.parent.map_or(Enclosing::default(), |parent| enclosing.get(trace, parent));
                    let call = outer.call.or((kind == Kind::Api).then_some(id));
                    if !Enclosings::is_implied(trace, id) {
                        enclosing.push(id, Enclosing { subject: subjects.inside(outer.subject, id), call });
                    }
                    thread.events.push(id);
                    let launches = |call: &EventId| is_launch[trace[*call].name.index()];
                    if call == Some(id) && !(launches(&id) && thread.calls.last().is_some_and(launches)) {
                        thread.calls.push(id);
                    }
                    if kind == Kind::Range {
                        ranges.insert(event.name);
                    }
                }
                _ => {}
            }
        }
        for sample in trace.samples.list.iter().filter(|sample| sample.time.is_some()) {
            threads[sample.thread.index()].samples.push(*sample);
        }
        let mut callers = HashMap::<ProcessId, Vec<PlaceId>>::default();
        let process_overhead: HashMap<_, _> = process_overhead.into_iter().map(|it| (it.0, it.1.in_order())).collect();
        for thread in &mut threads {
            if !thread.calls.is_empty() {
                let process = trace[thread.place].process;
                callers.entry(process).or_default().push(thread.place);
                // Overhead that names no thread may have held up any.
                thread.overhead = process_overhead.get(&process).cloned().unwrap_or_default();
            }
            if let Some(mut own) = thread_overhead.remove(&thread.place) {
                own.include(&thread.overhead);
                thread.overhead = own.in_order();
            }
            thread.events.shrink_to_fit();
            thread.samples.sort_by_key(|sample| sample.time);
        }
        let families = first_of_families(trace, ranges);
        let launches_kernels = subjects.launches_kernels;
        Ok(Self { trace: Arc::clone(&scope.run.trace), threads, callers, enclosing, launches_kernels, families })
    }

    pub fn get(&self, place: PlaceId) -> &Thread {
        &self.threads[place.index()]
    }

    pub(super) fn callers(&self, process: ProcessId) -> impl Iterator<Item = &Thread> {
        self.callers.get(&process).into_iter().flatten().map(|&place| self.get(place))
    }

    /// Both the [`subject`](Self::subject) and the [`call`](Self::call).
    #[inline]
    pub(super) fn around(&self, state: ThreadState) -> Enclosing {
        if let ThreadState::Event(id) = state { self.enclosing.get(&self.trace, id) } else { Enclosing::default() }
    }

    /// What best says where in the program an event is: see [`Subjects::inside`].
    pub fn subject(&self, id: EventId) -> Option<EventId> {
        self.enclosing.get(&self.trace, id).subject
    }

    /// The outermost call to the GPU's API around an event.
    pub fn call(&self, id: EventId) -> Option<EventId> {
        self.enclosing.get(&self.trace, id).call
    }

    /// The name under which an event is grouped with its repeats.
    pub fn group(&self, event: &Event) -> NameId {
        if self.families.is_empty() { event.name } else { *self.families.get(&event.name).unwrap_or(&event.name) }
    }

    /// What a [`group`](Self::group) is called.
    pub fn group_label<'a>(&self, trace: &'a Trace, group: NameId) -> &'a str {
        if self.families.contains_key(&group) { family(&trace[group]) } else { trace.short_name(group) }
    }

    /// Not for calls.
    pub fn launches_kernels(&self, id: EventId) -> bool {
        self.launches_kernels.contains(id.index())
    }
}

impl Thread {
    fn new(index: usize) -> Self {
        let (events, calls, samples, overhead) = Default::default();
        Self { place: PlaceId::from_index(index), events, calls, samples, overhead }
    }
}

fn launchers(scope: &Scope, owners: &Owners) -> Result<FixedBitSet, Cancelled> {
    let trace = scope.trace();
    let holders = [Kind::Range, Kind::Python, Kind::Operator, Kind::Directive, Kind::Library, Kind::Slice, Kind::Os];
    if !holders.into_iter().any(|kind| trace.has_kind(kind)) {
        return Ok(FixedBitSet::new());
    }
    let mut launches_kernels = FixedBitSet::with_capacity(trace.len());
    for work in trace.events().filter(|event| matches!(event.kind, Kind::Kernel | Kind::Graph)) {
        scope.progress.check()?;
        for id in successors(work.parent, |&id| owners.outer(trace, id)) {
            if launches_kernels.put(id.index()) {
                break;
            }
        }
    }
    Ok(launches_kernels)
}

struct Subjects<'a> {
    trace: &'a Trace,
    owners: &'a Owners,
    step_ranges: HashSet<EventId>,
    launches_kernels: FixedBitSet,
}

impl Subjects<'_> {
    /// The subject of an event, given that of the event around it.
    ///
    /// It is the innermost of the user's ranges, the user's Python frames and the operators that they call, or else a
    /// call. A range or frame that launches no kernel is one piece of host work, which its operators do not split up.
    fn inside(&self, outer: Option<EventId>, id: EventId) -> Option<EventId> {
        let (trace, event) = (self.trace, &self.trace[id]);
        let kind_of = |id: EventId| if trace.is_operator(&trace[id]) { Kind::Operator } else { trace[id].kind };
        let outer_kind = outer.map(kind_of);
        let outer_launches = outer.is_some_and(|outer| self.launches_kernels.contains(outer.index()));
        let is_open = outer.is_none() || (outer_launches && matches!(outer_kind, Some(Kind::Range | Kind::Python)));
        let is_better = match kind_of(id) {
            // The range around a whole step says no more than "somewhere", and those around it say less.
            Kind::Range if self.step_ranges.contains(&id) || trace[event.name].starts_with("ProfilerStep") => {
                return None;
            }
            Kind::Range => true,
            Kind::Python => self.is_users_frame(id) && (outer_launches || outer_kind != Some(Kind::Range)),
            Kind::Operator => {
                (is_open || outer_kind == Some(Kind::Operator)) && self.owners.called_operator(trace, id) == Some(id)
            }
            Kind::Directive | Kind::Library => is_open,
            Kind::Slice => is_open || outer_kind == Some(Kind::Slice),
            Kind::Api | Kind::Os => outer.is_none(),
            _ => false,
        };
        if is_better { Some(id) } else { outer }
    }

    fn is_users_frame(&self, frame: EventId) -> bool {
        let line = |id| self.owners.line(self.trace, id).map(std::ptr::from_ref);
        line(frame) != self.owners.outer(self.trace, frame).and_then(line)
    }
}
