//! Which files beside a profile are read together with it. A remote file must bring them along.

use std::path::{Path, PathBuf};

/// A file with the first extension is read together with those beside it that start with its stem and have the second.
const COMPANIONS: &[(&str, &str)] =
    &[("cvp", "csv"), ("atp", "clperfmarker"), ("atp", "amdtperfmarker"), ("atp", "occupancy")];
/// What `wg_list` in `session.sh` looks for after a file's name.
const JOURNAL_SUFFIXES: [&str; 2] = ["-wal", "-journal"];

pub fn may_have_companions(file: &Path) -> bool {
    COMPANIONS.iter().any(|(main, _)| has_extension(&uncompressed_name(file), main))
}

/// Whether the file called `name` in the folder of `file` belongs to it.
pub fn is_companion(file: &Path, name: &Path) -> bool {
    let file = uncompressed_name(file);
    let stem = file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    name.to_string_lossy().to_lowercase().starts_with(&stem)
        && COMPANIONS.iter().any(|(main, side)| has_extension(&file, main) && has_extension(name, side))
}

/// Where SQLite looks for the journals of `database`.
pub fn journal_paths(database: &Path) -> [PathBuf; 2] {
    JOURNAL_SUFFIXES.map(|suffix| with_suffix(database, suffix))
}

/// Where `journal` must lie to be found with `database`, which may have another name than it had on the host.
pub fn journal_path(database: &Path, journal: &Path) -> Option<PathBuf> {
    let name = journal.as_os_str().as_encoded_bytes();
    let suffix = JOURNAL_SUFFIXES.iter().find(|suffix| name.ends_with(suffix.as_bytes()))?;
    Some(with_suffix(database, suffix))
}

pub fn is_compressed_name(file: &Path) -> bool {
    has_extension(file, "gz") || has_extension(file, "zst")
}

fn uncompressed_name(file: &Path) -> PathBuf {
    if is_compressed_name(file) { file.with_extension("") } else { file.to_owned() }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}
