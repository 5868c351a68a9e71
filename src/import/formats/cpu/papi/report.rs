//! Both layouts of the report, read into one shape. The layout is told by shape, as version numbers mislead.

use std::fmt;

use serde::Deserialize;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::import::error::{Cause, Result};

/// A report opens with one of these, in whatever order its keys were saved.
const TOP_KEYS: [&str; 7] =
    ["papi_version", "cpu in mhz", "cpu_info", "max_cpu_rate_mhz", "min_cpu_rate_mhz", "event_definitions", "threads"];
/// And it holds one of these, which other programs' JSON does not.
const OWN_KEYS: [&str; 4] = ["\"papi_version\"", "\"cpu in mhz\"", "\"parent_region_id\"", "\"region_count\""];

pub struct Report {
    pub version: Option<String>,
    pub cpu: Option<String>,
    /// The rate at which `cycles` counts; never zero.
    pub megahertz: Option<u32>,
    /// Events that are readings at a region's end, not differences.
    pub instant_events: Vec<String>,
    /// By id.
    pub threads: Vec<Thread>,
}

pub struct Thread {
    pub id: u64,
    /// A parent comes before its children.
    pub regions: Vec<Region>,
}

#[derive(Default)]
pub struct Region {
    pub id: Option<u64>,
    pub parent: Option<u64>,
    pub name: String,
    pub calls: u64,
    /// `None` where the value is no whole number.
    pub values: Vec<(String, Option<i128>)>,
    /// Whether `PAPI_hl_read` was called inside it.
    pub has_readings: bool,
}

/// Where the reports in `text` begin.
pub fn starts(text: &str) -> impl Iterator<Item = usize> {
    let is_papi = OWN_KEYS.iter().any(|key| text.contains(key));
    memchr::memchr_iter(b'{', text.as_bytes()).filter(move |&at| {
        let (before, after) = (text[..at].trim_end_matches([' ', '\t']), text[at + 1..].trim_start());
        let opens_line = before.is_empty() || before.ends_with('\n');
        let first_key = || after.strip_prefix('"')?.split('"').next();
        is_papi && opens_line && first_key().is_some_and(|key| TOP_KEYS.contains(&key))
    })
}

impl Report {
    /// Also gives the offset of its end.
    pub fn parse(text: &str, start: usize) -> Result<(Self, usize)> {
        let mut stream = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Members<'_>>();
        let top = stream.next().unwrap_or_else(|| Ok(Members::default()));
        top.and_then(|top| Self::of(&top))
            .map_err(|error| {
                let problem = if error.is_eof() { "is cut short" } else { "is not valid" };
                crate::import::parse::delimited::error_at(
                    text,
                    start,
                    format_args!("the PAPI report that starts here {problem}: {error}"),
                )
            })?
            .map(|report| (report, start + stream.byte_offset()))
            .ok_or_else(|| Cause::Damaged("the PAPI report has no list of threads".to_owned()))
    }

    fn of(top: &Members<'_>) -> serde_json::Result<Option<Self>> {
        let Some(threads) = top.get("threads") else { return Ok(None) };
        let threads = Members::of(threads)?.0.into_iter().map(|(key, thread)| Thread::of(&key, thread));
        let mut threads = threads.collect::<serde_json::Result<Vec<_>>>()?;
        threads.sort_by_key(|thread| thread.id);
        let mut instant_events = Vec::new();
        for (name, definition) in top.members("event_definitions")?.0 {
            if Members::of(definition)?.text("type").is_some_and(|kind| kind == "instant") {
                instant_events.push(name);
            }
        }
        let clock = top.text("cpu in mhz").or_else(|| top.text("max_cpu_rate_mhz"));
        let megahertz = clock.and_then(|clock| clock.parse().ok()).filter(|&megahertz| megahertz > 0);
        Ok(Some(Self {
            version: top.text("papi_version"),
            cpu: top.text("cpu_info"),
            megahertz,
            instant_events,
            threads,
        }))
    }
}

impl Thread {
    fn of(key: &str, thread: &RawValue) -> serde_json::Result<Self> {
        let thread = Members::of(thread)?;
        let mut regions = Vec::new();
        for (key, region) in thread.members("regions")?.0 {
            // In a list, each region is wrapped in an object whose one key is its name.
            let keyed = if key.is_empty() { Members::of(region)?.0 } else { vec![(key, region)] };
            for (key, region) in keyed {
                regions.push(Region::of(key, Members::of(region)?)?);
            }
        }
        regions.sort_by_key(|region| region.id);
        Ok(Self { id: thread.text("id").as_deref().unwrap_or(key).parse().unwrap_or(0), regions })
    }
}

impl Region {
    fn of(key: String, members: Members<'_>) -> serde_json::Result<Self> {
        let mut region = Self { name: key, calls: 1, ..Self::default() };
        for (name, value) in members.0 {
            match name.as_str() {
                "name" => region.id = std::mem::replace(&mut region.name, text(value)).parse().ok(),
                "parent_region_id" => region.parent = text(value).parse().ok(),
                "region_count" => region.calls = text(value).parse().map_err(serde::de::Error::custom)?,
                _ if value.get().starts_with('{') => {
                    let parts = Members::of(value)?;
                    let whole = parts.text("region_value").or_else(|| parts.text("total"));
                    region.values.push((name, whole.and_then(|whole| whole.parse().ok())));
                    region.has_readings = true;
                }
                _ => region.values.push((name, text(value).parse().ok())),
            }
        }
        Ok(region)
    }

    pub fn value(&self, event: &str) -> Option<i128> {
        self.values.iter().find(|value| value.0 == event)?.1
    }
}

/// A string's content, or a number as it is written.
fn text(value: &RawValue) -> String {
    serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned())
}

/// An object's members in the file's order, or a list's items with empty keys.
#[derive(Default)]
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Members<'a> {
    fn of(value: &'a RawValue) -> serde_json::Result<Self> {
        serde_json::from_str(value.get())
    }

    fn get(&self, key: &str) -> Option<&'a RawValue> {
        self.0.iter().find(|member| member.0 == key).map(|member| member.1)
    }

    fn text(&self, key: &str) -> Option<String> {
        self.get(key).map(text)
    }

    fn members(&self, key: &str) -> serde_json::Result<Self> {
        self.get(key).map_or(Ok(Self::default()), Self::of)
    }
}

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object or a list")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> std::result::Result<Self, A::Error> {
        while let Some(item) = list.next_element()? {
            self.0.push((String::new(), item));
        }
        Ok(self)
    }
}
