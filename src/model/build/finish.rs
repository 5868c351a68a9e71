//! Turns the builders of a run's files into one immutable trace on one clock.

use std::borrow::Cow;
use std::mem;
use std::sync::OnceLock;

use foldhash::HashMap;
use rayon::prelude::*;

use super::census::Census;
use super::links::Linker;
use super::outline::Outline;
use super::{different_runs, domains, duplicates, order, plausibility, ranks, same_events};
use crate::base::{Nanos, Span};
use crate::model::names::short;
use crate::model::{
    Builder, DiagnosticId, Flows, Kind, NameId, PlaceId, PythonFrame, SourceId, SubjectKind, Timing, Trace, demangle,
};

/// The run does not fit the model's integers.
#[derive(Debug, thiserror::Error)]
#[error("its times are too large or lie too far apart, or it holds too many events or threads, to be a real recording")]
pub struct TimeOverflow;

impl Trace {
    /// Joins files into one run. Builder `n` must have been made with source id `n`.
    pub fn from_builders(mut files: Vec<Builder>) -> Result<Self, TimeOverflow> {
        let timing = reconcile(&mut files);
        share_one_clock(&mut files, timing)?;
        let sources = files.iter_mut().map(|file| mem::take(&mut file.source)).collect();
        let mut files = files.into_iter();
        let mut all = files.next().unwrap_or_else(|| Builder::new(SourceId(0)));
        // The events of each file have been counted already.
        all.share = Default::default();
        // Doubling the table could pass a limit on address space that the events are within.
        all.events.reserve_exact(files.as_slice().iter().map(Builder::event_count).sum());
        for file in files {
            all.absorb(file);
            all.census = None;
        }
        if all.events.len() >= u32::MAX as usize || all.places.values.len() > PlaceId::LIMIT {
            return Err(TimeOverflow);
        }

        let census = all.census.take().unwrap_or_else(|| Census::of(&all));
        let (origin, span) = start_at_zero(&mut all, census.span, census.durations)?;
        let (full_names, mut short_names) = demangle_kernels(&mut all, &census);
        let full_name = |kind: Kind, name: NameId| match kind {
            Kind::Kernel => full_names[name.index()].unwrap_or(name),
            _ => name,
        };
        let work_names = |kind: Kind| census.names(kind).map(move |name| (kind, full_name(kind, name)));
        let frames = census.names(Kind::Python);
        short_names.extend(frames.filter_map(|name| Some((name, PythonFrame::parse(&all.names[name])?.to_string()))));
        all.counters.number_subjects();
        let mut linker = Linker::new(all.events.len(), &mut all.places.values, &all.processes.values, &census);
        order::by_start(&mut all.events, &census, |events| {
            for event in events {
                event.start = event.start - origin;
                event.name = full_name(event.kind, event.name);
                linker.add(event);
            }
        });
        let block_ends = linker.finish(&mut all.events);
        let domains = domains::separate(&mut all.events, &all.details.values, &mut all.names, &mut short_names);
        let flows = Flows::resolve(&all.flows, &mut all.events, &all.places.values);
        let mut trace = Self {
            sources,
            timing,
            span,
            origin,
            block_ends,
            events: all.events.into(),
            cache: None,
            totals: all.totals,
            names: all.names,
            processes: all.processes.values,
            devices: all.devices.values,
            places: all.places.values,
            series: all.series.values,
            counters: all.counters,
            samples: all.samples,
            allocations: all.memory.replay(),
            flows,
            diagnostics: all.diagnostics.values,
            kinds: census.kinds,
            work_names: Kind::GPU_WORK.into_iter().flat_map(work_names).collect(),
            details: all.details.values,
            fields: all.fields.into(),
            short_names,
            domains,
            caused: OnceLock::new(),
            lost_launches: Vec::new(),
        };
        plausibility::check(&mut trace);
        Ok(trace)
    }
}

/// Settles what a run's files are to each other: duplicates, counter runs, ranks, cycles or different runs. Returns
/// what the remaining times are good for. A second call changes nothing.
pub fn reconcile(files: &mut [Builder]) -> Timing {
    if let Some(timing) = files.first().and_then(|file| file.reconciled) {
        return timing;
    }
    same_events::drop_duplicates(files);
    duplicates::drop_repeats(files);
    let timing = keep_best_timed(files);
    let outline = |file: &mut Builder| {
        let census = Census::of(file);
        let outline = Outline::of(file, &census);
        file.census = Some(census);
        outline
    };
    let outlines: Vec<Outline> = files.par_iter_mut().map(outline).collect();
    let chains = ranks::join_cycles(&outlines);
    ranks::assign(files, &outlines, &chains);
    different_runs::tell_apart(files, &outlines, &chains, timing);
    for file in files {
        file.reconciled = Some(timing);
    }
    timing
}

/// Beside a timeline, a counter run's kernels would count the same work twice: only its counters stay.
fn keep_best_timed(files: &mut [Builder]) -> Timing {
    let has_kernel_totals = |file: &Builder| file.totals.iter().any(|total| total.kind == Kind::Kernel);
    let has_kernels = |file: &Builder| file.has_events(|kind| kind == Kind::Kernel) || has_kernel_totals(file);
    let has_events = |file: &Builder| file.has_events(|_| true);
    let best_of = |wanted: &dyn Fn(&Builder) -> bool| {
        let timings = files.iter().filter(|file| wanted(file)).map(|file| file.source.timing);
        timings.min_by_key(|&timing| timing as u8)
    };
    let best = best_of(&has_kernels).or_else(|| best_of(&has_events));
    let Some(best) = best else { return files.first().map_or(Timing::Real, |file| file.source.timing) };
    for file in files
        .iter_mut()
        .filter(|file| file.source.timing as u8 > best as u8 && (has_events(file) || has_kernel_totals(file)))
    {
        file.remove_events(|_| true);
        file.totals.clear();
        if !file.counters.subjects.iter().any(|subject| subject.kind == SubjectKind::Launch) {
            file.warn(
                DiagnosticId::SeparateRuns,
                "Its launches are from a separate run, so they enter no total and no timeline",
            );
        }
    }
    best
}

