//! Sorts what comes in a few long lists that are each nearly in order, as the events of a file do.
//!
//! It is a merge sort that moves only what overlaps. It walks its memory in order, which also suits items on the disk.

/// So many items are sorted within the processor's cache.
const BLOCK: usize = 4096;
/// Insertion gives way to a general sort once a block's items have moved so far on average.
const MAX_MEAN_MOVE: usize = 24;
/// A merge holds at most one item in so many aside.
const SPARE: usize = 32;

/// Ties keep their order.
pub fn nearly_sorted<T: Copy + Send, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K + Sync) {
    Sorter { key, room: BLOCK.max(items.len() / SPARE), is_parallel: true }.sort(items);
}

/// For a caller that others may wait for, so that it must not take up one of their tasks.
pub fn nearly_sorted_on_this_thread<T: Copy + Send, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K + Sync) {
    Sorter { key, room: items.len(), is_parallel: false }.sort(items);
}

struct Sorter<F> {
    key: F,
    /// How many items a merge may hold aside.
    room: usize,
    is_parallel: bool,
}

impl<F> Sorter<F> {
    fn sort<T: Copy + Send, K: Ord>(&self, items: &mut [T])
    where
        F: Fn(&T) -> K + Sync,
    {
        if items.len() <= BLOCK {
            return sort_block(items, &self.key);
        }
        let middle = seam_near_middle(items, &self.key).unwrap_or(items.len() / 2);
        let (left, right) = items.split_at_mut(middle);
        if self.is_parallel {
            rayon::join(|| self.sort(left), || self.sort(right));
        } else {
            self.sort(left);
            self.sort(right);
        }
        self.merge(items, middle);
    }

    /// Both sides of `middle` are sorted.
    fn merge<T: Copy + Send, K: Ord>(&self, items: &mut [T], middle: usize)
    where
        F: Fn(&T) -> K + Sync,
    {
        let (key, (left, right)) = (&self.key, items.split_at(middle));
        let (Some(last), Some(first)) = (left.last().map(key), right.first().map(key)) else { return };
        let start = left.partition_point(|item| key(item) <= first);
        let end = middle + right.partition_point(|item| key(item) < last);
        let (items, middle) = (&mut items[start..end], middle - start);
        let shorter = middle.min(items.len() - middle);
        if shorter <= self.room {
            return if shorter == middle { merge_up(items, middle, key) } else { merge_down(items, middle, key) };
        }
        // Once the items that lie on the wrong side have changed places, each side is a smaller merge.
        let (left, right) = items.split_at_mut(middle);
        let (mut count, mut most) = (0, shorter);
        while count < most {
            let tried = count.midpoint(most);
            if key(&right[tried]) < key(&left[middle - 1 - tried]) {
                count = tried + 1;
            } else {
                most = tried;
            }
        }
        left[middle - count..].swap_with_slice(&mut right[..count]);
        rayon::join(|| self.merge(left, middle - count), || self.merge(right, count));
    }
}

fn sort_block<T: Copy, K: Ord>(items: &mut [T], key: &impl Fn(&T) -> K) {
    let mut moves = 0;
    for next in 1..items.len() {
        if key(&items[next]) >= key(&items[next - 1]) {
            continue;
        }
        let (held, mut place) = (items[next], next);
        while place > 0 && key(&held) < key(&items[place - 1]) {
            items[place] = items[place - 1];
            place -= 1;
        }
        items[place] = held;
        moves += next - place;
        if moves > MAX_MEAN_MOVE * next + BLOCK {
            return items.sort_by_key(key);
        }
    }
}

/// Where one list ends and the next begins, which shows as a step back. Splitting there moves each list the fewest times.
fn seam_near_middle<T, K: Ord>(items: &[T], key: &impl Fn(&T) -> K) -> Option<usize> {
    // One near an end would let the recursion grow deep.
    let margin = BLOCK + items.len() / 8;
    let ends = (margin..items.len().saturating_sub(margin)).step_by(BLOCK);
    let steps_back = ends.filter(|&end| key(&items[end]) < key(&items[end - BLOCK]));
    let end = steps_back.min_by_key(|end| end.abs_diff(items.len() / 2))?;
    let before = key(&items[end - BLOCK]);
    (end - BLOCK..end).rfind(|&index| key(&items[index]) >= before).map(|last| last + 1)
}

fn merge_up<T: Copy, K: Ord>(items: &mut [T], middle: usize, key: &impl Fn(&T) -> K) {
    let (mut next, mut out) = (middle, 0);
    for held in Vec::from(&items[..middle]) {
        while next < items.len() && key(&items[next]) < key(&held) {
            items[out] = items[next];
            (next, out) = (next + 1, out + 1);
        }
        items[out] = held;
        out += 1;
    }
}

fn merge_down<T: Copy, K: Ord>(items: &mut [T], middle: usize, key: &impl Fn(&T) -> K) {
    let (mut left, mut out) = (middle, items.len());
    for held in Vec::from(&items[middle..]).into_iter().rev() {
        while left > 0 && key(&items[left - 1]) > key(&held) {
            (left, out) = (left - 1, out - 1);
            items[out] = items[left];
        }
        out -= 1;
        items[out] = held;
    }
}
