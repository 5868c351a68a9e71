//! The big files and traces that the benchmarks work on.

use std::path::{Path, PathBuf};
use std::process::Command;

use warpglass::base::{Nanos, Progress};
use warpglass::import;
use warpglass::model::{Builder, Kind, Record, SourceId, Trace};

pub fn shared(path: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path);
    path.exists().then_some(path)
}

/// A file that `make` writes, unless an earlier run has.
pub fn made(name: &str, make: impl FnOnce(&Path)) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if !path.exists() {
        eprintln!("making {name}…");
        let unfinished = path.with_extension("part");
        let _ = std::fs::remove_file(&unfinished);
        make(&unfinished);
        std::fs::rename(unfinished, &path).unwrap();
    }
    path
}

/// A real nvprof database, repeated along the time axis to about so many millions of rows.
pub fn inflated(source: &str, millions: usize) -> Option<PathBuf> {
    let (tool, original) = (shared("tools/inflate.py")?, shared(&format!("corpus/public/nvprof/{source}"))?);
    Some(made(&format!("{millions}m-{source}"), |path| {
        let mut command = Command::new("python3");
        command.arg(tool).arg(original).arg(path).args(["--events", &(millions * 1_000_000).to_string()]);
        assert!(command.stdout(std::io::stderr()).status().unwrap().success());
    }))
}

/// The `heat-before` sample, repeated along the time axis to an Nsight Systems export of 5 million events.
pub fn nsight_export() -> PathBuf {
    const COPIES: u32 = 495;
    const TABLES: [&str; 7] = [
        "CUPTI_ACTIVITY_KIND_KERNEL",
        "CUPTI_ACTIVITY_KIND_MEMCPY",
        "CUPTI_ACTIVITY_KIND_MEMSET",
        "CUPTI_ACTIVITY_KIND_RUNTIME",
        "NVTX_EVENTS",
        "OSRT_API",
        "PROFILER_OVERHEAD",
    ];
    made("5m-heat.sqlite", |path| {
        std::fs::write(path, zstd::decode_all(warpglass::session::samples::SAMPLES[0].bytes).unwrap()).unwrap();
        let database = rusqlite::Connection::open(path).unwrap();
        let copies =
            format!("WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n + 1 < {COPIES})");
        database
            .execute_batch(&format!("PRAGMA journal_mode = OFF; CREATE TEMP TABLE copy AS {copies} SELECT n FROM copy"))
            .unwrap();
        for table in TABLES {
            let shifted = |column: &str| match column {
                "start" | "end" => format!("t.`{column}` + n * 1000000000"),
                "correlationId" => "t.correlationId + n * 10000".to_owned(),
                _ => format!("t.`{column}`"),
            };
            let all = database.prepare(&format!("SELECT * FROM {table}")).unwrap();
            let values: Vec<String> = all.column_names().map(shifted).collect();
            let tile = format!("CREATE TEMP TABLE `tile {table}` AS SELECT * FROM {table}");
            let insert =
                format!("INSERT INTO {table} SELECT {} FROM copy CROSS JOIN `tile {table}` t", values.join(", "));
            database.execute_batch(&format!("{tile}; {insert}")).unwrap();
        }
    })
}

/// The three large databases, each after what it holds.
pub fn five_million_events() -> [(&'static str, Option<PathBuf>); 3] {
    [
        ("5M events of nvprof kernels", inflated("concurrent-kernels.prof", 5)),
        ("5M events of nvprof with NVTX", inflated("pytorch-nvtx.sql", 5)),
        ("5M events of Nsight Systems", Some(nsight_export())),
    ]
}

pub fn load(path: &Path) -> Trace {
    import::load(&[path.to_owned()], &import::Options::default(), &Progress::default()).unwrap()
}

/// Slices with gaps between them on `threads` threads, under `names` different names.
pub fn synthetic(threads: u64, events: u64, names: u64, kind: Kind) -> Trace {
    let mut builder = Builder::new(SourceId(0));
    let names: Vec<_> = (0..names).map(|number| builder.name(&format!("request {number:x} of the batch"))).collect();
    let mut seed = 1u64;
    let mut random = move |below: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) % below
    };
    for thread in 0..threads {
        let (place, mut time) = (builder.thread(1, thread + 1), Nanos::ZERO);
        for index in 0..events / threads {
            let start = time + Nanos(random(4000) as i64);
            time = start + Nanos(500 + random(20_000) as i64);
            builder.push(
                Record::new(kind, names[((index * threads + thread) % names.len() as u64) as usize], place),
                start,
                time,
            );
        }
    }
    Trace::from_builders(vec![builder]).unwrap()
}
