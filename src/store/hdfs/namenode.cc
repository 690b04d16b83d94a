#include "store/hdfs/namenode.h"

#include <algorithm>

#include "base/base64.h"
#include "base/host.h"
#include "base/text.h"
#include "base/times.h"
#include "store/hdfs/wire.h"

namespace outfall::hdfs {
namespace {

using enum RpcClient::Effect;

constexpr Protocol protocol{"NameNode", "org.apache.hadoop.hdfs.protocol.ClientProtocol"};
constexpr std::uint32_t directory_type = 1;
constexpr std::uint32_t create_flag = 0x01;
// Replicates the file even in an erasure-coded directory.
constexpr std::uint32_t replicate_flag = 0x80;

template <class Reply = wire::BoolReply>
Reply call(RpcClient& rpc, std::string_view method, const google::protobuf::MessageLite& request,
           RpcClient::Effect effect = idempotent) {
  return wire::parse<Reply>(rpc.call(method, request.SerializeAsString(), effect));
}

// Java would replace the bad bytes, and so take different paths for the same.
const std::string& checked(const std::string& path) {
  if (!is_utf8(path)) fail(Error::Kind::failed, "an HDFS path must be valid UTF-8");
  return path;
}

template <class Request>
Request about(const std::string& path) {
  Request request;
  request.set_path(checked(path));
  return request;
}

template <class Request>
Request about(const OpenFile& file, const std::string& client) {
  auto request = about<Request>(file.path);
  request.set_file_id(file.id);
  request.set_client(client);
  return request;
}

// Under a default ACL, the NameNode ignores the umask.
void set_permission(auto& request, std::uint32_t bits, std::uint32_t umask) {
  request.mutable_masked()->set_bits(bits & ~umask);
  request.mutable_unmasked()->set_bits(bits);
}

// Taking such blocks for plain replicas would yield garbage.
void require_plain(const auto& file) {
  if (file.has_encryption()) {
    fail(Error::Kind::failed,
         "it is in an encryption zone, which hdfs:// cannot enter; use webhdfs://, where the cluster "
         "decrypts");
  }
  if (file.has_erasure_coding()) {
    fail(Error::Kind::failed,
         "it is erasure-coded, and hdfs:// handles only replicated files; use webhdfs://");
  }
}

FileInfo describe(std::string name, const wire::FileStatus& status) {
  return {.name = std::move(name),
          .directory = status.type() == directory_type,
          .size = status.size(),
          .modified_ms = static_cast<std::int64_t>(status.modified_ms()),
          .id = std::to_string(status.id())};
}

LocatedBlock decode(const wire::LocatedBlock& message, const Settings& settings) {
  const wire::Block& block = message.block();
  LocatedBlock located{.block = {block.pool(), block.id(), block.generation(), block.size()},
                       .offset = message.offset(),
                       .token = message.token()};
  const int count = message.nodes_size();
  if (message.storage_types_size() != count || message.storage_ids_size() != count) {
    fail(Error::Kind::unavailable, "the NameNode sent a damaged list of replicas");
  }
  for (int index = 0; index < count; ++index) {
    const wire::DataNode::Id& id = message.nodes(index).id();
    const std::string& host = settings.use_datanode_hostname ? id.host() : id.ip();
    located.replicas.push_back({.name = fmt::format("{}:{}", id.ip(), id.transfer_port()),
                                .transfer = {host, static_cast<std::uint16_t>(id.transfer_port())},
                                .rpc = {host, static_cast<std::uint16_t>(id.rpc_port())},
                                .description = message.nodes(index).SerializeAsString(),
                                .storage_type = message.storage_types(index),
                                .storage_id = message.storage_ids(index)});
  }
  return located;
}

}  // namespace

// The NameNode's tools expect this prefix of a client that is not a MapReduce task.
std::string new_client_name() { return "DFSClient_NONMAPREDUCE_outfall_" + random_hex(24); }

NameNode::NameNode(const Settings& settings)
    : settings_(settings), client_name_(new_client_name()), rpc_(protocol, settings.namenodes, settings) {}

Layout NameNode::layout() {
  if (const std::lock_guard lock(mutex_); layout_) return *layout_;
  const auto reply = call<wire::DefaultsReply>(rpc_, "getServerDefaults", wire::PathRequest());
  const auto& defaults = reply.defaults();
  const Layout layout{.replication = settings_.replication.value_or(defaults.replication()),
                      .block_size = settings_.block_size.value_or(defaults.block_size()),
                      .chunk_size = settings_.chunk_size.value_or(defaults.chunk_size())};
  if (layout.chunk_size == 0 || layout.block_size % layout.chunk_size != 0) {
    fail(Error::Kind::failed, "Hadoop's dfs.blocksize ({}) must be a multiple of dfs.bytes-per-checksum ({})",
         layout.block_size, layout.chunk_size);
  }
  const std::lock_guard lock(mutex_);
  layout_ = layout;
  encrypts_transfers_ = defaults.encrypts_transfers();
  return layout;
}

std::optional<net::Secret> NameNode::transfer_key() {
  layout();
  {
    const std::lock_guard lock(mutex_);
    if (!encrypts_transfers_) return {};
    if (key_ && now_ms() < key_->expires_ms) return key_->secret;
  }
  const auto reply = call<wire::KeyReply>(rpc_, "getDataEncryptionKey", wire::PathRequest());
  if (!reply.has_key()) return {};
  const auto& key = reply.key();
  const net::Secret secret{
      fmt::format("{} {} {}", static_cast<std::int32_t>(key.id()), key.pool(), base64(key.nonce())),
      base64(key.secret())};
  const std::lock_guard lock(mutex_);
  key_ = {secret, static_cast<std::int64_t>(key.expires_ms())};
  return secret;
}

void NameNode::forget_transfer_key() {
  const std::lock_guard lock(mutex_);
  key_.reset();
}

std::optional<FileInfo> NameNode::stat(const std::string& path) {
  const auto reply = call<wire::StatusReply>(rpc_, "getFileInfo", about<wire::PathRequest>(path));
  if (!reply.has_status()) return std::nullopt;
  return describe(path.substr(path.rfind('/') + 1), reply.status());
}

std::vector<FileInfo> NameNode::list(const std::string& directory) {
  auto request = about<wire::ListRequest>(directory);
  request.set_with_locations(false);
  std::vector<FileInfo> entries;
  while (true) {
    request.set_after(entries.empty() ? "" : entries.back().name);
    const auto reply = call<wire::ListReply>(rpc_, "getListing", request);
    if (!reply.has_page()) fail(Error::Kind::not_found, "no such file or directory");
    for (const wire::FileStatus& status : reply.page().entries()) {
      // A file lists as itself, without a name.
      if (status.name().empty()) fail(Error::Kind::not_found, "it is not a directory");
      entries.push_back(describe(status.name(), status));
    }
    if (reply.page().remaining() == 0 || reply.page().entries().empty()) break;
  }
  // Java's bytes are signed, so its order differs from ours beyond ASCII.
  std::ranges::sort(entries, {}, &FileInfo::name);
  return entries;
}

std::vector<LocatedBlock> NameNode::locate(const std::string& path, std::uint64_t offset) {
  auto request = about<wire::LocateRequest>(path);
  request.set_offset(offset);
  request.set_length(INT64_MAX - offset);
  const auto reply = call<wire::LocateReply>(rpc_, "getBlockLocations", request);
  const auto& file = reply.file();
  require_plain(file);
  const bool growing = file.has_last() && !file.last_is_complete();
  std::vector<LocatedBlock> blocks;
  for (const wire::LocatedBlock& block : file.blocks()) {
    if (!growing || block.block().id() != file.last().block().id())
      blocks.push_back(decode(block, settings_));
  }
  if (growing) blocks.emplace_back(decode(file.last(), settings_)).growing = true;
  return blocks;
}

void NameNode::make_directory(const std::string& path, bool with_parents) {
  auto request = about<wire::MakeDirectoryRequest>(path);
  set_permission(request, 0777, settings_.umask);
  request.set_make_parents(with_parents);
  if (!call(rpc_, "mkdirs", request).result()) fail(Error::Kind::failed, "the NameNode refused");
}

void NameNode::rename(const std::string& from, const std::string& to, bool overwrite) {
  wire::RenameRequest request;
  request.set_from(checked(from));
  request.set_to(checked(to));
  request.set_overwrite(overwrite);
  call(rpc_, "rename2", request, once);
}

void NameNode::remove(const std::string& path) {
  auto request = about<wire::DeleteRequest>(path);
  request.set_recursive(true);
  call(rpc_, "delete", request, once);
}

// We offer no encryption protocol, so in an encryption zone the NameNode refuses.
OpenFile NameNode::create(const std::string& path) {
  const Layout layout = this->layout();
  auto request = about<wire::CreateRequest>(path);
  set_permission(request, 0666, settings_.umask);
  request.set_client(client_name_);
  request.set_flags(create_flag | replicate_flag);
  request.set_make_parents(false);
  request.set_replication(layout.replication);
  request.set_block_size(layout.block_size);
  const auto reply = call<wire::StatusReply>(rpc_, "create", request, once);
  require_plain(reply.status());
  return {path, reply.status().id()};
}

LocatedBlock NameNode::add_block(const OpenFile& file, const std::optional<Block>& previous,
                                 const std::vector<Replica>& excluded) {
  auto request = about<wire::AddBlockRequest>(file, client_name_);
  if (previous) wire::fill(*request.mutable_previous(), *previous);
  for (const Replica& replica : excluded) request.add_excluded(replica.description);
  LocatedBlock located = decode(call<wire::AddBlockReply>(rpc_, "addBlock", request).block(), settings_);
  if (located.replicas.empty()) fail(Error::Kind::unavailable, "the NameNode gave a block no DataNode");
  return located;
}

void NameNode::abandon_block(const OpenFile& file, const Block& block) {
  auto request = about<wire::AbandonBlockRequest>(file, client_name_);
  wire::fill(*request.mutable_block(), block);
  call(rpc_, "abandonBlock", request);
}

LocatedBlock NameNode::add_replica(const OpenFile& file, const LocatedBlock& located,
                                   const std::vector<Replica>& excluded) {
  auto request = about<wire::AddNodeRequest>(file, client_name_);
  wire::fill(*request.mutable_block(), located.block);
  request.set_count(1);
  for (const Replica& replica : located.replicas) {
    request.add_existing(replica.description);
    request.add_storage_ids(replica.storage_id);
  }
  for (const Replica& replica : excluded) request.add_excluded(replica.description);
  return decode(call<wire::AddBlockReply>(rpc_, "getAdditionalDatanode", request).block(), settings_);
}

LocatedBlock NameNode::new_generation(const Block& block) {
  wire::NewGenerationRequest request;
  wire::fill(*request.mutable_block(), block);
  request.set_client(client_name_);
  return decode(call<wire::AddBlockReply>(rpc_, "updateBlockForPipeline", request).block(), settings_);
}

void NameNode::update_pipeline(const Block& old, const LocatedBlock& located) {
  wire::UpdatePipelineRequest request;
  request.set_client(client_name_);
  wire::fill(*request.mutable_old_block(), old);
  wire::fill(*request.mutable_new_block(), located.block);
  for (const Replica& replica : located.replicas) {
    *request.add_nodes() = wire::parse<wire::DataNode>(replica.description).id();
    request.add_storage_ids(replica.storage_id);
  }
  call(rpc_, "updatePipeline", request, once);
}

void NameNode::sync(const OpenFile& file, std::uint64_t last_block_size) {
  auto request = about<wire::SyncRequest>(file, client_name_);
  request.set_last_block_size(static_cast<std::int64_t>(last_block_size));
  call(rpc_, "fsync", request);
}

bool NameNode::complete(const OpenFile& file, const std::optional<Block>& last) {
  auto request = about<wire::CompleteRequest>(file, client_name_);
  if (last) wire::fill(*request.mutable_last(), *last);
  return call(rpc_, "complete", request).result();
}

void NameNode::renew_lease() { call(rpc_, "renewLease", about<wire::PathRequest>(client_name_)); }

bool NameNode::is_closed(const std::string& path) {
  return call(rpc_, "isFileClosed", about<wire::PathRequest>(path)).result();
}

bool NameNode::recover_lease(const std::string& path, const std::string& holder) {
  auto request = about<wire::PathRequest>(path);
  request.set_client(holder);
  return call(rpc_, "recoverLease", request).result();
}

bool NameNode::truncate(const std::string& path, std::uint64_t length, const std::string& holder) {
  auto request = about<wire::TruncateRequest>(path);
  request.set_length(length);
  request.set_client(holder);
  return call(rpc_, "truncate", request).result();
}

}  // namespace outfall::hdfs
