#include "sink/file_names.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <atomic>

#include "base/host.h"
#include "base/text.h"
#include "base/times.h"
#include "outfall/sink.h"

namespace outfall {
namespace {

class DefaultNames final : public FileNameFormat {
 public:
  DefaultNames(std::string extension, std::string run)
      : extension_(std::move(extension)), run_(std::move(run)) {}

  std::string next_name(std::string_view /*partition*/) override {
    // One count for the process, because several tasks and sinks may share a directory.
    static std::atomic<std::uint64_t> count = 0;
    const cctz::time_point<Duration> now{Duration(now_ms())};
    return fmt::format("{}-{}-{:06}{}", cctz::format("%Y%m%dT%H%M%E3SZ", now, cctz::utc_time_zone()), run_,
                       ++count, extension_);
  }

 private:
  std::string extension_;
  std::string run_;
};

class TemplateNames final : public FileNameFormat {
 public:
  TemplateNames(const PathTemplate& name, const Location& destination, BoltContext& context)
      : template_(name), destination_(destination), context_(context) {}

  std::string next_name(std::string_view partition) override {
    const Blocking blocking;
    // A task's number comes from the ledger, so that no other worker or later run has the same.
    if (task_ == 0 && template_.has("task")) task_ = context_.run().reserve("task");
    std::string name;
    // A name is taken only if something other than this ledger wrote it.
    do {
      time_ms_ = std::max(now_ms(), time_ms_ + 1);
      if (template_.has("sequence")) sequence_ = context_.run().reserve("sequence " + destination_.path);
      name = render();
      ++rotation_;
    } while (destination_.store->stat(destination_ / in_partition(partition, name)));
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
    if (variable == "component") return context_.info().component;
    if (variable == "host") return host_name();
    if (variable == "task") return std::to_string(task_);
    if (variable == "rotation") return std::to_string(rotation_);
    return std::to_string(variable == "sequence" ? sequence_ : time_ms_);
  }

  const PathTemplate& template_;
  const Location& destination_;
  BoltContext& context_;
  std::int64_t task_ = 0;
  std::int64_t rotation_ = 0;
  std::int64_t sequence_ = 0;
  std::int64_t time_ms_ = 0;
};

}  // namespace

PathTemplate parse_file_name(const Setting& setting, cctz::time_zone zone, std::string_view codec_extension) {
  constexpr std::size_t longest_template = 150;
  std::string text = setting.text();
  if (text.find('/') != std::string::npos)
    setting.refuse("a file name cannot hold a slash; use `partition` for directories");
  if (text.size() > longest_template)
    setting.refuse(fmt::format("is longer than {} bytes", longest_template));
  if (!text.ends_with(codec_extension)) text += codec_extension;

  PathTemplate name(setting, text, zone);
  for (std::size_t i = 0; i < name.variables.size(); ++i) {
    static const std::vector<std::string> known{"component", "task",     "rotation",
                                                "timestamp", "sequence", "host"};
    if (std::ranges::count(known, name.variables[i]) == 0) {
      setting.refuse(
          fmt::format("unknown variable {{{}}}; {}", name.variables[i], suggest(name.variables[i], known)));
    }
    if (i > 0 && name.texts[i].find_first_not_of("0123456789") == std::string::npos) {
      setting.refuse("names can collide: put a separator such as '-' between its variables");
    }
  }
  if (!name.has("sequence") && !(name.has("task") && (name.has("rotation") || name.has("timestamp")))) {
    setting.refuse("names can collide: add {sequence}, or {task} with {rotation} or {timestamp}");
  }
  return name;
}

std::unique_ptr<FileNameFormat> make_template_names(const PathTemplate& name, const Location& destination,
                                                    BoltContext& context) {
  return std::make_unique<TemplateNames>(name, destination, context);
}

std::unique_ptr<FileNameFormat> make_default_names(std::string extension, BoltContext& context) {
  return std::make_unique<DefaultNames>(std::move(extension), context.run().id().run);
}

std::string in_partition(std::string_view partition, std::string_view name) {
  return fmt::format("{}{}{}", partition, partition.empty() ? "" : "/", name);
}

bool is_default_name(std::string_view name) {
  return fnmatch("2???????T??????.???Z-*-[0-9][0-9][0-9][0-9][0-9][0-9]*", std::string(name).c_str(), 0) == 0;
}

}  // namespace outfall
