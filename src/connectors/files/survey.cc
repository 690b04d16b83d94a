#include "connectors/files/survey.h"

#include <algorithm>
#include <set>

#include "connectors/files/remote_identity.h"
#include "connectors/files/rotated_copies.h"

namespace outfall::files {
namespace {

// The known files whose names others have taken, and that the listing shows nowhere else.
std::set<std::string> displaced(const Listing& listing, const KnownFiles& known) {
  std::set<std::string> ids;
  for (const ListedFile& file : listing.files) {
    const Bookmark* mark = known.at(file.url);
    if (mark && !mark->file.id.empty() && mark->file.id != file.info.id) ids.insert(mark->file.id);
  }
  if (ids.empty()) return ids;
  for (const ListedFile& file : listing.files) ids.erase(file.info.id);
  return ids;
}

// A listing can miss a file that is renamed meanwhile, whose bookmark would then be overwritten. So a file
// counts as gone only once a second listing lacks it too.
Listing steady_listing(const Options& options, KnownFiles& known) {
  const bool with_neighbours =
      known.at(options.root.url()) ||
      std::ranges::any_of(known.all(), [](const auto& each) { return each.second.renamed; });
  std::set<std::string> missed;
  while (true) {
    Listing listing = list_files(options, with_neighbours);
    known.add_those_of(listing.files);
    const std::size_t missed_before = missed.size();
    missed.merge(displaced(listing, known));
    if (missed.size() == missed_before) return listing;
  }
}

// Links give a file several names. The best is one that the options ask for, then the one it is known by,
// then its real one.
std::vector<ListedFile*> under_best_names(Listing& listing, const KnownFiles& known) {
  const auto rank = [&](const ListedFile& file) {
    const Bookmark* mark = known.at(file.url);
    return std::tuple(file.selected, mark && (mark->file.id.empty() || mark->file.id == file.info.id),
                      file.info.id == file.path);
  };
  std::vector<ListedFile*> files;
  std::unordered_map<std::string_view, std::size_t> places(listing.files.size());
  for (ListedFile& file : listing.files) {
    const auto [place, is_first] = places.emplace(file.info.id, files.size());
    if (is_first) {
      files.push_back(&file);
    } else if (rank(file) > rank(*files[place->second])) {
      files[place->second] = &file;
    }
  }
  return files;
}

Origins find_origins(const Options& options, const std::vector<ListedFile*>& files, const KnownFiles& known) {
  if (options.is_remote()) return identify_remote(options, files, known);
  Origins origins = find_rotated_copies(options, files, known);
  for (const ListedFile* file : files) {
    const auto* before = known.with_id(file->info.id);
    if (before && before->first != file->url) origins.emplace(file, before->first);
  }
  mark_copies_under_way(options, files, known, origins);
  return origins;
}

}  // namespace

Survey take_survey(const Options& options, KnownFiles& known) {
  Listing listing = steady_listing(options, known);
  std::vector<ListedFile*> files = under_best_names(listing, known);
  const Origins origins = find_origins(options, files, known);

  Survey survey{.failures = std::move(listing.failures)};
  std::ranges::sort(files);
  for (; !listing.files.empty(); listing.files.pop_front()) {
    ListedFile& file = listing.files.front();
    if (!std::ranges::binary_search(files, &file)) continue;
    const Bookmark* mark = known.at(file.url);
    if (const auto origin = origins.find(&file); origin != origins.end()) {
      survey.renamed.push_back({std::move(file), std::string(origin->second)});
    } else if (file.selected || (mark && mark->renamed && mark->file.id == file.info.id)) {
      survey.files.push_back(std::move(file));
    }
  }
  return survey;
}

Positions carry_over(const Survey& survey, const KnownFiles& known) {
  Positions changes;
  for (const auto& [file, from] : survey.renamed) {
    KnownFile mark = *known.at(from);
    mark.renamed = true;
    // A copy gets no time, so that it counts as changed and is compared. With no id, any file may be a copy.
    if (mark.file.id != file.info.id || file.info.id.empty())
      mark.file = {.size = file.info.size, .id = file.info.id};
    changes[file.url] = mark.position(mark.read_ms);
    changes.try_emplace(from);
  }
  return changes;
}

}  // namespace outfall::files
