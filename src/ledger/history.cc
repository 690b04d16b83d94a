#include "ledger/history.h"

#include "base/fail.h"
#include "ledger/bundle.h"
#include "ledger/json.h"

namespace outfall {

void read_history(const Layout& layout, std::uint64_t last, const std::function<void(const Entry&)>& visit) {
  // A listing may miss archives that are being joined.
  constexpr int most_fruitless_listings = 3;
  Store& store = layout.store();
  const LineVisitor decoding = [&](std::string_view line, const std::string& url) {
    visit(decode<Entry>(line, url));
  };
  int fruitless = 0;
  for (std::uint64_t next = 1; next <= last;) {
    Entry entry;
    const std::uint64_t before = next;
    if (unless(Error::Kind::not_found, [&] { entry = load<Entry>(store, layout.entry(next)); })) {
      visit(entry);
      ++next;
    } else {
      next = read_bundles(store, list_bundles(store, layout.history()), next, last, decoding);
    }
    fruitless = next == before ? fruitless + 1 : 0;
    if (fruitless == most_fruitless_listings) {
      fail(Error::Kind::failed, "entry {} is neither in {} nor in its history; restore it from a backup",
           next, store.url(layout.entries()));
    }
  }
}

}  // namespace outfall
