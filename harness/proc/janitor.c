#include "harness/proc/janitor.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/guard/device.h"
#include "harness/sys/owner.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

#define FORGET '-'
#define DEVICE 'd'
#define DEVICE_UUID 'u'
#define PATIENCE_NS (30 * NS_PER_S)
#define PAUSE_NS (20 * NS_PER_MS)

/* Each watched item is a letter for its kind and a path. A later message replaces it. */
static void take_message(struct strv *watched, char *message)
{
	for (size_t i = 0; i < watched->count; i++) {
		if (!text_is(watched->items[i] + 1, message + 1))
			continue;
		text_replace(&watched->items[i], message);
		return;
	}
	strv_take(watched, message);
}

static bool remove_all(const struct strv *watched)
{
	AUTO_STRV struct strv stuck = { 0 };
	bool done = true;

	/* Work that still lives may be making files, or be stuck on their filesystem. */
	leftovers_name_orphans(&stuck);
	for (size_t i = 0; i < watched->count; i++) {
		const char kind = *watched->items[i];

		if (kind == FORGET)
			continue;
		if ((kind == LEFTOVER_TREE && stuck.count) ||
		    leftover_remove((enum leftover)kind, watched->items[i] + 1, IGNORED_ERROR))
			done = false;
		else if (kind == LEFTOVER_LOOP)
			*watched->items[i] = FORGET;
	}
	return done;
}

/* Settings go back first, since all else may have to wait. */
static void put_settings_back(const struct strv *watched)
{
	for (size_t i = 0; i < watched->count; i++)
		if (*watched->items[i] == LEFTOVER_SETTINGS)
			leftover_remove(LEFTOVER_SETTINGS, watched->items[i] + 1, IGNORED_ERROR);
}

static _Noreturn void janitor_main(int fd)
{
	struct strv watched = { 0 };
	char *device = NULL;
	char *uuid = NULL;
	bool changing = false;
	char message[2 * PATH_MAX];
	sigset_t all;
	ssize_t size;
	int64_t deadline;

	setsid();
	prctl(PR_SET_NAME, "contest-janitor");
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	fd_detach(&fd, 1);
	send(fd, "", 1, MSG_NOSIGNAL);
	while ((size = recv(fd, message, sizeof(message), 0)) > 0) {
		if (*message != DEVICE && *message != DEVICE_UUID) {
			take_message(&watched, must(strndup(message, (size_t)size)));
			continue;
		}
		changing = *message == DEVICE;
		text_replace(changing ? &device : &uuid,
			     must(strndup(message + 1, (size_t)size - 1)));
	}

	prctl(PR_SET_NAME, "contest-sweeper");
	put_settings_back(&watched);
	deadline = now_ns() + PATIENCE_NS;
	sleep_ns(PAUSE_NS);
	if (device && *device)
		device_release_abandoned(device, uuid, changing);
	while (!remove_all(&watched) && now_ns() < deadline)
		sleep_ns(PAUSE_NS);
	_exit(0);
}

int janitor_start(struct janitor *janitor, struct error *err)
{
	int ends[2] = { -1, -1 };
	char ready;

	janitor->pid = -1;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 &&
	    (janitor->pid = fork()) == 0)
		janitor_main(ends[1]);
	close_at(&ends[1]);
	janitor->fd = ends[0];
	/* Until the janitor is ready, a signal to our process group would end it too. */
	if (janitor->pid < 0 || recv(janitor->fd, &ready, 1, 0) != 1)
		return fail_errno(err, "cannot start a process");
	return 0;
}

static void send_message(const struct janitor *janitor, char kind, const char *path)
{
	AUTO_FREE char *message = path ? xprintf("%c%s", kind, path) : NULL;

	if (janitor && message)
		send(janitor->fd, message, strlen(message), MSG_NOSIGNAL);
}

void janitor_watch(const struct janitor *janitor, enum leftover kind, const char *path)
{
	send_message(janitor, (char)kind, path);
}

void janitor_forget(const struct janitor *janitor, const char *path)
{
	send_message(janitor, FORGET, path);
}

void janitor_change_device(const struct janitor *janitor, const char *path)
{
	send_message(janitor, DEVICE, path);
}

void janitor_watch_device(const struct janitor *janitor, const char *path)
{
	AUTO_FREE char *uuid = janitor && path ? device_uuid(path) : NULL;

	if (path)
		send_message(janitor, DEVICE_UUID, uuid ? uuid : "");
	else
		send_message(janitor, DEVICE, "");
}

void janitor_hand_over(struct janitor *janitor)
{
	janitor->pid = -1;
	close_at(&janitor->fd);
}

void janitor_stop(struct janitor *janitor)
{
	if (janitor->pid > 0) {
		kill(janitor->pid, SIGKILL);
		waitpid(janitor->pid, NULL, 0);
	}
	janitor_hand_over(janitor);
}

/* The janitor and the link know of the directory first, so a crash can never lose it. */
static char *make_scratch(const struct janitor *janitor, const char *parent, bool linked,
			  struct error *err)
{
	AUTO_FREE char *name = owner_new_name();
	AUTO_FREE char *path = xprintf("%s/.%s", parent[1] ? parent : "", name);

	janitor_watch(janitor, LEFTOVER_TREE, path);
	if (linked)
		leftovers_add_link(path, parent);
	if (mkdir(path, 0700) == 0)
		return xstrdup(path);
	error_set_errno(err, "cannot make a directory in %s", parent);
	janitor_forget(janitor, path);
	if (linked)
		leftovers_remove_link(path);
	return NULL;
}

char *scratch_make(const struct janitor *janitor, const char *parent, struct error *err)
{
	return make_scratch(janitor, parent, janitor, err);
}

char *scratch_make_temporary(const struct janitor *janitor, struct error *err)
{
	AUTO_STRV struct strv parents = { 0 };
	char *path = NULL;

	leftovers_temporary_directories(&parents);
	for (size_t i = 0; i < parents.count && !path; i++)
		path = make_scratch(janitor, parents.items[i], false, err);
	return path;
}
