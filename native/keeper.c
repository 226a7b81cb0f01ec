// switchboard-keeper PARENT PROGRAM [ARGUMENT...]
// Runs a program, and leaves nothing of it behind once it exits, PARENT dies or SIGTERM comes. As a subreaper it
// stays above every descendant, even one that has made itself a daemon.
//
// switchboard-keeper --tie PARENT PROGRAM [ARGUMENT...]
// Becomes a program from the PATH, which is killed when PARENT dies. What that has started is left alone.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { GRACE_MS = 2000, RETRY_MS = 50 };

static pid_t program;
static int exit_code;

static pid_t parent_of(pid_t pid) {
  char path[32], stat[256];
  snprintf(path, sizeof path, "/proc/%d/stat", pid);
  FILE *file = fopen(path, "r");
  if (!file) return 0;
  stat[fread(stat, 1, sizeof stat - 1, file)] = 0;
  fclose(file);
  // The name may hold parentheses. The state follows it, then the parent.
  const char *name_end = strrchr(stat, ')');
  return name_end ? atoi(name_end + 4) : 0;
}

// Only children, whose pids cannot change hands before they are reaped. Their own children then become ours.
static void signal_children(int signal) {
  DIR *proc = opendir("/proc");
  if (!proc) return;
  for (struct dirent *entry; (entry = readdir(proc));) {
    pid_t pid = atoi(entry->d_name);
    if (pid > 0 && parent_of(pid) == getpid()) kill(pid, signal);
  }
  closedir(proc);
}

// Returns whether any child is left.
static int reap(void) {
  int status;
  pid_t pid;
  while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
    if (pid != program) continue;
    exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    program = 0;
  }
  return pid == 0;
}

static long now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int tie(pid_t parent, char **command) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent) return 1;
  execvp(command[0], command);
  fprintf(stderr, "switchboard-keeper: cannot run %s: %s\n", command[0], strerror(errno));
  return 127;
}

int main(int argc, char **argv) {
  if (argc < 3) return 2;
  if (argc > 3 && !strcmp(argv[1], "--tie")) return tie(atoi(argv[2]), argv + 3);
  sigset_t awaited, original;
  sigemptyset(&awaited);
  const int signals[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP};
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) sigaddset(&awaited, signals[i]);
  sigprocmask(SIG_BLOCK, &awaited, &original);
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) || prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != atoi(argv[1])) return 1;

  program = fork();
  if (program < 0) return perror("fork"), 1;
  if (program == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // A `kill 0` in there must not reach the keeper.
    setpgid(0, 0);
    sigprocmask(SIG_SETMASK, &original, NULL);
    execv(argv[2], argv + 2);
    fprintf(stderr, "%s: %s\n", argv[2], strerror(errno));
    _exit(127);
  }
  // The program alone holds its pipes.
  close(STDIN_FILENO);
  close(STDOUT_FILENO);

  for (int signal = SIGCHLD; program && (signal == SIGCHLD || signal < 0); reap()) signal = sigwaitinfo(&awaited, NULL);
  const struct timespec retry = {0, RETRY_MS * 1000000L};
  const long deadline = now_ms() + GRACE_MS;
  // The program is asked once, and gets time to end its own. What it leaves is asked until time is up.
  if (program) kill(program, SIGTERM);
  while (reap()) {
    if (now_ms() >= deadline) signal_children(SIGKILL);
    else if (!program) signal_children(SIGTERM);
    sigtimedwait(&awaited, NULL, &retry);
  }
  return exit_code;
}
