//! One object of the `traceEvents` array, with its members found but not decoded.

use crate::import::parse::json::{self, Cursor, Form, Member, Parsed, Token, Within};

/// A pid and a tid: one row of Chrome's viewer.
pub type Row = (u64, u64);

#[derive(Debug, Default)]
pub struct Entry<'a> {
    /// Where it starts in the unpacked file.
    pub byte: u64,
    pub phase: Token<'a>,
    pub name: Token<'a>,
    pub category: Token<'a>,
    pub pid: Token<'a>,
    pub tid: Token<'a>,
    pub time: Token<'a>,
    pub duration: Token<'a>,
    /// Also if it is `nan`.
    pub has_duration: bool,
    pub arguments: Vec<Member<'a>>,
    /// The members that few events have.
    pub others: Vec<Member<'a>>,
}

/// Whether the format gives events a member of this name.
pub fn is_event_key(key: &str) -> bool {
    let common = ["ph", "name", "cat", "pid", "tid", "ts", "dur", "args"];
    let rare = ["id", "id2", "s", "bp", "tts", "tdur", "cname", "sf", "scope", "bind_id", "flow_in", "flow_out"];
    common.contains(&key) || rare.contains(&key)
}

impl<'a> Entry<'a> {
    /// Reads the object at the cursor over this one, whose memory it uses again.
    pub fn parse(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        [self.phase, self.name, self.category, self.pid, self.tid, self.time, self.duration] = Default::default();
        self.has_duration = false;
        self.arguments.clear();
        self.others.clear();
        cursor.list(*b"{}", |cursor| {
            let key = cursor.key()?;
            let member = match key.raw {
                "ph" => &mut self.phase,
                "name" => &mut self.name,
                "cat" => &mut self.category,
                "pid" => &mut self.pid,
                "tid" => &mut self.tid,
                "ts" => &mut self.time,
                "dur" => {
                    self.has_duration = true;
                    &mut self.duration
                }
                "args" if cursor.peek()? == b'{' => return cursor.members(&mut self.arguments),
                _ => return cursor.value(Within::Record(is_event_key)).map(|value| self.others.push((key, value))),
            };
            *member = cursor.value(Within::Record(is_event_key))?;
            Ok(())
        })
    }

    /// Whether it can hardly be anything but an event.
    pub fn is_surely_event(&self) -> bool {
        self.phase.raw.len() == 1 && !(self.time.is_missing() && self.pid.is_missing())
    }

    pub fn is_empty(&self) -> bool {
        [self.name, self.category, self.pid, self.time].into_iter().all(Token::is_missing)
            && self.arguments.is_empty()
            && self.others.is_empty()
    }

    pub fn has_quoted_time(&self) -> bool {
        self.time.form == Form::Plain || self.duration.form == Form::Plain
    }

    pub fn row(&self) -> Row {
        (self.pid.id(), self.tid.id())
    }

    pub fn argument(&self, key: &str) -> Token<'a> {
        json::find(&self.arguments, key)
    }

    pub fn other(&self, key: &str) -> Token<'a> {
        json::find(&self.others, key)
    }
}
