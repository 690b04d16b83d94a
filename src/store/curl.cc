#include "store/curl.h"

#include "base/fail.h"

namespace outfall {

Curl::Curl() {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  multi_.reset(curl_multi_init());
  easy_.reset(curl_easy_init());
  if (initialised != CURLE_OK || !multi_ || !easy_) fail(Error::Kind::failed, "cannot start libcurl");
  set(CURLOPT_ERRORBUFFER, detail_.data());
  set(CURLOPT_PROXY, "");
  for (const CURLoption flag : {CURLOPT_NOSIGNAL, CURLOPT_PATH_AS_IS, CURLOPT_TCP_KEEPALIVE}) set(flag, 1L);
}

void Curl::check(CURLcode code, CURLoption option) {
  if (code == CURLE_OK) return;
  const curl_easyoption* known = curl_easy_option_by_id(option);
  fail(Error::Kind::failed, "this libcurl refuses its option {}: {}",
       known != nullptr ? known->name : std::to_string(option), curl_easy_strerror(code));
}

void Curl::trust(const std::string& authorities) {
  if (authorities.empty()) return;
  set_text(CURLOPT_CAINFO, authorities);
  set(CURLOPT_CAPATH, nullptr);
}

void Curl::begin() {
  if (const CURLMcode code = curl_multi_add_handle(multi_.get(), easy_.get()); code != CURLM_OK)
    fail(Error::Kind::unavailable, "libcurl cannot begin a request: {}", curl_multi_strerror(code));
}

std::optional<CURLcode> Curl::serve() {
  int count = 0;
  if (curl_multi_perform(multi_.get(), &count) != CURLM_OK) return CURLE_FAILED_INIT;
  const CURLMsg* end = curl_multi_info_read(multi_.get(), &count);
  if (end == nullptr) return {};
  const CURLcode code = end->data.result;
  drop();
  return code;
}

void Curl::wait_for_network(Duration longest) {
  curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(longest.count()), nullptr);
}

std::string Curl::cause_of(CURLcode code) const {
  return detail_.front() != '\0' ? detail_.data() : curl_easy_strerror(code);
}

}  // namespace outfall
