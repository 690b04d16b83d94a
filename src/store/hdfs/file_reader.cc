#include "store/hdfs/file_reader.h"

#include "store/hdfs/block_reader.h"

namespace outfall::hdfs {
namespace {

// A DataNode that is starting or has stalled takes a connection and says nothing. So each replica gets only
// this long before the others have been tried.
constexpr std::chrono::milliseconds first_patience{3000};

class HdfsReader final : public Reader {
 public:
  HdfsReader(std::shared_ptr<Client> client, std::string path, std::uint64_t offset)
      : client_(std::move(client)),
        path_(std::move(path)),
        position_(offset),
        blocks_(client_->namenode().locate(path_, offset)) {
    if (!blocks_.empty() && blocks_.back().growing) {
      blocks_.back().block.size = visible_size(blocks_.back(), client_->settings());
    }
  }

  std::size_t read(char* into, std::size_t size) override {
    for (; block_ < blocks_.size(); ++block_) {
      if (position_ < blocks_[block_].offset + blocks_[block_].block.size) {
        return client_->attempt("read", path_, [&] { return read_any_replica(blocks_[block_], into, size); });
      }
      reader_.reset();
      replica_ = 0;
    }
    return 0;
  }

 private:
  std::size_t read_any_replica(LocatedBlock& located, char* into, std::size_t size) {
    const std::size_t replicas = located.replicas.size();
    if (replicas == 0)
      fail(Error::Kind::unavailable, "no live DataNode has its block at byte {}", located.offset);
    if (!reader_ && replica_ == 0) client_->failed_reads().put_last(located.replicas);
    const std::chrono::milliseconds timeout = client_->settings().datanode_timeout;
    // A connection that we kept waiting may have been closed, so its replica gets a fresh try.
    const std::size_t quick_attempts = (replicas > 1 ? replicas : 0) + (reader_ ? 1 : 0);
    std::optional<Error> failure;
    for (std::size_t attempt = 0; attempt < quick_attempts + replicas; ++attempt) {
      const Replica& replica = located.replicas[replica_];
      try {
        if (!reader_) {
          reader_.emplace(located, replica, position_ - located.offset, *client_,
                          attempt < quick_attempts ? std::min(first_patience, timeout) : timeout);
        }
        const std::size_t count = reader_->read(into, size);
        position_ += count;
        return count;
      } catch (const Error& error) {
        // While a replica is merely out of reach, there is hope.
        if (!failure || failure->kind() != Error::Kind::unavailable) failure = error;
        client_->failed_reads().add(replica);
        reader_.reset();
        replica_ = (replica_ + 1) % replicas;
      }
    }
    throw Error(*failure);
  }

  const std::shared_ptr<Client> client_;
  const std::string path_;
  std::uint64_t position_;
  std::vector<LocatedBlock> blocks_;
  std::size_t block_ = 0;
  std::size_t replica_ = 0;
  std::optional<BlockReader> reader_;
};

}  // namespace

std::unique_ptr<Reader> open_file(std::shared_ptr<Client> client, const std::string& path,
                                  std::uint64_t offset) {
  return std::make_unique<HdfsReader>(std::move(client), path, offset);
}

}  // namespace outfall::hdfs
