import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.util.Collector;

/**
 * Counts words one record at a time, as bench/programs/word_count.cc does: words are dealt out by
 * their hash, and each task counts in a plain hash map.
 *
 * <p>Arguments: SENTENCES COUNTS PASSES..., one job for each PASSES. COUNTS gets the last one's.
 */
public final class FlinkWordCount {
  private static final Queue<Map<String, long[]>> tallies = new ConcurrentLinkedQueue<>();
  private static String[] sentences;

  public static void main(String[] arguments) throws Exception {
    sentences = Files.readAllLines(Path.of(arguments[0])).toArray(String[]::new);
    Path counts = Path.of(arguments[1]);
    for (int i = 2; i < arguments.length; i++) {
      tallies.clear();
      // As often as Outfall commits when it writes no files.
      var flink = LocalFlink.environment("5 s", "file:" + counts.resolveSibling("checkpoints"));
      flink
          .fromSequence(0, sentences.length * Long.parseLong(arguments[i]) - 1)
          .flatMap(new Words())
          .partitionCustom((word, tasks) -> Math.floorMod(word.hashCode(), tasks), word -> word)
          .sinkTo(new Counting());
      flink.execute();
    }
    var entries = tallies.stream().flatMap(tally -> tally.entrySet().stream());
    Files.write(counts, entries.map(entry -> entry.getKey() + " " + entry.getValue()[0]).toList());
    System.exit(0);
  }

  private static final class Words implements FlatMapFunction<Long, String> {
    @Override
    public void flatMap(Long number, Collector<String> out) {
      LocalFlink.noteRecord();
      String sentence = sentences[(int) (number % sentences.length)];
      int start = 0;
      for (int space; (space = sentence.indexOf(' ', start)) >= 0; start = space + 1) {
        out.collect(sentence.substring(start, space));
      }
      out.collect(sentence.substring(start));
    }
  }

  private static final class Counting implements Sink<String> {
    @Override
    public SinkWriter<String> createWriter(WriterInitContext context) {
      return new Counter();
    }
  }

  private static final class Counter implements SinkWriter<String> {
    private final Map<String, long[]> tally = new HashMap<>();

    @Override
    public void write(String word, Context context) {
      tally.computeIfAbsent(word, unused -> new long[1])[0]++;
    }

    @Override
    public void flush(boolean endOfInput) {
      // The last task to print this stops the clock, ahead of the cluster's shutdown.
      if (endOfInput) {
        tallies.add(tally);
        System.out.println("finished");
      }
    }

    @Override
    public void close() {}
  }
}
