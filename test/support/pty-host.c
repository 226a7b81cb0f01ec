// Stands in for a terminal or multiplexer, under any name.
//   pty-host [SOCKET]         holds ptys, and keeps the clients that connect to SOCKET. Each input line is
//                             "run COMMAND", "type N" or "close N". Each output line is "N open PID TTY" or "N out HEX".
//   pty-host --attach SOCKET  is such a client.
//   pty-host -OTHER...        runs ~/cli with the same arguments.
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { COMMANDS, LISTENER, FIRST_PTY, MAX_PTYS = 256 };
static struct pollfd ends[FIRST_PTY + MAX_PTYS];
static int count = FIRST_PTY;
static char bytes[8192];

static int open_socket(const char *path, int is_server) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  strncpy(address.sun_path, path, sizeof address.sun_path - 1);
  int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (is_server ? bind(fd, (void *)&address, sizeof address) || listen(fd, 8) : connect(fd, (void *)&address, sizeof address))
    exit(1);
  return fd;
}

static void run(const char *command) {
  int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (master < 0 || grantpt(master) || unlockpt(master)) exit(2);
  int terminal = open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC);
  pid_t pid = fork();
  if (pid == 0) {
    setsid();
    int controlling = open(ptsname(master), O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd < 3; fd++) dup2(controlling, fd);
    close(3); // The listening socket that the test lent us.
    execlp("sh", "sh", "-c", command, NULL);
    _exit(127);
  }
  close(terminal);
  printf("%d open %d %s\n", count - FIRST_PTY, pid, ptsname(master));
  ends[count++] = (struct pollfd){.fd = master, .events = POLLIN};
}

static void hang_up(int index) {
  close(ends[index].fd);
  ends[index].fd = -1;
}

static void obey(void) {
  if (!fgets(bytes, sizeof bytes, stdin)) exit(0);
  if (!strncmp(bytes, "run ", 4)) run(bytes + 4);
  else if (!strncmp(bytes, "close ", 6)) hang_up(FIRST_PTY + atoi(bytes + 6));
  else if (write(ends[FIRST_PTY + atoi(bytes + 5)].fd, "\n", 1) < 0) exit(3);
}

static void relay(int index) {
  ssize_t length = read(ends[index].fd, bytes, sizeof bytes);
  if (length <= 0) return hang_up(index);
  printf("%d out ", index - FIRST_PTY);
  for (ssize_t at = 0; at < length; at++) printf("%02x", (unsigned char)bytes[at]);
  putchar('\n');
}

int main(int argc, char **argv) {
  if (argc > 1 && argv[1][0] == '-' && strcmp(argv[1], "--attach")) return chdir(getenv("HOME")) || execv("cli", argv);
  if (argc > 2) {
    open_socket(argv[2], 0);
    while (read(0, bytes, sizeof bytes) > 0) continue;
    return 0;
  }
  setvbuf(stdin, NULL, _IONBF, 0);
  setvbuf(stdout, NULL, _IOLBF, 0);
  ends[COMMANDS] = (struct pollfd){.fd = 0, .events = POLLIN};
  ends[LISTENER] = (struct pollfd){.fd = argc > 1 ? open_socket(argv[1], 1) : -1, .events = POLLIN};
  while (poll(ends, count, -1) > 0) {
    for (int index = FIRST_PTY; index < count; index++)
      if (ends[index].revents) relay(index);
    if (ends[LISTENER].revents) accept4(ends[LISTENER].fd, NULL, NULL, SOCK_CLOEXEC);
    if (ends[COMMANDS].revents) obey();
  }
  return 0;
}
