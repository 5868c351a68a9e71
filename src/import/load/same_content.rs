//! Tells which files have the same unpacked content, and reads as little as it can to do so.
//!
//! Inodes, heads and sizes settle nearly every case. Files that still look alike are hashed over ever longer
//! stretches, until they differ or end. No two files are taken for equal on less than all of their content.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::io::Read;

use foldhash::HashMap;

use crate::import::error::{Cause, Error};
use crate::import::io::input::Input;

const FIRST_STRETCH_BYTES: u64 = 1 << 20;
/// With this, reading the start again costs a seventh more than reading once.
const GROWTH: u64 = 8;
const BLOCK_BYTES: u64 = 256 * 1024;

/// For each input, the position of the first one with the same content.
pub fn first_equals(inputs: &[&Input]) -> Result<Vec<usize>, Error> {
    let mut firsts: Vec<usize> = (0..inputs.len()).collect();
    let same_files = grouped(0..inputs.len(), |index| inputs[index].inode());
    let mut pending = Vec::new();
    for alike in grouped(same_files.iter().map(|names| names[0]), |index| &inputs[index].head) {
        if alike.iter().all(|&index| inputs[index].plain_bytes().is_some()) {
            pending.extend(grouped(alike, |index| inputs[index].plain_bytes()));
        } else {
            pending.push(alike);
        }
    }
    // Its key is random, so no file can be made to collide with another.
    let hasher = RandomState::new();
    let mut stretch = FIRST_STRETCH_BYTES;
    while !pending.is_empty() {
        for alike in std::mem::take(&mut pending).into_iter().filter(|alike| alike.len() > 1) {
            let mut digests = HashMap::default();
            for &index in &alike {
                let digest = digest(inputs[index], stretch, &hasher);
                digests.insert(index, digest.map_err(|cause| cause.in_file(&inputs[index].path))?);
            }
            for equal in grouped(alike, |index| digests[&index]) {
                if digests[&equal[0]].bytes == stretch {
                    pending.push(equal);
                    continue;
                }
                for &index in &equal {
                    firsts[index] = equal[0];
                }
            }
        }
        stretch = stretch.saturating_mul(GROWTH);
    }
    for names in same_files {
        for &index in &names {
            firsts[index] = firsts[names[0]];
        }
    }
    Ok(firsts)
}

/// Groups and their members keep their order.
fn grouped<K: Hash + Eq>(items: impl IntoIterator<Item = usize>, key: impl Fn(usize) -> K) -> Vec<Vec<usize>> {
    let mut positions = HashMap::default();
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for item in items {
        let position = *positions.entry(key(item)).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(item);
    }
    groups
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Digest {
    hash: u64,
    bytes: u64,
}

/// Hashes the first `stretch` bytes. A broken stream ends where it breaks, as it does for the importers.
fn digest(input: &Input, stretch: u64, hasher: &RandomState) -> Result<Digest, Cause> {
    let mut content = input.reader()?.take(stretch);
    let mut hasher = hasher.build_hasher();
    let (mut block, mut bytes) = (Vec::new(), 0);
    loop {
        block.clear();
        let outcome = content.by_ref().take(BLOCK_BYTES).read_to_end(&mut block);
        hasher.write(&block);
        bytes += block.len() as u64;
        match outcome.map_err(|error| input.explain(error)) {
            Ok(0) | Err(Cause::Damaged(_)) => return Ok(Digest { hash: hasher.finish(), bytes }),
            Ok(_) => {}
            Err(cause) => return Err(cause),
        }
    }
}
