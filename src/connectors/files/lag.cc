#include "connectors/files/lag.h"

#include "base/times.h"
#include "connectors/files/content.h"
#include "connectors/files/survey.h"

namespace outfall::files {
namespace {

constexpr std::uint64_t usual_line = 100;
constexpr std::uint64_t usual_ratio = 5;

Lag lag_of(const Options& options, const ListedFile& file, const Bookmark* mark) {
  const FileInfo& info = file.info;
  if (info.size == 0 || (mark && mark->stage >= Stage::done && same_version(mark->file, info))) return {};
  const std::uint64_t bytes = info.size * (is_compressed(options, file) ? usual_ratio : 1);
  const bool goes_on = mark && mark->lines > 0 && mark->stage != Stage::spent && mark->file.size <= info.size;
  const std::uint64_t line = goes_on ? std::max<std::uint64_t>(mark->offset / mark->lines, 1) : usual_line;
  const std::uint64_t unread = bytes - (goes_on ? std::min(mark->offset, bytes) : 0);
  return {std::max<std::int64_t>(static_cast<std::int64_t>(unread / line), 1),
          std::max<std::int64_t>(now_ms() - info.modified_ms, 0)};
}

}  // namespace

std::map<std::string, Lag> lag_of_files(const Options& options, const PositionWalk& positions) {
  KnownFiles known(options.root, positions);
  const Survey survey = take_survey(options, known);
  std::map<std::string, Lag> lags;
  for (const ListedFile& file : survey.files) lags[file.url] = lag_of(options, file, known.at(file.url));
  for (const auto& [file, from] : survey.renamed) lags[file.url] = lag_of(options, file, known.at(from));
  return lags;
}

}  // namespace outfall::files
