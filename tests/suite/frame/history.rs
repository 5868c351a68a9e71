//! Undo and redo.

use egui::{Event, Key, Modifiers, PointerButton, Role};
use warpglass::ui::state::Action;
use warpglass::ui::state::arrangement::Edit;
use warpglass::ui::state::commands::Command;

use super::job;
use crate::support::window::Window;

fn notes(window: &Window) -> Vec<String> {
    window.view().annotations.all().iter().map(|annotation| annotation.title(window.trace())).collect()
}

fn undo(window: &mut Window) {
    window.press(Modifiers::COMMAND, Key::Z);
}

fn redo(window: &mut Window) {
    window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
}

#[test]
fn notes_and_tracks_share_one_history_in_which_typing_is_one_change() {
    let (_folder, mut window) = job();
    assert!(!window.app().is_enabled(Command::Undo));
    window.press(Modifiers::NONE, Key::N);
    for word in ["Loader ", "stalls"] {
        window.harness.event(Event::Text(word.to_owned()));
        window.settle();
    }
    window.press(Modifiers::NONE, Key::Escape);
    let (track, _) = window.document().run.tracks.iter().next().unwrap();
    window.apply(Action::Arrange(Edit::Hide(track)));
    window.press(Modifiers::NONE, Key::CloseBracket);
    window.press(Modifiers::NONE, Key::Backspace);

    let state = |window: &Window| (notes(window).join(", "), window.view().tracks.hidden.len());
    let states =
        [("", 1), ("Loader stalls", 1), ("Loader stalls", 0), ("", 0)].map(|(text, hidden)| (text.to_owned(), hidden));
    assert_eq!(state(&window), states[0]);
    for wanted in &states[1..] {
        undo(&mut window);
        assert_eq!(state(&window), *wanted);
    }
    assert!(!window.app().is_enabled(Command::Undo));
    for wanted in states[1..3].iter().rev() {
        redo(&mut window);
        assert_eq!(state(&window), *wanted);
    }
    window.apply(Action::Arrange(Edit::ShowHidden));
    assert!(!window.app().is_enabled(Command::Redo), "a new change ends what could be redone");
}

#[test]
fn in_a_text_field_the_keys_are_the_fields_own() {
    let (_folder, mut window) = job();
    window.press(Modifiers::NONE, Key::B);
    window.type_into("Search events", "gemm");
    undo(&mut window);
    assert_eq!(notes(&window), ["Bookmark"]);
}

#[test]
fn a_kernel_is_left_out_from_the_timeline_and_undo_brings_it_back() {
    let (_folder, mut window) = job();
    window.choose_scope("Whole run");
    window.click("Name");
    let rows = |window: &Window| -> Vec<String> {
        window.names(Role::Row).iter().map(|row| row.split(',').next().unwrap().to_owned()).collect()
    };
    window.click("Name");
    assert_eq!(rows(&window), ["prepare", "gemm"]);
    let span = window.trace()[window.events("gemm")[2]].span();
    let on_gemm = |window: &Window| window.point("Stream 7", span.start).lerp(window.point("Stream 7", span.end), 0.5);
    window.clicks(on_gemm(&window), PointerButton::Secondary, 1);
    window.click("Leave Out This Kernel");
    assert_eq!(rows(&window), ["prepare"]);
    undo(&mut window);
    assert_eq!(rows(&window), ["prepare", "gemm"], "the table keeps its sort");
    redo(&mut window);
    window.clicks(on_gemm(&window), PointerButton::Secondary, 1);
    window.click("Bring Back This Kernel");
    assert_eq!(rows(&window), ["prepare", "gemm"]);
}

#[test]
fn escape_closes_a_menu_and_keeps_the_selection() {
    let (_folder, mut window) = job();
    let span = window.trace()[window.events("gemm")[2]].span();
    let on_gemm = |window: &Window| window.point("Stream 7", span.start).lerp(window.point("Stream 7", span.end), 0.5);
    window.click_at(on_gemm(&window));
    window.clicks(on_gemm(&window), PointerButton::Secondary, 1);
    assert!(window.shows("Leave Out This Kernel"));
    window.press(Modifiers::NONE, Key::Escape);
    assert!(!window.shows("Leave Out This Kernel") && window.view().selected.is_some());
    window.press(Modifiers::NONE, Key::Escape);
    assert!(window.view().selected.is_none());
}
