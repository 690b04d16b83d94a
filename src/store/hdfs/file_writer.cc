#include "store/hdfs/file_writer.h"

#include "outfall/log.h"
#include "store/hdfs/backoff.h"
#include "store/hdfs/block_writer.h"
#include "store/hdfs/refusal.h"

namespace outfall::hdfs {
namespace {

// Appends below this size are gathered, so that each does not cost a packet.
constexpr std::size_t gather_size = 32 << 10;
constexpr int pipeline_attempts = 4;

class HdfsWriter final : public FileWriter {
 public:
  HdfsWriter(std::shared_ptr<Client> client, const std::string& path)
      : client_(std::move(client)),
        namenode_(client_->namenode()),
        layout_(namenode_.layout()),
        file_(namenode_.create(path)),
        lease_(client_->hold_lease()) {}

  void append(std::string_view bytes) override {
    gathered_.append(bytes);
    if (gathered_.size() >= gather_size) attempt("write", [&] { send_gathered(); });
  }

  void take(Buffer&& bytes) override {
    if (bytes.size() < gather_size) return append(bytes.view());
    attempt("write", [&] {
      send_gathered();
      send(std::move(bytes));
    });
  }

  void flush() override {
    attempt("flush", [&] {
      send_gathered();
      if (!pipeline_) return;
      pipeline_->flush(/*durable=*/false);
      // Once a block is enough for the NameNode to know of it after a restart.
      if (!std::exchange(block_recorded_, true)) namenode_.sync(file_, pipeline_->size());
    });
  }

  void sync() override {
    attempt("sync", [&] {
      send_gathered();
      if (std::exchange(synced_, true)) return;
      pipeline_->flush(/*durable=*/true);
      namenode_.sync(file_, pipeline_->size());
      block_recorded_ = true;
    });
  }

  void close() override {
    attempt("close", [&] {
      send_gathered();
      finish_block();
      for (Backoff backoff(client_->settings().rpc_timeout); !namenode_.complete(file_, finished_);) {
        if (!backoff.wait()) fail(Error::Kind::unavailable, "no DataNode reported its last block");
      }
      lease_.reset();
    });
  }

 private:
  template <class Step>
  void attempt(std::string_view action, Step&& step) {
    client_->attempt(action, file_.path, [&] {
      // `not_found` would claim that nothing happened.
      if (!unless(Error::Kind::not_found, step)) {
        fail(Error::Kind::unavailable, "the file was removed while it was open");
      }
    });
  }

  void send_gathered() {
    if (!gathered_.empty()) send(std::exchange(gathered_, {}));
  }

  // A full block ends only when more follows, so a flush always has a pipeline to ask.
  void send(Buffer&& buffer) {
    const auto owner = std::make_shared<const Buffer>(std::move(buffer));
    for (std::string_view bytes = owner->view(); !bytes.empty();) {
      if (pipeline_ && pipeline_->size() == layout_.block_size) finish_block();
      if (!pipeline_) start_block();
      const std::string_view piece = bytes.substr(0, layout_.block_size - pipeline_->size());
      pipeline_->write(piece, owner);
      bytes.remove_prefix(piece.size());
      synced_ = false;
    }
  }

  void start_block() {
    for (int attempt = 1; !pipeline_; ++attempt) {
      const LocatedBlock located = add_block();
      try {
        pipeline_ = std::make_shared<BlockWriter>(*client_, file_, located, layout_.chunk_size);
        warn_if_few(located.replicas.size());
      } catch (const PipelineError& error) {
        client_->failed_writes().add(located.replicas[error.culprit()]);
        namenode_.abandon_block(file_, located.block);
        if (attempt == pipeline_attempts) throw;
      }
    }
    client_->keep_alive(pipeline_);
    block_recorded_ = false;
  }

  LocatedBlock add_block() {
    Backoff backoff(client_->settings().rpc_timeout);
    std::vector<Replica> excluded = client_->failed_writes().all();
    while (true) {
      try {
        return namenode_.add_block(file_, finished_, excluded);
      } catch (const Refusal& refusal) {
        if (refusal.reason() == Refusal::Reason::no_datanodes && !excluded.empty()) {
          // The excluded ones are all that there is, and they may be back.
          client_->failed_writes().clear();
          excluded.clear();
        } else if (refusal.reason() != Refusal::Reason::not_replicated_yet || !backoff.wait()) {
          throw;
        }
      }
    }
  }

  void finish_block() {
    if (!pipeline_) return;
    pipeline_->finish();
    finished_ = pipeline_->block();
    pipeline_.reset();
  }

  void warn_if_few(std::size_t replicas) const {
    if (replicas >= layout_.replication) return;
    log::warn_once(
        fmt::format("{} has fewer usable DataNodes than the replication of {}: blocks have fewer copies "
                    "until it has more",
                    client_->url(""), layout_.replication));
  }

  const std::shared_ptr<Client> client_;
  NameNode& namenode_;
  const Layout layout_;
  const OpenFile file_;
  std::shared_ptr<void> lease_;
  Buffer gathered_;
  std::shared_ptr<BlockWriter> pipeline_;
  std::optional<Block> finished_;  // The block before the pipeline's.
  bool block_recorded_ = false;
  bool synced_ = true;
};

}  // namespace

std::unique_ptr<FileWriter> create_file(std::shared_ptr<Client> client, const std::string& path) {
  return std::make_unique<HdfsWriter>(std::move(client), path);
}

}  // namespace outfall::hdfs
