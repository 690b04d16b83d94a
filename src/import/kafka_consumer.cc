#include "import/kafka_consumer.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace outfall::importing {
namespace {

// The value of NAME="..." in a JAAS entry.
std::string jaas_option(const Setting& jaas, const std::string& name) {
  const std::string& text = jaas.value;
  for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    std::string_view rest = trim(std::string_view(text).substr(at + name.size()));
    if (at == 0 || text[at - 1] > ' ' || !rest.starts_with('=')) continue;
    rest = trim(rest.substr(1));
    const bool quoted = rest.starts_with('"') || rest.starts_with('\'');
    return std::string(quoted ? rest.substr(1, rest.find(rest[0], 1) - 1)
                              : rest.substr(0, rest.find_first_of(" ;")));
  }
  return {};
}

class ConsumerSecurity {
 public:
  ConsumerSecurity(const Setting& java, Draft& draft) : java_(java), draft_(draft) {}

  std::vector<Setting> translate() && {
    const Setting& protocol = java_["security.protocol"];
    const std::string name = lower_case(protocol.value);
    if (!protocol || name == "plaintext") return {};
    add(protocol, protocol.key, protocol.value);
    if (name.starts_with("sasl")) draft_.attempt([&] { add_login(protocol); });
    if (name.ends_with("ssl")) add_tls();
    return std::move(properties_);
  }

 private:
  void add(const Setting& origin, const std::string& key, const std::string& value) {
    properties_.push_back(text_at(origin, key, value));
  }

  void add_secret(const Setting& origin, const std::string& key, const std::string& variable) {
    add(origin, key, "${env:" + variable + '}');
    draft_.check(origin, fmt::format("Secrets are not copied. Put Kafka's {} in the environment variable {}",
                                     key, variable));
  }

  void add_login(const Setting& protocol) {
    const Setting& mechanism = java_["sasl.mechanism"];
    const Setting& jaas = java_["sasl.jaas.config"];
    const Setting& origin = jaas ? jaas : protocol;
    const auto add_option = [&](const char* key, const char* name) {
      const std::string value = jaas_option(jaas, name);
      add(origin, key, value.empty() ? fmt::format("${{kafka_{}}}", lower_case(name)) : value);
      if (value.empty())
        draft_.check(origin, "Kafka's login is in a JAAS file of the JVM, from which its variables come");
    };
    add(protocol, "sasl.mechanism", mechanism ? mechanism.value : "GSSAPI");
    if (mechanism && !mechanism.is("GSSAPI")) {
      if (!mechanism.is("PLAIN") && !mechanism.value.starts_with("SCRAM-"))
        mechanism.refuse("only GSSAPI, PLAIN and SCRAM can be translated");
      add_option("sasl.username", "username");
      return add_secret(origin, "sasl.password", "KAFKA_PASSWORD");
    }
    const Setting& service = java_["sasl.kerberos.service.name"];
    if (const std::string name = service ? service.value : jaas_option(jaas, "serviceName"); !name.empty())
      add(origin, "sasl.kerberos.service.name", name);
    if (jaas && jaas_option(jaas, "keyTab").empty()) return;  // It used the ticket cache.
    add_option("sasl.kerberos.principal", "principal");
    add_option("sasl.kerberos.keytab", "keyTab");
  }

  void add_tls() {
    if (const Setting& trusted = java_["ssl.truststore.location"]) {
      const bool is_pem = java_["ssl.truststore.type"].is("PEM");
      add(trusted, "ssl.ca.location", is_pem ? trusted.value : "${kafka_ca}");
      if (!is_pem)
        draft_.check(trusted,
                     "Only Java reads a trust store. Save what `keytool -list -rfc` prints of it as the file "
                     "${kafka_ca}");
    }
    if (const Setting& own = java_["ssl.keystore.location"]; own && java_["ssl.keystore.type"].is("PEM")) {
      add(own, "ssl.certificate.location", own.value);
      add(own, "ssl.key.location", own.value);
      if (java_["ssl.key.password"]) add_secret(own, "ssl.key.password", "KAFKA_KEY_PASSWORD");
    } else if (own) {
      const bool is_pkcs12 = java_["ssl.keystore.type"].is("PKCS12");
      add(own, "ssl.keystore.location", is_pkcs12 ? own.value : "${kafka_keystore}");
      add_secret(own, "ssl.keystore.password", "KAFKA_KEYSTORE_PASSWORD");
      if (!is_pkcs12)
        draft_.check(own,
                     "Only Java reads a JKS key store. Make ${kafka_keystore} with `keytool -importkeystore "
                     "-deststoretype PKCS12`");
    }
    // librdkafka's default has changed between its versions.
    const bool trusts_any_host = java_["ssl.endpoint.identification.algorithm"].is("") ||
                                 lower_case(java_["ssl.disableTLSHostnameVerification"].value) == "true";
    add(java_, "ssl.endpoint.identification.algorithm", trusts_any_host ? "none" : "https");
  }

  const Setting& java_;
  Draft& draft_;
  std::vector<Setting> properties_;
};

}  // namespace

std::vector<std::string> add_consumer_properties(const Setting& java, Part& spout, Draft& draft) {
  static const std::set<std::string, std::less<>> translated{"bootstrap.servers",
                                                             "group.id",
                                                             "security.protocol",
                                                             "sasl.mechanism",
                                                             "sasl.jaas.config",
                                                             "sasl.kerberos.service.name",
                                                             "ssl.key.password",
                                                             "ssl.keystore.location",
                                                             "ssl.keystore.password",
                                                             "ssl.keystore.type",
                                                             "ssl.truststore.location",
                                                             "ssl.truststore.password",
                                                             "ssl.truststore.type",
                                                             "ssl.disableTLSHostnameVerification",
                                                             "ssl.endpoint.identification.algorithm"};
  std::vector<Setting> properties = ConsumerSecurity(java, draft).translate();
  std::vector<std::string> dropped;
  for (const Setting& entry : java.items) {
    const std::string& key = entry.key;
    if (key == "client.id") {
      properties.push_back(entry);
    } else if (key == "isolation.level" && !entry.is("read_committed")) {
      draft.check(entry, "The records of aborted Kafka transactions no longer land");
    } else if (key.ends_with(".deserializer")) {
      if (!entry.value.ends_with(".StringDeserializer") && !entry.value.ends_with(".ByteArrayDeserializer"))
        draft.refuse(entry, "a deserializer is Java code, which cannot be translated");
    } else if (key.ends_with(".class") || key.ends_with(".classes") || key.ends_with(".certificates") ||
               key == "ssl.keystore.key") {
      draft.refuse(entry,
                   "cannot be translated; take it out, and give the spout librdkafka's own `properties`");
    } else if (!translated.contains(key)) {
      dropped.push_back(key);
    }
  }
  if (!properties.empty()) spout.add(map_at(java, "properties", std::move(properties)));
  return dropped;
}

Setting comma_list(const Setting& given, std::string key) {
  std::vector<std::string> items;
  for (const std::string& item : split(given.text(), ',')) {
    if (!trim(item).empty()) items.emplace_back(trim(item));
  }
  return list_at(given, std::move(key), items);
}

}  // namespace outfall::importing
