/* inotify needs no privilege and, unlike access times, works however a filesystem is mounted. */
#include "kernels/kernel/opened.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/fs/walk.h"
#include "lib/util/text.h"

#define POLL_MS 20

enum use {
	USE_OPENED = 1 << 0, /* of a directory: all its files count as opened */
	USE_MADE = 1 << 1, /* of a directory: something was created in it */
};

static int64_t uses_of(const struct map *opened, const char *path)
{
	return max_i64(map_get(opened, path, strlen(path)), 0);
}

static void add_use(struct map *opened, const char *path, enum use use)
{
	const int64_t known = uses_of(opened, path);

	if (!(known & use))
		map_put(opened, path, strlen(path), known | use);
}

static int list_directory(const struct walk_entry *entry, void *directories, struct error *err)
{
	(void)err;
	if (S_ISDIR(entry->st.st_mode))
		strv_addf(directories, "%s/%s", entry->root, entry->path);
	return 0;
}

/* Lists the directories by their watch descriptors, which count from 1. */
static int watch_tree(int fd, const char *root, struct strv *directories, struct error *err)
{
	const struct walk walk = { .flags = WALK_TYPES_ONLY,
				   .enter = list_directory,
				   .arg = directories };

	strv_add(directories, root);
	if (walk_tree(root, &walk, err))
		return -1;
	for (size_t i = 0; i < directories->count; i++) {
		const int watch = inotify_add_watch(fd, directories->items[i], IN_OPEN | IN_CREATE);

		if (watch < 0 && errno == ENOSPC)
			return fail(err,
				    "cannot watch %zu directories: fs.inotify.max_user_watches is "
				    "too low",
				    directories->count);
		if (watch < 0)
			return fail_errno(err, "cannot watch %s", directories->items[i]);
		if ((size_t)watch != i + 1)
			return fail(err, "inotify does not number its watches in order");
	}
	return 0;
}

static void note_event(struct map *opened, const char *directory, const struct inotify_event *event)
{
	AUTO_FREE char *path = xprintf("%s/%s", directory, event->name);

	if (event->mask & IN_CREATE)
		add_use(opened, directory, USE_MADE);
	if (!(event->mask & IN_ISDIR))
		add_use(opened, path, event->mask & IN_CREATE ? USE_MADE : USE_OPENED);
	/* For the wrappers in generated/asm, Kbuild asks only which headers lie beside these. */
	if (text_ends(path, "/asm/Kbuild") || text_ends(path, "/asm-generic/Kbuild"))
		add_use(opened, directory, USE_OPENED);
}

static int read_events(struct map *opened, int fd, const struct strv *directories,
		       struct error *err)
{
	_Alignas(struct inotify_event) char buffer[64 * 1024];
	ssize_t got;

	while ((got = read(fd, buffer, sizeof(buffer))) > 0) {
		for (size_t at = 0; at < (size_t)got;) {
			const struct inotify_event *event = (const void *)(buffer + at);

			if (event->mask & IN_Q_OVERFLOW)
				return fail(err, "files were opened faster than they could be "
						 "noted: fs.inotify.max_queued_events is too low");
			if (event->len)
				note_event(opened, directories->items[event->wd - 1], event);
			at += sizeof(*event) + event->len;
		}
	}
	return errno == EAGAIN ? 0 : fail_errno(err, "cannot read from inotify");
}

static bool has_ended(pid_t pid)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

int opened_by(struct map *opened, const char *root, const struct invocation *call,
	      struct error *err)
{
	AUTO_CLOSE int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	AUTO_STRV struct strv directories = { 0 };
	bool ended;
	pid_t pid;

	if (fd < 0)
		return fail_errno(err, "cannot use inotify");
	if (watch_tree(fd, root, &directories, err))
		return -1;
	pid = program_start(call, -1);
	do {
		struct pollfd events = { .fd = fd, .events = POLLIN };

		poll(&events, 1, POLL_MS);
		ended = pid < 0 || has_ended(pid);
		if (read_events(opened, fd, &directories, err))
			return -1;
	} while (!ended);
	return program_finish(call, pid, err);
}

struct cut {
	const struct map *opened;
	const char *root; /* as it was named while it was watched */
};

static int cut_file(const struct walk_entry *entry, void *arg, struct error *err)
{
	const struct cut *cut = arg;
	AUTO_FREE char *path = xprintf("%s/%s", cut->root, entry->path);
	AUTO_FREE char *parent = path_parent(path);
	const int64_t uses = uses_of(cut->opened, path);
	const bool made = uses & USE_MADE;
	const bool opened = (uses | uses_of(cut->opened, parent)) & USE_OPENED;

	if (S_ISDIR(entry->st.st_mode)) {
		if (made || unlinkat(entry->dir_fd, entry->name, AT_REMOVEDIR) == 0 ||
		    errno == ENOTEMPTY || errno == EEXIST)
			return 0;
	} else if (S_ISLNK(entry->st.st_mode) || (opened && !made) ||
		   unlinkat(entry->dir_fd, entry->name, 0) == 0) {
		return 0;
	}
	return fail_errno(err, "cannot remove %s", path);
}

static int cut_link(const struct walk_entry *entry, void *arg, struct error *err)
{
	struct stat st;

	if (!S_ISLNK(entry->st.st_mode))
		return cut_file(entry, arg, err);
	if (fstatat(entry->dir_fd, entry->name, &st, 0) && unlinkat(entry->dir_fd, entry->name, 0))
		return fail_errno(err, "cannot remove %s", entry->path);
	return 0;
}

int opened_move(const struct map *opened, const char *from, const char *to, struct error *err)
{
	struct cut cut = { opened, from };
	const struct walk files = { .flags = WALK_TYPES_ONLY, .leave = cut_file, .arg = &cut };
	const struct walk links = {
		.flags = WALK_TYPES_ONLY | WALK_SORTED,
		.leave = cut_link,
		.arg = &cut,
	};

	if (rename(from, to))
		return fail_errno(err, "cannot rename %s", from);
	return walk_tree(to, &files, err) ? -1 : walk_tree(to, &links, err);
}
