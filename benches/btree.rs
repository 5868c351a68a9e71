//! Whole loads with rows decoded from the database's pages, beside the same build reading them through SQLite.
//!
//! Only the page reader spreads a table over all cores, so both ways are also timed on one thread.

use std::path::Path;

use crate::process::{self, Words, measure};
use crate::{Line, inputs, outcome};

pub fn load(file: &Path) {
    // The program does not free a run either before it exits.
    std::mem::forget(inputs::load(file));
}

pub fn load_through_sqlite(file: &Path) {
    warpglass::import::parse::sqlite::turn_page_reader_off();
    load(file);
}

fn on_one_thread(command: Words) -> Words {
    ["env".into(), "RAYON_NUM_THREADS=1".into()].into_iter().chain(command).collect()
}

pub fn run() -> Vec<Line> {
    let mut lines = Vec::new();
    for (what, file) in inputs::five_million_events() {
        let Some(file) = file else { continue };
        let both_ways = ["load", "load-through-sqlite"].map(|task| process::task(task, &file));
        let costs = measure(&[both_ways.clone(), both_ways.map(on_one_thread)].concat(), 5);
        for (threads, [pages, sqlite]) in ["all cores", "one thread"].into_iter().zip(costs.as_chunks::<2>().0) {
            let ratio = sqlite.seconds / pages.seconds;
            lines.push([
                format!("{what}: load, {threads}"),
                format!("{:.2} s, {:.0} MB", pages.seconds, pages.peak_megabytes),
                format!("through SQLite {:.2} s, {:.0} MB", sqlite.seconds, sqlite.peak_megabytes),
                outcome(&format!("{ratio:.2}× its speed, target over 1×"), ratio > 1.0),
            ]);
        }
    }
    lines
}
