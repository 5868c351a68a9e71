//! The layer that all text importers share.

use warpglass::base::{Nanos, Progress};
use warpglass::import::parse::delimited::{self, Notation, NumberError, Table};
use warpglass::model::{Builder, SourceId};

const HEADER: &[&str] = &["Kernel Name|Method", "Time"];

/// Each row's name and its time, read as microseconds.
fn times(bytes: &[u8]) -> Result<Vec<(String, i64)>, String> {
    let text = delimited::decode(bytes);
    let table = Table::require(&text, HEADER).map_err(|cause| cause.to_string())?;
    let (name, time) = (table.column(HEADER[0]), table.column(HEADER[1]));
    let mut rows = Vec::new();
    let read = table.read(&Progress::default(), &mut Builder::new(SourceId(0)), |row, _| {
        rows.push((row.text(name).to_owned(), row.time(time, 3)?.unwrap().0));
        Ok(())
    });
    read.map(|()| rows).map_err(|cause| cause.to_string())
}

#[test]
fn saved_forms_read_like_the_clean_file() {
    let clean = "Method,Time\n\"f(a, b)\",1234.5\ng,2.125\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        clean,
        "\u{feff}Method,Time\r\n\"f(a, b)\",1234.5\r\ng,2.125",
        "Method,Time\r\"f(a, b)\",1234.5\rg,2.125\r",
        "sep=;\nA \"title\n\nTIME ;kernel_name;\n1.234,5;f(a, b);\n;;\n2,125;g;\n",
        "```csv\nMethod\tTime\nf(a, b)\t1\u{a0}234,5\ng\t2,125\n```\n",
        "Time, Method\n\"1,234.5\", \"f(a, b)\"\n\"stray output\nTime, Method\n2.125e0, g\n==PROF== done, bye\n",
        "Method,Time\n\"f(a, b)\",\"1234,5\"\ng,\"2,125\"\nTotal,1\n",
    ];
    for form in forms.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        let expected = vec![("f(a, b)".to_owned(), 1_234_500), ("g".to_owned(), 2_125)];
        assert_eq!(times(form), Ok(expected), "{}", String::from_utf8_lossy(form));
    }
}

#[test]
fn what_cannot_be_read_names_its_line_and_cause() {
    for (text, message) in [
        ("Method;Time\nf;1.234\n", "line 2: \"1.234\" in the column Time is ambiguous"),
        ("x\nMethod,Time\nf,1,5\n", "line 3: the row has 3 cells but the header 2"),
        ("Method,Time\nf,about 5\n", "line 2: \"about 5\" in the column Time is not a number"),
        ("Method,Time\nf,7.40454E+13\n", "line 2: \"7.40454E+13\" in the column Time has lost digits"),
        ("Method,Calls\nf,1\n", "no line names the columns Kernel Name, Time"),
    ] {
        let error = times(text.as_bytes()).unwrap_err();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn numbers_are_exact_and_missing_is_not_zero() {
    let unknown = Notation::Unknown;
    for (text, value) in [("1.180", 1180), ("12.0", 12), ("10,776,576", 10_776_576), ("0x1f", 31), ("1.2e3", 1200)] {
        assert_eq!(unknown.integer(text), Ok(Some(value)), "{text}");
    }
    assert_eq!(unknown.integer("12.000"), Err(NumberError::Ambiguous));
    assert_eq!(unknown.integer("1.5"), Err(NumberError::NotACount));
    assert_eq!(unknown.number("0,125"), Ok(Some(0.125)));
    assert_eq!(unknown.number("<not supported>"), Ok(None));
    assert_eq!(unknown.number("1,23,4"), Err(NumberError::NotANumber));
    assert_eq!(unknown.time("1.700.000.000.123.456.789", 0), Ok(Some(Nanos(1_700_000_000_123_456_789))));
}

#[test]
fn comments_lose_a_spreadsheets_padding() {
    let found: Vec<&str> = delimited::comments("\"# Device a, b\",,,\nMethod,Time\n#Version=2;;\n").collect();
    assert_eq!(found, ["Device a, b", "Version=2"]);
}
