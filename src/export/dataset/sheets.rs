//! The tables of a dataset: their columns, and their rows.

use std::io;

use super::{Dataset, Datum, Sink, Type};
use crate::analysis::findings::{Diagnosis, Finding};
use crate::analysis::kernels::counter_join::CounterJoin;
use crate::analysis::loaded;
use crate::analysis::time::gpu_ranges::GpuRanges;
use crate::analysis::time::summary::{Stats, Summary};
use crate::analysis::time::{no_duration, steps};
use crate::base::{Nanos, Span};
use crate::export::{chrome, counters};
use crate::model::Grouping;
use crate::model::{Detail, Event, EventId, Kind, PlaceId, Process, Site, SourceId, Timing, Trace};

const EVENTS_PER_STEP: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sheet {
    Events,
    Summary,
    Steps,
    Findings,
    Counters,
    Series,
    Faults,
    Devices,
    Files,
    Warnings,
}

impl Sheet {
    pub const ALL: [Self; 10] = [
        Self::Events,
        Self::Summary,
        Self::Steps,
        Self::Findings,
        Self::Counters,
        Self::Series,
        Self::Faults,
        Self::Devices,
        Self::Files,
        Self::Warnings,
    ];

    /// The one that says most about a run.
    pub fn main(trace: &Trace) -> Self {
        match () {
            () if trace.sources.iter().any(|source| source.crash.is_some()) => Self::Faults,
            () if trace.events.is_empty() && !trace.counters.is_empty() => Self::Counters,
            () if trace.events.is_empty() && !trace.totals.is_empty() => Self::Summary,
            () => Self::Events,
        }
    }

    pub fn name(self) -> &'static str {
        self.layout().0
    }

    /// The name, and the columns after `run`. One that starts with `$` holds text, with `%` a real number, and any
    /// other a whole number.
    fn layout(self) -> (&'static str, &'static str) {
        match self {
            Self::Events => (
                "events",
                "file rank id parent_id $kind $name start_ns duration_ns pid tid device stream correlation bytes grid_x \
                 grid_y grid_z block_x block_y block_z registers shared_bytes error_code $details",
            ),
            Self::Summary => ("summary", "$kind $name count total_ns min_ns median_ns mean_ns max_ns bytes"),
            Self::Steps => ("steps", "file rank pid event_id $name step start_ns duration_ns busy_ns"),
            Self::Findings => ("findings", "$rule $subject $title $message $advice saving_ns start_ns end_ns"),
            Self::Counters => {
                ("counters", "file rank $subject launch unit_index $counter %value $unit $caveat $text calls")
            }
            Self::Series => ("series", "file rank pid device $name $unit time_ns %value"),
            Self::Faults => ("faults", "file rank $exception $kernel $pc $source_file line count"),
            Self::Devices => ("devices", "file rank device $name $compute_capability multiprocessors memory_bytes"),
            Self::Files => ("files", "file rank $name $format $profiler $timing origin_ns from_ns to_ns $command"),
            Self::Warnings => ("warnings", "file rank $message count $id $file_name"),
        }
    }

    pub(super) fn columns(self) -> impl Iterator<Item = (&'static str, Type)> {
        ["$run"].into_iter().chain(self.layout().1.split(' ')).map(|column| match column.split_at(1) {
            ("$", name) => (name, Type::Text),
            ("%", name) => (name, Type::Real),
            _ => (column, Type::Whole),
        })
    }
}

/// Gives a sink one row. `in file` adds the columns `file` and `rank`.
macro_rules! row {
    ($sink:ident, $data:ident in $file:expr, $($value:expr),*) => {{
        let file: SourceId = $file;
        row!($sink, $data, file.0, $data.trace[file].rank, $($value),*)
    }};
    ($sink:ident, $data:ident, $($value:expr),*) => {
        $sink(&[Datum::from($data.run), $(Datum::from($value)),*])
    };
}

fn pid(process: &Process) -> Option<u64> {
    Some(process.pid).filter(|pid| (1..Process::UNNUMBERED).contains(pid))
}

