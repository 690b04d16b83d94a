#include "sink/sampled_schema.h"

#include "base/text.h"
#include "outfall/error.h"
#include "schema/row_writer.h"

namespace outfall {
namespace {

constexpr std::size_t most_files = 20;
constexpr std::size_t bytes_per_file = 4 << 20;

void find_newest(const Location& directory, std::vector<std::string>& paths) {
  const std::vector<FileInfo> entries = list_if_present(*directory.store, directory.path);
  for (auto entry = entries.rbegin(); entry != entries.rend() && paths.size() < most_files; ++entry) {
    if (is_hidden(entry->name)) continue;
    const std::string path = directory / entry->name;
    entry->directory ? find_newest({directory.store, path}, paths) : paths.push_back(path);
  }
}

std::string start_of(Store& store, const std::string& path, const Registry& registry) {
  std::unique_ptr<Reader> reader = store.open(path, 0);
  const CodecType* type = registry.codec_of_file(path);
  const std::shared_ptr<const Codec> codec = type != nullptr ? type->make({}) : nullptr;
  const std::unique_ptr<Reader> text = codec ? codec->decompress(std::move(reader)) : std::move(reader);
  std::string start(bytes_per_file, '\0');
  std::size_t size = 0;
  for (std::size_t count = 1; count > 0 && size < start.size(); size += count)
    count = text->read(start.data() + size, start.size() - size);
  return start.erase(size);
}

}  // namespace

schema::Type sample_schema(const Location& directory, const Registry& registry) {
  std::vector<std::string> paths;
  find_newest(directory, paths);
  const schema::TableOptions options;
  schema::TableUse use(std::make_shared<schema::Table>(options, nullptr, ""));
  const Stream stream{.fields = {std::string(whole_record_field)}};
  schema::RowWriter writer;
  for (const std::string& path : paths) {
    for (const std::string& line : split(start_of(*directory.store, path, registry), '\n')) {
      const Value record = Value::json(line);
      Buffer row;
      try {
        writer.write({stream, &record, nullptr}, use, row);
      } catch (const Failure&) {
        continue;  // It is cut off, or is at odds with the records before it.
      }
    }
  }
  return use.form->shape.type().value_or(schema::Type());
}

}  // namespace outfall
