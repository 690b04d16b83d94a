#pragma once

#include <string>
#include <string_view>

// Lines on standard error. Everything here is safe on any thread.
namespace outfall::log {

// Each line becomes a JSON object with `time`, `level` and `message`.
void use_json();
[[nodiscard]] bool uses_json();

void info(std::string_view message);
void warn(std::string_view message);
void error(std::string_view message);
// Drops the message if it has been logged before.
void warn_once(std::string_view message);

// From now on, `secret` shows as *** in log lines and in what `redact` returns.
void hide(std::string_view secret);
[[nodiscard]] std::string redact(std::string_view text);

}  // namespace outfall::log
