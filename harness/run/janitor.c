#include "harness/run/janitor.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/plan/guests.h"
#include "harness/sys/membound.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/tree.h"

#define PATIENCE_NS (30 * NS_PER_S)
#define LONGEST_TMPDIR 40
#define PAUSE_NS (100 * NS_PER_MS)

static int remove_leftover(enum leftover kind, const char *path, struct error *err)
{
	if (kind == LEFTOVER_TREE)
		return tree_remove(path, NULL, err);
	return kind == LEFTOVER_CGROUP ? groups_remove(path, err) :
					 membound_leave_refuge(path, err);
}

static bool remove_all(const struct strv *leftovers)
{
	struct error ignored;
	bool done = true;

	for (size_t i = 0; i < leftovers->count; i++)
		if (remove_leftover((enum leftover)leftovers->items[i][0], leftovers->items[i] + 1,
				    &ignored))
			done = false;
	return done;
}

static _Noreturn void janitor_main(int fd)
{
	struct strv leftovers = { 0 };
	char message[PATH_MAX + 2];
	sigset_t all;
	ssize_t size;
	int64_t deadline;

	setsid();
	prctl(PR_SET_NAME, "contest-janitor");
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	fd_detach(&fd, 1);
	while ((size = recv(fd, message, sizeof(message), 0)) > 0)
		strv_take(&leftovers, must(strndup(message, (size_t)size)));

	/* The keepers are killing their work at this moment, and it may still be making files. */
	deadline = now_ns() + PATIENCE_NS;
	do
		sleep_ns(PAUSE_NS);
	while (!remove_all(&leftovers) && now_ns() < deadline);
	_exit(0);
}

int janitor_start(struct janitor *janitor, struct error *err)
{
	int ends[2] = { -1, -1 };

	janitor->pid = -1;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 &&
	    (janitor->pid = fork()) == 0)
		janitor_main(ends[1]);
	close_at(&ends[1]);
	janitor->fd = ends[0];
	return janitor->pid < 0 ? fail_errno(err, "cannot start a process") : 0;
}

void janitor_watch(const struct janitor *janitor, enum leftover kind, const char *path)
{
	AUTO_FREE char *message = path ? xprintf("%c%s", kind, path) : NULL;

	if (janitor && message)
		send(janitor->fd, message, strlen(message), MSG_NOSIGNAL);
}

char *janitor_make_directory(const struct janitor *janitor, const char *parent, struct error *err)
{
	char *path = xprintf("%s/" SCRATCH_PREFIX "XXXXXX", parent[1] ? parent : "");

	if (!mkdtemp(path)) {
		error_set_errno(err, "cannot make a directory in %s", parent);
		free(path);
		return NULL;
	}
	janitor_watch(janitor, LEFTOVER_TREE, path);
	return path;
}

/* Kbuild and the engines' options take few characters, and a socket's path must be short. */
static bool is_plain(const char *path)
{
	static const char plain[] =
		"/._-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

	return path && *path == '/' && !path[strspn(path, plain)] &&
	       strlen(path) <= LONGEST_TMPDIR && !guests_hide(path);
}

char *janitor_make_temporary(const struct janitor *janitor, struct error *err)
{
	const char *given = getenv("TMPDIR");
	const char *const parents[] = { is_plain(given) ? given : "/tmp", "/tmp", "/run",
					"/dev/shm" };
	char *path = NULL;

	for (size_t i = 0; i < COUNT_OF(parents) && !path; i++)
		path = janitor_make_directory(janitor, parents[i], err);
	return path;
}

void janitor_stop(struct janitor *janitor)
{
	if (janitor->pid > 0) {
		kill(janitor->pid, SIGKILL);
		waitpid(janitor->pid, NULL, 0);
	}
	janitor->pid = -1;
	close_at(&janitor->fd);
}
