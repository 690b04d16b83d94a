import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flume.Context;
import org.apache.flume.Event;
import org.apache.flume.EventDeliveryException;
import org.apache.flume.channel.ChannelProcessor;
import org.apache.flume.channel.MemoryChannel;
import org.apache.flume.channel.ReplicatingChannelSelector;
import org.apache.flume.sink.hdfs.HDFSEventSink;
import org.apache.flume.source.PollableSourceRunner;
import org.apache.flume.source.kafka.KafkaSource;

/**
 * A Flume agent: the Kafka source, a memory channel and HDFS sinks. A crash loses what is in the
 * channel. See bench/jobs/land_kafka.py for the arguments.
 */
public final class FlumeLand {
  private static final int SINKS = Integer.getInteger("parallelism");
  private static final String BATCH = "10000";

  public static void main(String[] arguments) throws Exception {
    for (int i = 0; i < arguments.length; i += 3) {
      var channel = new FiniteChannel(Long.parseLong(arguments[i + 1]));
      String directory = arguments[i + 2];
      var sinks = new ArrayList<Callable<Void>>();
      for (int sink = 0; sink < SINKS; sink++) {
        String name = "sink" + sink;
        sinks.add(() -> drain(channel, name, directory));
      }
      var source = startSource(arguments[i], directory, channel);
      var pool = Executors.newFixedThreadPool(SINKS);
      var outcomes = pool.invokeAll(sinks);
      System.out.println("finished");
      pool.shutdown();
      source.stop();
      for (var outcome : outcomes) {
        outcome.get();
      }
    }
  }

  private static PollableSourceRunner startSource(String topic, String group, FiniteChannel channel)
      throws Exception {
    var consumer = new Properties();
    consumer.load(FlumeLand.class.getResourceAsStream("/consumer.properties"));
    var settings = new Context();
    consumer.forEach((key, value) -> settings.put("kafka.consumer." + key, (String) value));
    settings.putAll(
        Map.of(
            "kafka.bootstrap.servers", System.getProperty("brokers"),
            "kafka.topics", topic,
            "kafka.consumer.group.id", group,
            "batchSize", BATCH,
            "batchDurationMillis", "100",
            "maxBackoffSleep", "10",
            "setTopicHeader", "false"));
    var selector = new ReplicatingChannelSelector();
    selector.setChannels(List.of(channel));
    selector.configure(new Context());
    var source = new KafkaSource();
    source.setName("source");
    source.configure(settings);
    source.setChannelProcessor(new ChannelProcessor(selector));
    var runner = new PollableSourceRunner();
    runner.setSource(source);
    runner.start();
    return runner;
  }

  private static Void drain(FiniteChannel channel, String name, String directory)
      throws EventDeliveryException {
    var sink = new HDFSEventSink();
    sink.setName(name);
    sink.configure(
        new Context(
            Map.of(
                "hdfs.path", directory,
                "hdfs.filePrefix", name,
                "hdfs.fileType", "DataStream",
                "hdfs.batchSize", BATCH,
                "hdfs.rollSize", System.getProperty("file.bytes"),
                "hdfs.rollCount", "0",
                "hdfs.rollInterval", "0",
                "hdfs.callTimeout", "0",
                "hdfs.threadsPoolSize", "1")));
    sink.setChannel(channel);
    sink.start();
    while (channel.untaken.get() > 0) {
      sink.process();
    }
    sink.stop();
    return null;
  }

  /** Knows where the topic ends, so that no sink waits out a time-out for more. */
  private static final class FiniteChannel extends MemoryChannel {
    final AtomicLong untaken;
    private final AtomicBoolean started = new AtomicBoolean();

    FiniteChannel(long events) {
      untaken = new AtomicLong(events);
      setName("channel");
      configure(
          new Context(
              Map.of(
                  "capacity", "100000",
                  "transactionCapacity", BATCH,
                  "byteCapacity", "0",
                  "keep-alive", "60")));
      start();
    }

    @Override
    public void put(Event event) {
      if (!started.get() && !started.getAndSet(true)) {
        System.out.println("started");
      }
      super.put(event);
    }

    @Override
    public Event take() {
      return untaken.getAndDecrement() > 0 ? super.take() : null;
    }
  }
}
