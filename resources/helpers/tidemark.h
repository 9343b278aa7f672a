/* Tells a Tidemark recording about this program's memory. One header, for C99 or C++; nothing to link.
 *
 *     tidemark_size("cache", bytes);   tidemark_count("requests", total);   tidemark_mark("reloaded");
 *     tidemark_begin("import");   ...   tidemark_end("import");
 *
 * The calls do nothing when no recorder listens. They never block, keep no descriptor open and leave errno alone. */
#ifndef TIDEMARK_H
#define TIDEMARK_H

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#if !defined(__cplusplus) && !defined(__USE_XOPEN2K)
int unsetenv(const char* name); /* Strict C hides it. */
#endif

static inline void tidemark_send_to_(const char* folder, const char* name, const char* line) {
    struct sockaddr_un address;
    memset(&address, 0, sizeof address);
    address.sun_family = AF_UNIX;
    if (snprintf(address.sun_path, sizeof address.sun_path, "%s%s", folder, name) >= (int)sizeof address.sun_path)
        return;
    const int sender = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (sender < 0)
        return;
    if (connect(sender, (const struct sockaddr*)&address, sizeof address) == 0)
        send(sender, line, strlen(line), MSG_NOSIGNAL);
    close(sender);
}

static inline void tidemark_send_(const char* verb, const char* text) {
    const int saved = errno;
    const char* launcher = getenv("TIDEMARK_SOCKET");
    char line[1024];
    char folder[48];
    struct stat facts;
    snprintf(line, sizeof line, "own %s %.960s", verb, text);
    for (char* c = strchr(line, '\n'); c; c = strchr(c, '\n'))
        *c = ' ';
    line[strlen(line) + 1] = '\0';
    line[strlen(line)] = '\n';
    snprintf(folder, sizeof folder, "/tmp/tidemark-%u/", (unsigned)geteuid());
    if (launcher && *launcher) {
        tidemark_send_to_("", launcher, line + strlen("own "));
    } else if (stat(folder, &facts) == 0 && facts.st_uid == geteuid() && (facts.st_mode & 077) == 0) {
        DIR* recorders = opendir(folder);
        if (recorders) {
            for (const struct dirent* entry = readdir(recorders); entry; entry = readdir(recorders))
                if (entry->d_name[0] != '.')
                    tidemark_send_to_(folder, entry->d_name, line);
            closedir(recorders);
        }
    }
    errno = saved;
}

/* The agent takes it in order with the allocations. No variable has such a name, so without one the call fails. */
static inline void tidemark_send_edge_(const char* verb, const char* text) {
    const int saved = errno;
    char line[1024];
    snprintf(line, sizeof line, "TIDEMARK=%s %.960s", verb, text);
    for (char* c = strchr(line, '\n'); c; c = strchr(c, '\n'))
        *c = ' ';
    if (unsetenv(line) != 0)
        tidemark_send_(verb, text);
    errno = saved;
}

static inline void tidemark_size(const char* group, unsigned long long bytes) {
    char verb[32];
    snprintf(verb, sizeof verb, "size %llu", bytes);
    tidemark_send_(verb, group);
}

/* How many requests or jobs this process has done so far. */
static inline void tidemark_count(const char* counter, unsigned long long total) {
    char verb[32];
    snprintf(verb, sizeof verb, "count %llu", total);
    tidemark_send_(verb, counter);
}

static inline void tidemark_mark(const char* text) {
    tidemark_send_("mark", text);
}

static inline void tidemark_begin(const char* span) {
    tidemark_send_edge_("begin", span);
}

static inline void tidemark_end(const char* span) {
    tidemark_send_edge_("end", span);
}

#endif
