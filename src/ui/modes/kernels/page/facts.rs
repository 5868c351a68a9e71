//! All that the kernel page shows, worked out off the UI thread.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use egui::Color32;
use foldhash::HashMap;

use super::collect::Tool;
use crate::analysis::kernels::hot_lines::HotLines;
use crate::analysis::kernels::limiter::{self, Limiter, Pattern};
use crate::analysis::kernels::matrix::short_sizes;
use crate::analysis::kernels::measured::{self, Measured};
use crate::analysis::kernels::occupancy::Occupancy;
use crate::analysis::kernels::roofline::{self, Point, Roofs};
use crate::base::{Nanos, units};
use crate::import::io::source_file;
use crate::model::{
    Advice, Column, CounterUnit, Event, Kind, Launch, Level, NameId, Pipe, Quantity, Stall, SubjectId, SubjectKind,
    Trace, plain_name,
};
use crate::ui::modes::kernels::{Focus, launches};
use crate::ui::state::OpenRun;

/// One level of memory. Shares are in percent.
pub struct Traffic {
    pub level: Level,
    pub read: Option<f64>,
    pub written: Option<f64>,
    pub moved: Option<f64>,
    pub hit_rate: Option<f64>,
    pub of_peak: Option<f64>,
}

pub struct Facts {
    pub name: NameId,
    pub title: String,
    pub subtitle: String,
    pub color: Color32,
    /// Without namespaces and template arguments, as profilers' filters take it.
    pub function: String,
    pub tool: Tool,
    /// The kernels to choose from, the longest in all first, each with its measured launches.
    pub kernels: Vec<(NameId, Vec<SubjectId>)>,
    pub is_measured: bool,
    /// Whether the loads of units and memories were measured only in tenths of their peaks.
    pub has_tenths: bool,
    pub nanoseconds: Option<f64>,
    pub limiter: Option<Limiter>,
    pub occupancy: Option<Occupancy>,
    pub theoretical_occupancy: Option<f64>,
    pub achieved_occupancy: Option<f64>,
    pub patterns: Vec<Pattern>,
    pub pipes: Vec<(Pipe, f64)>,
    pub stalls: Vec<(Stall, f64)>,
    pub traffic: Vec<Traffic>,
    pub point: Option<Point>,
    pub points: Vec<Point>,
    pub roofs: Roofs,
    pub lines: HotLines,
    /// The lines of each source file that was found.
    pub sources: BTreeMap<String, Vec<String>>,
    pub advice: Vec<Advice>,
}

impl Facts {
    /// With nothing in focus, the facts are of the kernel that takes longest. `None` for a run without kernels.
    pub fn new(run: &OpenRun, focus: &Focus, source_folder: Option<&Path>) -> Option<Self> {
        let trace = &run.trace;
        let kernels = kernels(run);
        let mut subjects = focus.subjects(run);
        subjects.retain(|&id| trace.counters[id].kind == SubjectKind::Launch);
        let event = match focus {
            Focus::Launch(id) => Some(&trace[*id]),
            Focus::Kernel(name) => longest_launch(trace, *name),
            _ if !subjects.is_empty() => None,
            _ => {
                let (name, measured) = kernels.iter().find(|kernel| !kernel.1.is_empty()).or(kernels.first())?;
                subjects.clone_from(measured);
                if subjects.is_empty() { longest_launch(trace, *name) } else { None }
            }
        };
        let kernel = Measured { trace, subjects: &subjects };
        let name = kernel.subject().map(|subject| subject.name).or(event.map(|event| event.name))?;
        let device = kernel.device().or_else(|| Some(&trace[trace.device_of(event?)?]));
        let source = kernel.subject().map(|it| it.source).or(device.map(|it| it.source)).unwrap_or_default();
        let occupancy = kernel.occupancy().or_else(|| Occupancy::of_event(trace, event?));
        let lines = HotLines::of(kernel);
        let is_level = |column: &Column| column.counter.unit == CounterUnit::Level && kernel.spread(column).is_some();
        let notes = kernel.longest().and_then(|id| trace.counters.notes(id));
        let mut advice = notes.map(|notes| notes.advice.clone()).unwrap_or_default();
        advice.sort_by(|a, b| {
            a.severity.cmp(&b.severity).then(b.speedup.unwrap_or(0.0).total_cmp(&a.speedup.unwrap_or(0.0)))
        });
        Some(Self {
            name,
            title: cut(trace.short_name(name)),
            subtitle: subtitle(run, kernel, event),
            color: run.colors.of_name(Kind::Kernel, name),
            function: plain_name(&trace[name]).split('<').next().unwrap_or_default().to_owned(),
            tool: Tool::for_gpu(device, &trace[source]),
            is_measured: !subjects.is_empty(),
            has_tenths: trace.counters.columns.iter().any(is_level),
            nanoseconds: kernel.duration(),
            limiter: Limiter::of(kernel),
            theoretical_occupancy: kernel.theoretical_occupancy().or(occupancy.map(|it| it.percent())),
            achieved_occupancy: kernel.quantity(Quantity::AchievedOccupancy),
            patterns: limiter::patterns(kernel),
            pipes: kernel.ranked(|it| if let Quantity::PipeShare(pipe) = it { Some(pipe) } else { None }),
            stalls: kernel.ranked(|it| if let Quantity::Stall(stall) = it { Some(stall) } else { None }),
            traffic: Level::ALL.into_iter().filter_map(|level| traffic(kernel, level)).collect(),
            point: Point::of(kernel),
            points: roofline::points(trace),
            roofs: Roofs::of(kernel),
            sources: sources(trace, &lines, source_folder),
            occupancy,
            lines,
            advice,
            kernels,
        })
    }
}

