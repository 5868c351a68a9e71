//! What reports and core dumps share, as both carry modules with DWARF line programs.

use gimli::{Dwarf, EndianSlice, LineProgramHeader, LittleEndian};

pub type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// The path of the file with this number in a line program.
pub fn path(dwarf: &Dwarf<Bytes<'_>>, header: &LineProgramHeader<Bytes<'_>>, index: u64) -> Option<String> {
    let file = header.file(index)?;
    let name = dwarf.attr_line_string(file.path_name()).ok()?.to_string_lossy().into_owned();
    let folder = file.directory(header).and_then(|folder| dwarf.attr_line_string(folder).ok());
    Some(match folder.filter(|folder| !folder.is_empty() && !name.starts_with('/')) {
        Some(folder) => format!("{}/{name}", folder.to_string_lossy().trim_end_matches('/')),
        None => name,
    })
}
