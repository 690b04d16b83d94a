#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <algorithm>

#include "base/pool.h"
#include "format/parquet_module/columns.h"
#include "format/parquet_module/module.h"

namespace outfall::parquet_module {
namespace {

using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using schema::Kind;
using Physical = parquet::Type;

// Of the rows that show which columns should have dictionaries.
constexpr std::size_t sample_size = 1 << 20;
// Past this, a dictionary would only cost time and room.
constexpr double most_variety = 0.95;

static_assert(sizeof(Bytes) == sizeof(parquet::ByteArray) &&
              offsetof(Bytes, data) == offsetof(parquet::ByteArray, ptr));

parquet::schema::NodeVector fields_of(const schema::Type& structure);

NodePtr node_of(const schema::Type& type, const std::string& name,
                Repetition::type repetition = Repetition::OPTIONAL) {
  const auto leaf = [&](Physical::type physical,
                        std::shared_ptr<const LogicalType> logical = LogicalType::None(), int width = -1) {
    return parquet::schema::PrimitiveNode::Make(name, repetition, std::move(logical), physical, width);
  };
  const auto repeated = [&](const char* middle, const parquet::schema::NodeVector& fields,
                            std::shared_ptr<const LogicalType> logical) {
    return GroupNode::Make(name, repetition, {GroupNode::Make(middle, Repetition::REPEATED, fields)},
                           std::move(logical));
  };
  switch (type.kind) {
    case Kind::boolean:
      return leaf(Physical::BOOLEAN);
    case Kind::int32:
      return leaf(Physical::INT32);
    case Kind::int64:
      return leaf(Physical::INT64);
    case Kind::float32:
      return leaf(Physical::FLOAT);
    case Kind::float64:
      return leaf(Physical::DOUBLE);
    case Kind::string:
    case Kind::json:
      return leaf(Physical::BYTE_ARRAY, LogicalType::String());
    case Kind::binary:
      return leaf(Physical::BYTE_ARRAY);
    case Kind::decimal:  // Older Hives read no decimal that is stored as an integer.
      return leaf(Physical::FIXED_LEN_BYTE_ARRAY, LogicalType::Decimal(type.precision, type.scale),
                  decimal_width(type.precision));
    case Kind::date:
      return leaf(Physical::INT32, LogicalType::Date());
    case Kind::timestamp:
    case Kind::datetime:
      return leaf(Physical::INT64,
                  LogicalType::Timestamp(type.kind == Kind::timestamp, LogicalType::TimeUnit::MICROS));
    case Kind::list:
      return repeated("list", {node_of(type.children[0], "element")}, LogicalType::List());
    case Kind::map:
      return repeated(
          "key_value",
          {node_of({.kind = Kind::string}, "key", Repetition::REQUIRED), node_of(type.children[0], "value")},
          LogicalType::Map());
    default:
      return GroupNode::Make(name, repetition, fields_of(type));
  }
}

parquet::schema::NodeVector fields_of(const schema::Type& structure) {
  parquet::schema::NodeVector fields;
  for (const schema::Type& field : structure.children) fields.push_back(node_of(field, field.name));
  return fields;
}

template <class Type>
void write_batch(const Column& column, parquet::ColumnWriter& writer, const void* values) {
  const auto definitions = items_of<std::int16_t>(column.definitions);
  static_cast<parquet::TypedColumnWriter<Type>&>(writer).WriteBatch(
      std::ssize(definitions), definitions.data(), items_of<std::int16_t>(column.repetitions).data(),
      static_cast<const typename Type::c_type*>(values));
}

void write_column(const Column& column, parquet::ColumnWriter& writer) {
  const char* values = column.values.view().data();
  switch (writer.type()) {
    case Physical::BOOLEAN:
      return write_batch<parquet::BooleanType>(column, writer, values);
    case Physical::INT32:
      return write_batch<parquet::Int32Type>(column, writer, values);
    case Physical::INT64:
      return write_batch<parquet::Int64Type>(column, writer, values);
    case Physical::FLOAT:
      return write_batch<parquet::FloatType>(column, writer, values);
    case Physical::DOUBLE:
      return write_batch<parquet::DoubleType>(column, writer, values);
    case Physical::BYTE_ARRAY:
      return write_batch<parquet::ByteArrayType>(column, writer, values);
    default:
      std::vector<const char*> decimals(column.values.size() / column.width);
      for (std::size_t i = 0; i < decimals.size(); ++i) decimals[i] = values + i * column.width;
      write_batch<parquet::FLBAType>(column, writer, decimals.data());
  }
}

class Output final : public arrow::io::OutputStream {
 public:
  explicit Output(std::function<void(std::string_view)> write) : write_(std::move(write)) {}

