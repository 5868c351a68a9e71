//! What can be wrong in a JSON trace, and the count and first place of each kind.

use crate::import::parse::json::{Repair, Repairs};
use crate::model::{Builder, DiagnosticId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    ByteOrderMark,
    InvalidUtf8,
    ControlCharacter,
    Backslash,
    BareQuote,
    BareWord,
    NotFinite,
    Comma,
    QuotedTime,
    Unreadable,
    CutShort,
    Unclosed,
    BrokenStream,
    NoPhase,
    OtherPhase,
    NoTime,
    NoDuration,
    NegativeDuration,
    ImpossibleTime,
    Unsorted,
    StrayEnd,
    OpenSlice,
    OpenAsync,
    LooseFlow,
}

/// In the order of [`Fault`].
const TEXTS: [(DiagnosticId, &str); Fault::LooseFlow as usize + 1] = [
    (DiagnosticId::RepairedSyntax, "A byte order mark was skipped"),
    (DiagnosticId::RepairedSyntax, "Bytes that are not UTF-8 were replaced with \u{fffd}"),
    (DiagnosticId::RepairedSyntax, "A control character in a text was not escaped, and was kept"),
    (DiagnosticId::RepairedSyntax, "A backslash in a text was not escaped, and was kept"),
    (DiagnosticId::RepairedSyntax, "A quotation mark in a text was not escaped, and was kept"),
    (DiagnosticId::RepairedSyntax, "A word without quotation marks was read as text"),
    (DiagnosticId::RepairedSyntax, "A value that is inf, nan or empty was treated as missing"),
    (DiagnosticId::RepairedSyntax, "A missing or surplus comma was fixed"),
    (DiagnosticId::RepairedSyntax, "A time written as a text was read as a number"),
    (DiagnosticId::MalformedRecord, "An event or other text that is damaged beyond repair was left out"),
    (DiagnosticId::TruncatedFile, "The file ends early, in the middle of an event, which was left out"),
    (DiagnosticId::TruncatedFile, "The file ends early: its closing bracket is missing"),
    (DiagnosticId::TruncatedFile, "The compressed data is damaged or cut short; what came before was read"),
    (DiagnosticId::MalformedRecord, "An object that is no event, as it has no phase, was left out"),
    (
        DiagnosticId::UnreadData,
        "A sample, snapshot or other event that is no slice, instant, counter or flow was skipped",
    ),
    (DiagnosticId::MalformedRecord, "An event with no usable time was left out"),
    (DiagnosticId::MissingValue, "A slice that states no duration was given a length of zero"),
    (DiagnosticId::ImplausibleDuration, "An event that ends before it starts was left out"),
    (DiagnosticId::ImplausibleDuration, "An event whose time is zero or far outside the recording was left out"),
    (DiagnosticId::UnsortedEvents, "An event that was written out of time order was put in its place"),
    (DiagnosticId::UnmatchedRange, "The end of a slice that never began was left out"),
    (DiagnosticId::UnmatchedRange, "A slice that never ends was closed at the end of the trace"),
    (DiagnosticId::UnmatchedRange, "An asynchronous range that never ends is shown as a mark at its start"),
    (DiagnosticId::UnmatchedRecord, "A flow arrow that lacks one of its ends was left out"),
];

impl From<Repair> for Fault {
    fn from(repair: Repair) -> Self {
        match repair {
            Repair::InvalidUtf8 => Self::InvalidUtf8,
            Repair::ControlCharacter => Self::ControlCharacter,
            Repair::Backslash => Self::Backslash,
            Repair::BareQuote => Self::BareQuote,
            Repair::BareWord => Self::BareWord,
            Repair::NotFinite => Self::NotFinite,
            Repair::Comma => Self::Comma,
        }
    }
}

/// How often something was seen, and the offset at which it first was.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub count: u64,
    first_byte: Option<u64>,
}

impl Tally {
    pub fn add(&mut self, byte: u64) {
        self.absorb(Self { count: 1, first_byte: Some(byte) });
    }

    pub fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.first_byte = self.first_byte.into_iter().chain(other.first_byte).min();
    }
}

#[derive(Debug, Default)]
pub struct Faults([Tally; TEXTS.len()]);

impl Faults {
    /// `byte` is where the event starts in the unpacked file.
    pub fn add(&mut self, fault: Fault, byte: u64) {
        self.0[fault as usize].add(byte);
    }

    pub fn add_repairs(&mut self, repairs: Repairs, byte: u64) {
        if repairs.is_empty() {
            return;
        }
        for repair in repairs.iter() {
            self.add(repair.into(), byte);
        }
    }

    pub fn add_tally(&mut self, fault: Fault, tally: Tally) {
        self.0[fault as usize].absorb(tally);
    }

    pub fn has(&self, fault: Fault) -> bool {
        self.0[fault as usize].count > 0
    }

    pub fn absorb(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| own.absorb(other));
    }

    pub fn report(&self, builder: &mut Builder) {
        for (&(id, text), tally) in TEXTS.iter().zip(self.0) {
            builder.warn_many(id, text, tally.count, tally.first_byte);
        }
    }
}
