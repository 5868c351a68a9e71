//! Problems with the input: their stable ids, their counts, and the files that they are about.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::{Builder, SourceId, Trace};
use crate::base::units;

/// In a diagnostic that is about two files, this stands for the name of the source.
pub(super) const SOURCE_NAME: &str = "{source}";

/// A kind of problem. Scripts rely on the names, so none is ever changed. `docs/warnings.md` explains each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::AsRefStr, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum DiagnosticId {
    ChangedFile,
    ClockMismatch,
    DifferentRuns,
    DuplicateFile,
    ImplausibleDuration,
    ImpreciseTime,
    MalformedRecord,
    MissingValue,
    NothingToShow,
    OptionNotApplied,
    PartialRun,
    ProfilerMessage,
    RepairedSyntax,
    SeparateRuns,
    SetupDiffers,
    SkippedFile,
    SkippedFolder,
    TruncatedFile,
    UnfinishedRecording,
    UnmatchedRange,
    UnmatchedRecord,
    UnreadData,
    UnsortedEvents,
}

/// Something in a file that was skipped, repaired, missing or impossible, and how often.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub id: DiagnosticId,
    pub source: SourceId,
    /// The file or folder that it is about, where that is not the source's own.
    pub file: Option<PathBuf>,
    pub text: String,
    pub count: u64,
    /// Where it was first seen, in the unpacked file.
    pub first_byte: Option<u64>,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (text, count) = (&self.text, units::count(self.count));
        match (self.count, self.first_byte) {
            (1, None) => write!(out, "{text}"),
            (1, Some(byte)) => write!(out, "{text} (1 time, at byte {byte})"),
            (_, None) => write!(out, "{text} ({count} times)"),
            (_, Some(byte)) => write!(out, "{text} ({count} times, first at byte {byte})"),
        }
    }
}

/// A diagnostic as users get it, which is an entry of `diagnostics` in JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning {
    pub id: DiagnosticId,
    pub count: u64,
    /// The whole sentence, with the file and the count.
    pub message: String,
    pub file: Option<String>,
    /// The sentence without the file, if that is the run's only one.
    #[serde(skip)]
    unnamed: Option<String>,
}

impl Warning {
    /// A warning about a command or a comparison, and so about no one file.
    pub fn new(id: DiagnosticId, message: impl Into<String>) -> Self {
        Self { id, count: 1, message: message.into(), file: None, unnamed: None }
    }

    /// With `label` before its sentence, such as the `A` of a comparison.
    pub fn labelled(self, label: &str) -> Self {
        let unnamed = self.unnamed.map(|text| format!("{label}: {text}"));
        Self { message: format!("{label}: {}", self.message), unnamed, ..self }
    }

    /// Programs are promised that the JSON for one file does not depend on its name.
    pub fn for_json(&self) -> Self {
        match &self.unnamed {
            Some(text) => Self { message: text.clone(), file: None, ..self.clone() },
            None => self.clone(),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl Builder {
    /// Counts one more of this problem. The file's name is put before `text` when it is shown.
    pub fn warn(&mut self, id: DiagnosticId, text: &str) {
        self.warn_many(id, text, 1, None);
    }

    pub fn warn_many(&mut self, id: DiagnosticId, text: &str, count: u64, first_byte: Option<u64>) {
        if count > 0 {
            let (source, file) = (self.source_id, self.current_file.clone());
            self.add_diagnostic(Diagnostic { id, source, file, text: text.to_owned(), count, first_byte });
        }
    }

    /// Counts a problem with a file or folder other than the one that is being read, such as one that was skipped.
    pub fn warn_about(&mut self, id: DiagnosticId, file: &Path, text: &str) {
        let (source, file) = (self.source_id, Some(file.to_owned()));
        self.add_diagnostic(Diagnostic { id, source, file, text: text.to_owned(), count: 1, first_byte: None });
    }

    pub(super) fn add_diagnostic(&mut self, new: Diagnostic) {
        let key = (new.source, new.file.clone(), new.text.clone());
        let number = self.diagnostics.intern(key, || Diagnostic { count: 0, ..new.clone() });
        let diagnostic = &mut self.diagnostics.values[number as usize];
        diagnostic.count = diagnostic.count.saturating_add(new.count);
        diagnostic.first_byte = diagnostic.first_byte.into_iter().chain(new.first_byte).min();
    }
}

impl Trace {
    /// One for each diagnostic, in their order. Outputs get shared, so a file is named by the shortest end of its path
    /// that tells it from the run's other files.
    pub fn warnings(&self) -> Vec<Warning> {
        let sources = self.sources.iter().map(|source| source.path.as_path());
        let others = self.diagnostics.iter().filter_map(|diagnostic| diagnostic.file.as_deref());
        let names = shortest_names(sources.chain(others).collect());
        let warning = |diagnostic: &Diagnostic| {
            let name = &names[diagnostic.file.as_deref().unwrap_or(&self[diagnostic.source].path)];
            let file = (!name.is_empty()).then(|| name.clone());
            let mut text = diagnostic.to_string();
            if matches!(diagnostic.id, DiagnosticId::DuplicateFile | DiagnosticId::DifferentRuns) {
                text = text.replace(SOURCE_NAME, &names[self[diagnostic.source].path.as_path()]);
            }
            let message = file.as_ref().map_or_else(|| text.clone(), |file| format!("{file}: {text}"));
            let is_only_file = names.len() == 1 && diagnostic.id != DiagnosticId::DuplicateFile;
            Warning { id: diagnostic.id, count: diagnostic.count, message, file, unnamed: is_only_file.then_some(text) }
        };
        self.diagnostics.iter().map(warning).collect()
    }

    pub fn warning_texts(&self) -> Vec<String> {
        self.warnings().into_iter().map(|warning| warning.message).collect()
    }
}

fn shortest_names(paths: HashSet<&Path>) -> HashMap<&Path, String> {
    let mut sharers: HashMap<&Path, usize> = HashMap::default();
    for tail in paths.iter().flat_map(|path| tails(path)) {
        *sharers.entry(tail).or_default() += 1;
    }
    let name = |path| {
        let tails = tails(path);
        let shortest = tails.iter().find(|tail| sharers[**tail] == 1).or(tails.last());
        shortest.map_or_else(String::new, |tail| tail.to_string_lossy().into_owned())
    };
    paths.iter().map(|&path| (path, name(path))).collect()
}

/// `c`, `b/c` and `a/b/c` for `/a/b/c`.
fn tails(path: &Path) -> Vec<&Path> {
    let (mut components, mut tails) = (path.components(), Vec::new());
    loop {
        let tail = components.as_path();
        match components.next() {
            Some(Component::Normal(_) | Component::ParentDir) => tails.push(tail),
            Some(_) => {}
            None => break,
        }
    }
    tails.reverse();
    tails
}
