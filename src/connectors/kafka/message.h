#pragma once

#include "outfall/tuple.h"

namespace outfall::kafka {

// What the bolt emits for its target. Journals store it, so later releases must still read this.
struct Message {
  Value topic;
  Value key;      // Text or null.
  Value value;    // Text or null.
  Value headers;  // A packed list.
  Value time_ms;  // Zero for when it is sent.

  [[nodiscard]] static Stream stream() { return {.fields = {"topic", "key", "value", "headers", "time"}}; }
  [[nodiscard]] static Message of(const Tuple& tuple) {
    return {tuple[0], tuple[1], tuple[2], tuple[3], tuple[4]};
  }

  // About what a batch of only this message takes, uncompressed, and never more.
  [[nodiscard]] std::size_t size() const {
    constexpr std::size_t framing = 68;
    const auto size_of = [](const Value& part) { return part.has_text() ? part.text().size() : 0; };
    return framing + size_of(key) + size_of(value) + size_of(headers);
  }
};

}  // namespace outfall::kafka
