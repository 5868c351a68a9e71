//! A long list that is on the heap when it has been worked out, and a part of a mapping when it comes from the cache.
#![allow(unsafe_code, reason = "views our own cache file as the values that were written to it")]

use std::fmt;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Arc;

use bytemuck::NoUninit;
use memmap2::Mmap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::file;

pub struct Array<T> {
    /// Spares each access the question who owns them.
    items: NonNull<[T]>,
    owner: Owner<T>,
}

enum Owner<T> {
    Heap(Vec<T>),
    Mapping(#[allow(dead_code, reason = "it keeps the items mapped")] Arc<Mmap>),
}

// SAFETY: it is a `Vec<T>`, or a `&[T]` with what keeps that alive.
unsafe impl<T: Send + Sync> Send for Array<T> {}
// SAFETY: the items are only ever read.
unsafe impl<T: Sync> Sync for Array<T> {}

impl<T: Copy> Array<T> {
    /// Copies them only if they are mapped.
    pub fn into_vec(self) -> Vec<T> {
        match self.owner {
            Owner::Heap(items) => items,
            Owner::Mapping(_) => self.to_vec(),
        }
    }
}

impl<T> Deref for Array<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the owner holds the items in place and unchanged for as long as `self` lives.
        unsafe { self.items.as_ref() }
    }
}

impl<T> From<Vec<T>> for Array<T> {
    fn from(mut items: Vec<T>) -> Self {
        items.shrink_to_fit();
        Self { items: NonNull::from(items.as_slice()), owner: Owner::Heap(items) }
    }
}

impl<T> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<T> Default for Array<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T: Copy> Clone for Array<T> {
    fn clone(&self) -> Self {
        match &self.owner {
            Owner::Heap(items) => items.clone().into(),
            Owner::Mapping(mapping) => Self { items: self.items, owner: Owner::Mapping(Arc::clone(mapping)) },
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Array<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(out)
    }
}

/// Only for a cache file. The items go into it as they are, and the serializer gets their place.
pub fn serialize_items<T: NoUninit, S: Serializer>(items: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    const { assert!(align_of::<T>() <= file::ALIGNMENT) }
    let offset = file::append(bytemuck::cast_slice(items)).map_err(ser::Error::custom)?;
    (offset, items.len()).serialize(serializer)
}

impl<T: NoUninit> Serialize for Array<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_items(self, serializer)
    }
}

impl<'de, T: NoUninit> Deserialize<'de> for Array<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (offset, count) = <(usize, usize)>::deserialize(deserializer)?;
        let view = |mapping: Arc<Mmap>| {
            let bytes = mapping.get(offset..)?.get(..count.checked_mul(size_of::<T>())?)?;
            // These bytes were valid values when this very build wrote them, and the file's checksum shows them unchanged.
            let first = Some(NonNull::from(bytes).cast::<T>()).filter(|first| first.is_aligned())?;
            Some(Self { items: NonNull::slice_from_raw_parts(first, count), owner: Owner::Mapping(mapping) })
        };
        file::mapping().and_then(view).ok_or_else(|| de::Error::custom("an array lies outside the cache file"))
    }
}
