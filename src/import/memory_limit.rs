//! Loads a run within the memory allowance.

use std::path::PathBuf;

use super::error::{Cause, Error};
use super::load::{Options, read_files};
use super::memory;
use crate::model::{Capacity, Intake, Keep, Nanos, Progress, Span, Trace};

/// A file with no more events than this is loaded whole, whatever part was asked for.
const SMALL_FILE_EVENTS: usize = 250_000;
/// What is loaded on each side of a part, so that its GPU work still has its launch calls and ranges.
const PART_MARGIN: Nanos = Nanos(1_000_000_000);

pub(super) fn load_unpacked(paths: &[PathBuf], options: &Options, progress: &Progress) -> Result<Trace, Error> {
    let Some(part) = options.part else { return read_run(paths, options, progress, &|_| Keep::All) };
    // Times count from the earliest event, which only a whole pass over the files can find.
    let survey = read_run(paths, options, progress, &|_| Keep::First(SMALL_FILE_EVENTS))?;
    if !survey.is_partial {
        return Ok(survey);
    }
    let part = Span::new(part.start - PART_MARGIN, part.end + PART_MARGIN).shifted(survey.origin);
    let parts: Vec<Span> = survey.sources.iter().map(|source| part.shifted(-source.clock_offset)).collect();
    drop(survey);
    read_run(paths, options, progress, &|file| parts.get(file).copied().map_or(Keep::All, Keep::Touching))
}

/// `keep` says which events to keep of the run's nth source.
fn read_run(
    paths: &[PathBuf],
    options: &Options,
    progress: &Progress,
    keep: &dyn Fn(usize) -> Keep,
) -> Result<Trace, Error> {
    let bytes = memory::allowance();
    let capacity = Capacity::new((bytes / memory::BYTES_PER_EVENT) as usize, progress);
    let intake = |file, held| Intake::new(keep(file), capacity.less(held));
    let first = paths.first().cloned().unwrap_or_default();
    let result = read_files(paths, options, progress, &intake)
        .and_then(|files| Trace::from_builders(files).map_err(|overflow| Cause::from(overflow).in_file(&first)));
    match result {
        Err(error) if capacity.is_exceeded() => Err(Cause::TooBig { bytes }.in_file(&error.file)),
        other => other,
    }
}
