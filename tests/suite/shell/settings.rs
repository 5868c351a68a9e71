//! The Settings dialog.

use std::fs;
use std::sync::Arc;

use egui::{Event, Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use warpglass::desktop::arrivals::Arrivals;
use warpglass::ui::kit::services::Services;
use warpglass::ui::kit::source;
use warpglass::ui::state::settings::{Appearance, Renderer};

use super::Launched;

fn type_into(launched: &mut Launched, role: Role, field: &str, text: &str) {
    launched.harness.get_by_role_and_label(role, field).click();
    launched.harness.run();
    launched.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
    launched.harness.event(Event::Text(text.to_owned()));
    launched.harness.key_press(Key::Enter);
    launched.harness.run();
}

#[test]
fn each_setting_survives_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let pick = |services| Services { picker: Arc::new(|_, reply| reply(vec!["/src/heat".into()])), ..services };
    let mut first = Launched::with(folder.path(), &Arrivals::default(), pick);
    first.choose("Settings…");
    for label in ["Light", "OpenGL", "Fixed", "Add…"] {
        first.click(label);
        first.harness.run();
    }
    type_into(&mut first, Role::SpinButton, "Memory limit", "2.5");
    type_into(&mut first, Role::SpinButton, "Cache size", "40");
    type_into(&mut first, Role::TextInput, "Default host", "gpu7");

    let mut second = Launched::new(folder.path(), &Arrivals::default());
    let settings = second.app().settings.clone();
    assert_eq!((settings.appearance, settings.renderer), (Appearance::Light, Renderer::OpenGl));
    assert_eq!((settings.memory_mb, settings.cache_mb), (Some(2_500), Some(40_000)));
    assert_eq!(source::folders(&second.harness.ctx), [std::path::Path::new("/src/heat")]);
    second.choose("Settings…");
    second.click("Remove /src/heat");
    second.harness.run();
    second.click("Done");
    second.choose("Open Remote…");
    assert_eq!(second.harness.get_by_role_and_label(Role::TextInput, "Host").value().unwrap(), "gpu7");
    assert!(second.shell().settings().source_folders.is_empty());
}

#[test]
fn a_lower_cap_shrinks_the_cache_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let files = folder.path().join("cache/files");
    fs::create_dir_all(&files).unwrap();
    for digit in ["a", "b", "c"] {
        fs::File::create(files.join(digit.repeat(32))).unwrap().set_len(40_000_000).unwrap();
    }
    let mut launched = Launched::new(folder.path(), &Arrivals::default());
    launched.choose("Settings…");
    type_into(&mut launched, Role::SpinButton, "Cache size", "0.1");
    launched.harness.run();
    assert!(launched.shows("It holds 80.0 MB") && fs::read_dir(files).unwrap().count() == 2);
}

#[test]
fn clear_removes_the_cached_files_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let files = folder.path().join("cache/files");
    let [cached, other] = ["0123456789abcdef".repeat(2), "thesis.tex".to_owned()].map(|name| files.join(name));
    fs::create_dir_all(&files).unwrap();
    for path in [&cached, &other] {
        fs::write(path, [0; 700]).unwrap();
    }
    let mut launched = Launched::new(folder.path(), &Arrivals::default());
    launched.choose("Settings…");
    assert!(launched.shows("It holds 700 B"));
    launched.click("Clear");
    launched.harness.run();
    assert!(launched.shows("It is empty") && !cached.exists() && other.exists());
}
