//! The one way to list a folder, and the one way to write a file.

mod atomic;
mod walk;

pub use atomic::{AtomicFile, folder_of, write};
pub use walk::{MAX_DEPTH, Skipped, SkippedBecause, files_in, walk};
