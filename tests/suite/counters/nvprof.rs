//! nvprof's metrics, events and samples.

use std::collections::BTreeMap;

use warpglass::analysis::kernels::hot_lines::{self, HotLines};
use warpglass::analysis::kernels::measured::by_name;
use warpglass::model::{Quantity, Stall};

use super::{assert_near, launches, measured, vendor_rows};
use crate::corpus;
use crate::support::answers::check_counters;
use crate::support::{json, load};

#[test]
#[ignore = "needs the corpus in ../shared"]
fn spot_values_are_right() {
    check_counters("nvprof");
}

/// A cell such as `74.8GB/s`, `12.5%` or `Low (1)` in base units, and how much its printing may have rounded off.
fn printed(cell: &str) -> (f64, f64) {
    if let Some((_, level)) = cell.split_once('(') {
        return (level.trim_end_matches(')').parse().unwrap(), 0.0);
    }
    let units = [("GB/s", 1 << 30), ("MB/s", 1 << 20), ("KB/s", 1 << 10), ("B/s", 1), ("%", 1), ("", 1)];
    let (digits, factor) = units.into_iter().find_map(|(unit, it)| Some((cell.strip_suffix(unit)?, it))).unwrap();
    let (mantissa, exponent) = digits.split_once('e').map_or((digits, 0), |(a, b)| (a, b.parse().unwrap()));
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
    (digits.parse::<f64>().unwrap() * f64::from(factor), 10f64.powi(exponent - places) * f64::from(factor))
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn every_metric_and_event_equals_nvprofs() {
    let folder = corpus!("public/nvprof");
    for (file, tables) in [
        ("maxwell-analysis.nvprof", &["metrics"][..]),
        ("mxnet-analysis.nvprof", &["metrics"]),
        ("v100-analysis.nvprof", &["metrics"]),
        ("session-with-counters.nvvp", &["metrics"]),
        ("pascal-events-metrics.nvvp", &["metrics", "events"]),
    ] {
        let trace = load(&folder.join(file));
        let kernels = by_name(&trace, trace.counters.subject_ids());
        let stem = file.split('.').next().unwrap();
        let mut compared = 0;
        for table in tables {
            let is_event = *table == "events";
            let rows = vendor_rows(&folder.join(format!("vendor-output/{stem}.{table}.csv")));
            let at = |title| rows[0].iter().position(|cell| cell == title).unwrap();
            for row in &rows[1..] {
                // nvprof's demangler spells parameters in its own way.
                let function = row[1].split(['(', '<']).next().unwrap();
                let is_it = |name: &str| name.split(['(', '<']).next() == Some(function);
                let subjects = kernels.iter().find(|ids| is_it(&trace[trace.counters[ids[0]].name])).unwrap();
                assert_eq!(subjects.len().to_string(), row[2]);
                let name = row[3].split(' ').next().unwrap();
                // One event has the name of a metric, and is read after it.
                let mut namesakes = trace.counters.columns.iter().filter(|column| column.counter.name == name);
                let column = if is_event { namesakes.next_back() } else { namesakes.next() }.unwrap();
                let pairs: Vec<(f64, &str)> = if row[3].contains("instances") {
                    let mean = |index: usize| {
                        subjects.iter().map(|&id| column.instances(id)[index].1).sum::<f64>() / subjects.len() as f64
                    };
                    row[at("Avg")].split(',').enumerate().map(|(index, cell)| (mean(index), cell)).collect()
                } else {
                    let spread = measured(&trace, subjects).spread(column).unwrap();
                    vec![(spread.min, &row[at("Min")]), (spread.max, &row[at("Max")])]
                };
                for (got, cell) in pairs {
                    let (wanted, slack) = printed(cell);
                    assert!((got - wanted).abs() <= slack, "{file}: {name} of {function} is {got}, not {cell}");
                }
                compared += 1;
            }
        }
        assert_eq!(compared, kernels.len() * trace.counters.columns.len(), "{file}");
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn mxnet_shows_visual_profilers_figures() {
    let trace = load(&corpus!("public/nvprof/mxnet-analysis.nvprof"));
    let subjects = launches(&trace, "forward_kernel");
    let kernel = measured(&trace, &subjects);
    assert_eq!(kernel.theoretical_occupancy(), Some(100.0));
    assert_eq!(kernel.occupancy().unwrap().blocks(), 8);
    assert_near(kernel.quantity(Quantity::AchievedOccupancy), 90.3, 0.05);
    assert_near(kernel.quantity(Quantity::Stall(Stall::NotSelected)), 32.79, 0.005);
    let lines = HotLines::of(kernel);
    assert_eq!(lines.total.samples, 20_194);
    let line = lines.lines.iter().find(|line| line.line == Some(39) && line.file.ends_with("new-forward.cuh")).unwrap();
    assert_eq!((line.divergent_branches, line.branches), (39_600, 240_000));
    assert_eq!(hot_lines::divergence(line), Some(0.165));
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn unknown_ids_show_as_numbers_and_code_without_lines_by_instruction() {
    let trace = load(&corpus!("public/nvprof/fermi-analysis.nvprof"));
    let column = &trace.counters[trace.counters.find("metric 12582915").unwrap()];
    assert_eq!(column.value(trace.counters.subject_ids().next().unwrap()), Some(444.0));
    assert!(column.counter.caveat.is_some());
    let lines = HotLines::of(measured(&trace, &trace.counters.subject_ids().collect::<Vec<_>>())).lines;
    assert!(!lines.is_empty() && lines.iter().all(|line| line.line.is_none() && !line.file.is_empty()));
}

#[test]
fn doubtful_values_carry_their_caveat_and_sums_of_instances_are_no_rows() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("flags.nvprof");
    let sql = "CREATE TABLE StringTable(_id_, value); INSERT INTO StringTable VALUES (1, '_Z4stepv');
        CREATE TABLE K_KERNEL(correlationId, name, start, end); INSERT INTO K_KERNEL VALUES (7, 1, 100, 350);
        CREATE TABLE K_METRIC(correlationId, id, value, flags);
        INSERT INTO K_METRIC VALUES (7, 1001, x'0000000000004940', 1), (7, 1002, x'0000000000004940', 2), (8, 1002, 0, 0);
        CREATE TABLE K_EVENT(correlationId, id, value); INSERT INTO K_EVENT VALUES (7, 2082, 30);
        CREATE TABLE K_EVENT_INSTANCE(correlationId, id, instance, value);
        INSERT INTO K_EVENT_INSTANCE VALUES (7, 2082, 0, 10), (7, 2082, 1, 20);";
    rusqlite::Connection::open(&path).unwrap().execute_batch(&sql.replace("K_", "CUPTI_ACTIVITY_KIND_")).unwrap();
    let table = json(&[&"counters", &path]);
    let rows = table["rows"].as_array().unwrap().iter();
    let got: BTreeMap<_, _> = rows
        .inspect(|row| assert_eq!(row["subject"], "step()"))
        .map(|row| {
            (
                (row["counter"].as_str().unwrap(), row["unit_index"].as_u64()),
                (row["value"].as_f64(), row["caveat"].as_str()),
            )
        })
        .collect();
    let wanted = BTreeMap::from([
        (("l1_cache_global_hit_rate", None), (Some(50.0), Some("The counter overflowed"))),
        (("branch_efficiency", None), (None, Some("The profiler marked the value as invalid"))),
        (("tex0_cache_sector_queries", Some(0)), (Some(10.0), None)),
        (("tex0_cache_sector_queries", Some(1)), (Some(20.0), None)),
    ]);
    assert_eq!(got, wanted);
    assert!(table["warnings"][0].as_str().unwrap().contains("belongs to no recorded launch"));
}
