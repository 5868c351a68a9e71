//! Random traces with random damage, read in chunks of random size.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use warpglass::import::load_in_chunks;
use warpglass::model::Trace;

use super::{events, file};

#[derive(Clone, Debug)]
enum Damage {
    None,
    Insert(Index, &'static [u8]),
    Delete(Index, usize),
    /// The writer stopped, and went on with the next event.
    Cut(Index),
}

#[derive(Clone, Debug)]
struct Written {
    name: String,
    duration: i64,
    arguments: &'static str,
    order: Vec<usize>,
    space: &'static str,
    damage: Damage,
}

const ARGUMENTS: [&str; 4] = [
    "{}",
    r#"{"Input Dims": [[8, 4], []], "on": true, "x": null}"#,
    r#"{"name": "a", "frames": [{"name": "b", "pid": 1}, {"name": "c"}]}"#,
    r#"{"text": "}, {\"ph\": \"X\", \"ts\": 1}"}"#,
];
/// It makes a chunk start in the wrong place. Damage around it would set it free, so it stays whole.
const EVENT_INSIDE: &str = r#"{"copies": [{"ph": "X", "ts": 1, "dur": 1}, {"ph": "i", "pid": 1}]}"#;
const DEBRIS: [&[u8]; 12] =
    [b"\"", b"\\", b"\n", b"\0\0", b"\xff", b"\xe2\x82", b"{", b"}", b"[", b"]", b"\", \"", b"nan"];

fn written() -> impl Strategy<Value = Written> {
    let damage = prop_oneof![
        5 => Just(Damage::None),
        2 => (any::<Index>(), select(&DEBRIS[..])).prop_map(|(at, debris)| Damage::Insert(at, debris)),
        1 => (any::<Index>(), 1..30usize).prop_map(|(at, count)| Damage::Delete(at, count)),
        1 => any::<Index>().prop_map(Damage::Cut),
    ];
    let name = proptest::collection::vec(select(&['a', '"', '\\', '{', '}', ',', ':', '\n', 'é', '😀'][..]), 0..8);
    let order = Just((0..7).collect::<Vec<usize>>()).prop_shuffle();
    (name, 0..5_000_000i64, 0..=ARGUMENTS.len(), order, select(&["", " ", "\n  "][..]), damage).prop_map(
        |(name, duration, arguments, order, space, damage)| {
            let damage = if arguments == ARGUMENTS.len() { Damage::None } else { damage };
            let arguments = ARGUMENTS.get(arguments).unwrap_or(&EVENT_INSIDE);
            Written { name: name.into_iter().collect(), duration, arguments, order, space, damage }
        },
    )
}

impl Written {
    fn name(&self, number: usize) -> String {
        format!("{number}:{}", self.name)
    }

    fn bytes(&self, number: usize) -> Vec<u8> {
        let members = [
            ("ph", "\"X\"".to_owned()),
            ("name", serde_json::to_string(&self.name(number)).unwrap()),
            ("pid", "1".to_owned()),
            ("tid", (number % 3).to_string()),
            ("ts", format!("{}.001", 1000 + number)),
            ("dur", format!("{}.{:03}", self.duration / 1000, self.duration % 1000)),
            ("args", self.arguments.to_owned()),
        ];
        let space = self.space;
        let members = self.order.iter().map(|&at| format!("{space}\"{}\":{space}{}", members[at].0, members[at].1));
        let mut bytes = format!("{{{}{space}}}", members.collect::<Vec<_>>().join(",")).into_bytes();
        match self.damage {
            Damage::None => {}
            Damage::Insert(at, debris) => {
                let at = at.index(bytes.len());
                bytes.splice(at..at, debris.iter().copied());
            }
            Damage::Delete(at, count) => {
                let at = at.index(bytes.len());
                bytes.drain(at..bytes.len().min(at + count));
            }
            Damage::Cut(at) => bytes.truncate(at.index(bytes.len())),
        }
        bytes
    }
}

/// Everything that a user can see of a trace.
fn dump(trace: &Trace) -> String {
    let events: Vec<_> = trace.events().map(|event| (&trace[event.name], event)).collect();
    let fields: Vec<Vec<_>> = trace.events().map(|event| trace.fields(event).collect()).collect();
    format!("{events:?} {fields:?} {:?} {:?}", trace.places, trace.diagnostics)
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_undamaged_event_comes_back(
        list in proptest::collection::vec(written(), 1..25),
        chunk_bytes in 1..400usize,
        (opening, closing) in select(&[("[", "]"), ("[", ","), ("{\"traceEvents\": [", "], \"traceName\": \"t\"}")][..]),
    ) {
        let mut content = format!(r#"{opening}{{"ph":"X","name":"origin","pid":1,"tid":9,"ts":1000,"dur":0}}"#).into_bytes();
        for (number, event) in list.iter().enumerate() {
            content.extend([b",", event.space.as_bytes(), &event.bytes(number)].concat());
        }
        content.extend(closing.bytes());
        let file = file(&content);
        let trace = load_in_chunks(file.path(), chunk_bytes).unwrap();
        let (found, origin) = (events(&trace), super::named(&trace, "origin").start.0);
        for (number, event) in list.iter().enumerate().filter(|(_, event)| matches!(event.damage, Damage::None)) {
            let name = event.name(number);
            let wanted = (&name[..], origin + 1000 * number as i64 + 1, event.duration);
            prop_assert!(found.contains(&wanted), "{wanted:?} is lost from {}", String::from_utf8_lossy(&content));
        }
        prop_assert!(found.len() <= list.len() + 1);
        prop_assert_eq!(dump(&trace), dump(&load_in_chunks(file.path(), content.len() + 1).unwrap()));
    }
}
