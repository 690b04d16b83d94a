#include "store/webhdfs/spnego.h"

#include <gssapi/gssapi_krb5.h>

#include "base/base64.h"
#include "base/fail.h"

namespace outfall::webhdfs {

// Like Hadoop's own client, it sends the Kerberos token without a list of mechanisms around it.
std::string negotiate(const net::KerberosLogin& login, const std::string& host) {
  std::string service = "HTTP@" + host;
  gss_buffer_desc text{service.size(), service.data()};
  gss_name_t name = GSS_C_NO_NAME;
  gss_ctx_id_t context = GSS_C_NO_CONTEXT;
  gss_buffer_desc output{};
  OM_uint32 minor = 0;
  OM_uint32 major = gss_import_name(&minor, &text, GSS_C_NT_HOSTBASED_SERVICE, &name);
  if (!GSS_ERROR(major)) {
    major =
        gss_init_sec_context(&minor, static_cast<gss_cred_id_t>(login.credentials.get()), &context, name,
                             gss_mech_krb5, GSS_C_MUTUAL_FLAG, GSS_C_INDEFINITE, GSS_C_NO_CHANNEL_BINDINGS,
                             GSS_C_NO_BUFFER, nullptr, &output, nullptr, nullptr);
  }
  OM_uint32 ignored = 0;
  if (OM_uint32 more = 0; GSS_ERROR(major)) {
    gss_release_buffer(&ignored, &output);
    gss_display_status(&ignored, minor, GSS_C_MECH_CODE, GSS_C_NO_OID, &more, &output);
  }
  const std::string token_or_cause(static_cast<const char*>(output.value), output.length);
  gss_release_buffer(&ignored, &output);
  gss_delete_sec_context(&ignored, &context, GSS_C_NO_BUFFER);
  gss_release_name(&ignored, &name);
  if (GSS_ERROR(major))
    fail(Error::Kind::unavailable, "there is no Kerberos ticket for HTTP/{}: {}", host, token_or_cause);
  return "Negotiate " + base64(token_or_cause);
}

}  // namespace outfall::webhdfs
