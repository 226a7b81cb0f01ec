// Stands in for an agent, under any name and with any arguments. It announces its pid, then runs each line of its
// input as an agent runs a hook: through `sh -c`, as its own child. It does not wait for a line that starts with &.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
  char line[8192];
  fprintf(stderr, "<pid %d>\n", getpid());
  while (fgets(line, sizeof line, stdin)) {
    if (line[0] != '&' && system(line) < 0) return 1;
    if (line[0] == '&' && !fork()) _exit(execl("/bin/sh", "sh", "-c", line + 1, NULL));
  }
  return 0;
}
