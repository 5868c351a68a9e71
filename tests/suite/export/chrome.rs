//! Chrome JSON: as a viewer needs it, and read back.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use warpglass::model::{Detail, EventId, Kind, Site, Trace};

use super::{export, exported, try_export};
use crate::corpus;
use crate::databases;
use crate::support::window::sample;
use crate::support::written::folder;
use crate::support::{json, load};

/// Three kernels that overlap on one stream, the first two from one call, at times beyond a double's digits.
const OVERLAPPING: &str = "INSERT INTO StringIds VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'cudaGraphLaunch');
    CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, end, nameId, correlationId, globalTid);
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1700000000000000001, 1700000000000000100, 4, 7, 16777217);
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL(start, end, shortName, correlationId, globalPid) VALUES
        (1700000000000001002, 1700000000000005003, 1, 7, 16777216),
        (1700000000000002000, 1700000000000003000, 2, 7, 16777216),
        (1700000000000004000, 1700000000000009001, 3, 0, 16777216);";

fn slices(text: &str) -> Vec<Value> {
    let document: Value = serde_json::from_str(text).unwrap();
    document["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X").cloned().collect()
}

/// On no row do two slices overlap, unless it is a thread's and one holds the other.
fn check_nesting(slices: &[Value]) {
    let mut rows = BTreeMap::<(u64, u64), Vec<(i64, i64, bool)>>::new();
    for slice in slices {
        let [start, length] = ["ts", "dur"].map(|key| (slice[key].as_f64().unwrap() * 1000.0).round() as i64);
        let row = rows.entry((slice["pid"].as_u64().unwrap(), slice["tid"].as_u64().unwrap())).or_default();
        row.push((start, start + length, slice["args"]["device"].is_null()));
    }
    for (row, mut spans) in rows {
        spans.retain(|span| span.1 > span.0);
        spans.sort_by_key(|span| (span.0, -span.1));
        let mut open: Vec<i64> = Vec::new();
        for (start, end, may_nest) in spans {
            open.retain(|&end| end > start);
            assert!(open.last().is_none_or(|&outer| may_nest && end <= outer), "row {row:?} at {start} ns");
            open.push(end);
        }
    }
}

