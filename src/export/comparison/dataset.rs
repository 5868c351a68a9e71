//! A comparison as tables for other programs, in Parquet or CSV.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use super::{Report, RowLimit};
use crate::analysis::tables::comparison::{COMPARISON_TABLES, ComparisonSpec};
use crate::base::Progress;
use crate::export::dataset::Encoding;
use crate::export::file::{Error, Inputs};
use crate::table::{Field, Listing, Rows, Table, Unit, write};

pub struct ComparisonDataset<'a> {
    pub report: &'a Report,
    /// The first two columns of every table, by which the rows of many exports are told apart.
    pub names: &'a [String; 2],
    pub progress: &'a Progress,
}

/// A table, and the names of the runs that it compares.
struct Named {
    table: Arc<dyn Table>,
    names: [String; 2],
}

impl ComparisonDataset<'_> {
    /// Every table, also those without rows. The prefix keeps the files apart from those of one run's export.
    pub fn write_folder(&self, encoding: Encoding, inputs: &Inputs, folder: &Path) -> Result<(), Error> {
        let extension = if encoding == Encoding::Csv { "csv" } else { "parquet" };
        let names: Vec<_> = COMPARISON_TABLES.iter().map(|spec| format!("compare_{}.{extension}", spec.id)).collect();
        inputs.write_folder(folder, &names, |index, out| self.write(COMPARISON_TABLES[index], encoding, out))
    }

    pub fn write(&self, spec: &ComparisonSpec, encoding: Encoding, out: &mut (impl Write + Send)) -> io::Result<()> {
        let listing = with_names(self.report.table(spec).listing(RowLimit::NONE), self.names);
        self.progress.begin(format!("Writing {}", spec.id), listing.len() as u64);
        match encoding {
            Encoding::Parquet => write::parquet(&listing, out, self.progress),
            Encoding::Csv => write::csv(&listing, out, self.progress),
        }
    }
}

fn with_names(listing: Listing, names: &[String; 2]) -> Listing {
    type F = Field<Named, usize>;
    let mut fields = vec![
        F::new("run_a", "Run A", Unit::Text, |named, _| named.names[0].as_str().into()),
        F::new("run_b", "Run B", Unit::Text, |named, _| named.names[1].as_str().into()),
    ];
    for position in listing.program_columns() {
        let column = listing.table.columns()[position].clone();
        fields.push(F::new(column.key, column.title, column.unit, move |named, &row| named.table.value(row, position)));
    }
    let rows = listing.rows().collect();
    Listing::of(Arc::new(Rows::new(Named { table: listing.table, names: names.clone() }, rows, fields)))
}
