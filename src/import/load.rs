//! Opens files, folders and zip archives as one run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::archive::Unpacked;
use super::error::{Cause, Error, Result};
use super::foreign;
use super::formats::{FORMATS, Format, Several};
use super::input::Input;
use super::memory_limit::load_unpacked;
use super::parts::split_part;
use crate::model::limits::{self, Exceeded};
use crate::model::{Builder, DiagnosticId, Intake, Nanos, Progress, SourceId, Span, Trace};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Added to the clock of each of the run's sources, in their order, where the files' own clocks disagree.
    pub clock_offsets: Vec<Nanos>,
    /// The same by rank. Where the files do not tell their ranks apart, these count the files from 0.
    pub rank_offsets: Vec<(u32, Nanos)>,
    /// Of a big run, keep only the events in and near this part.
    pub part: Option<Span>,
}

/// Reads `paths` as one run. In a folder, what is no profile is passed over with a warning.
pub fn load(paths: &[PathBuf], options: &Options, progress: &Progress) -> std::result::Result<Trace, Error> {
    let unpack = |path: &PathBuf| Unpacked::open(path, progress).map_err(|cause| cause.in_file(path));
    let archives = paths.iter().map(unpack).collect::<std::result::Result<Vec<_>, _>>()?;
    let stored = archives.iter().zip(paths).map(|(archive, path)| archive.as_ref().map_or(&**path, Unpacked::folder));
    let rename = |path: &mut PathBuf| archives.iter().flatten().for_each(|archive| archive.rename(path));
    let mut outcome = load_unpacked(&stored.map(Path::to_owned).collect::<Vec<_>>(), options, progress);
    match &mut outcome {
        Ok(trace) => trace.sources.iter_mut().for_each(|source| rename(&mut source.path)),
        Err(error) => rename(&mut error.file),
    }
    outcome
}

/// One pass over the files. `intake` says which events to keep of the run's nth source, when so many are held already.
pub(super) fn read_files(
    paths: &[PathBuf],
    options: &Options,
    progress: &Progress,
    intake: &dyn Fn(usize, usize) -> Intake,
) -> std::result::Result<Vec<Builder>, Error> {
    let mut run = Run { files: Vec::new(), gathered: Vec::new(), progress, intake };
    for path in paths {
        if path.is_dir() {
            run.add_folder(path)?;
        } else {
            run.add_file(path).map_err(|cause| cause.in_file(path))?;
        }
    }
    for Gathered { index, format, first, .. } in &run.gathered {
        read(format, first, &mut run.files[*index]).map_err(|cause| cause.in_file(&first.path))?;
    }
    run.progress.begin("Ordering events", 0);
    let first = paths.first().map_or(Path::new(""), PathBuf::as_path);
    run.progress.check().map_err(|cancelled| Cause::from(cancelled).in_file(first))?;
    offset_clocks(&mut run.files, options).map_err(|cause| cause.in_file(first))?;
    Ok(run.files)
}

fn offset_clocks(files: &mut [Builder], options: &Options) -> Result<()> {
    let stated: BTreeMap<u32, usize> =
        files.iter().enumerate().filter_map(|(index, file)| Some((file.source.rank?, index))).collect();
    let ranks = if stated.len() == files.len() { stated } else { (0..).zip(0..files.len()).collect() };
    for (file, &offset) in files.iter_mut().zip(&options.clock_offsets) {
        file.source.manual_offset += offset;
    }
    for (rank, offset) in &options.rank_offsets {
        let missing = || Cause::Unrecognised(format!("the run has no rank {rank} whose clock could be moved"));
        files[*ranks.get(rank).ok_or_else(missing)?].source.manual_offset += *offset;
    }
    files.iter_mut().for_each(|file| file.source.clock_offset += file.source.manual_offset);
    Ok(())
}

struct Run<'a> {
    files: Vec<Builder>,
    gathered: Vec<Gathered>,
    progress: &'a Progress,
    intake: &'a dyn Fn(usize, usize) -> Intake,
}

/// The files of one recording, which are read once all have been found.
struct Gathered {
    /// Of the builder that waits for them.
    index: usize,
    format: &'static Format,
    recording: PathBuf,
    first: Input,
}

