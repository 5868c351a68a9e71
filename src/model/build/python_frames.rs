//! Python frames, shortened so that the function shows before the bar or the line ends.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::model::{Event, Kind, NameId, Names};

/// The short form of each frame that has one.
pub fn shorten(events: &[Event], names: &Names) -> HashMap<NameId, String> {
    let frames: HashSet<NameId> =
        events.par_iter().filter(|event| event.kind == Kind::Python).map(|event| event.name).collect();
    frames.into_iter().filter_map(|name| Some((name, short(&names[name])?))).collect()
}

/// `torch/nn/modules/linear.py(134): forward` becomes `forward (linear.py:134)`.
fn short(frame: &str) -> Option<String> {
    let (place, function) = frame.rsplit_once("): ")?;
    let (path, line) = place.rsplit_once('(')?;
    let file = path.rsplit(['/', '\\']).next()?;
    line.parse::<u32>().is_ok().then(|| format!("{function} ({file}:{line})"))
}
