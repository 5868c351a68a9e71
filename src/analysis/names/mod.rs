//! Tells that two spellings name one kernel.

pub mod pairing;
pub mod spelling;
