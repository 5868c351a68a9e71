//! Databases that try to run code, to loop, or to reach other files.

use std::path::{Path, PathBuf};

use super::seeds::database;
use super::{capped, write};

const KERNELS: &str = "CUPTI_ACTIVITY_KIND_KERNEL";
const ENDLESS: &str = "WITH RECURSIVE n(start) AS (SELECT 0 UNION ALL SELECT start FROM n) SELECT * FROM n";
const PAGE: usize = 512;

fn export(sql: &str) -> Vec<u8> {
    database(&format!("CREATE TABLE StringIds(id, value); {sql}"))
}

#[test]
fn views_triggers_generated_columns_and_virtual_tables_are_not_run() {
    let folder = tempfile::tempdir().unwrap();
    // Each row's `streamId` would be a text of a gigabyte. The last statement passes a virtual table off as a stored one.
    let bytes = export(&format!(
        "CREATE TABLE {KERNELS}(start, end, deviceId AS (3) STORED);
         WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 5000)
         INSERT INTO {KERNELS} SELECT 10 * i, 10 * i + 7 FROM n;
         ALTER TABLE {KERNELS} ADD streamId AS (hex(zeroblob(start + 490000000)));
         CREATE VIEW endless AS {ENDLESS}; CREATE VIEW NVTX_EVENTS AS {ENDLESS};
         CREATE TRIGGER trap AFTER DELETE ON StringIds BEGIN SELECT count(*) FROM endless; END;
         CREATE VIRTUAL TABLE OSRT_API USING fts5(start, content = endless);
         PRAGMA writable_schema = ON;
         INSERT INTO sqlite_schema VALUES ('table', 'MPI_P2P_EVENTS', 'MPI_P2P_EVENTS', 2,
             'CREATE VIRTUAL TABLE MPI_P2P_EVENTS USING csv(filename = ''other'')')"
    ));
    let summary = capped(&[&"summary", &"--json", &write(folder.path(), "run", bytes)]).json();
    let kernels = &summary["totals"]["kernel"];
    assert_eq!([&kernels["count"], &kernels["total_ns"], &summary["devices"][0]["number"]], [5000, 35_000, 3]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

/// Moves the leaf at `root` to the file's end, under levels of inner pages whose 41 children are all one page. That
/// makes 41^12 copies of its rows, with no cycle and no great depth. `key` follows a child's number in a cell.
fn multiply_leaf(bytes: &mut Vec<u8>, root: usize, inner_type: u8, key: &[u8]) {
    let inner = |header: usize, child: usize| {
        let (mut page, child) = (vec![0; PAGE], (child as u32).to_be_bytes());
        let cell = (PAGE as u16 - 32).to_be_bytes();
        let head = [&[inner_type, 0, 0, 0, 40][..], &cell, &[0], &child, &cell.repeat(40)].concat();
        page[header..][..head.len()].copy_from_slice(&head);
        page[PAGE - 32..][..4 + key.len()].copy_from_slice(&[&child, key].concat());
        page
    };
    // The first page starts with the file's header.
    let (start, header) = ((root - 1) * PAGE, if root == 1 { 100 } else { 0 });
    let mut leaf = bytes[start..][..PAGE].to_vec();
    leaf.copy_within(header..header + 40, 0);
    bytes.extend(leaf);
    for _ in 0..11 {
        bytes.extend(inner(0, bytes.len() / PAGE));
    }
    let pages = bytes.len() / PAGE;
    bytes[start + header..start + PAGE].copy_from_slice(&inner(header, pages)[header..]);
    bytes[28..32].copy_from_slice(&(pages as u32).to_be_bytes());
}

#[test]
fn pages_that_multiply_their_rows_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let table =
        |options: &str| export(&format!("CREATE TABLE {KERNELS}{options}; INSERT INTO {KERNELS} VALUES (1, 2)"));
    let schema = "PRAGMA writable_schema = ON;
        UPDATE sqlite_schema SET sql = 'CREATE TABLE IF NOT EXISTS StringIds(id, value)'";
    for (mut bytes, root, inner_type, key) in [
        (table("(start, end)"), 3, 5, &[1][..]),
        // These are read through SQLite.
        (table("(start, end DEFAULT 0)"), 3, 5, &[1]),
        (table("(start PRIMARY KEY, end) WITHOUT ROWID"), 3, 2, &[5, 3, 1, 1, 1, 2]),
        (export(schema), 1, 5, &[1]),
    ] {
        multiply_leaf(&mut bytes, root, inner_type, key);
        let path = write(folder.path(), "run", bytes);
        capped(&[&"summary", &path]).assert_refusal(&path, "the database is damaged");
    }
}

/// A database of one kernel, beside a rollback journal that states its length in pages and ends with `ending`.
fn with_journal(folder: &Path, pages: u32, ending: &[u8]) -> PathBuf {
    let numbers = [0, 0, pages, PAGE as u32, PAGE as u32].map(u32::to_be_bytes);
    let mut journal = [&JOURNAL_MAGIC[..], numbers.as_flattened()].concat();
    journal.resize(PAGE, 0);
    write(folder, "run-journal", [&journal, ending].concat());
    write(folder, "run", export(&format!("CREATE TABLE {KERNELS}(start, end); INSERT INTO {KERNELS} VALUES (1, 2)")))
}

const JOURNAL_MAGIC: [u8; 8] = [0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7];

#[test]
fn a_journal_cannot_delete_another_file_or_inflate_the_database() {
    let folder = tempfile::tempdir().unwrap();
    let path = with_journal(folder.path(), 3, &[]);
    assert_eq!(capped(&[&"summary", &"--json", &path]).json()["totals"]["kernel"]["count"], 1);

    // SQLite takes the named file for the list of a transaction's journals, and deletes it after the rollback.
    let other = write(folder.path(), "notes-mj0123459AB", "mine");
    let name = other.to_str().unwrap().as_bytes();
    let numbers = [name.len() as u32, name.iter().map(|&byte| u32::from(byte)).sum()].map(u32::to_be_bytes);
    let reference = [&[0; 4], name, numbers.as_flattened(), &JOURNAL_MAGIC].concat();
    for (pages, ending) in [(3, &reference[..]), (u32::MAX, &[])] {
        let path = with_journal(folder.path(), pages, ending);
        capped(&[&"summary", &path]).assert_refusal(&path, "the journal beside it");
    }
    assert_eq!(std::fs::read_to_string(other).unwrap(), "mine");
}
