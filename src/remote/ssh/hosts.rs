//! The hosts that an ssh configuration file names.

use std::path::{Path, PathBuf};

use crate::remote::Host;

/// This limit also ends a file that includes itself.
const MAX_FILES: usize = 256;

pub fn named_in(config: &Path) -> Vec<Host> {
    let mut reader = Reader { base: config.parent().unwrap_or(config), hosts: Vec::new(), files: 0 };
    reader.read(config);
    reader.hosts
}

struct Reader<'a> {
    base: &'a Path,
    hosts: Vec<Host>,
    files: usize,
}

impl Reader<'_> {
    fn read(&mut self, file: &Path) {
        self.files += 1;
        if self.files > MAX_FILES {
            return;
        }
        for line in String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).lines() {
            let Some((keyword, rest)) = line.trim().split_once([' ', '\t', '=']) else { continue };
            for word in shlex::split(rest.trim_start_matches([' ', '\t', '='])).unwrap_or_default() {
                if keyword.eq_ignore_ascii_case("include") {
                    for included in self.matching(&word) {
                        self.read(&included);
                    }
                } else if keyword.eq_ignore_ascii_case("host") {
                    // Patterns and negations are not valid names.
                    self.hosts.extend(Host::new(&word).ok().filter(|host| !self.hosts.contains(host)));
                }
            }
        }
    }

    /// The files that an `Include` names, in the order of their names.
    fn matching(&self, pattern: &str) -> Vec<PathBuf> {
        let (folder, rest) = match (pattern.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => (home, rest),
            _ => (self.base.to_owned(), pattern),
        };
        let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(rest);
        glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten().collect()
    }
}
