#include "ledger/history.h"

#include "base/fail.h"
#include "base/text.h"
#include "ledger/json.h"

namespace outfall {
namespace {

// Shows what the archives hold from `next` on, and returns the number after that.
std::uint64_t read_archives(const Layout& layout, std::uint64_t next, std::uint64_t last,
                            const std::function<void(const Entry&)>& visit) {
  for (const FileInfo& archive : list_if_present(layout.store(), layout.history())) {
    const std::uint64_t end = leading_number(archive.name).value_or(0);
    std::uint64_t number = leading_number(archive.name.substr(archive.name.rfind('-') + 1)).value_or(0);
    if (end < next || number > next) continue;
    const std::string path = layout.archive(number, end);
    const std::string url = layout.store().url(path);
    for (const std::string& line : split(read_file(layout.store(), path), '\n')) {
      if (line.empty() || number++ != next || next > last) continue;
      visit(decode<Entry>(line, url));
      ++next;
    }
    if (number != end + 1) fail(Error::Kind::failed, "{} lacks entries; restore it from a backup", url);
  }
  return next;
}

}  // namespace

void read_history(const Layout& layout, std::uint64_t last, const std::function<void(const Entry&)>& visit) {
  for (std::uint64_t next = 1; next <= last;) {
    Entry entry;
    if (unless(Error::Kind::not_found, [&] { entry = load<Entry>(layout.store(), layout.entry(next)); })) {
      visit(entry);
      ++next;
    } else if (const std::uint64_t after = read_archives(layout, next, last, visit); after > next) {
      next = after;
    } else {
      fail(Error::Kind::failed, "entry {} is neither in {} nor in its history; restore it from a backup",
           next, layout.store().url(layout.entries()));
    }
  }
}

}  // namespace outfall
