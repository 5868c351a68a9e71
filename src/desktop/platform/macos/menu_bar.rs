//! The menu bar: AppKit's items for what [`menu`] describes, and those that every Mac app has.
#![allow(unsafe_code)]

use std::io;
use std::sync::{Arc, mpsc};

use egui::{Context, KeyboardShortcut, ViewportCommand};
use muda::accelerator::{Key, KeyAccelerator, Modifiers};
use muda::{CheckMenuItem, MenuEvent, MenuId, PredefinedMenuItem as Stock, Submenu};
use objc2::{MainThreadMarker, sel};
use objc2_app_kit::{NSApplication, NSWindow};

use super::quitting;
use crate::desktop::platform::menu::{self, Action, Choice, Edit, Item, NativeMenu};
use crate::ui::app::App;
use crate::ui::state::commands::Menu;

struct MenuBar {
    /// AppKit's items last as long as this.
    bar: muda::Menu,
    choices: Vec<(CheckMenuItem, Choice)>,
    recent_menu: Submenu,
    recent_items: Vec<Item>,
    chosen: mpsc::Receiver<MenuId>,
    main_thread: MainThreadMarker,
}

/// Replaces winit's menu bar. Call it once the app has launched.
pub fn install_menu(context: &Context) -> io::Result<Option<Box<dyn NativeMenu>>> {
    let main_thread = MainThreadMarker::new().ok_or_else(|| io::Error::other("menus belong to the main thread"))?;
    // The app has tabs of its own, and AppKit would add items for a second kind.
    NSWindow::setAllowsAutomaticWindowTabbing(false, main_thread);
    quitting::ask_before_quitting(context, main_thread);

    let (sender, chosen) = mpsc::channel();
    let context = context.clone();
    MenuEvent::set_event_handler(Some(Arc::new(move |event: MenuEvent| {
        if sender.send(event.id).is_ok() {
            // A window in the Dock runs no frames.
            context.send_viewport_cmd(ViewportCommand::Minimized(false));
        }
    })));
    let bar = muda::Menu::new();
    let recent_menu = Submenu::new("Open Recent", true);
    let mut menu_bar = MenuBar { bar, choices: Vec::new(), recent_menu, recent_items: Vec::new(), chosen, main_thread };
    menu_bar.build().map_err(io::Error::other)?;
    Ok(Some(Box::new(menu_bar)))
}

impl MenuBar {
    fn build(&mut self) -> muda::Result<()> {
        let application = application_menu()?;
        self.append(&application, vec![menu::quit_item()])?;
        self.bar.append(&application)?;
        let submenus = Menu::ALL.map(|menu| (menu, Submenu::new(menu.title(), true)));
        for (menu, submenu) in &submenus {
            self.append(submenu, menu::items(*menu))?;
            match menu {
                Menu::View => submenu.append_items(&[&Stock::separator(), &Stock::fullscreen(None)])?,
                Menu::Window => {
                    submenu.prepend_items(&[&Stock::minimize(None), &Stock::maximize(None), &Stock::separator()])?;
                }
                _ => {}
            }
            self.bar.append(submenu)?;
        }
        self.bar.init_for_nsapp();
        for (menu, submenu) in &submenus {
            match menu {
                Menu::Window => submenu.set_as_windows_menu_for_nsapp(),
                Menu::Help => submenu.set_as_help_menu_for_nsapp(),
                _ => {}
            }
        }
        Ok(())
    }

    fn append(&mut self, submenu: &Submenu, items: Vec<Item>) -> muda::Result<()> {
        for item in items {
            match item {
                Item::Separator => submenu.append(&Stock::separator())?,
                Item::OpenRecent => submenu.append(&self.recent_menu)?,
                Item::Choice(choice) => {
                    // To AppKit an unticked item is a plain one. To muda a lone `&` marks a mnemonic.
                    let native = CheckMenuItem::new(choice.label.replace('&', "&&"), true, false, None);
                    native.set_key_accelerator(choice.keys.and_then(accelerator))?;
                    submenu.append(&native)?;
                    self.choices.push((native, choice));
                }
            }
        }
        Ok(())
    }

    fn replace_recent(&mut self, items: Vec<Item>) -> muda::Result<()> {
        while let Some(removed) = self.recent_menu.remove_at(0) {
            self.choices.retain(|(native, _)| native.id() != removed.id());
        }
        self.recent_items.clone_from(&items);
        self.append(&self.recent_menu.clone(), items)
    }
}

impl NativeMenu for MenuBar {
    fn take_chosen(&mut self) -> Vec<Action> {
        let find = |id: MenuId| self.choices.iter().find(|(native, _)| *native.id() == id);
        self.chosen.try_iter().filter_map(find).map(|(_, choice)| choice.action.clone()).collect()
    }

    fn forward(&self, edit: Edit) {
        let action = match edit {
            Edit::Undo => sel!(undo:),
            Edit::Redo => sel!(redo:),
            Edit::Cut => sel!(cut:),
            Edit::Copy => sel!(copy:),
            Edit::Paste => sel!(paste:),
            Edit::SelectAll => sel!(selectAll:),
        };
        // SAFETY: each is a standard action, which takes a sender that may be nil. With no target, AppKit sends it only
        // to a responder that has it.
        unsafe { NSApplication::sharedApplication(self.main_thread).sendAction_to_from(action, None, None) };
    }

    fn reflect(&mut self, app: &App) {
        quitting::set_has_unsaved_notes(app.has_unsaved_notes());
        let recent = menu::recent_items(app);
        if recent != self.recent_items {
            // It can fail only on a shortcut, and these items have none.
            let _ = self.replace_recent(recent);
        }
        for (native, choice) in &self.choices {
            let is_enabled = choice.command().is_none_or(|command| app.is_enabled(command));
            if native.is_enabled() != is_enabled {
                native.set_enabled(is_enabled);
            }
            // This also takes back the tick that muda puts on whatever is chosen.
            let is_on = choice.command().and_then(|command| app.is_on(command)) == Some(true);
            if native.is_checked() != is_on {
                native.set_checked(is_on);
            }
        }
    }
}

/// The About panel takes its icon, version and copyright from the bundle.
fn application_menu() -> muda::Result<Submenu> {
    Submenu::with_items(
        "Warpglass",
        true,
        &[
            &Stock::about(None, None),
            &Stock::separator(),
            &Stock::services(None),
            &Stock::separator(),
            &Stock::hide(None),
            &Stock::hide_others(None),
            &Stock::show_all(None),
            &Stock::separator(),
        ],
    )
}

fn accelerator(keys: KeyboardShortcut) -> Option<KeyAccelerator> {
    let mut modifiers = Modifiers::META;
    modifiers.set(Modifiers::SHIFT, keys.modifiers.shift);
    modifiers.set(Modifiers::ALT, keys.modifiers.alt);
    modifiers.set(Modifiers::CONTROL, keys.modifiers.ctrl);
    Some(KeyAccelerator::new(modifiers, Key::Character(menu::key_equivalent(keys.logical_key)?.into())))
}
