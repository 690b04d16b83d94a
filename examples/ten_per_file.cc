// ten-per-file.yaml in C++, with a rotation policy, a file name format and an action of its own.
#include <outfall/outfall.h>

using namespace outfall;

struct TenRecords : RotationPolicy {
  [[nodiscard]] bool due(const FileProgress& file) const override { return file.records >= 10; }
};

struct Numbered : FileNameFormat {
  std::string next_name(const NewFile& file) override {
    return std::to_string(file.run.reserve("files")) + file.extension;
  }
};

struct Announce : RotationAction {
  void run(PublishedFile& file) const override { log::info(file.name + " is ready"); }
};

int main(int argc, char** argv) {
  TopologyBuilder topology("ten-per-file");
  topology.registry.add_rotation<TenRecords>("ten");
  topology.registry.add_file_name<Numbered>("numbered");
  topology.registry.add_action<Announce>("announce");

  topology.spout("words", "random", {{"count", "95"}});
  topology
      .bolt("lake", "files",
            {{"url", argc > 1 ? argv[1] : "lake"},
             {"format", "{type: delimited, delimiter: ' '}"},
             {"file_name", "numbered"},
             {"sync", "records=1000"},
             {"rotate", "ten"},
             {"on_rotate", "announce"}})
      .parallelism(5)
      .global("words");
  LocalCluster(topology).wait();
}
