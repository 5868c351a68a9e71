//! Answers "combine items `a..b`" in logarithmic time.

use std::ops::Range;

/// Items are summed up in blocks, to keep the tree small.
const BLOCK: usize = 16;

/// An associative and commutative way to join two values, such as a maximum.
pub trait Combine: Copy {
    /// Joins with anything and changes nothing.
    const NEUTRAL: Self;

    fn combine(self, other: Self) -> Self;
}

/// A bottom-up segment tree: blocks fill the second half, and node `n` joins nodes `2n` and `2n + 1`.
///
/// The items are not stored: a query is given the ones that the tree was built from.
#[derive(Clone, Debug)]
pub struct RangeTree<T>(Vec<T>);

impl<T: Combine> RangeTree<T> {
    pub fn new(count: usize, item: impl Fn(usize) -> T) -> Self {
        let blocks = count / BLOCK;
        let mut nodes = Vec::with_capacity(2 * blocks);
        nodes.resize(blocks, T::NEUTRAL);
        nodes.extend((0..blocks).map(|block| scan(block * BLOCK..(block + 1) * BLOCK, &item)));
        for node in (1..blocks).rev() {
            nodes[node] = nodes[2 * node].combine(nodes[2 * node + 1]);
        }
        Self(nodes)
    }

    pub fn combined(&self, items: Range<usize>, item: impl Fn(usize) -> T) -> T {
        let blocks = items.start.div_ceil(BLOCK)..items.end / BLOCK;
        if blocks.is_empty() {
            return scan(items, &item);
        }
        let (head, tail) = (items.start..blocks.start * BLOCK, blocks.end * BLOCK..items.end);
        let mut result = scan(head, &item).combine(scan(tail, &item));
        let (mut low, mut high) = (blocks.start + self.0.len() / 2, blocks.end + self.0.len() / 2);
        while low < high {
            if low % 2 == 1 {
                result = result.combine(self.0[low]);
            }
            if high % 2 == 1 {
                result = result.combine(self.0[high - 1]);
            }
            (low, high) = (low.div_ceil(2), high / 2);
        }
        result
    }
}

fn scan<T: Combine>(items: Range<usize>, item: impl Fn(usize) -> T) -> T {
    items.map(item).fold(T::NEUTRAL, T::combine)
}
