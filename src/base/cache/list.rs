//! For `#[serde(with)]`: a `Vec` that can be long is in a cache file as it is in memory, and is copied out of that.

use bytemuck::NoUninit;
use serde::{Deserialize, Deserializer};

use super::Array;
pub use super::array::serialize_items as serialize;

pub fn deserialize<'de, T: NoUninit, D: Deserializer<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    Array::deserialize(from).map(Array::into_vec)
}
