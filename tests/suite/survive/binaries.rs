//! A small file of each binary format, built from the layout that its importer describes.

use base64::Engine as _;

use crate::counters::built::{field, framed, number, report};
use crate::support::dump::Dump;

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A GPU, a launch call with its kernel, a copy and some overhead.
pub fn nvprof_of_cuda_5() -> Vec<u8> {
    let record = |kind: u32, length: usize, fields: &[(usize, u32)]| {
        let mut record = vec![0; 1 + length / 4];
        record[0] = kind;
        fields.iter().for_each(|&(index, value)| record[1 + index] = value);
        words(&record)
    };
    let shape = [(10, 8), (11, 1), (12, 1), (13, 64), (14, 1), (15, 1)];
    [
        words(&[0x400, 4, 0x401, 1, 10]),
        b"_Z5relaxPf".to_vec(),
        words(&[0]),
        record(8, 108, &[(1, 9000), (7, 32), (8, 700_000), (10, 14), (12, 48), (13, 8), (23, 2)]),
        record(5, 36, &[(0, 13), (1, 1000), (3, 1500), (5, 9), (6, 9), (7, 1)]),
        record(10, 96, &[&[(0, 20 << 16), (1, 2000), (3, 9000), (20, 1), (23, 1)], &shape[..]].concat()),
        record(1, 48, &[(0, 0x03_01_01), (1, 4096), (3, 9500), (5, 9900)]),
        record(17, 36, &[(0, 1), (1, 2), (3, 9), (5, 100), (7, 900)]),
        words(&[0x7fff_ffff]),
    ]
    .concat()
}

/// Holds `profile` as its timeline and as a counter run.
pub fn session(profile: &[u8]) -> Vec<u8> {
    let text = base64::engine::general_purpose::STANDARD.encode(super::gzip(profile));
    let (timeline, analysis) = (
        format!("<timelinepdm><pdm>{text}</pdm></timelinepdm>"),
        format!("<analysispdm><pdm>{text}</pdm></analysispdm>"),
    );
    format!("<?xml version=\"1.0\"?>\n<session version=\"2\">{timeline}{analysis}</session>").into_bytes()
}

pub fn api_trace() -> Vec<u8> {
    let mut bytes = words(&[0, 0, 0, 0, 0, 40]);
    bytes.resize(284, 0);
    for (start, result, name) in [(1000, 0, "cuMemAlloc"), (3000, 700, "cuLaunchGrid")] {
        let mut record = [words(&[start, 0, start + 900, 0, 0, 0, 0, 0, 0, 9, result]), name.into()].concat();
        record.resize(84, 0);
        bytes.extend(record);
    }
    bytes
}

/// Two launches with a shape, a section, a rule's advice, and samples by instruction.
pub fn ncu_report() -> Vec<u8> {
    let metrics = [
        ("gpu__time_duration.sum", 125_150),
        ("launch__registers_per_thread", 200),
        ("device__attribute_compute_capability_major", 9),
        ("device__attribute_compute_capability_minor", 0),
        ("device__attribute_multiprocessor_count", 132),
        ("smsp__pcsamp_warps_issue_stalled_barrier", 40),
        ("inst_executed", 900),
    ];
    let value = |tag, value| field(tag, number(5, value));
    let metric = |(index, (_, amount)): (u64, (&str, u64))| {
        let instance = |address| field(3, [value(1, address), value(2, amount / 2)].concat());
        let instances = if index >= 5 { [instance(4096), instance(4112)].concat() } else { Vec::new() };
        field(13, [number(1, index), value(2, amount), instances].concat())
    };
    let sizes = |tag, x| field(tag, [number(1, x), number(2, 1), number(3, 1)].concat());
    let label = field(2, [field(1, metrics[0].0), field(2, "Time")].concat());
    let advice = field(1, [field(1, "See @section:Launch:the launch@."), number(2, 2)].concat());
    let launch = framed(
        &[
            field(5, "_Z5scalePf"),
            sizes(10, 8),
            sizes(11, 64),
            (0..).zip(metrics).flat_map(metric).collect(),
            field(17, [field(2, "Speed"), number(3, 1), field(4, label)].concat()),
            field(19, [field(2, "Few blocks"), field(3, field(1, advice))].concat()),
        ]
        .concat(),
    );
    let names = field(4, metrics.iter().flat_map(|metric| field(1, metric.0)).collect::<Vec<_>>());
    let header = framed(&[number(2, 2), names, number(5, 2 * launch.len() as u64)].concat());
    report(&[header, launch.clone(), launch])
}

pub fn core_dump() -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let dump = Dump { multiprocessors: 1, warps: 1, fault: Some((0, 0, 14)), global_bytes: 0 };
    std::fs::read(dump.write(folder.path())).unwrap()
}

/// Only its first words are ever read.
pub fn nsys_report() -> Vec<u8> {
    b"NVIDIA Tegra Profiler Report 1\n".to_vec()
}
