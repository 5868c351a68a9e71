//! The report on one run. A section is there only if the run has something for it.

use std::io;

use super::page::Page;
use super::{Draw, Subject};
use crate::analysis::compare::{Card, Tone};
use crate::analysis::cpu::regions::Regions;
use crate::analysis::crash::{facts, no_fault};
use crate::analysis::findings::Diagnosis;
use crate::analysis::kernels::counter_join::CounterJoin;
use crate::analysis::kernels::measured::{self, Measured};
use crate::analysis::loaded;
use crate::analysis::ranks::{has_ranks, ranks};
use crate::analysis::time::gpu_ranges::GpuRanges;
use crate::analysis::time::operators::{OperatorGrouping, operators};
use crate::analysis::time::summary::Summary;
use crate::analysis::time::utilisation::Utilisation;
use crate::base::{Progress, Span, units};
use crate::export::counters::{Block, subjects_within};
use crate::export::{crash, listings};
use crate::model::Grouping;
use crate::model::crash::Crash;
use crate::model::{ArgumentPolicy, Kind, SourceId, SubjectKind, Timing, Trace};

pub const MAX_ROWS: usize = 25;
/// So many findings get a picture.
const MAX_PICTURES: usize = 3;
/// Of files, GPUs, faults and kernels with counters, so many are described.
const MAX_ITEMS: usize = 12;
const MAX_WARNINGS: usize = 50;

struct Writer<'a> {
    page: Page,
    trace: &'a Trace,
    range: Span,
    draw: &'a Draw<'a>,
    progress: &'a Progress,
}

pub fn of_run(
    trace: &Trace,
    name: &str,
    range: Span,
    arguments: ArgumentPolicy,
    draw: &Draw<'_>,
    progress: &Progress,
) -> io::Result<String> {
    progress.begin("Summing up", 0);
    let summary = Summary::of(trace, range, Grouping::Name, progress)?;
    let utilisation = Utilisation::of(trace, range);
    let page = Page::new(name, &subtitle(trace, range, &utilisation));
    let mut writer = Writer { page, trace, range, draw, progress };
    let crashes: Vec<&Crash> = trace.sources.iter().filter_map(|source| source.crash.as_deref()).collect();
    writer.page.cards(&cards(trace, &summary, &utilisation));
    if summary.rows.is_empty() && trace.counters.is_empty() && crashes.is_empty() {
        let is_whole = range == Span::ALL;
        writer.page.paragraph(if is_whole {
            "This profile holds no activity."
        } else {
            "There is no activity in this time range."
        });
    }
    writer.faults(&crashes);
    if trace.has_timeline() && trace.timing == Timing::Real {
        let caption =
            if range == Span::ALL { "The busy part of the run." } else { "The part that this report is about." };
        draw(Subject::Timeline)?.iter().for_each(|figure| writer.page.figure(figure, caption));
    }
    if utilisation.all.active.is_some() {
        writer.findings(&Diagnosis::of(trace, range, progress)?)?;
    }
    writer.tables(&summary)?;
    writer.counters()?;
    writer.recording(arguments);
    Ok(writer.page.finish())
}

/// Such as `from 10 ms to 20 ms`; `None` for the whole run.
pub fn part(trace: &Trace, range: Span) -> Option<String> {
    let Span { start, end } = range.clamped(trace.span);
    (range != Span::ALL).then(|| format!("from {} to {}", units::exact_time(start), units::exact_time(end)))
}

fn subtitle(trace: &Trace, range: Span, utilisation: &Utilisation) -> Vec<String> {
    let used = trace.devices.iter().zip(&utilisation.devices);
    let used = used.filter(|(_, usage)| usage.active.is_some() || utilisation.all.active.is_none());
    let profilers = trace.sources.iter().map(|source| source.profiler.clone());
    let mut words: Vec<String> = profilers.chain(used.filter_map(|(device, _)| device.name.clone())).collect();
    words.dedup();
    words.truncate(MAX_ITEMS);
    words.extend((trace.sources.len() > 1).then(|| units::counted(trace.sources.len(), "file")));
    words.extend(part(trace, range));
    words
}

