//! Adds the user's offsets to the clocks of a run's files.

use std::collections::BTreeMap;

use super::Options;
use crate::base::Nanos;
use crate::import::error::{Cause, Result};
use crate::model::Builder;

/// The ranks must have their numbers.
pub fn apply(files: &mut [Builder], options: &Options) -> Result<()> {
    let mut by_rank = BTreeMap::<u32, Nanos>::new();
    for &(rank, offset) in &options.rank_offsets {
        *by_rank.entry(rank).or_default() += offset;
    }
    let mut by_file = BTreeMap::<usize, (u32, Nanos)>::new();
    for (rank, offset) in by_rank {
        let positions = files_of_rank(files, rank);
        if positions.is_empty() {
            return Err(Cause::Unrecognised(format!("the run has no rank {rank} whose clock could be moved")));
        }
        if positions.len() == files.len() && files[0].source.gpu_ranks.values().any(|&other| other != rank) {
            let problem = format!("rank {rank} shares its file with all other ranks, so it has no clock of its own");
            return Err(Cause::Unrecognised(problem));
        }
        for position in positions {
            if let Some((other, others_offset)) = by_file.insert(position, (rank, offset))
                && others_offset != offset
            {
                let problem = format!("ranks {other} and {rank} share a file, and so a clock: give them one offset");
                return Err(Cause::Unrecognised(problem));
            }
        }
    }
    for (position, file) in files.iter_mut().enumerate() {
        file.source.manual_offset += options.clock_offsets.get(position).copied().unwrap_or_default();
        file.source.manual_offset += by_file.get(&position).map_or(Nanos::ZERO, |&(_, offset)| offset);
        file.source.clock_offset += file.source.manual_offset;
    }
    Ok(())
}

/// In a run with no GPU work and no stated rank, the files count from 0.
fn files_of_rank(files: &[Builder], rank: u32) -> Vec<usize> {
    let has_ranks = files.iter().any(|file| file.source.rank.is_some() || !file.source.gpu_ranks.is_empty());
    let is_of_rank = |&position: &usize| {
        let source = &files[position].source;
        if !has_ranks {
            position == rank as usize
        } else if source.gpu_ranks.is_empty() {
            source.rank == Some(rank)
        } else {
            source.gpu_ranks.values().any(|&own| own == rank)
        }
    };
    (0..files.len()).filter(is_of_rank).collect()
}
