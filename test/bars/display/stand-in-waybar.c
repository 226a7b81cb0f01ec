// Stands in for a Waybar that knows on-sigusr2. It appends what happens to it to $HOME/waybar.log.
// While $HOME/linger exists it ignores SIGTERM, as a bar that is slow to exit would.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

static int journal;

static void note(int number) {
  dprintf(journal, "%d signal %d\n", getpid(), number);
  if (number == SIGTERM && access("linger", F_OK)) _exit(0);
}

int main(int argc, char **argv) {
  journal = open("waybar.log", O_WRONLY | O_APPEND | O_CREAT, 0600);
  struct sigaction action = {.sa_handler = note};
  sigfillset(&action.sa_mask);
  sigaction(SIGTERM, &action, NULL);
  sigaction(SIGUSR2, &action, NULL);
  for (int number = 35; number <= 64; number++) sigaction(number, &action, NULL);
  const char *company = flock(journal, LOCK_EX | LOCK_NB) ? "beside-another" : "alone";
  dprintf(journal, "%d started %s %s on-sigusr2\n", getpid(), company, argc > 2 ? argv[2] : "-");
  for (;;) pause();
}
