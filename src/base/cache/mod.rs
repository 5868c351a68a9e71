//! The cache: one capped folder for fetched files and for opened runs. No file in it is a stored format.

mod array;
mod entry;
mod file;
mod folder;
pub mod list;
pub mod once;
pub mod shared;

pub use array::Array;
pub use entry::{Entry, Place, part};
pub use folder::{Folder, Key};
