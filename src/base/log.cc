#include "outfall/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

#include "base/json_string.h"
#include "base/log_history.h"
#include "base/times.h"

namespace outfall::log {
namespace {

std::mutex mutex;
std::set<std::string, std::greater<>> secrets;  // Descending, so that a secret goes before its prefixes.
std::set<std::string, std::less<>> warned;
std::deque<Warning> warnings;
std::atomic<bool> json = false;

spdlog::logger make_logger(const std::string& pattern) {
  spdlog::logger made("outfall", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  made.set_pattern(pattern, spdlog::pattern_time_type::utc);
  return made;
}

void remember_warning(std::string_view message) {
  constexpr std::size_t most = 20;
  constexpr std::size_t longest = 2000;
  Warning warning{now_ms(), std::string(message.substr(0, longest))};
  const std::lock_guard lock(mutex);
  if (const auto same = std::ranges::find(warnings, warning.message, &Warning::message);
      same != warnings.end()) {
    warning.repeats += same->repeats;
    warnings.erase(same);
  }
  warnings.push_front(std::move(warning));
  if (warnings.size() > most) warnings.pop_back();
}

void write(spdlog::level::level_enum level, std::string_view message) {
  const std::string redacted = redact(message);
  if (level >= spdlog::level::warn) remember_warning(redacted);
  if (json) {
    static spdlog::logger logger =
        make_logger(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})");
    return logger.log(level, spdlog::string_view_t(json_string(redacted)));
  }
  // On a terminal, a line first wipes the progress bar.
  static spdlog::logger logger =
      make_logger(std::string(isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "") + "%Y-%m-%dT%H:%M:%S.%eZ %l: %v");
  logger.log(level, spdlog::string_view_t(redacted));
}

}  // namespace

void use_json() { json = true; }
bool uses_json() { return json; }

void info(std::string_view message) { write(spdlog::level::info, message); }
void warn(std::string_view message) { write(spdlog::level::warn, message); }
void error(std::string_view message) { write(spdlog::level::err, message); }

std::deque<Warning> recent_warnings() {
  const std::lock_guard lock(mutex);
  return warnings;
}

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
