//! A workspace whose traces have moved, changed, or lie on a host.

use std::fs;
use std::os::unix::fs::FileExt;

use warpglass::base::{Nanos, Progress};
use warpglass::session::workspace::fingerprint;
use warpglass::ui::app::{App, WindowFrame};
use warpglass::ui::kit::services::{Pick, Services};
use warpglass::ui::state::settings::Settings;

use super::{Folder, annotations, micros, picture, save, without_whole_checksums};
use crate::remote::server::Server;
use crate::support::window::Window;

fn events_found(window: &Window) -> usize {
    annotations(window.document()).iter().filter(|annotation| annotation.2.is_some()).count()
}

#[test]
fn traces_that_were_moved_and_renamed_are_found_beside_the_workspace() {
    let folder = Folder::new();
    folder.rename("traces/ranks", "old/first");
    folder.rename("traces/rank1.json", "second.json");
    // Another recording has taken the old name.
    folder.rename("traces/after.json", "traces/rank1.json");
    let mut window = folder.open("run.warpglass");
    picture(&mut window, "moved");
    assert!(window.shows("“traces/ranks” has moved") && !window.shows("has changed"));
    assert_eq!((events_found(&window), window.trace().sources[1].manual_offset), (2, Nanos(2000)));
    save(&mut window);
    let files = &folder.json("run.warpglass")["runs"][0]["files"];
    assert_eq!([&files[0]["path"], &files[1]["path"]], ["old/first", "second.json"]);
    assert!(!window.shows("has moved"));
}

