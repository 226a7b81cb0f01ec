// The system calls that Node lacks. Each returns a negative errno on failure; policy lives in TypeScript.
#define _GNU_SOURCE
#define NAPI_VERSION 8
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <node_api.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

// Node exports libuv, whose 1.x ABI is frozen, but many Node packages ship no uv.h.
enum { UV_POLL = 8, UV_READABLE = 1 };
size_t uv_handle_size(int type);
void *uv_handle_get_data(const void *handle);
void uv_handle_set_data(void *handle, void *data);
int uv_poll_init(struct uv_loop_s *loop, void *handle, int fd);
int uv_poll_start(void *handle, int events, void (*ready)(void *handle, int status, int events));
void uv_close(void *handle, void (*closed)(void *handle));

#define ARGUMENTS(count)    \
  size_t argc = count;      \
  napi_value argv[count];   \
  napi_get_cb_info(env, info, &argc, argv, NULL, NULL)

static int to_int(napi_env env, napi_value value) {
  int32_t number = -1;
  napi_get_value_int32(env, value, &number);
  return number;
}

// Returns the length, or 0 for what would be cut short into another name. An abstract name may hold zero bytes.
static size_t to_name(napi_env env, napi_value value, char *name, size_t room) {
  size_t length = 0;
  napi_get_value_string_utf8(env, value, NULL, 0, &length);
  errno = length < room ? EINVAL : ENAMETOOLONG;
  if (!length || length >= room) return 0;
  napi_get_value_string_utf8(env, value, name, room, NULL);
  return !name[0] || strlen(name) == length ? length : 0;
}

static napi_value result(napi_env env, long returned) {
  napi_value value;
  napi_create_int64(env, returned < 0 ? -errno : returned, &value);
  return value;
}

static napi_value result_closing(napi_env env, long returned, int fd) {
  napi_value value = result(env, returned);
  close(fd);
  return value;
}

static napi_value pidfd_open_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  return result(env, syscall(SYS_pidfd_open, to_int(env, argv[0]), 0));
}

static napi_value signal_on_parent_death_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  return result(env, prctl(PR_SET_PDEATHSIG, to_int(env, argv[0])));
}

static napi_value adopt_orphans_call(napi_env env, napi_callback_info info) {
  (void)info;
  return result(env, prctl(PR_SET_CHILD_SUBREAPER, 1));
}

// Reaps the children that have exited, up to the one given. Fails with ECHILD once there are none at all.
static napi_value reap_others_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  for (;;) {
    siginfo_t child = {0};
    if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT)) return result(env, -1);
    if (!child.si_pid || child.si_pid == to_int(env, argv[0])) return result(env, 0);
    waitpid(child.si_pid, NULL, 0);
  }
}

// execvp, without what Node has set up for itself. It returns only to a process that is about to exit.
static napi_value exec_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  uint32_t count = 0;
  napi_get_array_length(env, argv[0], &count);
  char **words = count ? calloc(count + 1, sizeof *words) : NULL;
  errno = EINVAL;
  if (!words) return result(env, -1);
  for (uint32_t i = 0; i < count; i++) {
    napi_value word;
    size_t length = 0;
    napi_get_element(env, argv[0], i, &word);
    napi_get_value_string_utf8(env, word, NULL, 0, &length);
    if (!(words[i] = calloc(length + 1, 1))) return result(env, -1);
    napi_get_value_string_utf8(env, word, words[i], length + 1, NULL);
  }
  for (int fd = 0; fd <= STDERR_FILENO; fd++) fcntl(fd, F_SETFD, 0);
  signal(SIGPIPE, SIG_DFL);
  signal(SIGXFSZ, SIG_DFL);
  return result(env, execvp(words[0], words));
}

