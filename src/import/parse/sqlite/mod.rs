//! Reads SQLite files in which any table or column may be missing, on all cores, without touching them.
//!
//! SQLite reads the schema. The rows of ordinary tables come straight from the file's pages.

mod cell;
mod guard;
mod journal;
mod pages;
mod record;
mod row;
mod unread;

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

pub use self::cell::Cell;
pub use self::journal::{Committed, Journal, journal_path, journal_paths};
use self::pages::Pages;
use self::record::{Decoder, Origin};
use self::row::{Repeats, Row};
pub use self::unread::UnreadTables;
use crate::base::{Progress, lock};
use crate::import::error::Result;
use crate::model::Builder;

/// What one thread reads at a time. It is fixed, so that results do not depend on the number of threads.
const CHUNK_BYTES: usize = 1 << 20;

#[cfg(feature = "internals")]
static IS_PAGE_READER_OFF: AtomicBool = AtomicBool::new(false);

/// Makes this process read every table through SQLite, so that the benchmarks can time both ways in one build.
#[cfg(feature = "internals")]
pub fn turn_page_reader_off() {
    IS_PAGE_READER_OFF.store(true, Relaxed);
}

#[derive(Default)]
struct Table {
    root_page: u32,
    columns: Vec<String>,
    /// The column that is another name for the row id.
    row_id: Option<usize>,
    /// A column has a default or is computed, so its values are not all in the rows.
    needs_sqlite: bool,
    /// Whether the importer has asked for its rows.
    is_read: AtomicBool,
}

impl Table {
    /// The first of `names` that the table has.
    fn find(&self, names: &str) -> Option<usize> {
        names.split('|').find_map(|name| self.columns.iter().position(|column| column.eq_ignore_ascii_case(name)))
    }
}

pub struct Database {
    uri: String,
    /// Plain tables and stored columns only: the rest are programs, which a hostile file could make run for ever.
    tables: BTreeMap<String, Table>,
    pages: Pages,
    bytes: u64,
    progress: Progress,
}

impl Database {
    pub fn open(path: &Path, progress: &Progress) -> Result<Self> {
        let pages = Pages::open(path)?;
        let bytes = path.metadata()?.len();
        // `immutable` takes no lock and makes no side file, so read-only folders work.
        let mut uri = "file:".to_owned();
        for byte in path.as_os_str().as_encoded_bytes() {
            let _ = write!(uri, "%{byte:02x}");
        }
        uri.push_str("?immutable=1");
        let mut database = Self { uri, tables: BTreeMap::new(), pages, bytes, progress: progress.clone() };
        database.tables = guard::with_room(progress, || database.read_schema())?;
        Ok(database)
    }

    fn read_schema(&self) -> Result<BTreeMap<String, Table>> {
        let (connection, mut tables) = (self.connect()?, BTreeMap::<String, Table>::new());
        // Every primary key has an index but the one that is the row id. `INTEGER PRIMARY KEY DESC` is not.
        let mut columns = connection.prepare(
            "SELECT t.name, t.rootpage, c.name,
                    CASE WHEN c.pk > 0 THEN NOT EXISTS (SELECT 1 FROM pragma_index_list(t.name) WHERE origin = 'pk')
                         ELSE 0 END,
                    c.hidden OR c.dflt_value NOT NULL, c.hidden = 2
             FROM sqlite_schema t, pragma_table_xinfo(t.name) c
             WHERE t.type = 'table' AND t.rootpage > 0
             AND t.sql LIKE 'CREATE TABLE%'",
        )?;
        let mut rows = columns.query([])?;
        while let Some(row) = rows.next()? {
            let table = tables.entry(row.get(0)?).or_default();
            table.root_page = row.get(1)?;
            let is_row_id: bool = row.get(3)?;
            if is_row_id {
                table.row_id = Some(table.columns.len());
            }
            table.needs_sqlite |= row.get::<_, bool>(4)?;
            let is_computed: bool = row.get(5)?;
            if !is_computed {
                table.columns.push(row.get(2)?);
            }
        }
        Ok(tables)
    }

    pub fn table_names(&self) -> impl Iterator<Item = &str> {
        self.tables.keys().map(String::as_str)
    }

    /// A table's columns; none if there is no such table.
    pub fn columns(&self, table: &str) -> &[String] {
        self.tables.get(table).map_or(&[], |table| &table.columns)
    }

