#include "base/server_url.h"

#include <algorithm>
#include <charconv>

#include "base/fail.h"
#include "base/text.h"
#include "outfall/log.h"

namespace outfall {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_unreserved(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || (byte >= '0' && byte <= '9') ||
         std::string_view("-._~").find(byte) != npos;
}

// People leave a password's @ and / unescaped, so the login ends at the last @ of the authority, or failing
// that of the whole URL, unless the authority is plainly HOST or HOST:PORT.
std::size_t end_of_login(std::string_view after_scheme) {
  const std::string_view authority = after_scheme.substr(0, after_scheme.find('/'));
  if (const std::size_t end = authority.rfind('@'); end != npos) return end;
  const std::size_t colon = authority.rfind(':');
  const bool is_host =
      colon == npos || authority.starts_with('[') || parse_integer(authority.substr(colon + 1));
  return is_host ? npos : after_scheme.rfind('@');
}

void read_host_and_port(std::string_view text, ServerUrl& url) {
  if (const std::size_t colon = text.rfind(':'); colon != npos && !text.ends_with(']')) {
    const auto port = parse_integer(text.substr(colon + 1));
    if (!port || *port < 1 || *port > 65535) {
      fail(Error::Kind::usage, "the port of a {}:// URL is a number from 1 to 65535", url.scheme);
    }
    url.port = static_cast<int>(*port);
    text = text.substr(0, colon);
  }
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  url.host = bracketed ? text.substr(1, text.size() - 2) : text;
  if (!std::ranges::all_of(url.host, [&](char byte) {
        return is_unreserved(byte) || (byte & 0x80) != 0 || (bracketed && byte == ':');
      })) {
    fail(Error::Kind::usage, "the host of a {}:// URL is no name or address; in a password, write / as %2F",
         url.scheme);
  }
}

}  // namespace

std::string ServerUrl::host_and_port() const {
  const std::string name = host.find(':') == npos ? host : '[' + host + ']';
  return port == 0 ? name : fmt::format("{}:{}", name, port);
}

ServerUrl parse_server_url(std::string_view url) {
  const std::size_t scheme_end = url.find("://");
  if (scheme_end == npos) fail(Error::Kind::usage, "expected a URL, which starts with its kind and ://");
  ServerUrl parts{.scheme = lower_case(url.substr(0, scheme_end))};
  url.remove_prefix(scheme_end + 3);
  if (const std::size_t end = end_of_login(url); end != npos) {
    parts.user = percent_decoded(url.substr(0, std::min(url.find(':'), end)));
    parts.password = percent_decoded(password_in(url));
    log::hide(password_in(url));
    log::hide(parts.password);
    url.remove_prefix(end + 1);
  }
  const std::size_t slash = std::min(url.find('/'), url.size());
  read_host_and_port(url.substr(0, slash), parts);
  parts.rest = url.substr(slash);
  return parts;
}

std::string_view password_in(std::string_view after_scheme) {
  const std::size_t colon = after_scheme.find(':');
  const std::size_t end = end_of_login(after_scheme);
  return end == npos || end < colon ? std::string_view() : after_scheme.substr(colon + 1, end - colon - 1);
}

std::string percent_decoded(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char* digits = text.data() + at + 1;
    unsigned char byte = text[at];
    unsigned char escaped = 0;
    if (byte == '%' && at + 2 < text.size() &&
        std::from_chars(digits, digits + 2, escaped, 16).ptr == digits + 2) {
      byte = escaped;
      at += 2;
    }
    result += static_cast<char>(byte);
  }
  return result;
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string result;
  for (const char byte : text) {
    if (is_unreserved(byte) || kept.find(byte) != npos) {
      result += byte;
    } else {
      result += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return result;
}

}  // namespace outfall
