#pragma once

#include "store/ftp/connections.h"

namespace outfall::ftp {

// A file's bytes from an offset on. A transfer that breaks or stalls goes on over a new connection;
// `not_found` if the file is no longer the same by then.
class Download final : public Reader {
 public:
  Download(std::shared_ptr<Connections> connections, std::string path, std::uint64_t offset);

  std::size_t read(char* into, std::size_t size) override;

 private:
  void receive();
  void resume();

  std::shared_ptr<Connections> connections_;
  std::string path_;
  Connections::Borrowed connection_;
  bool ended_ = false;
  std::string_view piece_;  // Received, and not yet read.
  std::uint64_t offset_;    // After the piece.
  std::string tail_;        // The last bytes before the offset.
};

}  // namespace outfall::ftp
