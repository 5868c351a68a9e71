//! Files in, a [`Trace`](crate::model::Trace) out. A vendor's names for things appear in its importer and nowhere else.

mod amd;
mod archive;
mod chrome;
mod clock_offsets;
mod codexl;
mod computeprof;
mod content;
mod crash;
mod cupti;
mod database;
mod duplicates;
mod dwarf;
mod error;
mod foreign;
mod formats;
mod input;
mod load;
mod memory;
mod memory_limit;
mod ncu;
mod nsys;
mod nvprof;
mod papi;
mod parts;
mod perf;
mod recordings;
mod rocprof;
mod same_content;
pub mod source_file;
mod stream;
mod temporary;
pub mod text;
mod xml;

#[cfg(feature = "internals")]
pub use chrome::load_in_chunks;
pub use content::{Content, is_journal};
pub use error::{Cause, Error};
pub use formats::FORMATS;
pub use load::{Options, load};
pub use parts::split_part;
pub use recordings::FolderNotes;
pub use temporary::{Temporary, sweep_temporary_files};
