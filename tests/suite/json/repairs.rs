//! Each fault that profilers write: what comes of it, and what the user is told.

use std::io::Write;

use warpglass::model::{Trace, Value};

use super::{events, file, named, read, warning};
use crate::support::try_load;

const BEFORE: &str = r#"{"traceEvents": [{"ph":"X","name":"first","pid":1,"tid":1,"ts":100,"dur":1},"#;
const AFTER: &str = r#",{"ph":"X","name":"last","pid":1,"tid":1,"ts":200,"dur":1}]}"#;

/// Reads `middle` between two sound events, which must both survive, and checks the one warning about it.
fn between(middle: impl AsRef<[u8]>, words: &str) -> Trace {
    let trace = read([BEFORE.as_bytes(), middle.as_ref(), AFTER.as_bytes()].concat());
    let all = events(&trace);
    assert_eq!([all[0], all[all.len() - 1]], [("first", 0, 1000), ("last", 100_000, 1000)]);
    assert_eq!(warning(&trace, words), (1, BEFORE.len() as u64));
    assert_eq!(trace.diagnostics.len(), 1, "{:?}", trace.diagnostics);
    trace
}

#[test]
fn names_that_were_not_escaped_come_back_as_they_were() {
    let cases = [
        (r#"load("a", "b")"#, "quotation mark"),
        (r#"{"mode": "fast", "tile": "16"}(7)"#, "quotation mark"),
        (r#"a"}b"#, "quotation mark"),
        (r"C:\new\models\x", "backslash"),
        (r"C:\temp\", "backslash"),
        ("two\nlines\t", "control character"),
    ];
    for (name, words) in cases {
        let trace = between(format!(r#"{{"ph":"X","name":"{name}","pid":1,"tid":1,"ts":150,"dur":2}}"#), words);
        assert_eq!(events(&trace)[1], (name, 50_000, 2000));
    }
    let trace = between(b"{\"ph\":\"X\",\"name\":\"a\xffb\xc3\",\"ts\":150,\"dur\":2}", "not UTF-8");
    assert_eq!(events(&trace)[1].0, "a\u{fffd}b\u{fffd}");
}

#[test]
fn utf_16_is_read_after_its_byte_order_mark() {
    let text = format!("\u{feff}{BEFORE}{}{AFTER}", r#"{"ph":"X","name":"5 µs 🚀","ts":150,"dur":2}"#);
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let trace = read(text.encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>());
        assert_eq!(events(&trace), [("first", 0, 1000), ("5 µs 🚀", 50_000, 2000), ("last", 100_000, 1000)]);
    }
}

#[test]
fn invalid_bytes_do_not_move_the_offsets_of_later_faults() {
    let start = [BEFORE.as_bytes(), b"{\"ph\":\"X\",\"name\":\"\xff\xe2\x82\",\"ts\":150,\"dur\":2},"].concat();
    let trace = read([&start, br#"{"ph":"X","name":"x","ts":"160","dur":2}"#.as_slice(), AFTER.as_bytes()].concat());
    assert_eq!(warning(&trace, "written as a text"), (1, start.len() as u64));
}

#[test]
fn a_bad_argument_costs_nothing_else() {
    let cases = [
        ("inf", "inf, nan", None),
        ("-nan(ind)", "inf, nan", None),
        ("", "inf, nan", None),
        ("ncclFloat32", "without quotation marks", Some(Value::Text("ncclFloat32"))),
        (r#""say "hi"""#, "quotation mark", Some(Value::Text(r#"say "hi""#))),
        (r#"["a"b", ""]"#, "quotation mark", Some(Value::Text(r#"["a"b", ""]"#))),
        ("[1,]", "comma", Some(Value::Text("[1,]"))),
    ];
    for (written, words, wanted) in cases {
        let trace =
            between(format!(r#"{{"ph":"X","name":"x","ts":150,"dur":2,"args":{{"bad":{written},"good":7}}}}"#), words);
        let event = named(&trace, "x");
        assert_eq!((trace.field(event, "bad"), trace.field(event, "good")), (wanted, Some(Value::Int(7))));
    }
}

#[test]
fn an_event_that_cannot_be_used_is_reported_apart() {
    let deep = format!(r#"{{"ph":"X","ts":150,"dur":1,"args":{}"#, "[".repeat(100_000));
    let cases = [
        (r#"{"ph":"X","name":"x","ts":150,"dur":-2}"#, "ends before it starts"),
        (r#"{"ph":"X","name":"x","ts":1e300,"dur":2}"#, "no usable time"),
        (r#"{"ph":"X","name":"x","dur":2}"#, "no usable time"),
        (r#"{"ph":"X","name":"x","ts":150,"dur":1700000000000000}"#, "far outside"),
        (r#"{"ph":"X","name":"x","ts":1700000000000000,"dur":2}"#, "far outside"),
        (r#"{"ph":"E","pid":1,"tid":1,"ts":150}"#, "never began"),
        (r#"{"ph":"X","name":"x","ts":150,"dur":2"#, "beyond repair"),
        (r#"{"ph":"X","name":"x"#, "beyond repair"),
        (r#""ph":"X","name":"x","ts":150,"dur":2}"#, "beyond repair"),
        ("\0\0\0\0", "beyond repair"),
        (&deep, "beyond repair"),
        (r#"{"name":"x"}"#, "no phase"),
        (r#"{"ph":"P","ts":150}"#, "skipped"),
    ];
    for (written, words) in cases {
        assert_eq!(between(written, words).len(), 2, "{written}");
    }
}

#[test]
fn zero_is_a_time_only_near_the_others() {
    let count =
        |later: &str| read(format!(r#"[{{"ph":"i","ts":0}},{{"ph":"i","ts":0}},{{"ph":"i","ts":{later}}}]"#)).len();
    assert_eq!([count("5000000"), count("7341320606372.151"), count("1700000000000000")], [3, 1, 1]);
}

#[test]
fn numbers_in_quotes_and_a_byte_order_mark_are_read() {
    assert_eq!(
        events(&between(r#"{"ph":"X","name":"x","ts":"150.5","dur":"2"}"#, "written as a text"))[1],
        ("x", 50_500, 2000)
    );
    let trace = read(format!("\u{feff}{BEFORE}{{}}{AFTER}"));
    assert_eq!((trace.len(), warning(&trace, "byte order mark"), trace.diagnostics.len()), (2, (1, 0), 1));
}

#[test]
fn a_file_cut_anywhere_gives_its_whole_events_and_says_so() {
    let whole = format!(r#"{BEFORE}{{"ph":"X","name":"x","ts":150,"dur":25,"args":{{"a":[1,"b"]}}}}{AFTER}"#);
    let ends = [whole.len() - AFTER.len(), whole.len() - 2];
    for length in BEFORE.len() - 1..whole.len() {
        let trace = read(&whole[..length]);
        assert_eq!(trace.len(), 1 + ends.iter().filter(|&&end| end <= length).count(), "{length}");
        assert_eq!((warning(&trace, "ends early").0, trace.diagnostics.len()), (1, 1), "{length}");
    }
    let refusal = try_load(&[file(&whole[..30]).path()]).unwrap_err().to_string();
    assert!(refusal.contains("holds no whole event"), "{refusal}");
}

#[test]
fn a_cut_gzip_stream_gives_what_came_before() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    write!(packed, "{BEFORE}{{}}{AFTER}").unwrap();
    let packed = packed.finish().unwrap();
    let trace = read(&packed[..packed.len() - 30]);
    assert_eq!((events(&trace), warning(&trace, "compressed data").0), (vec![("first", 0, 1000)], 1));
}

#[test]
fn ends_find_their_beginnings_in_any_order_and_among_strays() {
    let edge = |phase, name, time| format!(r#"{{"ph":"{phase}","name":"{name}","pid":1,"tid":1,"ts":{time}}}"#);
    let list = |edges: &[String]| read(format!("[{}]", edges.join(",")));
    let shuffled = list(&[edge("E", "", 9), edge("B", "inner", 2), edge("B", "outer", 1), edge("E", "", 5)]);
    assert_eq!(events(&shuffled), [("outer", 0, 8000), ("inner", 1000, 3000)]);
    assert_eq!(warning(&shuffled, "out of time order").0, 2);
    let stray = list(&[edge("B", "a", 1), edge("E", "gone", 2), edge("E", "a", 5)]);
    assert_eq!((events(&stray), warning(&stray, "never began").0), (vec![("a", 0, 4000)], 1));
    let open = list(&[edge("B", "main", 1), edge("B", "a", 2), edge("E", "a", 7)]);
    assert_eq!((events(&open)[0], warning(&open, "never ends")), (("main", 0, 6000), (1, 1)));
}

#[test]
fn joined_files_and_an_event_a_line_are_read() {
    let document = format!("{BEFORE}{{}}{AFTER}\n");
    assert_eq!(read(document.repeat(2)).len(), 4);
    assert_eq!(read("{\"ph\":\"i\",\"ts\":1}\n".repeat(3)).len(), 3);
}

#[test]
fn other_json_is_no_trace() {
    for text in [r#"{"name": "ph", "version": 1}"#, "[1, 2]", r#"{"schemaVersion": 2, "layers": []}"#] {
        assert!(try_load(&[file(text).path()]).is_err(), "{text}");
    }
}
