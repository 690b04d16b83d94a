#include "store/testing/fixtures.h"

#include <cstdlib>
#include <random>

#include "base/fail.h"
#include "base/host.h"
#include "store/hdfs/configuration.h"

namespace outfall::fixtures {

std::string required_environment(const char* name) {
  if (const auto value = hdfs::environment(name)) return *value;
  fail(Error::Kind::usage, "{} is not set: run eval \"$(./dev up hdfs)\"", name);
}

std::string random_bytes(std::size_t size, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::string bytes;
  while (bytes.size() < size) {
    const std::uint64_t word = random();
    bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
  }
  bytes.resize(size);
  return bytes;
}

Scratch::Scratch(bool in_hdfs)
    : Location(open_store(fmt::format("{}/tmp/outfall-test-{}",
                                      in_hdfs ? required_environment("HDFS_URL") : "", random_hex(12)))) {
  store->make_directory(path);
}

Scratch::~Scratch() { EXPECT_NO_THROW(store->remove(path)); }

ScopedVariable::ScopedVariable(const char* name, const std::string& value)
    : name_(name), before_(hdfs::environment(name)) {
  setenv(name, value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

Location open_with(const Properties& properties, const std::string& url) {
  std::string xml;
  for (const auto& [name, value] : properties) {
    xml += fmt::format("<property><name>{}</name><value>{}</value></property>", name, value);
  }
  const Scratch directory(/*in_hdfs=*/false);
  write_file(*directory.store, directory / "hdfs-site.xml", "<configuration>" + xml + "</configuration>");
  const ScopedVariable variable("HADOOP_CONF_DIR", directory.path);
  return open_store(url);
}

}  // namespace outfall::fixtures