fn cut(name: &str) -> String {
    const LONGEST: usize = 70;
    name.chars().take(LONGEST).chain(name.chars().nth(LONGEST).map(|_| '…')).collect()
}

/// The measured kernels, then the timeline's other ones.
fn kernels(run: &OpenRun) -> Vec<(NameId, Vec<SubjectId>)> {
    let (trace, counters) = (&run.trace, &run.trace.counters);
    let mut measured =
        measured::by_name(trace, counters.subject_ids().filter(|&id| counters[id].kind == SubjectKind::Launch));
    measured.sort_by_cached_key(|ids| Reverse(ids.iter().filter_map(|&id| counters[id].duration).sum::<Nanos>()));
    let mut times: HashMap<NameId, Nanos> = HashMap::default();
    for event in trace.events().filter(|event| event.kind == Kind::Kernel) {
        *times.entry(event.name).or_default() += event.duration;
    }
    for subjects in &measured {
        times.remove(&run.join.kernel_of(subjects[0]).unwrap_or(counters[subjects[0]].name));
    }
    let mut others: Vec<(NameId, Nanos)> = times.into_iter().collect();
    others.sort_by_key(|&(name, time)| (Reverse(time), name));
    let measured = measured.into_iter().map(|subjects| (counters[subjects[0]].name, subjects));
    measured.chain(others.into_iter().map(|(name, _)| (name, Vec::new()))).collect()
}

fn longest_launch(trace: &Trace, name: NameId) -> Option<&Event> {
    let launches = trace.events().filter(|event| event.kind == Kind::Kernel && event.name == name);
    launches.max_by_key(|event| event.duration)
}

fn subtitle(run: &OpenRun, kernel: Measured<'_>, event: Option<&Event>) -> String {
    let trace = &run.trace;
    let count = match kernel.calls() {
        0 => None,
        1 => Some("1 launch".to_owned()),
        calls => Some(format!("Mean of {}", launches(calls))),
    };
    let count = count.map(|count| if run.join.summary().is_some() { count + " in a separate run" } else { count });
    let measured_time = kernel.duration().map(|time| Nanos(time.round() as i64));
    let time = if count.is_some() { measured_time } else { event.map(|event| event.duration) }.map(units::time);
    let launch = kernel.subject().and_then(|it| it.launch).or_else(|| trace.launch(event?).copied());
    let describe = |it: Launch| format!("{} blocks of {} threads", short_sizes(it.grid), short_sizes(it.block));
    let shape = launch.filter(|launch| launch.blocks() > 0 && launch.threads_per_block() > 0).map(describe);
    let device = kernel.device().or_else(|| Some(&trace[trace.device_of(event?)?])).and_then(|it| it.name.clone());
    [count, time, shape, device].into_iter().flatten().collect::<Vec<_>>().join("  ·  ")
}

fn traffic(kernel: Measured<'_>, level: Level) -> Option<Traffic> {
    let [read, written, hit_rate, of_peak] =
        [Quantity::BytesRead, Quantity::BytesWritten, Quantity::HitRate, Quantity::LevelShare]
            .map(|quantity| kernel.quantity(quantity(level)));
    let moved = kernel.traffic(level);
    let is_used = [read, written, moved, hit_rate, of_peak].into_iter().flatten().any(|value| value > 0.0);
    is_used.then_some(Traffic { level, read, written, moved, hit_rate, of_peak })
}

fn sources(trace: &Trace, lines: &HotLines, folder: Option<&Path>) -> BTreeMap<String, Vec<String>> {
    let mut files: Vec<&String> = lines.lines.iter().filter(|line| line.line.is_some()).map(|it| &it.file).collect();
    files.dedup();
    let text = |file: &String| {
        let embedded = trace.counters.source_texts.get(file).cloned();
        embedded.or_else(|| source_file::find(folder?, file))
    };
    files
        .into_iter()
        .filter_map(|file| Some((file.clone(), text(file)?.lines().map(str::to_owned).collect())))
        .collect()
}
