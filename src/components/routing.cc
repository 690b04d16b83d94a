#include "components/routing.h"

#include <algorithm>
#include <stdexcept>

#include "base/fail.h"

namespace outfall {

void Routing::refuse(const To& to, std::size_t values) const {
  const auto stream = std::ranges::find(streams_, to.stream, &Stream::name);
  if (stream == streams_.end())
    throw std::logic_error(fmt::format("it emits on stream '{}', which it has not declared", to.stream));
  if (stream->fields.size() != values) {
    throw std::logic_error(fmt::format("it emits {} values on stream '{}', which has {} fields", values,
                                       to.stream, stream->fields.size()));
  }
  throw std::logic_error(
      fmt::format(stream->direct ? fmt::runtime("it names no task on the direct stream '{}'")
                                 : fmt::runtime("it names a task on stream '{}', which is not direct"),
                  to.stream));
}

}  // namespace outfall
