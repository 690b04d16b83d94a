#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/store.h"

namespace outfall {

// Where each thing lives under a state URL. docs/ledger.md describes the files.
class Layout {
 public:
  explicit Layout(Location state) : state_(std::move(state)) {}

  [[nodiscard]] Store& store() const { return *state_.store; }
  [[nodiscard]] std::string url() const { return state_.url(); }

  [[nodiscard]] std::string id() const { return state_ / "id"; }
  [[nodiscard]] std::string last_error() const { return state_ / "last-error.json"; }
  [[nodiscard]] std::string entries() const { return state_ / "ledger"; }
  [[nodiscard]] std::string snapshots() const { return state_ / "snapshots"; }
  [[nodiscard]] std::string history() const { return state_ / "history"; }
  [[nodiscard]] std::string recent() const { return state_ / "recent"; }
  [[nodiscard]] std::string segments() const { return state_ / "segments"; }
  [[nodiscard]] std::string crew() const { return state_ / "crew"; }
  [[nodiscard]] std::string runs() const { return state_ / "runs"; }
  [[nodiscard]] std::string journal() const { return state_ / "journal"; }
  [[nodiscard]] std::string rejected() const { return state_ / "rejected"; }
  [[nodiscard]] std::string retried() const { return state_ / "retried"; }
  [[nodiscard]] std::string heads() const { return state_ / "heads"; }
  [[nodiscard]] std::string retiring() const { return state_ / "retiring"; }

  [[nodiscard]] std::string entry(std::uint64_t number) const;
  [[nodiscard]] std::string snapshot(std::uint64_t number) const;
  [[nodiscard]] std::string archive(std::uint64_t first, std::uint64_t last) const;
  [[nodiscard]] std::string digest(std::uint64_t first, std::uint64_t last) const;
  [[nodiscard]] std::string segment(std::uint64_t first, std::uint64_t last) const;
  [[nodiscard]] std::string run(const std::string& id) const { return runs() + '/' + id; }
  [[nodiscard]] std::string retiring(const std::string& id) const { return retiring() + '/' + id; }

  // The numbers that lead the names in a directory, ascending.
  [[nodiscard]] std::vector<std::uint64_t> numbers(const std::string& directory) const;
  // Empty if no run has ever started here.
  [[nodiscard]] std::optional<std::string> read_id() const;

 private:
  Location state_;
};

// In a run's directory.
inline constexpr const char* run_record_name = "run.json";
inline constexpr std::string_view unplaced_prefix = "new-";
inline constexpr std::string_view note_prefix = "note-";
inline constexpr std::string_view heartbeat_prefix = "seen-";
inline constexpr std::string_view holdings_prefix = "holds-";

// The first number in a name that starts with digits.
[[nodiscard]] std::optional<std::uint64_t> leading_number(std::string_view name);

// Shows all that is left to read.
void read_pieces(Reader& reader, const std::function<void(std::string_view piece)>& visit);

}  // namespace outfall
