//! Finds a log's runs and the tables in each.
//!
//! nvprof's own remarks start with `==PID==`, or with `========` when it prints a saved profile.

use std::ops::Range;

use foldhash::HashSet;

use crate::import::parse::delimited::{self, HeaderSignature, SEPARATORS, same_name};

pub const CPU_PAGE_FAULTS: &str = "Total CPU Page faults:";

/// A kind of table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Summary,
    Trace,
    KernelCounters,
    LaunchCounters,
    UnifiedMemory,
    GpuSamples,
    CpuSamples,
}

impl Shape {
    /// In the order in which to try them.
    const ALL: [Self; 7] = [
        Self::Summary,
        Self::Trace,
        Self::KernelCounters,
        Self::LaunchCounters,
        Self::UnifiedMemory,
        Self::GpuSamples,
        Self::CpuSamples,
    ];

    /// The columns that tell it from the others.
    pub fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Summary => &["Time(%)", "Time", "Calls", "Avg", "Name"],
            Self::Trace => &["Start", "Duration", "Name"],
            Self::KernelCounters => &["Invocations", "Metric Name|Event Name", "Min", "Avg"],
            Self::LaunchCounters => &["Device", "Context", "Stream", "Kernel"],
            Self::UnifiedMemory => &["Count", "Avg Size", "Total Size", "Total Time"],
            Self::GpuSamples => &["PC", "INST_FETCH", "TOTAL"],
            Self::CpuSamples => &["Time(%)", "Time", "Name"],
        }
    }

    /// Whether such a header proves a file to be nvprof's even without its remarks.
    pub fn is_telling(self) -> bool {
        matches!(self, Self::Summary | Self::KernelCounters | Self::LaunchCounters)
    }

    pub fn of_names(names: &[impl AsRef<str>]) -> Option<Self> {
        let has = |aliases: &&str| aliases.split('|').any(|it| names.iter().any(|name| same_name(name.as_ref(), it)));
        let shape = Self::ALL.into_iter().find(|shape| shape.columns().iter().all(has));
        // A summary or a trace that has lost a column has all those of a simpler table.
        shape.filter(|shape| match shape {
            Self::CpuSamples => !has(&"Calls|Avg"),
            Self::LaunchCounters => !has(&"Invocations"),
            _ => true,
        })
    }

    /// The kind of table of which `line` is the header, as CSV.
    pub fn of_line(line: &str) -> Option<Self> {
        let mut separators = SEPARATORS.into_iter().filter(|separator| line.as_bytes().contains(separator));
        may_be_header(line)
            .then(|| separators.find_map(|separator| Self::of_names(&delimited::split(line, separator))))?
    }
}

pub fn signatures() -> impl Iterator<Item = HeaderSignature> {
    let usual = &["Max", "Registers Per Thread", "Throughput", "Correlation_ID"];
    Shape::ALL.into_iter().map(|shape| HeaderSignature { what: "a table of nvprof's", needed: shape.columns(), usual })
}

/// A quick test that spares most rows the comparison with every header.
pub fn may_be_header(line: &str) -> bool {
    let lower = line.to_ascii_lowercase();
    ["(%)", "duration", "invocations", "context", "avg", "fetch"].iter().any(|word| lower.contains(word))
}

/// What the rows of a summary without a `Type` column are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Topic<'a> {
    #[default]
    Gpu,
    Api,
    Directives,
    /// The range of this name, and a repeat of the work inside it.
    Range(&'a str),
}

pub struct Section<'a> {
    pub shape: Shape,
    /// From the header to the next header or heading.
    pub bytes: Range<usize>,
    pub pid: u64,
    pub topic: Topic<'a>,
    pub device: Option<&'a str>,
    pub line_above: &'a str,
}

/// Processes that were profiled at the same time, such as the ranks of a job.
#[derive(Default)]
pub struct Run<'a> {
    pub sections: Vec<Section<'a>>,
    pub commands: Vec<(u64, &'a str)>,
    pub problems: Vec<&'a str>,
    pub cpu_page_faults: Option<u64>,
    /// nvprof says that it saw nothing.
    pub is_empty_result: bool,
    /// It has a table of clocks, power and temperature.
    pub has_system_table: bool,
    /// Headers among the results that are of no known table.
    pub unknown_tables: u64,
    /// The processes whose results have begun.
    finished: HashSet<u64>,
}

