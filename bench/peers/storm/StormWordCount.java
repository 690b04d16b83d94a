import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;

/**
 * The topology of bench/programs/word_count.cc: a fields grouping, and every sentence acked.
 *
 * <p>Arguments: SENTENCES COUNTS PASSES..., one job for each PASSES. COUNTS gets the last one's.
 */
public final class StormWordCount {
  private static final int MAX_PENDING = 2500; // Sentences, so ten times as many words.
  private static final Queue<Map<String, long[]>> tallies = new ConcurrentLinkedQueue<>();
  private static String[] sentences;

  public static void main(String[] arguments) throws Exception {
    sentences = Files.readAllLines(Path.of(arguments[0])).toArray(String[]::new);
    try (var storm = new LocalStorm(MAX_PENDING)) {
      for (int i = 2; i < arguments.length; i++) {
        tallies.clear();
        long total = sentences.length * Long.parseLong(arguments[i]);
        var topology = new TopologyBuilder();
        topology.setSpout("sentences", new Sentences(total), LocalStorm.TASKS);
        topology.setBolt("split", new SplitWords(), LocalStorm.TASKS).shuffleGrouping("sentences");
        topology
            .setBolt("count", new CountWords(), LocalStorm.TASKS)
            .fieldsGrouping("split", new Fields("word"));
        storm.run(topology, total, () -> {});
      }
      var entries = tallies.stream().flatMap(tally -> tally.entrySet().stream());
      var lines = entries.map(entry -> entry.getKey() + " " + entry.getValue()[0]);
      Files.write(Path.of(arguments[1]), lines.toList());
    } catch (Exception error) {
      error.printStackTrace();
      System.exit(1);
    }
    System.exit(0); // Storm leaves threads behind.
  }

  /** Each task emits its own range of the job's sentences. */
  private static final class Sentences extends BaseRichSpout {
    private final long total;
    private long next;
    private long end;
    private transient SpoutOutputCollector out;

    Sentences(long total) {
      this.total = total;
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer outputs) {
      outputs.declare(new Fields("sentence"));
    }

    @Override
    public void open(Map<String, Object> settings, TopologyContext task, SpoutOutputCollector out) {
      this.out = out;
      next = total * task.getThisTaskIndex() / LocalStorm.TASKS;
      end = total * (task.getThisTaskIndex() + 1) / LocalStorm.TASKS;
    }

    @Override
    public void nextTuple() {
      if (next < end) {
        LocalStorm.noteRecord();
        out.emit(new Values(sentences[(int) (next % sentences.length)]), next);
        next++;
      }
    }

    @Override
    public void ack(Object id) {
      LocalStorm.noteDone();
    }

    @Override
    public void fail(Object id) {
      throw new IllegalStateException("a sentence failed");
    }
  }

  private static final class SplitWords extends BaseBasicBolt {
    @Override
    public void declareOutputFields(OutputFieldsDeclarer outputs) {
      outputs.declare(new Fields("word"));
    }

    @Override
    public void execute(Tuple tuple, BasicOutputCollector out) {
      String sentence = tuple.getString(0);
      int start = 0;
      for (int space; (space = sentence.indexOf(' ', start)) >= 0; start = space + 1) {
        out.emit(new Values(sentence.substring(start, space)));
      }
      out.emit(new Values(sentence.substring(start)));
    }
  }

  private static final class CountWords extends BaseBasicBolt {
    private final Map<String, long[]> tally = new HashMap<>();

    @Override
    public void declareOutputFields(OutputFieldsDeclarer outputs) {}

    @Override
    public void prepare(Map<String, Object> settings, TopologyContext task) {
      tallies.add(tally);
    }

    @Override
    public void execute(Tuple tuple, BasicOutputCollector out) {
      tally.computeIfAbsent(tuple.getString(0), unused -> new long[1])[0]++;
    }
  }
}
