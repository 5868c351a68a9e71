//! What the user has put on a run: bookmarks, notes and kept measurements.

use crate::model::{EventId, Nanos, Span, Trace, units};
use crate::ui::inspector;
use crate::workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MarkId(u64);

/// Any kind can have a name and a note. The kind says how it was made, and how it is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkKind {
    Bookmark,
    Note,
    Measurement,
}

impl MarkKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Bookmark => "Bookmark",
            Self::Note => "Note",
            Self::Measurement => "Measurement",
        }
    }
}

/// What a mark is on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// Its span alone, which for a moment is empty.
    Time,
    Event(EventId),
    /// An event that is not among those loaded. It is looked for again at each reading.
    Lost(workspace::Event),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub id: MarkId,
    pub kind: MarkKind,
    pub span: Span,
    pub subject: Subject,
    pub name: String,
    pub note: String,
}

impl Mark {
    pub fn event(&self) -> Option<EventId> {
        if let Subject::Event(id) = self.subject { Some(id) } else { None }
    }

    /// What it is called where there is one line for it.
    pub fn title(&self, trace: &Trace) -> String {
        let own = self.name.lines().chain(self.note.lines()).map(str::trim).find(|line| !line.is_empty());
        match (own, self.event()) {
            (Some(own), _) => own.to_owned(),
            (None, Some(id)) => inspector::title(trace, &trace[id]),
            (None, None) => self.kind.label().to_owned(),
        }
    }

    /// Such as `At 12 ms`.
    pub fn whereabouts(&self, trace: &Trace) -> String {
        let (start, length) = (units::exact_time(self.span.start), self.span.duration());
        match &self.subject {
            Subject::Event(id) => format!("On {}", inspector::title(trace, &trace[*id])),
            Subject::Lost(event) => format!("Event not found: {}", event.name.chars().take(120).collect::<String>()),
            Subject::Time if length == Nanos::ZERO => format!("At {start}"),
            Subject::Time => format!("{} from {start}", units::exact_time(length)),
        }
    }

