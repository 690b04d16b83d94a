#pragma once

#include "outfall/sink.h"
#include "sink/actions.h"
#include "store/store.h"

namespace outfall {

// Stages files in a hidden directory below the destination, and publishes them by renaming.
class FileDestination final : public Destination {
 public:
  FileDestination(Location root, Actions actions) : root_(std::move(root)), actions_(std::move(actions)) {}

  [[nodiscard]] const Location& root() const { return root_; }
  [[nodiscard]] std::string staging(const RunId& run) const;
  [[nodiscard]] std::string staged_path(const RunId& run, const std::string& staged) const;
  // Keeps a name for a run until it is published. False if a file has it, or another in this process will.
  [[nodiscard]] bool claim(const RunId& run, const std::string& name) const;
  // Gives a staged file, still open, its final name. The note lets `recover` withdraw it.
  void reveal(RunScope& run, const Output& output) const;

  [[nodiscard]] Address address() const override;
  [[nodiscard]] std::vector<std::string> directories() const override;
  void check() override;
  std::string find_foreign_output(std::string_view ledger) override;
  std::vector<std::string> open(std::string_view ledger) override;
  void publish(const RunId& run, std::span<const Output> outputs) override;
  void recover(const RunId& run, std::span<const Output> outputs, std::span<const Note> notes) override;
  void discard(const RunId& run) override;
  void announce(std::span<const Output> outputs) override;
  [[nodiscard]] std::optional<CompletionRule> completion_rule() const override {
    return actions_.success ? std::optional(actions_.success->rule) : std::nullopt;
  }
  void complete(const std::string& partition) override {
    actions_.success.value().write({root_.store, root_ / partition});
  }

  // How many files are worked on at once. One makes the order of calls to the store repeatable.
  int width = 16;

 private:
  void withdraw(const RunId& run, const Note& note) const;

  Location root_;
  Actions actions_;
};

}  // namespace outfall
