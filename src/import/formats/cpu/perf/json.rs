//! `perf stat -j`: a flat object for each reading. With decimal commas it is no valid JSON, so it is read by pattern.

use std::sync::LazyLock;

use regex::Regex;

use super::{Output, Reading};

const INSTANCE_KEYS: [&str; 8] = ["cpu", "core", "cache", "cluster", "die", "socket", "node", "thread"];

static MEMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""([^"]+)"\s*:\s*(?:"([^"]*)"|([-+.0-9eE]+(?:,[0-9]+)?))"#).expect("the pattern is valid")
});

pub fn parse(text: &str) -> Output {
    let mut output = Output::default();
    let mut offset = 0;
    for piece in text.split_inclusive('{') {
        let reading = piece.split_once('}').and_then(|(object, _)| reading(object, offset));
        let is_only_a_metric = piece.contains('}') && !piece.contains("\"counter-value\"");
        output.unread_lines += u64::from(reading.is_none() && offset > 0 && !is_only_a_metric);
        output.readings.extend(reading);
        offset += piece.len();
    }
    output
}

fn reading(object: &str, offset: usize) -> Option<Reading> {
    let members: Vec<(&str, &str)> = MEMBER
        .captures_iter(object)
        .filter_map(|member| Some((member.get(1)?.as_str(), member.get(2).or(member.get(3))?.as_str())))
        .collect();
    let get = |key: &str| members.iter().find(|member| member.0 == key).map(|member| member.1.to_owned());
    let event = get("event")?;
    Some(Reading {
        offset,
        time: get("interval"),
        instance: INSTANCE_KEYS.into_iter().find_map(get),
        value: get("counter-value")?,
        unit: get("unit").unwrap_or_default(),
        event: get("cgroup").filter(|group| !group.is_empty()).map(|group| format!("{event} {group}")).unwrap_or(event),
        percent_running: get("pcnt-running"),
    })
}
