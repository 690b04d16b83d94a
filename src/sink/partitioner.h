#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "outfall/policies.h"
#include "sink/path_template.h"

namespace outfall {

// Fills a template with a record's time and fields. Whatever a field holds, the result stays inside the
// destination, is visible to Hadoop's readers, and is read back by Hive as that value.
class TemplatePartitioner final : public Partitioner {
 public:
  explicit TemplatePartitioner(const PathTemplate& path);

  std::string_view partition(const Tuple& tuple, std::int64_t time_ms) override;

 private:
  void move_to(std::int64_t time_ms);

  const PathTemplate& template_;
  const std::int64_t granule_ms_;
  std::vector<Field> fields_;
  // Formatting a time costs more than all else that is done for a record.
  std::unordered_map<std::int64_t, std::vector<std::string>> texts_by_granule_;
  const std::vector<std::string>* texts_ = nullptr;
  std::uint64_t granule_start_ms_ = 0;
  std::string path_;
};

// `day`, `hour` or a template; empty for `none`.
[[nodiscard]] std::optional<PathTemplate> parse_partition(const Setting& setting, cctz::time_zone zone);

}  // namespace outfall
