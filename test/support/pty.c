// pty COLUMNS ROWS COMMAND...: runs the command on a new terminal, joined to this program's stdin and stdout.
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int copy(int from, int to) {
  char bytes[4096];
  ssize_t count = read(from, bytes, sizeof bytes);
  return count > 0 && write(to, bytes, count) == count;
}

int main(int argc, char **argv) {
  int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (argc < 4 || master < 0 || grantpt(master) || unlockpt(master)) return 2;
  ioctl(master, TIOCSWINSZ, &(struct winsize){.ws_col = atoi(argv[1]), .ws_row = atoi(argv[2])});
  if (fork() == 0) {
    // Test runners often leave job-control signals ignored.
    for (int number = 1; number < 32; number++) signal(number, SIG_DFL);
    setsid();
    int terminal = open(ptsname(master), O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd < 3; fd++) dup2(terminal, fd);
    execvp(argv[3], argv + 3);
    return 127;
  }
  struct pollfd ends[] = {{.fd = 0, .events = POLLIN}, {.fd = master, .events = POLLIN}};
  while (poll(ends, 2, -1) > 0)
    if ((ends[0].revents && !copy(0, master)) || (ends[1].revents && !copy(master, 1))) break;
  return 0;
}
