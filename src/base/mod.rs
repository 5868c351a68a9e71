//! What every layer needs, and what knows nothing of profiles.

pub mod fs;
