//! What is in a host's folders.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use crate::base::Progress;
use crate::remote::error::{Cause, Error, Result};
use crate::remote::ssh::session::Session;
use crate::remote::{Entry, Location, Remote, shell};

const RECORD_END: &[u8] = b"//\n";
const UNLISTED: &[u8] = b"?|";
/// This is enough for about a hundred thousand entries.
const MAX_LISTING_BYTES: usize = 16_000_000;
const KIND_BITS: u32 = 0o170_000;
const FOLDER: u32 = 0o040_000;
const FILE: u32 = 0o100_000;

#[derive(Clone, Debug)]
pub struct Listing {
    /// What was asked for, with its absolute path. It may be a file.
    pub own: Entry,
    /// Folders first, then by name, with paths from `own`. Hidden files, devices and broken links are left out.
    pub entries: Vec<Entry>,
    /// Whether there were too many entries to list.
    pub is_cut: bool,
    /// The SQLite journals beside `own`, or beside the file that it links to, with absolute paths.
    pub journals: Vec<Entry>,
    /// The links, and the folders that could not be entered, with paths from `own`.
    pub unlisted: Vec<PathBuf>,
}

impl Remote {
    pub fn browse(&self, location: &Location, progress: &Progress) -> std::result::Result<Listing, Error> {
        self.with_session(&location.host, progress, |session| list(session, &location.path, 1, progress))
            .map_err(|cause| cause.about(location.name()))
    }
}

pub fn list(session: &mut Session, path: &Path, depth: usize, progress: &Progress) -> Result<Listing> {
    progress.begin(format!("Looking on {}", session.host), 0);
    request(session, path, depth);
    receive(session, progress)
}

/// Asks for a listing. [`receive`] takes the answers in the same order.
pub fn request(session: &mut Session, path: &Path, depth: usize) {
    let path = shell::word(session.absolute(path));
    session.request(&format!("wg_list {path} {depth} {MAX_LISTING_BYTES}"));
}

pub fn receive(session: &mut Session, progress: &Progress) -> Result<Listing> {
    let mut reply = Vec::new();
    session.reply(&mut reply, progress)?;
    let mut records = records(&reply);
    let own = records.next().and_then(parse);
    let own = own.ok_or_else(|| Cause::Failed("it is neither a file nor a folder".to_owned()))?;
    let mut entries = Vec::new();
    let mut journals = Vec::new();
    let mut unlisted = Vec::new();
    for record in records {
        if !own.is_folder {
            journals.extend(parse(record));
        } else if let Some(name) = record.strip_prefix(UNLISTED) {
            unlisted.extend(inside(OsStr::from_bytes(name).as_ref()));
        } else {
            entries.extend(parse_inside(record));
        }
    }
    entries.sort_by_cached_key(|entry| (!entry.is_folder, entry.path.to_string_lossy().to_lowercase()));
    Ok(Listing { own, entries, is_cut: reply.len() > MAX_LISTING_BYTES, journals, unlisted })
}

/// Every plain file under `folder`, hidden or not, with paths from it. Links are not followed.
pub fn all_files(session: &mut Session, folder: &Path, progress: &Progress) -> Result<Vec<Entry>> {
    let reply = session.ask(&format!("wg_all_files {}", shell::word(folder)), progress)?;
    let files: Option<Vec<Entry>> = records(&reply).map(parse_inside).collect();
    files.ok_or_else(|| Cause::Failed("the list of its files cannot be read".to_owned()))
}

fn records(reply: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memmem::find_iter(reply, RECORD_END)
        .map(move |end| &reply[std::mem::replace(&mut start, end + RECORD_END.len())..end])
}

fn parse(record: &[u8]) -> Option<Entry> {
    let mut fields = record.splitn(6, |&byte| byte == b'|');
    let mut text = || str::from_utf8(fields.next()?).ok();
    let kind = u32::from_str_radix(text()?, 16).ok()? & KIND_BITS;
    let bytes = text()?.parse().ok()?;
    let modified = text()?.parse().ok()?;
    let identity = text()?.to_owned();
    let version = text()?.to_owned();
    let path = OsStr::from_bytes(fields.next()?).into();
    let entry = Entry { path, is_folder: kind == FOLDER, bytes, modified, version, identity };
    [FOLDER, FILE].contains(&kind).then_some(entry)
}

fn parse_inside(record: &[u8]) -> Option<Entry> {
    let entry = parse(record)?;
    Some(Entry { path: inside(&entry.path)?, ..entry })
}

/// These paths are later made on this machine, so none may lead out of its folder.
fn inside(path: &Path) -> Option<PathBuf> {
    let path = path.strip_prefix(".").ok()?;
    let is_inside = path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)));
    is_inside.then(|| path.to_owned())
}
