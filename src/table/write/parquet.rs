//! Writes rows as a Parquet file, holding one group of rows at a time.

use std::io::{self, Write};
use std::sync::Arc;

use foldhash::HashMap;
use parquet::basic::{self, Compression, LogicalType};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use super::for_each_row;
use crate::base::Progress;
use crate::table::{Listing, Storage, Value};

/// A group ends at this many rows, which is DuckDB's own size, or at this many bytes of different texts.
const GROUP_ROWS: usize = 122_880;
const GROUP_TEXT_BYTES: usize = 32 << 20;

/// One column of a group. Only the list of its own type is used.
#[derive(Default)]
struct Values {
    /// For each row, 1 if it has a value.
    levels: Vec<i16>,
    texts: Vec<ByteArray>,
    flags: Vec<bool>,
    ints: Vec<i64>,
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

    fn push<'a>(&mut self, row: impl Iterator<Item = Value<'a>>) {
        self.rows += 1;
        for (values, value) in self.columns.iter_mut().zip(row) {
            values.levels.push(i16::from(!value.is_null()));
            match &value {
                Value::Null => {}
                Value::Bool(flag) => values.flags.push(*flag),
                Value::Int(number) => values.ints.push(*number),
                Value::Real(number) => values.reals.push(*number),
                Value::Text(text) => {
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
        types: &[(&str, Storage)],
        file: &mut SerializedFileWriter<W>,
    ) -> Result<(), ParquetError> {
        let mut group = file.next_row_group()?;
        for (values, (_, kind)) in self.columns.iter().zip(types) {
            let Some(mut column) = group.next_column()? else { break };
            let levels = Some(&values.levels[..]);
            match kind {
                Storage::Text => column.typed::<ByteArrayType>().write_batch(&values.texts, levels, None)?,
                Storage::Bool => column.typed::<BoolType>().write_batch(&values.flags, levels, None)?,
                Storage::Int => column.typed::<Int64Type>().write_batch(&values.ints, levels, None)?,
                Storage::Real => column.typed::<DoubleType>().write_batch(&values.reals, levels, None)?,
            };
            column.close()?;
        }
        group.close().map(drop)
    }
}

pub fn parquet(listing: &Listing, out: impl Write + Send, progress: &Progress) -> io::Result<()> {
    let (table, positions) = (&*listing.table, listing.program_columns());
    let typed = positions.iter().map(|&at| (&*table.columns()[at].key, table.columns()[at].unit.storage()));
    let columns: &[(&str, Storage)] = &typed.collect::<Vec<_>>();
    let fields = columns.iter().map(|&(name, storage)| {
        let (physical, logical) = match storage {
            Storage::Text => (basic::Type::BYTE_ARRAY, Some(LogicalType::String)),
            Storage::Bool => (basic::Type::BOOLEAN, None),
            Storage::Int => (basic::Type::INT64, None),
            Storage::Real => (basic::Type::DOUBLE, None),
        };
        Type::primitive_type_builder(name, physical).with_logical_type(logical).build().map(Arc::new)
    });
    let schema = Type::group_type_builder("warpglass").with_fields(fields.collect::<Result<_, _>>().map_err(cause)?);
    let version = KeyValue::new("warpglass.schema".to_owned(), "1".to_owned());
    let properties =
        WriterProperties::builder().set_compression(Compression::SNAPPY).set_key_value_metadata(Some(vec![version]));
    let schema = Arc::new(schema.build().map_err(cause)?);
    let mut file = SerializedFileWriter::new(out, schema, Arc::new(properties.build())).map_err(cause)?;
    let mut group = Group::new(columns.len());
    for_each_row(listing, progress, |row| {
        group.push(positions.iter().map(|&column| table.value(row, column)));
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
