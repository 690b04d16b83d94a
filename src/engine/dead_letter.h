#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/lineage.h"
#include "outfall/spout.h"

// docs/retry.md has the format.
namespace outfall {

class Run;

// A rejected record as one line of JSON. A tuple of `rejected_stream` is a letter already, and stays as it
// is.
[[nodiscard]] std::string dead_letter(const Tuple& tuple, const std::string& component,
                                      std::string_view reason, const Lineage& lineage);

// Stores the first lines of files in the state, where letters name them. For one thread.
class HeadKeeper {
 public:
  void keep(const Tuple& rejected, Run& run);

 private:
  std::shared_ptr<const std::string> last_;
};

// A dead letter, read back.
struct Letter {
  using Fields = std::map<std::string, Value, std::less<>>;

  // Its text is put in `arena`. A Failure if the line is no letter.
  Letter(std::string_view line, Block& arena);

  std::string component;
  std::string target;  // The component that lacks it.
  std::string source;
  RejectedRecord record;
  bool has_bytes = false;
  std::string head;           // The name of its file's first lines.
  std::optional<bool> whole;  // Empty in the letters of releases that had no `retry`.
  std::optional<Fields> tuple;
  std::string input;   // The tuple's component,
  std::string stream;  // and its stream, if those are known.
  std::map<std::string, std::vector<std::string>> land_flags;
};

// A member of a JSON object, or of one in it, as in "data.id"; null if there is none.
[[nodiscard]] Value member_of(std::string_view record, std::string_view name, Block& arena);

}  // namespace outfall
