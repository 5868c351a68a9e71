//! A recording counts once, however often it is there.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use warpglass::model::{Kind, Trace};

use super::{RANK_0, RANK_1, Recorded, fixture, folder_of, gzip, kernels, messages, put};
use crate::corpus;
use crate::json::ranks::zipped;
use crate::support::written::total;
use crate::support::{load, try_load};

fn duplicates(trace: &Trace) -> Vec<String> {
    messages(trace, "duplicate-file")
}

#[test]
fn copies_and_links_count_once_and_are_named() {
    let folder = folder_of(&[("trace.json", RANK_0), ("a plain copy.json", RANK_0)]);
    let (folder, text) = (folder.path(), RANK_0.json());
    put(folder, "trace.json.gz", gzip(&text));
    put(folder, "t.zst", zstd::encode_all(text.as_bytes(), 1).unwrap());
    symlink("trace.json", folder.join("link")).unwrap();
    fs::hard_link(folder.join("trace.json"), folder.join("a hard link.json")).unwrap();
    let trace = load(folder);
    assert_eq!((kernels(&trace), trace.sources.len()), (20, 1));
    let mut found = duplicates(&trace);
    found.sort();
    let wanted = ["a hard link.json", "a plain copy.json", "link", "t.zst", "trace.json.gz"]
        .map(|name| format!("{name}: It holds the same recording as trace.json, which is counted once"));
    assert_eq!(found, wanted);
}

#[test]
fn a_file_counts_once_however_it_is_named() {
    let folder = folder_of(&[("job/a.json", RANK_0), ("job/b.json", RANK_1)]);
    let (job, a) = (folder.path().join("job"), folder.path().join("job/a.json"));
    let archive = put(folder.path(), "packed.zip", zipped(&[("a.json", RANK_0.json())]));
    let cases: [(&[&Path], u64, &str); 5] = [
        (&[&a, &a], 20, "a.json: It was given more than once"),
        (&[&job, &a], 40, "a.json: It was given more than once"),
        (&[&job, &job], 40, "a.json: It was given more than once"),
        (&[&a, &archive], 20, "packed.zip/a.json"),
        (&[&archive, &job], 40, "job/a.json"),
    ];
    for (paths, count, words) in cases {
        let trace = try_load(paths).unwrap();
        assert_eq!(kernels(&trace), count, "{paths:?}");
        assert!(duplicates(&trace)[0].contains(words), "{:?}", duplicates(&trace));
    }
    assert_eq!(kernels(&load(folder.path())), 40);
}

