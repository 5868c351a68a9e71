//! Names from a trace stay text: never an escape sequence in a terminal, a formula in a spreadsheet or markup on a
//! page.

use std::borrow::Cow;
use std::io::{self, Write};

/// A terminal obeys control characters, and the marks that turn the direction of the text reorder its line.
fn is_active(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line, with what a terminal would obey spelt out as `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return Cow::Borrowed(text);
    }
    let spell = |letter: char| if is_active(letter) { letter.escape_default().to_string() } else { letter.into() };
    Cow::Owned(text.chars().map(spell).collect())
}

/// Like [`printable`], but the lines stay lines.
pub fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

/// A cell that a spreadsheet would take for a formula gets a `'` in front.
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula && !text.parse().is_ok_and(f64::is_finite) {
        return Cow::Owned(format!("'{}", printable(text)));
    }
    printable(text)
}

/// Plain lines, which may be pasted into a terminal, or into a spreadsheet where each is a cell.
pub fn clipboard_text(text: &str) -> String {
    // Pasted text loses the quotes around a cell.
    let line = |line: &str| match spreadsheet_text(line.trim_start_matches('"')) {
        bare if bare.starts_with('\'') && !line.starts_with('\'') => format!("'{}", printable(line)),
        _ => printable(line).into_owned(),
    };
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

pub fn markdown_text(text: &str) -> String {
    let mut out = String::new();
    for letter in printable(text).chars() {
        match letter {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '$' => out.extend(['\\', letter]),
            // Between letters an underscore is no emphasis, and most names have some.
            '_' if !out.ends_with(char::is_alphanumeric) => out.push_str("\\_"),
            '#' if out.trim().is_empty() => out.push_str("\\#"),
            // Code hosts link addresses and notify people even through backslashes. A word joiner shows as nothing.
            '@' => out.push_str("@&#8288;"),
            '/' if out.ends_with(':') => out.push_str("&#8288;/"),
            '.' if out.ends_with("www") => out.push_str("&#8288;."),
            _ => out.push(letter),
        }
    }
    out
}

/// Escapes text for an element's content or an attribute in double quotes.
pub fn html_text(text: &str) -> String {
    let entities = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;")];
    entities.iter().fold(printable(text).into_owned(), |text, (letter, entity)| text.replace(letter, entity))
}

/// Passes JSON on with `\u` escapes for the characters that JSON allows in a string but a terminal obeys. Each write
/// must hold whole characters, as those of `serde_json` do.
pub struct PrintableJson<W>(pub W);

impl<W: Write> Write for PrintableJson<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|&byte| byte < 0x7f) {
            return self.0.write(bytes);
        }
        for letter in String::from_utf8_lossy(bytes).chars() {
            if letter > ' ' && is_active(letter) {
                write!(self.0, "\\u{:04x}", u32::from(letter))?;
            } else {
                write!(self.0, "{letter}")?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
