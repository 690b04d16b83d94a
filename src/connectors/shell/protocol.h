#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "outfall/tuple.h"

// The bytes of Storm's multilang protocol: each message is JSON, followed by a line `end`.
namespace outfall::shell {

inline constexpr std::size_t largest_message = 32 << 20;
inline constexpr std::size_t deepest_nesting = 64;
inline constexpr std::size_t longest_list = 100'000;  // Of values or of anchors.
inline constexpr std::string_view end_of_message = "\nend\n";

// What a child has done wrong, in words that follow its name: "exited with status 1".
class Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A value that owns its text.
class Item {
 public:
  Item(Value value = {}) : value_(value), text_(value.has_text() ? value.text() : "") {}
  [[nodiscard]] Value value() const {
    if (!value_.has_text()) return value_;
    return value_.type() == Value::Type::json ? Value::json(text_) : Value(text_);
  }

 private:
  Value value_;
  std::string text_;
};

// From a child.
struct Message {
  enum class Command { emit, ack, fail, sync, log, error, metrics, pid };

  Command command = Command::sync;
  Item id;
  std::vector<Item> anchors;
  std::vector<Item> tuple;
  std::string stream = "default";
  std::optional<std::int64_t> task;
  bool need_task_ids = true;
  std::string text;        // Of a log or an error.
  std::int64_t level = 2;  // From 0 for trace to 4 for error.
};

// Cuts a child's output into messages, however it is split into pieces.
class MessageReader {
 public:
  void feed(std::string_view bytes);
  // Nothing until more has been fed. A Fault for what is no message, and then the reader is spent.
  [[nodiscard]] std::optional<Message> next();

 private:
  std::string bytes_;
  std::size_t start_ = 0;    // Of the next message.
  std::size_t scanned_ = 0;  // No closing line starts between `start_` and here.
};

// As Value::append_json, except that a whole real stays a real.
void append_value(const Value& value, Buffer& out);
// The start of a child's text, on one line and safe for a terminal.
[[nodiscard]] std::string excerpt(std::string_view text);

}  // namespace outfall::shell
