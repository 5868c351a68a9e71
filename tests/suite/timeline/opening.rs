//! Getting a file into the window, and what happens when it will not open.

use std::sync::Arc;
use std::time::Duration;

use egui::{Key, Modifiers, Role};
use warpglass::base::jobs::Threading;
use warpglass::session::origin::Origin;
use warpglass::ui::app::{App, Content, WindowFrame};
use warpglass::ui::kit::services::Services;
use warpglass::ui::state::settings::Settings;

use crate::corpus;
use crate::support::window::{Window, sample};

#[test]
fn the_first_screen_opens_a_sample_on_its_gpu_activity() {
    let mut window = Window::new();
    window.snapshot("first_screen");
    window.click("heat-before");
    assert_eq!(window.trace().events().filter(|event| event.kind.key() == "kernel").count(), 2725);
    // The run is 781 ms long, of which the GPU is active for 186.
    assert!((186e6..200e6).contains(&window.view().viewport.length_ns()));
    window.snapshot("timeline_dark");
}

#[test]
fn a_dropped_file_gets_a_tab_and_becomes_a_recent_file() {
    let mut window = Window::opened(&sample("heat-before"));
    window.drop_files(&[&sample("heat-after")]);
    assert_eq!(window.app().tabs.len(), 2);
    window.click("heat-before.sqlite.zst");
    assert_eq!(window.app().active, Some(0));
    window.press(Modifiers::COMMAND, Key::W);
    window.press(Modifiers::COMMAND, Key::W);
    assert!(window.shows("Drop a profile here"));
    window.click("heat-after.sqlite.zst");
    assert_eq!(window.events("boundary_fused").len(), 40);
}

#[test]
fn open_shows_the_dialog_and_opens_what_was_picked() {
    let mut window = Window::with(|context| {
        let services =
            Services { picker: Arc::new(|_, reply| reply(vec![sample("heat-after")])), ..Services::headless(context) };
        App::new(services, Settings::default(), WindowFrame { draws_menu: true, ..WindowFrame::default() })
    });
    window.click("File");
    window.click("Open Files as One Run");
    assert_eq!(window.app().active_tab().unwrap().title(), "heat-after.sqlite.zst");
}

#[test]
fn several_files_open_as_tabs_or_as_one_run() {
    let (before, after) = (sample("heat-before"), sample("heat-after"));
    let mut window = Window::new();
    window.drop_files(&[&before, &after]);
    window.click("In separate tabs");
    assert_eq!(window.app().tabs.len(), 2);
    window.drop_files(&[&before, &after]);
    window.click("As one run");
    assert_eq!((window.app().tabs.len(), window.trace().sources.len()), (3, 2));
    assert_eq!(window.events("add_source").len(), 80);
}

#[test]
fn bad_files_get_their_cause_and_the_window_lives_on() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::new();
    for (path, cause) in crate::databases::bad_files(folder.path()) {
        window.drop_files(&[&path]);
        assert!(window.shows(&format!("{}” could not be opened", path.file_name().unwrap().display())));
        assert!(window.shows(cause), "{cause}");
    }
    window.drop_files(&[&sample("heat-after")]);
    assert!(window.shows("GPU 0"));
}

