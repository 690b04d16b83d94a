#include "outfall/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <mutex>
#include <set>

namespace outfall::log {
namespace {

std::mutex mutex;
std::set<std::string, std::greater<>> secrets;  // Descending, so that a secret goes before its prefixes.
std::set<std::string, std::less<>> warned;

void write(spdlog::level::level_enum level, std::string_view message) {
  static spdlog::logger logger = [] {
    spdlog::logger made("outfall", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    // On a terminal, a line first wipes the progress bar.
    const std::string wipe = isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "";
    made.set_pattern(wipe + "%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  logger.log(level, spdlog::string_view_t(redact(message)));
}

}  // namespace

void info(std::string_view message) { write(spdlog::level::info, message); }
void warn(std::string_view message) { write(spdlog::level::warn, message); }

void warn_once(std::string_view message) {
  if (const std::lock_guard lock(mutex); !warned.emplace(message).second) return;
  warn(message);
}

void hide(std::string_view secret) {
  const std::lock_guard lock(mutex);
  if (!secret.empty()) secrets.emplace(secret);
}

std::string redact(std::string_view text) {
  constexpr std::string_view mask = "***";
  std::string result(text);
  const std::lock_guard lock(mutex);
  for (const std::string& secret : secrets) {
    for (std::size_t at = 0; (at = result.find(secret, at)) != std::string::npos; at += mask.size()) {
      result.replace(at, secret.size(), mask);
    }
  }
  return result;
}

}  // namespace outfall::log
