#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "net/sasl.h"
#include "store/hdfs/block.h"
#include "store/hdfs/rpc.h"
#include "store/hdfs/settings.h"
#include "store/store.h"

namespace outfall::hdfs {

// How new files are stored.
struct Layout {
  std::uint32_t replication = 0;
  std::uint64_t block_size = 0;
  std::uint32_t chunk_size = 0;
};

// What a cluster that encrypts all transfers gives its clients.
struct TransferKey {
  net::Secret secret;
  std::int64_t expires_ms = 0;
};

// A file that we write. The NameNode goes by its id, so the path may be out of date.
struct OpenFile {
  std::string path;
  std::uint64_t id = 0;
};

// A name under which to hold leases, which nobody else has.
[[nodiscard]] std::string new_client_name();

// The NameNode's calls. Safe on any number of threads. An Error gives only the cause.
class NameNode {
 public:
  // `settings` must outlive it.
  explicit NameNode(const Settings& settings);

  [[nodiscard]] const std::string& client_name() const { return client_name_; }
  // The settings, with the server's defaults in their gaps.
  Layout layout();
  // Empty unless the cluster encrypts all transfers. It is kept until it expires, or a DataNode refuses it.
  std::optional<net::Secret> transfer_key();
  void forget_transfer_key();

  std::optional<FileInfo> stat(const std::string& path);
  std::vector<FileInfo> list(const std::string& directory);
  // The blocks from the one that holds `offset` on.
  std::vector<LocatedBlock> locate(const std::string& path, std::uint64_t offset);
  void make_directory(const std::string& path, bool with_parents);
  void rename(const std::string& from, const std::string& to, bool overwrite = false);
  void remove(const std::string& path);

  OpenFile create(const std::string& path);
  LocatedBlock add_block(const OpenFile& file, const std::optional<Block>& previous,
                         const std::vector<Replica>& excluded);
  void abandon_block(const OpenFile& file, const Block& block);
  // For mending a pipeline. The first gives its replicas with one more, if a DataNode is to spare.
  LocatedBlock add_replica(const OpenFile& file, const LocatedBlock& located,
                           const std::vector<Replica>& excluded);
  // The block with a new generation and token, and no replicas. It counts from `update_pipeline` on.
  LocatedBlock new_generation(const Block& block);
  void update_pipeline(const Block& old, const LocatedBlock& located);
  // Makes the file's list of blocks durable, with the size of the last.
  void sync(const OpenFile& file, std::uint64_t last_block_size);
  // False while the NameNode has yet to hear of the last block from a DataNode.
  [[nodiscard]] bool complete(const OpenFile& file, const std::optional<Block>& last);
  void renew_lease();

  [[nodiscard]] bool is_closed(const std::string& path);
  // Both give the file to `holder`, and return false if it stays open until its last block is recovered.
  [[nodiscard]] bool recover_lease(const std::string& path, const std::string& holder);
  [[nodiscard]] bool truncate(const std::string& path, std::uint64_t length, const std::string& holder);

 private:
  const Settings& settings_;
  const std::string client_name_;
  RpcClient rpc_;
  std::mutex mutex_;
  std::optional<Layout> layout_;
  bool encrypts_transfers_ = false;
  std::optional<TransferKey> key_;
};

}  // namespace outfall::hdfs
