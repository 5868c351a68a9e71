//! The cache of opened runs never changes an answer.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use warpglass::analysis::findings::Diagnosis;
use warpglass::analysis::run::Run;
use warpglass::analysis::tables::TABLES;
use warpglass::base::{Progress, Span};
use warpglass::model::{Diagnostic, DiagnosticId, SourceId};
use warpglass::remote::{Config, Remote};
use warpglass::session::open;
use warpglass::session::samples::SAMPLES;

use crate::databases::export;

/// A folder for inputs, with a cache in it that takes runs of any size.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `INPUT` stands for the run, and `OUT` for a file that is then taken as printed.
    fn command(&self, words: &str, input: &Path) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_warpglass"));
        command.args(words.split(' ').map(|word| match word {
            "INPUT" => input.to_owned(),
            "OUT" => self.path("out"),
            _ => word.into(),
        }));
        command
            .env("WARPGLASS_CACHE_DIR", self.path("cache"))
            .envs([("WARPGLASS_CACHE_MIN_EVENTS", "0"), ("WARPGLASS_NSYS", "")]);
        command
    }

    fn answer(&self, mut command: Command) -> (Option<i32>, String) {
        let output = command.output().unwrap();
        let written = fs::read(self.path("out")).unwrap_or_default();
        let _ = fs::remove_file(self.path("out"));
        (output.status.code(), [output.stdout, output.stderr, written].concat().escape_ascii().to_string())
    }

    fn cached(&self, words: &str, input: &Path) -> (Option<i32>, String) {
        self.answer(self.command(words, input))
    }

    fn uncached(&self, words: &str, input: &Path) -> (Option<i32>, String) {
        let mut command = self.command(words, input);
        command.env("WARPGLASS_CACHE_MIN_EVENTS", u64::MAX.to_string());
        self.answer(command)
    }

    /// A file that is written again is another one. Holding these open keeps their inodes from being used for it.
    fn files(&self) -> BTreeMap<PathBuf, File> {
        let entries = fs::read_dir(self.path("cache/files")).into_iter().flatten().map(|entry| entry.unwrap().path());
        entries.map(|path| (path.clone(), File::options().read(true).write(true).open(path).unwrap())).collect()
    }

    fn kernels(&self, input: &Path) -> String {
        let words = "summary INPUT --csv";
        let (answer, right) = (self.cached(words, input), self.uncached(words, input));
        assert!(answer == right && answer.0 == Some(0), "{answer:?}\n{right:?}");
        answer.1
    }
}

fn replaced(files: &BTreeMap<PathBuf, File>) -> usize {
    files.values().filter(|file| file.metadata().unwrap().nlink() == 0).count()
}

fn launches(folder: &Path) -> PathBuf {
    export(
        folder,
        "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL(start, end, correlationId) VALUES (1000, 1111, 1), (2000, 2222, 2)",
    )
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/formats")
}

fn flip_a_bit(file: &File, at: u64) {
    let mut byte = [0];
    file.read_exact_at(&mut byte, at).unwrap();
    file.write_all_at(&[byte[0] ^ 1], at).unwrap();
}

/// Changes a file's bytes and leaves it its size and the time of its last write.
fn edit_in_secret(path: &Path, from: &str, to: &str) {
    let (bytes, modified) = (fs::read(path).unwrap(), path.metadata().unwrap().modified().unwrap());
    let file = File::options().write(true).open(path).unwrap();
    assert_eq!(from.len(), to.len());
    for at in memchr::memmem::find_iter(&bytes, from) {
        file.write_all_at(to.as_bytes(), at as u64).unwrap();
    }
    file.set_modified(modified).unwrap();
}

