#pragma once

#include <string>
#include <string_view>

// What a worker tells `list` and `kill` through Storm.
namespace outfall::storm {

// Each worker is a spout of its own, named by this and a number, so that Storm keeps its errors apart.
inline constexpr std::string_view worker_prefix = "outfall-";
// A worker whose sources have ended emits on this stream. Storm's statistics show that within a minute.
inline constexpr const char* ended_stream = "ended";
// Storm logs a child's standard error only after writing to it, which a tuple on this stream makes it do.
inline constexpr const char* nudge_stream = "nudge";
// Is sent as an error, since nothing else reaches Nimbus at once.
inline constexpr std::string_view stopped_notice = "not an error: stopped on request, with all committed";

// The cause in one of Storm's error reports, which are Java stack traces, on one line.
[[nodiscard]] std::string cause_in(std::string_view report);

}  // namespace outfall::storm