// The pids in a range that are processes. tgkill finds no thread but a leader, and signal 0 sends nothing.
static napi_value processes_between_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(2);
  napi_value pids;
  napi_create_array(env, &pids);
  uint32_t count = 0;
  for (long pid = to_int(env, argv[0]), last = to_int(env, argv[1]); pid <= last; pid++)
    if (!syscall(SYS_tgkill, pid, pid, 0) || errno != ESRCH) napi_set_element(env, pids, count++, result(env, pid));
  return pids;
}

static napi_value inotify_init_call(napi_env env, napi_callback_info info) {
  (void)info;
  return result(env, inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
}

static napi_value inotify_add_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(3);
  char path[PATH_MAX];
  if (!to_name(env, argv[1], path, sizeof path)) return result(env, -1);
  return result(env, inotify_add_watch(to_int(env, argv[0]), path, to_int(env, argv[2])));
}

static napi_value inotify_remove_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(2);
  return result(env, inotify_rm_watch(to_int(env, argv[0]), to_int(env, argv[1])));
}

static napi_value try_lock_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  return result(env, flock(to_int(env, argv[0]), LOCK_EX | LOCK_NB));
}

static napi_value peer_pid_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  struct ucred peer;
  socklen_t size = sizeof peer;
  int failed = getsockopt(to_int(env, argv[0]), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return result(env, failed ? -1 : peer.pid);
}

static napi_value exchange_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(2);
  enum { EXCHANGE = 2 };
  char from[PATH_MAX], to[PATH_MAX];
  if (!to_name(env, argv[0], from, sizeof from) || !to_name(env, argv[1], to, sizeof to)) return result(env, -1);
  return result(env, syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, EXCHANGE));
}

// Node only hands out connections wrapped in a stream. These two give the descriptors.
static napi_value listen_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (!to_name(env, argv[0], address.sun_path, sizeof address.sun_path)) return result(env, -1);
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0 || (!bind(fd, (struct sockaddr *)&address, sizeof address) && !listen(fd, SOMAXCONN))) return result(env, fd);
  return result_closing(env, -1, fd);
}

// Node 20 pads an abstract name, which starts with a zero byte, into another name.
static napi_value connect_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  size_t length = to_name(env, argv[0], address.sun_path, sizeof address.sun_path);
  if (!length) return result(env, -1);
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0 || !connect(fd, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + length))
    return result(env, fd);
  return result_closing(env, -1, fd);
}

// The inode at the other end of any process's Unix socket, or 0. /proc does not tell.
static napi_value socket_peer_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  struct {
    struct nlmsghdr header;
    struct unix_diag_req body;
  } request = {
      {.nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
      {.sdiag_family = AF_UNIX, .udiag_show = UDIAG_SHOW_PEER, .udiag_cookie = {~0u, ~0u}},
  };
  struct {
    struct nlmsghdr header;
    union {
      struct unix_diag_msg socket;
      int error;
    };
    struct nlattr attribute;
    uint32_t peer;
  } reply = {0};
  napi_get_value_uint32(env, argv[0], &request.body.udiag_ino);
  int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
  if (fd < 0) return result(env, -1);
  if (send(fd, &request, sizeof request, 0) < 0 || recv(fd, &reply, sizeof reply, 0) < 0) return result_closing(env, -1, fd);
  if (reply.header.nlmsg_type != NLMSG_ERROR)
    return result_closing(env, reply.attribute.nla_type == UNIX_DIAG_PEER ? reply.peer : 0, fd);
  errno = -reply.error;
  return result_closing(env, -1, fd);
}

static napi_value is_raw_terminal_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  struct termios modes;
  return result(env, tcgetattr(to_int(env, argv[0]), &modes) ? -1 : !(modes.c_lflag & ICANON));
}