#[test]
fn notes_on_a_duplicate_are_found_in_the_file_that_is_read_in_its_place() {
    let folder = Folder::new();
    fs::copy(folder.join("traces/ranks/rank0.json"), folder.join("traces/ranks/0.json")).unwrap();
    fs::copy(folder.join("traces/rank1.json"), folder.join("traces/ranks/1.json")).unwrap();
    fs::write(folder.join("traces/ranks/empty.json"), r#"{"traceEvents": []}"#).unwrap();
    let window = folder.open("run.warpglass");
    assert_eq!((events_found(&window), window.trace().sources.len()), (2, 3));
}

#[test]
fn the_user_locates_one_trace_and_the_other_is_found_beside_it() {
    let folder = Folder::new();
    folder.rename("traces", "../far/away");
    let mut window = folder.open("comparison.warpglass");
    picture(&mut window, "missing");
    assert!(window.shows("“before.json” could not be found"));
    window.click("Locate…");
    assert!(window.shows("could not be found"), "the dialog was cancelled");
    window.will_pick(&folder.join("../far/away/before.json"));
    window.click("Locate…");
    assert_eq!(window.app().comparison().unwrap().view.link.zeros, [Nanos(220_000), Nanos(257_000)]);
    save(&mut window);
    assert_eq!(folder.json("comparison.warpglass")["runs"][1]["files"][0]["path"], "../far/away/after.json");

    let mut window = folder.open("run.warpglass");
    window.click("Locate…");
    assert_eq!(window.dialogs_shown(), [Pick::Folder]);
}

#[test]
fn a_changed_trace_is_said_to_be_so_and_no_note_is_lost_or_put_on_another_event() {
    let folder = Folder::new();
    folder.replace("traces/rank1.json", r#""dur": 34"#, r#""dur": 35"#);
    let (before, mut window) = (folder.json("run.warpglass"), folder.open("run.warpglass"));
    assert!(window.shows("“rank1.json” has changed since the workspace was saved"));
    assert_eq!(annotations(window.document())[2], ("Straggler".to_owned(), micros(122, 156), None));
    window.click("Straggler, Note, Not found");
    assert!(window.shows("Event not found: stencil"));
    picture(&mut window, "changed");
    save(&mut window);
    assert_eq!(folder.json("run.warpglass")["runs"][0]["marks"], before["runs"][0]["marks"]);
}

#[test]
fn a_changed_run_of_a_comparison_is_aligned_anew_on_the_same_anchor() {
    let folder = Folder::new();
    folder.replace("traces/after.json", r#""ts": 260"#, r#""ts": 265"#);
    folder.replace("comparison.warpglass", r#""extent": "measured""#, r#""extent": "whole""#);
    let window = folder.open("comparison.warpglass");
    assert!(window.shows("“after.json” has changed"));
    assert_eq!(window.app().comparison().unwrap().view.link.zeros, [Nanos(220_000), Nanos(265_000 - 3000)]);
}

/// As when a later importer reads a file, or an early event, that an earlier one passed over.
#[test]
fn a_new_first_recording_shifts_no_note_offset_or_pin_onto_another_rank() {
    let folder = Folder::new();
    let early = folder.text("traces/after.json").replace("1700000000000000000", "1699999999999950000");
    fs::write(folder.join("traces/ranks/early.json"), early).unwrap();
    let window = folder.open("run.warpglass");
    let offsets: Vec<i64> = window.trace().sources.iter().map(|source| source.manual_offset.0).collect();
    assert_eq!(offsets, [0, 0, 2000]);
    assert!(window.shows("“ranks” has changed"));
    let found: Vec<_> =
        annotations(window.document()).into_iter().map(|annotation| (annotation.1, annotation.2)).take(3).collect();
    assert_eq!(
        found,
        [(micros(145, 145), None), (micros(150, 240), Some("step")), (micros(172, 206), Some("stencil"))]
    );
    assert_eq!(window.view().tracks.pinned[0], "file 2/gpu 0/200/Stream 7");
    assert_eq!(window.view().viewport.span(), micros(130, 350));
}

#[test]
fn a_host_is_connected_to_only_once_the_user_agrees() {
    let (folder, server) = (Folder::new(), Server::start());
    server.put("runs/before.json", folder.text("traces/before.json"));
    let remote = server.remote();
    let mut window = Window::with(move |context| {
        App::new(
            Services { remote: remote.clone(), ..Services::headless(context) },
            Settings::default(),
            WindowFrame::default(),
        )
    });
    window.drop_files(&[&folder.join("host.warpglass")]);
    window.press(egui::Modifiers::COMMAND, egui::Key::R);
    picture(&mut window, "host");
    assert!(window.shows("Connect to gpu?") && window.shows("gpu:runs/before.json"));
    let message = server.fails(&["summary", folder.join("host.warpglass").to_str().unwrap()]);
    assert!(message.contains("gpu:runs/before.json is on a host"), "{message}");
    assert!(!server.config().cache_folder.exists(), "something was fetched");

    window.click("Connect");
    assert_eq!(annotations(window.document()), [("From afar".to_owned(), micros(95, 95), None)]);
    assert!(server.config().cache_folder.exists() && !window.shows("has changed"));
    let before = folder.json("host.warpglass");
    save(&mut window);
    assert_eq!(without_whole_checksums(folder.json("host.warpglass"))["runs"][0]["files"], before["runs"][0]["files"]);

    // Without `services`, a name of that form is a file in the workspace's folder.
    fs::write(
        folder.join("sly.warpglass"),
        r#"{"format": "warpglass workspace", "version": 1,
        "runs": [{"files": [{"path": "gpu:runs/before.json"}]}]}"#,
    )
    .unwrap();
    window.drop_files(&[&folder.join("sly.warpglass")]);
    assert!(window.shows("could not be found"));
}

/// The numbers come from the recipe in `docs/workspaces.md`, run in Python.
#[test]
fn the_fingerprint_of_a_large_file_is_that_of_the_documented_blocks() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large");
    let file = fs::File::create(&path).unwrap();
    let crc = || fingerprint(&path, &Progress::default()).map(|print| (print.bytes, print.crc32)).unwrap();
    let pattern: Vec<u8> = (0..17_000_001u32).map(|at| (at % 251) as u8).collect();
    file.write_all_at(&pattern[..1 << 24], 0).unwrap();
    assert_eq!(crc(), (1 << 24, 737_826_095));
    file.write_all_at(&pattern, 0).unwrap();
    assert_eq!(crc(), (17_000_001, 2_021_811_401));
    file.write_all_at(b"end", 5_000_000_000 - 3).unwrap();
    assert_eq!(crc(), (5_000_000_000, 484_744_273));
}
