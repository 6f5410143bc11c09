#include "harness/record/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/fs/walk.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define CREATE_FLAGS (O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC)

static const char *results_path;

/* The outermost directory of the path that does not exist, or else the path itself. */
static char *first_missing(const char *path)
{
	AUTO_FREE char *parent = path_parent(path);
	struct stat st;

	return lstat(parent, &st) && errno == ENOENT ? first_missing(parent) : xstrdup(path);
}

int output_check_creatable(const char *path, const char *what, struct error *err)
{
	AUTO_FREE char *missing = first_missing(path);
	AUTO_FREE char *directory = path_parent(missing);
	AUTO_FREE char *inside = xprintf("%s/.", directory);

	if (text_ends(path, "/"))
		return fail(err, "cannot write %s as %s, which names a directory", what, path);
	return access(inside, W_OK) ? fail_errno(err, "cannot write %s in %s", what, directory) : 0;
}

/* What root makes for a user of sudo is that user's, or their next run could not write there. */
static void chown_to_sudo_user(int fd, const char *name)
{
	const char *user = getenv("SUDO_UID");
	const char *group = getenv("SUDO_GID");
	uint64_t uid;
	uint64_t gid;

	if (geteuid() == 0 && user && group &&
	    parse_count(user, 0, UINT32_MAX - 1, &uid, IGNORED_ERROR) == 0 &&
	    parse_count(group, 0, UINT32_MAX - 1, &gid, IGNORED_ERROR) == 0 &&
	    fchownat(fd, name, (uid_t)uid, (gid_t)gid, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW))
		return; /* Not every filesystem has owners. */
}

/* A file with a second hard link keeps its owner, since it may be one of the system's. */
static int chown_entry(const struct walk_entry *entry, void *arg, struct error *err)
{
	(void)arg;
	(void)err;
	if (S_ISDIR(entry->st.st_mode) || (S_ISREG(entry->st.st_mode) && entry->st.st_nlink == 1) ||
	    S_ISLNK(entry->st.st_mode))
		chown_to_sudo_user(entry->dir_fd, entry->name);
	return 0;
}

void output_give_tree(const char *path)
{
	const struct walk walk = { .flags = WALK_ONE_MOUNT | WALK_TOLERANT, .leave = chown_entry };

	if (getenv("SUDO_UID"))
		walk_tree(path, &walk, IGNORED_ERROR);
	chown_to_sudo_user(AT_FDCWD, path);
}

static int make_directories(const char *path)
{
	AUTO_FREE char *parent = path_parent(path);

	if (!file_exists("%s", parent) && !text_is(parent, path))
		make_directories(parent);
	if (mkdir(path, 0777))
		return -1;
	chown_to_sudo_user(AT_FDCWD, path);
	return 0;
}

int output_create(const char *path)
{
	AUTO_FREE char *parent = path_parent(path);
	int fd;

	make_directories(parent);
	fd = open(path, CREATE_FLAGS, 0666);
	if (fd >= 0)
		chown_to_sudo_user(fd, "");
	return fd;
}

void output_set_results_path(const char *path)
{
	results_path = path;
}

char *output_path_beside(const char *path, const char *suffix)
{
	const size_t stem = strlen(path) - (text_ends(path, ".jsonl") ? strlen(".jsonl") : 0);

	return xprintf("%.*s%s", (int)stem, path, suffix);
}

size_t output_count_sample_folders(const char *suffix)
{
	AUTO_FREE char *parent = output_path_beside(results_path, suffix);
	AUTO_STRV struct strv names = { 0 };

	directory_names(parent, &names);
	return names.count;
}

/* A sample's number comes again with a retake, and with the next section of a plan. */
char *output_make_sample_folder(const char *suffix, int64_t number, struct error *err)
{
	AUTO_FREE char *parent = output_path_beside(results_path, suffix);
	char *folder = xprintf("%s/sample-%" PRId64, parent, number);

	for (uint32_t copy = 2; make_directories(folder); copy++) {
		if (errno != EEXIST) {
			error_set_errno(err, "cannot make %s", folder);
			free(folder);
			return NULL;
		}
		text_replace(&folder,
			     xprintf("%s/sample-%" PRId64 ".%" PRIu32, parent, number, copy));
	}
	return folder;
}
