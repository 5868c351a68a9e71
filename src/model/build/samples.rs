//! Adds samples of the CPU's call stacks.

use crate::model::samples::Frame;
use crate::model::{Builder, NameId, Sample, StackId, demangle};

impl Builder {
    /// The name of a sampled function, from its symbol or else from the path of its library.
    pub fn function(&mut self, symbol: Option<&str>, library: Option<&str>) -> NameId {
        match (symbol, library.and_then(|path| path.rsplit(['/', '\\']).next())) {
            (Some(symbol), _) => self.name(&demangle(symbol.split("@@").next().unwrap_or(symbol))),
            (None, Some(file)) => self.name(&format!("[{}]", file.trim_matches(['[', ']']))),
            (None, None) => self.name("[unknown]"),
        }
    }

    /// The stack in which `caller` calls `function`. Neighbouring frames of one library without symbols become one.
    pub fn stack(&mut self, caller: Option<StackId>, function: NameId) -> StackId {
        match caller {
            Some(caller) if self.samples[caller].function == function && self.names[function].starts_with('[') => {
                caller
            }
            _ => self.samples.intern(Frame { caller, function }),
        }
    }

    pub fn push_sample(&mut self, sample: Sample) {
        self.samples.list.push(sample);
    }
}
