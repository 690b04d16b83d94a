#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/shell/protocol.h"
#include "outfall/components.h"

namespace outfall::shell {

// The topology as Storm would show it to one task's child. Safe on any thread.
class StormView {
 public:
  StormView(const TaskContext& context, Duration timeout);

  [[nodiscard]] int task_id() const { return task_id_; }
  // The time between ticks; zero for none.
  [[nodiscard]] Duration tick() const { return tick_; }

  [[nodiscard]] std::string handshake(std::string_view pid_directory) const;
  [[nodiscard]] const std::string& tick_message() const { return tick_message_; }
  [[nodiscard]] static std::string_view heartbeat_message();
  // A Failure if JSON cannot hold one of its values.
  void append_tuple(std::int64_t id, const Tuple& tuple, Buffer& out) const;

  // The answer to an emit: the ids of the tasks that are certain to get it.
  [[nodiscard]] std::string_view task_ids(const Message& emit) const;
  // It points into the message. A Fault for a task that does not read the stream.
  [[nodiscard]] To destination(const Message& emit) const;

 private:
  struct Tasks {
    int first = 0;
    int count = 0;
  };
  struct Incoming {
    std::string component;
    std::string stream;
    std::vector<std::size_t> order;  // Of its fields, as the child gets them.
    std::string lead;                // A tuple's message, between its id and its values.
  };
  struct Outgoing {
    std::vector<Tasks> readers;
    std::string certain_ids;
  };

  int task_id_ = 0;
  Duration tick_;
  std::string conf_;
  std::string context_;
  std::string tick_message_;
  std::vector<Incoming> incoming_;
  std::map<std::string, Outgoing> outgoing_;
};

}  // namespace outfall::shell
