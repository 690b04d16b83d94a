#include "ledger/bundle.h"

#include <algorithm>

#include "base/fail.h"

namespace outfall {
namespace {

// False if it is gone.
bool read_bundle(Store& store, const Bundle& bundle, std::uint64_t& next, std::uint64_t last,
                 const LineVisitor& visit) {
  std::unique_ptr<Reader> reader;
  if (!unless(Error::Kind::not_found, [&] { reader = store.open(bundle.path, 0); })) return false;
  const std::string url = store.url(bundle.path);
  std::uint64_t number = bundle.first;
  std::string text;
  read_pieces(*reader, [&](std::string_view piece) {
    for (std::size_t end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
      if (number++ == next && next <= last) {
        visit(text.append(piece.substr(0, end + 1)), url);
        ++next;
      }
      text.clear();
      piece.remove_prefix(end + 1);
    }
    text += piece;
  });
  if (number != bundle.last + 1) fail(Error::Kind::failed, "{} lacks entries; restore it from a backup", url);
  return true;
}

}  // namespace

std::vector<Bundle> list_bundles(Store& store, const std::string& directory) {
  std::vector<Bundle> bundles;
  for (const FileInfo& file : list_if_present(store, directory)) {
    const auto first = leading_number(std::string_view(file.name).substr(file.name.rfind('-') + 1));
    const auto last = leading_number(file.name);
    if (first && last) bundles.push_back({directory + '/' + file.name, *first, *last, file.size});
  }
  return bundles;
}

std::uint64_t read_bundles(Store& store, const std::vector<Bundle>& bundles, std::uint64_t next,
                           std::uint64_t last, const LineVisitor& visit) {
  std::vector<const Bundle*> by_first;
  by_first.reserve(bundles.size());
  for (const Bundle& bundle : bundles) by_first.push_back(&bundle);
  std::ranges::sort(by_first, {}, &Bundle::first);
  for (auto candidate = by_first.begin(); next <= last;) {
    const Bundle* furthest = nullptr;
    for (; candidate != by_first.end() && (*candidate)->first <= next; ++candidate) {
      if ((*candidate)->last >= (furthest != nullptr ? furthest->last : next)) furthest = *candidate;
    }
    if (furthest == nullptr || !read_bundle(store, *furthest, next, last, visit)) break;
  }
  return next;
}

}  // namespace outfall
