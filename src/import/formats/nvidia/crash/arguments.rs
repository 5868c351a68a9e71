//! A kernel's arguments: their bytes from the dump, their places from the module, their types from the kernel's name.

use std::ops::Range;

use super::sections::Fields;
use crate::model::crash::Argument;

const WORD: usize = 8;
/// The most bytes that CUDA passes to a kernel.
const MAX_BYTES: usize = 32 * 1024;
const WORDS_SHOWN: usize = 8;

/// `layout` is the kernel's `.nv.info` section, and `names` are there only in a debug build.
pub fn describe(bytes: &[u8], layout: &[u8], signature: &str, names: &[String]) -> Vec<Argument> {
    let places = places(layout);
    if places.is_empty() || places.iter().any(|place| place.end > bytes.len()) {
        let words = bytes.chunks(WORD).take(MAX_BYTES / WORD).enumerate();
        return words
            .map(|(at, word)| Argument { label: format!("Byte {}", at * WORD), value: value("", word) })
            .collect();
    }
    let types = Some(parameter_types(signature)).filter(|types| types.len() == places.len()).unwrap_or_default();
    let names = if names.len() == places.len() { names } else { &[] };
    let argument = |(index, place): (usize, Range<usize>)| {
        let (kind, name) = (types.get(index).copied().unwrap_or_default(), names.get(index));
        let label = match (kind, name) {
            (_, Some(name)) => format!("{kind} {name}").trim().to_owned(),
            ("", None) => format!("Argument {}", index + 1),
            (_, None) => kind.to_owned(),
        };
        Argument { label, value: value(kind, bytes.get(place).unwrap_or_default()) }
    };
    places.into_iter().enumerate().map(argument).collect()
}

/// The section is a list of attributes: a format, an id and a u16, which in format 4 is the length of what follows.
/// A parameter's has its position as a u16 at 4, its offset as a u16 at 6, and its size in the top 14 bits of the u32 at 8.
fn places(mut layout: &[u8]) -> Vec<Range<usize>> {
    const PARAMETER: u8 = 0x17;
    let mut places = Vec::new();
    while let Some((&[format, id, low, high], rest)) = layout.split_first_chunk() {
        let length = if format == 4 { u16::from_le_bytes([low, high]).into() } else { 0 };
        let Some((body, rest)) = rest.split_at_checked(length) else { break };
        if id == PARAMETER && length >= 12 {
            let (body, offset) = (Fields(body), usize::from(Fields(body).u16(6)));
            places.push((body.u16(4), offset..offset + (body.u32(8) >> 18) as usize));
        }
        layout = rest;
    }
    places.sort_by_key(|place| place.0);
    places.into_iter().map(|place| place.1).collect()
}

/// The types in the last parentheses of a demangled name.
fn parameter_types(signature: &str) -> Vec<&str> {
    let Some(inside) = signature.strip_suffix(')') else { return Vec::new() };
    let (mut types, mut depth, mut end) = (Vec::new(), 0, inside.len());
    for (at, letter) in inside.char_indices().rev() {
        match letter {
            ',' | '(' if depth == 0 => {
                types.push(inside[at + 1..end].trim());
                end = at;
                if letter == '(' {
                    break;
                }
            }
            ')' | '>' | ']' | '}' => depth += 1,
            '(' | '<' | '[' | '{' => depth -= 1,
            _ => {}
        }
    }
    types.reverse();
    types
}

fn value(kind: &str, bytes: &[u8]) -> String {
    let bits = |bytes: &[u8]| bytes.iter().rev().fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
    match (kind, bytes.len()) {
        ("float", 4) => f32::from_bits(bits(bytes) as u32).to_string(),
        ("double", 8) => f64::from_bits(bits(bytes)).to_string(),
        ("bool", 1) => (bits(bytes) != 0).to_string(),
        ("char" | "signed char" | "short" | "int" | "long" | "long long", length @ 1..=WORD) => {
            let unused = 8 * (WORD - length);
            ((bits(bytes) << unused).cast_signed() >> unused).to_string()
        }
        (_, ..=WORD) if kind.starts_with("unsigned") && !kind.contains('*') => bits(bytes).to_string(),
        (_, ..=WORD) => format!("{:#x}", bits(bytes)),
        (_, length) => {
            let words: Vec<String> =
                bytes.chunks(WORD).take(WORDS_SHOWN).map(|it| format!("{:#x}", bits(it))).collect();
            let more = if length > WORD * WORDS_SHOWN { format!(", … {length} bytes") } else { String::new() };
            format!("{{{}{more}}}", words.join(", "))
        }
    }
}
