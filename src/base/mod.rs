//! What every layer needs, and what knows nothing of profiles.

pub mod cache;
pub mod dense;
pub mod escape;
pub mod fs;
pub mod intern;
pub mod jobs;
pub mod limits;
pub mod memo;
pub mod memory;
mod prefetch;
mod progress;
pub mod range_tree;
pub mod sort;
pub mod sparse;
pub mod sqlite_heap;
mod sync;
mod time;
pub mod units;
pub mod zoom_index;

pub use prefetch::prefetch;
pub use progress::{Cancelled, Metered, Progress};
pub use sync::lock;
pub use time::{Nanos, Span};
