//! Nsight Compute's reports and CSV of the corpus.

use warpglass::analysis::kernels::hot_lines::HotLines;
use warpglass::model::{CounterUnit, Quantity, Severity, Timing};

use super::{assert_near, launches, measured, vendor_rows};
use crate::corpus;
use crate::support::answers::{check_counters, check_totals};
use crate::support::load;

#[test]
#[ignore = "needs the corpus in ../shared"]
fn totals_and_spot_values_are_right() {
    check_totals("ncu");
    check_counters("ncu");
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn every_metric_of_the_heat_reports_equals_the_vendors_csv() {
    let folder = corpus!("recorded");
    for (report, csv) in [
        ("heat/before.ncu-rep", "before"),
        ("heat/before_basic.ncu-rep", "before_basic"),
        ("heat/before_residual.ncu-rep", "before_residual"),
        ("heat/after_basic.ncu-rep", "after_basic"),
        ("versions/after_basic_2026.1.ncu-repz", "after_basic"),
        ("heat/after.ncu_raw.csv", "after"),
    ] {
        let trace = load(&folder.join(report));
        assert!(trace.timing == Timing::Untimed && !trace.has_timeline());
        let rows = vendor_rows(&folder.join(format!("heat/{csv}.ncu_raw.csv")));
        let first = rows[0].iter().position(|title| title == "CC").unwrap() + 1;
        assert_eq!(trace.counters.subjects.len(), rows.len() - 2);
        assert!(trace.counters.columns.iter().all(|column| rows[0].contains(&column.counter.name)), "{report}");
        for (at, name) in rows[0].iter().enumerate().skip(first) {
            for (id, row) in trace.counters.subject_ids().zip(&rows[2..]) {
                let (got, cell) = (trace.counters.row(id), row[at].as_str());
                match (got.get(name), got.text(name)) {
                    (Some(value), _) => {
                        let wanted: f64 = cell.parse().unwrap();
                        assert!(
                            (value - wanted).abs() <= 0.00501 + wanted.abs() * 1e-12,
                            "{report}: {name} is {value}"
                        );
                    }
                    (None, Some(text)) => assert_eq!(text, cell, "{report}: {name}"),
                    (None, None) => assert!(["", "nan", "no data"].contains(&cell), "{report}: {name} is missing"),
                }
            }
            // Where the unit decides how a value is scaled and shown, it must be the vendor's.
            let is_scaled = ["%", "byte", "byte/s", "ns", "hz"].contains(&rows[1][at].as_str());
            if let Some(column) = trace.counters.find(name).filter(|_| is_scaled && !name.starts_with("derived")) {
                assert_eq!(trace.counters[column].counter.unit.key().to_lowercase(), rows[1][at], "{name}");
            }
        }
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn a_report_brings_the_labels_and_advice_of_its_details_page() {
    let folder = corpus!("recorded/heat");
    let report = load(&folder.join("before_basic.ncu-rep"));
    let details = load(&folder.join("before_basic.ncu_details.csv"));
    let counter =
        &report.counters[report.counters.find("sm__warps_active.avg.pct_of_peak_sustained_active").unwrap()].counter;
    assert_eq!((counter.label.as_deref(), counter.group.as_deref()), (Some("Achieved Occupancy"), Some("Occupancy")));
    assert_eq!(report.counters.subjects.len(), details.counters.subjects.len());
    let mut warnings = 0;
    for id in report.counters.subject_ids() {
        assert_eq!(report.counters[id].launch, details.counters[id].launch);
        assert_eq!(report.counters[id].duration, details.counters[id].duration);
        for quantity in [Quantity::ComputeShare, Quantity::MemoryShare, Quantity::AchievedOccupancy] {
            assert_near(
                report.counters.quantity(id, quantity),
                details.counters.quantity(id, quantity).unwrap(),
                0.0051,
            );
        }
        let [ours, theirs] = [&report, &details].map(|trace| &trace.counters.notes(id).unwrap().advice);
        assert_eq!(ours.len(), theirs.len());
        for ours in ours {
            assert!(theirs.iter().any(|it| (it.severity, &it.text[..40]) == (ours.severity, &ours.text[..40])));
            assert!(!ours.text.contains('@'), "{}", ours.text);
            warnings += usize::from(ours.severity == Severity::Warning);
        }
    }
    assert!(warnings > 0);
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn source_lines_equal_the_vendors_source_page() {
    let folder = corpus!("recorded/heat");
    let trace = load(&folder.join("before.ncu-rep"));
    assert!(trace.counters.source_texts["/tmp/demo/heat.cu"].contains("__global__ void stencil"));
    let (mut lines, mut titles, mut compared) = (Vec::new(), Vec::new(), 0);
    for row in vendor_rows(&folder.join("before.ncu_source.csv")) {
        match (row[0].as_str(), row[0].parse::<u32>()) {
            ("Function Name", _) => {
                let function = row[1].trim_start_matches("void ").split(['(', '<']).next().unwrap();
                lines = HotLines::of(measured(&trace, &launches(&trace, function))).lines;
            }
            ("Line No", _) => titles = row,
            // The vendor counts three inlined instructions under this call too. Here each instruction counts once.
            (_, Ok(86)) => assert_eq!(lines.iter().map(|line| line.instructions).collect::<Vec<_>>(), [13, 8 - 3]),
            (_, Ok(number)) => {
                let wanted =
                    |title| titles.iter().position(|it| it == title).map_or(0, |at| row[at].parse().unwrap_or(0));
                let line = lines.iter().find(|line| line.line == Some(number)).cloned().unwrap_or_default();
                let got = [line.samples, line.instructions, line.global_transactions, line.ideal_global_transactions];
                let titles = [
                    "# Samples",
                    "Instructions Executed",
                    "L2 Theoretical Sectors Global",
                    "L2 Theoretical Sectors Global Ideal",
                ];
                assert_eq!(got, titles.map(wanted), "line {number}");
                compared += 1;
            }
            _ => {}
        }
    }
    assert!(compared > 20);
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn a_summary_keeps_its_launches_and_ranges() {
    let trace = load(&corpus!("public/ncu/csv-summary.csv"));
    let subjects = launches(&trace, "kernel_B");
    let column = &trace.counters[trace.counters.find("dram__sectors_read.sum").unwrap()];
    assert_eq!(column.counter.unit, CounterUnit::Other("sector".to_owned()));
    let spread = measured(&trace, &subjects).spread(column).unwrap();
    assert_eq!((spread.min, spread.max, measured(&trace, &subjects).calls()), (402_316.0, 402_364.0, 100));
    assert_near(Some(spread.mean), 402_339.36, 1e-6);
}
