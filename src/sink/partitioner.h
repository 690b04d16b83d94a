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
  explicit TemplatePartitioner(PathTemplate path);

  std::string_view partition(const Tuple& tuple, std::int64_t time_ms) override;
  [[nodiscard]] std::optional<std::int64_t> end_ms(std::int64_t time_ms) const override {
    return template_.end_ms(time_ms);
  }
  [[nodiscard]] Reads reads() const override {
    return {{template_.variables.begin(), template_.variables.end()}};
  }
  [[nodiscard]] const PathTemplate& path() const { return template_; }

 private:
  void move_to(std::int64_t time_ms);

  const PathTemplate template_;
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
