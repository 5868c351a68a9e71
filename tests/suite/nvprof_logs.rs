//! What nvprof prints, and its binary profile. Values are as the files print them, or as the databases that they
//! were printed from hold them.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;
use warpglass::base::Nanos;
use warpglass::model::{EventId, Kind, Trace};

use crate::corpus;
use crate::support::{json, load, try_load};

fn summary_row(path: &Path, name: &str) -> Value {
    let summary = json(&[&"summary", &path]);
    let row = summary["rows"].as_array().unwrap().iter().find(|row| row["name"] == name);
    row.map_or(Value::Null, |row| json!([row["kind"], row["count"], row["total_ns"], row["max_ns"]]))
}

fn values(trace: &Trace, counter: &str) -> Vec<f64> {
    trace.counters.subject_ids().filter_map(|subject| trace.counters.row(subject).get(counter)).collect()
}

fn load_text(text: &str) -> Result<Trace, String> {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("log"), text).unwrap();
    try_load(&[&folder.path().join("log")]).map_err(|error| error.to_string())
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn summaries_have_the_values_that_they_print() {
    let folder = corpus!("public/nvprof");
    for (file, name, wanted) in [
        ("text-summary.txt", "fill(void)", json!(["kernel", 400, 2_202_700, 6111])),
        ("text-summary.txt", "cuDeviceGetUuid", json!(["api", 1, 147, 147])),
        ("text-summary-old.csv", "Copy host to device", json!(["memcpy", 16, 209_922, 102_657])),
        ("text-summary-old.csv", "cudaMallocPitch", json!(["api", 2, 118_053_580, 118_051_677])),
        ("text-summary-unified.csv", "Memset", json!(["memset", 1, 1120, 1120])),
        ("text-summary-many-runs.txt#1", "cudaMallocManaged", json!(["api", 1, 159_250_000, 159_250_000])),
        ("text-summary-many-runs.txt#run4", "Migration host to device", json!(["migration", 36, 196_544, null])),
        ("text-summary-many-runs.txt", "Migration device to host", json!(["migration", 1, 124_256, null])),
        ("text-api-trace.txt", "cuDeviceGetPCIBusId", json!(["api", 1, 4187, 4187])),
    ] {
        assert_eq!(summary_row(&folder.join(file), name), wanted, "{file}");
    }
    assert!(json(&[&"summary", &folder.join("text-summary.txt")])["rows"][0]["median_ns"].is_null());
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn traces_have_the_rows_that_they_print() {
    let folder = corpus!("public/nvprof");
    let unified = load(&folder.join("text-gpu-trace-unified.txt"));
    let count = |kind| unified.events().filter(|event| event.kind == kind).count();
    assert_eq!((count(Kind::Migration), count(Kind::PageFault)), (24 + 29, 154 + 12 + 32));
    let trace = load(&folder.join("text-gpu-trace.csv"));
    let (copy, kernel) = (&trace[EventId::from_index(0)], &trace[EventId::from_index(2)]);
    assert_eq!((copy.duration, trace.transfer(copy).unwrap().bytes), (Nanos(172_374_877), Some(64 << 20)));
    assert_eq!((kernel.start, kernel.duration, kernel.correlation), (Nanos(172_408_000), Nanos(204_490), 1168));
    let launch = trace.launch(kernel).unwrap();
    assert_eq!((launch.grid, launch.block, launch.dynamic_shared_bytes), ([64, 1, 1], [256, 1, 1], Some(1024)));
    assert_eq!(trace.devices[0].name.as_deref(), Some("GeForce GTX 1080 Ti"));
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn counters_have_the_values_that_they_print() {
    let folder = corpus!("public/nvprof");
    for (file, counter, wanted) in [
        ("text-events.txt", "elapsed_cycles_sm", 75_451_292.0),
        ("text-events.txt", "tex_cache_hit_rate", 10.48),
        ("text-metrics.txt", "gld_throughput", 189.0 * 1024f64.powi(3)),
        ("text-metrics.txt", "alu_fu_utilization", 4.0),
        ("text-metrics.txt", "flop_count_sp", 2.5496e10),
        ("text-metrics.csv", "dram_read_throughput", 24.795532 * 1024f64.powi(2)),
        ("text-cpu-profile.txt", "Time", 654_990_000.0),
        ("vendor-output/pascal-events-metrics.events.csv", "tex0_cache_sector_queries", 5409.0),
        ("vendor-output/v100-analysis.pc-sampling.csv", "INST_FETCH", 2_985_144.0),
    ] {
        let found = values(&load(&folder.join(file)), counter);
        assert!(found.contains(&wanted), "{file}: {counter} is {found:?}");
    }
    let tree = load(&folder.join("text-cpu-profile.txt"));
    let parents = tree.counters.subjects.iter().map(|subject| subject.parent.map(|parent| parent.index()));
    assert_eq!(parents.take(5).collect::<Vec<_>>(), [None, Some(0), Some(1), None, Some(3)]);
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn printed_profiles_have_the_totals_of_the_profiles_themselves() {
    let folder = corpus!("public/nvprof");
    let mut compared = 0;
    for profile in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let stem = profile.file_stem().unwrap().to_str().unwrap();
        let (gpu, all) = (&["kernel", "memcpy", "memset"][..], &["kernel", "memcpy", "memset", "api"][..]);
        for (report, kinds) in [("summary", all), ("gpu-trace", gpu), ("per-gpu", gpu), ("api-trace", &["api"])] {
            let printed = folder.join(format!("vendor-output/{stem}.{report}.csv"));
            if printed.exists() && stem != "fermi-analysis" {
                let [ours, theirs] = [&profile, &printed].map(|path| json(&[&"summary", path])["totals"].clone());
                for (kind, field) in kinds.iter().flat_map(|kind| [(kind, "count"), (kind, "total_ns")]) {
                    assert_eq!(ours[kind][field], theirs[kind][field], "{stem}.{report}: {kind}.{field}");
                }
                compared += 1;
            }
        }
    }
    assert_eq!(compared, 14 + 11 + 1 + 3);
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn the_binary_profile_has_the_launches_that_nvprof_prints() {
    let folder = corpus!("public/nvprof");
    let [binary, printed] = ["session-cuda5.nvvp", "vendor-output/session-cuda5.gpu-trace.csv"].map(|name| {
        let trace = load(&folder.join(name));
        let work: Vec<_> = trace.events().filter(|event| event.kind.is_gpu_work()).collect();
        let facts = work.iter().map(|it| (it.start - work[0].start, it.duration, trace.launch(it).copied()));
        (facts.collect::<Vec<_>>(), trace.devices[0].name.clone())
    });
    assert_eq!(binary, printed);
    let trace = load(&folder.join("session-cuda5.nvvp"));
    for event in trace.events().filter(|event| event.kind == Kind::Kernel) {
        assert_eq!(&trace[trace[trace.cause(event).unwrap()].name], "cudaLaunch");
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn a_cut_binary_profile_keeps_its_whole_records() {
    let whole = std::fs::read(corpus!("public/nvprof/binary-cuda5.nvprof")).unwrap();
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("cut.nvprof");
    std::fs::write(&path, &whole[..whole.len() - 10]).unwrap();
    let trace = load(&path);
    assert_eq!(trace.events().filter(|event| event.kind == Kind::Api).count(), 81);
    assert!(trace.warning_texts()[0].contains("cut short"));
}

#[test]
fn ranks_form_one_run_and_repeats_do_not() {
    let start = |pid| format!("=={pid}== NVPROF is profiling process {pid}, command: ./solve\n");
    let result = |pid, time| {
        format!(
            "=={pid}== Profiling result:\n\
             Time(%)      Time     Calls       Avg       Min       Max  Name\n\
             100.00%  {time}         1  {time}  {time}  {time}  step(int)\nresidual  0.1\n"
        )
    };
    let total = |text: String| load_text(&text).unwrap().totals.iter().map(|row| row.total.0).sum::<i64>();
    assert_eq!(total([start(1), start(2), result(1, "1.0000us"), result(2, "2.0000us")].concat()), 3000);
    assert_eq!(total([start(1), result(1, "1.0000us"), start(2), result(2, "2.0000us")].concat()), 2000);
}

#[test]
fn a_joint_trace_links_launches_and_takes_units_from_their_row() {
    let trace = load_text(
        "======== Profiling result:\n\
         \x20  Start  Duration  Grid Size  Block Size        Device  Stream  Name\n\
         \x20     ms        us\n\
         1.000000  5.000000          -           -             -       -  cudaLaunch (scale(int) [9])\n\
         1.002000  7.500000    (4 2 1)    (64 1 1)  Tesla T4 (3)       7  scale(int) [9]\n",
    )
    .unwrap();
    let kernel = &trace[EventId::from_index(1)];
    assert_eq!((kernel.start, kernel.duration, &trace[kernel.name]), (Nanos(2000), Nanos(7500), "scale(int)"));
    assert_eq!((trace.launch(kernel).unwrap().grid, trace.devices[0].number), ([4, 2, 1], 3));
    assert_eq!(&trace[trace[trace.cause(kernel).unwrap()].name], "cudaLaunch");
}

#[test]
fn logs_without_results_or_units_are_refused() {
    let failed = load_text("======== Profiling result:\n======== Error: CUDA profiling error.\n").unwrap_err();
    assert!(failed.ends_with("nvprof says \"Error: CUDA profiling error.\""), "{failed}");
    let bare = load_text("Time(%),Time,Calls,Avg,Min,Max,Name\n100,5,1,5,5,5,k\n").unwrap_err();
    assert!(bare.contains("line 2: \"5\" in the column Time has no unit"), "{bare}");
}

#[test]
fn a_log_that_a_spreadsheet_saved_keeps_its_loose_lines() {
    let trace = load_text(
        "==7== Profiling result:;;\nTime(%);Zeit;Name\n100;5;k\n;;==7== API calls:\n\
         Name;Max;Min;Avg;Calls;Time;Time(%)\n;us;us;us;;us;%\ncudaFree;1,5;1;1,25;2;2,5;100\n\
         ;;\"Total CPU Page faults: 49\"\n",
    )
    .unwrap();
    let rows: Vec<_> = trace.totals.iter().map(|row| (row.kind, row.count, row.total.0)).collect();
    assert_eq!(rows, [(Kind::PageFault, 49, 0), (Kind::Api, 2, 2500)]);
    assert_eq!(
        trace.diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["A table with unknown columns was left out"]
    );
}
