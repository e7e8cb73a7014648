/* Stands in for Codex: it prints its stdin as its events, and exits with its last argument.
   If that is "hang" it stays instead, and holds the file "held" open so that none can delete it. */
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

int main(int count, char **arguments) {
    const char *last = arguments[count - 1];
    int hangs = strcmp(last, "hang") == 0;
    if (getenv("CTXTRACE_RUN") || (hangs && !fopen("held", "w"))) return 99;
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    for (int byte; (byte = getchar()) != EOF;) putchar(byte);
    fflush(stdout);
    if (hangs) Sleep(60000);
    return atoi(last);
}
