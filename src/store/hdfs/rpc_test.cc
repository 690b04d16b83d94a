// Faults between the client and the NameNode, injected by a stand-in on loopback.
#include <netinet/in.h>
#include <sys/socket.h>

#include <atomic>
#include <functional>
#include <thread>

#include "base/endian.h"
#include "base/fail.h"
#include "base/host.h"
#include "base/times.h"
#include "store/hdfs/settings.h"
#include "store/hdfs/wire.h"
#include "store/testing/fixtures.h"

namespace outfall::hdfs {
namespace {

using fixtures::open_with;

std::string framed(const std::string& body) {
  std::string size(4, '\0');
  store_big_endian(size.data(), body.size());
  return size + body;
}

struct Call {
  std::string greeting;  // The preamble and the connection's context.
  std::string body;
};

// Takes a call on each connection, sends what `answer` returns, and hangs up unless told otherwise.
class StandIn {
 public:
  using Answer = std::function<std::string(const Call&)>;

  // Without an answer, it only holds a port on which connections are refused.
  explicit StandIn(const Answer& answer = {}, bool keeps_connections = false)
      : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size);
    authority = fmt::format("127.0.0.1:{}", ntohs(address.sin_port));
    if (!answer) return;
    listen(listener_.get(), 8);
    thread_ = std::jthread([this, answer, keeps_connections] {
      std::vector<std::jthread> kept;
      while (Descriptor peer{accept(listener_.get(), nullptr, nullptr)}) {
        keeps_connections ? void(kept.emplace_back(serve, std::move(peer), answer, true))
                          : serve(peer, answer, false);
      }
    });
  }
  ~StandIn() { shutdown(listener_.get(), SHUT_RDWR); }

  [[nodiscard]] std::shared_ptr<Store> store() const { return open_store("hdfs://" + authority).store; }

  std::string authority;

