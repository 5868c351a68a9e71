//! The one way to list a folder, and the one way to write a file.

mod atomic;
mod destination;
mod lock;
pub mod walk;

pub use atomic::{AtomicFile, copy_private, failure_reason, folder_of, write};
pub use destination::Destination;
pub use lock::FolderLock;
pub use walk::{MAX_DEPTH, Skipped, SkippedBecause, entries_within, files_in, name_order, walk};
