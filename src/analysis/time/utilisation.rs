//! How much of the time the GPUs had work.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::coverage::Coverage;
use super::work::{WorkClass, WorkClasses};
use crate::analysis::run::{OfScope, Scope};
use crate::base::Cancelled;
use crate::base::{Nanos, Span};
use crate::model::{Device, DeviceId, Event, EventId, ProcessId, SourceId, Trace};

/// The figures of one GPU, or of all taken together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// From the first GPU activity to the end of the last; `None` without any.
    pub active: Option<Span>,
    /// The part of `active` between profiling cycles, of which nothing is known, or between the parts of the scope.
    pub unrecorded: Nanos,
    /// The union of kernels, copies, memsets and graphs.
    pub busy: Nanos,
    /// The union of kernels: see [`WorkClass::is_kernel`].
    pub kernels: Nanos,
    /// The union of copies.
    pub copying: Nanos,
    /// The time in which a copy and a kernel both ran. A kernel that waits for its own page faults overlaps nothing.
    pub overlapped: Nanos,
}

impl Usage {
    pub fn active_time(&self) -> Option<Nanos> {
        self.active.map(|active| active.duration() - self.unrecorded)
    }

    /// Busy time over active time.
    pub fn busy_share(&self) -> Option<f64> {
        self.active_time().map(|active| self.busy.share_of(active))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Utilisation {
    /// A moment counts as busy if any GPU was.
    pub all: Usage,
    /// In the order of the trace's devices.
    pub devices: Vec<Usage>,
    /// The part of the trace that was looked at.
    pub range: Span,
}

impl OfScope for Utilisation {
    fn of_scope(scope: &Scope) -> Result<Self, Cancelled> {
        scope.cached(|| Self::measure(scope))
    }
}

impl Utilisation {
    /// Events that reach out of the scope count with their part inside it.
    fn measure(scope: &Scope) -> Result<Self, Cancelled> {
        let (trace, classes) = (scope.trace(), scope.of_run::<WorkClasses>()?);
        let range = scope.range;
        let mut sweep = Sweep::new(trace, &classes);
        // A part that starts later than its event waits here, as the unions need their spans in order.
        let mut waiting = BTreeSet::<(Span, EventId)>::new();
        for (id, event) in scope.touching().filter(|(_, event)| event.kind.is_gpu_work()) {
            scope.progress.check()?;
            if scope.is_plain_range() {
                sweep.add(event.span().clamped(range), event);
                continue;
            }
            while let Some(&(part, earlier)) = waiting.first()
                && part.start <= event.start
            {
                waiting.pop_first();
                sweep.add(part, &trace[earlier]);
            }
            for part in scope.parts_of(event) {
                if part.start == event.start {
                    sweep.add(part, event);
                } else {
                    waiting.insert((part, id));
                }
            }
        }
        for (part, id) in waiting {
            sweep.add(part, &trace[id]);
        }
        sweep.part_ways();
        let usage = |unions: &Unions| unions.usage(scope.parts(unions.only_process()));
        let devices = sweep.devices.iter().map(usage).collect();
        Ok(Self { all: usage(&sweep.all), devices, range: range.clamped(trace.span) })
    }

    /// The GPUs that did work; all that the files list if none did.
    pub fn used_devices<'a>(&self, trace: &'a Trace) -> impl Iterator<Item = &'a Device> {
        let devices = trace.devices.iter().zip(&self.devices);
        devices.filter(|(_, usage)| usage.active.is_some() || self.all.active.is_none()).map(|(device, _)| device)
    }

    /// Visual Profiler's compute utilisation: the union of kernels over the whole trace.
    pub fn compute_share(&self, usage: &Usage) -> f64 {
        usage.kernels.share_of(self.range.duration() - self.all.unrecorded)
    }
}

/// Takes spans of work by start.
struct Sweep<'a> {
    trace: &'a Trace,
    classes: &'a WorkClasses,
    has_cycles: bool,
    all: Unions,
    devices: Vec<Unions>,
    /// The GPU that has had all the work so far. Its figures are those of `all`, and are not kept twice.
    only_device: Option<DeviceId>,
}

