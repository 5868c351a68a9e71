//! The crash page in the window.

use std::sync::Arc;

use egui::Role;
use tempfile::TempDir;
use warpglass::remote::Location;
use warpglass::ui::app::{App, WindowFrame};
use warpglass::ui::kit::services::Services;
use warpglass::ui::state::settings::Settings;

use crate::corpus;
use crate::support::dump::Dump;
use crate::support::warpglass;
use crate::support::window::Window;

const SMALL: Dump = Dump { multiprocessors: 3, warps: 1, fault: Some((2, 0, 14)), global_bytes: 0 };

#[test]
#[ignore = "needs the corpus in ../shared"]
fn a_dump_opens_on_its_outlier_lane() {
    let window = Window::opened(&corpus!("recorded/crash/oob.nvcudmp"));
    assert!(window.shows("Warp Illegal Address") && window.shows("names only the warp"));
    assert!(window.shows("Backtrace of thread (77, 0, 0)") && window.shows("Fault, deposit, crash.cu:10"));
    assert!(window.shows("13, (77, 0, 0), e3e00000, 00007fb2, 0000004d"), "{:?}", window.names(Role::Row));
}

#[test]
fn the_tree_leads_to_other_warps() {
    let folder = TempDir::new().unwrap();
    let mut window = Window::opened(&SMALL.write(folder.path()));
    assert!(window.shows("20, (20, 0, 0), 0000dead"));
    window.snapshot("crash");
    ["SM 2", "SM 0", "Block (0, 0, 0)", "Warp 0", "Lane 3 "].into_iter().for_each(|row| window.click(row));
    assert!(window.shows("Backtrace of thread (3, 0, 0)"));
    assert!(window.shows("20, (20, 0, 0), 00000014, 00002050") && !window.shows("0000dead"));
    window.click("Integer");
    assert!(window.shows("20, (20, 0, 0), 20, 8272"));
}

#[test]
fn the_list_of_faults_leads_to_each_dump_even_without_a_fault() {
    let (folder, scratch) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    for (name, fault) in [("a.nvcudmp", None), ("b.nvcudmp", SMALL.fault)] {
        std::fs::copy(Dump { fault, ..SMALL }.write(scratch.path()), folder.path().join(name)).unwrap();
    }
    let mut window = Window::opened(folder.path());
    assert!(window.shows("0000dead"));
    window.click("a.nvcudmp · No fault, 0");
    assert!(window.shows("No fault was recorded") && window.shows("Warp 0") && !window.shows("0000dead"));
    window.click("b.nvcudmp · ");
    assert!(window.shows("0000dead") && window.shows("Warp 0"));
}

#[test]
fn lanes_sort_by_a_register_and_a_click_still_chooses_the_right_one() {
    let folder = TempDir::new().unwrap();
    let mut window = Window::opened(&SMALL.write(folder.path()));
    window.click("R1");
    let lanes: Vec<String> = window.names(Role::Row).into_iter().filter(|row| row.contains(", 0000")).collect();
    assert!(lanes[0].starts_with("20, ") && lanes[1].starts_with("31, "), "{lanes:?}");
    window.click(&lanes[1]);
    assert!(window.shows("Backtrace of thread (31, 0, 0)"));
}

#[test]
fn the_source_shows_once_its_folder_is_chosen() {
    let folder = TempDir::new().unwrap();
    for (place, word) in [("old", "stale"), ("project/kernels", "wanted")] {
        std::fs::create_dir_all(folder.path().join(place)).unwrap();
        std::fs::write(folder.path().join(place).join("blur.cu"), format!("{}{word}();\n", "// blur\n".repeat(499)))
            .unwrap();
    }
    let report = folder.path().join("report.xml");
    let place = "<where><func>blur</func><path>/far/away/kernels/blur.cu</path><line>500</line></where>";
    std::fs::write(&report, format!("<ComputeSanitizerOutput><record>{place}</record></ComputeSanitizerOutput>"))
        .unwrap();
    let sources = folder.path().to_owned();
    let mut window = Window::with(move |context| {
        let sources = sources.clone();
        let services =
            Services { picker: Arc::new(move |_, reply| reply(vec![sources.clone()])), ..Services::headless(context) };
        App::new(services, Settings::default(), WindowFrame::default())
    });
    window.drop_files(&[&report]);
    assert!(!window.shows("wanted"));
    window.click("Choose Source Folder");
    assert!(window.shows("500, wanted();") && !window.shows("stale"));
}

#[test]
fn a_remote_dump_has_a_command_that_opens_it_in_cuda_gdb() {
    let location = Location::parse("gpu1:~/runs/core 1".as_ref()).unwrap().unwrap();
    let words = shlex::split(&location.core_debugger_command()).unwrap();
    assert_eq!(words[..3], ["ssh", "-t", "gpu1"]);
    let login = shlex::split(&words[3]).unwrap();
    assert_eq!(shlex::split(&login[2]).unwrap(), ["cuda-gdb", "-ex", "target cudacore runs/core 1"]);
}

#[test]
fn render_draws_the_page_of_a_crash_and_refuses_a_profile() {
    let folder = TempDir::new().unwrap();
    let (picture, log) = (folder.path().join("out.png"), folder.path().join("log.csv"));
    std::fs::write(&log, "method,gputime\nk,1\n").unwrap();
    for (file, status) in [(log, 2), (SMALL.write(folder.path()), 0)] {
        let output = warpglass(&[&"render", &file, &"--view", &"crash", &"--size", &"400x300", &"-o", &picture]);
        assert_eq!((output.status.code(), picture.exists()), (Some(status), status == 0));
    }
}
