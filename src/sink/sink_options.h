#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "format/chosen.h"
#include "format/container.h"
#include "schema/table.h"
#include "sink/actions.h"
#include "sink/record_time.h"
#include "sink/table_layout.h"
#include "store/store.h"

namespace outfall {

// The file sink's options, checked.
struct SinkOptions {
  struct Sync {
    Chosen<SyncPolicy> policy;
    bool to_disk;  // hsync, and not hflush.
  };

  SinkOptions(const Setting& options, const Registry& registry);
  [[nodiscard]] static std::vector<Option> declare();

  // Whether a file is whole and can be synced after each chunk, so that a commit can cover part of it.
  [[nodiscard]] bool files_can_outlive_commits() const {
    return root.store->can_sync() && !writes_groups() && (!codec || codec->trailer().empty());
  }
  [[nodiscard]] bool takes_rows() const { return container != nullptr && container->takes_rows(); }
  [[nodiscard]] bool writes_groups() const { return dynamic_cast<const GroupFormat*>(container) != nullptr; }
  // The codec that readers would pick for a file of that name, unless that is none or the sink's own.
  [[nodiscard]] const CodecType* other_codec_of(std::string_view name) const;

  const Registry& registry;
  Location root;
  std::optional<Chosen<RecordFormat>> format;  // If empty, one of the next two.
  Chosen<RecordFormat> raw_format;
  Chosen<RecordFormat> parsed_format;
  std::shared_ptr<const Codec> codec;  // Null for none, and for a container, which has the next.
  std::string codec_extension;
  const ContainerFormat* container = nullptr;  // The format, if it is one.
  Compression compression;
  std::optional<Chosen<Partitioner>> partition;
  bool has_file_prefix = false;  // The last part of each partition is the start of its files' names.
  TableLayout layout;
  schema::TableOptions table;
  RecordTime time;
  Chosen<FileNameFormat> file_name;
  Chosen<RotationPolicy> rotate;
  std::optional<Sync> sync;
  Actions actions;
  std::size_t max_open_files = 0;

 private:
  void choose_codec(const Setting& given, Setting level, const Setting& options);
  void choose_schema(const Setting& options);
};

}  // namespace outfall