#[test]
fn every_command_gives_the_same_with_the_cache_empty_warm_and_damaged_and_after_an_edit() {
    let desk = Desk::new();
    let input = &desk.path("heat.sqlite");
    fs::write(input, zstd::decode_all(SAMPLES[0].bytes).unwrap()).unwrap();
    let others = [
        "summary INPUT --from 0.6s --to 0.61s",
        "summary INPUT --leave-out-kernel stencil",
        "compare INPUT INPUT --json",
        "whatif INPUT --graph --json",
        "trend INPUT INPUT --json",
        "query INPUT --sql select(sum(id*duration_ns))from(events)",
        "export INPUT --format chrome -o OUT",
        "render INPUT --size 900x600 --scale 1 -o OUT",
    ];
    let commands: Vec<String> =
        TABLES.iter().map(|spec| format!("{} INPUT --json", spec.id)).chain(others.map(Into::into)).collect();
    let uncached = || commands.iter().map(|words| desk.uncached(words, input)).collect::<Vec<_>>();
    let assert_same = |state: &str, right: &[(Option<i32>, String)]| {
        for (words, right) in commands.iter().zip(right) {
            assert!(right.0 == Some(0) && desk.cached(words, input) == *right, "{words}, with the cache {state}");
        }
    };
    let right = uncached();
    assert!(desk.files().is_empty());
    assert_same("empty", &right);
    let files = desk.files();
    assert!(files.len() > 8, "the trace, its summary and its timeline are kept");
    assert_same("warm", &right);
    assert_eq!((replaced(&files), desk.files().len()), (0, files.len()));

    for (turn, file) in files.values().enumerate() {
        let length = file.metadata().unwrap().len();
        if turn % 3 == 0 { file.set_len(length / 2).unwrap() } else { flip_a_bit(file, length / 3) }
    }
    assert_same("damaged", &right);
    assert_eq!(replaced(&files), files.len());

    edit_in_secret(input, "add_source", "mul_source");
    let edited = uncached();
    assert_ne!(edited, right);
    assert_same("stale", &edited);
    assert_eq!(desk.files().len(), files.len(), "an edited run takes the place of what it was");
}

#[test]
fn every_format_comes_out_of_the_cache_as_it_went_in() {
    let desk = Desk::new();
    for entry in fs::read_dir(fixtures()).unwrap() {
        let mut input = entry.unwrap().path();
        if input.extension().is_some_and(|extension| extension == "sql") {
            let database = desk.path(input.file_name().unwrap().to_str().unwrap());
            rusqlite::Connection::open(&database).unwrap().execute_batch(&fs::read_to_string(input).unwrap()).unwrap();
            input = database;
        }
        for words in [
            "summary INPUT --json",
            "counters INPUT --json",
            "events INPUT --json",
            "findings INPUT --json",
            "memory INPUT --json",
            "files INPUT --json",
        ] {
            assert_eq!(desk.cached(words, &input), desk.uncached(words, &input), "{words} of {}", input.display());
        }
    }
    assert!(desk.files().len() > 100);
}

