import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.storm.LocalCluster;
import org.apache.storm.flux.FluxBuilder;
import org.apache.storm.flux.model.ExecutionContext;
import org.apache.storm.flux.parser.FluxParser;
import org.apache.storm.shade.org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServer;

/** Runs Flux files in a cluster inside this process. Arguments: a directory, a filter, the files. */
public final class RunFlux {
  public static void main(String[] arguments) {
    // Storm leaves threads behind.
    try {
      run(arguments);
      System.exit(0);
    } catch (Exception error) {
      error.printStackTrace();
      System.exit(1);
    }
  }

  private static void run(String[] arguments) throws Exception {
    // The ZooKeeper that LocalCluster would start listens on every interface.
    var zooKeeper = ServerCnxnFactory.createFactory(new InetSocketAddress("127.0.0.1", 0), 0);
    var data = Path.of(arguments[0]).toFile();
    zooKeeper.startup(new ZooKeeperServer(data, data, 2000));
    var builder = new LocalCluster.Builder().withSupervisors(1);
    builder.withDaemonConf(
        Map.of(
            "storm.zookeeper.port", zooKeeper.getLocalPort(),
            "storm.zookeeper.servers", List.of("127.0.0.1"),
            "storm.metricstore.class", "org.apache.storm.metricstore.NoOpMetricStore",
            "storm.daemon.metrics.reporter.plugins", List.of(),
            "storm.local.hostname", "127.0.0.1"));
    var cluster = builder.build();
    var filter = FluxParser.parseProperties(arguments[1], false);
    for (String file : List.of(arguments).subList(2, arguments.length)) {
      var definition = FluxParser.parseFile(file, false, true, filter, true);
      var config = FluxBuilder.buildConfig(definition);
      var topology = FluxBuilder.buildTopology(new ExecutionContext(definition, config));
      cluster.submitTopology(definition.getName(), config, topology);
    }
    System.in.read(); // Until it is closed.
    cluster.close();
  }
}
