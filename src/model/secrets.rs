//! A profile often holds the profiled process's whole environment, with its tokens and passwords. It is kept apart
//! from everything that is shown unasked, compared or exported.

use std::fmt;

use super::{Trace, Value};

const HIDDEN: &str = "(hidden)";
const REPEATS_WITHIN: usize = 256;
/// What files call an environment among an event's arguments, less case and punctuation.
const ENVIRONMENT_LABELS: [&str; 6] = ["env", "envp", "envvars", "environ", "environment", "environmentvariables"];
/// An option that ends with one of these takes a secret.
const SECRET_OPTIONS: [&str; 6] = ["-token", "-secret", "-password", "-api-key", "-access-key", "-secret-key"];

/// Names and values. It cannot be serialised or printed, and only the window's inspector reveals it, when asked to.
#[derive(Clone, Default)]
pub struct Environment(Vec<(String, String)>);

impl Environment {
    pub fn add(&mut self, name: &str, value: &str) {
        self.0.push((name.to_owned(), value.to_owned()));
    }

    /// Takes `NAME=value`s. A piece that is none belongs to the value before it, which held the `separator`.
    pub fn add_list(&mut self, list: &str, separator: char) {
        for piece in list.split_terminator(separator) {
            match (piece.split_once('=').filter(|(name, _)| is_name(name)), self.0.last_mut()) {
                (Some((name, value)), _) => self.add(name, value),
                (None, Some(last)) => last.1.extend([separator].into_iter().chain(piece.chars())),
                (None, None) => {}
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn reveal(&self) -> &[(String, String)] {
        &self.0
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(HIDDEN)
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// Whether an event's argument is an environment, or a JSON value with one inside.
pub(super) fn is_environment(label: &str, value: Value<'_>) -> bool {
    let is_label = |label: &str| {
        let letters = || label.bytes().filter(u8::is_ascii_alphabetic).map(|letter| letter.to_ascii_lowercase());
        label.starts_with(['e', 'E']) && ENVIRONMENT_LABELS.iter().any(|known| letters().eq(known.bytes()))
    };
    let Value::Text(text) = value else { return false };
    let pieces = || text.split('"');
    let keys = pieces().zip(pieces().skip(1)).filter(|(_, after)| after.trim_start().starts_with(':'));
    is_label(label) || (text.starts_with(['{', '[']) && keys.map(|(key, _)| key).any(is_label))
}

impl Trace {
    /// Moves the variables that command lines set, as in `env TOKEN=… ./train`, to the environment.
    pub fn hide_secrets(&mut self) {
        for process in &mut self.processes {
            let environment = &mut self.sources[process.source.index()].environment;
            process.name.iter_mut().for_each(|command| *command = without_secrets(command, environment));
        }
        for source in &mut self.sources {
            source
                .properties
                .iter_mut()
                .for_each(|(_, value)| *value = without_secrets(value, &mut source.environment));
        }
    }
}

/// Words end at spaces outside quotes, and keep them.
fn words(command: &str) -> impl Iterator<Item = &str> {
    let mut open = None;
    let ends_word = move |letter: char| {
        if matches!(letter, '"' | '\'') && open.is_none_or(|quote| quote == letter) {
            open = open.xor(Some(letter));
        }
        letter == ' ' && open.is_none()
    };
    command.split_inclusive(ends_word)
}

fn without_secrets(command: &str, environment: &mut Environment) -> String {
    let is_secret_option = |word: &str| {
        let option = word.to_ascii_lowercase().replace('_', "-");
        option.starts_with('-') && SECRET_OPTIONS.iter().any(|ending| option.ends_with(ending))
    };
    // Before the program any name is a variable's. After it, only one in capitals: `lr=0.1` is an argument.
    let (mut out, mut before, mut is_before_program) = (String::new(), "", true);
    for spaced in words(command) {
        let word = spaced.trim_end_matches(' ');
        let is_variable = |name: &str| is_name(name) && (is_before_program || !name.contains(char::is_lowercase));
        let assignment = word.match_indices('=').find_map(|(at, _)| {
            let name = word[..at].rsplit(['=', ',', ' ', '"', '\'']).next()?;
            (is_variable(name) || is_secret_option(name)).then_some((name, at + 1))
        });
        match assignment.or((is_secret_option(before) && !word.starts_with('-')).then_some((before, 0))) {
            Some((name, at)) => {
                // A file can state one command line several times.
                if !environment.0.iter().rev().take(REPEATS_WITHIN).any(|known| known.0 == name) {
                    environment.add(name, &word[at..]);
                }
                out.extend([&word[..at], HIDDEN, &spaced[word.len()..]]);
            }
            None => out.push_str(spaced),
        }
        is_before_program = word.rsplit('/').next() == Some("env") || (is_before_program && assignment.is_some());
        before = word;
    }
    out
}
