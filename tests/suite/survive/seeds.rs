//! The files that mutation starts from.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::binaries;

/// Corpus files that unpack to more would only slow a long run down.
const MAX_CORPUS_BYTES: usize = 1_000_000;

/// Names and contents.
pub type Files = Vec<(String, Vec<u8>)>;

#[derive(Clone)]
pub struct Seed {
    pub name: String,
    pub files: Files,
    /// Puts a file into the format's own container, so that the payload can be mutated.
    pub wrap: fn(&[u8]) -> Vec<u8>,
}

impl Seed {
    fn of(name: &str, content: Vec<u8>) -> Self {
        Self { name: name.to_owned(), files: vec![("profile".to_owned(), content)], wrap: <[u8]>::to_vec }
    }

    fn read(name: &str, path: &Path) -> Self {
        let file = |path: &PathBuf| (path.file_name().unwrap().to_str().unwrap().to_owned(), content(path));
        let paths = if path.is_dir() { entries(path) } else { vec![path.to_owned()] };
        Self { files: paths.iter().map(file).collect(), ..Self::of(name, Vec::new()) }
    }

    pub fn wrapped(&self) -> Files {
        self.files.iter().map(|(name, content)| (name.clone(), (self.wrap)(content))).collect()
    }

    pub fn bytes(&self) -> usize {
        self.files.iter().map(|file| file.1.len()).sum()
    }
}

/// Makes `folder` hold just `files`, and returns what to open.
pub fn store(folder: &Path, files: &Files) -> PathBuf {
    let _ = std::fs::remove_dir_all(folder);
    std::fs::create_dir_all(folder).unwrap();
    let paths: Vec<PathBuf> = files.iter().map(|(name, content)| super::write(folder, name, content)).collect();
    if let [only] = &paths[..] { only.clone() } else { folder.to_owned() }
}

pub fn database(sql: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let script = format!("PRAGMA page_size = 512; PRAGMA synchronous = OFF; BEGIN; {sql}; COMMIT");
    rusqlite::Connection::open(file.path()).unwrap().execute_batch(&script).unwrap();
    std::fs::read(file.path()).unwrap()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn content(path: &Path) -> Vec<u8> {
    let (stored, mut unpacked) = (std::fs::read(path).unwrap(), Vec::new());
    match &stored[..] {
        [0x1f, 0x8b, ..] => flate2::read::MultiGzDecoder::new(&stored[..]).read_to_end(&mut unpacked).unwrap(),
        [0x28, 0xb5, ..] => return zstd::decode_all(&stored[..]).unwrap(),
        script if script.starts_with(b"CREATE TABLE") => return database(str::from_utf8(script).unwrap()),
        _ => return stored,
    };
    unpacked
}

pub fn fixtures() -> Vec<Seed> {
    let stored = entries(&super::fixture("")).into_iter().filter(|path| !path.ends_with("README.md"));
    let mut seeds: Vec<Seed> =
        stored.map(|path| Seed::read(path.file_name().unwrap().to_str().unwrap(), &path)).collect();
    seeds.extend([
        Seed::of("nvprof-binary", binaries::nvprof_of_cuda_5()),
        Seed::of("session", binaries::session(&binaries::nvprof_of_cuda_5())),
        Seed { wrap: binaries::session, ..Seed::of("session-payload", content(&super::fixture("nvprof.sql"))) },
        Seed::of("api-trace", binaries::api_trace()),
        Seed::of("ncu-report", binaries::ncu_report()),
        Seed::of("core-dump", binaries::core_dump()),
        Seed::of("nsys-report", binaries::nsys_report()),
    ]);
    seeds
}

/// The small files under `folder`, whether they are profiles or not.
pub fn corpus(folder: &Path) -> Vec<Seed> {
    let below = |path: PathBuf| match path.is_dir() {
        true => corpus(&path),
        false if path.metadata().unwrap().len() as usize > MAX_CORPUS_BYTES => Vec::new(),
        false => vec![Seed::read(&path.to_str().unwrap().rsplit("corpus/").next().unwrap().replace('/', "-"), &path)],
    };
    entries(folder).into_iter().flat_map(below).filter(|seed| seed.bytes() <= MAX_CORPUS_BYTES).collect()
}
