#include "store/hdfs/refusal.h"

#include <fmt/core.h>

#include <array>

#include "base/text.h"

namespace outfall::hdfs {
namespace {

using enum Error::Kind;
using enum Refusal::Reason;

struct Rule {
  std::string_view exception;  // The class name without its package.
  std::string_view phrase;     // A part of the message. Empty matches any.
  Error::Kind kind;
  Refusal::Reason reason = other;
  std::string_view cause;  // Empty to pass the server's own words on.
};

constexpr std::string_view missing = "no such file or directory";
constexpr std::string_view not_a_directory = "a part of the path is a file";
constexpr std::string_view taken = "it already exists";
constexpr std::string_view no_room = "no DataNode can take a block: the DataNodes are down or full";
constexpr std::string_view lost_lease = "the file was removed or taken over while it was open";

// The first match counts. A message holds the user's path, so a phrase is tied to its exception.
constexpr auto rules = std::to_array<Rule>({
    {"FileNotFoundException", "Path is not a file: ", failed, other, "it is not a file"},
    {"FileNotFoundException", "", not_found, other, missing},
    {"ParentNotDirectoryException", "", not_found, other, not_a_directory},
    {"AccessControlException", "SIMPLE authentication is not enabled", failed, other,
     "the cluster demands Kerberos; point HADOOP_CONF_DIR at its configuration, or set `kerberos`"},
    {"AccessControlException", "Permission denied: ", failed},
    {"AccessControlException", " is not a directory)", not_found, other, not_a_directory},
    {"AccessControlException", " (is not a directory)", not_found, other, not_a_directory},
    {"FileAlreadyExistsException", "", exists, other, taken},
    // What rename2 says when a file meets a directory.
    {"IOException", " must both be directories", exists, other, taken},
    {"AlreadyBeingCreatedException", "", exists, file_is_open, taken},
    {"RecoveryInProgressException", "", exists, file_is_open, taken},
    {"LeaseExpiredException", "", unavailable, other, lost_lease},
    {"StandbyException", "", unavailable, standby, "no NameNode is active"},
    {"ObserverRetryOnActiveException", "", unavailable, standby, "no NameNode is active"},
    {"SafeModeException", "", unavailable, not_ready, "the NameNode is in safe mode"},
    {"RetriableException", "", unavailable, not_ready},
    {"IOException", "NameNode still not started", unavailable, not_ready},
    {"NotReplicatedYetException", "", unavailable, not_replicated_yet},
    {"IOException", " could only be written to ", unavailable, no_datanodes, no_room},
    {"IOException", " could only be replicated to ", unavailable, no_datanodes, no_room},
    {"ReplicaNotFoundException", "", unavailable, no_replica},
    {"UnknownCryptoProtocolVersionException", "", failed, other,
     "it is in an encryption zone, which hdfs:// cannot enter; use webhdfs://, where the cluster encrypts"},
    {"RpcNoSuchMethodException", " truncate ", failed, other,
     "this HDFS cannot truncate a file; Outfall needs Hadoop 2.7 or later"},
    {"RpcNoSuchProtocolException", "", failed, other, "that port is not the NameNode's RPC port"},
});

}  // namespace

Refusal translate_exception(std::string_view exception, std::string_view message) {
  const std::string_view name = exception.substr(exception.rfind('.') + 1);
  const std::string_view line = trim(message.substr(0, message.find('\n')));
  for (const Rule& rule : rules) {
    if (rule.exception == name && line.find(rule.phrase) != std::string_view::npos) {
      return {rule.kind, rule.reason, std::string(rule.cause.empty() ? line : rule.cause)};
    }
  }
  return {failed, other, fmt::format("{} ({})", line, name)};
}

}  // namespace outfall::hdfs