    /// Visits a table's rows in order. A missing table has none. A column may be given as `newName|olderName`.
    pub fn each<const N: usize>(
        &self,
        table: &str,
        columns: [&str; N],
        mut visit: impl FnMut([Cell<'_>; N]),
    ) -> Result<()> {
        match self.stored_rows(table, columns)? {
            Some((leaves, origins)) => self.decode(&leaves, Decoder::new(origins, N), |row| visit(row.cells())),
            None => self.query(table, columns, "", visit),
        }
    }

    /// What `read` makes of a table's first row.
    pub fn first<const N: usize, T>(
        &self,
        table: &str,
        columns: [&str; N],
        read: impl Fn([Cell<'_>; N]) -> T,
    ) -> Result<Option<T>> {
        let mut result = None;
        self.query(table, columns, "LIMIT 1", |cells| result = Some(read(cells)))?;
        Ok(result)
    }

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
        for wave in leaves.chunks(chunk_pages * (4 * rayon::current_num_threads()).min(16)).chain([&[][..]]) {
            let take_all = || chunks.into_iter().for_each(&mut take);
            let read_all = || wave.par_chunks(chunk_pages).with_max_len(1).map(read).collect::<Result<_>>();
            chunks = rayon::join(take_all, read_all).1?;
        }
        Ok(())
    }

    /// Starts a stage of progress that lasts until these tables are read.
    pub fn begin_reading(&self, stage: String, wanted: impl Fn(&str) -> bool) -> Result<()> {
        let connection = self.connect()?;
        let last_row = |table| {
            let query = format!("SELECT max(rowid) FROM {}", quoted(table));
            connection.query_row(&query, [], |row| row.get::<_, i64>(0)).map_or(0, i64::unsigned_abs)
        };
        self.progress
            .begin(stage, self.table_names().filter(|table| wanted(table)).map(last_row).fold(0, u64::saturating_add));
        Ok(())
    }

    /// Whether a table has any row.
    pub fn has_rows(&self, table: &str) -> Result<bool> {
        Ok(self.first(table, [""], |_| ())?.is_some())
    }

    fn connect(&self) -> Result<Connection> {
        let access = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        guard::with_room(&self.progress, || guard::connect(&self.uri, access, self.bytes))
    }

    /// The leaves of a table and where in a row each wanted column is, unless SQLite has to read the table.
    fn stored_rows<const N: usize>(&self, table: &str, wanted: [&str; N]) -> Result<Option<(Vec<u32>, [Origin; N])>> {
        if let Some(table) = self.tables.get(table) {
            table.is_read.store(true, Relaxed);
        }
        #[cfg(feature = "internals")]
        if IS_PAGE_READER_OFF.load(Relaxed) {
            return Ok(None);
        }
        let Some(table) = self.tables.get(table).filter(|table| !table.needs_sqlite && self.pages.is_utf8) else {
            return Ok(None);
        };
        let origins = wanted.map(|names| match table.find(names) {
            None => Origin::Missing,
            Some(index) if table.row_id == Some(index) => Origin::RowId,
            Some(index) => Origin::Column(index),
        });
        Ok(self.pages.leaves(table.root_page)?.map(|leaves| (leaves, origins)))
    }

    fn decode<const N: usize>(
        &self,
        leaves: &[u32],
        mut decoder: Decoder<N>,
        mut visit: impl FnMut(Row<'_, N>),
    ) -> Result<()> {
        self.pages.rows(
            leaves,
            |id, record| decoder.decode(id, record).map(|stored| visit(Row::Stored(stored))),
            |rows| Ok(self.progress.advance(rows)?),
        )
    }

    /// Reads through SQLite.
    fn query<const N: usize>(
        &self,
        name: &str,
        wanted: [&str; N],
        limit: &str,
        mut visit: impl FnMut([Cell<'_>; N]),
    ) -> Result<()> {
        const ROWS_PER_REPORT: u64 = 4096;
        let Some(table) = self.tables.get(name) else { return Ok(()) };
        let list =
            wanted.map(|names| table.find(names).map_or("NULL".to_owned(), |index| quoted(&table.columns[index])));
        let sql = format!("SELECT {} FROM {} NOT INDEXED {limit}", list.join(", "), quoted(name));
        let mut count = 0u64;
        guard::with_room(&self.progress, || {
            let connection = self.connect()?;
            let mut statement = connection.prepare(&sql)?;
            let mut rows = statement.raw_query();
            // A second attempt goes on where the first has ended.
            for _ in 0..count {
                rows.next()?;
            }
            while let Some(row) = rows.next()? {
                visit(std::array::from_fn(|column| Cell(row.get_ref(column).unwrap_or(ValueRef::Null))));
                count += 1;
                if count.is_multiple_of(ROWS_PER_REPORT) {
                    self.progress.advance(ROWS_PER_REPORT)?;
                }
            }
            Ok(())
        })?;
        Ok(self.progress.advance(count % ROWS_PER_REPORT)?)
    }
}

fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}
