//! The syntaxes that formats are written in. Nothing here knows a profiler.

pub mod delimited;
pub mod dwarf;
pub mod sqlite;
pub mod xml;
