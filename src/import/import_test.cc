#include "import/import.h"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include "base/descriptor.h"
#include "config/testing/settings.h"
#include "config/yaml.h"
#include "engine/engine.h"
#include "library/built_in.h"

namespace outfall::importing {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Result translate(const std::string& text, Request request = {}) {
  static const Registry registry = built_in_parts();
  const Descriptor file(memfd_create("old", 0));
  EXPECT_EQ(write(file.get(), text.data(), text.size()), std::ssize(text));
  request.file = "/dev/fd/" + std::to_string(file.get());
  request.time_zone = Setting::of_text("time_zone", "GMT+8");
  return import_file(request, registry,
                     [](Topology topology) { const Engine checked(std::move(topology), registry, {}); });
}

Setting topology_of(const std::string& text, const Request& request = {}) {
  const Result result = translate(text, request);
  EXPECT_THAT(result.errors, ElementsAre());
  return parse_yaml_file(result.topology, "new");
}

// `more` starts at line 1, and the rest is on lines that come later.
std::string agent(const std::string& more) {
  std::string text = more + '\n';
  for (const std::string line :
       {"sources=r", "channels=c", "sinks=k", "channels.c.type=memory", "channels.c.capacity=9",
        "sources.r.channels=c", "sources.r.type=org.apache.flume.source.kafka.KafkaSource",
        "sources.r.kafka.bootstrap.servers=b:9092", "sources.r.kafka.topics=t", "sinks.k.type=hdfs",
        "sinks.k.channel=c", "sinks.k.hdfs.path=hdfs://n/d/%Y"}) {
    if (more.find("a." + line.substr(0, line.find('=') + 1)) == std::string::npos) text += "a." + line + '\n';
  }
  return text;
}

Setting sink_of(const std::string& more, const Request& request = {}) {
  return topology_of(agent(more), request)["bolts"]["k"];
}

TEST(Flume, SpellsOutItsDefaults) {
  const Setting topology = topology_of(agent(""));
  EXPECT_EQ(
      show(topology["spouts"]["r"]),
      "{type: 'kafka', brokers: ['b:9092'], topics: ['t'], start: {group: 'flume'}, tombstones: 'empty'}");
  EXPECT_EQ(show(topology["bolts"]["k"]),
            "{type: 'files', input: 'r', url: 'hdfs://n/d', partition: '%Y', time_zone: 'Etc/GMT-8', time: "
            "'source', "
            "file_name: 'FlumeData.{counter}', format: {type: 'sequence', writable: 'bytes'}, "
            "rotate: {size: '1KB', every: '30s', records: '10'}}");
  EXPECT_THAT(translate(agent("")).topology, HasSubstr("# The channel 'c' is dropped, with its capacity"));
}

TEST(Flume, FindsTheSourceOfTime) {
  const std::string stamps = "a.sources.r.interceptors=i\na.sources.r.interceptors.i.type=timestamp\n";
  EXPECT_EQ(sink_of(stamps)["time"].value, "arrival");
  EXPECT_EQ(sink_of(stamps + "a.sources.r.interceptors.i.preserveExisting=true")["time"].value, "source");
  EXPECT_EQ(sink_of("a.sinks.k.hdfs.useLocalTimeStamp=TRUE")["time"].value, "arrival");
  EXPECT_EQ(sink_of("", {.flume_version = Setting::of_text("v", "1.10.1")})["time"].value, "arrival");
  EXPECT_THAT(
      translate(agent("a.sinks.k.hdfs.path=/d/%Y\na.sources.r.type=spooldir\na.sources.r.spoolDir=/in"))
          .errors,
      ElementsAre(AllOf(HasSubstr(":1: a.sinks.k.hdfs.path"), HasSubstr("useLocalTimeStamp"))));
}

TEST(Flume, SplitsAPath) {
  const auto parts = [](const std::string& path) {
    const Setting sink = sink_of("a.sinks.k.hdfs.path=" + path);
    return sink["url"].value + ' ' + show(sink["partition"]);
  };
  EXPECT_EQ(parts("/d/"), "hdfs:///d ~");
  EXPECT_EQ(parts("/%Y"), "hdfs:/// '%Y'");
  EXPECT_EQ(parts("hdfs://n/5%%/x=%e//%D%q/"), "hdfs://n/5% 'x=%-d/%m/%d/%y'");
  EXPECT_EQ(parts("hdfs://n/%{unset}d/%{key}"),
            "hdfs://n/d {type: 'template', path: '{key}', escape: 'none'}");
  EXPECT_EQ(parts("${BASE}/%H"), "${env:BASE} '%H'");
}

TEST(Flume, NamesEveryLineThatItCannotTranslate) {
  const Result result =
      translate(agent("a.sources.r.interceptors=i\n"
                      "a.sources.r.interceptors.i.type=com.example.Mine$Builder\n"
                      "a.sinks.k.serializer=avro_event\n"
                      "a.sinks.k.hdfs.rollCount=0 # never\n"
                      "a.sinks.k.hdfs.timeZone=Mars/Olympus\n"
                      "a.sources.r.kafka.topics.regex=(?!x).*\n"
                      "a.sinks.k.hdfs.fileType=DataStream"));
  EXPECT_THAT(result.errors, ElementsAre(HasSubstr(":2: "), HasSubstr(":3: "), HasSubstr(":4: "),
                                         HasSubstr(":5: "), HasSubstr(":6: ")));
  EXPECT_EQ(result.topology, "");
}

TEST(Flume, SaysWhatFlumeIgnored) {
  const Result result = translate(agent("a.sinks.k.fileType=DataStream\na.sinks.unlisted.type=hdfs"));
  EXPECT_THAT(result.checks, Contains(AllOf(HasSubstr(":1: "), HasSubstr("no setting 'fileType'"))));
  EXPECT_THAT(result.checks, Contains(HasSubstr("Flume ignored them: 2")));
}

TEST(Flume, NeedsToBeToldWhichAgent) {
  const std::string two = agent("b.sources=x");
  EXPECT_THAT(refusal([&] { return translate(two); }),
              HasSubstr("has the agents b, a; choose one with --agent"));
  EXPECT_TRUE(topology_of(two, {.agent = Setting::of_text("agent", "a")})["bolts"]["k"]);
}

TEST(Flume, LandsEachEventOnceWhereSinksOrSourcesShareThem) {
  const std::string second =
      "a.sinks=k l\na.sinks.l.type=hdfs\na.sinks.l.channel=c\na.sinks.l.hdfs.filePrefix=l\n";
  EXPECT_EQ(topology_of(agent(second + "a.sinks.l.hdfs.path=hdfs://n/d/%Y"))["bolts"].items.size(), 1);
  const std::string elsewhere = second + "a.sinks.l.hdfs.path=hdfs://other/d\n";
  EXPECT_THAT(translate(agent(elsewhere)).errors, ElementsAre(HasSubstr("shares its channel with 'k'")));
  const Setting failover = topology_of(agent(elsewhere + "a.sinkgroups=g\na.sinkgroups.g.sinks=k l\n"
                                                         "a.sinkgroups.g.processor.type=failover\n"
                                                         "a.sinkgroups.g.processor.priority.l=9"));
  EXPECT_THAT(show(failover["bolts"]), AllOf(HasSubstr("hdfs://other/d"), Not(HasSubstr("hdfs://n/"))));

  const std::string twin =
      "a.sources=r s\na.sources.s.type=org.apache.flume.source.kafka.KafkaSource\n"
      "a.sources.s.channels=c\na.sources.s.kafka.bootstrap.servers=b:9092\n";
  EXPECT_EQ(topology_of(agent(twin + "a.sources.s.kafka.topics=t"))["spouts"].items.size(), 1);
  EXPECT_THAT(translate(agent(twin + "a.sources.s.kafka.topics=t,u")).errors,
              ElementsAre(HasSubstr("shares its topics")));
  EXPECT_EQ(show(sink_of(twin + "a.sources.s.topic=u\na.sources.s.groupId=old")["input"]), "['r', 's']");
}

TEST(Flume, MultiplexesWithFilters) {
  const Setting bolts =
      topology_of(agent("a.channels=c d\na.channels.d.type=file\na.sources.r.channels=c d\n"
                        "a.sinks=k l\na.sinks.l.type=hdfs\na.sinks.l.channel=d\na.sinks.l.hdfs.path=/l\n"
                        "a.sources.r.selector.type=multiplexing\na.sources.r.selector.header=topic\n"
                        "a.sources.r.selector.mapping.x=d\na.sources.r.selector.optional.007=d\n"
                        "a.sources.r.selector.default=c"))["bolts"];
  EXPECT_EQ(show(bolts[bolts["k"]["input"].value]["where"]), "{not: {field: 'topic', in: ['x']}}");
  EXPECT_EQ(show(bolts[bolts["l"]["input"].value]["where"]),
            R"({field: 'topic', matches: '^(\Q007\E|\Qx\E)$'})");
}

TEST(Flume, LeavesASourceAloneWhoseEventsAreOnlyLogged) {
  const Setting topology = topology_of(agent(
      "a.sources=r s\na.sources.s.type=spooldir\na.sources.s.spoolDir=/in\na.sources.s.channels=d\n"
      "a.sources.s.interceptors=i\na.sources.s.interceptors.i.type=regex_filter\n"
      "a.channels=c d\na.channels.d.type=memory\na.sinks=k l\na.sinks.l.type=logger\na.sinks.l.channel=d"));
  EXPECT_EQ(topology["spouts"].items.size(), 1);
  EXPECT_EQ(topology["bolts"].items.size(), 1);
}

TEST(Flume, ReadsAKafkaChannelThatNoSourceFills) {
  const std::string channel =
      "a.sources=\na.channels.c.type=org.apache.flume.channel.kafka.KafkaChannel\n"
      "a.channels.c.brokerList=b:1\na.channels.c.groupId=g\na.sinks.k.hdfs.path=/d\n";
  EXPECT_THAT(translate(agent(channel)).errors,
              ElementsAre(AllOf(HasSubstr(":2: "), HasSubstr("Avro events"))));
  EXPECT_THAT(show(topology_of(agent(channel + "a.channels.c.parseAsFlumeEvent=false"))["spouts"]["c"]),
              HasSubstr("topics: ['flume-channel'], start: {group: 'g'}"));
}

TEST(Flume, KeepsLoginsAndLeavesSecretsOut) {
  const std::string text = agent(
      "a.sinks.k.hdfs.kerberosPrincipal=agent/_HOST@R\na.sinks.k.hdfs.kerberosKeytab=/k\n"
      "a.sinks.k.hdfs.proxyUser=web\n"
      "a.sources.r.kafka.consumer.security.protocol=SASL_PLAINTEXT\n"
      "a.sources.r.kafka.consumer.sasl.mechanism=PLAIN\n"
      "a.sources.r.kafka.consumer.sasl.jaas.config=x.Module required \\\n"
      "  username=\"ann\" password=\"hunter2\";");
  const Setting topology = topology_of(text);
  EXPECT_THAT(show(topology["bolts"]["k"]),
              HasSubstr("user: 'web', kerberos: {principal: 'agent/_HOST@R', keytab: '/k'}"));
  EXPECT_EQ(show(topology["spouts"]["r"]["properties"]),
            "{security.protocol: 'SASL_PLAINTEXT', sasl.mechanism: 'PLAIN', sasl.username: 'ann', "
            "sasl.password: '${env:KAFKA_PASSWORD}'}");
  EXPECT_THAT(translate(text).topology, Not(HasSubstr("hunter2")));
}

const std::string shell_flux = R"(name: words
config: {topology.workers: 2, topology.message.timeout.secs: 60, db.password: hunter2, db.url: "pg://u:hunter2@h"}
spouts:
  - {id: in, className: org.apache.storm.flux.wrappers.spouts.FluxShellSpout, constructorArgs: [[node, in.js], [line]]}
bolts:
  - id: split
    className: org.apache.storm.flux.wrappers.bolts.FluxShellBolt
    parallelism: ${tasks}
    constructorArgs: [[python3, "${ENV-SCRIPT}", --token, hunter2, "${names[1]}"]]
    configMethods: [{name: setNamedStream, args: [picked, [word]]}]
  - {id: out, className: org.apache.storm.flux.wrappers.bolts.FluxShellBolt, constructorArgs: [[cat]], numTasks: 3}
  - {id: log, className: org.apache.storm.flux.wrappers.bolts.LogInfoBolt}
streams:
  - {from: in, to: split, grouping: {type: FIELDS, args: [line]}}
  - {from: split, to: out, grouping: {type: DIRECT, streamId: picked}}
  - {from: in, to: log, grouping: {type: ALL}}
)";