fn share_one_clock(files: &mut [Builder], timing: Timing) -> Result<(), TimeOverflow> {
    if matches!(files, [only] if only.source.clock_offset == Nanos::ZERO) {
        return Ok(());
    }
    let mut before: Option<Span> = None;
    for file in files {
        let offset = match timing {
            Timing::Untimed => before.map_or(Nanos::ZERO, |span| span.end),
            Timing::Real | Timing::CounterRun => file.source.clock_offset,
        };
        let census = file.census.take();
        let Some(span) = extent(file, census.and_then(|census| census.span)) else { continue };
        span.start.0.checked_add(offset.0).and(span.end.0.checked_add(offset.0)).ok_or(TimeOverflow)?;
        if offset != Nanos::ZERO {
            file.events.par_iter_mut().for_each(|event| event.start += offset);
            shift_all_but_events(file, offset);
        }
        let span = span.shifted(offset);
        let is_explained = file.source.run.is_some() || file.source.cycle.is_some_and(|it| it.first != file.source_id);
        if timing == Timing::Real && !is_explained && before.is_some_and(|before| !span.touches(before)) {
            file.warn(
                DiagnosticId::ClockMismatch,
                "It was not recorded at the same time as the files before it, or its clock differs",
            );
        }
        before = Some(before.map_or(span, |before| before.hull(span)));
    }
    Ok(())
}

/// The time from the earliest event to the end of the last, which is `of_events`; in a file without events, of its series.
pub fn extent(file: &Builder, of_events: Option<Span>) -> Option<Span> {
    let points = file.series.values.iter().flat_map(|series| &series.points);
    of_events.or_else(|| points.map(|point| Span::new(point.0, point.0)).reduce(Span::hull))
}

fn shift_all_but_events(file: &mut Builder, by: Nanos) {
    for point in file.series.values.iter_mut().flat_map(|series| &mut series.points) {
        point.0 += by;
    }
    file.samples.shift(by);
    file.memory.shift(by);
    for end in file.flows.iter_mut().flatten() {
        end.time += by;
    }
}

/// Returns what is to be taken from all times, and the span that they then have. The events' times are left to the caller.
fn start_at_zero(all: &mut Builder, of_events: Option<Span>, durations: Nanos) -> Result<(Nanos, Span), TimeOverflow> {
    let span = extent(all, of_events).unwrap_or_default();
    let durations = durations + all.totals.iter().map(|row| row.total).sum();
    // Arithmetic saturates, so a time at either end may be one that did not fit.
    let is_clipped = span.start == Nanos(i64::MIN) || span.end == Nanos::MAX;
    if is_clipped || span.duration().0 > i64::MAX / 2 || durations == Nanos::MAX {
        return Err(TimeOverflow);
    }
    shift_all_but_events(all, -span.start);
    for series in &mut all.series.values {
        series.points.retain(|point| point.1.is_finite());
        series.points.sort_by_key(|point| point.0);
    }
    all.series.values.retain(|series| !series.points.is_empty());
    Ok((span.start, span.shifted(-span.start)))
}

/// Gives kernels their full C++ names, but for events, which are left to the caller. Returns the full name for each name of a
/// kernel, and the short form of each full one.
fn demangle_kernels(all: &mut Builder, census: &Census) -> (Vec<Option<NameId>>, HashMap<NameId, String>) {
    let totals = all.totals.iter_mut().map(|total| (total.kind, &mut total.name));
    let launches = all.counters.subjects.iter_mut().filter(|subject| subject.kind == SubjectKind::Launch);
    let mut demangled: Vec<Option<NameId>> = vec![None; all.names.ids().len()];
    let mut rename = |name: &mut NameId, demangled: &mut [Option<NameId>]| {
        *name = *demangled[name.index()].get_or_insert_with(|| match demangle(&all.names[*name]) {
            Cow::Owned(full) => all.names.intern(&full),
            Cow::Borrowed(_) => *name,
        });
    };
    for mut name in census.names(Kind::Kernel) {
        rename(&mut name, &mut demangled);
    }
    for (_, name) in totals.filter(|(kind, _)| *kind == Kind::Kernel) {
        rename(name, &mut demangled);
    }
    let timed: Vec<NameId> = demangled.iter().flatten().copied().collect();
    for subject in launches {
        rename(&mut subject.name, &mut demangled);
    }
    let shorten = |mut kernels: Vec<NameId>| {
        kernels.sort_unstable();
        kernels.dedup();
        let full: Vec<&str> = kernels.iter().map(|&name| &all.names[name]).collect();
        kernels.iter().copied().zip(short::shorten(&full)).collect::<Vec<_>>()
    };
    // A counter file spells the timeline's kernels in its own way. Those are no rivals to be told apart.
    let measured = all.counters.subjects.iter().filter(|subject| subject.kind == SubjectKind::Launch);
    let measured = shorten(measured.map(|subject| subject.name).collect());
    (demangled, measured.into_iter().chain(shorten(timed)).collect())
}
