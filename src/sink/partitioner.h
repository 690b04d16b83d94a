#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "outfall/registry.h"
#include "sink/path_template.h"

namespace outfall {

// Fills a template with a record's time and fields. Whatever a field holds, the result stays inside the
// destination, is visible to Hadoop's readers, and is read back by Hive as that value.
class TemplatePartitioner final : public Partitioner {
 public:
  struct Style {
    // Fields stand as they are, and empty directory names fall away. The sink rejects what is then hidden or
    // outside the destination.
    bool verbatim;
    bool ends_in_prefix;  // The last part is no directory, but the start of a file's name.
  };

  explicit TemplatePartitioner(PathTemplate path, Style style = {});

  std::string_view partition(const Tuple& tuple, std::int64_t time_ms) override;
  [[nodiscard]] std::optional<std::int64_t> end_ms(std::int64_t time_ms) const override {
    return template_.end_ms(time_ms);
  }
  [[nodiscard]] Reads reads() const override {
    return {{template_.variables.begin(), template_.variables.end()}};
  }
  [[nodiscard]] const PathTemplate& path() const { return template_; }
  [[nodiscard]] bool ends_in_prefix() const { return style_.ends_in_prefix; }

 private:
  void move_to(std::int64_t time_ms);
  void append_field(std::string_view value);

  const PathTemplate template_;
  const Style style_;
  const std::int64_t granule_ms_;
  std::vector<Field> fields_;
  // Formatting a time costs more than all else that is done for a record.
  std::unordered_map<std::int64_t, std::vector<std::string>> texts_by_granule_;
  const std::vector<std::string>* texts_ = nullptr;
  std::uint64_t granule_start_ms_ = 0;
  std::string path_;
};

// Adds `day`, `hour` and `template`.
void register_partitioners(Registry& registry);

}  // namespace outfall
