#pragma once

#include <array>
#include <string_view>

#include "outfall/bytes.h"

// What the writer and the reader of Hadoop's SequenceFiles agree on.
namespace outfall::sequence {

inline constexpr std::string_view magic = "SEQ\x06";
// Stands where a record's length would, before a sync marker.
inline constexpr std::uint32_t sync_escape = 0xffffffff;

enum class Writable : std::uint8_t {
  bytes,
  text,
  int64,
  null,
  int32,
  vint,
  vlong,
  boolean,
  float32,
  float64
};

inline constexpr std::string_view writable_package = "org.apache.hadoop.io.";
// In the order of Writable.
inline constexpr std::array<std::string_view, 10> writable_classes{
    "BytesWritable", "Text",          "LongWritable",    "NullWritable",  "IntWritable",
    "VIntWritable",  "VLongWritable", "BooleanWritable", "FloatWritable", "DoubleWritable"};

struct HadoopCodec {
  std::string_view name;
  std::string_view java_class;
};

// The first class of a name is the one to write.
inline constexpr auto codecs = std::to_array<HadoopCodec>({
    {"deflate", "org.apache.hadoop.io.compress.DefaultCodec"},
    {"deflate", "org.apache.hadoop.io.compress.DeflateCodec"},
    {"gzip", "org.apache.hadoop.io.compress.GzipCodec"},
    {"bzip2", "org.apache.hadoop.io.compress.BZip2Codec"},
    {"snappy", "org.apache.hadoop.io.compress.SnappyCodec"},
    {"lz4", "org.apache.hadoop.io.compress.Lz4Codec"},
    {"zstd", "org.apache.hadoop.io.compress.ZStandardCodec"},
    {"lzo", "com.hadoop.compression.lzo.LzoCodec"},
    {"lzo", "org.apache.hadoop.io.compress.LzoCodec"},
});

// Hadoop's numbers of varying length: up to 127 as one byte, else a byte that tells how many follow.
inline constexpr int vint_base = -112;

}  // namespace outfall::sequence
