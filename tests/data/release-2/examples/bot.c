// A bot in C, which plays the longest capture. Build it with `cc -o bot examples/bot.c`, and enter
// it as exec:./bot. No move holds a quote or an escape, so it can do without a JSON library.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char line[(1 << 20) + 2];

int main(void) {
    while (fgets(line, sizeof line, stdin)) {
        long id = strtol(strstr(line, "\"id\":") + 5, NULL, 10);
        char *next = strchr(strstr(line, "\"moves\":"), '['), *best = NULL;
        while (*(next += strspn(next, "[, ")) == '"') {
            char *move = next + 1;
            next = strchr(move, '"');
            *next++ = '\0';
            int takes = strstr(move, "takes") != NULL;
            if (!best || (takes && (!strstr(best, "takes") || strlen(move) > strlen(best)))) best = move;
        }
        printf("{\"id\": %ld, \"move\": \"%s\"}\n", id, best);
        fflush(stdout);  // or the reply waits in a buffer until the time is up
    }
}