 private:
  static void serve(const Descriptor& peer, const Answer& answer, bool until_hung_up) {
    std::string greeting = receive(peer, 7);
    greeting += framed(receive_frame(peer));
    for (std::string call = receive_frame(peer); !call.empty(); call = receive_frame(peer)) {
      const std::string reply = answer({greeting, call});
      send(peer.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
      if (!until_hung_up) return;
    }
  }
  static std::string receive(const Descriptor& peer, std::size_t size) {
    std::string bytes(size, '\0');
    if (size > 0) recv(peer.get(), bytes.data(), size, MSG_WAITALL);
    return bytes;
  }
  static std::string receive_frame(const Descriptor& peer) {
    std::uint32_t size = 0;
    recv(peer.get(), &size, sizeof size, MSG_WAITALL);
    return receive(peer, ntohl(size));
  }

  Descriptor listener_;
  std::jthread thread_;
};

wire::CallHeader header_of(const Call& call) {
  return wire::parse<wire::CallHeader>(call.body.substr(1, call.body[0]));
}

StandIn::Answer throwing(const std::string& exception, const std::string& message, std::uint32_t status = 1) {
  return [=](const Call& call) {
    wire::ReplyHeader header;
    header.set_call_id(status == 1 ? header_of(call).call_id() : -1);
    header.set_status(status);
    header.set_exception("org.apache.hadoop." + exception);
    header.set_message(message + "\n\tat org.apache.hadoop.Somewhere(Somewhere.java:1)");
    return framed(wire::delimited(header.SerializeAsString()));
  };
}

std::string real_authority() { return fixtures::required_environment("HDFS_URL").substr(7); }

std::string ask_real_namenode(const Call& call) {
  const Settings settings = make_settings({}, real_authority(), {"unused"});
  net::Socket socket("NameNode", settings.namenodes.front(), settings.connect_timeout, settings.rpc_timeout);
  socket.send({call.greeting, framed(call.body)});
  return framed(socket.receive(socket.receive_number(4)));
}

TEST(Rpc, ARenameWhoseReplyIsLostHappensOnce) {
  const fixtures::Scratch root(/*in_hdfs=*/true);
  write_file(*root.store, root / "from", "x");
  const StandIn lossy([](const Call& call) {
    const std::string reply = ask_real_namenode(call);
    return header_of(call).retry_count() == 0 ? "" : reply;
  });
  lossy.store()->rename(root / "from", root / "to");
  EXPECT_EQ(read_file(*root.store, root / "to"), "x");
}

TEST(Rpc, ARefusalAfterALostReplyProvesNothing) {
  const StandIn forgetful([](const Call& call) {
    return header_of(call).retry_count() == 0 ? "" : throwing("fs.FileAlreadyExistsException", "taken")(call);
  });
  EXPECT_ERROR(forgetful.store()->rename("/a", "/b"), unavailable, "closed the connection");
}

std::string answering(const Call& call, const std::string& message) {
  wire::ReplyHeader header;
  header.set_call_id(header_of(call).call_id());
  header.set_status(0);
  return framed(wire::delimited(header.SerializeAsString()) + wire::delimited(message));
}

// The real NameNode, except that a truncation seems to have begun `age` ago, and ends only when the file is
// replaced or `polls` have been made.
StandIn::Answer slow_to_truncate(std::chrono::milliseconds age, int polls) {
  return [age, polls_left = std::make_shared<std::atomic<int>>(polls)](const Call& call) {
    const auto is = [&](std::string_view method) { return call.body.find(method) != std::string::npos; };
    if (is("rename2")) *polls_left = 0;
    if (is("isFileClosed") && *polls_left > 0) --*polls_left;
    if (*polls_left > 0 && (is("truncate") || is("isFileClosed")))
      return answering(call, wire::BoolReply().SerializeAsString());
    if (!is("getFileInfo")) return ask_real_namenode(call);
    wire::StatusReply file;
    file.mutable_status()->set_type(2);
    file.mutable_status()->set_name("");
    file.mutable_status()->set_size(1);
    file.mutable_status()->set_modified_ms(now_ms() - age.count());
    return answering(call, file.SerializeAsString());
  };
}

TEST(Rpc, AYoungTruncationIsLeftAlone) {
  const fixtures::Scratch root(/*in_hdfs=*/true);
  write_file(*root.store, root / "file", "kept");
  const std::string id = root.store->stat(root / "file").value_or(FileInfo()).id;
  const StandIn slow(slow_to_truncate(std::chrono::seconds(1), 3), /*keeps_connections=*/true);
  slow.store()->cut_back(root / "file", 4, root.path);
  EXPECT_EQ(root.store->stat(root / "file").value_or(FileInfo()).id, id);
}

TEST(Rpc, ALostTruncationEndsWithACopy) {
  const fixtures::Scratch root(/*in_hdfs=*/true);
  const auto writer = root.store->create(root / "file");
  writer->append("kept, and not committed");
  writer->sync();
  const StandIn stuck(slow_to_truncate(std::chrono::minutes(5), INT32_MAX), /*keeps_connections=*/true);
  const auto store = stuck.store();
  // On a loaded machine the copy may take up all of one call's patience.
  if (!unless(Error::Kind::unavailable, [&] { store->cut_back(root / "file", 4, root.path); }))
    store->cut_back(root / "file", 4, root.path);
  EXPECT_EQ(read_file(*root.store, root / "file"), "kept");
  EXPECT_EQ(root.store->list(root.path).size(), 1U);
}

TEST(Rpc, MovesOnPastDeadAndStandbyNameNodes) {
  const StandIn dead;
  const StandIn standby(throwing("ipc.StandbyException", "not supported in state standby"));
  fixtures::Properties properties{{"dfs.ha.namenodes.lake", "a,b,c"},
                                  {"dfs.namenode.rpc-address.lake.a", dead.authority},
                                  {"dfs.namenode.rpc-address.lake.b", standby.authority},
                                  {"dfs.namenode.rpc-address.lake.c", real_authority()}};
  const fixtures::Scratch root(/*in_hdfs=*/true);
  write_file(*open_with(properties, "hdfs://lake").store, root / "file", "x");
  EXPECT_EQ(read_file(*root.store, root / "file"), "x");

  properties["dfs.ha.namenodes.lake"] = "a,b";
  properties["ipc.client.rpc-timeout.ms"] = "500";
  EXPECT_ERROR(open_with(properties, "hdfs://lake").store->stat("/"), unavailable,
               "Connection refused; the NameNode at " + standby.authority + " is on standby");
}

TEST(Rpc, GivesUpOnASilentServer) {
  const StandIn slow([](const Call&) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    return "";
  });
  EXPECT_ERROR(open_with({{"ipc.client.rpc-timeout.ms", "20"}}, "hdfs://" + slow.authority).store->stat("/"),
               unavailable, "did not answer within 20ms");
}

TEST(Rpc, SaysWhatARefusalMeans) {
  const auto make = [](const StandIn::Answer& answer) { StandIn(answer).store()->make_directory("/a"); };
  const StandIn safe(throwing("SafeModeException", "Cannot create"));
  EXPECT_ERROR(open_with({{"ipc.client.rpc-timeout.ms", "500"}}, "hdfs://" + safe.authority)
                   .store->make_directory("/a"),
               unavailable, "safe mode");
  EXPECT_ERROR(
      make(throwing("IOException", "File /a could only be written to 0 of the 1 minReplication nodes")),
      unavailable, "down or full");
  EXPECT_ERROR(make(throwing("AccessControlException", "SIMPLE authentication is not enabled.", 2)), failed,
               "Kerberos");
  EXPECT_ERROR(make(throwing("NovelException", "Something new")), failed,
               "/a: Something new (NovelException)");
  EXPECT_ERROR(make([](const Call&) { return "HTTP/1.1 400 Bad Request\r\n\r\n"; }), failed, "RPC port");
}

TEST(Rpc, DamagedRepliesAreErrors) {
  for (std::size_t seed = 0; seed < 100; ++seed) {
    const StandIn noisy([&](const Call&) { return framed(fixtures::random_bytes(seed, seed)); });
    EXPECT_THROW((void)noisy.store()->list("/"), Error) << seed;
  }
}

}  // namespace
}  // namespace outfall::hdfs
