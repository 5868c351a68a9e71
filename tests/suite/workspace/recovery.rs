//! Unsaved notes outlast the program. Dropping a window stands for its death, as nothing is done at that moment.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use egui::{Key, Modifiers};
use warpglass::analysis::compare::Settings;
use warpglass::ui::modes::compare::Action;
use warpglass::ui::state::annotations::AnnotationEdit;

use super::{Folder, add_note, edit, is_unsaved, picture, save, titles};
use crate::support::window::Window;

const OFFER: &str = "Warpglass closed before your changes";

fn start(folder: &Path) -> Window {
    let mut window = Window::new();
    window.app_mut().keep_recovery_copies(folder.join("recovery"));
    window.settle();
    window
}

fn start_with_note(folder: &Path, name: &str) -> Window {
    let mut window = start(folder);
    window.drop_files(&[&folder.join(name)]);
    add_note(&mut window, 10, "Precious");
    window
}

fn copies(folder: &Folder) -> Vec<PathBuf> {
    folder.join("recovery").read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

/// Runs itself in a second process, which is killed.
#[test]
fn the_notes_of_a_killed_process_are_offered_until_they_are_saved() {
    const VARIABLE: &str = "WARPGLASS_TEST_FOLDER";
    if let Some(folder) = std::env::var_os(VARIABLE) {
        let _window = start_with_note(folder.as_ref(), "traces/before.json");
        Command::new("sh").args(["-c", "kill -9 $PPID"]).status().unwrap();
    }
    let folder = Folder::new();
    let mut itself = Command::new(std::env::current_exe().unwrap());
    itself.args(["--exact", std::thread::current().name().unwrap()]).env(VARIABLE, &folder.path);
    assert_eq!(itself.output().unwrap().status.code(), None);
    assert_eq!(copies(&folder)[0].metadata().unwrap().permissions().mode() & 0o777, 0o700);

    assert!(start(&folder.path).shows(OFFER));
    let mut window = start(&folder.path);
    picture(&mut window, "recovery");
    assert!(window.shows("“before.json” were saved. A copy with 1 note was kept"), "no answer is no refusal");
    window.click("Restore");
    assert!(titles(&window) == ["Precious"] && is_unsaved(&window) && !window.shows(OFFER));
    assert_eq!(window.app().settings.recent, [[folder.join("traces/before.json")]]);
    add_note(&mut window, 20, "More");
    drop(window);

    let mut window = start(&folder.path);
    window.click("Restore");
    window.will_pick(&folder.join("kept.warpglass"));
    save(&mut window);
    assert_eq!(titles(&folder.open("kept.warpglass")), ["Precious", "More"]);
    assert!(copies(&folder).is_empty());
}

#[test]
fn restored_notes_are_merged_into_their_workspace() {
    let folder = Folder::new();
    let mut window = start_with_note(&folder.path, "run.warpglass");
    let warm_up = window.view().annotations.all()[1].id;
    edit(&mut window, AnnotationEdit::Delete(warm_up));
    drop(window);
    let mut other = folder.open("run.warpglass");
    add_note(&mut other, 20, "Meanwhile");
    save(&mut other);

    let mut window = start(&folder.path);
    window.drop_files(&[&folder.join("traces/after.json")]);
    picture(&mut window, "recovery-over-run");
    window.click("Restore");
    assert!(!window.shows("has changed") && !window.shows("has moved"));
    save(&mut window);
    assert_eq!(window.dialogs_shown(), []);
    assert_eq!(titles(&folder.open("run.warpglass"))[..3], ["Precious", "Meanwhile", "A typical step"]);
}

#[test]
fn the_pairs_of_a_comparison_are_restored() {
    let folder = Folder::new();
    let mut window = start(&folder.path);
    window.drop_files(&[&folder.join("comparison.warpglass")]);
    let compare = window.app_mut().comparison_mut().unwrap();
    compare.apply(Action::Set(Settings { pairs: Vec::new(), ..compare.view.settings.clone() }));
    window.settle();
    drop(window);
    let mut window = start(&folder.path);
    window.click("Restore");
    save(&mut window);
    assert_eq!(folder.json("comparison.warpglass")["comparison"]["pairs"], serde_json::json!([]));
}

#[test]
fn a_copy_is_not_offered_while_its_window_lives_and_goes_when_the_notes_are_given_up() {
    let folder = Folder::new();
    let mut window = start_with_note(&folder.path, "traces/before.json");
    assert!(copies(&folder).len() == 1 && !start(&folder.path).shows(OFFER));
    window.press(Modifiers::COMMAND, Key::W);
    window.click("Don’t Save");
    assert!(copies(&folder).is_empty());

    drop(start_with_note(&folder.path, "traces/before.json"));
    let mut window = start(&folder.path);
    window.click("Discard");
    assert!(copies(&folder).is_empty() && !window.shows(OFFER));
}

#[test]
fn a_copy_whose_trace_is_missing_stays_on_offer() {
    let folder = Folder::new();
    drop(start_with_note(&folder.path, "traces/before.json"));
    folder.rename("traces/before.json", "elsewhere.json");
    let mut window = start(&folder.path);
    window.click("Restore");
    assert!(window.shows("“before.json” could not be found") && !window.shows(OFFER));
    window.press(Modifiers::COMMAND, Key::W);
    window.click("Restore");
    window.will_pick(&folder.join("elsewhere.json"));
    window.click("Locate…");
    assert!(titles(&window) == ["Precious"] && is_unsaved(&window));
}

#[test]
fn the_user_is_told_if_no_copy_can_be_kept() {
    let folder = Folder::new();
    fs::write(folder.join("recovery"), "a file in the way").unwrap();
    assert!(start_with_note(&folder.path, "traces/before.json").shows("no recovery copy can be kept"));
}