  using OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override {
    if (write_) write_({static_cast<const char*>(data), static_cast<std::size_t>(size)});
    position_ += size;
    return arrow::Status::OK();
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }
  // All that follows is thrown away.
  void abandon() { write_ = nullptr; }

 private:
  std::function<void(std::string_view)> write_;
  std::int64_t position_ = 0;
};

// A row group is held as compressed pages, and ends when those and its dictionaries fill the memory.
class Encoder final : public GroupEncoder {
 public:
  Encoder(FileStart start, GroupFormat::Means means)
      : start_(std::move(start)),
        memory_(static_cast<std::int64_t>(means.memory)),
        threads_(means.threads),
        output_(std::make_shared<Output>(std::move(means.write))) {}
  // Arrow's writer would finish the file.
  ~Encoder() override { output_->abandon(); }

  bool add(std::string_view chunk) override {
    if (file_) {
      write_rows(chunk);
    } else {
      sample_.append(chunk);
      if (sample_.size() < sample_size) return false;
      open();
    }
    if (pool_.bytes_allocated() < group_limit_) return false;
    end_group();
    return true;
  }

  void end_group() override {
    if (!file_) open();
    if (group_ != nullptr) std::exchange(group_, nullptr)->Close();
  }

  void finish() override {
    end_group();
    file_->Close();
  }

 private:
  void open() {
    const Buffer sample = std::move(sample_);
    columns_.emplace(*start_.schema).fill(sample.view());
    const auto root = std::static_pointer_cast<GroupNode>(
        GroupNode::Make("schema", Repetition::REQUIRED, fields_of(*start_.schema)));
    file_ = parquet::ParquetFileWriter::Open(output_, root, properties_for(root));
    write_columns();
    columns_.emplace(*start_.schema);
  }

  std::shared_ptr<parquet::WriterProperties> properties_for(const NodePtr& root) {
    parquet::WriterProperties::Builder builder;
    builder.memory_pool(&pool_)->enable_page_checksum();
    // Where there is no dictionary, the one encoding that every reader knows for every type.
    builder.encoding(parquet::Encoding::PLAIN)->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
    const Compression& codec = start_.compression;
    if (codec.name == "snappy") builder.compression(parquet::Compression::SNAPPY);
    if (codec.name == "zstd")
      builder.compression(parquet::Compression::ZSTD)->compression_level(codec.level.value_or(1));
    if (codec.name == "gzip")
      builder.compression(parquet::Compression::GZIP)->compression_level(codec.level.value_or(4));

    parquet::SchemaDescriptor described;
    described.Init(root);
    std::int64_t large_dictionaries = 0;
    for (int i = 0; i < described.num_columns(); ++i) {
      const double variety = columns_->all()[i].variety();
      if (variety > most_variety) {
        builder.disable_dictionary(described.Column(i)->path());
      } else if (variety > most_variety / 2) {
        ++large_dictionaries;
      }
    }
    // Each column has several buffers of a page, and its dictionary takes several times its stored size.
    const std::int64_t page =
        std::clamp<std::int64_t>(memory_ / 12 / described.num_columns(), 8 << 10, 256 << 10);
    builder.data_pagesize(page)->max_rows_per_page(std::min<std::int64_t>(page / 4, 20'000));
    builder.dictionary_pagesize_limit(
        std::clamp<std::int64_t>(memory_ / 4 / (large_dictionaries + 1), 16 << 10, 1 << 20));
    return builder.build();
  }

  void write_rows(std::string_view rows) {
    columns_->fill(rows);
    write_columns();
  }

  void write_columns() {
    if (group_ == nullptr) {
      group_ = file_->AppendBufferedRowGroup();
      // With very many columns, an empty group may be larger than the memory.
      group_limit_ = std::max(memory_, 2 * pool_.bytes_allocated());
    }
    const std::vector<Column>& columns = columns_->all();
    for_each_index(columns.size(), threads_,
                   [&](std::size_t i) { write_column(columns[i], *group_->column(static_cast<int>(i))); });
  }

  const FileStart start_;
  const std::int64_t memory_;
  const int threads_;
  // Over the program's allocator, where Arrow's default would bring one of its own.
  arrow::ProxyMemoryPool pool_{arrow::system_memory_pool()};
  std::shared_ptr<Output> output_;
  Buffer sample_;
  std::optional<Columns> columns_;
  std::unique_ptr<parquet::ParquetFileWriter> file_;
  parquet::RowGroupWriter* group_ = nullptr;
  std::int64_t group_limit_ = 0;
};

}  // namespace

std::unique_ptr<GroupEncoder> write(const FileStart& file, GroupFormat::Means means) {
  return std::make_unique<Encoder>(file, std::move(means));
}

}  // namespace outfall::parquet_module

extern "C" __attribute__((visibility("default")))
const outfall::ParquetModule outfall_parquet{outfall::parquet_module::write, outfall::parquet_module::read};
