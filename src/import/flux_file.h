#pragma once

#include <string>
#include <vector>

#include "import/draft.h"
#include "import/import.h"

namespace outfall::importing {

// A Flux file with its includes merged and its variables filled in, as Flux does. A variable that has no
// value, or holds a secret, stays one, in Outfall's spelling.
struct FluxFile {
  FluxFile(const Request& request, std::string_view text, Draft& draft);

  Setting name;
  Setting config;
  // These three are maps, by id.
  Setting components;
  Setting spouts;
  Setting bolts;
  std::vector<Setting> streams;

 private:
  void merge(const Setting& document, bool overrides, Draft& draft);
};

// A Java object as Flux would build it.
class FluxObject {
 public:
  // A property counts as a call of its setter.
  struct Call {
    Setting name;
    std::vector<Setting> arguments;

    [[nodiscard]] bool is(std::string_view method) const { return name.is(method); }
    [[nodiscard]] const Setting& argument(std::size_t index = 0) const;
    [[noreturn]] void refuse_unknown() const;
  };

  FluxObject(const Setting& definition, const FluxFile& file);

  // Its `className`.
  [[nodiscard]] const Setting& origin() const { return definition_["className"]; }
  // Whether its class is that one of Storm's, which is named without "org.apache.storm.".
  [[nodiscard]] bool is(std::string_view storm_class) const;
  [[nodiscard]] const Setting& operator[](std::string_view key) const { return definition_[key]; }
  // Its constructor or its factory.
  [[nodiscard]] Call creation() const;
  [[nodiscard]] std::vector<Call> calls() const;
  // The component that {ref: ID} names.
  [[nodiscard]] FluxObject referred_to(const Setting& reference) const;
  // A list, or a reference to Storm's Fields.
  [[nodiscard]] std::vector<std::string> fields_in(const Setting& argument) const;
  // `expected` are the classes that can be translated in its place.
  [[noreturn]] void refuse_class(std::string_view expected) const;

 private:
  const Setting& definition_;
  const FluxFile& file_;
};

// Adds the spout's options, and returns the fields of Storm's tuples.
std::vector<std::string> translate_kafka_spout(const FluxObject& spout, Part& part, Draft& draft);
// `fields` are those to write if the format names none; if empty, all.
void translate_hdfs_bolt(const FluxObject& bolt, const Setting& config,
                         const std::vector<std::string>& fields, const Request& request, Part& part,
                         Draft& draft);

}  // namespace outfall::importing
