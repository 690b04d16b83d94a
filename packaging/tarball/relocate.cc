// Part of the tarball's program only. It tells the bundled libraries what bundle.py cannot write into them.
#include <curl/curl.h>
#include <openssl/provider.h>
#include <openssl/x509.h>
#include <sasl/sasl.h>
#include <unistd.h>

#include <cstdlib>

#include "base/modules.h"

namespace {

// SASL_PATH would do too, but the programs that we start would inherit it.
[[gnu::constructor]] void find_sasl_mechanisms() {
  sasl_set_path(SASL_PATH_TYPE_PLUGIN, outfall::module_path("sasl2").data());
}

const char* variable_or(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

}  // namespace

extern "C" CURL* __real_curl_easy_init();

// libcurl knows one file of authorities, and fails without it. This has it trust what OpenSSL trusts.
extern "C" CURL* __wrap_curl_easy_init() {
  CURL* curl = __real_curl_easy_init();
  const char* file = variable_or(X509_get_default_cert_file_env(), X509_get_default_cert_file());
  curl_easy_setopt(curl, CURLOPT_CAINFO, access(file, R_OK) == 0 ? file : nullptr);
  curl_easy_setopt(curl, CURLOPT_CAPATH,
                   variable_or(X509_get_default_cert_dir_env(), X509_get_default_cert_dir()));
  return curl;
}

extern "C" int __real_sasl_client_init(const sasl_callback_t* callbacks);

// DIGEST-MD5, which DataNodes use, crashes at the level `privacy` unless OpenSSL has RC4.
extern "C" int __wrap_sasl_client_init(const sasl_callback_t* callbacks) {
  if (OSSL_PROVIDER_try_load(nullptr, "legacy", /*retain_fallbacks=*/1) == nullptr) return SASL_FAIL;
  return __real_sasl_client_init(callbacks);
}
