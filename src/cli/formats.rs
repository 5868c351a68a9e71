//! `warpglass formats`

use serde_json::json;

use super::{Outcome, output};
use crate::export::table::{Align, Table};
use crate::import::FORMATS;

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
    let mut table = Table::new(["Id", "Format", "Usual extensions"].map(|title| (title, Align::Left)));
    for format in FORMATS {
        let extensions: Vec<String> =
            format.extensions.iter().chain(format.shared_extensions).map(|extension| format!(".{extension}")).collect();
        table.rows.push(vec![format.id.to_owned(), format.name.to_owned(), extensions.join(" ")]);
    }
    output::text(&format!("{}\nFiles are recognised by content, also through gzip and zstd.\n", table.text()), &[])
}
