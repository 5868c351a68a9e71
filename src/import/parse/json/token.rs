//! A JSON value as a piece of the file's text. It is decoded only when asked for.

use std::borrow::Cow;
use std::str::Chars;

use super::cursor::{Cursor, Strictness};
use super::text::SUBSTITUTE;

/// A whole word wide: copying the padding of a narrower one stalls the parser.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(usize)]
pub enum Form {
    /// Not there, `null`, `inf` or `nan`.
    #[default]
    Missing,
    /// A string that is its own text.
    Plain,
    /// A string with escapes.
    Escaped,
    /// A string whose writer escaped nothing, so that `C:\new\x` holds no line feed.
    Verbatim,
    /// A number, `true`, `false` or a bare word.
    Word,
    /// An array or an object, with its brackets.
    Nested,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Token<'a> {
    /// Of a string, what is between the quotes.
    pub raw: &'a str,
    pub form: Form,
}

/// A key and its value.
pub type Member<'a> = (Token<'a>, Token<'a>);

impl<'a> Token<'a> {
    pub fn is_missing(self) -> bool {
        self.form == Form::Missing
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_missing() { other } else { self }
    }

    pub fn text(self) -> Cow<'a, str> {
        match self.form {
            Form::Escaped => Cow::Owned(unescape(self.raw)),
            Form::Verbatim => Cow::Owned(self.raw.replace(char::from(SUBSTITUTE), "\u{fffd}")),
            Form::Missing | Form::Plain | Form::Word | Form::Nested => Cow::Borrowed(self.raw),
        }
    }

    /// The number, also if it is written as a string, or as `7.0` by a script that saved the file again.
    pub fn number<T: std::str::FromStr>(self) -> Option<T> {
        self.raw.parse().ok().or_else(|| self.raw.strip_suffix(".0")?.parse().ok())
    }

    pub fn finite(self) -> Option<f64> {
        self.number().filter(|number: &f64| number.is_finite())
    }

    /// The members of an object; none for anything else.
    pub fn members(self) -> Vec<Member<'a>> {
        let mut members = Vec::new();
        if self.form == Form::Nested {
            let _ = Cursor::new(self.raw, 0, Strictness::Strict).members(&mut members);
        }
        members
    }

    /// Visits the items of an array; nothing for anything else.
    pub fn each_item(self, visit: impl FnMut(Self)) {
        if self.form == Form::Nested {
            let _ = Cursor::new(self.raw, 0, Strictness::Strict).items(visit);
        }
    }
}

/// The value of the member called `key`.
pub fn find<'a>(members: &[Member<'a>], key: &str) -> Token<'a> {
    members.iter().find(|member| member.0.raw == key).map(|member| member.1).unwrap_or_default()
}

fn unescape(raw: &str) -> String {
    let mut text = String::with_capacity(raw.len());
    let mut letters = raw.chars();
    while let Some(letter) = letters.next() {
        text.push(match letter {
            '\\' => match letters.next() {
                Some('n') => '\n',
                Some('t') => '\t',
                Some('r') => '\r',
                Some('b') => '\u{8}',
                Some('f') => '\u{c}',
                Some('u') => code_point(&mut letters).unwrap_or(char::REPLACEMENT_CHARACTER),
                other => other.unwrap_or('\\'),
            },
            _ if letter == char::from(SUBSTITUTE) => char::REPLACEMENT_CHARACTER,
            _ => letter,
        });
    }
    text
}

/// What follows `\u`: one UTF-16 unit, or the two of a surrogate pair.
fn code_point(letters: &mut Chars<'_>) -> Option<char> {
    let unit = |text: &str| u16::from_str_radix(text.get(..4)?, 16).ok();
    let first = unit(letters.as_str())?;
    letters.nth(3);
    char::from_u32(first.into()).or_else(|| {
        let second = unit(letters.as_str().strip_prefix("\\u")?)?;
        let pair = char::decode_utf16([first, second]).next()?.ok()?;
        letters.nth(5);
        Some(pair)
    })
}
