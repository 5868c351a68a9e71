//! What ran on a device: OpenCL's commands, and HSA's kernels and copies.

use super::occupancy::Launches;
use super::{device_number, unescape, work_size};
use crate::base::{Nanos, units};
use crate::import::formats::amd::common;
use crate::model::{Builder, Detail, DiagnosticId, Direction, Kind, PlaceId, Record, Transfer, Value};

/// The call that enqueued a command.
#[derive(Clone, Copy)]
pub struct Origin {
    pub thread: u64,
    pub correlation: u32,
}

/// Zero stands for a command that had not run when the program ended.
fn time(word: &str) -> Option<Nanos> {
    word.parse().ok().filter(|&time| time > 0).map(Nanos)
}

fn queue(device: &str, number: Option<u64>, builder: &mut Builder) -> PlaceId {
    let device = device_number(&unescape(device), builder);
    let place = builder.gpu(0, device, number);
    if let Some(number) = number {
        builder.name_place(place, &format!("Queue {number}"));
    }
    place
}

/// Adds the command in the `words` that follow a call's own times.
pub fn add(call: &str, words: &[&str], origin: Origin, launches: &mut Launches, builder: &mut Builder) -> Option<()> {
    if call.starts_with("hsa_amd_memory_async_copy") {
        let (start, end, place) = (time(words.first()?)?, time(words.get(1)?)?, builder.gpu(0, 0, None));
        let record = builder.copy(Transfer::default(), place);
        builder.push(Record { correlation: origin.correlation, ..record }, start, end);
        return Some(());
    }
    let [_, command, queued, submitted, start, end, number, _, context, _, device, rest @ ..] = words else {
        return None;
    };
    let (start, end, place) = (time(start)?, time(end)?, queue(device, number.parse().ok(), builder));
    let (record, work_items, occupancy) = match rest {
        [.., name, global, local] if local.starts_with('{') && local.ends_with('}') => {
            let (name, work_items) = (unescape(name), work_size(global));
            let used = launches.take(Some(origin.thread), &name);
            let launch = common::launch(work_items, work_size(local), used.registers, used.lds_bytes);
            let detail = builder.detail(Detail::Launch(launch));
            let record = Record { detail, ..Record::new(Kind::Kernel, builder.name(&name), place) };
            (record, Some(work_items.map(units::count).join(" × ")), used.occupancy)
        }
        _ => (other_command(command, rest, place, builder), None, None),
    };
    let before = |word| {
        time(word)
            .filter(|&time| time <= start)
            .map(|time| format!("{} before its start", units::exact_time(start - time)))
    };
    let (queued, submitted, occupancy) =
        (before(queued), before(submitted), occupancy.map(|it| units::percent(it / 100.0)));
    let fields = builder.fields([
        ("Queued", queued.as_deref().map(Value::Text)),
        ("Submitted", submitted.as_deref().map(Value::Text)),
        ("Work-items", work_items.as_deref().map(Value::Text)),
        ("Theoretical occupancy", occupancy.as_deref().map(Value::Text)),
        ("Command", Some(Value::Text(command.trim_start_matches("CL_COMMAND_")))),
        ("Context", Some(Value::Text(context))),
    ]);
    builder.push(Record { fields, correlation: origin.correlation, ..record }, start, end);
    Some(())
}

fn other_command(command: &str, rest: &[&str], place: PlaceId, builder: &mut Builder) -> Record {
    let action = command.trim_start_matches("CL_COMMAND_");
    let transfer = Transfer { bytes: rest.last().and_then(|bytes| bytes.parse().ok()), ..Transfer::default() };
    let direction = match action.split('_').next() {
        _ if action.contains("FILL") => return builder.memset(transfer, place),
        Some("READ") => Direction::DeviceToHost,
        Some("WRITE") => Direction::HostToDevice,
        Some("COPY") => Direction::DeviceToDevice,
        Some("MAP") => Direction::Unknown,
        _ if action == "SVM_MEMCPY" => Direction::Unknown,
        Some("NDRANGE" | "TASK" | "NATIVE") => {
            let name = builder.name(&unescape(rest.get(1).unwrap_or(&"(unnamed kernel)")));
            return Record::new(Kind::Kernel, name, place);
        }
        _ => {
            let kind = if action.contains("MAP") || action.contains("MIGRATE") { Kind::Migration } else { Kind::Sync };
            return Record::new(kind, builder.name(command), place);
        }
    };
    builder.copy(Transfer { direction, ..transfer }, place)
}

/// Rows are `name handle start end agent handle queue device type id {packet}`, below their count.
pub fn read_hsa_kernels(rows: &[&str], launches: &mut Launches, builder: &mut Builder) {
    for row in rows.iter().filter(|row| row.parse::<u64>().is_err()) {
        if add_hsa_kernel(row, launches, builder).is_none() {
            builder.warn(DiagnosticId::UnreadData, "An HSA packet that is no kernel, or has no times, was left out");
        }
    }
}

fn add_hsa_kernel(row: &str, launches: &mut Launches, builder: &mut Builder) -> Option<()> {
    let words: Vec<&str> = row.split_ascii_whitespace().collect();
    let is_handle = |three: &[&str]| three[0].starts_with("0x") && time(three[1]).and(time(three[2])).is_some();
    let (name, rest) = words.split_at(words.windows(3).position(is_handle)?);
    let [_, start, end, agent, rest @ ..] = rest else { return None };
    let name = unescape(&name.join(" ")).into_owned();
    let members = row.rsplit_once("HSA_PACKET_TYPE_KERNEL_DISPATCH ").and_then(|(_, rest)| rest.split_once('{'));
    let number = |member: &str| member.rsplit('=').next().and_then(|value| value.trim().parse().ok());
    let packet: Vec<Option<u64>> =
        members.map(|(_, members)| members.split(',').map(number).collect()).unwrap_or_default();
    let member = |at: usize| packet.get(at).copied().flatten();
    let sizes = |first: usize| std::array::from_fn(|axis| member(first + axis).unwrap_or(0));
    let used = launches.take(None, &name);
    let detail = builder.detail(Detail::Launch(common::launch(sizes(6), sizes(2), used.registers, member(10))));
    let place = queue(agent, rest.get(1).and_then(|number| number.parse().ok()), builder);
    let record = Record { detail, ..Record::new(Kind::Kernel, builder.name(&name), place) };
    builder.push(record, time(start)?, time(end)?);
    Some(())
}
