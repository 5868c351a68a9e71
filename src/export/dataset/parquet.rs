//! Writes rows as a Parquet file, holding one group of rows at a time.

use std::io::{self, Write};
use std::sync::Arc;

use foldhash::HashMap;
use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use super::{Datum, Sink, Type};

/// A group ends at this many rows, which is DuckDB's own size, or at this many bytes of different texts.
const GROUP_ROWS: usize = 122_880;
const GROUP_TEXT_BYTES: usize = 32 << 20;

/// One column of a group. Only the list of its own type is used.
#[derive(Default)]
struct Values {
    /// For each row, 1 if it has a value.
    levels: Vec<i16>,
    texts: Vec<ByteArray>,
    wholes: Vec<i64>,
    reals: Vec<f64>,
}

struct Group {
    columns: Vec<Values>,
    rows: usize,
    /// Equal texts share their bytes: a kernel's name can have thousands.
    texts: HashMap<String, ByteArray>,
    text_bytes: usize,
}

impl Group {
    fn new(columns: usize) -> Self {
        let columns = std::iter::repeat_with(Values::default).take(columns).collect();
        Self { columns, rows: 0, texts: HashMap::default(), text_bytes: 0 }
    }

    fn push(&mut self, row: &[Datum<'_>]) {
        self.rows += 1;
        for (values, datum) in self.columns.iter_mut().zip(row) {
            values.levels.push(i16::from(!matches!(datum, Datum::Null)));
            match datum {
                Datum::Null => {}
                Datum::Whole(number) => values.wholes.push(*number),
                Datum::Real(number) => values.reals.push(*number),
                Datum::Text(text) => {
                    let known = self.texts.get(&**text).cloned();
                    values.texts.push(known.unwrap_or_else(|| {
                        self.text_bytes += text.len();
                        self.texts.entry(text.to_string()).or_insert(ByteArray::from(&**text)).clone()
                    }));
                }
            }
        }
    }

    fn write<W: Write + Send>(
        self,
        types: &[(&str, Type)],
        file: &mut SerializedFileWriter<W>,
    ) -> Result<(), ParquetError> {
        let mut group = file.next_row_group()?;
        for (values, (_, kind)) in self.columns.iter().zip(types) {
            let Some(mut column) = group.next_column()? else { break };
            let levels = Some(&values.levels[..]);
            match kind {
                Type::Text => column.typed::<ByteArrayType>().write_batch(&values.texts, levels, None)?,
                Type::Whole => column.typed::<Int64Type>().write_batch(&values.wholes, levels, None)?,
                Type::Real => column.typed::<DoubleType>().write_batch(&values.reals, levels, None)?,
            };
            column.close()?;
        }
        group.close().map(drop)
    }
}

/// `rows` gives each row to the function that it is handed.
pub fn write(
    columns: &[(&str, Type)],
    out: impl Write + Send,
    rows: impl FnOnce(&mut Sink<'_>) -> io::Result<()>,
) -> io::Result<()> {
    let field = |&(name, kind): &(&str, Type)| match kind {
        Type::Text => format!("OPTIONAL BYTE_ARRAY {name} (STRING);"),
        Type::Whole => format!("OPTIONAL INT64 {name};"),
        Type::Real => format!("OPTIONAL DOUBLE {name};"),
    };
    let schema = format!("message warpglass {{ {} }}", columns.iter().map(field).collect::<String>());
    let version = KeyValue::new("warpglass.schema".to_owned(), "1".to_owned());
    let properties =
        WriterProperties::builder().set_compression(Compression::SNAPPY).set_key_value_metadata(Some(vec![version]));
    let schema = Arc::new(parse_message_type(&schema).map_err(cause)?);
    let mut file = SerializedFileWriter::new(out, schema, Arc::new(properties.build())).map_err(cause)?;
    let mut group = Group::new(columns.len());
    rows(&mut |row| {
        group.push(row);
        if group.rows < GROUP_ROWS && group.text_bytes < GROUP_TEXT_BYTES {
            return Ok(());
        }
        std::mem::replace(&mut group, Group::new(columns.len())).write(columns, &mut file).map_err(cause)
    })?;
    if group.rows > 0 {
        group.write(columns, &mut file).map_err(cause)?;
    }
    file.close().map(drop).map_err(cause)
}

/// The system's own error where there is one, so that a full disk is called that.
fn cause(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(inner) => inner.downcast().map_or_else(io::Error::other, |error| *error),
        other => io::Error::other(other),
    }
}
