//! The tables of totals: by kernel, copy, call and range, and for unified memory.

use super::Log;
use super::outline::Topic;
use super::timeline::{self, Activity};
use super::values::Rows;
use crate::base::{Nanos, units};
use crate::import::error::Result;
use crate::import::parse::delimited::same_name;
use crate::model::{Builder, DiagnosticId, Kind, NameId, Total, Transfer};

/// A count of instants.
pub fn bare_total(kind: Kind, name: NameId, count: u64) -> Total {
    Total { kind, name, count, total: Nanos::ZERO, min: None, max: None, bytes: None }
}

pub fn read(log: &mut Log, rows: &Rows<'_>, topic: Topic<'_>, builder: &mut Builder) -> Result<()> {
    let [group, name, calls, time, min, max] =
        ["Type", "Name", "Calls", "Time", "Min", "Max"].map(|name| rows.table.column(name));
    rows.each(builder, |row, builder| {
        let (group, name) = (row.text(group).to_ascii_lowercase(), row.text(name));
        let is_range = group.starts_with("range") || (group.is_empty() && topic == Topic::Range(name));
        let (kind, name) = match (topic, timeline::activity(name)) {
            _ if is_range => (Kind::Range, name),
            (Topic::Range(_), _) => return Ok(()),
            _ if group.starts_with("api") || topic == Topic::Api => (Kind::Api, name),
            _ if group.starts_with("open") || topic == Topic::Directives => (Kind::Directive, name),
            _ if !group.is_empty() && !group.starts_with("gpu") => {
                builder.warn(DiagnosticId::UnreadData, "A row of an unknown type was left out");
                return Ok(());
            }
            (_, Activity::Copy(direction)) => (Kind::Memcpy, Transfer { direction, ..Transfer::default() }.copy_name()),
            (_, Activity::Memset) => (Kind::Memset, "Memset"),
            _ => (Kind::Kernel, name),
        };
        match row.integer(calls)?.zip(rows.time(row, time)?) {
            Some((count, total)) => {
                let (name, min, max) = (builder.name(name), rows.time(row, min)?, rows.time(row, max)?);
                log.totals.push(Total { kind, name, count, total, min, max, bytes: None });
            }
            None => builder.warn(DiagnosticId::MalformedRecord, "A row with no count or time was left out"),
        }
        Ok(())
    })
}

/// As CSV this table is faulty: its last column has no name, a count of faults lands among the sizes, and in some
/// versions every time is a bare 0.
pub fn read_unified_memory(log: &mut Log, rows: &Rows<'_>, builder: &mut Builder) -> Result<()> {
    const NAMES: [(&str, Kind, &str); 8] = [
        ("Host To Device", Kind::Migration, "Migration host to device"),
        ("Device To Host", Kind::Migration, "Migration device to host"),
        ("Transfers from Device", Kind::Migration, "Migration device to device"),
        ("Device To Device", Kind::Migration, "Migration device to device"),
        ("Gpu page fault groups", Kind::PageFault, "GPU page faults"),
        ("Memory thrashes", Kind::PageFault, "Thrashing"),
        ("Page throttles", Kind::PageFault, "Throttling"),
        ("Remote mapping from device", Kind::PageFault, "Remote map"),
    ];
    let [device, name, count, size, time] =
        ["Device", "Name", "Count", "Total Size", "Total Time"].map(|name| rows.table.column(name));
    rows.each(builder, |row, builder| {
        log.device(row.text(device), builder);
        let Some(&(_, kind, name)) = NAMES.iter().find(|known| same_name(known.0, row.text(name))) else {
            builder.warn(DiagnosticId::UnreadData, "A row of an unknown type was left out");
            return Ok(());
        };
        let (count, bytes) = match (row.integer(count)?, rows.bytes(row, size)?) {
            (Some(count), bytes) => (count, bytes),
            (None, count) => (count.unwrap_or(0), None),
        };
        if rows.has_unit(row, time) || row.text(time) == "-" {
            let total = rows.time(row, time)?.unwrap_or_default();
            log.totals.push(Total { total, bytes, ..bare_total(kind, builder.name(name), count) });
        } else {
            builder.warn(
                DiagnosticId::MissingValue,
                "A unified memory total has no time, so it is listed with the file's facts",
            );
            let size = bytes.map_or_else(String::new, |bytes| format!(", {}", units::bytes(bytes as f64)));
            builder.source.properties.push((name.to_owned(), format!("{} times{size}", units::count(count))));
        }
        Ok(())
    })
}
