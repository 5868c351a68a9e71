//! Where results are written. A file appears whole or not at all, and never in the place of an input.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::model::{Cancelled, Trace};

/// Hidden, so that a folder's reader passes over what a killed process has left.
const DRAFT_PREFIX: &str = ".warpglass-";
/// As deep as importers look into a folder, and more.
const FOLDER_DEPTH: usize = 8;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: it is an input, and inputs are never written to", .0.display())]
    IsInput(PathBuf),
    #[error("{}: it lies in an input folder, and would be read as part of that run", .0.display())]
    JoinsInput(PathBuf),
    #[error("{}: cannot be written: {}", .0.display(), reason(.1))]
    Unwritable(PathBuf, #[source] io::Error),
    /// The run has nothing for this format.
    #[error("{}: {}", .0.display(), .1)]
    Unfit(PathBuf, &'static str),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Error {
    fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| match error.get_ref().is_some_and(|inner| inner.is::<Cancelled>()) {
            true => Self::Cancelled(Cancelled),
            false => Self::Unwritable(path.to_owned(), error),
        }
    }
}

fn reason(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::StorageFull => "the disk is full".to_owned(),
        ErrorKind::QuotaExceeded => "the disk quota is used up".to_owned(),
        ErrorKind::NotFound => "its folder does not exist".to_owned(),
        ErrorKind::IsADirectory => "it is a folder".to_owned(),
        _ => error.to_string().split(" (os error").next().unwrap_or_default().to_owned(),
    }
}

/// Lets a writer stop with `?` when its job is cancelled.
impl From<Cancelled> for io::Error {
    fn from(cancelled: Cancelled) -> Self {
        Self::other(cancelled)
    }
}

/// The files and folders that runs were read from. They are told by device and inode, which no link or spelling changes.
#[derive(Clone, Debug, Default)]
pub struct Inputs(Vec<PathBuf>);

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|facts| (facts.dev(), facts.ino()))
}

impl Inputs {
    /// What the user named. What is not on this machine is no concern.
    pub fn named(paths: &[PathBuf]) -> Self {
        Self(paths.to_vec())
    }

    /// Adds the files that were found on the way, such as a project's sessions.
    pub fn and_those_of(mut self, trace: &Trace) -> Self {
        for source in &trace.sources {
            let whole = source.parts.as_ref().map(|parts| &parts.file);
            self.0.extend([&source.path].into_iter().chain(whole).chain(&source.companions).cloned());
        }
        self
    }

    /// Fails if `path` is an input, or a file that an input folder holds.
    pub fn check(&self, path: &Path) -> Result<(), Error> {
        let Some(wanted) = identity(path) else { return Ok(()) };
        if self.0.iter().any(|input| holds(input, wanted, FOLDER_DEPTH)) {
            return Err(Error::IsInput(path.to_owned()));
        }
        Ok(())
    }

    /// For a result that is a profile itself: fails also for a new file in an input folder.
    pub fn check_apart(&self, path: &Path) -> Result<(), Error> {
        self.check(path)?;
        let folder = folder_of(path).canonicalize().unwrap_or_default();
        let around: Vec<_> = folder.ancestors().filter_map(identity).collect();
        if self.0.iter().filter_map(|input| identity(input)).any(|input| around.contains(&input)) {
            return Err(Error::JoinsInput(path.to_owned()));
        }
        Ok(())
    }

    /// Writes one file.
    pub fn write(&self, path: &Path, contents: impl FnOnce(&mut Draft) -> io::Result<()>) -> Result<(), Error> {
        let mut draft = self.draft(path)?;
        draft.add(contents)?;
        draft.finish()
    }

    pub fn draft(&self, path: &Path) -> Result<Draft, Error> {
        self.check(path)?;
        Draft::new(path).map_err(Error::at(path))
    }

    /// Writes files into a folder, which is made if need be. None appears before all are whole, and the folder's
    /// other files stay.
    pub fn write_folder(
        &self,
        folder: &Path,
        names: &[String],
        mut contents: impl FnMut(usize, &mut Draft) -> io::Result<()>,
    ) -> Result<(), Error> {
        if !folder.is_dir() {
            self.check(folder)?;
        }
        if folder.exists() && !folder.is_dir() {
            return Err(Error::Unfit(folder.to_owned(), "it is a file, and this export writes a folder"));
        }
        names.iter().try_for_each(|name| self.check(&folder.join(name)))?;
        let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
        let made: Vec<&Path> = folder.ancestors().take_while(is_missing).collect();
        let mut write_all = || {
            fs::create_dir_all(folder).map_err(Error::at(folder))?;
            let mut drafts = Vec::new();
            for (index, name) in names.iter().enumerate() {
                let mut draft = self.draft(&folder.join(name))?;
                draft.add(|draft| contents(index, draft).and_then(|()| draft.sync()))?;
                drafts.push(draft);
            }
            drafts.into_iter().try_for_each(Draft::finish)
        };
        write_all().inspect_err(|_| made.iter().for_each(|folder| _ = fs::remove_dir(folder)))
    }
}

fn holds(input: &Path, wanted: (u64, u64), depth: usize) -> bool {
    let inside = |entry: fs::DirEntry| {
        // Importers follow a link to a file, but none to a folder.
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        holds(&entry.path(), wanted, if is_folder { depth - 1 } else { 0 })
    };
    identity(input) == Some(wanted)
        || (depth > 0 && input.read_dir().is_ok_and(|entries| entries.flatten().any(inside)))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A file that is being written beside its place. Dropping it leaves nothing, and what was there stays.
pub struct Draft {
    out: BufWriter<File>,
    /// As the user named it.
    path: PathBuf,
    /// The file so far, and where it goes. `None` for a pipe or a device, which must not be replaced.
    pending: Option<(TempPath, PathBuf)>,
}

impl Draft {
    fn new(path: &Path) -> io::Result<Self> {
        let old = path.metadata().ok();
        let (file, pending) = if old.as_ref().is_some_and(|old| !old.is_file()) {
            (File::options().write(true).open(path)?, None)
        } else if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
            return Err(io::Error::other("the file is read-only"));
        } else {
            // A link stays a link: the file behind it is replaced.
            let place = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            let open = |path: &Path| File::options().write(true).create_new(true).open(path);
            let (file, draft) =
                tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder_of(&place), open)?.into_parts();
            if let Some(old) = old {
                // Not every file system has permissions.
                let _ = file.set_permissions(old.permissions());
            }
            (file, Some((draft, place)))
        };
        Ok(Self { out: BufWriter::with_capacity(1 << 16, file), path: path.to_owned(), pending })
    }

    /// Writes more, and names the file in any error.
    pub fn add(&mut self, contents: impl FnOnce(&mut Self) -> io::Result<()>) -> Result<(), Error> {
        contents(self).map_err(Error::at(&self.path))
    }

    /// Some file systems report a full disk only here.
    fn sync(&mut self) -> io::Result<()> {
        self.out.flush()?;
        match self.pending.as_ref().map(|_| self.out.get_ref().sync_all()) {
            Some(Err(error)) if !matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput) => Err(error),
            _ => Ok(()),
        }
    }

    /// Puts the file in its place.
    pub fn finish(mut self) -> Result<(), Error> {
        self.add(Self::sync)?;
        let Some((draft, place)) = self.pending else { return Ok(()) };
        draft.persist(place).map_err(|failure| Error::at(&self.path)(failure.error))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.out.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
