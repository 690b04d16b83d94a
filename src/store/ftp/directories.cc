#include "store/ftp/directories.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/text.h"
#include "base/times.h"
#include "outfall/log.h"

namespace outfall::ftp {
namespace {

constexpr std::size_t most_lines = 5'000'000;
constexpr std::size_t longest_line = 16 << 10;

template <class OnLine>
void read_lines(Connection& connection, const std::string& url, OnLine on_line) {
  std::string text;
  std::size_t count = 0;
  for (bool ended = false; !ended;) {
    const std::string_view piece = connection.read();
    ended = piece.empty();
    text += ended ? "\n" : piece;
    std::size_t start = 0;
    for (std::size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1, ++count) {
      std::string_view line = std::string_view(text).substr(start, end - start);
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (!line.empty() && !line.starts_with("total ")) on_line(line);
    }
    text.erase(0, start);
    if (text.size() > longest_line || count > most_lines) {
      fail(Error::Kind::failed, "cannot list {}: it has over {} names, or a line of over {}", url,
           show_count(most_lines), show_size(longest_line));
    }
  }
}

// Servers report these as a success.
void require_whole(const std::string& reply, const std::string& url) {
  if (reply.find("truncated") != std::string::npos) {
    fail(Error::Kind::failed,
         "cannot list all of {} ({}): raise the server's limit, in Pure-FTPd LimitRecursion", url, reply);
  }
  if (reply.find("failed to open") != std::string::npos)
    fail(Error::Kind::failed, "cannot list {}: {}", url, reply);
}

}  // namespace

std::vector<Entry> Directories::list(const std::string& path) {
  std::vector<Entry> entries;
  if (connections_.server().is_sftp()) {
    entries = fetch(path, Command::list);
  } else {
    entries = command_works_ ? fetch(path, command_) : find_command(path);
    const auto is_blind = [](const Entry& entry) { return entry.link && entry.target.empty(); };
    if (std::ranges::any_of(entries, is_blind)) add_targets(path, entries);
  }
  std::erase_if(entries, [](const Entry& entry) { return entry.special; });
  return entries;
}

// Plain LIST leaves out names that start with a dot, but some servers take its -a for a name.
std::vector<Entry> Directories::find_command(const std::string& path) {
  for (const Command command : {Command::mlsd, Command::list_all, Command::list}) {
    try {
      std::vector<Entry> entries = fetch(path, command);
      if (entries.empty() && command == Command::list_all) continue;
      command_ = command;
      command_works_ = command == Command::mlsd || !entries.empty();
      return entries;
    } catch (const Refusal&) {
      if (command == Command::list) throw;
    }
  }
  return {};
}

// MLSD need not say where a link leads.
void Directories::add_targets(const std::string& path, std::vector<Entry>& entries) {
  std::map<std::string, std::string> targets;
  for (Entry& entry : fetch(path, Command::list)) {
    if (entry.link) targets[entry.info.name] = std::move(entry.target);
  }
  for (Entry& entry : entries) {
    if (entry.link && entry.target.empty()) entry.target = targets[entry.info.name];
  }
}

std::vector<Entry> Directories::fetch(const std::string& path, Command command) {
  constexpr std::array words{"MLSD", "LIST -a", "LIST"};
  const Server& server = connections_.server();
  const std::string url = server.url(path);
  const auto connection = connections_.start(
      {.verb = "list", .path = path, .directory = true, .list_command = words.at(static_cast<int>(command))});
  const std::string home = server.is_absolute() ? "/" : connection->home();
  const std::int64_t now = now_ms();
  std::vector<Entry> entries;
  std::string puzzle;
  read_lines(*connection, url, [&](std::string_view line) {
    auto entry = command == Command::mlsd ? parse_mlsd_line(line) : parse_list_line(line, now);
    if (!entry) {
      puzzle = percent_encoded(line.substr(0, 200), " /:;=");
      return;
    }
    if (home != "/" && entry->target.starts_with(home + '/')) entry->target.erase(0, home.size());
    entries.push_back(std::move(*entry));
  });
  require_whole(connection->reply(), url);
  if (puzzle.empty()) return entries;
  const std::string message =
      fmt::format("the listing of {} has a line that tells of no file: '{}'", url, puzzle);
  if (entries.empty()) throw Refusal(message);
  log::warn_once(message);
  return entries;
}

}  // namespace outfall::ftp