impl Dataset<'_> {
    pub(super) fn rows(&self, sheet: Sheet, sink: &mut Sink<'_>) -> io::Result<()> {
        self.progress.check()?;
        match sheet {
            Sheet::Events => self.events(sink),
            Sheet::Summary => self.summary(sink),
            Sheet::Steps => self.steps(sink),
            Sheet::Findings => self.findings(sink),
            Sheet::Counters => self.counters(sink),
            Sheet::Series => self.series(sink),
            Sheet::Faults => self.faults(sink),
            Sheet::Devices => self.devices(sink),
            Sheet::Files => self.files(sink),
            Sheet::Warnings => {
                for (it, named) in self.trace.diagnostics.iter().zip(self.trace.warnings()) {
                    row!(sink, self in it.source, &*it.text, it.count, it.id.as_ref(), named.file.as_deref())?;
                }
                Ok(())
            }
        }
    }

    fn process_and_gpu(&self, place: PlaceId) -> (&Process, Option<u64>) {
        let place = &self.trace[place];
        (&self.trace[place.process], place.site.device().map(|device| self.trace[device].number))
    }

    fn events(&self, sink: &mut Sink<'_>) -> io::Result<()> {
        self.progress.begin("Writing events", self.trace.touching(self.range).count() as u64);
        for (index, (id, event)) in self.trace.touching(self.range).enumerate() {
            if index % EVENTS_PER_STEP == EVENTS_PER_STEP - 1 {
                self.progress.advance(EVENTS_PER_STEP as u64)?;
            }
            self.event(id, event, sink)?;
        }
        Ok(())
    }

    #[rustfmt::skip]
    fn event(&self, id: EventId, event: &Event, sink: &mut Sink<'_>) -> io::Result<()> {
        let (trace, (process, device)) = (self.trace, self.process_and_gpu(event.place));
        let (tid, stream) = match trace[event.place].site {
            Site::Thread(tid) => (Some(tid), None),
            Site::Stream(_, stream) => (None, Some(stream)),
            Site::Process | Site::Device(_) => (None, None),
        };
        let launch = trace.launch(event).copied().unwrap_or_default();
        let [grid, block] = [launch.grid, launch.block].map(|sizes| sizes.map(|size| Some(size).filter(|&size| size > 0)));
        let shared = [launch.static_shared_bytes, launch.dynamic_shared_bytes].into_iter().flatten();
        let error = if let Detail::Failed { code } = trace[event.detail] { Some(code) } else { None };
        row!(
            sink, self in process.source, id.index(), event.parent.map(EventId::index), event.kind.key(),
            &trace[event.name], trace.has_timeline().then_some(event.start), event.duration, pid(process), tid, device,
            stream, Some(event.correlation).filter(|&number| number != 0),
            trace.transfer(event).and_then(|transfer| transfer.bytes), grid[0], grid[1], grid[2], block[0], block[1],
            block[2], launch.registers_per_thread, shared.reduce(u32::saturating_add), error,
            chrome::details(trace, event, self.arguments).map(|details| details.to_string())
        )
    }

    fn summary(&self, sink: &mut Sink<'_>) -> io::Result<()> {
        Summary::of(self.trace, self.range, Grouping::Name, self.progress)?.rows.iter().try_for_each(|row| {
            let (key, Stats { count, total, min, median, mean, max, bytes }) = (row.key, row.stats);
            row!(sink, self, key.kind.key(), &self.trace[key.name], count, total, min, median, mean, max, bytes)
        })?;
        let none = None::<Nanos>;
        no_duration::launches(self.trace).into_iter().try_for_each(|(name, count)| {
            row!(sink, self, Kind::Kernel.key(), &self.trace[name], count, none, none, none, none, none, None::<u64>)
        })
    }

    /// Those of the range that the window's Steps pane proposes.
    fn steps(&self, sink: &mut Sink<'_>) -> io::Result<()> {
        loaded::check_steps(self.trace, self.range).map_err(io::Error::other)?;
        let (trace, gpu_ranges) = (self.trace, GpuRanges::of(self.trace));
        let Some(repeating) = steps::candidates(trace, &gpu_ranges).into_iter().find(|_| trace.has_timeline()) else {
            return Ok(());
        };
        for step in steps::steps(trace, &gpu_ranges, &repeating).iter().filter(|step| step.span.touches(self.range)) {
            let (process, id, span) = (&trace[step.process], step.range.index(), step.span);
            let (name, number) = (&*repeating.name, step.number);
            row!(sink, self in process.source, pid(process), id, name, number, span.start, span.duration(), step.busy)?;
        }
        Ok(())
    }

    fn findings(&self, sink: &mut Sink<'_>) -> io::Result<()> {
        for finding in &Diagnosis::of(self.trace, self.range, self.progress)?.findings {
            let Finding { rule, subject, title, message, advice, saving, evidence } = finding;
            let (start, end) = self.trace.has_timeline().then_some((evidence.focus.start, evidence.focus.end)).unzip();
            row!(sink, self, rule.id(), &**subject, &**title, &**message, &**advice, *saving, start, end)?;
        }
        Ok(())
    }

    fn counters(&self, sink: &mut Sink<'_>) -> io::Result<()> {
        let trace = self.trace;
        let subjects = counters::subjects_within(trace, &CounterJoin::of(trace), self.range);
        self.progress.begin("Writing counters", subjects.len() as u64);
        for id in subjects {
            self.progress.advance(1)?;
            let subject = &trace.counters[id];
            for it in trace.counters.columns.iter().flat_map(|column| counters::rows(trace, id, column)) {
                let counters::Row { subject: name, launch, unit_index, counter, value, unit, caveat, text, .. } = it;
                let (file, calls) = (subject.source, subject.calls);
                row!(sink, self in file, name, launch, unit_index, counter, value, unit, caveat, text, calls)?;
            }
        }
        Ok(())
    }

    fn series(&self, sink: &mut Sink<'_>) -> io::Result<()> {
        let is_wanted = |time| self.range == Span::ALL || (self.range.start..self.range.end).contains(&time);
        for series in &self.trace.series {
            self.progress.check()?;
            let (process, device) = self.process_and_gpu(series.place);
            for &(time, value) in series.points.iter().filter(|point| is_wanted(point.0)) {
                row!(sink, self in process.source, pid(process), device, &*series.name, counters::unit_key(series.unit), time, value)?;
            }
        }
        Ok(())
    }

    fn faults(&self, sink: &mut Sink<'_>) -> io::Result<()> {
        for (file, source) in (0..).map(SourceId).zip(&self.trace.sources) {
            for fault in source.crash.iter().flat_map(|crash| &crash.faults) {
                let (site, kernel) = (&fault.site, fault.kernel.as_deref());
                let pc = site.pc.map(|pc| format!("{pc:#x}"));
                row!(sink, self in file, &*fault.exception, kernel, pc, site.file.as_deref(), site.line, fault.count)?;
            }
        }
        Ok(())
    }

    fn devices(&self, sink: &mut Sink<'_>) -> io::Result<()> {
        self.trace.devices.iter().try_for_each(|it| {
            let capability = it.compute_capability.map(|(major, minor)| format!("{major}.{minor}"));
            row!(sink, self in it.source, it.number, it.name.as_deref(), capability, it.multiprocessors, it.memory_bytes)
        })
    }

    fn files(&self, sink: &mut Sink<'_>) -> io::Result<()> {
        let (trace, span) = (self.trace, self.range.clamped(self.trace.span));
        let [origin, from, to] = [trace.origin, span.start, span.end].map(|time| trace.has_timeline().then_some(time));
        (0..).map(SourceId).zip(&trace.sources).try_for_each(|(file, source)| {
            let timing = match source.timing {
                Timing::Real => "real",
                Timing::CounterRun => "counter_run",
                Timing::Untimed => "untimed",
            };
            let program = source.command.as_ref().and_then(|command| command.program());
            let command = trace.command_lines(file, self.arguments).first().copied().or(program);
            let (name, profiler) = (source.file_name(), &*source.profiler);
            row!(sink, self in file, name, source.format, profiler, timing, origin, from, to, command)
        })
    }
}
