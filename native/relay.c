// switchboard-ctl. Node takes about 50 ms to start, so this hands its arguments to the running daemon and prints
// the reply. Whatever the daemon does not take goes to the Node CLI beside this file.
// The exchange is described in docs/architecture.md.
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

enum {
  MAX_REQUEST = 8 << 20, // MAX_REQUEST_BYTES in src/protocol/requests.ts
  HOOK_DEADLINE_MS = 200,
  HOOK_INPUT_WAIT_MS = 100,
  COMMAND_DEADLINE_MS = 5000,
};

static char request[MAX_REQUEST];
static size_t request_length;
static char chunk[1 << 16];
static int is_hook;

static void append(const char *text) {
  size_t length = strlen(text);
  memcpy(request + request_length, text, length);
  request_length += length;
}

// Appends the inside of a JSON string, leaving room to close the request. Returns 0 when it does not all fit.
static int append_escaped(const char *bytes, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (request_length > MAX_REQUEST - 64) return 0;
    unsigned char byte = bytes[i];
    if (byte < 0x20) {
      request_length += sprintf(request + request_length, "\\u%04x", byte);
      continue;
    }
    if (byte == '"' || byte == '\\') request[request_length++] = '\\';
    request[request_length++] = byte;
  }
  return 1;
}

// Reads to the end even past the limit, so that the agent never meets a closed pipe.
static void append_input(void) {
  size_t start = request_length;
  int fits = 1;
  struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
  ssize_t count;
  while (poll(&input, 1, HOOK_INPUT_WAIT_MS) > 0 && (count = read(STDIN_FILENO, chunk, sizeof chunk)) > 0)
    fits = fits && append_escaped(chunk, count);
  if (!fits) request_length = start;
}

static int build_request(int argc, char **argv) {
  // A hook may wait in the socket's backlog, and must then still be dated from now.
  struct timeval now;
  gettimeofday(&now, NULL);
  long long now_ms = now.tv_sec * 1000LL + now.tv_usec / 1000;
  request_length = sprintf(request, "{\"cmd\":\"run\",\"at\":%lld,\"args\":[", now_ms);
  for (int i = 1; i < argc; i++) {
    append(i > 1 ? ",\"" : "\"");
    if (!append_escaped(argv[i], strlen(argv[i])) || request_length > MAX_REQUEST / 2) return 0;
    append("\"");
  }
  append("],\"stdin\":\"");
  if (is_hook) append_input();
  append("\"}\n");
  return 1;
}

// Finds the two things needed before the daemon can be asked: its socket, and whether this is a hook.
static const char *scan_arguments(int argc, char **argv) {
  const char *socket_path = NULL, *command = NULL;
  for (int i = 1; i < argc && strcmp(argv[i], "--"); i++) {
    const char *word = argv[i], *flag = word + (word[0] == '-' && word[1] == '-');
    if (!strcmp(flag, "-socket") && i + 1 < argc) socket_path = argv[++i];
    else if (!strncmp(flag, "-socket=", 8)) socket_path = flag + 8;
    else if (!strcmp(flag, "-help") || !strcmp(flag, "-h")) return socket_path;
    else if (word[0] != '-' && !command) command = word;
  }
  const char *dash = command ? strrchr(command, '-') : NULL;
  const char *ending = dash ? dash + 1 : command;
  is_hook = ending && (!strcmp(ending, "hook") || !strcmp(ending, "statusline"));
  return socket_path;
}

static int is_ours(const char *path, int if_missing) {
  struct stat file;
  return stat(path, &file) ? if_missing : file.st_uid == getuid();
}

// The same as defaultSocketPath in src/protocol/paths.ts. Returns its length, like snprintf.
static int default_socket_path(char *path, size_t room) {
  const char *runtime = getenv("XDG_RUNTIME_DIR");
  if (runtime && runtime[0] == '/' && is_ours(runtime, 1)) return snprintf(path, room, "%s/switchboard.sock", runtime);
  char shared[64], usual[64];
  sprintf(shared, "/tmp/switchboard-%u.sock", getuid());
  sprintf(usual, "/run/user/%u/switchboard.sock", getuid());
  return snprintf(path, room, "%s", !is_ours(shared, 0) && is_ours(usual, 0) ? usual : shared);
}

