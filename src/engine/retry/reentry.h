#pragma once

#include "engine/dead_letter.h"
#include "engine/retry/route.h"
#include "ledger/layout.h"

namespace outfall {

// Turns dead letters back into tuples.
class Reentry {
 public:
  Reentry(const RetryRoute& route, const Layout& state, TaskContext& context)
      : route_(route), state_(state), context_(context) {}

  // Emits the whole record where that doubles nothing, else the tuple that failed. A Failure says why neither
  // can be done rightly, and then nothing is emitted.
  void emit(const Letter& letter, Block& arena);

 private:
  void emit_record(const Letter& letter, RejectedRecord record, Block& arena);
  void emit_tuple(const Letter& letter, RejectedRecord record);
  [[nodiscard]] const RetryRoute::Edge& find_edge(const Letter& letter) const;
  void add_row(const Entrance& entrance, const std::string& source, const RejectedRecord& record);
  [[nodiscard]] const Stream& stream_of(const Entrance& entrance) const {
    return route_.reader->streams[entrance.stream];
  }
  [[nodiscard]] std::shared_ptr<const std::string> read_head(const std::string& name);

  const RetryRoute& route_;
  const Layout& state_;
  TaskContext& context_;
  // The last of each, since neighbours tend to share them.
  std::string head_name_;
  std::shared_ptr<const std::string> head_;
  SplitPtr split_;
};

}  // namespace outfall