#[test]
fn kernels_that_overlap_get_rows_of_their_own_and_keep_their_stream_and_call() {
    let folder = tempfile::tempdir().unwrap();
    let (input, out) = (databases::export(folder.path(), OVERLAPPING), folder.path().join("out.json"));
    export(&input, "chrome", &out, &[]);
    let text = std::fs::read_to_string(&out).unwrap();
    assert!(text.contains(r#""ts":1.001,"dur":4.001,"name":"a""#), "{text}");
    let slices = slices(&text);
    check_nesting(&slices);
    assert_eq!((&slices[0]["flow_out"], &slices[1]["flow_in"]), (&true.into(), &true.into()));
    assert!(
        slices[1..3].iter().all(|kernel| kernel["bind_id"] == slices[0]["bind_id"]) && slices[3]["bind_id"].is_null()
    );

    let back = load(&out);
    assert_eq!((back.origin.0, back.warning_texts()), (1_700_000_000_000_000_001, vec![]));
    let times: Vec<_> = back.events().map(|event| (event.start.0, event.duration.0)).collect();
    assert_eq!(times, [(0, 99), (1001, 4001), (1999, 1000), (3999, 5001)]);
    assert!(
        back.events()
            .skip(1)
            .all(|event| event.kind == Kind::Kernel && event.place == back[EventId::from_index(1)].place)
    );
    assert_eq!(back.effects(back.iter().next().unwrap().0).len(), 2);
}

#[test]
fn a_part_is_cut_at_its_edges() {
    let folder = tempfile::tempdir().unwrap();
    let text = exported(&databases::export(folder.path(), OVERLAPPING), "chrome", &["--from", "3us", "--to", "4.5us"]);
    let slices = slices(&text);
    let spans: Vec<_> =
        slices.iter().map(|slice| format!("{} {} {}", slice["name"], slice["ts"], slice["dur"])).collect();
    assert_eq!(spans, [r#""a" 3.0 1.5"#, r#""c" 3.999 0.501"#]);
    assert_eq!(slices[0]["args"]["uncut duration (ns)"], 4001);
    assert!(!text.contains("flow_in"), "its call lies outside");
}

#[test]
fn an_event_at_zero_survives_a_long_pause_after_it() {
    let folder = tempfile::tempdir().unwrap();
    let kernels = "INSERT INTO StringIds VALUES (1, 'k');
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL(start, end, shortName) VALUES (5, 10, 1), (900000000000, 900000000007, 1);";
    check_round_trip(&databases::export(folder.path(), kernels));
}

/// Each event with all that an export keeps of it, sorted.
fn essence(trace: &Trace) -> Vec<String> {
    let describe = |event: &warpglass::model::Event| {
        let detail = Some(trace[event.detail]).filter(|it| matches!(it, Detail::Transfer(_) | Detail::Failed { .. }));
        let launch = trace.launch(event).copied().unwrap_or_default();
        let stream = if let Site::Stream(_, stream) = trace[event.place].site { Some(stream) } else { None };
        let call = trace.cause(event).map(|call| trace[call].span());
        format!("{:?}", (event.span(), event.kind, &trace[event.name], detail, launch, stream, call))
    };
    let mut events: Vec<String> = trace.events().map(describe).collect();
    events.sort();
    events
}

fn check_round_trip(input: &Path) {
    let out = tempfile::NamedTempFile::new().unwrap();
    export(input, "chrome", out.path(), &[]);
    check_nesting(&slices(&std::fs::read_to_string(out.path()).unwrap()));
    let (original, back) = (load(input), load(out.path()));
    assert_eq!((back.len(), back.warning_texts()), (original.len(), vec![]), "{}", input.display());
    let differing = essence(&original).into_iter().zip(essence(&back)).find(|(a, b)| a != b);
    assert_eq!(differing, None, "{}", input.display());
}

#[test]
fn a_sample_reads_back_whole_and_in_part() {
    let (input, out) = (sample("heat-before"), tempfile::NamedTempFile::new().unwrap());
    check_round_trip(&input);
    let middle = load(&input).events().filter(|event| event.kind == Kind::Kernel).nth(100).unwrap().start.0;
    let [from, to] = [middle + 1, middle + 5_000_000].map(|time| format!("{time}ns"));
    export(&input, "chrome", out.path(), &["--from", &from, "--to", &to]);
    let wanted = json(&[&"summary", &input, &"--from", &from, &"--to", &to]);
    assert!(wanted["totals"]["kernel"]["count"].as_u64() > Some(1));
    assert_eq!(json(&[&"summary", &out.path()])["totals"], wanted["totals"]);
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn each_profilers_run_reads_back() {
    for name in [
        "recorded/features/node_level_um.sqlite",
        "recorded/features/graph_level.sqlite",
        "recorded/torch/ddp_rank0.pt.trace.json.gz",
        "recorded/jax/mlp.trace.json.gz",
        "public/nvprof/concurrent-kernels.prof",
        "public/rocprof/v3-rocpd-mi300x.db",
        "public/amd-app-profiler/barts-kv1.atp",
        "quirks/overlap-same-stream.json",
    ] {
        check_round_trip(&corpus!(name));
    }
}

#[test]
fn ranks_keep_their_numbers_whatever_their_pids() {
    let file = |rank: u32| {
        let (pid, length) = (90 - rank, 10 + rank);
        let call = serde_json::json!({"ph": "X", "cat": "cuda_runtime", "name": "launch", "pid": pid, "tid": 1, "ts": 1, "dur": 1, "args": {"correlation": 1}});
        let kernel = serde_json::json!({"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "tid": 7, "ts": 3, "dur": length, "args": {"correlation": 1}});
        serde_json::json!({"schemaVersion": 1, "distributedInfo": {"rank": rank}, "traceEvents": [call, kernel]})
            .to_string()
    };
    let folder = folder(&[("job/a", &file(1)), ("job/b", &file(0))]);
    let out = folder.path().join("job.json");
    export(&folder.path().join("job"), "chrome", &out, &[]);
    let ranks = &json(&[&"ranks", &out])["ranks"];
    assert_eq!([&ranks[0]["compute_ns"], &ranks[1]["compute_ns"]], [10_000, 11_000]);
}

#[test]
fn a_file_without_start_times_is_refused() {
    let folder = folder(&[("perf.csv", "1000,,cycles,5,100.00,,\n2000,,instructions,5,100.00,,\n")]);
    let out = folder.path().join("out.json");
    let output = try_export(&folder.path().join("perf.csv"), "chrome", &out, &[]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("perf.csv: it has no events with start times"));
    assert_eq!((output.status.code(), out.exists()), (Some(2), false));
}
