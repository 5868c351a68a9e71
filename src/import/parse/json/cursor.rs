//! Reads JSON values in place, with what profilers get wrong about JSON noted on the way.
//!
//! No result depends on where the text is cut off: what would need more text is [`Stop::Short`].

use super::repair::{Repair, Repairs};
use super::text::SUBSTITUTE;
use super::token::{Form, Member, Token};
use crate::base::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Broken,
    /// The text ended first.
    Short,
}

pub type Parsed<T> = Result<T, Stop>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// Takes every fault that leaves the structure clear.
    Strict,
    /// For one damaged record, with the text cut off before the next: a quote ends a string only if what follows fits.
    Guessing,
}

/// What holds a value, which says what may follow it.
#[derive(Clone, Copy, Debug)]
pub enum Within {
    /// The object at which the cursor began, with a test of which keys its format knows.
    Record(fn(&str) -> bool),
    Object,
    Array,
}

pub struct Cursor<'a> {
    text: &'a str,
    pub at: usize,
    pub repairs: Repairs,
    strictness: Strictness,
    depth: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, at: usize, strictness: Strictness) -> Self {
        Self { text, at, repairs: Repairs::default(), strictness, depth: 0 }
    }

    /// Moves to the next byte that is no white space, and returns it.
    #[inline(always)]
    pub fn peek(&mut self) -> Parsed<u8> {
        loop {
            match *self.text.as_bytes().get(self.at).ok_or(Stop::Short)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Parsed<()> {
        if self.peek()? != byte {
            return Err(Stop::Broken);
        }
        self.at += 1;
        Ok(())
    }

    /// A key and its colon.
    #[inline(always)]
    pub fn key(&mut self) -> Parsed<Token<'a>> {
        self.expect(b'"')?;
        let key = self.string()?;
        self.expect(b':')?;
        Ok(key)
    }

    /// Reads a list between `open` and `close`, calling `each` at the start of every element.
    #[inline(always)]
    pub fn list(&mut self, [open, close]: [u8; 2], mut each: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.expect(open)?;
        while self.peek()? != close {
            each(self)?;
            match self.peek()? {
                b',' => {
                    self.at += 1;
                    if self.peek()? == close {
                        self.repair_if_guessing(Repair::Comma)?;
                    }
                }
                byte if byte == close => {}
                b'"' => self.repair_if_guessing(Repair::Comma)?,
                _ => return Err(Stop::Broken),
            }
        }
        self.at += 1;
        Ok(())
    }

    /// Appends the members of an object.
    pub fn members(&mut self, members: &mut Vec<Member<'a>>) -> Parsed<()> {
        self.list(*b"{}", |cursor| {
            members.push((cursor.key()?, cursor.value(Within::Object)?));
            Ok(())
        })
    }

    pub fn items(&mut self, mut visit: impl FnMut(Token<'a>)) -> Parsed<()> {
        self.list(*b"[]", |cursor| cursor.value(Within::Array).map(&mut visit))
    }

    #[inline(always)]
    pub fn value(&mut self, within: Within) -> Parsed<Token<'a>> {
        match self.peek()? {
            b'"' => {
                self.at += 1;
                if self.strictness == Strictness::Strict { self.string() } else { self.guess_string(within) }
            }
            open @ (b'{' | b'[') => self.nested(open),
            _ => self.word(),
        }
    }

    fn repair_if_guessing(&mut self, repair: Repair) -> Parsed<()> {
        self.repairs.insert(repair);
        if self.strictness == Strictness::Guessing { Ok(()) } else { Err(Stop::Broken) }
    }

    fn nested(&mut self, open: u8) -> Parsed<Token<'a>> {
        let start = self.at;
        if self.depth == limits::JSON_DEPTH {
            return Err(Stop::Broken);
        }
        self.depth += 1;
        if open == b'[' {
            self.list(*b"[]", |cursor| cursor.value(Within::Array).map(drop))?;
        } else {
            self.list(*b"{}", |cursor| cursor.key().and_then(|_| cursor.value(Within::Object)).map(drop))?;
        }
        self.depth -= 1;
        Ok(Token { raw: &self.text[start..self.at], form: Form::Nested })
    }

    #[inline(always)]
    fn word(&mut self) -> Parsed<Token<'a>> {
        let rest = &self.text[self.at..];
        let digits = rest.bytes().position(|byte| !matches!(byte, b'0'..=b'9' | b'.')).ok_or(Stop::Short)?;
        if digits > 0 && ends_word(rest.as_bytes()[digits]) {
            self.at += digits;
            return Ok(Token { raw: &rest[..digits], form: Form::Word });
        }
        self.rare_word()
    }

    #[cold]
    fn rare_word(&mut self) -> Parsed<Token<'a>> {
        let rest = &self.text[self.at..];
        let raw = &rest[..rest.bytes().position(ends_word).ok_or(Stop::Short)?];
        self.at += raw.len();
        // C runtimes also write `-nan(ind)`, `1.#INF` and `1.#QNAN`.
        let is_nan = raw.trim_start_matches('-').starts_with("nan(") || raw.contains(".#");
        match (raw, raw.parse::<f64>()) {
            ("null", _) => return Ok(Token::default()),
            ("", _) if !rest.starts_with([',', '}']) => return Err(Stop::Broken),
            ("", _) => return self.repair_if_guessing(Repair::NotFinite).map(|()| Token::default()),
            ("true" | "false", _) => {}
            (_, Ok(number)) if number.is_finite() => {}
            (_, Err(_)) if !is_nan => self.repairs.insert(Repair::BareWord),
            _ => {
                self.repairs.insert(Repair::NotFinite);
                return Ok(Token::default());
            }
        }
        Ok(Token { raw, form: Form::Word })
    }

    /// The rest of a string whose opening quote has been read.
    #[inline(always)]
    fn string(&mut self) -> Parsed<Token<'a>> {
        let (start, bytes) = (self.at, self.text.as_bytes());
        let mut form = Form::Plain;
        loop {
            self.at += ordinary_run(&bytes[self.at..]).ok_or(Stop::Short)?;
            if bytes[self.at] == b'"' {
                self.at += 1;
                return Ok(Token { raw: &self.text[start..self.at - 1], form });
            }
            form = self.special(form);
        }
    }

    /// Skips a backslash with its escape, or a control character, and returns what the string's form becomes.
    #[cold]
    fn special(&mut self, form: Form) -> Form {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += 1;
        match rest {
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => self.at += 1,
            [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].into_iter().all(u8::is_ascii_hexdigit) => {}
            [b'\\', ..] => {
                self.repairs.insert(Repair::Backslash);
                return Form::Verbatim;
            }
            [SUBSTITUTE, ..] => self.repairs.insert(Repair::InvalidUtf8),
            _ => self.repairs.insert(Repair::ControlCharacter),
        }
        if form == Form::Verbatim { form } else { Form::Escaped }
    }

    #[cold]
    fn guess_string(&mut self, within: Within) -> Parsed<Token<'a>> {
        let (start, bytes) = (self.at, self.text.as_bytes());
        let mut quotes = memchr::memchr_iter(b'"', &bytes[start..]).map(|quote| start + quote);
        let end = quotes.find(|&quote| may_follow_value(&self.text[quote + 1..], within)).ok_or(Stop::Short)?;
        let mut form = Form::Plain;
        while self.at < end {
            self.at += ordinary_run(&bytes[self.at..]).ok_or(Stop::Short)?;
            if bytes[self.at] != b'"' {
                form = self.special(form);
            } else if self.at < end {
                self.repairs.insert(Repair::BareQuote);
                self.at += 1;
            }
        }
        // The closing quote was taken for an escaped one: the text ends in a backslash.
        if self.at > end {
            self.repairs.insert(Repair::Backslash);
            form = Form::Verbatim;
        }
        self.at = end + 1;
        Ok(Token { raw: &self.text[start..end], form })
    }
}

