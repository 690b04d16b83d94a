#include "library/built_in.h"

#include "codec/codecs.h"
#include "connectors/files/files.h"
#include "connectors/kafka/kafka.h"
#include "sink/file_sink.h"

namespace outfall {

Registry built_in_parts() {
  Registry registry;
  register_codecs(registry);
  // `land` takes the first spout that knows its SOURCE, and to `files` any text is a path.
  register_kafka(registry);
  register_files_spout(registry);
  register_file_sink(registry);
  return registry;
}

}  // namespace outfall
