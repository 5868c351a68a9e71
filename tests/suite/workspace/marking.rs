//! Making, finding, editing and deleting marks in the window.

use egui::{Key, Modifiers, PointerButton, Role, pos2};
use warpglass::base::Nanos;
use warpglass::ui::app::{Origin, Request};
use warpglass::ui::state::Action;
use warpglass::ui::state::commands::Command;

use super::{Folder, annotations, fixture, is_unsaved, micros, picture, press, save, titles, write};
use crate::support::window::{Window, sample};

fn before() -> Window {
    Window::opened(&fixture("traces/before.json"))
}

#[test]
fn a_note_is_typed_on_an_event_and_shows_whenever_that_is_selected() {
    let mut window = before();
    window.click_at(window.point("Stream 7", Nanos(130_000)));
    press(&mut window, Key::N);
    assert!(!is_unsaved(&window), "a blank note is nothing to lose");
    write(&mut window, "Too slow");
    // These are commands only while no field has the keyboard.
    [Key::B, Key::K, Key::Backspace].into_iter().for_each(|key| press(&mut window, key));
    assert_eq!(annotations(window.document()), [("Too slowb".to_owned(), micros(120, 150), Some("stencil"))]);
    assert!(is_unsaved(&window) && window.shows("Note: Too slowb"));

    window.click_at(window.point("Stream 7", Nanos(230_000)));
    assert!(!window.shows("Note text"));
    window.click_at(window.point("Stream 7", Nanos(130_000)));
    assert!(window.shows("Note text") && window.shows("On stencil"));
    assert!(!window.shows("Add a note"));
    press(&mut window, Key::N);
    assert_eq!(titles(&window).len(), 1, "the event's note is edited, not doubled");
}

#[test]
fn a_note_that_is_left_blank_goes_away() {
    let mut window = before();
    window.app_mut().settings.layout.shows_inspector = false;
    window.click_at(window.point("Stream 7", Nanos(130_000)));
    press(&mut window, Key::N);
    assert!(window.shows("Note text"));
    window.click_at(window.point("Stream 7", Nanos(230_000)));
    assert!(titles(&window).is_empty() && !is_unsaved(&window));
}

#[test]
fn a_measurement_snaps_to_edges_and_outlasts_the_next() {
    let mut window = before();
    let y = window.rect("Ruler").center().y;
    let on_ruler = |window: &Window, time| pos2(window.point("Stream 7", Nanos(time)).x, y);
    window.drag(on_ruler(&window, 150_900), on_ruler(&window, 159_200), Modifiers::NONE);
    press(&mut window, Key::K);
    window.click_at(window.point("Stream 7", Nanos(130_000)));
    window.drag(on_ruler(&window, 250_400), on_ruler(&window, 280_300), Modifiers::NONE);
    press(&mut window, Key::N);
    write(&mut window, "A gap");
    window.click_at(on_ruler(&window, 30_000));
    assert_eq!(window.view().measured, None);
    let wanted = [("Measurement".to_owned(), micros(150, 160), None), ("A gap".to_owned(), micros(250, 280), None)];
    assert_eq!(annotations(window.document()), wanted);
    window.click("Measurement: 10");
    assert_eq!(window.view().measured, Some(micros(150, 160)));
}

#[test]
fn the_context_menus_make_rename_and_delete_marks() {
    let mut window = before();
    window.clicks(window.point("Stream 7", Nanos(130_000)), PointerButton::Secondary, 1);
    picture(&mut window, "menu");
    window.click("Bookmark Event");
    window.clicks(window.point("Stream 7", Nanos(250_500)), PointerButton::Secondary, 1);
    window.click("Bookmark This Moment");
    let wanted =
        [("stencil".to_owned(), micros(120, 150), Some("stencil")), ("Bookmark".to_owned(), micros(250, 250), None)];
    assert_eq!(annotations(window.document()), wanted);

    window.clicks(window.rect("Bookmark: Bookmark").center(), PointerButton::Secondary, 1);
    window.click("Rename");
    write(&mut window, "Here");
    window.clicks(window.rect("Bookmark: stencil").center(), PointerButton::Secondary, 1);
    window.click("Delete");
    assert_eq!(titles(&window), ["Here"]);
}

