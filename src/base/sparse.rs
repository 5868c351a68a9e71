//! A map from a minority of the numbers 0, 1, 2, … that takes a quarter of a byte for each of the others.

const BLOCK: usize = u64::BITS as usize;

#[derive(Debug, Default)]
pub struct SparseList<T> {
    /// For each block of numbers, a bit for those that have a value, and how many earlier ones have.
    blocks: Vec<(u64, u32)>,
    values: Vec<T>,
}

impl<T: Copy> SparseList<T> {
    /// `index` must be above all that have a value.
    #[inline]
    pub fn push(&mut self, index: usize, value: T) {
        self.blocks.resize(index / BLOCK + 1, (0, self.values.len() as u32));
        self.blocks[index / BLOCK].0 |= 1 << (index % BLOCK);
        self.values.push(value);
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<T> {
        let (&(bits, before), bit) = (self.blocks.get(index / BLOCK)?, 1 << (index % BLOCK));
        (bits & bit != 0).then(|| self.values[(before + (bits & (bit - 1)).count_ones()) as usize])
    }
}
