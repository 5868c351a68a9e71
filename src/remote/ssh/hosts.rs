//! The hosts that an ssh configuration file names.

use std::path::{Path, PathBuf};

use crate::remote::Host;

/// Also ends a file that includes itself.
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
                    self.matching(&word).iter().for_each(|included| self.read(included));
                } else if keyword.eq_ignore_ascii_case("host") {
                    // Patterns and negations are not valid names.
                    self.hosts.extend(Host::new(&word).ok().filter(|host| !self.hosts.contains(host)));
                }
            }
        }
    }

    fn matching(&self, pattern: &str) -> Vec<PathBuf> {
        let (start, rest) = match (pattern.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => (home, rest),
            _ => (self.base.to_owned(), pattern),
        };
        Path::new(rest).iter().fold(vec![start], |folders, part| {
            folders.iter().flat_map(|folder| children(folder, &part.to_string_lossy())).collect()
        })
    }
}

fn children(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    if !pattern.contains(['*', '?']) {
        return vec![folder.join(pattern)];
    }
    let pattern = format!("^{}$", regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", "."));
    let (Ok(pattern), Ok(entries)) = (regex::Regex::new(&pattern), folder.read_dir()) else { return Vec::new() };
    let matches = entries.flatten().filter(|entry| pattern.is_match(&entry.file_name().to_string_lossy()));
    let mut paths: Vec<PathBuf> = matches.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
