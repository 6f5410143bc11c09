#include "lib/fs/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/util/text.h"

struct walker {
	const struct walk *walk;
	const char *root;
	dev_t device;
	char path[PATH_MAX];
};

static int walk_directory(struct walker *walker, int fd, struct error *err);

static bool has_flag(const struct walker *walker, enum walk_flag flag)
{
	return walker->walk->flags & flag;
}

static int unreadable(const struct walker *walker, struct error *err)
{
	if (has_flag(walker, WALK_TOLERANT) && (errno == ENOENT || errno == EACCES))
		return 0;
	return fail_errno(err, "cannot read %s/%s", walker->root, walker->path);
}

static bool is_other_mount(const struct walker *walker, const struct walk_entry *entry)
{
	struct statx details;

	if (entry->st.st_dev != walker->device)
		return true;
	/* A bind mount of the same filesystem has the same device number. */
	return statx(entry->dir_fd, entry->name, AT_SYMLINK_NOFOLLOW, 0, &details) == 0 &&
	       (details.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

static bool is_skipped(const struct walker *walker, const char *name)
{
	if (text_is(name, ".") || text_is(name, ".."))
		return true;
	return has_flag(walker, WALK_SOURCE) &&
	       (text_is(name, ".git") || text_starts(name, SCRATCH_PREFIX));
}

static int visit(struct walker *walker, int dir_fd, const struct dirent *found, struct error *err)
{
	const struct walk *walk = walker->walk;
	struct walk_entry entry = {
		.dir_fd = dir_fd, .name = found->d_name, .root = walker->root, .path = walker->path
	};
	int entered;

	if (has_flag(walker, WALK_TYPES_ONLY) && found->d_type != DT_UNKNOWN &&
	    found->d_type != DT_DIR)
		entry.st.st_mode = (mode_t)DTTOIF(found->d_type);
	else if (fstatat(dir_fd, entry.name, &entry.st, AT_SYMLINK_NOFOLLOW))
		return unreadable(walker, err);

	if (S_ISDIR(entry.st.st_mode) && has_flag(walker, WALK_ONE_MOUNT) &&
	    is_other_mount(walker, &entry))
		return 0;
	entered = walk->enter ? walk->enter(&entry, walk->arg, err) : 0;
	if (entered)
		return entered == WALK_PASS_OVER ? 0 : -1;
	if (S_ISDIR(entry.st.st_mode)) {
		const int fd =
			openat(dir_fd, entry.name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

		if (fd < 0)
			return unreadable(walker, err);
		if (walk_directory(walker, fd, err))
			return -1;
	}
	return walk->leave ? walk->leave(&entry, walk->arg, err) : 0;
}

/* Puts `name` after the first `length` bytes of the path, if it fits. */
static bool extend_path(struct walker *walker, size_t length, const char *name)
{
	const size_t size = strlen(name) + 1;

	if (length + 1 + size > sizeof(walker->path))
		return false;
	if (length)
		walker->path[length++] = '/';
	memcpy(walker->path + length, name, size);
	return true;
}

static int step_to(struct walker *walker, int dir_fd, const struct dirent *found, struct error *err)
{
	const size_t length = strlen(walker->path);
	int result;

	if (is_skipped(walker, found->d_name))
		return 0;
	if (!extend_path(walker, length, found->d_name))
		return fail(err, "%s holds a path longer than %d bytes", walker->root, PATH_MAX);
	result = visit(walker, dir_fd, found, err);
	walker->path[length] = '\0';
	return result;
}

static int walk_sorted(struct walker *walker, int fd, struct error *err)
{
	struct dirent **found = NULL;
	const int count = scandirat(fd, ".", &found, NULL, versionsort);
	int result = count < 0 ? unreadable(walker, err) : 0;

	for (int i = 0; i < count; i++) {
		result = result ? result : step_to(walker, fd, found[i], err);
		free(found[i]);
	}
	free(found);
	close(fd);
	return result;
}

static int walk_unsorted(struct walker *walker, int fd, struct error *err)
{
	DIR *dir = must(fdopendir(fd));
	int result = 0;

	while (result == 0) {
		const struct dirent *found;

		errno = 0;
		found = readdir(dir);
		if (!found) {
			result = errno ? unreadable(walker, err) : 0;
			break;
		}
		result = step_to(walker, fd, found, err);
	}
	closedir(dir);
	return result;
}

/* Closes `fd`. */
static int walk_directory(struct walker *walker, int fd, struct error *err)
{
	return (has_flag(walker, WALK_SORTED) ? walk_sorted : walk_unsorted)(walker, fd, err);
}

int walk_tree(const char *root, const struct walk *walk, struct error *err)
{
	struct walker walker = { .walk = walk, .root = root };
	int fd = open(root, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat st;

	if (fd < 0 || fstat(fd, &st)) {
		close_at(&fd);
		return fail_errno(err, "cannot read %s", root);
	}
	walker.device = st.st_dev;
	return walk_directory(&walker, fd, err);
}
