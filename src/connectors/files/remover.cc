#include "connectors/files/remover.h"

#include "base/fail.h"
#include "connectors/files/take_away.h"
#include "outfall/log.h"

namespace outfall::files {

void Remover::add(Job job, Position end) {
  const std::string split = job.file.url;
  uncommitted_[split] = {std::move(job), std::move(end)};
}

void Remover::committed(const std::string& split, const Position& position) {
  const auto found = uncommitted_.find(split);
  if (found != uncommitted_.end() && found->second.end == position)
    due_.push_back(std::move(uncommitted_.extract(found).mapped()));
}

void Remover::work(Duration patience) {
  const auto remove_each = [this] {
    for (Removal& each : under_way_) {
      each.fault = fault_of([&] { each.gone = take_away(options_, each.job.file, each.end.offset); });
      ++tried_;
    }
  };
  const auto gather = [this](const std::optional<Error>& outage) {
    for (std::size_t at = 0; at < under_way_.size(); ++at)
      at < tried_ ? results_.push_back(std::move(under_way_[at])) : due_.push_back(std::move(under_way_[at]));
    under_way_.clear();
    tried_ = 0;
    if (!outage) return;
    if (!options_.is_remote()) throw Error(*outage);
    log::warn(fmt::format("{}; waiting", outage->what()));
    retry_at_ = Clock::now() + std::chrono::seconds(2);
  };
  if (errand_.pending() && !errand_.finish({})) return;
  if (due_.empty() || Clock::now() < retry_at_) return;
  under_way_.swap(due_);
  errand_.start(remove_each, gather);
  errand_.finish(patience);
}

void Remover::forget_all() {
  errand_.cancel();
  uncommitted_.clear();
  due_.clear();
  results_.clear();
  under_way_.clear();
  tried_ = 0;
}

}  // namespace outfall::files