fn ends_word(byte: u8) -> bool {
    matches!(byte, b',' | b'}' | b']' | b' ' | b'\n' | b'\r' | b'\t' | b'"' | b':' | b'{' | b'[')
}

/// The position of the first quote, backslash or control character, found eight bytes at a time.
#[inline(always)]
fn ordinary_run(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    // The lowest byte of `word` that is less than `bound` gets its high bit set, and none below it does.
    let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word & (ONES << 7);
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let found = equal(word, b'"') | equal(word, b'\\') | below(word, b' ');
        if found != 0 {
            return Some(index * 8 + found.trailing_zeros() as usize / 8);
        }
    }
    Some(words.len() * 8 + tail.iter().position(|&byte| matches!(byte, b'"' | b'\\' | ..b' '))?)
}

/// Whether `rest` is what would follow the end of a value.
fn may_follow_value(rest: &str, within: Within) -> bool {
    fn after(text: &str, mark: char) -> Option<&str> {
        text.trim_ascii_start().strip_prefix(mark).map(str::trim_ascii_start)
    }
    let next = after(rest, ',').unwrap_or(rest);
    match (within, after(next, '}')) {
        (Within::Array, _) => match after(next, ']') {
            Some(beyond) => beyond.starts_with([',', ']', '}']),
            None => next.len() < rest.len() && next.starts_with(|first: char| !first.is_alphabetic()),
        },
        (Within::Object, Some(beyond)) => beyond.starts_with([',', ']', '}']),
        (Within::Record(_), Some(beyond)) => {
            let beyond = after(beyond, ',').unwrap_or(beyond);
            beyond.is_empty() || beyond.starts_with(']')
        }
        (Within::Object, None) => next.len() < rest.len() && leading_key(next).is_some(),
        (Within::Record(is_known_key), None) => leading_key(next).is_some_and(is_known_key),
    }
}

/// The short, plain key with which `text` starts.
pub fn leading_key(text: &str) -> Option<&str> {
    let text = text.trim_ascii_start().strip_prefix('"')?;
    let length = text.bytes().take(80).position(|byte| byte == b'"')?;
    text[length + 1..].trim_ascii_start().starts_with(':').then(|| &text[..length])
}
