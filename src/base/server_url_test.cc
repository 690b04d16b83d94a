#include "base/server_url.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "outfall/error.h"
#include "outfall/log.h"

namespace outfall {
namespace {

std::vector<std::string> parts_of(std::string_view text) {
  const ServerUrl url = parse_server_url(text);
  return {url.scheme, url.user, url.password, url.host_and_port(), url.rest};
}

TEST(ServerUrl, HasItsPathAsWrittenAndItsLoginDecoded) {
  using testing::ElementsAre;
  EXPECT_THAT(parts_of("FTP://host"), ElementsAre("ftp", "", "", "host", ""));
  EXPECT_THAT(parts_of("ftp://[::1]:21/a@b%20?#"), ElementsAre("ftp", "", "", "[::1]:21", "/a@b%20?#"));
  EXPECT_THAT(parts_of("ftp://a%40b:zq%2Fx@h/p"), ElementsAre("ftp", "a@b", "zq/x", "h", "/p"));
  EXPECT_THAT(parts_of("ftp://u:zq@y:z@h:1/p"), ElementsAre("ftp", "u", "zq@y:z", "h:1", "/p"));
  EXPECT_THAT(parts_of("redis://:zq/w@h/2"), ElementsAre("redis", "", "zq/w", "h", "/2"));
  EXPECT_EQ(log::redact("zq%2Fx zq/x"), "*** ***");
}

TEST(ServerUrl, ABadOneIsRefused) {
  for (const char* url : {"host/path", "ftp://h:0", "ftp://h:port/", "ftp://a b/", "ftp://h\r\n/"})
    EXPECT_THROW(std::ignore = parse_server_url(url), Error) << url;
}

RC_GTEST_PROP(ServerUrl, EncodingIsUndoneByDecoding, (const std::string& text)) {
  RC_ASSERT(percent_decoded(percent_encoded(text, "/")) == text);
}

}  // namespace
}  // namespace outfall
