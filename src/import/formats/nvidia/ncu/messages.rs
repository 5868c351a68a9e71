//! The parts of a report's protobuf messages that are read. Text is kept as bytes, since it need not be UTF-8, and
//! so are the large parts that are seldom needed.

use prost::Message;
use prost::bytes::Bytes;

#[derive(Message)]
pub struct BlockHeader {
    #[prost(uint32, tag = "1")]
    pub sources: u32,
    #[prost(uint32, tag = "2")]
    pub launches: u32,
    #[prost(message, optional, tag = "3")]
    pub session: Option<Session>,
    #[prost(message, optional, tag = "4")]
    pub names: Option<NameTable>,
    #[prost(uint64, tag = "5")]
    pub payload_bytes: u64,
    #[prost(message, optional, tag = "6")]
    pub process: Option<Process>,
    #[prost(uint32, tag = "7")]
    pub ranges: u32,
    #[prost(uint32, tag = "8")]
    pub command_lists: u32,
    #[prost(uint32, tag = "9")]
    pub graphs: u32,
}

#[derive(Message)]
pub struct Session {
    #[prost(message, repeated, tag = "8")]
    pub versions: Vec<Pair>,
}

/// A name and a text.
#[derive(Message)]
pub struct Pair {
    #[prost(bytes = "bytes", tag = "1")]
    pub name: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    pub text: Bytes,
}

#[derive(Message)]
pub struct NameTable {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    pub names: Vec<Bytes>,
}

#[derive(Message)]
pub struct Process {
    #[prost(uint64, tag = "1")]
    pub pid: u64,
    #[prost(bytes = "bytes", tag = "3")]
    pub name: Bytes,
}

/// One compiled module.
#[derive(Message)]
pub struct Source {
    #[prost(uint64, tag = "1")]
    pub module: u64,
    #[prost(bytes = "bytes", tag = "4")]
    pub cubin: Bytes,
    #[prost(message, optional, tag = "8")]
    pub texts: Option<SourceTexts>,
}

#[derive(Message)]
pub struct SourceTexts {
    #[prost(message, repeated, tag = "1")]
    pub files: Vec<Pair>,
}

#[derive(Message)]
pub struct Launch {
    #[prost(bytes = "bytes", tag = "5")]
    pub symbol: Bytes,
    #[prost(bytes = "bytes", tag = "6")]
    pub function: Bytes,
    #[prost(bytes = "bytes", tag = "7")]
    pub whole_name: Bytes,
    #[prost(message, optional, tag = "10")]
    pub grid: Option<Sizes>,
    #[prost(message, optional, tag = "11")]
    pub block: Option<Sizes>,
    #[prost(message, repeated, tag = "13")]
    pub metrics: Vec<Metric>,
    #[prost(message, optional, tag = "15")]
    pub source: Option<SourceReference>,
    /// Each a [`Section`].
    #[prost(bytes = "bytes", repeated, tag = "17")]
    pub sections: Vec<Bytes>,
    /// Each a [`Rule`].
    #[prost(bytes = "bytes", repeated, tag = "19")]
    pub rules: Vec<Bytes>,
}

#[derive(Message)]
pub struct Sizes {
    #[prost(uint32, tag = "1")]
    pub x: u32,
    #[prost(uint32, tag = "2")]
    pub y: u32,
    #[prost(uint32, tag = "3")]
    pub z: u32,
}

#[derive(Message)]
pub struct SourceReference {
    #[prost(uint64, tag = "1")]
    pub module: u64,
}

#[derive(Message)]
pub struct Metric {
    /// A position in the table of names.
    #[prost(uint32, tag = "1")]
    pub name: u32,
    #[prost(message, optional, tag = "2")]
    pub value: Option<Value>,
    /// Each an [`Instance`].
    #[prost(bytes = "bytes", repeated, tag = "3")]
    pub instances: Vec<Bytes>,
}

#[derive(Message)]
pub struct Instance {
    /// For a metric by instruction, its address.
    #[prost(message, optional, tag = "1")]
    pub key: Option<Value>,
    #[prost(message, optional, tag = "2")]
    pub value: Option<Value>,
}

#[derive(Message)]
pub struct Value {
    #[prost(bytes = "bytes", optional, tag = "1")]
    pub text: Option<Bytes>,
    #[prost(float, optional, tag = "2")]
    pub single: Option<f32>,
    #[prost(double, optional, tag = "3")]
    pub double: Option<f64>,
    #[prost(uint32, optional, tag = "4")]
    pub narrow: Option<u32>,
    #[prost(uint64, optional, tag = "5")]
    pub wide: Option<u64>,
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        let whole = self.wide.map(|wide| wide as f64).or(self.narrow.map(f64::from));
        self.double.or(self.single.map(f64::from)).or(whole)
    }

    pub fn count(&self) -> Option<u64> {
        self.wide.or_else(|| self.number().map(|number| number as u64))
    }
}

#[derive(Message)]
pub struct Section {
    #[prost(bytes = "bytes", tag = "2")]
    pub title: Bytes,
    #[prost(uint64, tag = "3")]
    pub order: u64,
    #[prost(message, optional, tag = "4")]
    pub head: Option<SectionHead>,
}

#[derive(Message)]
pub struct SectionHead {
    /// A metric's name and its label.
    #[prost(message, repeated, tag = "2")]
    pub metrics: Vec<Pair>,
}

#[derive(Message)]
pub struct Rule {
    #[prost(bytes = "bytes", tag = "2")]
    pub title: Bytes,
    #[prost(message, optional, tag = "3")]
    pub body: Option<RuleBody>,
}

#[derive(Message)]
pub struct RuleBody {
    #[prost(message, repeated, tag = "1")]
    pub items: Vec<RuleItem>,
}

#[derive(Message)]
pub struct RuleItem {
    #[prost(message, optional, tag = "1")]
    pub message: Option<RuleMessage>,
    #[prost(message, optional, tag = "10")]
    pub speedup: Option<Speedup>,
}

#[derive(Message)]
pub struct RuleMessage {
    #[prost(bytes = "bytes", tag = "1")]
    pub text: Bytes,
    /// 1 fine, 2 a warning, 3 an error, 4 room for optimisation.
    #[prost(uint32, tag = "2")]
    pub kind: u32,
    #[prost(bytes = "bytes", tag = "4")]
    pub title: Bytes,
}

#[derive(Message)]
pub struct Speedup {
    /// 1 of one part of the GPU, 2 of the whole launch.
    #[prost(uint32, tag = "1")]
    pub scope: u32,
    #[prost(double, tag = "2")]
    pub percent: f64,
}
