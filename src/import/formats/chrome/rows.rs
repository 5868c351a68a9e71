//! The places of a file's pids and tids, and the names that its metadata gives them.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::entry::{Entry, Row};
use crate::model::{Builder, CommandLine, PlaceId, Process, Renumbering, Site};

#[derive(Debug, Default)]
pub struct Rows {
    threads: HashMap<Row, PlaceId>,
    /// Rows that are streams, or threads of another process than their pid says.
    others: HashMap<Row, PlaceId>,
    pub process_names: BTreeMap<u64, String>,
    thread_names: HashMap<Row, String>,
}

impl Rows {
    pub fn thread(&mut self, entry: &Entry<'_>, builder: &mut Builder) -> PlaceId {
        let (pid, tid) = entry.row();
        *self.threads.entry((pid, tid)).or_insert_with(|| {
            let place = Self::place_in_process(entry, Site::Thread(tid), builder);
            if tid >= Process::UNNUMBERED {
                builder.name_place(place, &entry.tid.text());
            }
            place
        })
    }

    /// The event's process as a whole.
    pub fn process(&mut self, entry: &Entry<'_>, builder: &mut Builder) -> PlaceId {
        *self
            .others
            .entry((entry.pid.id(), u64::MAX))
            .or_insert_with(|| Self::place_in_process(entry, Site::Process, builder))
    }

    fn place_in_process(entry: &Entry<'_>, site: Site, builder: &mut Builder) -> PlaceId {
        let pid = entry.pid.id();
        let process = builder.process(pid);
        if pid >= Process::UNNUMBERED {
            builder.name_process(process, &entry.pid.text());
        }
        builder.place(process, site)
    }

    /// Notes where the events of this one's row went, for the flows that name the row.
    pub fn assign(&mut self, entry: &Entry<'_>, place: PlaceId) -> PlaceId {
        self.others.insert(entry.row(), place);
        place
    }

    pub fn place(&self, row: Row) -> Option<PlaceId> {
        self.threads.get(&row).or_else(|| self.others.get(&row)).copied()
    }

    /// The pid of the thread that was seen first.
    pub fn first_pid(&self) -> Option<u64> {
        self.threads.iter().min_by_key(|(_, place)| **place).map(|(row, _)| row.0)
    }

    pub fn has_several_pids(&self) -> bool {
        let first = self.first_pid();
        self.threads.keys().any(|row| Some(row.0) != first)
    }

    /// Takes an `M` event.
    pub fn take_metadata(&mut self, entry: &Entry<'_>) {
        let name = || entry.argument("name").text().trim().to_owned();
        match entry.name.raw {
            "process_name" => self.process_names.insert(entry.pid.id(), name()),
            "thread_name" => self.thread_names.insert(entry.row(), name()),
            _ => None,
        };
    }

    pub fn absorb(&mut self, later: Self, ids: &Renumbering) {
        self.threads.extend(later.threads.into_iter().map(|(row, place)| (row, ids.place(place))));
        self.others.extend(later.others.into_iter().map(|(row, place)| (row, ids.place(place))));
        self.process_names.extend(later.process_names);
        self.thread_names.extend(later.thread_names);
    }

    /// Names only what has events: PyTorch names sixteen GPUs, whatever the machine has.
    pub fn name_all(&self, builder: &mut Builder, thread_name: fn(&str, Row) -> &str) {
        for (row, &place) in &self.threads {
            let Some(name) = self.thread_names.get(row) else { continue };
            // A thread can be named after a command line: its process's, whole or cut, or that of a child.
            let is_title = self.process_names.get(&row.0).is_some_and(|title| title.starts_with(name.as_str()));
            if (is_title && !name.is_empty()) || name.contains(" --") {
                builder.name_place(place, CommandLine::from_title(name).program().unwrap_or("Main thread"));
            } else {
                builder.name_place(place, thread_name(name, *row));
            }
        }
        let whole_processes = self.others.keys().filter(|row| row.1 == u64::MAX);
        for (pid, _) in self.threads.keys().chain(whole_processes) {
            if let Some(name) = self.process_names.get(pid).filter(|name| !name.is_empty()) {
                let process = builder.process(*pid);
                builder.name_process(process, name);
            }
        }
    }
}
