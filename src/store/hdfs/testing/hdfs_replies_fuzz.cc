// The first byte chooses a conversation, and the rest is all that the NameNode or the DataNode says in it.
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "api/testing/fuzzing.h"
#include "base/endian.h"
#include "store/hdfs/block_reader.h"
#include "store/hdfs/pipeline.h"
#include "store/hdfs/refusal.h"
#include "store/hdfs/rpc_frames.h"

namespace outfall::hdfs {
namespace {

enum Conversation : char { rpc, reading, writing, conversations };

constexpr std::uint32_t chunk_size = 16;
constexpr std::int32_t call_id = 7;
constexpr std::string_view block_data = "three chunks, of which the last is short";

const net::Address nowhere{"127.0.0.1", 1};
std::string server_says;
Descriptor server_end;

std::string framed(const google::protobuf::MessageLite& message) {
  return wire::delimited(message.SerializePartialAsString());
}

// One that has asked the NameNode all that it needs to know.
std::shared_ptr<Client> make_client() try {
  wire::ReplyHeader header;
  header.set_call_id(0);
  header.set_status(succeeded);
  wire::DefaultsReply defaults;
  defaults.mutable_defaults()->set_block_size(chunk_size);
  defaults.mutable_defaults()->set_chunk_size(chunk_size);
  defaults.mutable_defaults()->set_replication(2);
  std::string reply = "size" + framed(header) + framed(defaults);
  store_big_endian(reply.data(), reply.size() - 4);
  server_says = reply;
  auto client = std::make_shared<Client>(Settings{.namenodes = {nowhere}});
  static_cast<void>(client->namenode().layout());
  return client;
} catch (const Error&) {
  std::terminate();  // Or every input would pass as refused.
}

void converse(std::string_view input) {
  static const auto client = make_client();
  if (input.empty()) return;
  server_says = input.substr(1, 64 << 10);  // What a socket's buffer holds.
  const Replica replica{.name = "datanode", .transfer = nowhere};
  const LocatedBlock located{.block = {.size = block_data.size()}, .replicas = {replica, replica}};
  const int conversation = static_cast<std::uint8_t>(input[0]) % conversations;
  if (conversation == rpc) {
    const Reply reply = decode_reply(server_says, call_id);
    static_cast<void>(translate_exception(reply.header.exception(), reply.header.message()));
    static_cast<void>(wire::parse<wire::LocateReply>(reply.body));
  } else if (conversation == reading) {
    const std::size_t start = static_cast<std::uint8_t>(input[0]) / conversations % 4;
    BlockReader reader(located, replica, start, *client, std::chrono::seconds(1));
    std::array<char, 2 * chunk_size> piece{};
    for (std::size_t left = block_data.size() - start; left > 0;) {
      const std::size_t count = reader.read(piece.data(), piece.size());
      fuzzing::require(count > 0 && count <= left);
      left -= count;
    }
  } else {
    Pipeline pipeline(*client, located, chunk_size, Pipeline::Stage::create, {});
    while (true) static_cast<void>(pipeline.receive_ack());
  }
}

std::string packet(std::size_t from, std::size_t size) {
  const Packet packet{.offset = from, .body = block_data.substr(from, size), .last = size == 0};
  return std::string(packet.encode_front(chunk_size).view()) += packet.body;
}

std::vector<std::string> seeds() {
  wire::ReplyHeader answer;
  answer.set_call_id(call_id);
  answer.set_status(succeeded);
  wire::ReplyHeader refusal = answer;
  refusal.set_status(refused);
  refusal.set_exception("org.apache.hadoop.security.AccessControlException");
  refusal.set_message("Permission denied: user=flume\n\tat check");
  wire::LocateReply file;
  wire::fill(*file.mutable_file()->add_blocks()->mutable_block(), {"pool", 1, 2, 3});

  wire::TransferReply start;
  start.set_status(wire::success);
  start.mutable_read()->mutable_checksum()->set_type(wire::crc32c_checksum);
  start.mutable_read()->mutable_checksum()->set_chunk_size(chunk_size);
  wire::Ack ack;
  ack.set_sequence(1);
  ack.add_statuses(wire::success);
  wire::Ack bad = ack;
  ack.add_statuses(wire::success);
  bad.add_statuses(wire::checksum_error);

  const std::string end = packet(block_data.size(), 0);
  const auto seed = [](Conversation kind, const std::string& bytes) { return char{kind} + bytes; };
  return {seed(rpc, framed(answer) + framed(file)), seed(rpc, framed(refusal)),
          seed(reading, framed(start) + packet(0, block_data.size()) + end),
          seed(reading, framed(start) + packet(0, chunk_size) + packet(chunk_size, block_data.size()) + end),
          seed(writing, framed(start) + framed(ack) + framed(bad))};
}

}  // namespace
}  // namespace outfall::hdfs

// Linked in place of connect(2), so that no connection leaves the process.
extern "C" int connect_to_input(int socket, const sockaddr* /*address*/, socklen_t /*size*/) {
  using namespace outfall;
  std::array<int, 2> ends{};
  fuzzing::require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  const Descriptor ours(ends[0]);
  hdfs::server_end = Descriptor(ends[1]);
  fuzzing::require(write(ends[1], hdfs::server_says.data(), hdfs::server_says.size()) >= 0);
  shutdown(ends[1], SHUT_WR);
  return dup2(ours.get(), socket) < 0 ? -1 : 0;
}

OUTFALL_FUZZ_TARGET(outfall::hdfs::seeds, outfall::hdfs::converse, outfall::Error)