static napi_value accept_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  return result(env, accept4(to_int(env, argv[0]), NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

// /proc/stat rounds the boot time down to a whole second.
static napi_value boot_time_call(napi_env env, napi_callback_info info) {
  (void)info;
  struct timespec now, uptime;
  clock_gettime(CLOCK_REALTIME, &now);
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  napi_value value;
  napi_create_double(env, (now.tv_sec - uptime.tv_sec) * 1e3 + (now.tv_nsec - uptime.tv_nsec) / 1e6, &value);
  return value;
}

typedef struct {
  napi_env env;
  napi_ref callback;
  napi_async_context context;
} poll_owner;

static void poll_ready(void *handle, int status, int events) {
  (void)status, (void)events;
  poll_owner *owner = uv_handle_get_data(handle);
  napi_env env = owner->env;
  napi_handle_scope scope;
  napi_value callback, error;
  napi_open_handle_scope(env, &scope);
  napi_get_reference_value(env, owner->callback, &callback);
  if (napi_make_callback(env, owner->context, callback, callback, 0, NULL, NULL) == napi_pending_exception) {
    napi_get_and_clear_last_exception(env, &error);
    napi_fatal_exception(env, error);
  }
  napi_close_handle_scope(env, scope);
}

static void poll_closed(void *handle) {
  poll_owner *owner = uv_handle_get_data(handle);
  napi_handle_scope scope;
  napi_open_handle_scope(owner->env, &scope);
  napi_async_destroy(owner->env, owner->context);
  napi_delete_reference(owner->env, owner->callback);
  napi_close_handle_scope(owner->env, scope);
  free(owner);
  free(handle);
}

// Calls back on Node's event loop while the descriptor is readable. Returns a handle for pollStop.
static napi_value poll_start_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(2);
  struct uv_loop_s *loop;
  napi_get_uv_event_loop(env, &loop);
  void *handle = malloc(uv_handle_size(UV_POLL));
  poll_owner *owner = malloc(sizeof *owner);
  int failure = handle && owner ? uv_poll_init(loop, handle, to_int(env, argv[0])) : -ENOMEM;
  if (failure) {
    free(handle);
    free(owner);
    errno = -failure;
    return result(env, -1);
  }
  napi_value name, external;
  owner->env = env;
  napi_create_string_utf8(env, "poll", NAPI_AUTO_LENGTH, &name);
  napi_create_reference(env, argv[1], 1, &owner->callback);
  napi_async_init(env, argv[1], name, &owner->context);
  uv_handle_set_data(handle, owner);
  uv_poll_start(handle, UV_READABLE, poll_ready);
  napi_create_external(env, handle, NULL, NULL, &external);
  return external;
}

static napi_value poll_stop_call(napi_env env, napi_callback_info info) {
  ARGUMENTS(1);
  void *handle;
  if (napi_get_value_external(env, argv[0], &handle) == napi_ok) uv_close(handle, poll_closed);
  return NULL;
}

NAPI_MODULE_INIT() {
#define EXPORT(name, call) {name, NULL, call, NULL, NULL, NULL, napi_enumerable, NULL}
  const napi_property_descriptor calls[] = {
      EXPORT("pidfdOpen", pidfd_open_call),   EXPORT("inotifyInit", inotify_init_call),
      EXPORT("inotifyAdd", inotify_add_call), EXPORT("inotifyRemove", inotify_remove_call),
      EXPORT("tryLock", try_lock_call),       EXPORT("peerPid", peer_pid_call),
      EXPORT("bootTime", boot_time_call),     EXPORT("pollStart", poll_start_call),
      EXPORT("pollStop", poll_stop_call),     EXPORT("exchange", exchange_call),
      EXPORT("listen", listen_call),          EXPORT("accept", accept_call),
      EXPORT("connect", connect_call),        EXPORT("socketPeer", socket_peer_call),
      EXPORT("isRawTerminal", is_raw_terminal_call),
      EXPORT("adoptOrphans", adopt_orphans_call), EXPORT("reapOthers", reap_others_call),
      EXPORT("signalOnParentDeath", signal_on_parent_death_call), EXPORT("exec", exec_call),
      EXPORT("processesBetween", processes_between_call),
  };
  napi_define_properties(env, exports, sizeof calls / sizeof *calls, calls);
  return exports;
}
