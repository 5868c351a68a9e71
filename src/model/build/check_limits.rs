//! Holds what an importer has read against the limits on a file.

use crate::base::limits::{COLUMNS, Exceeded, GPUS, NAME_BYTES, TRACKS};
use crate::model::Builder;

impl Builder {
    /// The limits are checked once a file is read, so that no event pays for it. The analyses and views rely on it.
    pub fn check_limits(&self) -> Result<(), Exceeded> {
        let places = &self.places.values;
        let devices = &self.devices.values;
        let columns = &self.counters.columns;
        Exceeded::Tracks.check(places.len() + devices.len() + self.series.values.len(), TRACKS)?;
        Exceeded::Gpus.check(devices.len(), GPUS)?;
        Exceeded::Columns.check(columns.len(), COLUMNS)?;
        let labels = (places.iter().flat_map(|place| &place.name))
            .chain(devices.iter().flat_map(|device| &device.name))
            .chain(columns.iter().map(|column| &column.counter.name));
        let names = self.names.ids().map(|name| self.names.0.get(name.0).len());
        Exceeded::Name.check(names.chain(labels.map(String::len)).max().unwrap_or(0), NAME_BYTES)
    }
}
