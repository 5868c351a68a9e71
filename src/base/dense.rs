//! A map for the loops over all events, whose keys are small numbers such as the index of a name. It does no hashing.

pub struct DenseMap<T> {
    /// For each key, its position in `entries`, counted from 1.
    positions: Vec<u32>,
    /// In the order of their first use.
    pub entries: Vec<(usize, T)>,
}

impl<T> Default for DenseMap<T> {
    fn default() -> Self {
        Self { positions: Vec::new(), entries: Vec::new() }
    }
}

impl<T> DenseMap<T> {
    #[inline(always)]
    pub fn get_or_insert_with(&mut self, key: usize, make: impl FnOnce() -> T) -> &mut T {
        let position = match self.positions.get(key) {
            Some(&position) if position > 0 => position as usize,
            _ => self.insert(key, make()),
        };
        &mut self.entries[position - 1].1
    }

    #[inline(always)]
    pub fn get_or_default(&mut self, key: usize) -> &mut T
    where
        T: Default,
    {
        self.get_or_insert_with(key, T::default)
    }

    #[cold]
    fn insert(&mut self, key: usize, value: T) -> usize {
        self.positions.resize(self.positions.len().max(key + 1), 0);
        self.entries.push((key, value));
        self.positions[key] = self.entries.len() as u32;
        self.entries.len()
    }
}
