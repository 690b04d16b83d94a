#include <arrow/array/array_binary.h>
#include <arrow/array/array_decimal.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>

#include <array>
#include <cstring>

#include "base/base64.h"
#include "base/fail.h"
#include "base/json_string.h"
#include "format/parquet_module/module.h"
#include "schema/scalars.h"

namespace outfall::parquet_module {
namespace {

constexpr std::int64_t rows_per_piece = 1024;

class Input final : public arrow::io::RandomAccessFile {
 public:
  explicit Input(StoredFile file) : file_(std::move(file)) {}

  arrow::Result<std::int64_t> GetSize() override { return static_cast<std::int64_t>(file_.size); }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Seek(std::int64_t position) override {
    if (std::exchange(position_, position) != position) reader_.reset();
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Read(std::int64_t size, void* out) override {
    if (!reader_) reader_ = file_.open(position_);
    std::size_t filled = 0;
    for (std::size_t count = 1; count > 0 && std::cmp_less(filled, size); filled += count)
      count = reader_->read(static_cast<char*>(out) + filled, size - filled);
    position_ += static_cast<std::int64_t>(filled);
    return static_cast<std::int64_t>(filled);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::Buffer> buffer,
                          arrow::AllocateBuffer(size, arrow::system_memory_pool()));
    ARROW_ASSIGN_OR_RAISE(const std::int64_t filled, Read(size, buffer->mutable_data()));
    return arrow::SliceBuffer(buffer, 0, filled);
  }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

 private:
  StoredFile file_;
  std::unique_ptr<Reader> reader_;
  std::int64_t position_ = 0;
};

void check(const arrow::Status& status) {
  if (status.ok()) return;
  const std::string& why = status.message();
  fail(Error::Kind::failed, "is damaged, or is no Parquet file: {}", why.substr(0, why.find('\n')));
}

template <class T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

template <class Array>
const Array& as(const arrow::Array& array) {
  return static_cast<const Array&>(array);
}

// An array with the arrays inside it, since Arrow takes a lock each time that it is asked for one.
struct Column {
  explicit Column(std::shared_ptr<arrow::Array> whole, std::string before = {})
      : array(std::move(whole)), type(array->type_id()), label(std::move(before)) {
    if (type == arrow::Type::STRUCT) {
      const auto& fields = as<arrow::StructArray>(*array);
      for (int i = 0; i < fields.num_fields(); ++i)
        children.emplace_back(fields.field(i),
                              (i > 0 ? "," : "") + json_string(array->type()->field(i)->name()) + ':');
    } else if (type == arrow::Type::MAP &&
               as<arrow::MapArray>(*array).keys()->type_id() == arrow::Type::STRING) {
      children.emplace_back(as<arrow::MapArray>(*array).keys());
      children.emplace_back(as<arrow::MapArray>(*array).items());
    } else if (type == arrow::Type::MAP || type == arrow::Type::LIST) {
      children.emplace_back(as<arrow::ListArray>(*array).values());
    }
  }

  std::shared_ptr<arrow::Array> array;
  arrow::Type::type type;
  std::string label;             // In a struct, all that stands before its value.
  std::vector<Column> children;  // A struct's fields, a list's values, or a map's keys and values.
};

void append_value(const Column& column, std::int64_t row, Buffer& out);

void append_struct(const Column& column, std::int64_t row, Buffer& out) {
  out.push_back('{');
  for (const Column& field : column.children) {
    out.append(field.label);
    append_value(field, row, out);
  }
  out.push_back('}');
}

void append_items(const Column& column, std::int64_t row, Buffer& out) {
  const auto& array = as<arrow::ListArray>(*column.array);
  const bool has_keys = column.children.size() == 2;
  out.push_back(has_keys ? '{' : '[');
  for (std::int64_t i = array.value_offset(row); i < array.value_offset(row + 1); ++i) {
    if (i > array.value_offset(row)) out.push_back(',');
    if (has_keys) {
      append_value(column.children.front(), i, out);
      out.push_back(':');
    }
    append_value(column.children.back(), i, out);
  }
  out.push_back(has_keys ? '}' : ']');
}

void append_decimal(const arrow::Decimal128Array& array, std::int64_t row, Buffer& out) {
  schema::Int128 unscaled = 0;
  std::memcpy(&unscaled, array.GetValue(row), sizeof unscaled);
  schema::append_decimal(unscaled, static_cast<const arrow::DecimalType&>(*array.type()).scale(), out);
}

void append_time(const arrow::TimestampArray& array, std::int64_t row, Buffer& out) {
  constexpr std::array<std::int64_t, 4> per_second{1, 1'000, 1'000'000, 1'000'000'000};
  const auto& type = static_cast<const arrow::TimestampType&>(*array.type());
  schema::append_time(array.Value(row), per_second.at(type.unit()), !type.timezone().empty(), out);
}

void append_value(const Column& column, std::int64_t row, Buffer& out) {
  const arrow::Array& array = *column.array;
  if (array.IsNull(row)) return out.append("null");
  switch (column.type) {
    case arrow::Type::BOOL:
      return Value(as<arrow::BooleanArray>(array).Value(row)).append_json(out);
    case arrow::Type::INT32:
      return Value(as<arrow::Int32Array>(array).Value(row)).append_json(out);
    case arrow::Type::INT64:
      return Value(as<arrow::Int64Array>(array).Value(row)).append_json(out);
    case arrow::Type::FLOAT:
      return schema::append_float(as<arrow::FloatArray>(array).Value(row), out);
    case arrow::Type::DOUBLE:
      return schema::append_double(as<arrow::DoubleArray>(array).Value(row), out);
    case arrow::Type::STRING:
      return Value(as<arrow::StringArray>(array).GetView(row)).append_json(out);
    case arrow::Type::BINARY:
      return append_base64(as<arrow::BinaryArray>(array).GetView(row), out);
    case arrow::Type::DECIMAL128:
      return append_decimal(as<arrow::Decimal128Array>(array), row, out);
    case arrow::Type::DATE32:
      return schema::append_date(as<arrow::Date32Array>(array).Value(row), out);
    case arrow::Type::TIMESTAMP:
      return append_time(as<arrow::TimestampArray>(array), row, out);
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      return append_items(column, row, out);
    case arrow::Type::STRUCT:
      return append_struct(column, row, out);
    default:
      fail(Error::Kind::failed, "has a column of {}, which Outfall neither writes nor reads",
           array.type()->ToString());
  }
}

class Lines final : public PieceReader {
 public:
  explicit Lines(const StoredFile& file) {
    parquet::ReaderProperties pages(arrow::system_memory_pool());
    pages.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties rows;
    rows.set_pre_buffer(false);
    rows.set_batch_size(rows_per_piece);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(std::make_shared<Input>(file), pages));
    file_ = checked(builder.memory_pool(arrow::system_memory_pool())->properties(rows)->Build());
    batches_ = checked(file_->GetRecordBatchReader());
  }

 private:
  bool next_piece(Buffer& out) override {
    const std::shared_ptr<arrow::RecordBatch> batch = checked(batches_->Next());
    if (!batch) return false;
    const Column rows(checked(batch->ToStructArray()));
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      append_struct(rows, row, out);
      out.push_back('\n');
    }
    return true;
  }

  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
};

}  // namespace

std::unique_ptr<Reader> read(const StoredFile& file) { return std::make_unique<Lines>(file); }

}  // namespace outfall::parquet_module
