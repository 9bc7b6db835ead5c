#include "driver/tool.h"

#include "driver/complain.h"
#include "driver/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

const char *tool_locate(Arena *a, const char *name)
{
    char *found = arena_alloc(a, PATH_MAX, 1);
    if (strchr(name, '/'))
        return realpath(name, found) ? found : "";
    const char *path = getenv("PATH");
    for (char *rest = arena_format(a, "%s", path ? path : "/bin:/usr/bin"); rest;) {
        const char *folder = strsep(&rest, ":");
        const char *candidate = arena_format(a, "%s/%s", *folder ? folder : ".", name);
        if (access(candidate, X_OK) == 0 && realpath(candidate, found))
            return found;
    }
    return "";
}

/* Gives 0 or an errno. */
static int start(char **argv, pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);

    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &none);

    const int failure = posix_spawnp(child, argv[0], &files, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

/* Gives the child's wait status, and the last interrupt that came meanwhile or 0. */
static int wait_for(pid_t child, const sigset_t *awaited, int *interrupt)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        const int received = sigwaitinfo(awaited, NULL);
        if (received > 0 && received != SIGCHLD) {
            kill(child, received);
            *interrupt = received;
        }
    }
    return status;
}

static bool judge(Compiler *c, const char *name, int failure, int status)
{
    if (failure)
        return complain(c,
                        "cannot run the C compiler '%s': %s; install gcc or clang, name one in "
                        "CC, or use --target=interpreter with --run",
                        name, strerror(failure));
    if (WIFSIGNALED(status))
        return complain(c, "the C compiler '%s' was stopped: %s", name,
                        strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != 0)
        return complain(c,
                        "the C compiler '%s' failed; check CC, CFLAGS and --march. --verbose shows "
                        "its command line, and --emit-c keeps its input",
                        name);
    return true;
}

bool tool_run(Compiler *c, Words command, bool verbose)
{
    if (verbose)
        FOR_EACH (word, command)
            fprintf(stderr, "%s%c", word, word_at + 1 < command.count ? ' ' : '\n');
    LIST_PUSH(&c->arena, command, NULL);

    sigset_t awaited;
    const sigset_t before = hold_interrupts(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    signal(SIGCHLD, SIG_DFL); /* if our parent ignored it, there would be no status to wait for */

    pid_t child;
    int interrupt = 0;
    const int failure = start(command.items, &child);
    const int status = failure ? 0 : wait_for(child, &awaited, &interrupt);
    if (interrupt)
        raise(interrupt);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return !interrupt && judge(c, command.items[0], failure, status);
}
