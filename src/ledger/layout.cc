#include "ledger/layout.h"

#include "base/fail.h"
#include "base/text.h"

namespace outfall {

std::string Layout::entry(std::uint64_t number) const {
  return fmt::format("{}/{:012}.json", entries(), number);
}

std::string Layout::snapshot(std::uint64_t number) const {
  return fmt::format("{}/{:012}.json", snapshots(), number);
}

std::string Layout::archive(std::uint64_t first, std::uint64_t last) const {
  return fmt::format("{}/{:012}-from-{}.jsonl", history(), last, first);
}

std::string Layout::digest(std::uint64_t first, std::uint64_t last) const {
  return fmt::format("{}/{:012}-from-{}.jsonl", recent(), last, first);
}

std::string Layout::segment(std::uint64_t first, std::uint64_t last) const {
  return fmt::format("{}/{:012}-from-{}", segments(), last, first);
}

std::vector<std::uint64_t> Layout::numbers(const std::string& directory) const {
  std::vector<std::uint64_t> result;
  for (const FileInfo& file : list_if_present(store(), directory)) {
    if (const auto number = leading_number(file.name)) result.push_back(*number);
  }
  return result;
}

std::optional<std::string> Layout::read_id() const {
  std::optional<std::string> result;
  unless(Error::Kind::not_found, [&] { result = trim(read_file(store(), id())); });
  if (result && (result->empty() || result->find_first_not_of("0123456789abcdef") != std::string::npos)) {
    fail(Error::Kind::failed, "{} is not a ledger's id; choose another place for the state",
         store().url(id()));
  }
  return result;
}

std::optional<std::uint64_t> leading_number(std::string_view name) {
  return parse_integer(name.substr(0, name.find_first_not_of("0123456789")));
}

void read_pieces(Reader& reader, const std::function<void(std::string_view piece)>& visit) {
  constexpr std::size_t piece = 256 << 10;
  Buffer bytes;
  while (const std::size_t size = reader.read(bytes.room(piece), piece)) visit({bytes.data(), size});
}

}  // namespace outfall
