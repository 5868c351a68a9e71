//! PAPI's high-level output.

use crate::support::whole;
use serde_json::{Value, json};
use warpglass::analysis::cpu::regions::{Rate, Regions};
use warpglass::base::Nanos;
use warpglass::model::{Kind, Level, Timing};

use crate::corpus;
use crate::support::written::{folder, read, total, values, warns};
use crate::support::{json, load};

/// A report whose threads each ran `solve` for the given nanoseconds, with two entries of `halo` inside.
pub fn report(times: &[u64]) -> String {
    let thread = |time: &u64| {
        let halo = |instructions: &str, cycles: &str, misses: &str, accesses: &str| {
            json!({"name": "halo", "parent_region_id": "9", "real_time_nsec": "100", "PAPI_TOT_INS": instructions,
                   "PAPI_TOT_CYC": cycles, "PAPI_L2_TCM": misses, "PAPI_L2_TCA": accesses})
        };
        let flops = json!({"region_value": "6000", "read_1": "5"});
        let solve = json!({"name": "solve", "parent_region_id": "-1", "real_time_nsec": time.to_string(),
                           "PAPI_FP_OPS": flops, "temperature": time.to_string()});
        json!({"regions": {"9": solve, "10": halo("100", "100", "10", "10"), "11": halo("2700", "900", "0", "90")}})
    };
    let threads: serde_json::Map<_, _> =
        times.iter().enumerate().map(|(id, it)| (id.to_string(), thread(it))).collect();
    let events = json!({"temperature": {"type": "instant"}});
    format!(
        "{{\"papi_version\": \"7.1.0.0\", \"event_definitions\": {events}, \"threads\": {}}}\n",
        Value::from(threads)
    )
}

#[test]
fn regions_form_a_tree_with_weighted_rates_and_spread() {
    let files = folder(&[("rank_000000.json", &report(&[1000, 2000])), ("rank_000001.json", &report(&[3000, 6000]))]);
    let all = whole(load(files.path()));
    let trace = all.trace();
    let regions = all.of_run::<Regions>().unwrap();
    let [solve, halo] = &regions.list[..] else { panic!("{regions:?}") };
    assert_eq!(
        (solve.depth, solve.calls, solve.time, solve.own_time),
        (0, 4, Some(Nanos(12_000)), Some(Nanos(11_200)))
    );
    assert_eq!((halo.depth, halo.calls), (1, 8));
    assert_eq!([halo.rates[&Rate::InstructionsPerCycle], halo.rates[&Rate::Misses(Level::L2)]], [2.8, 10.0]);
    assert!((solve.rates[&Rate::Flops] / 4e9 - 1.0).abs() < 1e-12);

    let (threads, ranks) = (solve.across_threads().unwrap(), solve.across_ranks().unwrap());
    assert_eq!((threads.count, threads.min, threads.imbalance()), (4, Nanos(1000), 1.0));
    assert_eq!((ranks.count, ranks.min, ranks.imbalance()), (2, Nanos(2000), 0.5));
    assert_eq!(solve.value(trace, trace.counters.find("temperature").unwrap()), Some(3000.0));
    assert_eq!(solve.time_by_thread.keys().last().unwrap().label(trace), "Rank 1, thread 1");

    let printed = &json(&[&"regions", &files.path()])["rows"];
    assert_eq!(
        (&printed[0]["ranks"]["max_ns"], &printed[1]["rates"]["instructions_per_cycle"]),
        (&6000.into(), &2.8.into())
    );
}

#[test]
fn summed_entries_are_totals_timed_by_their_cycles() {
    let trace = read(
        r#"{"cpu in mhz":"2000","threads":[{"id":"140737353971520","regions":[
            {"7":{"region_count":"3","cycles":{"total":"6001","read_1":"9"}}}]}]}"#,
    )
    .unwrap();
    assert_eq!((trace.timing, trace.len(), total(&trace, Kind::Range)), (Timing::Untimed, 0, (3, 3001)));
    assert!(values(&trace, "cycles") == [6001.0] && warns(&trace, "PAPI_hl_read"));
}

#[test]
fn a_jobs_output_can_hold_several_reports_or_a_cut_one() {
    let output = format!("{{ step 1\nPAPI-HL Output:\n{}done\nPAPI-HL Output:\n{}", report(&[1000]), report(&[3000]));
    assert_eq!(
        whole(read(&output).unwrap()).of_run::<Regions>().unwrap().list[0].across_ranks().unwrap().max,
        Nanos(3000)
    );
    assert!(read(&output[..output.len() - 9]).unwrap_err().contains("line 6: the PAPI report that starts here is cut"));
    assert!(read("PAPI-HL Info: PAPI has been initiated!\n").unwrap_err().contains("papi_hl_output"));
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn every_files_regions_have_their_calls_and_sums() {
    let base = corpus!("");
    let all: serde_json::Map<String, Value> =
        serde_json::from_slice(&std::fs::read(base.join("more-values.json")).unwrap()).unwrap();
    let files: Vec<_> = all.iter().filter(|(name, _)| name.contains("/papi/")).collect();
    assert!(!files.is_empty());
    for (name, wanted) in files {
        let all = whole(load(&base.join(name)));
        let trace = all.trace();
        assert_eq!(trace.counters.subjects.len() as u64, wanted["region_records"], "{name}");
        let regions = all.of_run::<Regions>().unwrap();
        for spot in wanted["spots"].as_array().unwrap() {
            let counter = trace.counters.find(spot["counter"].as_str().unwrap()).unwrap();
            let named = || regions.list.iter().filter(|region| spot["region"] == trace[region.name]);
            assert_eq!(named().map(|region| region.calls).sum::<u64>(), spot["calls"], "{name}");
            let sum: f64 = named().filter_map(|region| region.value(trace, counter)).sum();
            assert_eq!(Some(sum), spot["sum_over_threads_and_calls"].as_f64(), "{name}: {spot}");
        }
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn an_optimised_build_compares_as_faster() {
    let base = corpus!("public/papi");
    let comparison = json(&[&"compare", &base.join("v6-heat-O2"), &base.join("v6-heat-O3")]);
    let row = comparison["rows"].as_array().unwrap().iter().find(|row| row["name"] == "6200").unwrap();
    assert_eq!(row["verdict"], "faster");
    assert!((row["change"].as_f64().unwrap() - (16_321_029_668.0 / 75_069_139_116.0 - 1.0)).abs() < 1e-6);
}
