//! A value of a row, read as whatever the importer expects there.

use rusqlite::types::ValueRef;

use crate::base::Nanos;

/// One value of a row. A missing column reads as null.
#[derive(Clone, Copy, Debug)]
pub struct Cell<'a>(pub(super) ValueRef<'a>);

impl<'a> Cell<'a> {
    #[inline(always)]
    pub fn int(self) -> Option<i64> {
        match self.0 {
            ValueRef::Integer(number) => Some(number),
            ValueRef::Null => None,
            _ => self.converted(),
        }
    }

    #[cold]
    fn converted(self) -> Option<i64> {
        if let ValueRef::Real(number) = self.0 {
            return Some(number as i64);
        }
        let ValueRef::Text(text) = self.0 else { return None };
        str::from_utf8(text).ok()?.trim().parse().ok()
    }

    pub fn float(self) -> Option<f64> {
        if let ValueRef::Real(number) = self.0 { Some(number) } else { self.int().map(|number| number as f64) }
    }

    /// The low 32 bits, as unsigned values are often stored signed. Null is 0.
    #[inline(always)]
    pub fn id(self) -> u32 {
        self.int().unwrap_or(0) as u32
    }

    /// A size or a count; a negative one is unknown.
    pub fn size<T: TryFrom<i64>>(self) -> Option<T> {
        self.int()?.try_into().ok()
    }

    pub fn time(self) -> Option<Nanos> {
        self.int().map(Nanos)
    }

    pub fn blob(self) -> &'a [u8] {
        if let ValueRef::Blob(bytes) | ValueRef::Text(bytes) = self.0 { bytes } else { &[] }
    }

    pub fn text(self) -> std::borrow::Cow<'a, str> {
        String::from_utf8_lossy(self.blob())
    }
}
