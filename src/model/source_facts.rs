//! What a trace tells of each recording: its properties and, if they are asked for, its command lines.

use super::{ArgumentPolicy, CommandLine, SourceId, Trace};

/// A job of a thousand processes does not get a line for each.
const MAX_LINES_PER_FILE: usize = 8;

impl Trace {
    /// The full command lines of a file, where they say more than a program's name. Empty unless they are asked for.
    pub fn command_lines(&self, source: SourceId, policy: ArgumentPolicy) -> Vec<&str> {
        let of_processes = self.processes.iter().filter(|it| it.source == source).filter_map(|it| it.command.as_ref());
        let mut lines = Vec::new();
        // A file that states what was launched may also list every other process of the machine.
        let commands: Vec<&CommandLine> = match &self[source].command {
            Some(launched) => vec![launched],
            None => of_processes.collect(),
        };
        for command in commands {
            let line = command.full.as_str();
            if policy == ArgumentPolicy::Show && command.has_arguments() && !lines.contains(&line) {
                lines.push(line);
            }
            if lines.len() == MAX_LINES_PER_FILE {
                break;
            }
        }
        lines
    }

    /// Whether [`ArgumentPolicy::Show`] would show more of any program.
    pub fn has_arguments(&self) -> bool {
        let unstated = self.processes.iter().filter(|process| self[process.source].command.is_none());
        let commands = self.sources.iter().map(|source| &source.command).chain(unstated.map(|it| &it.command));
        commands.flatten().any(CommandLine::has_arguments)
    }

    /// The facts about a recording, with its command lines if they are asked for.
    pub fn facts_of(&self, source: SourceId, policy: ArgumentPolicy) -> Vec<(String, String)> {
        let lines = self.command_lines(source, policy).into_iter().map(|line| ("Command".to_owned(), line.to_owned()));
        lines.chain(self[source].properties.iter().cloned()).collect()
    }
}
