//! What makes big runs work: reading a database's pages directly, time ranges, and going beyond the limit on memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use egui::{Key, Modifiers};
use proptest::prelude::*;
use warpglass::base::jobs::Threading;
use warpglass::base::{Nanos, Span};
use warpglass::model::{Builder, Kind, Record, SourceId, Trace};
use warpglass::ui::app::{App, Origin, Request, WindowFrame};
use warpglass::ui::kit::services::Services;
use warpglass::ui::state::OpenRun;
use warpglass::ui::state::commands::Command;
use warpglass::ui::state::settings::Settings;

use crate::databases::export;
use crate::support::window::{Window, sample};
use crate::support::{load, try_load};

/// Ways to lay out the same table. The last three are not read from the pages.
const LAYOUTS: [(&str, &str); 6] = [
    ("PRAGMA page_size = 512", "(pad, start, end, shortName, correlationId)"),
    ("PRAGMA page_size = 65536", "(correlationId INTEGER PRIMARY KEY, shortName INT, end REAL, pad, start)"),
    ("PRAGMA auto_vacuum = FULL", "(start, correlationId INT PRIMARY KEY, pad, end, shortName)"),
    ("PRAGMA encoding = 'UTF-16'", "(start, end, shortName, correlationId, pad)"),
    ("", "(start, end, shortName, correlationId INTEGER PRIMARY KEY, pad) WITHOUT ROWID"),
    ("", "(start, end, shortName, correlationId, pad DEFAULT 1)"),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 36, failure_persistence: None, rng_seed: proptest::test_runner::RngSeed::Fixed(2), ..ProptestConfig::default() })]

    #[test]
    fn rows_read_from_the_pages_are_the_rows_that_were_written(
        layout in 0..LAYOUTS.len(),
        // Integers of every stored width and both signs, and rows that spill into chains of pages.
        rows in prop::collection::vec((any::<i64>(), 11..64u32, 0..300i64, prop_oneof![9 => 0..40usize, 1 => 400..9000usize]), 1..400),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let (path, (pragma, columns)) = (folder.path().join("run.sqlite"), LAYOUTS[layout]);
        let database = rusqlite::Connection::open(&path).unwrap();
        let table = "CUPTI_ACTIVITY_KIND_KERNEL";
        database.execute_batch(&format!("{pragma}; BEGIN; CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value); CREATE TABLE {table}{columns}")).unwrap();
        let mut written = Vec::new();
        for (id, (bits, shift, duration, length)) in (1u32..).zip(rows) {
            let (start, name) = (bits >> shift, format!("k{id}é{}", "x".repeat(length)));
            database.execute("INSERT INTO StringIds VALUES (?, ?)", (id, &name)).unwrap();
            let insert = format!("INSERT INTO {table}(start, end, shortName, correlationId, pad) VALUES (?, ?, ?3, ?3, zeroblob(?))");
            database.execute(&insert, (start, start + duration, id, length as u32)).unwrap();
            written.extend((id % 7 != 0).then_some((id, start, duration, name)));
        }
        // Leaves holes in the pages, and rows that end before the last column.
        database.execute_batch(&format!("DELETE FROM {table} WHERE correlationId % 7 = 0; ALTER TABLE {table} ADD streamId; COMMIT")).unwrap();
        let trace = load(&path);
        let row = |event: &warpglass::model::Event| (event.correlation, (event.start + trace.origin).0, event.duration.0, trace[event.name].to_owned());
        let mut read: Vec<_> = trace.events().map(row).collect();
        read.sort();
        prop_assert_eq!(read, written);
    }
}

#[test]
fn events_are_ordered_as_a_stable_sort_orders_them_however_the_file_has_them() {
    let scattered = |index: i64| index * 7919 % 10_007;
    let layouts: [&dyn Fn(i64) -> i64; 6] = [
        &|index| index / 3,
        &|index| -index / 3,
        &scattered,
        &|index| index % 11_000,
        &|index| index + scattered(index) % 9,
        &|index| if index % 5000 == 4999 { 0 } else { index },
    ];
    for start_of in layouts {
        let mut builder = Builder::new(SourceId(0));
        let record = Record::new(Kind::Slice, builder.name("work"), builder.thread(1, 1));
        let mut right: Vec<(i64, i64, u32)> = (0..30_000).map(|it| (start_of(it), -(it % 2), it as u32)).collect();
        for &(start, shorter, correlation) in &right {
            builder.push(Record { correlation, ..record }, Nanos(start), Nanos(start - shorter));
        }
        right.sort();
        let trace = Trace::from_builders(vec![builder]).unwrap();
        assert!(trace.events().map(|event| event.correlation).eq(right.iter().map(|it| it.2)));
    }
}

#[test]
fn a_tree_whose_page_is_its_own_child_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = launches(folder.path(), 2000);
    let root: u32 = (rusqlite::Connection::open(&path).unwrap())
        .query_row("SELECT rootpage FROM sqlite_schema WHERE name LIKE '%KERNEL'", [], |row| row.get(0))
        .unwrap();
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[(root as usize - 1) * 4096 + 8..][..4].copy_from_slice(&root.to_be_bytes());
    std::fs::write(&path, bytes).unwrap();
    assert!(try_load(&[&path]).unwrap_err().to_string().contains("the database is damaged"));
}

/// A launch call every millisecond, from an odd time on, and 0.2 s later its kernel of 0.6 ms.
fn launches(folder: &Path, count: u32) -> PathBuf {
    let sql = format!(
        "CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})
            SELECT 777 + i * 1000000 AS start, 877 + i * 1000000 AS end, i AS correlationId FROM n;
         INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL(start, end, correlationId)
            SELECT start + 200000000, start + 200600000, correlationId FROM CUPTI_ACTIVITY_KIND_RUNTIME;"
    );
    export(folder, &sql)
}

