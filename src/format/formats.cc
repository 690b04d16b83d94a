#include "format/formats.h"

#include "format/avro/avro_format.h"
#include "format/csv_format.h"
#include "format/delimited_format.h"
#include "format/file_readers.h"
#include "format/json_format.h"
#include "format/lines.h"
#include "format/parquet_format.h"
#include "format/sequence/sequence_format.h"

namespace outfall {

void register_formats(Registry& registry) {
  const Option fields{.name = "fields",
                      .shape = Option::Shape::list,
                      .help = "The fields to write, in order; by default all"};
  registry.add_format<LinesFormat>("lines",
                                   {{.name = "newlines", .help = "As the sink's option of that name"}},
                                   "The field value, as it is, on one line");
  registry.add_format<DelimitedFormat>(
      "delimited",
      {fields,
       {.name = "delimiter", .fallback = ",", .help = "What stands between fields"},
       {.name = "record_delimiter", .fallback = "\\n", .help = "What ends a record"},
       {.name = "null_text", .fallback = "\\N", .help = "What stands for null"},
       {.name = "escape",
        .fallback = "backslash",
        .help = "backslash, for Hive's ESCAPED BY, or none, as in Storm"}},
      "Fields between delimiters, with null as \\N");
  registry.add_format<CsvFormat>(
      "csv",
      {fields,
       {.name = "delimiter", .fallback = ",", .help = "The one character between fields"},
       {.name = "header", .fallback = "false", .help = "Start each file with the names of the fields"}},
      "CSV as in RFC 4180");
  registry.add_format<JsonFormat>("json", {fields}, "One JSON object on each line");
  registry.add_format<ParquetFormat>("parquet", {}, "Parquet files, with the sink's schema");
  registry.add_format<AvroFormat>("avro", {}, "Avro container files, with the sink's schema");
  registry.add_format<SequenceFormat>("sequence", SequenceFormat::declare(), "Hadoop's SequenceFiles");
}

std::vector<FileReaderType> file_readers() {
  return {
      parquet_file_reader(),
      {".avro", avro_magic, read_avro_file, true},
      {".seq", sequence::magic, read_sequence_file},
  };
}

}  // namespace outfall