#[test]
fn the_list_jumps_renames_deletes_and_restores() {
    let mut window = Window::opened(&fixture("run.warpglass"));
    window.app_mut().document_mut().unwrap().apply(Action::ZoomTo(micros(350, 360)));
    window.settle();
    assert_eq!(window.names(Role::Row).len(), 5);
    window.click("Straggler, Note");
    assert_eq!(window.trace()[window.view().selected.unwrap()].span(), micros(122, 156));
    assert!(window.view().viewport.span().touches(micros(122, 156)));
    press(&mut window, Key::CloseBracket);
    assert_eq!((window.view().selected, window.view().measured), (None, Some(micros(150, 160))));
    assert!(window.selected_row().unwrap().starts_with("Gap"));

    window.click("Rename");
    window.press(Modifiers::COMMAND, Key::A);
    write(&mut window, "Idle");
    assert_eq!(titles(&window)[3], "Idle");
    window.click("Delete");
    window.click("Warm-up ends, Bookmark");
    press(&mut window, Key::Backspace);
    assert_eq!(titles(&window), ["A typical step", "Straggler", "Nothing overlaps here"]);
    window.press(Modifiers::COMMAND, Key::Z);
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(titles(&window), ["Warm-up ends", "A typical step", "Straggler", "Idle", "Nothing overlaps here"]);
}

#[test]
fn marks_follow_their_events_through_a_new_clock_offset_and_a_part() {
    let mut window = Window::opened(&fixture("run.warpglass"));
    // Rank 1 now starts the run, 10 µs before rank 0.
    window.app_mut().document_mut().unwrap().apply(Action::OffsetClock(warpglass::model::SourceId(1), Nanos(-10_000)));
    window.settle();
    let spans = |window: &Window| {
        annotations(window.document())
            .iter()
            .map(|annotation| (annotation.1, annotation.2.is_some()))
            .collect::<Vec<_>>()
    };
    let wanted = [(micros(105, 105), false), (micros(110, 200), true), (micros(120, 154), true)];
    assert_eq!(spans(&window)[..3], wanted);
    window.app().inbox.post(Request::LoadRange(Some(micros(300, 400))));
    window.settle();
    assert_eq!((&spans(&window)[..3], window.view().measured), (&wanted[..], Some(micros(300, 400))));
}

#[test]
fn notes_outlast_a_reload_that_fails() {
    let folder = Folder::new();
    let mut window = folder.open("traces/before.json");
    press(&mut window, Key::B);
    folder.rename("traces/before.json", "away.json");
    window.press(Modifiers::COMMAND, Key::R);
    assert!(window.shows("was not reloaded") && is_unsaved(&window));
    window.will_pick(&folder.join("rescued.warpglass"));
    save(&mut window);
    assert_eq!(titles(&folder.open("rescued.warpglass")), ["Bookmark"]);
}

#[test]
fn a_comparison_takes_notes_in_either_run() {
    let mut window = Window::new();
    window
        .app()
        .inbox
        .post(Request::Compare(["heat-before", "heat-after"].map(|name| Origin::Files(vec![sample(name)]))));
    window.settle();
    press(&mut window, Key::B);
    window.click("B: heat-after");
    press(&mut window, Key::N);
    write(&mut window, "Better here");
    picture(&mut window, "compared-note");
    let rows = window.names(Role::Row);
    assert!(rows[0].contains("Bookmark") && rows[0].ends_with(", A"), "{rows:?}");
    assert!(rows[1].contains("Better here") && rows[1].ends_with(", B"), "{rows:?}");
    window.click(&rows[0]);
    assert_eq!(window.app().comparison().unwrap().view.focus, 0);
    assert!(window.app().is_enabled(Command::DeleteAnnotation) && window.shows("Bookmark name"));
}

#[test]
fn marks_on_a_real_run_look_right() {
    let mut window = Window::opened(&sample("heat-before"));
    let trace = window.trace();
    let kernels = trace.select(|event| event.kind == warpglass::model::Kind::Kernel);
    let [first, second, third, last] = [40, 43, 44, 50].map(|number| (kernels[number], trace[kernels[number]].span()));
    let gap = warpglass::base::Span::new(second.1.end, third.1.start);
    let apply = |window: &mut Window, action| window.app_mut().document_mut().unwrap().apply(action);
    apply(&mut window, Action::ZoomTo(first.1.hull(last.1)));
    press(&mut window, Key::B);
    apply(&mut window, Action::Measure(Some(gap)));
    press(&mut window, Key::K);
    press(&mut window, Key::Escape);
    apply(&mut window, Action::Select(Some(first.0)));
    press(&mut window, Key::N);
    write(&mut window, "Waits for the copy before it. Try pinned memory, and a second stream for the halo.");
    window.press(Modifiers::COMMAND, Key::B);
    picture(&mut window, "notes");
    window.snapshot("notes");
}
