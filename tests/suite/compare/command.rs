//! `warpglass compare`, as scripts see it.

use std::process::{Command, Stdio};

use crate::corpus;
use crate::support::window::sample;
use crate::support::{json, warpglass};

#[test]
#[ignore = "needs the corpus in ../shared"]
fn json_has_the_vendors_numbers() {
    let heat = corpus!("recorded/heat");
    let document = json(&[&"compare", &heat.join("before.sqlite"), &heat.join("after.sqlite")]);
    let rows = document["rows"].as_array().unwrap();
    let row = |name: &str| rows.iter().find(|row| row["name"].as_str().unwrap().contains(name)).unwrap();
    let conductivity = row("conductivity");
    assert_eq!([&conductivity["a"]["median_ns"], &conductivity["b"]["median_ns"]], [124_322, 153_026]);
    assert!((conductivity["change"].as_f64().unwrap() - (153_026.0 / 124_322.0 - 1.0)).abs() < 1e-12);
    assert_eq!([&conductivity["kind"], &conductivity["verdict"]], ["kernel", "slower"]);
    assert!(row("boundary_fused")["a"].is_null() && row("boundary_fused")["change"].is_null());
    assert_eq!(document["schema"], 1);
    assert_eq!(document["b"]["steps"]["count"], 40.0);
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn fail_over_sets_the_exit_status_and_says_why() {
    let heat = corpus!("recorded/heat");
    let [before, after, after2] = ["before", "after", "after2"].map(|run| heat.join(format!("{run}.sqlite")));
    for style in ["--top=5", "--json", "--csv", "--markdown"] {
        let failed = warpglass(&[&"compare", &before, &after, &"--fail-over", &"5", &style]);
        assert_eq!(failed.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&failed.stderr).contains("conductivity<float> is slower: +23% per call"));
        assert!(String::from_utf8_lossy(&failed.stdout).contains("conductivity"));
    }
    assert_eq!(warpglass(&[&"compare", &before, &after]).status.code(), Some(0));
    assert_eq!(warpglass(&[&"compare", &after, &after2, &"--fail-over", &"5"]).status.code(), Some(0));
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn a_closed_pipe_does_not_hide_a_failed_check() {
    let heat = corpus!("recorded/heat");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_warpglass"));
    command.arg("compare").args([heat.join("before.sqlite"), heat.join("after.sqlite")]).arg("--fail-over=5");
    assert_eq!(command.stdout(writer).stderr(Stdio::null()).status().unwrap().code(), Some(1));
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn trouble_is_status_two() {
    let after = corpus!("recorded/heat/after.sqlite");
    let missing = warpglass(&[&"compare", &after, &"no-such-run.sqlite"]);
    assert_eq!((missing.status.code(), missing.stdout.len()), (Some(2), 0));
    assert!(String::from_utf8_lossy(&missing.stderr).contains("no-such-run.sqlite"));
    for flag in ["--fail-over=NaN", "--fail-over=-1", "--noise=much", "--pair=one"] {
        assert_eq!(warpglass(&[&"compare", &after, &after, &flag]).status.code(), Some(2), "{flag}");
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn markdown_keeps_template_arguments_as_text() {
    let heat = corpus!("recorded/heat");
    let output = warpglass(&[&"compare", &heat.join("before.sqlite"), &heat.join("after.sqlite"), &"--markdown"]);
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("| conductivity&lt;float&gt; | 40 | 40 | 124 µs | 153 µs | +23%"), "{text}");
}

#[test]
fn render_draws_two_runs_and_refuses_one() {
    let folder = tempfile::tempdir().unwrap();
    let (before, after, out) = (sample("heat-before"), sample("heat-after"), folder.path().join("out.png"));
    let drawn = warpglass(&[&"render", &before, &after, &"--view=compare", &"--size=900x600", &"-o", &out]);
    assert!(drawn.status.success(), "{}", String::from_utf8_lossy(&drawn.stderr));
    assert!(std::fs::read(&out).unwrap().starts_with(b"\x89PNG"));
    let refused = warpglass(&[&"render", &before, &"--view=compare", &"-o", &out]);
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("takes two runs"));
}