/// The process, 0 if none is named, and the words of a line of nvprof's own.
pub fn remark(line: &str) -> Option<(u64, &str)> {
    let line = line.trim_matches([',', ';', '\t', ' ']).trim_start_matches('"');
    if let Some(words) = line.strip_prefix("========") {
        return words.starts_with(char::is_whitespace).then(|| (0, words.trim()));
    }
    let (pid, words) = line.strip_prefix("==")?.split_once("==")?;
    Some((pid.parse().ok()?, words.trim()))
}

/// There is always at least one.
pub fn runs(csv: &str) -> Vec<Run<'_>> {
    let mut outline = Outline::default();
    for (offset, line) in delimited::lines(csv) {
        let end = (offset + line.len() + 1).min(csv.len());
        if let Some((pid, words)) = remark(line) {
            outline.take_remark(pid, words);
        } else if let Some(shape) = Shape::of_line(line) {
            let Outline { pid, topic, line_above, .. } = outline;
            let device = outline.device.take();
            outline.run.sections.push(Section { shape, bytes: offset..end, pid, topic, device, line_above });
            outline.is_in_table = true;
        } else if line.starts_with("No kernels were profiled") || line.starts_with("No API activities") {
            outline.run.is_empty_result = true;
        } else if let Some(count) = cpu_page_faults(line) {
            outline.run.cpu_page_faults = Some(outline.run.cpu_page_faults.unwrap_or(0).saturating_add(count));
        } else if outline.is_in_table
            && let Some(section) = outline.run.sections.last_mut()
        {
            section.bytes.end = end;
        } else if !outline.run.finished.is_empty()
            && may_be_header(line)
            && ["Name", "Duration", "Calls"].iter().any(|word| line.contains(word))
        {
            outline.run.unknown_tables += 1;
        }
        outline.line_above = line;
    }
    outline.earlier.push(outline.run);
    outline.earlier
}

fn cpu_page_faults(line: &str) -> Option<u64> {
    let (_, rest) = line.split_once(CPU_PAGE_FAULTS)?;
    rest.trim_start().split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

#[derive(Default)]
struct Outline<'a> {
    earlier: Vec<Run<'a>>,
    run: Run<'a>,
    pid: u64,
    topic: Topic<'a>,
    device: Option<&'a str>,
    line_above: &'a str,
    is_in_table: bool,
}

impl<'a> Outline<'a> {
    fn take_remark(&mut self, pid: u64, words: &'a str) {
        let quoted = |word: &str| Some(words.strip_prefix(word)?.trim().trim_matches('"'));
        if words.starts_with("Warning") || words.starts_with("Error") {
            // Another process may print this in the middle of a table.
            return self.run.problems.push(words);
        }
        self.is_in_table = false;
        self.pid = pid;
        if let Some(command) =
            words.strip_prefix("NVPROF is profiling process").and_then(|it| it.split_once("command:"))
        {
            if !self.run.finished.is_empty() && self.run.finished.len() >= self.run.commands.len() {
                self.earlier.push(std::mem::take(&mut self.run));
            }
            self.run.commands.push((pid, command.1.trim().trim_end_matches('"')));
        } else if words.starts_with("Profiling result") {
            if self.run.finished.contains(&pid) {
                self.earlier.push(std::mem::take(&mut self.run));
            }
            self.run.finished.insert(pid);
            self.topic = Topic::Gpu;
        } else if words.starts_with("API calls") && !matches!(self.topic, Topic::Range(_)) {
            self.topic = Topic::Api;
        } else if words.starts_with("OpenACC") || words.starts_with("OpenMP") {
            self.topic = Topic::Directives;
        } else if words.starts_with("System profiling result") {
            self.run.has_system_table = true;
        } else if let Some(name) = quoted("Range ") {
            self.topic = Topic::Range(name);
        } else if let Some(name) = quoted("Device ") {
            self.device = Some(name);
        }
    }
}