#[test]
fn a_run_that_the_heap_cannot_hold_goes_to_the_disk_or_says_why_it_cannot() {
    let folder = tempfile::tempdir().unwrap();
    let path = launches(folder.path(), 650_000);
    const LIMIT: &str = "export WARPGLASS_MEMORY_MB=24";
    // The events alone take 52 MB. macOS does not enforce the cap, so there the app is told of it.
    let cap = if cfg!(target_os = "macos") { LIMIT } else { "ulimit -d 48000" };
    let run = |cap: &str, cache: &Path, arguments: &[&str]| {
        let mut command = std::process::Command::new("sh");
        command.args(["-c", &format!("{cap}; exec \"$@\""), "sh", env!("CARGO_BIN_EXE_warpglass")]).args(arguments);
        // Each thread and each arena of the allocator counts against the cap.
        command.envs([("RAYON_NUM_THREADS", "2"), ("MALLOC_ARENA_MAX", "1")]).env("WARPGLASS_CACHE_DIR", cache);
        command.arg("--json").arg(&path).output().unwrap()
    };
    let cache = folder.path().join("cache");
    let kernels = |flags: &[&str]| {
        let output = run(cap, &cache, &[&["summary"], flags].concat());
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let document: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        ["count", "total_ns"].map(|key| document["totals"]["kernel"][key].as_u64().unwrap())
    };
    assert_eq!(kernels(&[]), [650_000, 650_000 * 600_000]);
    // Half of the first of ten kernels lies before the range.
    assert_eq!(kernels(&["--from", "100.0003s", "--to", "100.01s"]), [10, 5_700_000]);
    assert_eq!(std::fs::read_dir(&cache).unwrap().count(), 1, "only the folder of cached files is left");

    let refused = run(LIMIT, &path.join("cache"), &["summary"]);
    let message = String::from_utf8(refused.stderr).unwrap();
    assert_eq!(refused.status.code(), Some(2), "{message}");
    assert!(
        message.contains("built.sqlite: its events would not fit") && message.contains("cache, cannot take them"),
        "{message}"
    );
}

#[test]
fn the_window_shows_the_time_range_that_is_asked_for() {
    let mut window = Window::opened(&sample("heat-before"));
    let ask_for = |window: &mut Window, from: &str, to: &str| {
        window.app().inbox.post(Request::Command(Command::LoadRange));
        window.settle();
        for (field, time) in [("From", from), ("To", to)] {
            let node =
                egui_kittest::kittest::Queryable::get_by_role_and_label(&window.harness, egui::Role::TextInput, field);
            window.click_at(node.rect().center());
            window.press(Modifiers::COMMAND, Key::A);
            window.harness.event(egui::Event::Text(time.to_owned()));
            window.settle();
        }
    };
    ask_for(&mut window, "0.6s", "610 ms");
    window.snapshot("load_a_part");
    window.click("Show Range");
    let part = Some(Span::new(Nanos(600_000_000), Nanos(610_000_000)));
    assert_eq!((window.app().active_tab().unwrap().range, window.view().measured), (part, part));

    ask_for(&mut window, "0.6s", "620 ms");
    window.press(Modifiers::NONE, Key::Enter);
    window.settle();
    assert_eq!(window.view().measured, Some(Span::new(Nanos(600_000_000), Nanos(620_000_000))));
}

#[test]
fn a_large_run_is_diagnosed_only_when_its_findings_are_opened() {
    let mut window = Window::showing(|| {
        let mut builder = Builder::new(SourceId(0));
        let record = Record::new(Kind::Kernel, builder.name("tiny"), builder.gpu(1, 0, Some(7)));
        (0..500_001).for_each(|index| builder.push(record, Nanos(index * 5000), Nanos(index * 5000 + 1000)));
        Trace::from_builders(vec![builder]).unwrap()
    });
    window.click("Find what to fix");
    window.click("Timeline mode");
    assert!(!window.shows("Find what to fix") && window.shows(" finding"));
}

#[test]
fn closing_a_tab_lets_go_of_its_run() {
    let mut window = Window::opened(&sample("heat-after"));
    window.type_into("Search events", "stencil");
    let run = Arc::downgrade(&window.document().run);
    window.press(Modifiers::COMMAND, Key::W);
    assert!(run.upgrade().is_none());
}

#[test]
fn lanes_drawn_coarsely_for_speed_end_up_in_full_and_the_window_rests() {
    let picture = |threading| {
        let mut window = Window::with(move |context| {
            let mut builder = Builder::new(SourceId(0));
            for (thread, index) in (0..20).flat_map(|thread| (0..1500).map(move |index| (thread, index))) {
                let record = Record::new(Kind::Slice, builder.name("work"), builder.thread(1, thread));
                builder.push(record, Nanos(index * 100), Nanos(index * 100 + index * 37 % 100));
            }
            let mut app = App::new(
                Services::headless(context).with_threading(threading),
                Settings::default(),
                WindowFrame::default(),
            );
            app.add_run(
                Origin::Files(vec!["built".into()]),
                OpenRun::of_trace(Trace::from_builders(vec![builder]).unwrap()),
            );
            app
        });
        for _ in 0..6000 {
            if window.shows("work, ") {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
            window.harness.step();
        }
        window.press(Modifiers::COMMAND, Key::Equals);
        let area = window.rect("Timeline");
        let whole = window.harness.render().unwrap();
        image::imageops::crop_imm(
            &whole,
            area.left() as u32,
            area.top() as u32,
            area.width() as u32,
            area.height() as u32,
        )
        .to_image()
    };
    assert!(picture(Threading::Background) == picture(Threading::Inline));
}
