#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "outfall/task.h"

namespace outfall {

// A libcurl handle that uses no proxy and no signal, and takes paths as they are. It makes one exchange at a
// time, and keeps the connection between them. The network is served only inside its calls.
class Curl {
 public:
  Curl();
  ~Curl() { drop(); }
  Curl(const Curl&) = delete;

  template <class Value>
  void set(CURLoption option, Value value) {
    check(curl_easy_setopt(easy_.get(), option, value), option);
  }
  // Empty text leaves the option unset.
  void set_text(CURLoption option, const std::string& text) {
    set(option, text.empty() ? nullptr : text.c_str());
  }
  // A PEM file of authorities, in place of the system's. Empty keeps those.
  void trust(const std::string& authorities);

  template <class Value>
  [[nodiscard]] Value info(CURLINFO what, Value otherwise) const {
    curl_easy_getinfo(easy_.get(), what, &otherwise);
    return otherwise;
  }

  // A whole exchange.
  [[nodiscard]] CURLcode perform() { return curl_easy_perform(easy_.get()); }

  // Or one in steps: `serve` does what can be done at once, and gives the result if that ended the exchange.
  void begin();
  [[nodiscard]] std::optional<CURLcode> serve();
  void wait_for_network(Duration longest);
  void resume_sending() { curl_easy_pause(easy_.get(), CURLPAUSE_CONT); }
  // Gives up the exchange under way, if there is one.
  void drop() { curl_multi_remove_handle(multi_.get(), easy_.get()); }

  // In libcurl's words.
  [[nodiscard]] std::string cause_of(CURLcode code) const;

 private:
  static void check(CURLcode code, CURLoption option);

  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{nullptr, curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{nullptr, curl_easy_cleanup};
};

}  // namespace outfall
