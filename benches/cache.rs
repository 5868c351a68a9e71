//! Opening through the cache: empty, warm, and for runs that outgrow memory.

use std::path::Path;

use rusqlite::Connection;

use crate::process::{self, Cost, Words, measure, measure_twice};
use crate::{Line, frames, inputs, outcome};

const SOURCE: &str = "concurrent-kernels.prof";

fn seconds(cost: Cost) -> String {
    format!("{:.2} s", cost.seconds)
}

fn memory(work: &str, cost: Cost, millions: f64) -> Line {
    let allowed = 64.0 * millions + 50.0;
    let verdict = outcome(&format!("target {allowed:.0} MB"), cost.peak_megabytes <= allowed);
    [
        format!("{work}: peak memory"),
        format!("{:.0} MB", cost.peak_megabytes),
        "64 B an event + 50 MB".to_owned(),
        verdict,
    ]
}

/// A line for work that may take `allowed` times as long as what it is held against.
pub fn at_most(work: &str, cost: Cost, (what, beside): (&str, Cost), allowed: f64) -> Line {
    let ratio = cost.seconds / beside.seconds;
    let verdict = outcome(&format!("{ratio:.1}× its time, target {allowed}×"), ratio <= allowed);
    [work.to_owned(), seconds(cost), format!("{what} {}", seconds(beside)), verdict]
}

fn faster(work: &str, cost: Cost, (what, beside): (&str, Cost), wanted: f64) -> Line {
    let ratio = beside.seconds / cost.seconds;
    let verdict = outcome(&format!("{ratio:.1}× faster, target {wanted}×"), ratio >= wanted);
    [work.to_owned(), seconds(cost), format!("{what} {}", seconds(beside)), verdict]
}

/// Every command starts with the cache empty.
pub fn first_open() -> Vec<Line> {
    let files = inputs::five_million_events().into_iter().filter_map(|(what, file)| Some((what, file?)));
    files.flat_map(|(what, file)| first_open_of(what, &file)).collect()
}

fn first_open_of(what: &str, file: &Path) -> Vec<Line> {
    let name = file.file_name().unwrap().to_str().unwrap();
    // One file named twice would come from the cache the second time.
    let twin = inputs::made(&format!("twin-{name}"), |path| _ = std::fs::copy(file, path).unwrap());
    let compare = process::warpglass(&["compare", twin.to_str().unwrap()], file);
    let mut commands = vec![process::summary(file), process::warpglass(&["findings"], file), compare];
    if name.ends_with(SOURCE) && process::is_on_path("nvprof") {
        commands.push(process::words("nvprof", &["--log-file", "/dev/null", "-i"], file));
    }
    // A virtual machine's host takes back memory that has been free for seconds, and the first to want it pays. So each
    // command runs twice in a row, and the second run counts.
    let twice: Vec<Words> = commands.into_iter().flat_map(|command| [command.clone(), command]).collect();
    let costs: Vec<Cost> = measure(&twice, 7).into_iter().skip(1).step_by(2).collect();
    let [opening, findings, compare] =
        ["first open, to the summary", "findings", "compare of two such runs"].map(|work| format!("{what}: {work}"));
    let (alone, summary) = ([opening.clone(), seconds(costs[0]), String::new(), String::new()], ("summary", costs[0]));
    vec![
        costs.get(3).map_or(alone, |&nvprof| faster(&opening, costs[0], ("nvprof -i", nvprof), 10.0)),
        memory(&opening, costs[0], 5.0),
        at_most(&findings, costs[1], summary, 1.4),
        memory(&findings, costs[1], 5.0),
        at_most(&compare, costs[2], summary, 2.6),
        memory(&compare, costs[2], 10.0),
    ]
}

pub fn second_open() -> Vec<Line> {
    let Some(file) = inputs::inflated(SOURCE, 20) else { return Vec::new() };
    let line = |(what, command): (&str, Words)| {
        let [first, second] = measure_twice(&command, 3);
        faster(&format!("Second open of 20M events, to {what}"), second, ("the first", first), 8.0)
    };
    let (findings, timeline) = (process::warpglass(&["findings"], &file), process::task("first-frame", &file));
    [("the summary", process::summary(&file)), ("the findings", findings), ("a drawn timeline", timeline)]
        .map(line)
        .into()
}

/// The count and the time of the kernels of an inflated file, from its source and its number of copies.
fn kernel_totals(file: &Path) -> [i64; 2] {
    const TABLE: &str = "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL";
    let ask = |file: &Path, what: &str| -> i64 {
        let database = Connection::open_with_flags(file, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
        database.query_row(&format!("SELECT {what} FROM {TABLE}"), [], |row| row.get(0)).unwrap()
    };
    let source = inputs::shared(&format!("corpus/public/nvprof/{SOURCE}")).unwrap();
    let count = ask(file, "max(rowid)");
    [count, count / ask(&source, "count(*)") * ask(&source, "sum(`end` - start)")]
}

/// The heap is capped by `ulimit -d`, which does not count mapped files. The large input does not fit in memory beside its run,
/// so both come from the disk.
pub fn beyond_memory() -> Vec<Line> {
    let [Some(small), Some(large)] = [20, 200].map(|millions| inputs::inflated(SOURCE, millions)) else {
        return Vec::new();
    };
    let measure = |(file, cap): (&Path, u64)| {
        let capped = |command| process::with_heap_cap(cap, command);
        process::drop_from_memory(file);
        let (summary, totals) = process::cold(&capped(process::warpglass(&["summary", "--json"], file)));
        let (findings, _) = process::warm(&capped(process::warpglass(&["findings"], file)));
        process::drop_from_memory(file);
        let (whole, frames) = process::cold(&capped(process::task("frames", file)));
        let (seconds, frames): (f64, Vec<f64>) = serde_json::from_str(&frames).unwrap();
        ([summary, findings, Cost { seconds, ..whole }], totals, frames)
    };
    let [(small_costs, ..), (costs, summary, frames)] = [(&*small, 400), (&*large, 2000)].map(measure);
    let line = |(at, what): (usize, &str)| {
        at_most(&format!("200M events in 2 GB of heap: {what}"), costs[at], ("20M in 400 MB", small_costs[at]), 12.0)
    };
    let works = ["first open, to the summary", "then the findings", "first open, to a drawn timeline"];
    let mut lines: Vec<Line> = works.into_iter().enumerate().map(line).collect();
    let kernels = &serde_json::from_str::<serde_json::Value>(&summary).unwrap()["totals"]["kernel"];
    let (ours, right) = (["count", "total_ns"].map(|key| kernels[key].as_i64().unwrap()), kernel_totals(&large));
    let text = |[count, time]: [i64; 2]| format!("{count} in {time} ns");
    let verdict = outcome("equal", ours == right);
    lines.push(["200M events: the kernels' totals".to_owned(), text(ours), format!("SQL {}", text(right)), verdict]);
    lines.push(frames::line("200M events in 2 GB of heap", 4.0, &frames));
    lines
}