impl<'a> Sweep<'a> {
    fn new(trace: &'a Trace, classes: &'a WorkClasses) -> Self {
        let has_cycles = trace.sources.iter().any(|source| source.cycle.is_some());
        let devices = vec![Unions::default(); trace.devices.len()];
        Self { trace, classes, has_cycles, all: Unions::default(), devices, only_device: None }
    }

    #[inline(always)]
    fn add(&mut self, span: Span, event: &Event) {
        let Some(class) = self.classes.of(event) else { return };
        let (trace, place) = (self.trace, &self.trace[event.place]);
        let file = self.has_cycles.then(|| trace[place.process].source);
        let is_paging = class == WorkClass::Copy && trace.is_paging_on_demand(event);
        let device = place.site.device();
        if self.all.active.is_none() {
            self.only_device = device;
        } else if device != self.only_device {
            self.part_ways();
            if let Some(device) = device {
                self.devices[device.index()].add(class, span, place.process, file, is_paging);
            }
        }
        self.all.add(class, span, place.process, file, is_paging);
    }

    #[inline]
    fn part_ways(&mut self) {
        if let Some(device) = self.only_device.take() {
            self.devices[device.index()] = self.all.clone();
        }
    }
}

/// Measures unions without storing them.
#[derive(Clone, Default)]
struct Unions {
    active: Option<Span>,
    /// The active time of each file, in a run with profiling cycles.
    files: BTreeMap<SourceId, Span>,
    process: Option<ProcessId>,
    has_several_processes: bool,
    work: Union,
    kernels: Union,
    copies: Union,
    /// The copies that no page fault caused.
    asked_copies: Union,
    /// Kernels, and those copies.
    kernels_or_copies: Union,
}

impl Unions {
    #[inline(always)]
    fn add(&mut self, class: WorkClass, span: Span, process: ProcessId, file: Option<SourceId>, is_paging: bool) {
        self.has_several_processes |= self.process.replace(process).is_some_and(|last| last != process);
        if let Some(file) = file {
            self.files.entry(file).and_modify(|active| *active = active.hull(span)).or_insert(span);
        }
        self.active = Some(self.active.map_or(span, |active| active.hull(span)));
        self.work.add(span);
        if class.is_kernel() {
            self.kernels.add(span);
        } else if is_paging {
            return self.copies.add(span);
        } else if class == WorkClass::Copy {
            self.copies.add(span);
            self.asked_copies.add(span);
        } else {
            return;
        }
        self.kernels_or_copies.add(span);
    }

    fn only_process(&self) -> Option<ProcessId> {
        if self.has_several_processes { None } else { self.process }
    }

    fn usage(&self, scope: &[Span]) -> Usage {
        let (kernels, copying) = (self.kernels.total, self.copies.total);
        let overlapped = kernels + self.asked_copies.total - self.kernels_or_copies.total;
        let mut recorded: Vec<Span> = self.files.values().copied().collect();
        if recorded.is_empty() {
            recorded.extend(self.active);
        }
        recorded.sort();
        let recorded = Coverage::new(recorded);
        let counted: Nanos = scope.iter().map(|&part| recorded.within(part)).sum();
        let unrecorded = self.active.map_or(Nanos::ZERO, |active| active.duration() - counted);
        Usage { active: self.active, unrecorded, busy: self.work.total, kernels, copying, overlapped }
    }
}

/// The length of the union of spans that are added in order of start.
#[derive(Clone, Default)]
pub struct Union {
    pub total: Nanos,
    reach: Nanos,
}

impl Union {
    pub fn add(&mut self, span: Span) {
        let reach = self.reach.max(span.end);
        // No time of a trace is negative, and the total stays below `reach`.
        self.total.0 += reach.0 - self.reach.max(span.start).0.min(reach.0);
        self.reach = reach;
    }
}
