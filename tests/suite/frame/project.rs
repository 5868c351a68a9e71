//! A run is a project: files join it, and its tab can be told from others.

use std::time::{Duration, SystemTime};

use egui::{Event, Key, Modifiers, PointerButton};

use super::{counters, job, rank, write_file};
use crate::support::window::Window;
use crate::support::{json, warpglass};
use crate::{corpus, databases};

fn files(window: &Window) -> Vec<String> {
    window.trace().sources.iter().map(|source| source.file_name()).collect()
}

#[test]
fn dropped_counters_and_ranks_join_the_run_and_keep_its_notes() {
    let (folder, mut window) = job();
    window.press(Modifiers::NONE, Key::B);
    window.drop_files(&[&rank(folder.path(), "rank1.json", 1, 0)]);
    window.drop_files(&[&counters(folder.path(), "counters.csv", "gemm")]);
    assert_eq!(files(&window), ["rank0.json", "rank1.json", "counters.csv"]);
    assert_eq!((window.app().tabs.len(), window.view().annotations.all().len()), (1, 1));
    assert_eq!((window.document().run.join.matched, window.trace().warning_texts()), (1, Vec::new()));

    window.click("Open Separately");
    assert_eq!(window.app().titles(), ["rank0.json + 1", "counters.csv"]);
}

#[test]
fn a_dropped_file_of_another_run_gets_its_own_tab() {
    let (folder, mut window) = job();
    let others = [
        rank(folder.path(), "same-rank.json", 0, 0),
        rank(folder.path(), "an-hour-later.json", 1, 3600),
        counters(folder.path(), "other-program.csv", "fft"),
    ];
    for (opened, path) in others.iter().enumerate() {
        window.click("rank0.json");
        window.drop_files(&[path]);
        assert_eq!((window.app().tabs.len(), files(&window).len()), (opened + 2, 1), "{}", path.display());
    }
}

#[test]
fn a_file_that_cannot_be_added_leaves_the_run_as_it_was() {
    let (folder, mut window) = job();
    window.press(Modifiers::NONE, Key::B);
    window.will_pick(&write_file(folder.path(), "letter.txt", "Dear all,\n"));
    window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::A);
    assert!(window.shows("“letter.txt” could not be added"));
    window.click("OK");
    assert_eq!((files(&window), window.view().annotations.all().len()), (vec!["rank0.json".to_owned()], 1));

    let ranks = [1, 2].map(|number| rank(folder.path(), &format!("rank{number}.json"), number, 0));
    window.drop_files(&[&ranks[0], &ranks[1]]);
    window.click("Add to this run");
    assert_eq!(files(&window), ["rank0.json", "rank1.json", "rank2.json"]);
}

#[test]
fn a_file_that_was_added_outlasts_a_later_reload_that_is_cancelled() {
    let (folder, mut window) = job();
    window.drop_files(&[&rank(folder.path(), "rank1.json", 1, 0)]);
    assert!(window.shows("was added to this run"));
    window.cancel_load(|tab| tab);
    window.click("Retry");
    assert_eq!(files(&window), ["rank0.json", "rank1.json"]);
}

#[test]
fn only_counters_that_match_no_kernel_are_warned_of() {
    let folder = tempfile::tempdir().unwrap();
    let timeline = rank(folder.path(), "rank0.json", 0, 0);
    let summary = |kernel| json(&[&"summary", &timeline, &counters(folder.path(), "counters.csv", kernel)]);
    assert_eq!(summary("gemm")["diagnostics"], serde_json::json!([]));
    assert_eq!(summary("fft")["diagnostics"][0]["id"], "separate-runs");
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn a_real_report_of_nsight_compute_joins_its_timeline_without_a_warning() {
    let folder = corpus!("recorded/heat");
    let mut window = Window::opened(&folder.join("before.sqlite"));
    let warnings = window.trace().diagnostics.len();
    window.drop_files(&[&folder.join("before_basic.ncu-rep")]);
    assert_eq!((files(&window).len(), window.trace().diagnostics.len()), (2, warnings));
    window.drop_files(&[&folder.join("after_basic.ncu-rep")]);
    assert_eq!(window.app().tabs.len(), 2, "these kernels have their counters already");
}

#[test]
fn tabs_tell_namesakes_apart_and_are_renamed_and_reordered() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::opened(&rank(folder.path(), "v1/report1.json", 0, 0));
    assert_eq!(window.app().titles(), ["report1.json"]);
    window.drop_files(&[&rank(folder.path(), "v2/report1.json", 0, 60)]);
    assert_eq!(window.app().titles(), ["v1/report1.json", "v2/report1.json"]);
    window.drag(window.rect("v2/report1.json").center(), window.rect("v1/report1.json").center(), Modifiers::NONE);
    assert_eq!(window.app().titles(), ["v2/report1.json", "v1/report1.json"]);
    window.clicks(window.rect("v2/report1.json").center(), PointerButton::Primary, 2);
    window.harness.event(Event::Text("tuned".to_owned()));
    window.press(Modifiers::NONE, Key::Enter);
    assert_eq!(window.app().titles(), ["tuned", "report1.json"]);

    let workspace = folder.path().join("notes.warpglass");
    window.will_pick(&workspace);
    window.press(Modifiers::COMMAND, Key::S);
    assert_eq!(Window::opened(&workspace).app().titles(), ["tuned"]);
}

#[test]
fn a_report_opens_the_export_beside_it_unless_that_is_older() {
    let folder = tempfile::tempdir().unwrap();
    let report = write_file(folder.path(), "built.nsys-rep", "NVIDIA Tegra Profiler Report 1");
    let kernel = "INSERT INTO StringIds VALUES (1, 'relax');
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL(start, end, shortName) VALUES (1000, 3000, 1);";
    let export = databases::export(folder.path(), kernel);
    assert_eq!(json(&[&"summary", &report]), json(&[&"summary", &export]));

    let file = std::fs::File::options().write(true).open(&export).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    let refusal = warpglass(&[&"summary", &report]);
    assert!(!refusal.status.success() && String::from_utf8_lossy(&refusal.stderr).contains("nsys export"));
}

#[test]
fn counters_that_join_a_timeline_leave_its_headers_as_they_were() {
    let (folder, mut window) = job();
    let before = window.names(egui::Role::DisclosureTriangle);
    window.drop_files(&[&counters(folder.path(), "gemm.csv", "gemm")]);
    assert_eq!(files(&window).len(), 2);
    assert_eq!(window.names(egui::Role::DisclosureTriangle), before);
}
