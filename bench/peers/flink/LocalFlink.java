import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A cluster inside this process, exactly once, and the mark that starts the benchmark's clock. */
final class LocalFlink {
  private static final AtomicBoolean started = new AtomicBoolean();

  /** For the next job. The end of its input triggers a checkpoint at once. */
  static StreamExecutionEnvironment environment(String checkpointEvery, String checkpoints) {
    started.set(false);
    var settings =
        Map.of(
            "pipeline.object-reuse", "true",
            "execution.checkpointing.mode", "EXACTLY_ONCE",
            "execution.checkpointing.interval", checkpointEvery,
            "execution.checkpointing.dir", checkpoints,
            "restart-strategy.type", "none",
            "rest.bind-address", "127.0.0.1");
    return StreamExecutionEnvironment.createLocalEnvironment(
        Integer.getInteger("parallelism"), Configuration.fromMap(settings));
  }

  /** Prints `started` at a job's first record. */
  static void noteRecord() {
    if (!started.get() && !started.getAndSet(true)) {
      System.out.println("started");
    }
  }
}
