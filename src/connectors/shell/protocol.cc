#include "connectors/shell/protocol.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace outfall::shell {
namespace {

using Command = Message::Command;
using Type = Value::Type;

// Fills a message from the parser's events. A list or a map within it is kept as JSON text, with its numbers
// as they were written.
class Decoder final : public nlohmann::json::json_sax_t {
 public:
  explicit Decoder(std::string_view json) : json_(json) {}

  Message decode() {
    // The parser would take it for the end.
    if (json_.find('\0') != std::string_view::npos) refuse("what is not JSON");
    nlohmann::json::sax_parse(json_, this);
    if (!command_) refuse("a message with no command");
    message_.command = *command_;
    if (command_ == Command::emit && !has_tuple_) refuse("an emit with no tuple");
    if ((command_ == Command::ack || command_ == Command::fail) && message_.id.value().is_null())
      refuse("an ack or a fail with no id");
    return std::move(message_);
  }

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override {
    return value <= INT64_MAX ? add(value) : add(Value::json(std::to_string(value)));
  }
  // A whole number of more than 64 bits comes here too, and keeps its digits.
  bool number_float(double value, const std::string& written) override {
    const bool whole = written.find_first_of(".eE") == std::string::npos;
    return add(whole || copying() ? Value::json(written) : Value(value));
  }
  bool string(std::string& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }

  bool key(std::string& name) override {
    if (copying()) {
      add(name);
      copy_.push_back(':');
    } else {
      key_ = name;
    }
    return true;
  }

  bool start_object(std::size_t /*size*/) override { return depth_ == 0 ? enter() : open('{'); }
  bool end_object() override { return close('}'); }
  bool start_array(std::size_t /*size*/) override {
    if (depth_ > 1 || (key_ != "tuple" && key_ != "anchors")) return open('[');
    list_ = key_ == "tuple" ? &message_.tuple : &message_.anchors;
    list_->clear();
    has_tuple_ = has_tuple_ || key_ == "tuple";
    return enter();
  }
  bool end_array() override { return close(']'); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    refuse("what is not JSON");
  }

 private:
  [[noreturn]] void refuse(std::string_view what) const {
    throw Fault(fmt::format("printed {}: {}", what, excerpt(json_)));
  }

  [[nodiscard]] bool copying() const { return !copy_.empty(); }

  void separate() {
    if (copying() && std::string_view("[{:").find(copy_.view().back()) == std::string_view::npos)
      copy_.push_back(',');
  }

  bool enter() {
    if (++depth_ > deepest_nesting) refuse(fmt::format("a message nested over {} deep", deepest_nesting));
    return true;
  }

  bool open(char bracket) {
    separate();
    copy_.push_back(bracket);
    return enter();
  }

  bool close(char bracket) {
    --depth_;
    if (!copying()) {
      list_ = nullptr;
      return true;
    }
    copy_.push_back(bracket);
    if (depth_ > (list_ != nullptr ? 2U : 1U)) return true;
    const Buffer whole = std::move(copy_);
    copy_ = Buffer();
    return add(Value::json(whole.view()));
  }

  bool add(const Value& value) {
    if (copying()) {
      separate();
      value.append_json(copy_);
    } else if (list_ != nullptr) {
      if (list_->size() == longest_list) refuse(fmt::format("over {} values or anchors", longest_list));
      list_->emplace_back(value);
    } else if (!value.is_null()) {
      set(value);
    }
    return true;
  }

  // Other keys are ignored, as in Storm.
  void set(const Value& value) {
    const auto as = [&](Type type) -> const Value& {
      if (value.type() != type) refuse(fmt::format("a message whose `{}` has the wrong type", key_));
      return value;
    };
    if (key_ == "command") {
      constexpr std::array<std::string_view, 7> names{"emit", "ack",   "fail",   "sync",
                                                      "log",  "error", "metrics"};
      const auto* const name = std::ranges::find(names, as(Type::text).text());
      if (name == names.end()) refuse("an unknown command");
      command_ = static_cast<Command>(name - names.begin());
    } else if (key_ == "pid") {
      command_ = command_.value_or(Command::pid);
    } else if (key_ == "id") {
      message_.id = value;
    } else if (key_ == "stream") {
      message_.stream = as(Type::text).text();
    } else if (key_ == "task") {
      message_.task = as(Type::integer).integer();
    } else if (key_ == "need_task_ids") {
      message_.need_task_ids = as(Type::boolean).boolean();
    } else if (key_ == "msg") {
      message_.text = value.to_string();
    } else if (key_ == "level" && value.type() == Type::integer) {
      message_.level = value.integer();
    } else if (key_ == "anchors") {
      message_.anchors = {value};
    }
  }

  const std::string_view json_;
  Message message_;
  std::optional<Command> command_;
  bool has_tuple_ = false;
  std::size_t depth_ = 0;
  std::string key_;
  std::vector<Item>* list_ = nullptr;  // The message's own list, while it is open.
  Buffer copy_;
};

}  // namespace

void MessageReader::feed(std::string_view bytes) {
  bytes_.erase(0, start_).append(bytes);
  scanned_ -= std::exchange(start_, 0);
}

std::optional<Message> MessageReader::next() {
  const std::string_view bytes = bytes_;
  start_ = std::min(bytes.find_first_not_of(" \t\r\n", start_), bytes.size());
  scanned_ = std::max(scanned_, start_);
  if (start_ == bytes.size()) return {};
  if (bytes[start_] != '{') {
    const std::string_view line = bytes.substr(start_, bytes.find('\n', start_) - start_);
    throw Fault(fmt::format("printed what is not a message: {}", excerpt(line)));
  }

  const auto refuse_beyond = [&](std::size_t end) {
    if (end - start_ <= largest_message) return;
    throw Fault(fmt::format("printed a message of over {}: {}", show_size(largest_message),
                            excerpt(bytes.substr(start_))));
  };
  constexpr std::string_view end_with_cr = "\nend\r\n";
  for (;; ++scanned_) {
    scanned_ = std::min(bytes.find('\n', scanned_), bytes.size());
    refuse_beyond(scanned_);
    const std::string_view rest = bytes.substr(scanned_);
    if (rest.starts_with(end_of_message) || rest.starts_with(end_with_cr)) break;
    if (end_with_cr.starts_with(rest)) return {};
  }
  const std::string_view json = bytes.substr(start_, scanned_ - start_);
  scanned_ = start_ = scanned_ + end_of_message.size();
  return Decoder(json).decode();
}

void append_value(const Value& value, Buffer& out) {
  const std::size_t start = out.size();
  value.append_json(out);
  if (value.type() == Type::real && out.view().find_first_of(".e", start) == std::string_view::npos)
    out.append(".0");
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 300;
  std::string shown(text.substr(0, longest));
  const bool binary = !is_utf8(shown);
  for (char& c : shown) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte == 0x7f) c = ' ';
    if (byte > 0x7f && binary) c = '?';
  }
  return text.size() > longest ? shown + "..." : shown;
}

}  // namespace outfall::shell
