//! `perf stat`.

use crate::support::whole;
use serde_json::Value;
use warpglass::analysis::cpu::regions::{Rate, Regions};
use warpglass::model::{Kind, Trace};

use crate::corpus;
use crate::support::load;
use crate::support::written::{read, total, values, warns};

fn caveat<'a>(trace: &'a Trace, counter: &str) -> Option<&'a str> {
    trace.counters[trace.counters.find(counter)?].caveat(trace.counters.subject_ids().next()?)
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn every_file_has_its_times_and_nothing_for_what_is_not_supported() {
    let base = corpus!("");
    let all: serde_json::Map<String, Value> =
        serde_json::from_slice(&std::fs::read(base.join("more-values.json")).unwrap()).unwrap();
    let files: Vec<_> = all.iter().filter(|(name, _)| name.contains("/perf-stat/")).collect();
    assert!(!files.is_empty());
    for (name, wanted) in files {
        let (trace, clock) = (load(&base.join(name)), &wanted["counter"]["task-clock"]);
        let times = values(&trace, "task-clock");
        assert_eq!(times.len() as u64, clock["samples"], "{name}");
        assert_eq!(times.iter().sum::<f64>(), (clock["sum"].as_f64().unwrap() * 1e6).round(), "{name}");
        assert_eq!((values(&trace, "cycles").len(), caveat(&trace, "cycles")), (0, Some("Not supported")), "{name}");
        assert_eq!(trace.warning_texts(), [""; 0], "{name}");
    }
}

#[test]
fn text_is_read_in_any_locale() {
    let english = "result: 42 cycles\n Performance counter stats for './solve 3' (5 runs):\n\n\
        \x20   1,204.50 msec task-clock:u     #    0.602 CPUs utilized    ( +-  0.20% )\n\
        \x20      1,234      page-faults:u    #    1.024 K/sec\n\
        \x20  2,000,000      cycles:u         #    0.002 GHz              ( +-  1.00% )  (66.67%)\n\
        \x20  3,000,000      instructions:u   #    1.50  insn per cycle\n\
        \x20                                  #    0.10  stalled cycles per insn\n\
        \x20<not counted>    branches:u                                   (0.00%)\n\n\
        \x20     2.0001 +- 0.0100 seconds time elapsed  ( +-  0.50% )\n";
    let german = english.replace(',', "_").replace('.', ",").replace('_', ".");
    let spaced = english.replace(',', " ").replace('.', ",");
    for text in [english, &german, &spaced] {
        let all = whole(read(text).unwrap());
        let trace = all.trace();
        assert_eq!([values(trace, "task-clock:u"), values(trace, "page-faults:u")], [[1_204_500_000.0], [1234.0]]);
        assert_eq!(total(trace, Kind::Range), (1, 2_000_100_000));
        assert_eq!(all.of_run::<Regions>().unwrap().list[0].rates[&Rate::InstructionsPerCycle], 1.5);
        assert!(caveat(trace, "cycles:u").unwrap().contains("66.67%"));
        assert_eq!((caveat(trace, "branches:u"), trace.diagnostics.len()), (Some("Not counted"), 0));
    }
}

#[test]
fn cpus_and_sockets_are_instances() {
    let by_cpu =
        read("CPU0,10,,cpu/event=0x3c,umask=0/,5,100.00,,\nCPU3,32,,cpu/event=0x3c,umask=0/,5,100.00,,\n").unwrap();
    let first = by_cpu.counters.subject_ids().next().unwrap();
    assert_eq!(by_cpu.counters.columns[0].instances(first), [(0, 10.0), (3, 32.0)]);
    assert_eq!(values(&by_cpu, "cpu/event=0x3c,umask=0/"), [42.0]);

    let by_socket =
        read("S0,16,12,50,msec,task-clock,5,100,00,1,CPUs utilized\nS0,16,25,,faults,5,100,00,2,/sec\n").unwrap();
    assert_eq!([values(&by_socket, "task-clock"), values(&by_socket, "faults")], [[12_500_000.0], [25.0]]);
}

#[test]
fn intervals_become_rates_on_the_timeline() {
    let text = "#           time             counts unit events\n\
                0.500000000      100      page-faults\nprogress 50 %\n0.750000000      200      page-faults\n";
    let trace = read(text).unwrap();
    let points: Vec<_> = trace.series[0].points.iter().map(|point| (point.0.0, point.1.round())).collect();
    assert_eq!(points, [(0, 200.0), (500_000_000, 800.0)]);
    assert!(trace.has_timeline() && total(&trace, Kind::Range) == (1, 750_000_000) && warns(&trace, "left out"));
}

#[test]
fn appended_runs_stay_apart() {
    let run =
        |count| format!("# started on Monday\n\n{count},,page-faults,5,100.00,,\n7,ns,duration_time,7,100.00,,\n");
    let trace = read(&(run(3) + &run(4))).unwrap();
    assert_eq!((values(&trace, "page-faults"), total(&trace, Kind::Range)), (vec![3.0, 4.0], (2, 14)));
}
