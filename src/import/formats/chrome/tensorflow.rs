//! The timeline of TensorFlow 1.x: a process for each device and stream, whose tids are only lanes.
//!
//! GPU work is there twice, in `/gpu:0/stream:12` and again in `/gpu:0/stream:all` or `/gpu:0/memcpy`.

use std::collections::{BTreeMap, BTreeSet};

use super::chunk::Chunk;
use super::dialect::{Role, Roles, number_after};
use super::entry::Entry;
use crate::import::formats::nvidia::cupti;
use crate::model::{Kind, Record, Transfer};

pub fn roles(names: &BTreeMap<u64, String>) -> Option<Roles> {
    let computing = names.iter().filter(|(_, name)| name.starts_with('/') && name.ends_with(" Compute"));
    let computing: Vec<(u64, String)> = computing.map(|(&pid, name)| (pid, name.to_ascii_lowercase())).collect();
    let on_gpu = computing.iter().filter(|(_, name)| name.contains("/stream:") || name.contains("/memcpy"));
    let streams: Vec<(u64, u64, Option<u64>)> = on_gpu
        .filter_map(|(pid, name)| Some((*pid, number_after(name, "gpu:")?, number_after(name, "/stream:"))))
        .collect();
    let with_streams: BTreeSet<u64> = streams.iter().filter(|row| row.2.is_some()).map(|row| row.1).collect();
    let role = |&(pid, device, stream): &(u64, u64, Option<u64>)| {
        let repeats = stream.is_none() && with_streams.contains(&device);
        (pid, if repeats { Role::Repeats } else { Role::Gpu { device, stream } })
    };
    (!computing.is_empty()).then(|| streams.iter().map(role).collect())
}

pub fn record(chunk: &mut Chunk<'_>, entry: &Entry<'_>) -> Option<Record> {
    let name = entry.name.text();
    let record = match chunk.context.role(entry) {
        Some(Role::Gpu { device, stream }) => {
            let place = chunk.gpu(entry, device, stream);
            match name.strip_prefix("MEMCPY") {
                Some(way) => {
                    let direction = cupti::direction_in_letters(way).unwrap_or_default();
                    chunk.builder.copy(Transfer { direction, ..Transfer::default() }, place)
                }
                None if name.starts_with("MEMSET") => chunk.builder.memset(Transfer::default(), place),
                None => Record::new(Kind::Kernel, chunk.name(&name), place),
            }
        }
        Some(_) => return None,
        None => Record::new(Kind::Operator, chunk.name(&name), chunk.thread(entry)),
    };
    Some(Record { fields: chunk.fields(entry, label, []), ..record })
}

fn label(key: &str) -> Option<&str> {
    match key {
        "op" => None,
        "name" => Some("Node"),
        other => Some(other),
    }
}