#[test]
fn files_that_differ_only_at_their_ends_both_count() {
    let padding = " ".repeat(1_200_000);
    let text = |last: u32| {
        let kernel =
            |duration| format!(r#"{{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":1,"dur":{duration}}}"#);
        format!(r#"{{"schemaVersion":1,"traceEvents":[{},{padding}{}]}}"#, kernel(1), kernel(last))
    };
    let folder = tempfile::tempdir().unwrap();
    put(folder.path(), "a.json", text(2));
    put(folder.path(), "b.json", text(3));
    put(folder.path(), "c.json.gz", gzip(text(4)));
    put(folder.path(), "d.json.gz", gzip(text(3)));
    let trace = load(folder.path());
    assert_eq!((total(&trace, Kind::Kernel), trace.sources.len()), ((6, 12_000), 3));
}

#[test]
fn ranks_with_equal_events_both_count() {
    let folder = folder_of(&[("a.json", RANK_0), ("b.json", Recorded { rank: Some(1), ..RANK_0 })]);
    assert_eq!(kernels(&load(folder.path())), 40);
}

#[test]
fn a_copy_that_was_reformatted_or_cut_short_counts_once() {
    let (folder, text) = (folder_of(&[("trace.json", RANK_0)]), RANK_0.json());
    put(folder.path(), "cut.json", &text[..text.len() / 2]);
    put(folder.path(), "wide.json", text.replace(',', ", "));
    let trace = load(folder.path());
    assert_eq!((kernels(&trace), duplicates(&trace).len()), (20, 2));
}

#[test]
fn tables_are_compared_as_whole_recordings() {
    let folder = tempfile::tempdir().unwrap();
    let table = |name: &str| String::from_utf8(fixture(&format!("rocprof-v3/run_{name}.csv"))).unwrap();
    for place in ["job", "job/backup", "other"] {
        for name in ["agent_info", "hip_api_trace", "kernel_trace"] {
            let text = if place == "other" { table(name).replace("190000", "191000") } else { table(name) };
            put(folder.path(), format!("{place}/run_{name}.csv"), text);
        }
    }
    put(folder.path(), "job/run_kernel_trace.csv.gz", gzip(table("kernel_trace")));
    put(folder.path(), "a/run_kernel_trace.csv", table("kernel_trace"));
    let trace = load(folder.path());
    assert_eq!((total(&trace, Kind::Kernel), duplicates(&trace).len()), ((4, 261_000), 3));
    // The other recording keeps the tables that it has in common with the first.
    let calls = total(&load(&folder.path().join("other")), Kind::Api).0;
    assert!(calls > 0 && total(&trace, Kind::Api).0 == 2 * calls);
}

#[test]
fn a_project_is_compared_with_its_side_files() {
    let folder = tempfile::tempdir().unwrap();
    let log = String::from_utf8(fixture("cvp/heat_first_Context_0.csv")).unwrap();
    for (place, log) in [("a", log.clone()), ("b", log.clone()), ("c", log.replace("120.25", "100.25"))] {
        put(folder.path(), format!("{place}/heat.cvp"), fixture("cvp/heat.cvp"));
        put(folder.path(), format!("{place}/heat_first_Context_0.csv"), log);
    }
    assert_eq!(duplicates(&load(&folder.path().join("a"))), [""; 0]);
    assert_eq!(total(&load(folder.path()), Kind::Kernel), (2, 220_500));
}

#[test]
fn a_database_wins_over_copies_that_lack_its_log() {
    let (live, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let path = put(live.path(), "run.sqlite", crate::remote::server::profile(3));
    let database = rusqlite::Connection::open(&path).unwrap();
    database.pragma_update(None, "journal_mode", "WAL").unwrap();
    let copy = |name: &str, endings: &[&str]| {
        for ending in endings {
            fs::copy(live.path().join(format!("run.sqlite{ending}")), folder.path().join(format!("{name}{ending}")))
                .unwrap();
        }
    };
    for (name, start) in [("b.sqlite", 9000), ("latest.sqlite", 19_000)] {
        let insert =
            format!("INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES ({start}, {start} + 600, 0, 7, {start}, 1, 1)");
        database.execute_batch(&insert).unwrap();
        copy(name, &["", "-wal"]);
    }
    copy("a.sqlite", &[""]);
    let trace = load(folder.path());
    assert_eq!((kernels(&trace), duplicates(&trace).len()), (5, 2));
    assert_eq!((trace.sources[0].file_name(), messages(&trace, "skipped-file")), ("latest.sqlite".to_owned(), vec![]));
}

#[test]
fn the_pages_of_one_ncu_report_count_once() {
    let raw = "ID,Process ID,Process Name,Kernel Name,gpu__time_duration.sum,dram__bytes.sum\n,,,,ns,byte\n\
               0,7,heat,relax,125152,64\n1,7,heat,scale,1134976,64\n";
    let details = "ID,Process ID,Process Name,Kernel Name,Section Name,Metric Name,Metric Unit,Metric Value,Rule Name,Rule Type,Rule Description\n\
                   0,7,heat,relax,Speed,Duration,us,125.15,,,\n0,7,heat,relax,Launch,,,,Grid,OPT,Few blocks.\n\
                   1,7,heat,scale,Speed,Duration,ms,1.13,,,\n";
    let folder = tempfile::tempdir().unwrap();
    put(folder.path(), "details.csv", details);
    put(folder.path(), "raw.csv", raw);
    let trace = load(folder.path());
    assert_eq!((total(&trace, Kind::Kernel), trace.counters.subjects.len()), ((2, 1_260_128), 2));
    assert!(duplicates(&trace)[0].starts_with("details.csv: It holds the same recording as raw.csv"));
    let first = trace.counters.subject_ids().next().unwrap();
    assert_eq!(trace.counters.notes(first).unwrap().advice[0].text, "Few blocks.");

    put(folder.path(), "rerun.csv", raw.replace("125152", "125184"));
    assert_eq!(kernels(&load(folder.path())), 4);
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn a_real_report_and_its_pages_count_once() {
    let folder = corpus!("recorded/heat");
    let [report, raw, details, other] =
        ["before_basic.ncu-rep", "before_basic.ncu_raw.csv", "before_basic.ncu_details.csv", "after_basic.ncu_raw.csv"]
            .map(|name| folder.join(name));
    let cases: [&[&Path]; 3] = [&[&raw, &details], &[&details, &report], &[&raw, &details, &report]];
    for paths in cases {
        let trace = try_load(paths).unwrap();
        // The sum of the raw page's column of durations.
        assert_eq!((total(&trace, Kind::Kernel), trace.counters.subjects.len()), ((12, 3_931_584), 12));
        assert_eq!(duplicates(&trace).len(), paths.len() - 1);
    }
    assert_eq!(duplicates(&try_load(&[&raw, &other]).unwrap()), [""; 0]);
}
