#include <arpa/inet.h>
#include <gmock/gmock.h>

#include <array>
#include <thread>

#include "base/descriptor.h"
#include "base/server_url.h"
#include "outfall/outfall.h"

namespace outfall {
namespace {

using testing::HasSubstr;

std::string fetch(const LocalCluster& cluster, const std::string& path) {
  const Descriptor client(socket(AF_INET, SOCK_STREAM, 0));
  const sockaddr_in server{
      AF_INET, htons(parse_server_url(cluster.http_url()).port), {htonl(INADDR_LOOPBACK)}};
  EXPECT_EQ(connect(client.get(), reinterpret_cast<const sockaddr*>(&server), sizeof server), 0);
  const std::string request = "GET " + path + " HTTP/1.0\r\n\r\n";
  send(client.get(), request.data(), request.size(), MSG_NOSIGNAL);
  std::string reply;
  std::array<char, 4096> piece{};
  for (ssize_t size = 0; (size = read(client.get(), piece.data(), piece.size())) > 0;)
    reply.append(piece.data(), size);
  return reply;
}

class Calls final : public BasicBolt {
 public:
  explicit Calls(std::function<void()> call) : call_(std::move(call)) {}
  void declare(Outputs& /*outputs*/) const override {}
  void execute(const Tuple& /*tuple*/, Emitter& /*out*/) override { call_(); }

 private:
  std::function<void()> call_;
};

TopologyBuilder served(const std::string& records, const std::function<void()>& call) {
  TopologyBuilder topology;
  topology.set("http", "0");
  topology.spout("in", "random", {{"count", records}});
  topology.bolt<Calls>("step", call).shuffle("in");
  return topology;
}

TEST(Http, AChainedBoltThatSleepsIsTheBottleneck) {
  std::atomic<bool> slow = true;
  const LocalCluster cluster(served("100000", [&] {
    if (slow) std::this_thread::sleep_for(Duration(10));
  }));
  std::string status;
  for (int tries = 0; tries < 1200 && status.find(R"("bottleneck":"step")") == std::string::npos; ++tries) {
    std::this_thread::sleep_for(Duration(100));
    status = fetch(cluster, "/status.json");
  }
  slow = false;
  EXPECT_THAT(status, HasSubstr("of its time on its tuples"));
}

TEST(Http, RetriesAreCounted) {
  LocalCluster cluster(served("2", [] { throw Failure("no"); }));
  cluster.wait();
  EXPECT_THAT(fetch(cluster, "/metrics"),
              HasSubstr("outfall_retries_total{topology=\"topology\",component=\"step\"} 6\n"));
  EXPECT_THAT(fetch(cluster, "/healthz"), HasSubstr(" 200 "));
}

TEST(Http, AFailedRunIsUnhealthy) {
  LocalCluster cluster(served("1", [] { throw Error(Error::Kind::failed, "out of ink"); }));
  EXPECT_THROW(cluster.wait(), Error);
  EXPECT_THAT(fetch(cluster, "/healthz"), testing::AllOf(HasSubstr(" 503 "), HasSubstr("out of ink")));
}

}  // namespace
}  // namespace outfall
