// Stands in for an agent, under any name and with any arguments. It announces its pid, then runs each line of its
// input as an agent runs a hook: through `sh -c`, as its own child.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
  char line[8192];
  fprintf(stderr, "<pid %d>\n", getpid());
  while (fgets(line, sizeof line, stdin))
    if (system(line) < 0) return 1;
  return 0;
}
