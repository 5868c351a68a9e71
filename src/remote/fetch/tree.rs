//! Lists the files under a host's folder by the rules of [`crate::base::fs::walk`], so that both give the same run.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::browse;
use crate::base::fs::{MAX_DEPTH, Skipped, SkippedBecause, name_order};
use crate::base::{Progress, limits, units};
use crate::remote::error::{Cause, Result};
use crate::remote::shell;
use crate::remote::ssh::session::Session;
use crate::remote::{Entry, Listing};

pub struct Tree {
    /// What was asked for, with its absolute path. If it is a file, it is also the only one of `files`.
    pub root: Entry,
    pub files: Vec<TreeFile>,
    /// The paths start at the root.
    pub skipped: Vec<Skipped>,
}

pub struct TreeFile {
    /// The path from the root.
    pub within: PathBuf,
    /// The entry has an absolute path.
    pub entry: Entry,
    /// Whether it is a link in a folder.
    pub is_link: bool,
    /// The SQLite journals of a file that was named itself or is reached by a link. Those of any other file are
    /// files of the tree.
    pub journals: Vec<Entry>,
}

impl TreeFile {
    pub fn plain(within: PathBuf, entry: Entry) -> Self {
        Self { within, entry, is_link: false, journals: Vec::new() }
    }
}

pub fn list(session: &mut Session, path: &Path, progress: &Progress) -> Result<Tree> {
    let listing = browse::list(session, path, MAX_DEPTH + 1, progress)?;
    let mut tree = Tree { root: listing.own.clone(), files: Vec::new(), skipped: Vec::new() };
    if !listing.own.is_folder {
        tree.files.push(TreeFile {
            within: PathBuf::new(),
            entry: listing.own,
            is_link: false,
            journals: listing.journals,
        });
        return Ok(tree);
    }
    let entered = HashSet::from([tree.root.identity.clone()]);
    let mut walk = Walk { session, progress, tree, entered, children: HashMap::new() };
    walk.add_listing(Path::new(""), listing)?;
    walk.enter(Path::new(""))?;
    Ok(walk.tree)
}

enum Child {
    File(Entry),
    /// A file behind a link, with its journals.
    LinkedFile(Entry, Vec<Entry>),
    Folder(Entry),
    /// A folder behind a link, whose content has not been listed yet.
    LinkedFolder(Entry),
    Unreadable(ErrorKind),
}

struct Walk<'a> {
    session: &'a mut Session,
    progress: &'a Progress,
    tree: Tree,
    entered: HashSet<String>,
    /// The content of each folder that has been listed but not entered, by path from the root.
    children: HashMap<PathBuf, HashMap<PathBuf, Child>>,
}

impl Walk<'_> {
    fn add_listing(&mut self, within: &Path, listing: Listing) -> Result<()> {
        if listing.is_cut {
            return Err(too_many_files());
        }
        let folder = listing.own.path;
        for entry in listing.entries {
            let path = within.join(&entry.path);
            let entry = entry.under(&folder);
            self.add_child(path, if entry.is_folder { Child::Folder(entry) } else { Child::File(entry) });
        }
        // All requests go out before any reply is read, so that they share one round trip.
        for path in &listing.unlisted {
            browse::request(self.session, &folder.join(path), 0);
        }
        for path in &listing.unlisted {
            let child = match browse::receive(self.session, self.progress) {
                Ok(Listing { own, .. }) if own.is_folder => Child::LinkedFolder(own),
                Ok(Listing { own, journals, .. }) => Child::LinkedFile(own, journals),
                Err(Cause::Forbidden) => Child::Unreadable(ErrorKind::PermissionDenied),
                Err(Cause::Missing) => Child::Unreadable(ErrorKind::NotFound),
                Err(cause) => return Err(cause),
            };
            self.add_child(within.join(path), child);
        }
        Ok(())
    }

    fn add_child(&mut self, path: PathBuf, child: Child) {
        let parent = path.parent().unwrap_or(&path).to_owned();
        self.children.entry(parent).or_default().insert(path, child);
    }

    fn enter(&mut self, folder: &Path) -> Result<()> {
        let mut children: Vec<_> = self.children.remove(folder).unwrap_or_default().into_iter().collect();
        children.sort_by(|a, b| name_order(a.0.as_os_str(), b.0.as_os_str()));
        for (within, child) in children {
            let depth = within.components().count();
            match child {
                Child::File(entry) => self.tree.files.push(TreeFile::plain(within, entry)),
                Child::LinkedFile(entry, journals) => {
                    self.tree.files.push(TreeFile { within, entry, is_link: true, journals })
                }
                Child::Unreadable(kind) => self.skip(within, SkippedBecause::Unreadable(kind.into())),
                Child::LinkedFolder(entry) if !self.entered.contains(&entry.identity) && self.leads_up(&entry)? => {
                    self.skip(within, SkippedBecause::LeadsUp)
                }
                Child::Folder(entry) | Child::LinkedFolder(entry) if !self.entered.insert(entry.identity.clone()) => {}
                _ if depth > MAX_DEPTH => self.skip(within, SkippedBecause::TooDeep),
                Child::Folder(_) => self.enter(&within)?,
                Child::LinkedFolder(entry) => {
                    let listing = browse::list(self.session, &entry.path, MAX_DEPTH + 1 - depth, self.progress)?;
                    self.add_listing(&within, listing)?;
                    self.enter(&within)?;
                }
            }
        }
        if self.tree.files.len() > limits::FILES { Err(too_many_files()) } else { Ok(()) }
    }

    fn leads_up(&mut self, link: &Entry) -> Result<bool> {
        let script = format!("wg_leads_up {} {}", shell::word(&link.path), shell::word(&self.tree.root.path));
        Ok(!self.session.ask(&script, self.progress)?.is_empty())
    }

    fn skip(&mut self, path: PathBuf, because: SkippedBecause) {
        self.tree.skipped.push(Skipped { path, because });
    }
}

fn too_many_files() -> Cause {
    Cause::TooMuch(format!("more than {}", units::counted(limits::FILES, "file")))
}
