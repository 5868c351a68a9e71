//! The dialogs for other machines: browsing, recording, ssh's questions, and where to export a report.

mod browser;
mod console;
mod export_host;
mod file_list;
mod form;
mod prompts;
mod recorder;
pub(super) mod widgets;

pub use self::browser::{Browser, Choice};
pub use self::console::Console;
pub use self::export_host::choose_export_host;
pub use self::prompts::Prompts;
pub use self::recorder::{Next, Recorder};
pub use self::widgets::{Answer, FIELD_HEIGHT, button, buttons, host_field, labelled, line, strip};
