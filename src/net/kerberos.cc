#include "net/kerberos.h"

#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>
#include <krb5.h>

#include <array>
#include <mutex>

#include "base/checksum.h"
#include "base/fail.h"

namespace outfall::net {
namespace {

// Getting or renewing a ticket rewrites its cache.
std::mutex cache_mutex;

std::string take_text(gss_buffer_desc& buffer) {
  std::string text(static_cast<const char*>(buffer.value), buffer.length);
  OM_uint32 ignored = 0;
  gss_release_buffer(&ignored, &buffer);
  return text;
}

void release_name(gss_name_t name) {
  OM_uint32 ignored = 0;
  gss_release_name(&ignored, &name);
}

void release_credentials(gss_cred_id_t credentials) {
  OM_uint32 ignored = 0;
  gss_release_cred(&ignored, &credentials);
}

using Name = std::unique_ptr<gss_name_struct, void (*)(gss_name_t)>;

// Runs a GSSAPI call, whose first argument is its minor status.
template <class Call, class... Arguments>
void call(const KerberosUser& user, Call* function, Arguments... arguments) {
  OM_uint32 minor = 0;
  const OM_uint32 major = function(&minor, arguments...);
  if (!GSS_ERROR(major)) return;
  OM_uint32 ignored = 0;
  OM_uint32 more = 0;
  gss_buffer_desc cause{};
  gss_display_status(&ignored, minor != 0 ? minor : major, minor != 0 ? GSS_C_MECH_CODE : GSS_C_GSS_CODE,
                     GSS_C_NO_OID, &more, &cause);
  if (!user.keytab.empty())
    fail(Error::Kind::unavailable, "the Kerberos login from {} failed: {}", user.keytab, take_text(cause));
  fail(Error::Kind::unavailable, "there is no valid Kerberos ticket ({}); run kinit, or {}", take_text(cause),
       user.how_to_give_keytab);
}

bool is_due_for_renewal(krb5_context context, krb5_ccache cache, krb5_principal client) {
  bool due = false;
  krb5_cc_cursor cursor = nullptr;
  if (krb5_cc_start_seq_get(context, cache, &cursor) != 0) return false;
  const std::string realm(client->realm.data, client->realm.length);
  for (krb5_creds ticket{}; krb5_cc_next_cred(context, cache, &cursor, &ticket) == 0;) {
    const krb5_ticket_times& times = ticket.times;
    const auto part = [&](int n) {
      return std::string_view(ticket.server->data[n].data, ticket.server->data[n].length);
    };
    if (ticket.server->length == 2 && part(0) == "krbtgt" && part(1) == realm) {
      const std::int64_t start = std::max(times.starttime, times.authtime);
      due = times.renew_till > times.endtime && 2 * std::time(nullptr) > start + times.endtime;
    }
    krb5_free_cred_contents(context, &ticket);
  }
  krb5_cc_end_seq_get(context, cache, &cursor);
  return due;
}

// The new cache takes the place of the old in one step, since other programs read it.
void renew(krb5_context context, krb5_ccache cache, krb5_principal client) {
  krb5_creds ticket{};
  if (krb5_get_renewed_creds(context, &ticket, client, cache, nullptr) != 0) return;
  if (krb5_ccache renewed = nullptr; krb5_cc_new_unique(context, "MEMORY", nullptr, &renewed) == 0) {
    if (krb5_cc_initialize(context, renewed, client) != 0 ||
        krb5_cc_store_cred(context, renewed, &ticket) != 0 || krb5_cc_move(context, renewed, cache) != 0) {
      krb5_cc_destroy(context, renewed);
    }
  }
  krb5_free_cred_contents(context, &ticket);
}

}  // namespace

KerberosLogin log_in(const KerberosUser& user) {
  gss_name_t name = GSS_C_NO_NAME;
  gss_buffer_desc text{user.principal.size(), const_cast<char*>(user.principal.data())};
  if (!user.principal.empty()) call(user, gss_import_name, &text, GSS_KRB5_NT_PRINCIPAL_NAME, &name);
  const Name wanted(name, release_name);

  // A keytab's tickets stay in this process, and all stores with that keytab share them.
  const std::string cache = fmt::format("MEMORY:outfall-{:x}", hash64(user.principal + ' ' + user.keytab));
  std::array<gss_key_value_element_desc, 2> places{
      {{"client_keytab", user.keytab.c_str()}, {"ccache", cache.c_str()}}};
  const gss_key_value_set_desc store{static_cast<OM_uint32>(places.size()), places.data()};

  const std::lock_guard lock(cache_mutex);
  gss_cred_id_t credentials = GSS_C_NO_CREDENTIAL;
  OM_uint32 lifetime = 0;  // Asking for it has the ticket fetched now.
  call(user, gss_acquire_cred_from, wanted.get(), GSS_C_INDEFINITE, gss_mech_set_krb5, GSS_C_INITIATE,
       user.keytab.empty() ? GSS_C_NO_CRED_STORE : &store, &credentials, nullptr, &lifetime);
  KerberosLogin login{std::shared_ptr<gss_cred_id_struct>(credentials, release_credentials)};
  call(user, gss_inquire_cred, credentials, &name, nullptr, nullptr, nullptr);
  const Name found(name, release_name);
  call(user, gss_display_name, found.get(), &text, nullptr);
  login.principal = take_text(text);
  return login;
}

// A failure shows at the next login, with its cause.
void renew_ticket_cache() {
  constexpr std::chrono::seconds look_every{2};
  static std::chrono::steady_clock::time_point next_look;
  const std::unique_lock lock(cache_mutex, std::try_to_lock);
  if (!lock || std::chrono::steady_clock::now() < next_look) return;
  next_look = std::chrono::steady_clock::now() + look_every;

  krb5_context context = nullptr;
  if (krb5_init_context(&context) != 0) return;
  if (krb5_ccache cache = nullptr; krb5_cc_default(context, &cache) == 0) {
    if (krb5_principal client = nullptr; krb5_cc_get_principal(context, cache, &client) == 0) {
      if (is_due_for_renewal(context, cache, client)) renew(context, cache, client);
      krb5_free_principal(context, client);
    }
    krb5_cc_close(context, cache);
  }
  krb5_free_context(context);
}

}  // namespace outfall::net
