import java.io.FileInputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;

/** Hadoop's client alone: copies the local file of its first argument into each further directory. */
public final class LoopCopy {
  public static void main(String[] arguments) throws Exception {
    for (int i = 1; i < arguments.length; i++) {
      var copy = new Path(arguments[i], "copy");
      var hdfs = copy.getFileSystem(new Configuration());
      System.out.println("started");
      IOUtils.copyBytes(new FileInputStream(arguments[0]), hdfs.create(copy), 128 << 10, true);
      System.out.println("finished");
    }
  }
}