static int connect_daemon(const char *path) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  size_t room = sizeof address.sun_path;
  size_t length = path ? snprintf(address.sun_path, room, "%s", path) : default_socket_path(address.sun_path, room);
  int daemon = length < room ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
  if (daemon < 0 || connect(daemon, (struct sockaddr *)&address, sizeof address)) return -1;
  // Anyone can create a socket in /tmp, and hook payloads hold prompts.
  struct ucred peer;
  socklen_t size = sizeof peer;
  return !getsockopt(daemon, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == getuid() ? daemon : -1;
}

static int send_request(int daemon) {
  for (size_t sent = 0; sent < request_length;) {
    ssize_t count = send(daemon, request + sent, request_length - sent, MSG_NOSIGNAL);
    if (count < 0) return 0;
    sent += count;
  }
  return 1;
}

static _Noreturn void fail(const char *message) {
  if (!is_hook) dprintf(STDERR_FILENO, "switchboard-ctl: %s\n", message);
  _exit(!is_hook);
}

static void on_deadline(int signal) {
  (void)signal;
  fail("the daemon did not answer within 5 s");
}

static void set_deadline(int ms) {
  struct itimerval timer = {.it_value = {ms / 1000, ms % 1000 * 1000}};
  setitimer(ITIMER_REAL, &timer, NULL);
}

static void write_all(int fd, const char *bytes, size_t count) {
  while (count) {
    ssize_t written = write(fd, bytes, count);
    if (written < 0 && errno != EAGAIN) fail("cannot write the output");
    if (written < 0) poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
    else bytes += written, count -= written;
  }
}

// The reply is "=EXIT LENGTH\n" and that many bytes. Returns only if the daemon did not take the command.
static void print_reply(int daemon) {
  ssize_t count = read(daemon, chunk, sizeof chunk - 1);
  // "+" comes first when the daemon holds a hook. It then ends with the answer, or with the daemon.
  if (count > 0 && chunk[0] == '+') {
    set_deadline(0);
    memmove(chunk, chunk + 1, --count);
    if (!count) count = read(daemon, chunk, sizeof chunk - 1);
  }
  if (count <= 0) fail("the daemon closed the connection");
  if (!is_hook) set_deadline(0);
  char *body = memchr(chunk, '\n', count);
  if (!body) return;
  *body++ = 0;
  int code;
  size_t left;
  if (sscanf(chunk, "=%3d %18zu", &code, &left) != 2 || (is_hook && code)) return;
  for (count -= body - chunk;; body = chunk) {
    write_all(code ? STDERR_FILENO : STDOUT_FILENO, body, left < (size_t)count ? left : (size_t)count);
    if (left <= (size_t)count) _exit(code);
    left -= count;
    if ((count = read(daemon, chunk, sizeof chunk)) <= 0) fail("the daemon closed the connection");
  }
}

static _Noreturn void run_node_cli(int argc, char **argv) {
  set_deadline(0);
  char script[PATH_MAX + 4] = "";
  char **arguments = calloc(argc + 2, sizeof *arguments);
  if (!arguments || readlink("/proc/self/exe", script, PATH_MAX) < 0) fail("cannot find its own folder");
  arguments[0] = "node";
  arguments[1] = strcat(script, ".js");
  memcpy(arguments + 2, argv + 1, (argc - 1) * sizeof *argv);
  execvp("node", arguments);
  fail("cannot run node: is it on PATH?");
}

int main(int argc, char **argv) {
  const char *socket_path = scan_arguments(argc, argv);
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  sigprocmask(SIG_UNBLOCK, &alarm, NULL);
  signal(SIGALRM, on_deadline);
  if (is_hook) signal(SIGPIPE, SIG_IGN);
  set_deadline(is_hook ? HOOK_DEADLINE_MS : COMMAND_DEADLINE_MS);

  int daemon = build_request(argc, argv) ? connect_daemon(socket_path) : -1;
  if (daemon >= 0 && send_request(daemon)) print_reply(daemon);
  if (is_hook) return 0;
  run_node_cli(argc, argv);
}