    /// A note that says nothing, which lasts only while it is chosen.
    pub fn is_blank(&self) -> bool {
        self.kind == MarkKind::Note && self.name.trim().is_empty() && self.note.trim().is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Time(Span),
    Event(EventId),
}

impl Target {
    pub fn moment(time: Nanos) -> Self {
        Self::Time(Span::new(time, time))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Name,
    Note,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MarkEdit {
    /// If there is such a mark already, it is chosen instead.
    Add(MarkKind, Target),
    Write(MarkId, Field, String),
    Delete(MarkId),
    /// Brings back the one that was deleted last.
    Restore,
    /// Asks for the keyboard to go to one of its fields.
    Begin(MarkId, Field),
    /// The field has the keyboard now.
    Begun,
}

#[derive(Clone, Debug, Default)]
pub struct Marks {
    /// By start; of equal starts, the longer first.
    list: Vec<Mark>,
    deleted: Vec<Mark>,
    made: u64,
    chosen: Option<MarkId>,
    /// The chosen mark's field that is to get the keyboard.
    pub wanted_field: Option<Field>,
    pub is_unsaved: bool,
}

impl Marks {
    pub fn all(&self) -> &[Mark] {
        &self.list
    }

    pub fn get(&self, id: MarkId) -> Option<&Mark> {
        self.list.iter().find(|mark| mark.id == id)
    }

    pub fn find(&self, kind: MarkKind, target: Target) -> Option<MarkId> {
        let is_on_target = |mark: &Mark| match target {
            Target::Time(span) => mark.subject == Subject::Time && mark.span == span,
            Target::Event(id) => mark.event() == Some(id),
        };
        Some(self.list.iter().find(|mark| mark.kind == kind && is_on_target(mark))?.id)
    }

    pub fn chosen(&self) -> Option<MarkId> {
        self.chosen
    }

    pub fn can_restore(&self) -> bool {
        !self.deleted.is_empty()
    }

    pub(super) fn choose(&mut self, id: Option<MarkId>) {
        if std::mem::replace(&mut self.chosen, id) != id {
            self.list.retain(|mark| Some(mark.id) == id || !mark.is_blank());
            self.wanted_field = None;
        }
    }

    /// The next or, with a negative `step`, the previous mark, round the ends. With none chosen, from `shown` on.
    pub(super) fn neighbour(&self, shown: Nanos, step: isize) -> Option<MarkId> {
        let place = match self.list.iter().position(|mark| Some(mark.id) == self.chosen) {
            Some(place) => place as isize + step,
            None => self.list.partition_point(|mark| mark.span.start < shown) as isize + step.min(0),
        };
        Some(self.list[place.checked_rem_euclid(self.list.len() as isize)? as usize].id)
    }

    /// A mark without words, which is not in the list yet.
    pub(super) fn make(&mut self, kind: MarkKind, span: Span, subject: Subject) -> Mark {
        self.made += 1;
        Mark { id: MarkId(self.made), kind, span, subject, name: String::new(), note: String::new() }
    }

    pub(super) fn extend(&mut self, marks: impl IntoIterator<Item = Mark>) {
        self.list.extend(marks);
        self.list.sort_by_key(|mark| (mark.span.start, -mark.span.duration()));
    }

    /// Takes the marks of `other`. Those that are here already keep their ids, so that typing in one goes on.
    pub(super) fn replace(&mut self, other: Self) {
        let mut old = std::mem::take(&mut self.list);
        let mut new = Vec::new();
        for mark in other.list {
            let is_same = |it: &Mark| (it.kind, it.span, &it.subject) == (mark.kind, mark.span, &mark.subject);
            let id = match old.iter().position(is_same) {
                Some(index) => old.remove(index).id,
                None => self.make(mark.kind, mark.span, Subject::Time).id,
            };
            new.push(Mark { id, ..mark });
        }
        self.extend(new.into_iter().chain(old.into_iter().filter(Mark::is_blank)));
        self.chosen = self.chosen.filter(|&id| self.get(id).is_some());
    }

    pub(super) fn apply(&mut self, edit: MarkEdit, trace: &Trace) {
        match edit {
            MarkEdit::Add(kind, target) => self.add(kind, target, trace),
            MarkEdit::Write(id, field, text) => {
                self.choose(Some(id));
                if let Some(mark) = self.list.iter_mut().find(|mark| mark.id == id) {
                    *if field == Field::Name { &mut mark.name } else { &mut mark.note } = text;
                    self.is_unsaved = true;
                }
            }
            MarkEdit::Delete(id) => {
                let deleted = self.list.extract_if(.., |mark| mark.id == id).next().filter(|mark| !mark.is_blank());
                self.is_unsaved |= deleted.is_some();
                self.deleted.extend(deleted);
                self.choose(None);
            }
            MarkEdit::Restore => {
                if let Some(mark) = self.deleted.pop() {
                    self.choose(Some(mark.id));
                    self.extend([mark]);
                    self.is_unsaved = true;
                }
            }
            MarkEdit::Begin(id, field) => {
                self.choose(Some(id));
                self.wanted_field = Some(field);
            }
            MarkEdit::Begun => self.wanted_field = None,
        }
    }

    fn add(&mut self, kind: MarkKind, target: Target, trace: &Trace) {
        let id = self.find(kind, target).unwrap_or_else(|| {
            let mark = match target {
                Target::Time(span) => self.make(kind, span, Subject::Time),
                Target::Event(id) => self.make(kind, trace[id].span(), Subject::Event(id)),
            };
            let id = mark.id;
            self.is_unsaved |= !mark.is_blank();
            self.extend([mark]);
            id
        });
        self.choose(Some(id));
        self.wanted_field = (kind == MarkKind::Note).then_some(Field::Note);
    }
}