fn cards(trace: &Trace, summary: &Summary, utilisation: &Utilisation) -> Vec<Card> {
    let card = |title: &str, value, remark| Card { title: title.to_owned(), value, remark, tone: Tone::Neutral };
    let mut cards = Vec::new();
    if trace.has_timeline() && trace.timing == Timing::Real {
        let events = summary.totals.values().map(|total| total.count).fold(0, u64::saturating_add);
        cards.push(card("Length", units::time(utilisation.range.duration()), units::counted(events as usize, "event")));
        if let Some((active, busy)) = utilisation.all.active.zip(utilisation.all.busy_share()) {
            cards.push(card("GPU active", units::time(active.duration()), "first to last GPU work".to_owned()));
            cards.push(card("GPU busy", units::percent(busy), "of the active time".to_owned()));
        }
    }
    let nouns =
        [(Kind::Kernel, "launch", "launches"), (Kind::Graph, "launch", "launches"), (Kind::Memcpy, "copy", "copies")];
    for (kind, one, many) in nouns {
        let Some(total) = summary.totals.get(&kind) else { continue };
        let bytes = total.bytes.map(|bytes| format!(", {}", units::bytes(bytes as f64))).unwrap_or_default();
        let count = format!("{} {}{bytes}", units::count(total.count), if total.count == 1 { one } else { many });
        cards.push(card(kind.plural(), units::time(total.total), count));
    }
    cards
}

