#pragma once

#include "connectors/files/backlog.h"

namespace outfall::files {

// One task's way to the engine, which keeps the backlog told of the positions that it moves.
class TaskLink {
 public:
  TaskLink(SpoutContext& engine, Backlog& shared)
      : context(engine),
        backlog(shared),
        options(shared.options),
        index(engine.info().index),
        polls(options.watch && !engine.draining()) {}

  void advance(const SplitPtr& split, Position to) {
    context.advance(split, std::move(to));
    note_advance(*split);
  }
  void note_advance(const Split& split) {
    backlog.advanced(index, split.name(), *split.position());
    unsettled_ = wants_commit_ = true;
  }
  // A commit may go by without a call to `committed`.
  void notice_commits() {
    if (unsettled_ && context.settled()) backlog.settled(index);
    unsettled_ = unsettled_ && !context.settled();
  }
  // Unless it has asked since it last advanced.
  void request_commit() {
    if (std::exchange(wants_commit_, false) && unsettled_) context.request_commit();
  }
  void report(const std::string& failure) {
    if (backlog.is_news(failure)) context.report_failure(failure);
  }

  SpoutContext& context;
  Backlog& backlog;
  const Options& options;
  const int index;
  const bool polls;
  bool trusts = true;  // Until a file that it took on trust has cost a batch.

 private:
  bool unsettled_ = false;
  bool wants_commit_ = false;
};

}  // namespace outfall::files
