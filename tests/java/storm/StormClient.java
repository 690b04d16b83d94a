import org.apache.storm.generated.Nimbus;
import org.apache.storm.thrift.protocol.TBinaryProtocol;
import org.apache.storm.thrift.transport.TSocket;
import org.apache.storm.thrift.transport.layered.TFramedTransport;

/** Storm's own client. Usage: PORT conf|errors|activate|deactivate NAME */
public class StormClient {
  public static void main(String[] arguments) throws Exception {
    try (var transport = new TFramedTransport(new TSocket("127.0.0.1", Integer.parseInt(arguments[0])))) {
      transport.open();
      var nimbus = new Nimbus.Client(new TBinaryProtocol(transport));
      String name = arguments[2];
      switch (arguments[1]) {
        case "conf" -> System.out.println(nimbus.getTopologyConf(nimbus.getTopologySummaryByName(name).get_id()));
        case "errors" -> System.out.println(nimbus.getTopologyInfoByName(name).get_errors());
        case "activate" -> nimbus.activate(name);
        case "deactivate" -> nimbus.deactivate(name);
        default -> throw new IllegalArgumentException(arguments[1]);
      }
    }
  }
}
