//! Commands that are given a workspace.

use std::ffi::OsStr;

use super::{Folder, fixture};
use crate::support::{json, warpglass};

fn refusal(arguments: &[&dyn AsRef<OsStr>]) -> String {
    let output = warpglass(arguments);
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_command_reads_the_traces_with_their_offsets_also_if_they_have_moved_or_changed() {
    let folder = Folder::new();
    folder.rename("traces/rank1.json", "second.json");
    let summary = json(&[&"summary", &folder.join("run.warpglass")]);
    // Four steps of two ranks. Rank 1 ends 2 µs late.
    assert_eq!(summary["totals"]["kernel"]["total_ns"], 4 * (30_000 + 34_000 + 2 * 10_000));
    assert_eq!(summary["span_ns"], 392_000);
    assert!(summary["warnings"].to_string().contains("traces/rank1.json has moved"), "{summary}");

    // The new file comes first, and must not take rank 1's offset away.
    folder.rename("second.json", "traces/rank1.json");
    folder.rename("traces/before.json", "traces/ranks/early.json");
    let summary = json(&[&"summary", &folder.join("run.warpglass"), &"--from", &"150us", &"--to", &"160us"]);
    assert!(summary["warnings"].to_string().contains("traces/ranks has changed"), "{summary}");
    assert_eq!(summary["totals"]["kernel"]["total_ns"], 6000, "rank 1's kernel alone, from 122 to 156 µs");
}

#[test]
fn a_command_says_what_it_cannot_do_with_a_workspace() {
    let folder = Folder::new();
    let [run, comparison] = ["run.warpglass", "comparison.warpglass"].map(|name| folder.join(name));
    let message = refusal(&[&"findings", &comparison]);
    assert!(message.contains("is a comparison") && message.contains("traces/after.json"), "{message}");
    assert!(
        refusal(&[&"summary", &folder.join("traces/after.json"), &run]).contains("run.warpglass: this is a workspace")
    );
    for (input, why) in [("run.warpglass", "it is an input"), ("traces/rank1.json", "it is a profile")] {
        let before = folder.text(input);
        assert!(refusal(&[&"render", &run, &"-o", &folder.join(input)]).contains(why));
        assert_eq!(folder.text(input), before);
    }
    std::fs::remove_file(folder.join("traces/rank1.json")).unwrap();
    assert!(refusal(&[&"summary", &run]).contains("rank1.json is missing"));
    folder.replace("run.warpglass", r#""version": 1"#, r#""version": 7"#);
    assert!(refusal(&[&"render", &run, &"-o", &folder.join("view.png")]).contains("version 7, from a newer Warpglass"));
}

#[test]
fn render_draws_the_saved_view() {
    let folder = Folder::new();
    let render = |path: &std::path::Path| {
        let output = warpglass(&[&"render", &path, &"-o", &folder.join("view.png"), &"--size", &"800x500"]);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        std::fs::read(folder.join("view.png")).unwrap()
    };
    for (name, annotation) in [("run.warpglass", "Warm-up ends"), ("comparison.warpglass", "Baseline")] {
        let original = render(&fixture(name));
        assert!(original == render(&folder.join(name)), "{name} looks different in another folder");
        folder.replace(name, annotation, "Other words");
        assert!(original != render(&folder.join(name)), "the marks of {name} are not drawn");
    }
}
