//! Linux and its kin, where files come as arguments and the menu is inside the window.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::menu::NativeMenu;

/// Shows the folder that holds the absolute `path` in the file manager.
pub fn reveal(path: &Path) -> io::Result<()> {
    super::launch(Command::new("xdg-open").arg(path.parent().unwrap_or(path)))
}

/// Ends this process and runs `command` in its place. Returns only if that fails.
pub fn hand_over_to(command: &mut Command) -> io::Error {
    command.exec()
}

pub fn listen_for_documents(_: impl Fn(Vec<PathBuf>) + Send + Sync + 'static) {}

pub fn install_menu(_: &egui::Context) -> io::Result<Option<Box<dyn NativeMenu>>> {
    Ok(None)
}
