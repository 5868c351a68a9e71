//! Finds names by substring or regular expression, without regard to case.

use rayon::prelude::*;
use regex::{Regex, RegexBuilder};

use crate::model::{NameId, Trace};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Substring,
    Regex,
}

#[derive(Clone, Debug)]
pub struct Query {
    regex: Regex,
}

impl PartialEq for Query {
    fn eq(&self, other: &Self) -> bool {
        self.regex.as_str() == other.regex.as_str()
    }
}

impl Query {
    /// The error says in a few words what is wrong with the expression.
    pub fn new(text: &str, syntax: Syntax) -> Result<Self, String> {
        let pattern = if syntax == Syntax::Regex { text.to_owned() } else { regex::escape(text) };
        let built = RegexBuilder::new(&pattern).case_insensitive(true).build();
        let reason = |error: regex::Error| error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
        built.map(|regex| Self { regex }).map_err(reason)
    }

    pub fn matches(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    /// Whether a name matches as it is shown or in its full form.
    pub fn matches_name(&self, trace: &Trace, name: NameId) -> bool {
        let (short, whole) = (trace.short_name(name), &trace[name]);
        self.matches(short) || (short.len() != whole.len() && self.matches(whole))
    }

    /// For each name of the trace, by index, whether it matches.
    pub fn names(&self, trace: &Trace) -> Vec<bool> {
        let names: Vec<NameId> = trace.names.ids().collect();
        // A clone for each thread, as threads that share an expression wait for its scratch space.
        names.into_par_iter().map_with(self.clone(), |query, name| query.matches_name(trace, name)).collect()
    }
}
