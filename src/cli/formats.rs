//! `warpglass formats`

use std::sync::Arc;

use serde_json::json;

use super::{Outcome, output};
use crate::import::{FORMATS, Format};
use crate::table::{Field, Listing, Rows, Unit, write};

/// List the formats that can be read
#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Examples:\n  warpglass formats\n  warpglass formats --json")]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    if arguments.json {
        return output::json(json!({ "formats": FORMATS }), &[]);
    }
    type F = Field<(), &'static Format>;
    let columns = vec![
        F::new("id", "Id", Unit::Text, |(), format| format.id.into()),
        F::new("name", "Format", Unit::Text, |(), format| format.name.into()),
        F::new("extensions", "Usual extensions", Unit::Text, |(), format| {
            let extensions = format.extensions.iter().chain(format.shared_extensions);
            extensions.map(|extension| format!(".{extension}")).collect::<Vec<_>>().join(" ").into()
        }),
    ];
    let table = write::text(&Listing::of(Arc::new(Rows::new((), FORMATS.iter().collect(), columns))));
    output::text(&format!("{table}\nFiles are recognised by content, also through gzip and zstd.\n"), &[])
}
