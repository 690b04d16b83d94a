#include "connectors/mysql/binlog/payload.h"

#include <zstd.h>

#include <algorithm>

#include "connectors/mysql/binlog/wire.h"

namespace outfall::mysql {

PayloadOpener::PayloadOpener() : zstd_(nullptr, ZSTD_freeDCtx) {}

void PayloadOpener::open(const Event& payload, const std::function<void(const Event&)>& take) {
  constexpr std::uint64_t method_field = 2;
  constexpr std::size_t step = 1 << 20;
  ByteCursor header(payload.body);
  for (std::uint64_t field = 0; (field = take_packed(header)) != 0;) {
    ByteCursor value(take_counted(header));
    require(field != method_field || take_packed(value) == 0, "it is compressed by an unknown method");
  }
  if (!zstd_) zstd_.reset(ZSTD_createDCtx());
  if (!zstd_) throw std::bad_alloc();
  ZSTD_DCtx_reset(zstd_.get(), ZSTD_reset_session_only);

  ZSTD_inBuffer in{header.rest().data(), header.rest().size(), 0};
  Buffer event;
  bool frame_ended = false;
  // False if the data ends first. It grows by steps, so that a false size takes no memory.
  const auto fill = [&](std::size_t size) {
    while (event.size() < size) {
      const std::size_t wanted = std::min(size - event.size(), step);
      const std::size_t used = in.pos;
      ZSTD_outBuffer out{event.room(wanted), wanted, 0};
      const std::size_t result = ZSTD_decompressStream(zstd_.get(), &out, &in);
      require(ZSTD_isError(result) == 0, "its compressed data is damaged");
      if (out.pos == 0 && in.pos == used) return false;
      frame_ended = result == 0;
      event.resize(event.size() + out.pos);
    }
    return true;
  };
  for (; fill(Event::header_size); event.resize(0)) {
    const std::size_t size = Event(event.view()).size;
    require(size >= Event::header_size && size <= largest_event && fill(size),
            "an event in it has a false size");
    take(Event(event.view()));
  }
  require(event.empty() && frame_ended, "its compressed data ends too soon");
}

}  // namespace outfall::mysql
