//! What nvprof prints, as text or CSV: summaries, traces, metrics, events and samples, amid the program's output.
//!
//! Text tables are first rewritten as CSV, line for line, so that each kind of table has one reader.

mod aligned;
mod counters;
mod outline;
mod summary;
mod timeline;
mod values;

use foldhash::HashMap;

use crate::import::error::{Cause, Result};
use crate::import::io::input::Input;
use crate::import::io::named_recording;
use crate::import::parse::delimited::{self, Table};
use crate::model::{ArgumentFilter, Builder, CommandLine, DeviceId, DiagnosticId, Kind, SubjectId, Total};
pub use outline::signatures;
use outline::{Run, Section, Shape};
use values::Rows;

pub fn is_log(input: &Input) -> bool {
    const OPENINGS: [&str; 4] = ["NVPROF is profiling", "Profiling result", "CPU profiling result", "PC SAMPLING"];
    input.head_text().lines().any(|line| match outline::remark(line) {
        Some((_, remark)) => OPENINGS.iter().any(|opening| remark.starts_with(opening)),
        None => Shape::of_line(line).or_else(|| aligned::shape(line)).is_some_and(Shape::is_telling),
    })
}

pub fn read(input: &Input, builder: &mut Builder) -> Result<()> {
    let printed = input.text()?;
    let csv = aligned::to_csv(&printed, builder)?;
    let mut runs = outline::runs(&csv);
    let chosen =
        named_recording::choose(input, (1..=runs.len()).map(|number| format!("Run {number}")).collect(), builder)?;
    let run = runs.swap_remove(chosen);
    if run.sections.is_empty() && !run.is_empty_result {
        let why = run.problems.iter().find(|problem| problem.starts_with("Error"));
        let why = why.map(|error| format!(". nvprof says \"{}\"", argument_filter(&run).apply(error)));
        let why =
            why.or_else(|| Some(format!(": {}", delimited::incomplete_table(&csv, signatures())?))).unwrap_or_default();
        return Err(Cause::Damaged(format!("this log of nvprof's holds no table of results{why}")));
    }
    describe(&run, builder);
    let mut log = Log::default();
    for section in &run.sections {
        input.progress.check()?;
        log.read_section(&csv, section, builder)?;
    }
    super::counters::derive_quantities(&mut builder.counters);
    // A summary beside a trace would count the same work twice.
    for total in log.totals.into_iter().filter(|total| !log.traced.contains(&total.kind)) {
        builder.push_total(total);
    }
    Ok(())
}

fn describe(run: &Run<'_>, builder: &mut Builder) {
    builder.source.profiler = "nvprof".to_owned();
    for &(pid, command) in &run.commands {
        let process = builder.process(pid);
        builder.set_command(process, CommandLine::parse(command));
    }
    if let Some(program) = builder.source.command.as_ref().and_then(CommandLine::program) {
        builder.source.properties.push(("Program".to_owned(), program.to_owned()));
    }
    let filter = argument_filter(run);
    for problem in &run.problems {
        let problem = filter.apply(problem.trim_start_matches("Warning: "));
        builder.warn(DiagnosticId::ProfilerMessage, &format!("nvprof says: {problem}"));
    }
    builder.warn_many(DiagnosticId::UnreadData, "A table with unknown columns was left out", run.unknown_tables, None);
    if run.has_system_table {
        builder.warn(DiagnosticId::UnreadData, "The table of clocks, power and temperature was not read");
    }
    if let Some(count) = run.cpu_page_faults {
        let name = builder.name("CPU page fault");
        builder.push_total(summary::bare_total(Kind::PageFault, name, count));
    }
}

fn argument_filter(run: &Run<'_>) -> ArgumentFilter {
    ArgumentFilter::of(run.commands.iter().map(|(_, line)| CommandLine::parse(line)))
}

/// What the tables of one run share.
#[derive(Default)]
struct Log {
    totals: Vec<Total>,
    /// The kinds of which there are events.
    traced: Vec<Kind>,
    /// The numbers given to GPUs whose own was cut off with the end of their name.
    unnumbered: HashMap<String, u64>,
    /// The row of counters of each process, GPU and kernel.
    kernels: HashMap<(u64, String, String), SubjectId>,
}

impl Log {
    fn read_section(&mut self, csv: &str, section: &Section<'_>, builder: &mut Builder) -> Result<()> {
        let Some(table) = Table::find_in(csv, section.bytes.clone(), section.shape.columns()) else { return Ok(()) };
        table.check_width()?;
        let rows = Rows::new(&table, section.pid);
        if let Some(device) = section.device {
            self.device(device, builder);
        }
        match section.shape {
            Shape::Summary => summary::read(self, &rows, section.topic, builder),
            Shape::UnifiedMemory => summary::read_unified_memory(self, &rows, builder),
            Shape::Trace => timeline::read(self, &rows, builder),
            Shape::KernelCounters => counters::read_by_kernel(self, &rows, builder),
            Shape::LaunchCounters => counters::read_by_launch(self, &rows, builder),
            Shape::GpuSamples => counters::read_gpu_samples(&rows, section.line_above, builder),
            Shape::CpuSamples => counters::read_cpu_samples(&rows, builder),
        }
    }

    /// The number and id of the GPU that is printed as `Tesla T4 (0)`.
    fn device(&mut self, printed: &str, builder: &mut Builder) -> (u64, DeviceId) {
        let numbered = printed.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
        let (name, number) =
            numbered.and_then(|(name, number)| Some((name, number.parse().ok()?))).unwrap_or_else(|| {
                let next = self.unnumbered.len() as u64;
                (
                    printed.split(" (").next().unwrap_or(printed),
                    *self.unnumbered.entry(printed.to_owned()).or_insert(next),
                )
            });
        let id = builder.device(number);
        let device = builder.device_mut(id);
        if device.name.is_none() && !name.is_empty() {
            device.name = Some(name.to_owned());
        }
        (number, id)
    }
}
