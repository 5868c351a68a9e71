//! Where `record` saves its result. A recording cannot be made twice, so it takes the place of nothing.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::base::fs::{Destination, copy_private, folder_of};
use crate::export::file::Error;
use crate::import::journal_paths;
use crate::remote::{Collected, CollectedFile, Plan, Tool};

/// Fails if any result that `plan` may have could not be saved as `out`.
pub fn check(out: &Path, plan: &Plan) -> Result<(), Error> {
    if Destination::of(out).is_ok_and(|destination| !matches!(destination, Destination::File(_))) {
        return Err(refusal(out, "it is a stream, and a recording needs a file or a folder"));
    }
    check_free(out)?;
    if plan.tools().contains(&Tool::Nsys) && !names_folder(out) {
        let (report, export) = report_and_export(out);
        check_free(&report)?;
        check_free(&export)?;
    }
    staging_folder(out).map(drop).map_err(unwritable(out))
}

/// Returns the paths to tell the user, with the one to open last.
pub fn save(result: &Collected, out: &Path) -> Result<Vec<PathBuf>, Error> {
    check_free(out)?;
    let file = match &result.files[..] {
        [only] if !result.is_folder => only,
        files => return save_folder(files, out).map(|()| vec![out.to_owned()]).map_err(unwritable(out)),
    };
    let mut target = out.to_owned();
    if names_folder(out) {
        fs::create_dir_all(out).map_err(unwritable(out))?;
        target.push(&file.name);
    }
    if !file.is_report {
        return Ok(vec![save_file(&file.copy, target)?]);
    }
    let (report, export) = report_and_export(&target);
    let mut saved = vec![save_file(&file.copy, report)?];
    if let Some(copy) = &file.export {
        saved.push(save_file(copy, export)?);
    }
    Ok(saved)
}

/// The names are those by which a folder's reader knows that the two files are one recording.
fn report_and_export(out: &Path) -> (PathBuf, PathBuf) {
    match out.extension().and_then(|extension| extension.to_str()) {
        Some("nsys-rep" | "qdrep") => (out.to_owned(), out.with_extension("sqlite")),
        Some("sqlite") => (out.with_extension("nsys-rep"), out.to_owned()),
        _ => (out.with_added_extension("nsys-rep"), out.to_owned()),
    }
}

fn names_folder(out: &Path) -> bool {
    out.is_dir() || out.as_os_str().as_encoded_bytes().ends_with(b"/")
}

/// An empty file or folder is free, as a script may have made it with `mktemp`.
fn check_free(path: &Path) -> Result<(), Error> {
    for journal in journal_paths(path) {
        if journal.metadata().is_ok_and(|facts| facts.len() > 0) {
            return Err(refusal(&journal, "it is another database's journal, and would be read with this recording"));
        }
    }
    let Ok(facts) = path.metadata() else { return Ok(()) };
    if !facts.is_dir() && !facts.is_file() {
        Err(refusal(path, "it is neither a file nor a folder"))
    } else if facts.permissions().readonly() {
        Err(refusal(path, "it is read-only"))
    } else if facts.is_file() && facts.len() > 0 {
        Err(refusal(path, "it exists, and a recording replaces nothing. Remove it, or choose another name"))
    } else if facts.is_dir() && path.read_dir().map_err(unwritable(path))?.next().is_some() {
        Err(refusal(path, "the folder is not empty, and its files would be taken for part of this run"))
    } else {
        Ok(())
    }
}

fn save_file(copy: &Path, target: PathBuf) -> Result<PathBuf, Error> {
    check_free(&target)?;
    copy_private(copy, &target).map_err(unwritable(&target))?;
    Ok(target)
}

fn save_folder(files: &[CollectedFile], out: &Path) -> io::Result<()> {
    let staging = staging_folder(out)?;
    for file in files {
        let target = staging.path().join(&file.name);
        fs::create_dir_all(folder_of(&target))?;
        copy_private(&file.copy, &target)?;
    }
    for file in files {
        if let Some(export) = &file.export {
            // What the profiler may have left under this name is no database, and the report holds all that it could.
            copy_private(export, &staging.path().join(&file.name).with_extension("sqlite"))?;
        }
    }
    let out = resolved(out)?;
    if out.is_file() {
        fs::remove_file(&out)?;
    }
    fs::rename(staging.path(), out)
}

/// A private folder beside `out`, from which the result can be moved there whole.
fn staging_folder(out: &Path) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".warpglass-").permissions(Permissions::from_mode(0o700)).tempdir_in(folder_of(&resolved(out)?))
}

fn resolved(out: &Path) -> io::Result<PathBuf> {
    out.canonicalize().or_else(|_| std::path::absolute(out))
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::Unwritable(path.to_owned(), error)
}

fn refusal(path: &Path, why: &str) -> Error {
    unwritable(path)(io::Error::other(why))
}
