//! Reads SQLite files in which any table or column may be missing, on all cores, without touching them.
//!
//! SQLite reads the schema. The rows of ordinary tables come straight from the file's pages.

mod cell;
mod guard;
mod journal;
mod pages;
mod record;
mod row;
mod scan;
mod unread;

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

pub use self::cell::Cell;
pub use self::journal::{Committed, Journal, journal_path, journal_paths};
use self::pages::Pages;
use self::record::{Decoder, Origin};
use self::row::Row;
pub use self::unread::UnreadTables;
use crate::base::Progress;
use crate::import::error::Result;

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
