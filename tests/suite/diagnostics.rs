//! Warnings have documented ids, and name their files.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use strum::VariantNames;
use warpglass::model::DiagnosticId;

/// A trace of one kernel, followed by two objects that are no events.
fn write_trace(path: &Path, kernel: &str) {
    let kernel = json!({"ph": "X", "cat": "kernel", "name": kernel, "pid": 0, "tid": 7, "ts": 10, "dur": 5});
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, json!({"traceEvents": [kernel, {"name": "a"}, {"name": "b"}]}).to_string()).unwrap();
}

fn diagnostics(command: &str, files: &[&Path]) -> Vec<Value> {
    let output = Command::new(env!("CARGO_BIN_EXE_warpglass")).args([command, "--json"]).args(files).output().unwrap();
    let document: Value = serde_json::from_slice(&output.stdout).unwrap();
    let diagnostics = document["diagnostics"].as_array().unwrap().clone();
    assert_eq!(document["warnings"], diagnostics.iter().map(|it| it["message"].clone()).collect::<Value>());
    diagnostics
}

#[test]
fn the_manual_explains_every_id() {
    let rows = include_str!("../../docs/warnings.md").lines().filter_map(|line| line.strip_prefix("| `"));
    let mut documented: Vec<_> = rows.map(|row| row.split('`').next().unwrap()).collect();
    let mut ids = DiagnosticId::VARIANTS.to_vec();
    documented.sort_unstable();
    ids.sort_unstable();
    assert_eq!(documented, ids);
}

#[test]
fn every_command_gives_the_id_the_count_and_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("trace.json");
    let other = folder.path().join("other.json");
    write_trace(&file, "add");
    write_trace(&other, "multiply");
    for command in ["summary", "findings", "operators", "ranks", "counters", "regions"] {
        let found = diagnostics(command, &[&file, &other]);
        assert_eq!((&found[0]["id"], &found[0]["count"]), (&json!("malformed-record"), &json!(2)), "{command}");
        assert_eq!(found[0]["file"], "trace.json");
        assert!(found[0]["message"].as_str().unwrap().starts_with("trace.json: An object"));
    }
    let own = diagnostics("counters", &[&file]).pop().unwrap();
    assert_eq!((&own["id"], &own["file"]), (&json!("nothing-to-show"), &Value::Null));
    let compared = diagnostics("compare", &[&file, &file]);
    assert!(compared[1]["message"].as_str().unwrap().starts_with("B: An object"));
}

#[test]
fn a_single_file_is_named_on_standard_error_and_not_in_json() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = ["first.json", "second.json"].map(|name| {
        write_trace(&folder.path().join(name), "add");
        crate::support::warpglass(&[&"summary", &folder.path().join(name), &"--json"])
    });
    assert_eq!(first.stdout, second.stdout);
    assert!(String::from_utf8(first.stderr).unwrap().starts_with("warning: first.json: An object"));
}

#[test]
fn a_file_is_named_by_the_shortest_end_of_its_path_that_is_its_own() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["job/a/out/trace.json", "job/b/out/trace.json", "job/c/trace.json", "job/d/other.json"] {
        write_trace(&folder.path().join(name), name);
    }
    let found = diagnostics("summary", &[folder.path()]);
    let files: Vec<_> = found.iter().filter(|it| it["id"] == "malformed-record").map(|it| &it["file"]).collect();
    assert_eq!(files, ["a/out/trace.json", "b/out/trace.json", "c/trace.json", "other.json"]);
}