#[test]
fn findings_are_kept_apart_for_a_run_that_has_gained_a_warning() {
    let desk = Desk::new();
    let input = export(desk.0.path(), "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL(start, end) VALUES (1000, 9000)");
    let config = Config { cache_folder: desk.path("cache"), cached_from_events: 0, ..Config::from_environment() };
    let (remote, progress) = (Remote::new(config), Progress::default());
    let verdict = |warning: Option<&str>| {
        let mut trace = open::run(&remote, std::slice::from_ref(&input), &Default::default(), &progress).unwrap();
        trace.diagnostics.extend(warning.map(|text| Diagnostic {
            id: DiagnosticId::PartialRun,
            source: SourceId(0),
            file: None,
            text: text.to_owned(),
            count: 1,
            first_byte: None,
        }));
        Run::new(trace).scope(Span::ALL, &progress).get::<Diagnosis>().unwrap().verdict.clone()
    };
    let healthy = verdict(None);
    assert!(healthy.starts_with("The run looks healthy"), "{healthy}");
    let files = desk.files();
    assert_eq!((verdict(None), replaced(&files), desk.files().len()), (healthy, 0, files.len()));
    assert!(verdict(Some("The workspace has only a part")).starts_with("No rule could win"));
    assert_eq!(desk.files().len(), files.len() + 1, "only the findings are worked out again");
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn machine_code_that_launches_share_is_kept_once() {
    let (desk, input) = (Desk::new(), crate::corpus!("recorded/heat/before.ncu-rep"));
    let words = "counters INPUT --json";
    assert!(desk.cached(words, &input) == desk.uncached(words, &input));
    let config = Config { cache_folder: desk.path("own"), cached_from_events: 0, ..Config::from_environment() };
    let (remote, options) = (Remote::new(config), Default::default());
    let cached = open::run(&remote, std::slice::from_ref(&input), &options, &Default::default()).unwrap();
    let modules = |trace: &warpglass::model::Trace| -> Vec<*const warpglass::model::Module> {
        let notes = trace.counters.subject_ids().filter_map(|id| trace.counters.notes(id)?.code.as_ref());
        notes.map(|code| std::sync::Arc::as_ptr(&code.module)).collect()
    };
    let distinct = |all: &[_]| std::collections::BTreeSet::from_iter(all).len();
    let (read, mapped) = (modules(&crate::support::load(&input)), modules(&cached));
    assert!(cached.cache.is_some() && distinct(&read) < read.len());
    assert_eq!((mapped.len(), distinct(&mapped)), (read.len(), distinct(&read)));
}

#[test]
fn a_bit_that_flips_anywhere_in_a_cache_file_is_noticed() {
    let desk = Desk::new();
    let input = launches(desk.0.path());
    desk.kernels(&input);
    for turn in 0..=12 {
        let files = desk.files();
        for file in files.values() {
            flip_a_bit(file, (file.metadata().unwrap().len() - 1) * turn / 12);
        }
        desk.kernels(&input);
        assert_eq!(replaced(&files), files.len());
    }
}

#[test]
fn files_that_have_changed_places_in_the_cache_are_noticed() {
    let desk = Desk::new();
    let input = launches(desk.0.path());
    desk.kernels(&input);
    let paths: Vec<PathBuf> = desk.files().into_keys().collect();
    let contents: Vec<Vec<u8>> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
    for (from, to) in (0..paths.len()).flat_map(|from| (0..paths.len()).map(move |to| (from, to))) {
        for (index, path) in paths.iter().enumerate() {
            fs::write(path, &contents[if index == to { from } else { index }]).unwrap();
        }
        desk.kernels(&input);
    }
}

#[test]
fn a_journal_that_appears_or_grows_is_noticed() {
    let desk = Desk::new();
    let input = launches(desk.0.path());
    let profiler = rusqlite::Connection::open(&input).unwrap();
    profiler.pragma_update(None, "journal_mode", "WAL").unwrap();
    let mut answers = vec![desk.kernels(&input)];
    for start in [3000, 4000] {
        profiler.execute("INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL(start, end) VALUES (?1, ?1 + 5)", [start]).unwrap();
        answers.push(desk.kernels(&input));
    }
    assert!(answers[0] != answers[1] && answers[1] != answers[2]);
}

#[test]
fn a_side_file_that_appears_or_changes_is_noticed() {
    let desk = Desk::new();
    let originals: Vec<PathBuf> =
        fs::read_dir(fixtures().join("codexl")).unwrap().map(|it| it.unwrap().path()).collect();
    let copy = |original: &PathBuf| {
        let copy = desk.path(original.file_name().unwrap().to_str().unwrap());
        fs::copy(original, &copy).map(|_| copy).unwrap()
    };
    let with = |ending: &str| originals.iter().find(|path| path.to_str().unwrap().ends_with(ending)).unwrap();
    let input = copy(with(".atp"));
    let events = || {
        let answer = desk.cached("events INPUT --json", &input);
        assert_eq!(answer, desk.uncached("events INPUT --json", &input));
        answer
    };
    let alone = events();
    let markers = copy(with("perfmarker"));
    let marked = events();
    edit_in_secret(&markers, "blur", "blot");
    assert!(alone != marked && marked != events() && !desk.files().is_empty());
}

#[test]
fn a_folder_and_a_clock_offset_are_part_of_what_a_run_is_known_by() {
    let desk = Desk::new();
    let folder = desk.path("job");
    fs::create_dir(&folder).unwrap();
    let mut answers = Vec::new();
    for rank in 0..2 {
        crate::time_ranges::write_trace(&folder, rank, &crate::time_ranges::queued_steps(rank, 1));
        answers.push(desk.kernels(&folder));
    }
    for words in ["summary INPUT --json", "summary INPUT --json --clock-offset 1=3s"] {
        assert_eq!(desk.cached(words, &folder), desk.uncached(words, &folder));
        answers.push(desk.cached(words, &folder).1);
    }
    assert!(answers[0] != answers[1] && answers[2] != answers[3]);
}

#[test]
fn another_build_does_not_take_the_cache_of_this_one() {
    let desk = Desk::new();
    let input = launches(desk.0.path());
    desk.kernels(&input);
    let (files, usual) = (desk.files(), desk.command("summary INPUT", &input));
    // A copy by another process leaves no descriptor open in this one, which would keep it from being run.
    assert!(Command::new("cp").arg(usual.get_program()).arg(desk.path("other")).status().unwrap().success());
    let mut other = Command::new(desk.path("other"));
    other.args(usual.get_args()).envs(usual.get_envs().map(|(name, value)| (name, value.unwrap())));
    assert_eq!((desk.answer(other).0, replaced(&files)), (Some(0), files.len()));
}

#[test]
fn the_cache_is_private_capped_and_skips_small_runs() {
    let desk = Desk::new();
    let heat = |name: &str| {
        fs::write(desk.path(name), SAMPLES[0].bytes).unwrap();
        desk.path(name)
    };
    let mut small = desk.command("summary INPUT", &heat("small"));
    small.env_remove("WARPGLASS_CACHE_MIN_EVENTS");
    assert!(desk.answer(small).0 == Some(0) && !desk.path("cache").exists());

    for name in ["a", "b", "c", "d"] {
        let mut command = desk.command("summary INPUT", &heat(name));
        command.env("WARPGLASS_CACHE_MB", "1");
        assert_eq!(desk.answer(command).0, Some(0));
    }
    let facts: Vec<fs::Metadata> = desk.files().values().map(|file| file.metadata().unwrap()).collect();
    assert!((400_000..=1_000_000).contains(&facts.iter().map(fs::Metadata::len).sum::<u64>()));
    assert!(facts.iter().all(|facts| facts.mode() & 0o777 == 0o600));
    assert_eq!(desk.path("cache/files").metadata().unwrap().mode() & 0o777, 0o700);
}

/// On the disk, events are put in order in another way than in memory, and their scratch file becomes the cache's.
#[test]
fn a_run_that_was_built_on_the_disk_is_the_same_run_and_opens_again() {
    let desk = Desk::new();
    // Calls come in order, kernels out of order and in pairs with equal times, and a few copies from all over the run.
    let input = export(
        desk.0.path(),
        "INSERT INTO StringIds VALUES (0, 'even'), (1, 'odd');
         CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 430000)
            SELECT i * 1000 AS start, i * 1000 + 100 AS end, i AS correlationId FROM n;
         INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL(start, end, correlationId, shortName)
            SELECT late, late + 600, i, i % 2 FROM
               (SELECT correlationId AS i, correlationId / 2 * 2000 + 5000 + correlationId / 2 * 7919 % 50000 AS late
                FROM CUPTI_ACTIVITY_KIND_RUNTIME);
         CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY AS
            SELECT 430000000 - start AS start, 430000050 - start AS end FROM CUPTI_ACTIVITY_KIND_RUNTIME WHERE correlationId % 999 = 0;",
    );
    let fingerprint = |is_cached: bool| {
        let mut command = desk.command("query INPUT --csv --sql", &input);
        command.arg("SELECT count(*), sum(id * start_ns % 1009), sum(id * parent_id % 1013), sum(id * length(name) % 1019) FROM events");
        command.env(
            if is_cached { "WARPGLASS_MEMORY_MB" } else { "WARPGLASS_CACHE_MIN_EVENTS" },
            if is_cached { "48" } else { "1000000000" },
        );
        desk.answer(command)
    };
    let right = fingerprint(false);
    assert!(right.0 == Some(0) && right.1.contains("860430,"), "{right:?}");
    assert_eq!(fingerprint(true), right);
    let files = desk.files();
    let facts: Vec<fs::Metadata> = files.values().map(|file| file.metadata().unwrap()).collect();
    assert!(facts.iter().all(|facts| facts.mode() & 0o777 == 0o600));
    assert_eq!(facts.iter().filter(|facts| facts.len() > 860_430 * 40).count(), 1);
    assert_eq!(fingerprint(true), right);
    assert_eq!(replaced(&files), 0);
}

