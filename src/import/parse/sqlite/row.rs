//! A row whose values are read when they are wanted, and what is kept of the rows that repeat one another.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use rusqlite::types::ValueRef;

use super::Cell;
use super::record::Stored;

#[derive(Clone, Copy)]
pub enum Row<'a, const N: usize> {
    Stored(Stored<'a, N>),
    /// SQLite has read it.
    Queried(&'a [Cell<'a>; N]),
}

impl<'a, const N: usize> Row<'a, N> {
    /// The first so many.
    #[inline(always)]
    pub fn cells<const COUNT: usize>(self) -> [Cell<'a>; COUNT] {
        let mut cells = [Cell(ValueRef::Null); COUNT];
        match self {
            Self::Stored(stored) => {
                for (column, cell) in cells.iter_mut().enumerate() {
                    *cell = stored.cell(column);
                }
            }
            Self::Queried(all) => cells.copy_from_slice(&all[..COUNT]),
        }
        cells
    }
}

/// What has been made of each distinct row of a chunk, by the bytes of its common columns.
pub struct Repeats<T> {
    words: Vec<u64>,
    /// Each has its hash and its place in `words`.
    known: HashTable<(u64, Range<usize>, T)>,
    hasher: RandomState,
}

impl<T> Default for Repeats<T> {
    fn default() -> Self {
        Self { words: Vec::new(), known: HashTable::new(), hasher: RandomState::default() }
    }
}

impl<T: Copy> Repeats<T> {
    #[inline(always)]
    pub fn get<const N: usize>(&mut self, row: Row<'_, N>, make: impl FnOnce() -> T) -> T {
        let (start, mut hasher) = (self.words.len(), self.hasher.build_hasher());
        let push = |word| {
            self.words.push(word);
            hasher.write_u64(word);
        };
        if !matches!(row, Row::Stored(stored) if stored.push_common(push)) {
            return self.insert(None, make);
        }
        let (hash, own) = (hasher.finish(), &self.words[start..]);
        // The first word is the layout, which settles how many follow.
        let is_same =
            |(_, words, _): &(u64, Range<usize>, T)| self.words[words.clone()].iter().zip(own).all(|(a, b)| a == b);
        match self.known.find(hash, is_same) {
            Some(&(_, _, value)) => {
                self.words.truncate(start);
                value
            }
            None => self.insert(Some((hash, start)), make),
        }
    }

    #[inline(never)]
    fn insert(&mut self, key: Option<(u64, usize)>, make: impl FnOnce() -> T) -> T {
        let value = make();
        if let Some((hash, start)) = key {
            self.known.insert_unique(hash, (hash, start..self.words.len(), value), |known| known.0);
        }
        value
    }
}