impl Run<'_> {
    fn add_file(&mut self, path: &Path) -> Result<()> {
        let (file, part) = split_part(path);
        let mut companions = self.files.iter().flat_map(|earlier| &earlier.source.companions);
        if companions.any(|companion| companion.canonicalize().ok() == file.canonicalize().ok()) {
            return Ok(());
        }
        let mut input = Input::open(&file, self.progress)?;
        input.part.clone_from(&part);
        self.add(input)?;
        match (&part, self.files.last_mut().map(|last| &mut last.source)) {
            (None, _) => {}
            (Some(_), Some(source)) if source.parts.is_some() => path.clone_into(&mut source.path),
            (Some(part), _) => return Err(Cause::Damaged(format!("it holds one recording, and none called {part}"))),
        }
        Ok(())
    }

    fn add(&mut self, input: Input) -> Result<()> {
        let (format, index) = (recognise(&input).map_err(|cause| unless_changed(&input, cause))?, self.files.len());
        let mut builder = Builder::new(SourceId(index as u32));
        let held = self.files.iter().map(Builder::event_count).sum();
        builder.intake = (self.intake)(index, held);
        builder.source.path.clone_from(&input.path);
        builder.source.format = format.id;
        builder.source.profiler = format.name.to_owned();
        if let Several::Together(recording_of) = format.several {
            let recording = recording_of(&input);
            if let Some(known) =
                self.gathered.iter_mut().find(|it| it.format.id == format.id && it.recording == recording)
            {
                known.first.siblings.push(input);
                return Ok(());
            }
            self.gathered.push(Gathered { index, format, recording, first: input });
        } else {
            read(format, &input, &mut builder)?;
        }
        self.files.push(builder);
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) -> std::result::Result<(), Error> {
        let mut listing = Listing::default();
        listing.add(folder, 0).map_err(|cause| cause.in_file(folder))?;
        let (mut read, mut skipped) = (0, 0);
        for path in listing.files {
            match self.add_file(&path) {
                Ok(()) => read += 1,
                Err(Cause::Unrecognised(_) | Cause::NeedsExport { .. }) => skipped += 1,
                Err(cause) => return Err(cause.in_file(&path)),
            }
        }
        match self.files.last_mut() {
            Some(file) if read > 0 => {
                file.warn_many(
                    DiagnosticId::SkippedFile,
                    "A file in the folder is no profile that can be read, and was passed over",
                    skipped,
                    None,
                );
                let too_deep =
                    format!("A folder deeper than the limit of {} levels was passed over", limits::FOLDER_DEPTH);
                file.warn_many(DiagnosticId::SkippedFolder, &too_deep, listing.too_deep, None);
                Ok(())
            }
            _ => Err(Cause::Unrecognised("the folder holds no profile".to_owned()).in_file(folder)),
        }
    }
}

fn recognise(input: &Input) -> Result<&'static Format> {
    if input.is_database() {
        input.database()?;
    }
    let is_report = super::content::is_report(&input.head);
    FORMATS.iter().find(|format| !is_report && (format.recognises)(input)).ok_or_else(|| foreign::describe(input))
}

fn read(format: &Format, input: &Input, builder: &mut Builder) -> Result<()> {
    (format.read)(input, builder).map_err(|cause| unless_changed(input, cause))?;
    if input.has_journal() {
        builder.warn(
            DiagnosticId::UnfinishedRecording,
            "A journal lies beside the database, so the profiler had not finished. What it had committed was read",
        );
    }
    if input.has_changed() {
        builder.warn(DiagnosticId::UnfinishedRecording, "The file changed while it was being read, so parts may be missing. Open it again once the profiler has finished");
    }
    Ok(builder.check_limits()?)
}

/// A file that is being written only seems damaged.
fn unless_changed(input: &Input, cause: Cause) -> Cause {
    match cause {
        Cause::Io(_) | Cause::Damaged(_) | Cause::Sibling(_) if input.has_changed() => Cause::Changed,
        other => other,
    }
}

/// The plain files under a folder, hidden ones left out, with `rank2` before `rank10`.
#[derive(Default)]
struct Listing {
    files: Vec<PathBuf>,
    too_deep: u64,
}

impl Listing {
    /// Links to folders are not followed, as they can lead in a circle.
    fn add(&mut self, folder: &Path, depth: usize) -> Result<()> {
        let mut entries = folder.read_dir()?.collect::<std::io::Result<Vec<_>>>()?;
        entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        entries.sort_by_cached_key(|entry| natural_order(entry.file_name().as_encoded_bytes()));
        for entry in entries {
            let path = entry.path();
            match entry.file_type()?.is_dir() {
                true if depth < limits::FOLDER_DEPTH => self.add(&path, depth + 1)?,
                true => self.too_deep += 1,
                false => self.files.extend(path.is_file().then_some(path)),
            }
        }
        Ok(Exceeded::Files.check(self.files.len(), limits::FILES)?)
    }
}

/// A sort key in which a longer run of digits is the greater.
fn natural_order(name: &[u8]) -> Vec<(usize, Vec<u8>)> {
    let runs = name.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run.to_vec())).collect()
}
