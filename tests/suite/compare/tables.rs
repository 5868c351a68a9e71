//! Each table of a comparison says the same in every form.

use std::ffi::OsStr;
use std::fs;
use std::process::Output;

use parquet::file::reader::SerializedFileReader;
use parquet::record::Field;
use serde_json::Value;
use warpglass::analysis::tables::comparison::COMPARISON_TABLES;

use crate::support::warpglass;
use crate::support::window::sample;

fn on_heat(command: &str, flags: &[&str]) -> Output {
    let (before, after) = (sample("heat-before"), sample("heat-after"));
    let mut arguments: Vec<&dyn AsRef<OsStr>> = vec![&command, &before, &after];
    arguments.extend(flags.iter().map(|flag| flag as &dyn AsRef<OsStr>));
    warpglass(&arguments)
}

fn printed(command: &str, flags: &[&str]) -> String {
    let output = on_heat(command, flags);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn document(flags: &[&str]) -> Value {
    serde_json::from_str(&printed("compare", &[flags, &["--json"]].concat())).unwrap()
}

/// The header, then the rows.
fn records(text: &str) -> Vec<Vec<String>> {
    let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    reader.into_records().map(|record| record.unwrap().iter().map(str::to_owned).collect()).collect()
}

/// Where a row of JSON has the cell of a CSV column.
fn member<'a>(row: &'a Value, key: &str) -> &'a Value {
    match (key, key.split_once('_')) {
        ("estimate", _) => &row["estimate"]["change"],
        ("low" | "high" | "basis", _) => &row["estimate"][key],
        (_, Some((side, "per_step_ns"))) => &row["per_step_ns"][usize::from(side == "b")],
        (_, Some((side @ ("a" | "b"), inner))) => &row[side][inner],
        _ => &row[key],
    }
}

fn agrees(cell: &str, value: &Value) -> bool {
    match value {
        Value::Null => cell.is_empty(),
        Value::Bool(flag) => cell == flag.to_string(),
        Value::Number(number) => {
            let (printed, number) = (cell.parse::<f64>().unwrap(), number.as_f64().unwrap());
            (printed - number).abs() <= number.abs() * 1e-15
        }
        text => text == cell,
    }
}

#[test]
fn json_csv_and_parquet_agree() {
    let folder = tempfile::tempdir().unwrap();
    for format in ["csv", "parquet"] {
        printed("export", &["--compare", "--format", format, "-o", folder.path().to_str().unwrap()]);
    }
    for spec in COMPARISON_TABLES {
        let csv = records(&printed("compare", &["--table", spec.id, "--csv"]));
        let json = document(&["--table", spec.id]);
        let rows = json["rows"].as_array().unwrap();
        assert_eq!((rows.len() + 1, rows.is_empty()), (csv.len(), spec.id == "counters"), "{}", spec.id);
        for (row, cells) in rows.iter().zip(&csv[1..]) {
            for (key, cell) in csv[0].iter().zip(cells) {
                assert!(agrees(cell, member(row, key)), "{}: {key} is {cell} in CSV, but {row}", spec.id);
            }
        }

        let file = |extension: &str| folder.path().join(format!("compare_{}.{extension}", spec.id));
        let exported = records(&fs::read_to_string(file("csv")).unwrap());
        assert_eq!(exported[0][..2], ["run_a", "run_b"]);
        assert_eq!(exported.iter().map(|cells| cells[2..].to_vec()).collect::<Vec<_>>(), csv);
        let text = |(_, field): (&String, &Field)| match field {
            Field::Null => String::new(),
            Field::Str(text) => text.clone(),
            Field::Double(number) => number.to_string(),
            other => other.to_string(),
        };
        let parquet = SerializedFileReader::try_from(file("parquet").as_path()).unwrap().into_iter();
        let parquet: Vec<Vec<String>> = parquet.map(|row| row.unwrap().get_column_iter().map(text).collect()).collect();
        assert_eq!(parquet, exported[1..]);
    }
}

#[test]
fn a_limit_bounds_every_form_but_not_the_check() {
    let (whole, limited) = (document(&[]), document(&["--limit", "2"]));
    for table in ["rows", "findings"] {
        let all = whole[table].as_array().unwrap();
        assert_eq!(limited[table].as_array().unwrap()[..], all[..2]);
        assert_eq!(limited[format!("omitted_{table}")], all.len() - 2);
    }
    assert!(whole.get("omitted_rows").is_none() && whole.get("setup").is_none());

    let csv = printed("compare", &["--csv", "--limit", "2"]);
    let header = "kind,name,verdict,change,estimate,low,high,lost_ns,lost_to_calls_ns,a_count,b_count,a_total_ns,\
                  b_total_ns,a_median_ns,b_median_ns,a_per_step_ns,b_per_step_ns";
    assert_eq!((csv.lines().next(), csv.lines().count()), (Some(header), 3));

    let failed = on_heat("compare", &["--limit", "1", "--fail-over", "5"]);
    assert_eq!(failed.status.code(), Some(1));
    assert_eq!(String::from_utf8_lossy(&failed.stdout).matches("more (--limit 0 shows all)").count(), 5);
}

#[test]
fn a_finding_is_fixed_for_people_and_mended_for_programs() {
    let text = printed("compare", &["--table", "findings"]);
    assert!(text.contains("fixed   GPU idle in reload_config") && !text.contains("GPU work\n"), "{text}");
    assert!(printed("compare", &["--table", "findings", "--csv"]).contains("\nmended,gpu-idle,reload_config,"));
}

#[test]
fn a_table_of_the_wrong_kind_is_refused() {
    for (flags, message) in [
        (&["--compare", "--format=csv", "--table=steps"][..], "a comparison has no table steps"),
        (&["--format=csv", "--table=setup"], "--table setup goes with --compare"),
        (&["--compare", "--format=chrome"], "--compare goes with --format html, csv or parquet"),
    ] {
        let refused = on_heat("export", &[flags, &["-o", "-"]].concat());
        assert_eq!((refused.status.code(), refused.stdout.len()), (Some(2), 0));
        assert!(String::from_utf8_lossy(&refused.stderr).contains(message), "{flags:?}");
    }
}
