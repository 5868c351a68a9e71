//! Temporary files and folders. Trouble with them is told apart from trouble with what is read.

use std::io::{self, Read, Write};

use tempfile::{NamedTempFile, TempDir, TempPath};

use super::error::{Cause, Result};

const PREFIX: &str = "warpglass-";
const BLOCK_BYTES: u64 = 256 * 1024;

pub fn folder() -> Result<TempDir> {
    TempDir::with_prefix(PREFIX).map_err(Cause::Temporary)
}

/// A file that holds `content`, and goes when its path does.
pub fn file(content: impl Read) -> Result<TempPath> {
    let mut file = NamedTempFile::with_prefix(PREFIX).map_err(Cause::Temporary)?;
    fill(file.as_file_mut(), content)?;
    Ok(file.into_temp_path())
}

/// Copies all of `content`, and returns its length.
pub fn fill(file: &mut std::fs::File, mut content: impl Read) -> Result<u64> {
    let (mut block, mut length) = (Vec::new(), 0);
    while content.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)? > 0 {
        file.write_all(&block).map_err(Cause::Temporary)?;
        length += block.len() as u64;
        block.clear();
    }
    Ok(length)
}

/// The words of [`Cause::Temporary`].
pub fn trouble(error: &io::Error) -> String {
    let folder = std::env::temp_dir();
    format!("it cannot be unpacked in {}: {error}. Make room there, or set TMPDIR to another folder", folder.display())
}
