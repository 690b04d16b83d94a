#include "mysql/url.h"

#include <gmock/gmock.h>

#include "mysql/connection.h"

namespace outfall::mysql {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

Url parse(const std::string& text) { return Url::parse(Setting::of_text("url", text, "url")); }

TEST(MysqlUrl, DecodesItsParts) {
  const Url url =
      parse("mariadb://a%40b:p%2Fw+d@[::1]:3307/my%20shop?ssl_mode=VERIFY_IDENTITY&ssl-ca=/c%20a");
  EXPECT_EQ(url.user, "a@b");
  EXPECT_EQ(url.password, "p/w+d");
  EXPECT_EQ(url.host, "::1");
  EXPECT_EQ(url.tls, Url::Tls::verify_identity);
  EXPECT_EQ(url.ca_file, "/c a");
  EXPECT_EQ(url.shown(), "mysql://a@b@[::1]:3307/my shop");
}

TEST(MysqlUrl, HasDefaults) {
  EXPECT_EQ(parse("mysql://db").shown(), "mysql://db:3306");
  EXPECT_EQ(parse("mysql://db").tls, Url::Tls::preferred);
  EXPECT_EQ(parse("mysql://db/?ssl-ca=/ca").tls, Url::Tls::verify_ca);
  EXPECT_EQ(parse("mysql://me@localhost/shop?socket=/run/s").socket, "/run/s");
}

TEST(MysqlUrl, RefusesWrongOnesWithoutShowingThem) {
  for (const char* text :
       {"mysql://me:12/sesame@db/shop", "mysql://me:sesame@db:port/shop", "http://me:sesame@db/shop"}) {
    EXPECT_THAT([&] { parse(text); },
                ThrowsMessage<Error>(AllOf(HasSubstr("mysql://"), Not(HasSubstr("sesame")))));
  }
  EXPECT_THAT([] { parse("mysql://db/shop?sslmode=required"); }, ThrowsMessage<Error>(HasSubstr("ssl-mode")));
}

TEST(MysqlNames, AreQuoted) { EXPECT_EQ(quote_name("a`b.c"), "`a``b.c`"); }

}  // namespace
}  // namespace outfall::mysql
