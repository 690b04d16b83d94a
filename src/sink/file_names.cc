#include "sink/file_names.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <atomic>

#include "base/host.h"
#include "base/text.h"
#include "base/times.h"
#include "sink/actions.h"
#include "sink/path_template.h"

namespace outfall {
namespace {

// Refuses a template that could give two files the same name.
PathTemplate parse_file_name(const Setting& setting, cctz::time_zone zone) {
  constexpr std::size_t longest_template = 150;
  const std::string& text = setting.text();
  if (text.find('/') != std::string::npos)
    setting.refuse("a file name cannot hold a slash; use `partition` for directories");
  if (text.size() > longest_template)
    setting.refuse(fmt::format("is longer than {} bytes", longest_template));

  PathTemplate name(setting, text, zone);
  for (std::size_t i = 0; i < name.variables.size(); ++i) {
    static const std::vector<std::string> known{"component", "task",    "rotation", "timestamp",
                                                "sequence",  "counter", "host"};
    if (std::ranges::count(known, name.variables[i]) == 0) {
      setting.refuse(
          fmt::format("unknown variable {{{}}}; {}", name.variables[i], suggest(name.variables[i], known)));
    }
    if (i > 0 && name.texts[i].find_first_not_of("0123456789") == std::string::npos) {
      setting.refuse("names can collide: put a separator such as '-' between its variables");
    }
  }
  if (!name.has("sequence") && !name.has("counter") &&
      !(name.has("task") && (name.has("rotation") || name.has("timestamp")))) {
    setting.refuse("names can collide: add {sequence}, or {task} with {rotation} or {timestamp}");
  }
  return name;
}

class UniqueNames final : public FileNameFormat {
 public:
  std::string next_name(const NewFile& file) override {
    // One count for the process, because several tasks and sinks may share a directory.
    static std::atomic<std::uint64_t> count = 0;
    const cctz::time_point<Duration> now{Duration(now_ms())};
    return fmt::format("{}-{}-{:06}{}", cctz::format("%Y%m%dT%H%M%E3SZ", now, cctz::utc_time_zone()),
                       file.run.id().run, ++count, file.extension);
  }
};

class TemplateNames final : public FileNameFormat {
 public:
  TemplateNames(const Setting& options, const Setting& sink)
      : template_(parse_file_name(options["name"], zone_of(sink))), destination_(destination_of(sink).path) {}

  void prepare(TaskContext& context) override { component_ = context.info().component; }

  std::string next_name(const NewFile& file) override {
    // A task's number comes from the ledger, so that no other worker or later run has the same.
    if (task_ == 0 && template_.has("task")) task_ = file.run.reserve("task");
    if (template_.has("sequence")) sequence_ = file.run.reserve("sequence " + destination_);
    if (template_.has("counter")) counter_ = file.run.reserve("counter " + destination_, now_ms());
    time_ms_ = std::max(now_ms(), time_ms_ + 1);
    std::string name = render();
    ++rotation_;
    return name;
  }

 private:
  [[nodiscard]] std::string render() const {
    const std::vector<std::string> texts = template_.texts_at(time_ms_);
    std::string name = texts.front();
    for (std::size_t i = 0; i < template_.variables.size(); ++i)
      name += value_of(template_.variables[i]) + texts[i + 1];
    return name;
  }

  [[nodiscard]] std::string value_of(std::string_view variable) const {
    if (variable == "component") return component_;
    if (variable == "host") return host_name();
    if (variable == "task") return std::to_string(task_);
    if (variable == "rotation") return std::to_string(rotation_);
    if (variable == "counter") return std::to_string(counter_);
    return std::to_string(variable == "sequence" ? sequence_ : time_ms_);
  }

  const PathTemplate template_;
  const std::string destination_;
  std::string component_;
  std::int64_t task_ = 0;
  std::int64_t rotation_ = 0;
  std::int64_t sequence_ = 0;
  std::int64_t counter_ = 0;
  std::int64_t time_ms_ = 0;
};

}  // namespace

void register_file_names(Registry& registry) {
  registry.add_file_name<UniqueNames>("unique", {}, "The time, the run's id and a count");
  registry.add_file_name<TemplateNames>("template",
                                        {{.name = "name",
                                          .help = "Text with {component}, {task}, {rotation}, {timestamp}, "
                                                  "{sequence}, {counter}, {host} and time escapes",
                                          .required = true}},
                                        "A template alone stands for this");
}

bool is_default_name(std::string_view name) {
  return fnmatch("2???????T??????.???Z-*-[0-9][0-9][0-9][0-9][0-9][0-9]*", std::string(name).c_str(), 0) == 0;
}

}  // namespace outfall
