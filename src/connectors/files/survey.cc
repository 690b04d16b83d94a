#include "connectors/files/survey.h"

#include <algorithm>
#include <set>

#include "connectors/files/rotated_copies.h"

namespace outfall::files {
namespace {

std::optional<Position> position_of(const Positions& known, std::string_view split) {
  const auto found = known.find(split);
  return found == known.end() ? std::nullopt : std::optional(found->second);
}

// The known files whose names others have taken, and that the listing shows nowhere else.
std::set<std::string> displaced(const Listing& listing, const KnownFiles& known) {
  std::set<std::string> ids;
  for (const ListedFile& file : listing.files) {
    const Bookmark* mark = known.at(file.url);
    if (mark && mark->file.id != file.info.id) ids.insert(mark->file.id);
  }
  for (const ListedFile& file : listing.files) ids.erase(file.info.id);
  return ids;
}

// A listing can miss a file that is renamed meanwhile, whose bookmark would then be overwritten. So a file
// counts as gone only once a second listing lacks it too.
Listing steady_listing(const Options& options, const KnownFiles& known) {
  const bool with_neighbours =
      known.at(options.root.url()) ||
      std::ranges::any_of(known.all(), [](const auto& each) { return each.second.renamed; });
  std::set<std::string> missed;
  while (true) {
    Listing listing = list_files(options, with_neighbours);
    const std::size_t missed_before = missed.size();
    missed.merge(displaced(listing, known));
    if (missed.size() == missed_before) return listing;
  }
}

// Links give a file several names. The best is one that the options ask for, then the one it is known by.
std::vector<const ListedFile*> under_best_names(const Listing& listing, const KnownFiles& known) {
  const auto rank = [&](const ListedFile& file) {
    const Bookmark* mark = known.at(file.url);
    return std::pair(file.selected, mark && mark->file.id == file.info.id);
  };
  std::vector<const ListedFile*> files;
  std::unordered_map<std::string_view, std::size_t> places;
  for (const ListedFile& file : listing.files) {
    const auto [place, is_first] = places.emplace(file.info.id, files.size());
    if (is_first) {
      files.push_back(&file);
    } else if (rank(file) > rank(*files[place->second])) {
      files[place->second] = &file;
    }
  }
  return files;
}

}  // namespace

Survey take_survey(const Options& options, const Positions& positions) {
  const KnownFiles known(*options.root.store, positions);
  const Listing listing = steady_listing(options, known);
  const auto files = under_best_names(listing, known);
  const auto copies = find_rotated_copies(options, files, known);

  Survey survey{.failures = listing.failures};
  for (const ListedFile* file : files) {
    const auto* before = known.with_id(file->info.id);
    std::string_view origin = before && before->first != file->url ? before->first : "";
    if (const auto copy = copies.find(file); copy != copies.end()) origin = copy->second;
    if (file->selected || !origin.empty() || (before && before->second.renamed)) {
      survey.files.push_back({*file, position_of(positions, file->url), std::string(origin)});
    }
  }
  return survey;
}

std::vector<std::string> carry_over(const Survey& survey, const Positions& positions, SpoutContext& context) {
  Positions changes;
  for (const SurveyedFile& each : survey.files) {
    if (each.renamed_from.empty()) continue;
    const Position& before = positions.at(each.renamed_from);
    Bookmark mark = *Bookmark::of(before);
    mark.renamed = true;
    // A copy gets no time, so that it counts as changed and is compared.
    if (mark.file.id != each.file.info.id) mark.file = {.size = each.file.info.size, .id = each.file.info.id};
    changes[each.file.url] = mark.position(before.time_ms);
    changes.try_emplace(each.renamed_from);
  }
  std::vector<SplitPtr> splits;
  for (const auto& [name, position] : changes) {
    if (splits.emplace_back(context.claim(name))->position() != position_of(positions, name)) return {};
  }
  std::vector<std::string> changed;
  for (const SplitPtr& split : splits) {
    context.advance(split, changes.at(split->name()));
    changed.push_back(split->name());
  }
  return changed;
}

}  // namespace outfall::files
