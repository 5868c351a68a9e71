//! C++ kernel names, shortened to what tells them apart.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

/// A name up to this long keeps all its template arguments.
const COMFORTABLE_LENGTH: usize = 44;

/// A demangled name without return type, namespaces, casts and parameters: `stencil<float, 1>`.
pub fn plain_name(full: &str) -> String {
    let full = full.replace("(anonymous namespace)::", "").replace("<unnamed>::", "");
    let mut plain = String::new();
    let mut depth = 0usize;
    let mut rest = full.strip_prefix("void ").unwrap_or(&full);
    while let Some(next) = rest.chars().next() {
        let mut taken = next.len_utf8();
        match next {
            ':' if rest.starts_with("::") && plain.ends_with(is_word) => {
                plain.truncate(plain.trim_end_matches(is_word).len());
                taken = 2;
            }
            '(' if depth == 0 && plain.ends_with(|last| is_word(last) || last == '>') => break,
            '(' if let Some(length) = cast_length(rest) => taken = length,
            ' ' if rest.starts_with(" >") => {}
            // A return type such as `enable_if<true, void>::type`.
            ' ' if depth == 0 && plain.ends_with(">::type") => plain.clear(),
            _ => {
                depth = (depth + usize::from(next == '<')).saturating_sub(usize::from(next == '>'));
                plain.push(next);
            }
        }
        rest = &rest[taken..];
    }
    if plain.is_empty() { full } else { plain }
}

/// The length of the `(int)` in `(int)4`.
fn cast_length(text: &str) -> Option<usize> {
    let length = text.bytes().take(80).position(|byte| byte == b')')? + 1;
    text[length..].starts_with(|next: char| next.is_ascii_digit() || next == '-').then_some(length)
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// A short form of each of these distinct names. No two are equal.
pub fn shorten(full_names: &[&str]) -> Vec<String> {
    let plain: Vec<String> = full_names.iter().map(|name| plain_name(name)).collect();
    let mut templates: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, name) in plain.iter().enumerate() {
        templates.entry(name.split('<').next().unwrap_or(name)).or_default().push(index);
    }
    let mut short = plain.clone();
    for (template, members) in templates {
        let words: Vec<Vec<&str>> = members.iter().map(|&index| words_of(&plain[index][template.len()..])).collect();
        let mut uses: HashMap<&str, usize> = HashMap::default();
        for word in words.iter().flatten() {
            *uses.entry(word).or_default() += 1;
        }
        for (&index, words) in members.iter().zip(&words) {
            if plain[index].len() > COMFORTABLE_LENGTH && !words.is_empty() {
                // The rarest word says most; of equals, the longest.
                let telling = words.iter().filter(|word| uses[*word] < members.len());
                short[index] = match telling.min_by_key(|word| (word.len() < 6, uses[*word], usize::MAX - word.len())) {
                    Some(word) => format!("{template}<…{word}…>"),
                    None => format!("{template}<…>"),
                };
            }
        }
    }
    lengthen_equals(&mut short, &plain);
    lengthen_equals(&mut short, full_names);
    short
}

fn words_of(arguments: &str) -> Vec<&str> {
    let mut seen = HashSet::default();
    arguments.split(|letter| !is_word(letter)).filter(|word| !word.is_empty() && seen.insert(*word)).collect()
}

fn lengthen_equals(short: &mut [String], longer: &[impl AsRef<str>]) {
    let mut uses: HashMap<String, usize> = HashMap::default();
    for name in short.iter() {
        *uses.entry(name.clone()).or_default() += 1;
    }
    for (name, longer) in short.iter_mut().zip(longer).filter(|(name, _)| uses[*name] > 1) {
        longer.as_ref().clone_into(name);
    }
}
