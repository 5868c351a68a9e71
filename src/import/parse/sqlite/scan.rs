//! Reads a table that can be huge, in chunks and on all cores.

use std::sync::Mutex;

use rayon::prelude::*;

use super::record::Decoder;
use super::row::{Repeats, Row};
use super::{Cell, Database};
use crate::base::lock;
use crate::import::error::Result;
use crate::model::Builder;

/// What one thread reads at a time. It is fixed, so that results do not depend on the number of threads.
const CHUNK_BYTES: usize = 1 << 20;
const WAVE_CHUNKS: usize = 16;

impl Database {
    /// Like [`each`](Self::each) for a table that can be huge: chunks of it are read in parallel, each into a fork of
    /// `builder` with a fresh `State` for its caches.
    pub fn scan<const N: usize, State: Default + Send>(
        &self,
        table: &str,
        columns: [&str; N],
        builder: &mut Builder,
        visit: impl Fn(&mut Builder, &mut State, [Cell<'_>; N]) + Sync,
    ) -> Result<()> {
        self.scan_rows(table, columns, N, builder, |fork, state, row| visit(fork, state, row.cells()))
    }

    /// Like [`scan`](Self::scan) for a table whose rows repeat one another, but for their first `OWN` columns. What
    /// `describe` makes of the other columns is worked out once for all rows of a chunk that have them in common.
    pub fn scan_repeats<const N: usize, const OWN: usize, Common: Copy + Send>(
        &self,
        table: &str,
        columns: [&str; N],
        builder: &mut Builder,
        describe: impl Fn(&mut Builder, [Cell<'_>; N]) -> Common + Sync,
        visit: impl Fn(&mut Builder, Common, [Cell<'_>; OWN]) + Sync,
    ) -> Result<()> {
        self.scan_rows(table, columns, OWN, builder, |fork, repeats: &mut Repeats<Common>, row| {
            let common = repeats.get(row, || describe(fork, row.cells()));
            visit(fork, common, row.cells());
        })
    }

    fn scan_rows<const N: usize, State: Default + Send>(
        &self,
        table: &str,
        columns: [&str; N],
        first_common: usize,
        builder: &mut Builder,
        visit: impl Fn(&mut Builder, &mut State, Row<'_, N>) + Sync,
    ) -> Result<()> {
        // Memory that is used again costs no page faults.
        let (blank, spare_lists) = (builder.fork(), Mutex::new(Vec::new()));
        let new = || {
            let mut fork = blank.fork();
            fork.events = lock(&spare_lists).pop().unwrap_or_default();
            (fork, State::default())
        };
        let read = |(fork, state): &mut (Builder, State), row: Row<'_, N>| visit(fork, state, row);
        self.rows_in_chunks(table, columns, first_common, new, read, |(fork, _)| {
            let emptied = builder.absorb_leaving_list(fork);
            lock(&spare_lists).push(emptied);
        })
    }

    /// Reads chunks of a table in parallel, each into a `new` value, and hands these to `take` in the table's order.
    pub fn in_chunks<const N: usize, Chunk: Send>(
        &self,
        table: &str,
        columns: [&str; N],
        new: impl Fn() -> Chunk + Sync,
        visit: impl Fn(&mut Chunk, [Cell<'_>; N]) + Sync,
        take: impl FnMut(Chunk) + Send,
    ) -> Result<()> {
        self.rows_in_chunks(table, columns, N, new, |chunk, row| visit(chunk, row.cells()), take)
    }

    fn rows_in_chunks<const N: usize, Chunk: Send>(
        &self,
        table: &str,
        columns: [&str; N],
        first_common: usize,
        new: impl Fn() -> Chunk + Sync,
        visit: impl Fn(&mut Chunk, Row<'_, N>) + Sync,
        mut take: impl FnMut(Chunk) + Send,
    ) -> Result<()> {
        let Some((leaves, origins)) = self.stored_rows(table, columns)? else {
            const CHUNK_ROWS: usize = 1 << 15;
            let (mut chunk, mut rows) = (new(), 0usize);
            self.query(table, columns, "", |cells| {
                visit(&mut chunk, Row::Queried(&cells));
                rows += 1;
                if rows.is_multiple_of(CHUNK_ROWS) {
                    take(std::mem::replace(&mut chunk, new()));
                }
            })?;
            take(chunk);
            return Ok(());
        };
        let chunk_pages = CHUNK_BYTES / self.pages.page_bytes;
        let read = |pages: &[u32]| {
            let mut chunk = new();
            self.decode(pages, Decoder::new(origins, first_common), |row| visit(&mut chunk, row)).map(|()| chunk)
        };
        // A few chunks at a time, so that they never hold much memory. One wave is taken in as the next is read.
        let mut chunks: Vec<Chunk> = Vec::new();
        for wave in leaves.chunks(chunk_pages * WAVE_CHUNKS).chain([&[][..]]) {
            let take_all = || chunks.into_iter().for_each(&mut take);
            let read_all = || wave.par_chunks(chunk_pages).with_max_len(1).map(read).collect::<Result<_>>();
            chunks = rayon::join(take_all, read_all).1?;
        }
        Ok(())
    }
}
