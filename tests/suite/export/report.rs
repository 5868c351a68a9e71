//! The HTML report.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::exported;
use crate::corpus;
use crate::support::dump::Dump;
use crate::support::json;
use crate::support::window::sample;
use crate::support::written::folder;

/// The mean brightness of each picture.
fn pictures(page: &str) -> Vec<u64> {
    let brightness = |text: &str| {
        let png = BASE64_STANDARD.decode(text.split('"').next().unwrap()).unwrap();
        let picture = image::load_from_memory(&png).unwrap().into_luma8().into_raw();
        assert!(picture.iter().any(|&pixel| pixel.abs_diff(picture[0]) > 100), "a picture is blank");
        picture.iter().map(|&pixel| u64::from(pixel)).sum::<u64>() / picture.len() as u64
    };
    page.split("data:image/png;base64,").skip(1).map(brightness).collect()
}

/// Only the report's own elements are there, and nothing refers to another file.
pub fn check_inert(page: &str) {
    let own = "!doctype html head meta title style body header h1 h2 h3 p nav a main footer div span strong article \
               figure picture source img figcaption table thead tbody tr th td i dl dt dd ul li details summary";
    for tag in page.split('<').skip(1).map(|rest| rest.split('>').next().unwrap()) {
        let name = tag.trim_start_matches('/').split(' ').next().unwrap();
        assert!(own.split(' ').any(|own| own == name), "<{name}>");
        for (attribute, allowed) in [(" src=\"", "data:"), (" srcset=\"", "data:"), (" href=\"", "#")] {
            assert!(tag.split(attribute).skip(1).all(|value| value.starts_with(allowed)), "{tag}");
        }
    }
    assert!(!page.split("</style>").next().unwrap().contains("url("));
}

#[test]
fn a_runs_report_has_its_findings_tables_and_pictures_in_both_looks() {
    let input = sample("heat-before");
    let page = exported(&input, "html", &[]);
    check_inert(&page);
    let findings = json(&[&"findings", &input]);
    let findings = findings["findings"].as_array().unwrap();
    assert!(
        findings.len() > 3
            && findings
                .iter()
                .all(|finding| page.contains(finding["title"].as_str().unwrap().split('<').next().unwrap()))
    );
    assert!(
        ["residual_norm&lt;float&gt;", "GPU busy", "Critical path", "cudaLaunchKernel", "Nsight Systems"]
            .iter()
            .all(|words| page.contains(words))
    );
    let is_bright: Vec<bool> = pictures(&page).into_iter().map(|brightness| brightness > 128).collect();
    assert_eq!(is_bright, [false, true].repeat(4));
}

#[test]
fn a_comparisons_report_has_verdicts_and_both_timelines() {
    let after = sample("heat-after");
    let page = exported(&sample("heat-before"), "html", &[after.to_str().unwrap(), "--compare", "--noise", "7"]);
    check_inert(&page);
    for words in [
        "heat-before.sqlite.zst → heat-after.sqlite.zst",
        "verdict good\">faster",
        "verdict good\">fixed<",
        "Noise floor 7",
    ] {
        assert!(page.contains(words), "{words}");
    }
    assert_eq!(pictures(&page).len(), 2);
}

#[test]
fn counters_and_crashes_get_reports_of_their_own_kind() {
    let folder = folder(&[("perf.csv", "1000,,cycles,5,100.00,,\n2000,,instructions,5,100.00,,\n")]);
    let counters = exported(&folder.path().join("perf.csv"), "html", &[]);
    assert!(counters.contains("<td>instructions</td>") && counters.contains(">2,000<"));
    let dump = Dump { multiprocessors: 1, warps: 2, fault: Some((0, 1, 14)), global_bytes: 0 }.write(folder.path());
    let crash = exported(&dump, "html", &[]);
    assert!(crash.contains("Usual causes") && crash.contains("0x7f00000000f0"));
    for page in [counters, crash] {
        assert!(!page.contains("GPU busy") && !page.contains("Findings") && !page.contains("no activity"));
    }
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn a_report_of_kernel_counters_has_its_plots() {
    let kernels = exported(&corpus!("recorded/heat/before_residual.ncu-rep"), "html", &[]);
    assert!(kernels.contains("gpu__time_duration.sum") && !pictures(&kernels).is_empty());
}
