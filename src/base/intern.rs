//! Interning: equal values are stored once and named by a small number.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use super::cache::Array;

/// Byte strings packed end to end. Number 0 is the empty string.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Strings", into = "Strings")]
pub struct BytePool {
    bytes: Vec<u8>,
    /// String `n` is `bytes[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<usize>,
    table: HashTable<u32>,
    hasher: RandomState,
    /// The string that was interned last, which is likely to come again.
    last: u32,
}

impl Default for BytePool {
    fn default() -> Self {
        Self { bytes: Vec::new(), bounds: vec![0, 0], table: HashTable::new(), hasher: RandomState::default(), last: 0 }
    }
}

impl BytePool {
    pub(crate) fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.bytes.len() + 16 * self.len()
    }

    pub fn get(&self, number: u32) -> &[u8] {
        slice(&self.bytes, &self.bounds, number)
    }

    pub fn find(&self, value: &[u8]) -> Option<u32> {
        if value.is_empty() {
            return Some(0);
        }
        self.table.find(self.hasher.hash_one(value), |&number| self.get(number) == value).copied()
    }

    pub fn intern(&mut self, value: &[u8]) -> u32 {
        if !value.is_empty() && self.get(self.last) == value {
            return self.last;
        }
        self.last = self.find(value).unwrap_or_else(|| {
            let number = self.len() as u32;
            let Self { bytes, bounds, table, hasher, .. } = self;
            bytes.extend_from_slice(value);
            bounds.push(bytes.len());
            table.insert_unique(hasher.hash_one(value), number, |&old| hasher.hash_one(slice(bytes, bounds, old)));
            number
        });
        self.last
    }

    /// A second number for a string, which [`intern`](Self::intern) never gives out.
    pub fn duplicate(&mut self, number: u32) -> u32 {
        self.bytes.extend_from_within(self.bounds[number as usize]..self.bounds[number as usize + 1]);
        self.bounds.push(self.bytes.len());
        self.len() as u32 - 1
    }

    /// Takes in all of `other`; the result maps its numbers to ours.
    pub fn absorb(&mut self, other: &Self) -> Vec<u32> {
        (0..other.len() as u32).map(|number| self.intern(other.get(number))).collect()
    }
}

/// The strings of a pool to which nothing more is added.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Strings {
    bytes: Array<u8>,
    bounds: Array<usize>,
}

impl Strings {
    pub fn get(&self, number: u32) -> &[u8] {
        slice(&self.bytes, &self.bounds, number)
    }
}

impl From<BytePool> for Strings {
    fn from(pool: BytePool) -> Self {
        Self { bytes: pool.bytes.into(), bounds: pool.bounds.into() }
    }
}

impl From<Strings> for BytePool {
    fn from(strings: Strings) -> Self {
        let mut pool = Self::default();
        for number in 1..strings.bounds.len() as u32 - 1 {
            let first = pool.intern(strings.get(number));
            if first != number {
                pool.duplicate(first);
            }
        }
        pool
    }
}

fn slice<'a>(bytes: &'a [u8], bounds: &[usize], number: u32) -> &'a [u8] {
    &bytes[bounds[number as usize]..bounds[number as usize + 1]]
}

/// Values in the order of their first use, each found by a key.
#[derive(Debug, Serialize, Deserialize)]
pub struct Keyed<K: Hash + Eq, V> {
    pub values: Vec<V>,
    numbers: foldhash::HashMap<K, u32>,
    /// Rows mostly repeat the key of the row before, or take turns with a few others, which spares the hashing.
    last: Option<(K, u32)>,
    earlier: [Option<(K, u32)>; 3],
    /// Which of those makes room next.
    turn: usize,
}

impl<K: Hash + Eq, V> Default for Keyed<K, V> {
    fn default() -> Self {
        Self {
            values: Vec::new(),
            numbers: foldhash::HashMap::default(),
            last: None,
            earlier: [None, None, None],
            turn: 0,
        }
    }
}

impl<K: Clone + Hash + Eq, V> Keyed<K, V> {
    #[inline(always)]
    pub fn intern(&mut self, key: K, make: impl FnOnce() -> V) -> u32 {
        match &self.last {
            Some((last, number)) if *last == key => *number,
            _ => self.look_up(key, make),
        }
    }

    #[inline(always)]
    pub fn value(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        let number = self.intern(key, make);
        &mut self.values[number as usize]
    }

    fn look_up(&mut self, key: K, make: impl FnOnce() -> V) -> u32 {
        if let Some(found) = self.earlier.iter_mut().find(|it| it.as_ref().is_some_and(|it| it.0 == key)) {
            std::mem::swap(found, &mut self.last);
            return self.last.as_ref().map_or(0, |it| it.1);
        }
        let number = self.numbers.get(&key).copied().unwrap_or_else(|| {
            self.numbers.insert(key.clone(), self.values.len() as u32);
            self.values.push(make());
            self.values.len() as u32 - 1
        });
        self.turn = (self.turn + 1) % self.earlier.len();
        self.earlier[self.turn] = self.last.replace((key, number));
        number
    }
}
