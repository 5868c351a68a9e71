//! Compute Visual Profiler's projects and traces, and command-line profiler logs.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use warpglass::base::Nanos;
use warpglass::model::{Direction, EventId, Kind, Memory, Quantity, Timing};

use crate::corpus;
use crate::support::answers::{check_counters, check_totals};
use crate::support::window::Window;
use crate::support::{json, load, try_load};

fn write(folder: &TempDir, name: &str, text: &str) -> PathBuf {
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    path
}

fn more_values(corpus: &Path) -> serde_json::Map<String, Value> {
    serde_json::from_slice(&std::fs::read(corpus.join("more-values.json")).unwrap()).unwrap()
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn totals_and_counters_are_right() {
    check_totals("legacy");
    check_counters("legacy");
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn logs_have_their_further_values() {
    let corpus = corpus!("");
    let all = more_values(&corpus);
    let logs: Vec<_> = all.iter().filter(|(_, wanted)| wanted["warning_lines"].is_u64()).collect();
    assert_eq!(logs.len(), 9);
    for (name, wanted) in logs {
        let trace = load(&corpus.join(name));
        assert_eq!(json!(trace.devices[0].name), wanted["device"], "{name}");
        assert_eq!(json!(trace.len()), wanted["rows"], "{name}");
        let relayed = trace.diagnostics.iter().filter(|warning| warning.text.starts_with("The profiler warned"));
        assert_eq!(json!(relayed.count()), wanted["warning_lines"], "{name}");
        if let Some(last) = wanted["last_start_minus_first_ns"].as_i64() {
            assert_eq!(trace.events().next_back().unwrap().start, Nanos(last), "{name}");
        }
        if let Some(bytes) = wanted["copy_bytes"].as_u64() {
            assert_eq!(trace.events().filter_map(|event| trace.transfer(event)?.bytes).sum::<u64>(), bytes);
        }
        for (counter, sum) in wanted["counter_sums"].as_object().into_iter().flatten() {
            let values = trace.counters.subject_ids().filter_map(|subject| trace.counters.row(subject).get(counter));
            assert_eq!(Some(values.sum()), sum.as_f64(), "{name}: {counter}");
        }
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn api_traces_have_their_values() {
    let corpus = corpus!("");
    let all = more_values(&corpus);
    for name in ["public/computeprof/color2gray-apitrace.trc", "public/computeprof/geforce9600gt-apitrace.trc"] {
        let summary = json(&[&"summary", &corpus.join(name)]);
        for field in ["count", "total_ns"] {
            assert_eq!(summary["totals"]["api"][field], all[name]["api_calls"][field], "{name}");
        }
        assert_eq!(summary["rows"][0]["name"], all[name]["top_api"]["name"], "{name}");
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn a_project_opens_its_session_once() {
    let folder = corpus!("public/computeprof/geforce9600gt");
    for path in [folder.join("prof.cvp"), folder] {
        let trace = load(&path);
        assert_eq!((trace.sources.len(), trace.len()), (1, 958));
        let device = &trace.devices[0];
        assert_eq!((device.compute_capability, device.multiprocessors), (Some((1, 1)), Some(8)));
        assert!(trace.sources[0].properties.contains(&("Counter passes".to_owned(), "4".to_owned())));
        assert_eq!(trace.counters.columns.len(), 13 + 1, "the passes' counters, and occupancy");
    }
}

#[test]
fn a_projects_sessions_are_chosen_by_name_or_number() {
    let folder = TempDir::new().unwrap();
    let sessions = ["tiled", "tiled_2", "lost"].map(|name| format!("<session><name>{name}</name></session>")).concat();
    write(&folder, "mm.cvp", &format!("<!DOCTYPE cvp>\n<cvp version=\"2.1\">{sessions}</cvp>"));
    write(&folder, "mm_tiled_Context_0.csv", "method,gputime\nmultiply,10\n");
    write(&folder, "mm_tiled_Device_1_Context_1.csv", "# CUDA_DEVICE 1 Other\nmethod,gputime\nmultiply,5\n");
    write(&folder, "mm_tiled_2_Context_0.csv", "method,gputime\nmultiply,7\n");
    let total = |name: &str| json(&[&"summary", &folder.path().join(name)])["totals"]["kernel"]["total_ns"].clone();
    assert_eq!([total("mm.cvp#tiled"), total("mm.cvp#tiled_2"), total("mm.cvp#2")], [15_000, 7_000, 7_000]);
    let error = |name: &str| try_load(&[&folder.path().join(name)]).unwrap_err().to_string();
    assert!(error("mm.cvp#lost").contains("mm_lost_Context_0.csv"));
    assert!(error("mm.cvp#fast").contains("only tiled, tiled_2, lost"));
}

#[test]
fn unreliable_counters_carry_a_caveat_and_feed_no_quantity() {
    let folder = TempDir::new().unwrap();
    for (device, last, doubted) in [
        ("GeForce 8800 GT", "warp_serialize", &["warp_serialize"][..]),
        ("Tesla C2050", "inst_issued", &["divergent_branch", "inst_issued"]),
        ("Tesla C2050", "inst_executed", &["divergent_branch", "inst_executed"]),
        ("Tesla K40c", "inst_issued", &[]),
    ] {
        let log = format!("# CUDA_DEVICE 0 {device}\nmethod,gputime,branch,divergent_branch,{last}\nk,1,40,10,7\n");
        let path = write(&folder, "cuda_profile.log", &log);
        let table = json(&[&"counters", &path]);
        let rows = table["rows"].as_array().unwrap().iter().filter(|row| row["caveat"].is_string());
        assert_eq!(rows.map(|row| row["counter"].as_str().unwrap()).collect::<Vec<_>>(), doubted, "{device}");
        let counters = load(&path).counters;
        let divergence = counters.quantity(counters.subject_ids().next().unwrap(), Quantity::DivergentBranches);
        assert_eq!(divergence, (!doubted.contains(&"divergent_branch")).then_some(25.0), "{device}");
    }
}

#[test]
fn the_bracket_form_gives_shapes_and_transfers() {
    let log = "# CUDA_PROFILE_LOG_VERSION 2.0\n# CUDA_DEVICE 0 Tesla C2050\n\
        method,gputime,cputime,gridsizeX,gridsizeY,threadblocksizeX,threadblocksizeY,threadblocksizeZ\n\
        method=[ memcpyHtoDasync ] gputime=[ 3.200 ] memtransfersize=[ 4096 ] memtransferhostmemtype=[ 1 ] \n\
        method=[ memcpy_rows ] gputime=[ 1.001 ] gridsize=[ 64, 2 ] threadblocksize=[ 128, 1, 1 ] \n\
        method=[ memset32_post ] gputime=[ 2.000 ] occupancy=[ 0.500 ] \n";
    let folder = TempDir::new().unwrap();
    let trace = load(&write(&folder, "cuda_profile_0.log", log));
    assert_eq!(trace.timing, Timing::Untimed);
    let events: Vec<_> = trace.events().map(|event| (event.kind, event.duration.0)).collect();
    assert_eq!(events, [(Kind::Memcpy, 3200), (Kind::Kernel, 1001), (Kind::Memset, 2000)]);
    let (copy, launch) = (
        trace.transfer(&trace[EventId::from_index(0)]).unwrap(),
        trace.launch(&trace[EventId::from_index(1)]).unwrap(),
    );
    assert_eq!((copy.bytes, copy.direction, copy.from), (Some(4096), Direction::HostToDevice, Memory::Pinned));
    assert_eq!((launch.grid, launch.block), ([64, 2, 1], [128, 1, 1]));
}

#[test]
fn launches_with_host_times_queue_on_the_gpu() {
    let folder = TempDir::new().unwrap();
    let trace = load(&write(&folder, "log.csv", "timestamp,method,gputime\n100,a,50\n110,b,5\n200,c,1\n"));
    assert_eq!(trace.events().map(|event| event.start.0).collect::<Vec<_>>(), [0, 50_000, 100_000]);
    assert!(trace.diagnostics[0].text.starts_with("Start times are estimates"));
}

#[test]
fn the_window_compares_a_projects_sessions() {
    let folder = TempDir::new().unwrap();
    let sessions = ["naive", "tiled"].map(|name| format!("<session><name>{name}</name></session>")).concat();
    write(&folder, "mm_naive_Context_0.csv", "method,gputime\nmultiply,40\n");
    write(&folder, "mm_tiled_Context_0.csv", "method,gputime\nmultiply,10\n");
    let mut window = Window::opened(&write(&folder, "mm.cvp", &format!("<!DOCTYPE cvp>\n<cvp>{sessions}</cvp>")));
    window.click("Recording: tiled");
    window.click("Compare with naive");
    let documents = window.app().comparison().unwrap().documents().unwrap();
    assert_eq!(
        documents.map(|document| document.run.trace[EventId::from_index(0)].duration),
        [Nanos(40_000), Nanos(10_000)]
    );
}
