//! A run's totals do not change with copies, links, compression, folder depth or a remote path.

use std::cell::Cell;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use warpglass::base::Progress;
use warpglass::import;
use warpglass::model::Kind;
use warpglass::session::open;

use super::{RANK_0, RANK_1, fixture, gzip, put};
use crate::remote::server::{Server, profile};
use crate::support::written::total;

#[derive(Clone, Copy, Debug)]
enum Form {
    Plain,
    Gzip,
    Zstd,
    Link,
    HardLink,
    LinkedFolder,
}

const FORMS: [Form; 6] = [Form::Plain, Form::Gzip, Form::Zstd, Form::Link, Form::HardLink, Form::LinkedFolder];

type Files = Vec<(&'static str, Vec<u8>)>;

/// The files of each recording, with the number and the nanoseconds of its kernels.
fn recordings() -> [(Files, u64, i64); 4] {
    let table = |name| (name, fixture(&format!("rocprof-v3/{name}")));
    [
        (vec![("rank0.json", RANK_0.json().into())], 20, 80_000_000),
        (vec![("rank1.json", RANK_1.json().into())], 20, 30_000_000),
        (vec![("run.sqlite", profile(7))], 7, 4200),
        (vec![table("run_agent_info.csv"), table("run_kernel_trace.csv")], 2, 130_000),
    ]
}

/// Links lead to `outside`, which is not in the run's folder.
fn place(files: &Files, form: Form, folder: &Path, outside: &Path) {
    std::fs::create_dir_all(folder).unwrap();
    for (name, content) in files {
        let original = put(outside, name, content);
        match form {
            Form::Plain => drop(put(folder, name, content)),
            Form::Gzip => drop(put(folder, format!("{name}.gz"), gzip(content))),
            Form::Zstd => drop(put(folder, format!("{name}.zst"), zstd::encode_all(&content[..], 1).unwrap())),
            Form::Link => symlink(original, folder.join(name)).unwrap(),
            Form::HardLink => std::fs::hard_link(original, folder.join(name)).unwrap(),
            Form::LinkedFolder => {}
        }
    }
    if let Form::LinkedFolder = form {
        symlink(outside, folder.join("linked")).unwrap();
    }
}

#[test]
fn totals_do_not_depend_on_how_or_where_the_files_lie() {
    let (server, recordings) = (Server::start(), recordings());
    let (remote, cases) = (server.remote(), Cell::new(0));
    let wanted = recordings.iter().fold((0, 0), |sum, (_, count, time)| (sum.0 + count, sum.1 + time));
    let layouts = (vec(vec((select(&FORMS[..]), 0..24usize), 1..4), recordings.len()), any::<bool>());
    let config = Config {
        cases: 12,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 20,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&layouts, |(layout, is_named_twice)| {
        let name = format!("job{}", cases.replace(cases.get() + 1));
        let job = server.path("home").join(&name);
        for (index, ((files, ..), copies)) in recordings.iter().zip(&layout).enumerate() {
            for (copy, &(form, depth)) in copies.iter().enumerate() {
                let folder = job.join(format!("{}{index}-{copy}", "d/".repeat(depth)));
                place(files, form, &folder, &server.path(format!("home/{name}-outside/{index}")));
            }
        }
        for path in [job, PathBuf::from(format!("gpu:{name}"))] {
            let names = vec![path; 1 + usize::from(is_named_twice)];
            let trace = open::run(&remote, &names, &import::Options::default(), &Progress::default()).unwrap();
            prop_assert_eq!((total(&trace, Kind::Kernel), trace.sources.len()), (wanted, 4), "{:?}", names);
        }
        Ok(())
    });
    outcome.unwrap();
}