TEST(Flux, TranslatesShellComponentsAndGroupings) {
  const Setting topology = topology_of(shell_flux, {.values = {{"names", R"(["a", "b"])"}}});
  EXPECT_EQ(show(topology["config"]),
            "{db.password: '${env:DB_PASSWORD}', db.url: 'pg://u:${env:DB_URL_PASSWORD}@h'}");
  EXPECT_EQ(topology["message_timeout"].value, "60s");
  EXPECT_EQ(
      show(topology["bolts"]),
      "{split: {type: 'shell', input: {from: 'in', grouping: 'fields', fields: ['line']}, parallelism: "
      "'${tasks}', "
      "command: ['python3', '${env:SCRIPT}', '--token', '${env:TOKEN}', 'b'], "
      "output: {picked: {fields: ['word'], direct: 'true'}}}, "
      "out: {type: 'shell', input: {from: 'split', stream: 'picked', grouping: 'direct'}, parallelism: '3', "
      "command: ['cat']}}");
}

TEST(Flux, NamesEveryLineThatItCannotTranslate) {
  const auto changed = [](std::string text, std::string_view from, std::string_view to) {
    return text.replace(text.find(from), from.size(), to);
  };
  const std::string text =
      changed(changed(shell_flux, "wrappers.spouts.Flux", "Mine"), "setNamedStream", "setMine");
  EXPECT_THAT(translate(text + "workerHooks: [{id: h}]\nincludes: [{file: missing.yaml}]").errors,
              ElementsAre(HasSubstr(":4: "), HasSubstr(":10: "), HasSubstr(":17: "), HasSubstr(":18: ")));
  EXPECT_THAT(translate(changed(shell_flux, "args: [line]", "args: [lime]")).errors,
              ElementsAre(HasSubstr(":7: ")));
}

}  // namespace
}  // namespace outfall::importing
