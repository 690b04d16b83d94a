import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.SafeModeAction;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.ha.protocolPB.HAServiceProtocolClientSideTranslatorPB;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.DatanodeID;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/**
 * Serves the end-to-end tests from one JVM. A request is a line holding the JSON array [operation,
 * URL, arguments...]. A reply is a line "ok LENGTH" or "error LENGTH", then that many bytes.
 */
public final class HadoopClient {
  private static final Gson JSON = new Gson();

  private final Configuration configuration = new Configuration();
  private final CompressionCodecFactory codecs;

  private HadoopClient() {
    configuration.setClass("fs.file.impl", RawLocalFileSystem.class, FileSystem.class);
    // A connection kept across the restart of a NameNode would fail its next call.
    configuration.setInt("ipc.client.connection.maxidletime", 300);
    // Hadoop's zstd needs its native library, and it ships no LZO. The rest are its own.
    configuration.setStrings(
        "io.compression.codecs",
        "io.airlift.compress.zstd.ZstdCodec",
        "org.anarres.lzo.hadoop.codec.LzoCodec",
        "org.anarres.lzo.hadoop.codec.LzopCodec");
    codecs = new CompressionCodecFactory(configuration);
  }

  public static void main(String[] unused) throws IOException {
    HadoopClient client = new HadoopClient();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = requests.readLine()) != null; ) {
      try {
        reply("ok", client.serve(JSON.fromJson(line, String[].class)));
      } catch (IOException | RuntimeException failure) {
        reply("error", failure.toString().getBytes(UTF_8));
      }
    }
    System.exit(0);
  }

  private static void reply(String verdict, byte[] body) throws IOException {
    System.out.print(verdict + " " + body.length + "\n");
    System.out.write(body);
    System.out.flush();
  }

  private byte[] serve(String[] request) throws IOException {
    Path path = new Path(request[1]);
    FileSystem files = path.getFileSystem(configuration);
    switch (request[0]) {
      case "read":
        return read(files, path, null);
      case "decode":
        return read(files, path, codecs.getCodec(path));
      case "read-sequence":
        return json(new SequenceFiles(configuration).read(path, Long.parseLong(request[2])));
      case "write-sequence":
        CompressionCodec codec = codecs.getCodecByName(request[3]);
        int count = Integer.parseInt(request[4]);
        new SequenceFiles(configuration).write(path, request[2], codec, count, request.length > 5);
        return new byte[0];
      case "walk":
        return json(walk(files, path, "", new ArrayList<>()));
      case "stat":
        FileStatus status = files.getFileStatus(path);
        return json(
            Map.of(
                "owner", status.getOwner(),
                "replication", status.getReplication(),
                "block_size", status.getBlockSize()));
      case "holders":
        var block = hdfs(files).getClient().getLocatedBlocks(path.toUri().getPath(), 0);
        return json(
            Arrays.stream(block.getLastLocatedBlock().getLocations())
                .map(DatanodeID::getXferPort)
                .toList());
      default:
        change(files, path, request);
        return new byte[0];
    }
  }

  private static void change(FileSystem files, Path path, String[] request) throws IOException {
    switch (request[0]) {
      case "mkdir" -> files.mkdirs(path);
      case "delete" -> files.delete(path, true);
      case "upload" -> FileUtil.copy(new File(request[2]), files, path, false, files.getConf());
      case "chmod" -> files.setPermission(path, new FsPermission(request[2]));
      case "chown" -> files.setOwner(path, request[2], null);
      case "quota" -> files.setQuota(path, Long.parseLong(request[2]), Long.parseLong(request[3]));
      case "erasure-code" -> hdfs(files).setErasureCodingPolicy(path, request[2]);
      case "encrypt" -> hdfs(files).createEncryptionZone(path, request[2]);
      case "safe-mode" -> hdfs(files).setSafeMode(SafeModeAction.valueOf(request[2]));
      case "become" -> become(path.toUri(), request[2], files.getConf());
      default -> throw new IllegalArgumentException("no operation " + request[0]);
    }
  }

  private static void become(URI namenode, String state, Configuration configuration)
      throws IOException {
    var address = new InetSocketAddress(namenode.getHost(), namenode.getPort());
    var reason = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);
    try (var service = new HAServiceProtocolClientSideTranslatorPB(address, configuration)) {
      if (state.equals("Active")) {
        service.transitionToActive(reason);
      } else {
        service.transitionToStandby(reason);
      }
    }
  }

  private static byte[] read(FileSystem files, Path path, CompressionCodec codec)
      throws IOException {
    try (InputStream stored = files.open(path);
        InputStream decoded = codec == null ? stored : codec.createInputStream(stored)) {
      return decoded.readAllBytes();
    }
  }

  private static List<Object> walk(FileSystem files, Path directory, String prefix, List<Object> to)
      throws IOException {
    try {
      for (FileStatus entry : files.listStatus(directory)) {
        String name = prefix + entry.getPath().getName();
        to.add(List.of(name, entry.isDirectory(), entry.getLen()));
        if (entry.isDirectory()) {
          walk(files, entry.getPath(), name + "/", to);
        }
      }
    } catch (FileNotFoundException absent) {
      // Not made yet, or just removed by the running program: it holds nothing.
    }
    return to;
  }

  private static DistributedFileSystem hdfs(FileSystem files) {
    return (DistributedFileSystem) files;
  }

  private static byte[] json(Object value) {
    return JSON.toJson(value).getBytes(UTF_8);
  }
}
