#include "library/built_in.h"

#include "codec/codecs.h"
#include "connectors/count/count.h"
#include "connectors/extract/extract.h"
#include "connectors/files/files.h"
#include "connectors/filter/filter.h"
#include "connectors/kafka/kafka.h"
#include "connectors/mysql/mysql.h"
#include "connectors/parse/parse.h"
#include "connectors/random/random.h"
#include "connectors/select/select.h"
#include "connectors/shell/shell.h"
#include "connectors/sql/sql.h"
#include "sink/file_sink.h"

namespace outfall {

Registry built_in_parts() {
  Registry registry;
  register_codecs(registry);
  // `land` takes the first spout that knows its SOURCE, and to `files` any text is a path.
  register_kafka(registry);
  register_mysql(registry);
  register_files_spout(registry);
  register_random(registry);
  register_file_sink(registry);
  register_parse(registry);
  register_filter(registry);
  register_select(registry);
  register_extract(registry);
  register_count(registry);
  register_shell(registry);
  register_sql(registry);
  return registry;
}

}  // namespace outfall
