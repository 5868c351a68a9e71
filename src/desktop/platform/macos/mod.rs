//! macOS: Finder and the menu bar.

mod documents;
mod menu_bar;
mod quitting;

use std::io;
use std::path::Path;
use std::process::Command;

pub use self::documents::listen_for_documents;
pub use self::menu_bar::install_menu;

/// Selects the absolute `path` in a Finder window.
pub fn reveal(path: &Path) -> io::Result<()> {
    super::launch(Command::new("/usr/bin/open").arg("-R").arg(path))
}

/// Ends this process and runs `command` in its place. Returns only if that fails.
///
/// It is a new process, since the Dock and the window server already know this one.
pub fn hand_over_to(command: &mut Command) -> io::Error {
    match super::launch(command) {
        Ok(()) => std::process::exit(0),
        Err(error) => error,
    }
}
