//! Numbers as locales spell them: `1,234.5`, `1.234,5`, `1 234,5`, `1'234.5`.
//!
//! Most spellings have one reading. Only a lone mark before three digits (`1.234`) has two; the other numbers of
//! the column or file then decide, and if they do not, reading fails.

use std::borrow::Cow;

use crate::base::Nanos;

/// What profilers write where they have no value.
const MISSING: [&str; 11] =
    ["", "-", "na", "n/a", "null", "nan", "-nan", "inf", "-inf", "<not supported>", "<not counted>"];
/// Spreadsheets show numbers of twelve digits and more with an exponent, and save only the digits that they show.
const SPREADSHEET_EXPONENT: usize = 11;

/// Which mark is the decimal one. It is consulted only for numbers such as `1.234`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Point,
    Comma,
    Unknown,
}

/// Messages continue a sentence that starts with the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("is not a number")]
    NotANumber,
    #[error("is not a whole number of zero or more")]
    NotACount,
    #[error("has no unit")]
    NoUnit,
    #[error("is too large")]
    TooLarge,
    #[error(
        "is ambiguous: nothing in the file tells whether its mark is a decimal mark or groups thousands. \
         Save the file without digit groups and with commas between cells"
    )]
    Ambiguous,
    #[error("has lost digits, as happens when a spreadsheet saves a long number. Open the profiler's own file")]
    Rounded,
}

/// `None` where the text says that there is no value: empty, `-`, `N/A`, `NULL`, `nan`, `<not supported>`.
type Reading<T> = Result<Option<T>, NumberError>;

impl Notation {
    pub fn number(self, text: &str) -> Reading<f64> {
        let Some(plain) = self.plain(text)? else { return Ok(None) };
        let value: f64 = plain.parse().map_err(|_| NumberError::NotANumber)?;
        if value.is_finite() { Ok(Some(value)) } else { Err(NumberError::TooLarge) }
    }

    /// A count or an id, exactly: `12`, `12.0`, `1,200`, `1.2e3` or `0x4b0`.
    pub fn integer(self, text: &str) -> Reading<u64> {
        if let Ok(value) = text.parse() {
            return Ok(Some(value));
        }
        if let Some(digits) = text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            return u64::from_str_radix(digits, 16).map(Some).map_err(|_| NumberError::NotANumber);
        }
        // A count has no fraction, so the mark in `1.234` can only group its digits.
        let notation = match Mark::of(text) {
            Some(Mark::Either(mark)) if !text.ends_with("000") => Self::with_decimal(mark).other(),
            _ => self,
        };
        let Some(plain) = notation.plain(text)? else { return Ok(None) };
        if !plain.parse::<f64>().is_ok_and(|value| value >= 0.0 && value.fract() == 0.0) {
            return Err(NumberError::NotACount);
        }
        Ok(Some(exact(&plain, 0)?.0.unsigned_abs()))
    }

    /// A time in units of `10^unit_exponent` ns (3 for microseconds), exact to the nanosecond.
    pub fn time(self, text: &str, unit_exponent: i32) -> Reading<Nanos> {
        self.plain(text)?.map(|plain| exact(&plain, unit_exponent)).transpose()
    }

    /// The number with a decimal point and no digit groups.
    fn plain(self, text: &str) -> Reading<Cow<'_, str>> {
        let text = text.trim();
        let Some(mark) = Mark::of(text) else {
            let is_missing = MISSING.iter().any(|word| word.eq_ignore_ascii_case(text));
            return if is_missing { Ok(None) } else { Err(NumberError::NotANumber) };
        };
        let notation = match mark {
            Mark::None => Self::Point,
            Mark::Shows(notation) => notation,
            Mark::Either(_) => self,
        };
        let decimal = match notation {
            Self::Point => '.',
            Self::Comma => ',',
            Self::Unknown => return Err(NumberError::Ambiguous),
        };
        let is_kept = |letter: char| letter == decimal || !is_mark(letter);
        Ok(Some(if decimal == '.' && text.chars().all(is_kept) {
            Cow::Borrowed(text)
        } else {
            let kept = text.chars().filter(|&letter| is_kept(letter));
            kept.map(|letter| if letter == decimal { '.' } else { letter }).collect()
        }))
    }

    fn with_decimal(mark: char) -> Self {
        if mark == ',' { Self::Comma } else { Self::Point }
    }

    fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
            Self::Unknown => Self::Unknown,
        }
    }
}

fn exact(plain: &str, unit_exponent: i32) -> Result<Nanos, NumberError> {
    if let Some((mantissa, exponent)) = plain.split_once(['e', 'E'])
        && let Ok(exponent) = exponent.parse::<usize>()
        && exponent >= SPREADSHEET_EXPONENT
        && mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len()) < exponent
    {
        return Err(NumberError::Rounded);
    }
    Nanos::from_decimal(plain.as_bytes(), unit_exponent).ok_or(NumberError::TooLarge)
}

/// How many cells show each notation. Cells that are no numbers, or fit both, do not vote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Votes {
    pub point: u64,
    pub comma: u64,
}

impl Votes {
    pub fn add(&mut self, cell: &str) {
        match Mark::of(cell) {
            Some(Mark::Shows(Notation::Point)) => self.point += 1,
            // A host's address can look like a number with points between its thousands.
            Some(Mark::Shows(Notation::Comma)) if cell.parse::<std::net::Ipv4Addr>().is_err() => self.comma += 1,
            _ => {}
        }
    }

    /// The notation that all votes agree on, if there are any.
    pub fn notation(self) -> Notation {
        match (self.point, self.comma) {
            (1.., 0) => Notation::Point,
            (0, 1..) => Notation::Comma,
            _ => Notation::Unknown,
        }
    }
}

/// What a number's points and commas say about its notation.
#[derive(Clone, Copy)]
enum Mark {
    None,
    Shows(Notation),
    /// This mark could be a decimal mark or group digits.
    Either(char),
}

impl Mark {
    /// `None` if `text` is no number in any notation.
    fn of(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (digits, exponent) = unsigned.split_once(['e', 'E']).map_or((unsigned, None), |(a, b)| (a, Some(b)));
        if exponent.is_some_and(|exponent| exponent.parse::<i16>().is_err()) {
            return None;
        }
        let mark = match (fits(digits, '.'), fits(digits, ',')) {
            (false, false) => return None,
            (true, false) => Mark::Shows(Notation::Point),
            (false, true) => Mark::Shows(Notation::Comma),
            (true, true) => match digits.chars().find(|letter| matches!(letter, '.' | ',')) {
                None => Mark::None,
                Some(mark) if exponent.is_some() => Mark::Shows(Notation::with_decimal(mark)),
                Some(mark) => Mark::Either(mark),
            },
        };
        Some(mark)
    }
}

/// Whether `digits` is a number if `decimal` is its decimal mark.
fn fits(digits: &str, decimal: char) -> bool {
    let all_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    if !all_digits(fraction) {
        return false;
    }
    let Some(mark) = whole.chars().find(|letter| !letter.is_ascii_digit()) else {
        return !whole.is_empty() || !fraction.is_empty();
    };
    let mut groups = whole.split(mark);
    is_mark(mark)
        && groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
        && groups.all(|group| group.len() == 3 && all_digits(group))
}

fn is_mark(letter: char) -> bool {
    matches!(letter, '.' | ',' | ' ' | '\u{a0}' | '\u{2009}' | '\u{202f}' | '\'' | '’')
}
