//! Changes the values, types and schema of a database, which stays sound as a database.

use rusqlite::Connection;

use super::mutate::{Dice, INTEGERS, TEXTS};

#[rustfmt::skip]
const OTHER_TYPES: [&str; 11] = [
    "NULL", "1e308", "-1e999", "0.5", "'12'", "x''", "x'ffffffffffffffffffffffff'", "x'000000000000f07f'",
    "x'ffffffffffffef7f'", "zeroblob(3000)", "CAST(x'c328ff' AS TEXT)",
];

/// What SQLite refuses to do, perhaps for earlier damage, is left undone.
pub fn change(bytes: &mut Vec<u8>, dice: &mut Dice) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &bytes).unwrap();
    let _ = Connection::open(file.path()).and_then(|mut database| {
        let mut checks = 0;
        let is_endless = move || {
            checks += 1;
            checks > 10_000
        };
        database.progress_handler(1000, Some(is_endless))?;
        database.execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY; PRAGMA foreign_keys = OFF")?;
        database.execute_batch(&statement(&database, dice)?)
    });
    *bytes = std::fs::read(&file).unwrap();
}

fn names(database: &Connection, query: &str) -> rusqlite::Result<Vec<String>> {
    let names: Vec<String> = database.prepare(query)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    if names.is_empty() { Err(rusqlite::Error::QueryReturnedNoRows) } else { Ok(names) }
}

fn statement(database: &Connection, dice: &mut Dice) -> rusqlite::Result<String> {
    let tables = names(database, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'ENUM%'")?;
    let has_rows = |table: &String| names(database, &format!("SELECT '' FROM `{table}` LIMIT 1")).is_ok();
    let table = (0..20).map(|_| dice.pick(&tables)).find(has_rows).unwrap_or_default();
    let columns = names(database, &format!("SELECT name FROM pragma_table_info('{table}')"))?;
    let (column, other) = (dice.pick(&columns), dice.pick(&columns));
    let some = dice.pick(&["1", "rowid = 1", "rowid = 2", "rowid % 2 = 1", "rowid % 3 = 0"]);
    let (integer, rebuilt) = (dice.pick(&INTEGERS), format!("ALTER TABLE `{table}` RENAME TO old; CREATE"));
    let set = |value: &str| format!("UPDATE OR REPLACE `{table}` SET `{column}` = {value} WHERE {some}");
    let list = format!("`{}`", columns.join("`, `"));
    Ok(match dice.below(24) {
        0..8 => set(&integer.to_string()),
        8..11 => set(dice.pick(&OTHER_TYPES)),
        11 => set(&format!("'{}'", dice.pick(&TEXTS).replace('\0', ""))),
        12 | 13 => set(&format!("`{other}`")),
        14 => set(&format!("-`{column}`")),
        15 | 16 => format!("UPDATE `{table}` SET start = start + {integer}, end = end + {integer} WHERE {some}"),
        17 => format!("DELETE FROM `{table}` WHERE {some}"),
        18 => format!("INSERT OR IGNORE INTO `{table}` SELECT * FROM `{table}` LIMIT 50; ").repeat(dice.pick(&[1, 5])),
        19 => format!("ALTER TABLE `{table}` RENAME COLUMN `{column}` TO lost"),
        20 => format!("DROP TABLE `{table}`"),
        21 => format!("{rebuilt} VIEW `{table}` AS SELECT * FROM old"),
        22 => format!(
            "{rebuilt} TABLE `{table}`({list}, PRIMARY KEY(`{column}`)) WITHOUT ROWID;
             INSERT OR IGNORE INTO `{table}` SELECT * FROM old"
        ),
        _ => format!(
            "ALTER TABLE `{table}` RENAME COLUMN `{column}` TO lost; ALTER TABLE `{table}` ADD `{column}` {}",
            if dice.one_in(2) { format!("DEFAULT {integer}") } else { format!("AS (lost + {integer})") }
        ),
    })
}
