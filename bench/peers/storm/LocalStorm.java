import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.storm.LocalCluster;
import org.apache.storm.ProcessSimulator;
import org.apache.storm.shade.org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.storm.testing.TmpPath;
import org.apache.storm.topology.TopologyBuilder;

/** A cluster inside this process, with one worker, and the marks for the benchmark's clock. */
final class LocalStorm implements AutoCloseable {
  static final int TASKS = Integer.getInteger("parallelism");

  private static final String LOOPBACK = "127.0.0.1";
  private static final Map<String, Object> TUNING =
      Map.of(
          "topology.acker.executors", TASKS,
          // Holds all that can be pending: a batch that meets a full queue may never be flushed.
          "topology.executor.receive.buffer.size", 1 << 17,
          // Within one worker tuples are not serialized, and the transfer queue is not used.
          "topology.producer.batch.size", 1000,
          "topology.batch.flush.interval.millis", 5,
          "topology.disable.loadaware.messaging", true,
          "topology.stats.sample.rate", 0.0001,
          "topology.eventlogger.executors", 0,
          // A waiting task sleeps at once: spinning would take a core from those with work.
          "topology.bolt.wait.progressive.level2.count", 0,
          "topology.backpressure.wait.progressive.level2.count", 0);

  private static final AtomicBoolean started = new AtomicBoolean();
  private static final AtomicLong remaining = new AtomicLong();
  private static final Semaphore done = new Semaphore(0);

  private final TmpPath directory = new TmpPath();
  private final ServerCnxnFactory zooKeeper;
  private final LocalCluster cluster;
  private final Map<String, Object> tuning = new HashMap<>(TUNING);
  private int jobs;

  LocalStorm(int maxPending) throws Exception {
    tuning.put("topology.max.spout.pending", maxPending);
    // The ZooKeeper that LocalCluster would start listens on every interface.
    zooKeeper = ServerCnxnFactory.createFactory(new InetSocketAddress(LOOPBACK, 0), 0);
    zooKeeper.startup(new ZooKeeperServer(directory.getFile(), directory.getFile(), 2000));
    Map<String, Object> settings =
        Map.of(
            "storm.zookeeper.servers", List.of(LOOPBACK),
            "storm.zookeeper.port", zooKeeper.getLocalPort(),
            "storm.local.hostname", LOOPBACK,
            "storm.daemon.metrics.reporter.plugins", List.of(),
            "storm.metricstore.class", "org.apache.storm.metricstore.NoOpMetricStore",
            "supervisor.monitor.frequency.secs", 1,
            "supervisor.worker.shutdown.sleep.secs", 1);
    cluster = new LocalCluster.Builder().withSupervisors(1).withDaemonConf(settings).build();
  }

  /** Runs the topology until it is done with that many records, and then `finish`, still timed. */
  void run(TopologyBuilder topology, long records, Runnable finish) throws Exception {
    started.set(false);
    remaining.set(records);
    String name = "job" + jobs++;
    cluster.submitTopology(name, tuning, topology.createTopology());
    done.acquire();
    finish.run();
    System.out.println("finished");
    cluster.killTopologyWithOpts(name, LocalCluster.KILL_NOW);
    // The worker must not take CPU from the next job.
    while (!ProcessSimulator.getAllProcessHandles().isEmpty()) {
      Thread.sleep(50);
    }
  }

  /** Prints `started` at a job's first record. */
  static void noteRecord() {
    if (!started.get() && !started.getAndSet(true)) {
      System.out.println("started");
    }
  }

  static void noteDone() {
    if (remaining.decrementAndGet() == 0) {
      done.release();
    }
  }

  @Override
  public void close() throws Exception {
    cluster.close();
    zooKeeper.shutdown();
    directory.close();
  }
}
