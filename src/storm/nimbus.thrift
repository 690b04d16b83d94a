// The part of Nimbus's interface that Outfall uses. Numbers and method names are Storm's; unknown fields are skipped.
namespace cpp outfall.storm.wire

struct Empty {}

struct Shell { 1: string command, 2: string script }
struct Implementation { 2: Shell shell }
struct StreamInfo { 1: list<string> fields, 2: bool direct }
struct Common {
  1: map<string, Empty> inputs  // Always empty, so the types do not matter.
  2: map<string, StreamInfo> streams
  3: i32 parallelism
}
struct Spout { 1: Implementation implementation, 2: Common common }
struct Graph { 1: map<string, Spout> spouts, 2: map<string, Empty> bolts, 3: map<string, Empty> state_spouts }

struct Supervisor { 1: string host, 3: i32 slots, 4: i32 used_slots }
struct TopologySummary { 1: string id, 2: string name, 5: i32 workers, 6: i32 uptime, 7: string status }
struct NimbusSummary { 1: string host, 2: i32 port, 4: bool leader }
struct Cluster { 1: list<Supervisor> supervisors, 3: list<TopologySummary> topologies, 4: list<NimbusSummary> nimbuses }

struct Stats { 1: map<string, map<string, i64>> emitted }  // By window, then by stream.
struct Executor { 2: string component, 3: string host, 4: i32 port, 7: Stats stats }
struct ErrorInfo { 1: string text, 2: i32 time }
struct TopologyInfo { 4: list<Executor> executors, 6: map<string, list<ErrorInfo>> errors }

struct KillOptions { 1: i32 wait }

exception AlreadyAlive { 1: string message }
exception NotAlive { 1: string message }
exception Invalid { 1: string message }
exception Unauthorized { 1: string message }

service Nimbus {
  Cluster getClusterInfo() throws (1: Unauthorized a)
  TopologyInfo getTopologyInfo(1: string id) throws (1: NotAlive a, 2: Unauthorized b)
  string beginFileUpload() throws (1: Unauthorized a)
  void uploadChunk(1: string location, 2: binary chunk) throws (1: Unauthorized a)
  void finishFileUpload(1: string location) throws (1: Unauthorized a)
  void submitTopology(1: string name, 2: string location, 3: string conf, 4: Graph graph)
      throws (1: AlreadyAlive a, 2: Invalid b, 3: Unauthorized c)
  void killTopologyWithOpts(1: string name, 2: KillOptions options) throws (1: NotAlive a, 2: Unauthorized b)
}
