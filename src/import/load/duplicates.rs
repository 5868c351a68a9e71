//! Leaves out a recording whose files another one has too: as links, as copies or compressed.

use std::cmp::Reverse;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use super::recordings::Recording;
use super::same_content;
use crate::import::error::{Cause, Error};
use crate::import::io::input::Input;
use crate::import::parse::sqlite::Journal;

/// Equal for files with the same content, of which the same recording was asked for.
type ContentId = (usize, Option<String>);

pub fn remove(recordings: Vec<Recording>) -> Result<Vec<Recording>, Error> {
    let inputs: Vec<&Input> = recordings.iter().flat_map(|it| it.files.iter().chain(&it.side_files)).collect();
    let ids = same_content::first_equals(&inputs)?
        .into_iter()
        .zip(&inputs)
        .map(|(first, input)| (first, input.recording_name.clone()));
    let mut ids = ids.collect::<Vec<ContentId>>().into_iter();
    let mut candidates = Vec::new();
    for (position, recording) in recordings.into_iter().enumerate() {
        candidates.push(Candidate::new(position, recording, &mut ids));
    }
    // What can hold others comes before them.
    candidates.sort_by_cached_key(|candidate| {
        let journal_bytes = candidate.journal.as_ref().map(|journal| journal.bytes);
        (Reverse((candidate.contents.len(), journal_bytes)), signs_of_copy(&candidate.recording.files[0]))
    });

    let mut kept: Vec<Candidate> = Vec::new();
    let mut holders = HashMap::<ContentId, Vec<usize>>::default();
    for candidate in candidates {
        let lists = candidate.contents.iter().map(|id| holders.get(id).map_or(&[][..], Vec::as_slice));
        let mut original = None;
        for &index in lists.min_by_key(|list| list.len()).unwrap_or_default() {
            if kept[index].holds(&candidate).map_err(|cause| cause.in_file(&candidate.recording.path))? {
                original = Some(index);
                break;
            }
        }
        if let Some(index) = original {
            kept[index].note_duplicate(candidate.recording);
        } else {
            for id in &candidate.contents {
                holders.entry(id.clone()).or_default().push(kept.len());
            }
            kept.push(candidate);
        }
    }
    kept.sort_by_key(|candidate| candidate.position);
    Ok(kept.into_iter().map(|candidate| candidate.recording).collect())
}

struct Candidate {
    position: usize,
    recording: Recording,
    contents: HashSet<ContentId>,
    journal: Option<Journal>,
}

impl Candidate {
    /// Takes an id for each of the recording's files, and leaves out those that repeat another of them.
    fn new(position: usize, mut recording: Recording, ids: &mut impl Iterator<Item = ContentId>) -> Self {
        let mut files: Vec<_> = std::mem::take(&mut recording.files).into_iter().zip(&mut *ids).enumerate().collect();
        files.sort_by_cached_key(|(_, (input, _))| signs_of_copy(input));
        let mut contents = HashSet::default();
        let (mut distinct, repeated): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|(_, (_, id))| contents.insert(id.clone()));
        distinct.sort_by_key(|(order, _)| *order);
        recording.files.extend(distinct.into_iter().map(|(_, (input, _))| input));
        recording.duplicates.extend(repeated.into_iter().map(|(_, (input, _))| input.path));
        contents.extend(ids.take(recording.side_files.len()));
        let journal = recording.files[0].journal();
        Self { position, recording, contents, journal }
    }

    /// A copy of a database that lacks the journal, or has only its start, holds nothing that the original lacks.
    fn holds(&self, other: &Self) -> Result<bool, Cause> {
        if !other.contents.is_subset(&self.contents) {
            return Ok(false);
        }
        match (&self.journal, &other.journal) {
            (_, None) => Ok(true),
            (None, Some(_)) => Ok(false),
            (Some(own), Some(others)) => Ok(own.starts_with(others)?),
        }
    }

    fn note_duplicate(&mut self, duplicate: Recording) {
        let real_path = |input: &Input| input.path.canonicalize().ok();
        // A project's side files are found once more in its folder, which is no fault.
        let side_files: Vec<PathBuf> = self.recording.side_files.iter().filter_map(real_path).collect();
        let is_side_file = |input: &Input| real_path(input).is_some_and(|path| side_files.contains(&path));
        if !duplicate.files.iter().all(is_side_file) {
            self.recording.duplicates.push(duplicate.files[0].path.clone());
        }
        self.recording.duplicates.extend(duplicate.duplicates);
    }
}

/// The least is taken for the original, whose name can tell a rank or a table, and which is the fastest to read.
fn signs_of_copy(input: &Input) -> (bool, bool, usize, usize) {
    (input.path.is_symlink(), input.plain_bytes().is_none(), input.file_name().len(), input.path.components().count())
}
