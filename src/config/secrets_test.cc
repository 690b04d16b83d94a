#include "config/secrets.h"

#include <gtest/gtest.h>

#include "config/yaml.h"
#include "outfall/log.h"

namespace outfall {
namespace {

std::string shown(std::string_view text) {
  hide_secrets("url", text);
  return log::redact(text);
}

TEST(Secrets, PasswordsInUrls) {
  EXPECT_EQ(shown("ftp://ann:first-pw@host:21/a@b"), "ftp://ann:***@host:21/a@b");
  EXPECT_EQ(shown("ftp://ann:with@sign@host/x"), "ftp://ann:***@host/x");
  EXPECT_EQ(shown("ftp://ann:with/slash@host/x"), "ftp://ann:***@host/x");
  EXPECT_EQ(shown("redis://:no-user@one,redis://:next-url@two"), "redis://:***@one,redis://:***@two");
  EXPECT_EQ(shown("mysql://ann:100%25%20sure@host"), "mysql://ann:***@host");
  EXPECT_EQ(log::redact("denied for 100% sure"), "denied for ***");
}

TEST(Secrets, UrlsWithoutPasswordsStayWhole) {
  for (const char* url : {"hdfs://host:9000/mail/ann@example.org", "ftp://ann@host:21/x",
                          "hdfs://[::1]:9000/a@b", "file:///a:b@c", "./a:b@c"}) {
    EXPECT_EQ(shown(url), url);
  }
}

TEST(Secrets, ValuesOfKeysThatLookSecret) {
  hide_secrets(
      parse_yaml_file("properties: {ssl.key.PASSWORD: first-key, sasl.oauthbearer.client.secret: second-key, "
                      "sasl.oauthbearer.token.endpoint.url: endpoint}",
                      "t.yaml"));
  EXPECT_EQ(log::redact("first-key second-key endpoint"), "*** *** endpoint");
}

}  // namespace
}  // namespace outfall
