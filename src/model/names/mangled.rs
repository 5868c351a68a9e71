//! Demangles C++ symbols in bounded time, stack and memory.
//!
//! The demangler backtracks: on a symbol that is cut or forged, its time doubles with each level of nesting, and it
//! cannot be interrupted. So only shallow symbols are read directly, and the others on a thread that can be abandoned.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use cpp_demangle::error::Error;
use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

use crate::base::limits::{DEMANGLED_BYTES, MANGLED_DEPTH};
use crate::base::lock;

/// A level that doubles the time takes at least three rules of the grammar.
const SHALLOW: u32 = 36;
/// An honest symbol takes under a millisecond.
const TIMEOUT: Duration = Duration::from_secs(3);
/// Without optimisation, a rule can take tens of kilobytes.
const STACK_BYTES: usize = 32 << 20;
/// An abandoned thread keeps a core busy. With so many of them, deep symbols stay mangled.
const MAX_ABANDONED_THREADS: usize = 2;

/// The full C++ name of a symbol. Anything that is no mangled name comes back as it is.
pub fn demangle(symbol: &str) -> Cow<'_, str> {
    let full = match symbol.starts_with("_Z").then(|| within(SHALLOW, symbol)) {
        Some(Err(Error::TooMuchRecursion)) => on_a_thread(symbol),
        outcome => outcome.and_then(Result::ok),
    };
    full.map_or(Cow::Borrowed(symbol), Cow::Owned)
}

fn within(depth: u32, symbol: &str) -> Result<String, Error> {
    struct Bounded(String);
    impl fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.push_str(text);
            if self.0.len() > DEMANGLED_BYTES { Err(fmt::Error) } else { Ok(()) }
        }
    }
    let parsed = Symbol::new_with_options(symbol.as_bytes(), &ParseOptions::default().recursion_limit(depth))?;
    let mut out = Bounded(String::new());
    let options = DemangleOptions::new().recursion_limit(3 * depth);
    // Back-references make a name deeper than its symbol.
    parsed.structured_demangle(&mut out, &options).map_err(|_| Error::TooMuchRecursion)?;
    Ok(out.0)
}

fn on_a_thread(symbol: &str) -> Option<String> {
    static ABANDONED: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let abandoned = || lock(&ABANDONED);
    let is_hopeless = |left: &[String]| left.len() >= MAX_ABANDONED_THREADS || left.iter().any(|other| other == symbol);
    if is_hopeless(&abandoned()) {
        return None;
    }
    let (sender, result) = mpsc::channel();
    let owned = symbol.to_owned();
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || sender.send(within(MANGLED_DEPTH, &owned).ok()))
        .ok()?;
    result.recv_timeout(TIMEOUT).unwrap_or_else(|_| {
        abandoned().push(symbol.to_owned());
        None
    })
}