#[test]
fn a_report_offers_its_export_command() {
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("my run.nsys-rep");
    std::fs::write(&report, "NVIDIA Tegra Profiler Report 1").unwrap();
    let mut window = Window::opened(&report);
    window.click("Copy command");
    let folder = folder.path().display();
    assert_eq!(
        window.clipboard(),
        format!("nsys export --type sqlite --output '{folder}/my run.sqlite' '{folder}/my run.nsys-rep'")
    );
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn an_empty_profile_says_so() {
    assert!(Window::opened(&corpus!("public/nvprof/empty.nvvp")).shows("holds no activity"));
}

#[test]
fn warnings_are_one_click_from_the_status_bar() {
    let folder = tempfile::tempdir().unwrap();
    let path = crate::databases::export(
        folder.path(),
        "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL(start, end) VALUES (0, 5), (9, 3), (8, 2);",
    );
    let mut window = Window::opened(&path);
    assert!(!window.shows("ends before it starts"));
    window.click("1 warning");
    assert!(window.shows("An event that ends before it starts was left out (2 times)"));
}

#[test]
fn a_load_in_the_background_can_be_cancelled_while_other_tabs_work() {
    let folder = tempfile::tempdir().unwrap();
    // Reading a pipe that nobody writes to takes as long as the test likes.
    let pipe = folder.path().join("slow");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut window = Window::with(|context| {
        App::new(
            Services::headless(context).with_threading(Threading::Background),
            Settings::default(),
            WindowFrame::default(),
        )
    });
    for path in [sample("heat-after"), pipe.clone()] {
        window.app().inbox.post(warpglass::ui::app::Request::Offer(vec![path]));
    }
    window.harness.step();
    for _ in 0..6000 {
        if window.app().tabs[0].document().is_some() {
            break;
        }
        std::thread::sleep(Duration::from_millis(10));
        window.harness.step();
    }
    assert!(window.app().tabs[0].document().is_some());
    let Content::Loading { job, .. } = &window.app().tabs[1].content else {
        panic!("the pipe should still be loading")
    };
    let progress = job.progress.clone();
    egui_kittest::kittest::Queryable::get_by_label(&window.harness, "Cancel").click();
    window.harness.run_steps(3);
    assert_eq!(window.names(Role::Tab).iter().filter(|name| *name == "slow").count(), 0);
    assert!(progress.check().is_err());
    // Lets the reader go.
    drop(std::fs::OpenOptions::new().read(true).write(true).open(pipe));
}

#[test]
fn reload_keeps_the_view() {
    let mut window = Window::opened(&sample("heat-after"));
    window.press(Modifiers::COMMAND, Key::Equals);
    let (viewport, run) = (window.view().viewport, Arc::clone(&window.document().run));
    window.press(Modifiers::COMMAND, Key::R);
    assert!(!Arc::ptr_eq(&run, &window.document().run));
    assert_eq!(window.view().viewport, viewport);
}

#[test]
fn a_reload_that_is_cancelled_or_fails_keeps_the_tab_and_its_view_for_another_try() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.sqlite.zst");
    std::fs::copy(sample("heat-after"), &path).unwrap();
    let mut window = Window::opened(&path);
    window.press(Modifiers::COMMAND, Key::Equals);
    let viewport = window.view().viewport;
    std::fs::write(&path, "").unwrap();
    window.press(Modifiers::COMMAND, Key::R);
    assert!(window.shows("the file is empty") && window.shows("Retry"));

    window.cancel_load(|tab| tab);
    assert!(window.shows("was not reloaded") && window.shows("You cancelled it"));

    std::fs::copy(sample("heat-after"), &path).unwrap();
    window.click("Retry");
    assert_eq!(window.view().viewport, viewport);
}

#[test]
fn a_comparison_whose_reload_is_cancelled_can_be_retried() {
    let mut window = Window::new();
    let runs = ["heat-before", "heat-after"].map(|name| Origin::Files(vec![sample(name)]));
    window.app().inbox.post(warpglass::ui::app::Request::Compare(runs));
    window.settle();
    window.cancel_load(|tab| match &mut tab.content {
        Content::Comparison(compare) => &mut compare.runs[1],
        _ => panic!("no comparison"),
    });
    assert!(window.shows("“heat-after.sqlite.zst” was not reloaded"));
    window.click("Retry");
    assert!(window.app().tabs[0].runs().iter().all(|run| run.document().is_some()));
}

#[test]
fn the_shortcuts_are_listed() {
    let mut window = Window::opened(&sample("heat-after"));
    window.press(Modifiers::NONE, Key::Questionmark);
    assert!(window.shows("Find Previous: ⇧⌘G"));
    window.snapshot("shortcuts");
    window.press(Modifiers::NONE, Key::Escape);
    assert!(!window.shows("Find Previous"));
}