#[test]
fn processes_that_fill_and_empty_the_cache_at_once_all_give_the_answer() {
    let desk = Desk::new();
    let input = &desk.path("heat");
    fs::write(input, SAMPLES[0].bytes).unwrap();
    let right = desk.uncached("summary INPUT --json", input);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for turn in 0..4 {
                    assert!(desk.cached("summary INPUT --json", input) == right);
                    if turn == 1 {
                        let _ = fs::remove_dir_all(desk.path("cache"));
                    }
                }
            });
        }
    });
}

#[test]
fn a_cache_that_cannot_be_written_leaves_the_run_in_memory() {
    let desk = Desk::new();
    let input = &desk.path("heat.sqlite");
    fs::write(input, zstd::decode_all(SAMPLES[0].bytes).unwrap()).unwrap();
    let (words, right) = ("summary INPUT", desk.uncached("summary INPUT", input));
    // A file that passes this limit is as one on a full disk, and would also get a signal.
    let (usual, mut limited) = (desk.command(words, input), Command::new("sh"));
    limited.args(["-c", "ulimit -f 100; exec \"$@\"", "sh"]).arg(usual.get_program()).args(usual.get_args());
    limited.envs(usual.get_envs().map(|(name, value)| (name, value.unwrap())));
    assert!(desk.answer(limited) == right && desk.files().is_empty());

    fs::remove_dir_all(desk.path("cache")).unwrap();
    fs::write(desk.path("cache"), "no folder").unwrap();
    assert!(desk.cached(words, input) == right);
}
