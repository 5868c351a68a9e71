//! A test for each kind of fault that mutation, re-saved files or reading has shown.

use warpglass::model::Kind;

use super::{capped, fixture_text, write};
use crate::corpus;
use crate::support::written::{event, folder, read, total, warns};
use crate::support::{json, warpglass};

#[test]
fn a_table_that_lacks_a_key_column_is_told_which() {
    for (file, column, what) in [
        ("rocprof-v3/run_kernel_trace.csv", "End_Timestamp", "rocprof"),
        ("rocprof-v3/run_counter_collection.csv", "Counter_Value", "rocprof"),
        ("rocprof-v1/results.csv", "KernelName", "rocprof"),
        ("rocprof-v1/results.hip_stats.csv", "Calls", "rocprof"),
        ("ncu-long.csv", "Kernel Name", "Nsight Compute"),
        ("codexl-counters.csv", "ExecutionOrder", "CodeXL"),
        ("codexl/blur.occupancy", "Device Name", "CodeXL"),
        ("cvp/heat_first_Context_0.csv", "gputime", ""),
    ] {
        let message = read(&fixture_text(file).replacen(column, "Lost", 1)).map(drop).unwrap_err();
        assert!(message.contains(column) && message.contains(what), "{file}: {message}");
    }
    let summary = "==7== Profiling result:\nTime(%),Time,Avg,Min,Max,Name\n%,us,us,us,us,\n100,9,9,9,9,add\n";
    assert!(read(summary).unwrap_err().contains("lacks the column Calls"));
    assert!(read("Name,Calls\nAda,3\n").unwrap_err().contains("not that of any profile"));
}

#[test]
fn launches_without_a_duration_are_counted_and_have_no_time() {
    let pass = |counter: &str, first: u32| {
        format!("Index,KernelName,gpu-id,{counter}\n0,add,0,{first}\n1,add,0,2\n2,scale,0,3\n")
    };
    for (other, launches) in [("VALUBusy", 3), ("SQ_WAVES", 6)] {
        let files = folder(&[("a.csv", &pass("SQ_WAVES", 1)), ("b.csv", &pass(other, 4))]);
        let summary = json(&[&"summary", &files.path()]);
        let (kernels, row) = (&summary["totals"]["kernel"], &summary["rows"][0]);
        assert!(kernels["count"] == launches && row["name"] == "add" && row["count"] == launches / 3 * 2, "{summary}");
        assert!([&kernels["total_ns"], &row["total_ns"], &row["mean_ns"]].iter().all(|time| time.is_null()));
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn a_report_without_durations_says_so() {
    let report = corpus!("public/ncu/2019-matrixmul.nsight-cuprof-report");
    assert_eq!(json(&[&"summary", &report])["totals"]["kernel"]["count"], 8);
    let text = String::from_utf8(warpglass(&[&"summary", &report]).stdout).unwrap();
    assert!(text.contains("Kernels whose time was not recorded") && text.contains("4  matrixMulCUDA<32>"), "{text}");
}

#[test]
fn a_negative_total_does_not_cancel_the_others() {
    let trace = read(&fixture_text("nvprof-summary.txt").replace("600.00us", "-600.0us")).unwrap();
    assert!(total(&trace, Kind::Memcpy) == (0, 0) && warns(&trace, "negative time"));
}

#[test]
fn whole_numbers_that_gained_a_point_still_link_a_kernel_to_its_call() {
    let saved = regex::Regex::new(r": ([0-9]+)([,}])")
        .unwrap()
        .replace_all(&fixture_text("kineto.json"), ": $1.0$2")
        .into_owned();
    let trace = read(&saved).unwrap();
    let call = &trace[trace.cause(event(&trace, "ncclKernel_AllReduce")).unwrap()];
    assert_eq!((call.start.0, trace[trace[call.place].process].pid, trace.sources[0].rank), (420_000, 9, Some(0)));
}

#[test]
fn what_a_spreadsheet_damaged_is_mended_or_counted() {
    let log = fixture_text("nvprof-trace.csv");
    let padded = read(&log.replace("\nrelax(float*, int)\n", "\n\"relax(float*, int)\",,,,\n")).unwrap();
    assert_eq!(&padded[padded.counters.subjects[0].name], "relax(float*, int)");
    assert!(warns(&read(&log.replace("\"Name\"", "Lost")).unwrap(), "table with unknown columns"));
    assert!(warns(
        &read(&fixture_text("ncu-summary.csv").replace(",1.5,", ",#DIV/0!,")).unwrap(),
        "minimum or maximum"
    ));
}

/// Each invites work that grows with the square of its size.
#[test]
fn repeating_a_part_of_a_file_costs_no_more_than_its_length() {
    let many = |count: u32, line: &dyn Fn(u32) -> String| (1..=count).map(line).collect::<String>();
    let folder = tempfile::tempdir().unwrap();
    for content in [
        many(50_000, &|_| "{\"papi_version\":\"7\",\"threads\":[],\"inner\":\n".into()) + "0" + &"}".repeat(50_000),
        "=====Perfmarker Output=====\n".to_owned()
            + &many(60_000, &|thread| {
                format!("{thread}\n3\nclBeginPerfMarker a 1\nclBeginPerfMarker b 2\nclEndPerfMarker 3\n")
            }),
        format!(
            "[{}{}]",
            many(60_000, &|depth| format!(r#"{{"ph":"X","ts":{depth},"dur":{}}},"#, 200_000 - 2 * depth)),
            many(60_000, &|id| format!(r#"{{"ph":"t","id":1,"ts":{}}},"#, 300_000 + id))
        ),
        many(20_000, &|second| format!("{second}.5,7,,event{second},1,100.00\n")),
        format!("7,,cycles,1,100.00\n{}", format!("7,,cpu/{}\n", "term,".repeat(49_000)).repeat(4)),
    ] {
        let ran = capped(&[&"summary", &write(folder.path(), "run", &content)]);
        assert_eq!(ran.status, Some(0), "{content:.60}: {:.300}", ran.messages);
    }
}