impl Writer<'_> {
    fn left_out(&mut self, count: usize, noun: &str) {
        if count > MAX_ITEMS {
            self.page.remark(&format!("And {}.", units::counted(count - MAX_ITEMS, noun)));
        }
    }

    fn faults(&mut self, crashes: &[&Crash]) {
        let faults = || crashes.iter().flat_map(|&crash| crash.faults.iter().map(move |fault| (crash, fault)));
        if let (None, Some(crash)) = (faults().next(), crashes.first()) {
            self.page.paragraph(no_fault(crash));
        }
        for (crash, fault) in faults().take(MAX_ITEMS) {
            self.page.panel(fault.meaning, Some(&fault.exception), |page| {
                page.facts(&facts(crash, fault));
                for (title, items) in crash::sections(crash, fault) {
                    page.heading(title);
                    page.list(&items);
                }
            });
        }
        self.left_out(faults().count(), "more fault");
    }

    fn findings(&mut self, diagnosis: &Diagnosis) -> io::Result<()> {
        self.page.section("Findings");
        self.page.paragraph(&diagnosis.verdict);
        for (index, finding) in diagnosis.findings.iter().enumerate() {
            let has_picture = index < MAX_PICTURES && self.trace.timing == Timing::Real;
            let figure = if has_picture { (self.draw)(Subject::Evidence(finding))? } else { None };
            self.page.panel(&finding.title, diagnosis.saving_text(finding).as_deref(), |page| {
                page.paragraph(&finding.message);
                page.remark(&finding.advice);
                figure
                    .iter()
                    .for_each(|figure| page.figure(figure, "Its worst instance, with the events at fault lit."));
            });
        }
        if diagnosis.findings.len() > 1 {
            self.page.remark("Findings can claim the same time, so their savings do not add up.");
        }
        let path = listings::critical_path(&diagnosis.critical_path);
        if diagnosis.breakdowns.is_empty() && path.is_empty() {
            return Ok(());
        }
        self.page.section("Where the time goes");
        self.page.side_by_side(|page| {
            for breakdown in diagnosis.breakdowns.iter().take(MAX_ITEMS) {
                page.group(|page| {
                    page.heading(if diagnosis.breakdowns.len() > 1 { &breakdown.label } else { "Active time" });
                    page.listing(listings::breakdown(breakdown));
                    page.remark(&breakdown.surroundings());
                });
            }
            if !path.is_empty() {
                page.group(|page| {
                    page.heading(path.title);
                    page.listing(path);
                });
            }
        });
        self.left_out(diagnosis.breakdowns.len(), "more account");
        Ok(())
    }

    fn tables(&mut self, summary: &Summary) -> io::Result<()> {
        let (trace, range, page) = (self.trace, self.range, &mut self.page);
        if trace.has_timeline() && has_ranks(trace) {
            page.section("Ranks");
            page.listing(listings::ranks(trace, &ranks(trace, range), 4 * MAX_ROWS));
        }
        if Regions::exist_in(trace) {
            page.section("Regions");
            page.listing(listings::regions(trace, &Regions::of(trace), 4 * MAX_ROWS));
        }
        let on_gpu = GpuRanges::of(trace).time_by_name(trace, range);
        for (index, listing) in listings::summary(trace, summary, &on_gpu, MAX_ROWS).into_iter().enumerate() {
            if index == 0 {
                page.section("Summary");
            }
            if index == 0 || [Kind::Api, Kind::Range].map(Kind::plural).contains(&listing.title) {
                page.heading(listing.title);
                page.listing(listing);
            } else {
                page.folded(listing.title, |page| page.listing(listing));
            }
        }
        if summary.totals.contains_key(&Kind::Operator) {
            page.section("Operators");
            if let Err(why) = loaded::check_operators(trace, range) {
                page.remark(&format!("{why}."));
            } else {
                let rows = operators(trace, range, OperatorGrouping::Name, self.progress)?;
                page.listing(listings::operators(&rows, MAX_ROWS));
            }
        }
        Ok(())
    }

    /// The kernels that took longest come first, the very first with a picture.
    fn counters(&mut self) -> io::Result<()> {
        let trace = self.trace;
        let mut kernels = measured::by_name(trace, subjects_within(trace, &CounterJoin::of(trace), self.range));
        let time = |subjects: &[_]| {
            let kernel = Measured { trace, subjects };
            kernel.duration().unwrap_or(0.0) * kernel.calls() as f64
        };
        kernels.sort_by(|a, b| time(b).total_cmp(&time(a)));
        let columns: Vec<_> = trace.counters.columns.iter().collect();
        let blocks =
            kernels.iter().filter_map(|subjects| Some((subjects, Block::of(Measured { trace, subjects }, &columns)?)));
        for (index, (subjects, block)) in blocks.take(MAX_ITEMS).enumerate() {
            if index == 0 {
                self.page.section("Counters");
            }
            let is_kernel = subjects.first().is_some_and(|&id| trace.counters[id].kind == SubjectKind::Launch);
            let figure = if is_kernel && index == 0 { (self.draw)(Subject::Kernel(subjects))? } else { None };
            self.page.panel(&format!("{} ({})", block.name, block.count), None, |page| {
                block.remarks.iter().for_each(|remark| page.paragraph(remark));
                figure.iter().for_each(|figure| page.figure(figure, "What its counters say."));
                match block.table.rows.len() {
                    rows if rows <= MAX_ROWS && figure.is_none() => page.table(&block.table),
                    rows => page.folded(&units::counted(rows, "counter"), |page| page.table(&block.table)),
                }
            });
        }
        self.left_out(kernels.len(), "more name");
        Ok(())
    }

    fn recording(&mut self, arguments: ArgumentPolicy) {
        let trace = self.trace;
        self.page.section("Recording");
        let mut warnings = trace.warning_texts();
        if warnings.len() > MAX_WARNINGS {
            let more = warnings.drain(MAX_WARNINGS..).count();
            warnings.push(format!("And {}", units::counted(more, "more warning")));
        }
        self.page.warnings(&warnings);
        self.page.side_by_side(|page| {
            for (id, source) in (0..).map(SourceId).zip(&trace.sources).take(MAX_ITEMS) {
                let profiler = [("Profiler".to_owned(), source.profiler.clone())];
                page.group(|page| {
                    page.heading(&source.file_name());
                    page.facts(&[&profiler[..], &trace.facts_of(id, arguments)].concat());
                });
            }
            for device in trace.devices.iter().take(MAX_ITEMS) {
                let facts = [
                    ("Compute capability", device.compute_capability.map(|(major, minor)| format!("{major}.{minor}"))),
                    ("Multiprocessors", device.multiprocessors.map(|count| count.to_string())),
                    ("Clock", device.clock_hertz.map(|hertz| units::Unit::Hertz.format(hertz as f64))),
                    ("Memory", device.memory_bytes.map(|bytes| units::bytes(bytes as f64))),
                ];
                let facts: Vec<_> = facts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect();
                if !facts.is_empty() {
                    page.group(|page| {
                        page.heading(&device.label());
                        page.facts(&facts);
                    });
                }
            }
        });
        self.left_out(trace.sources.len(), "more file");
    }
}
