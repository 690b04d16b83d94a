// Preloaded into FTP servers, which insist on being root and on PAM. With it they believe that
// they change user, while they keep the rights of whoever started them.

#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

static uid_t user;
static gid_t group;

uid_t getuid(void) { return user; }
uid_t geteuid(void) { return user; }
gid_t getgid(void) { return group; }
gid_t getegid(void) { return group; }
int setuid(uid_t id) { return user = id, 0; }
int seteuid(uid_t id) { return user = id, 0; }
int setgid(gid_t id) { return group = id, 0; }
int setegid(gid_t id) { return group = id, 0; }
int setreuid(uid_t real, uid_t id) { return user = id, 0; }
int setregid(gid_t real, gid_t id) { return group = id, 0; }
int setgroups(size_t count, const gid_t* groups) { return 0; }
int initgroups(const char* name, gid_t id) { return 0; }
int cap_set_proc(void* capabilities) { return 0; }

// As much of PAM as they use. The one password is $FTP_PASSWORD.

struct message { int style; const char* text; };
struct response { char* text; int status; };
struct conversation {
  int (*ask)(int count, const struct message** questions, struct response** answers, void* data);
  void* data;
};
enum { success = 0, hidden_prompt = 1, refused = 7 };

static struct conversation conversation;
static const char* login;

int pam_start(const char* service, const char* name, const struct conversation* with, void** pam) {
  conversation = *with;
  login = name;
  *pam = &conversation;
  return success;
}

int pam_authenticate(void* pam, int flags) {
  const struct message* question = &(struct message){hidden_prompt, "Password:"};
  struct response* answer;
  if (conversation.ask(1, &question, &answer, conversation.data) != success) return refused;
  return strcmp(answer->text, getenv("FTP_PASSWORD")) == 0 ? success : refused;
}

int pam_get_item(void* pam, int item, const void** value) { return *value = strdup(login), success; }
int pam_set_item(void* pam, int item, const void* value) { return success; }
int pam_acct_mgmt(void* pam, int flags) { return success; }
int pam_setcred(void* pam, int flags) { return success; }
int pam_end(void* pam, int status) { return success; }
int pam_open_session(void* pam, int flags) { return success; }
int pam_close_session(void* pam, int flags) { return success; }
