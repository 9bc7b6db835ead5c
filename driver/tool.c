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

typedef struct {
    pid_t id; /* 0 unless it is running */
    int failure, status;
} Child;

static bool any_is_running(Child *children, int count)
{
    bool any = false;
    for (Child *child = children; child < children + count; child++) {
        if (child->id && waitpid(child->id, &child->status, WNOHANG) != 0)
            child->id = 0;
        any |= child->id != 0;
    }
    return any;
}

/* Gives the last interrupt that came meanwhile, or 0. */
static int wait_for(Child *children, int count, const sigset_t *awaited)
{
    int interrupt = 0;
    while (any_is_running(children, count)) {
        const int received = sigwaitinfo(awaited, NULL);
        if (received <= 0 || received == SIGCHLD)
            continue;
        interrupt = received;
        for (int i = 0; i < count; i++)
            if (children[i].id)
                kill(children[i].id, received);
    }
    return interrupt;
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

static Child launch(Arena *a, Words command, bool verbose)
{
    if (verbose)
        FOR_EACH (word, command)
            fprintf(stderr, "%s%c", word, word_at + 1 < command.count ? ' ' : '\n');
    LIST_PUSH(a, command, NULL);
    pid_t id;
    const int failure = start(command.items, &id);
    return (Child){.id = failure ? 0 : id, .failure = failure};
}

bool tool_run(Compiler *c, const Words *commands, int count, bool verbose)
{
    sigset_t awaited;
    const sigset_t before = hold_interrupts(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    signal(SIGCHLD, SIG_DFL); /* if our parent ignored it, there would be no status to wait for */

    Child *children = NEW_ARRAY(&c->arena, Child, count);
    for (int i = 0; i < count; i++)
        children[i] = launch(&c->arena, commands[i], verbose);
    const int interrupt = wait_for(children, count, &awaited);
    if (interrupt)
        raise(interrupt);
    sigprocmask(SIG_SETMASK, &before, NULL);

    bool done = !interrupt;
    for (int i = 0; done && i < count; i++)
        done = judge(c, commands[i].items[0], children[i].failure, children[i].status);
    return done;
}
