//! What every profile becomes, whoever wrote it. Nothing here knows a file format or a screen.

mod amend;
mod builder;
mod command_line;
mod counters;
mod cpp_names;
pub mod crash;
mod detail;
mod device;
mod diagnostic;
mod duplicates;
mod event;
mod fields;
mod finish;
mod flows;
mod intake;
pub mod limits;
mod links;
mod mangled;
mod names;
mod outline;
mod owners;
pub mod partial;
mod place;
mod pool;
mod progress;
mod python_names;
mod range_tree;
mod ranks;
mod repeats;
mod runs;
mod samples;
mod secrets;
mod series;
mod source;
mod time;
mod trace;
pub mod units;
mod zoom_index;

pub use amend::Renumbering;
pub use builder::{Builder, Record};
pub use command_line::{ArgumentFilter, ArgumentPolicy, CommandLine};
pub use counters::{
    Advice, CodeLine, Column, Counter, CounterId, CounterRow, CounterUnit, Counters, Level, Pipe, Precision, Quantity,
    Rollup, Severity, Stall, Subject, SubjectId, SubjectKind,
};
pub use cpp_names::plain_name;
pub use detail::{Detail, DetailId, Direction, Launch, Memory, Transfer, Wait};
pub use device::{Device, DeviceId};
pub use diagnostic::{Diagnostic, DiagnosticId, Warning};
pub use event::{Event, EventId, Kind, Total};
pub use fields::{FieldsId, INPUT_SHAPES, PAYLOAD, Value};
pub use finish::{TimeOverflow, reconcile};
pub use flows::{Binding, FlowEnd, Flows};
pub use intake::{Intake, Keep, MemoryBudget};
pub use mangled::demangle;
pub use names::{NameId, Names};
pub use place::{Place, PlaceId, Process, ProcessId, Site};
pub use progress::{Cancelled, Progress};
pub use range_tree::{Combine, RangeTree};
pub use samples::{Sample, Samples, StackId};
pub use secrets::Environment;
pub use series::{Series, SeriesStyle};
pub use source::{Cycle, Parts, Source, SourceId, Timing};
pub use time::{Nanos, Span};
pub use trace::Trace;
pub use zoom_index::{Cell, Exactness, Spans, ZoomIndex, gallop};
