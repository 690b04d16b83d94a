// Lands the lines of files through a bolt of one's own, which passes them on one at a time.
//
// usage: pass_on SOURCE DEST
#include <outfall/outfall.h>

#include <cstdio>

namespace {

class PassOn final : public outfall::BasicBolt {
 public:
  void declare(outfall::Outputs& outputs) const override { outputs.fields({"value"}); }
  void execute(const outfall::Tuple& tuple, outfall::Emitter& out) override { out.emit(tuple[0]); }
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: pass_on SOURCE DEST\n", stderr);
    return 2;
  }
  outfall::TopologyBuilder topology("pass-on");
  topology.spout("lines", "files", {{"url", argv[1]}});
  topology.bolt<PassOn>("pass").shuffle("lines");
  topology.bolt("lake", "files", {{"url", argv[2]}, {"format", "lines"}}).shuffle("pass");
  outfall::LocalCluster(std::move(topology)).wait();
}
