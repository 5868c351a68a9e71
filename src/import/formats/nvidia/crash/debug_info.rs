//! A module's DWARF. `-lineinfo` gives line programs alone; `-G` adds inlined calls and the names of parameters.

use std::collections::BTreeMap;

use gimli::{AttributeValue, DebugLineOffset, DebuggingInformationEntry, Dwarf, EndianSlice, LittleEndian, UnitRef};

use crate::import::parse::dwarf::{Bytes, path};
use crate::model::crash::Frame;

type Frames = BTreeMap<u64, Vec<Frame>>;

#[derive(Default)]
pub struct DebugInfo {
    /// The names of each function's parameters, by its address.
    pub parameters: BTreeMap<u64, Vec<String>>,
    pub is_damaged: bool,
}

/// Gives `frames`, which have one function each, their lines and the functions inlined there.
pub fn read<'a>(section: &impl Fn(&str) -> &'a [u8], frames: &mut Frames) -> DebugInfo {
    let Ok(dwarf) =
        Dwarf::load(|id| Ok::<_, std::convert::Infallible>(EndianSlice::new(section(id.name()), LittleEndian)));
    let mut info = DebugInfo::default();
    let lines = add_lines(&dwarf, section(".debug_line").len(), frames);
    info.is_damaged = lines.and_then(|()| add_calls(&dwarf, frames, &mut info)).is_err();
    info
}

/// With no unit to point at them, the line programs are found one after the other.
fn add_lines(dwarf: &Dwarf<Bytes<'_>>, length: usize, frames: &mut Frames) -> gimli::Result<()> {
    let mut offset = 0;
    while offset < length {
        let program = dwarf.debug_line.program(DebugLineOffset(offset), 8, None, None)?;
        offset += program.header().unit_length() + usize::from(program.header().format().initial_length_size());
        let (mut rows, mut before) = (program.rows(), None::<gimli::LineRow>);
        while let Some((header, row)) = rows.next_row()? {
            if let Some(before) = before.filter(|before| before.address() < row.address()) {
                for frame in frames.range_mut(before.address()..row.address()).flat_map(|found| found.1) {
                    frame.line = before.line().and_then(|line| line.get().try_into().ok());
                    frame.file = path(dwarf, header, before.file_index());
                }
            }
            before = Some(*row).filter(|row| !row.end_sequence());
        }
    }
    Ok(())
}

fn add_calls(dwarf: &Dwarf<Bytes<'_>>, frames: &mut Frames, info: &mut DebugInfo) -> gimli::Result<()> {
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let (mut entries, unit) = (unit.entries(), unit.unit_ref(dwarf));
        // The address and depth of the function that the walk is in.
        let mut function = None;
        while let Some(entry) = entries.next_dfs()? {
            match (entry.tag(), function) {
                (gimli::DW_TAG_subprogram, _) => {
                    function = unit.die_ranges(entry)?.next()?.map(|range| (range.begin, entry.depth()));
                }
                (gimli::DW_TAG_formal_parameter, Some((address, depth))) if entry.depth() == depth + 1 => {
                    info.parameters.entry(address).or_default().push(name(unit, entry).unwrap_or_default());
                }
                (gimli::DW_TAG_inlined_subroutine, _) => add_inlined(unit, entry, frames)?,
                (_, Some((_, depth))) if entry.depth() <= depth => function = None,
                _ => {}
            }
        }
    }
    Ok(())
}

/// The innermost frame so far becomes the caller, at the line of the call, and the inlined function takes its line.
fn add_inlined<'a>(
    unit: UnitRef<'_, Bytes<'a>>,
    call: &DebuggingInformationEntry<Bytes<'a>>,
    frames: &mut Frames,
) -> gimli::Result<()> {
    let file = match (call.attr_value(gimli::DW_AT_call_file), &unit.line_program) {
        (Some(AttributeValue::FileIndex(index)), Some(program)) => path(unit.dwarf, program.header(), index),
        _ => None,
    };
    let line = call.attr_value(gimli::DW_AT_call_line).and_then(|line| line.udata_value()?.try_into().ok());
    let mut ranges = unit.die_ranges(call)?;
    while let Some(range) = ranges.next()? {
        for (_, stack) in frames.range_mut(range.begin..range.end.max(range.begin)) {
            let Some(caller) = stack.first_mut() else { continue };
            let callee = Frame { function: name(unit, call), ..caller.clone() };
            (caller.file, caller.line) = (file.clone(), line);
            stack.insert(0, callee);
        }
    }
    Ok(())
}

/// An entry's own name, or that of the one of which it is an instance.
fn name<'a>(unit: UnitRef<'_, Bytes<'a>>, entry: &DebuggingInformationEntry<Bytes<'a>>) -> Option<String> {
    let value = entry.attr_value(gimli::DW_AT_name).or_else(|| {
        let offset = match entry.attr_value(gimli::DW_AT_abstract_origin)? {
            AttributeValue::UnitRef(offset) => offset,
            AttributeValue::DebugInfoRef(offset) => offset.to_unit_offset(&unit.header)?,
            _ => return None,
        };
        unit.entry(offset).ok()?.attr_value(gimli::DW_AT_name)
    })?;
    Some(unit.attr_string(value).ok()?.to_string_lossy().into_owned())
}
