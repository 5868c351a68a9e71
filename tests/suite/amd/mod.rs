//! AMD's profilers.

mod codexl;
mod rocprof;
mod rocprof_v3;

use serde_json::Value;
use warpglass::model::{Kind, Quantity, Trace};

use crate::corpus;
use crate::support::answers::{check_counters, check_totals};
use crate::support::load;
use crate::support::written::{total, values};

#[test]
#[ignore = "needs the corpus in ../shared"]
fn totals_are_right() {
    check_totals("amd");
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn counters_are_right() {
    check_counters("amd");
}

/// Names, bytes and counter values that the list of totals leaves out.
#[test]
#[ignore = "needs the corpus in ../shared"]
fn further_values_are_right() {
    let folder = corpus!("");
    let all: serde_json::Map<String, Value> =
        serde_json::from_slice(&std::fs::read(folder.join("more-values.json")).unwrap()).unwrap();
    let is_chosen = |name: &str| (name.contains("/amd-app") || name.contains("/rocprof/")) && !name.ends_with(".json");
    let mut checked = 0;
    for (name, wanted) in all.iter().filter(|(name, _)| is_chosen(name)) {
        let trace = load(&folder.join(name));
        for top in ["top_kernel", "top_api"].map(|key| &wanted[key]).into_iter().filter(|top| top["total_ns"].is_i64())
        {
            let plain = top["name"].as_str().unwrap().trim_end_matches(" (.kd)").trim_end_matches(".kd");
            let calls = trace.events().filter(|event| &trace[event.name] == plain).count();
            assert_eq!(calls as u64, top["calls"], "{name}: calls of {plain}");
            checked += 1;
        }
        if let Some(bytes) = wanted["copy_bytes"].as_u64() {
            assert_eq!(trace.events().filter_map(|event| trace.transfer(event)?.bytes).sum::<u64>(), bytes);
        }
        if name.ends_with("stats.csv") {
            let kind = trace.totals[0].kind;
            assert_eq!(total(&trace, kind), (wanted["calls"].as_u64().unwrap(), wanted["total_ns"].as_i64().unwrap()));
            assert_eq!(kind == Kind::Kernel, name.ends_with(".stats.csv"));
        }
        if let Some(rows) = wanted["monitor_rows"].as_u64() {
            assert_eq!(trace.series.iter().map(|series| series.points.len() as u64).sum::<u64>(), rows);
        }
        for spot in wanted["spots"].as_array().into_iter().flatten() {
            let counter = spot["counter"].as_str().unwrap();
            let scale = if ["FetchSize", "FETCH_SIZE"].contains(&counter) { 1024.0 } else { 1.0 };
            assert_eq!(values(&trace, counter)[0], spot["value"].as_f64().unwrap() * scale, "{name}: {counter}");
            checked += 1;
        }
    }
    assert!(checked > 40, "only {checked} values were checked");
}

fn first_quantity(trace: &Trace, quantity: Quantity) -> Option<f64> {
    trace.counters.quantity(trace.counters.subject_ids().next()?, quantity)
}
