#pragma once

#include <atomic>
#include <mutex>
#include <stop_token>

#include "engine/lineage.h"
#include "engine/shared_progress.h"
#include "ledger/run.h"
#include "outfall/target.h"
#include "outfall/topology.h"

namespace outfall {

inline constexpr const char* journal_type = "journal";

// The committing side of a sink that has a target. To publish a batch is to apply it, after all that the
// ledger has before it.
class Journal final : public Destination {
 public:
  // What it needs of the process that it serves.
  struct Host {
    const Topology& topology;
    const RunOptions& options;
    const Location& state;
    SharedProgress& progress;
    std::stop_token stop;
    Run* run = nullptr;  // The present one.
    const Lineage* lineage = nullptr;
  };

  // `target` is null for a sink that the topology no longer has.
  Journal(const Host& host, std::string sink, Target* target)
      : host_(host), layout_(host.state), sink_(std::move(sink)), target_(target) {}

  // A file for a batch, and its name in the run's directory.
  [[nodiscard]] std::pair<std::unique_ptr<FileWriter>, std::string> create(const RunId& run) const;
  [[nodiscard]] bool is_publishing() const { return publishing_ > 0; }

  [[nodiscard]] Address address() const override { return {journal_type}; }
  void check() override {}  // The engine tries the state and the target.
  std::string find_foreign_output(std::string_view ledger) override;
  std::vector<std::string> open(std::string_view ledger) override;
  void publish(const RunId& run, std::span<const Output> outputs) override;
  void recover(const RunId& run, std::span<const Output> outputs, std::span<const Note> notes) override;
  void discard(const RunId& run) override;
  void announce(std::span<const Output> /*outputs*/) override {}

 private:
  [[nodiscard]] MarkerOwner owner(std::string_view ledger) const;
  [[nodiscard]] std::string path(std::string_view name) const;
  [[nodiscard]] bool is_waiting(const std::string& run, const Output& output) const;
  void apply_through(const std::string& run, const Output& output);
  // Applies the first batch that the target lacks, if there is one.
  void apply_next();
  void refuse_stray_marker(Transaction& transaction, const std::optional<Turn>& next) const;
  void publish_refusals(const Marker& marker) const;

  const Host& host_;
  const Layout layout_;
  const std::string sink_;
  Target* const target_;
  std::mutex mutex_;
  std::atomic<int> publishing_ = 0;
};

}  // namespace outfall
