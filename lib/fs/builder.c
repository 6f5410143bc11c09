#include "lib/fs/builder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/text.h"

#define DIRECTORY_FLAGS (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

int builder_open(struct builder *builder, const char *root, struct error *err)
{
	*builder = NO_BUILDER;
	if (directory_make(root, err))
		return -1;
	builder->root_fd = open(root, DIRECTORY_FLAGS);
	return builder->root_fd < 0 ? fail_errno(err, "cannot open %s", root) : 0;
}

void builder_close(struct builder *builder)
{
	close_at(&builder->root_fd);
	close_at(&builder->dir_fd);
}

/* Goes down from dir_fd, or from the root if that is closed. */
static int step_into(struct builder *builder, const char *name, bool likely_new)
{
	const int from = builder->dir_fd >= 0 ? builder->dir_fd : builder->root_fd;
	int fd;

	/* An early mkdir spares a search for the name. The calls below meet any failure again. */
	if (likely_new)
		mkdirat(from, name, 0755);
	fd = openat(from, name, DIRECTORY_FLAGS);
	if (fd < 0 && errno == ENOENT && mkdirat(from, name, 0755) == 0)
		fd = openat(from, name, DIRECTORY_FLAGS);
	close_at(&builder->dir_fd);
	builder->dir_fd = fd;
	return fd < 0 ? -1 : 0;
}

/* Points dir_fd at the directory that the first `length` bytes of `path` name. */
static int enter(struct builder *builder, const char *path, size_t length, bool likely_new,
		 struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	if (length >= sizeof(builder->dir))
		return fail(err, "the path %.60s... is too long", path);
	if (builder->dir_fd >= 0 && strncmp(builder->dir, path, length) == 0 &&
	    !builder->dir[length])
		return 0;

	close_at(&builder->dir_fd);
	snprintf(builder->dir, length + 1, "%s", path);
	strv_split(&names, builder->dir, "/");
	if (strv_has(&names, ".."))
		return fail(err, "the path %s leads out of its tree", path);
	if (!names.count)
		strv_add(&names, ".");
	for (size_t i = 0; i < names.count; i++)
		if (step_into(builder, names.items[i], likely_new && i + 1 == names.count))
			return fail_errno(err, "cannot make %s", path);
	return 0;
}

/* Enters the directory that holds `path`, and returns the last component, or NULL. */
static const char *enter_parent(struct builder *builder, const char *path, struct error *err)
{
	const char *slash = strrchr(path, '/');

	if (enter(builder, path, slash ? (size_t)(slash - path) : 0, false, err))
		return NULL;
	return slash ? slash + 1 : path;
}

static bool removed_existing(const struct builder *builder, const char *name)
{
	return errno == EEXIST && unlinkat(builder->dir_fd, name, 0) == 0;
}

/* The length of the path without the slashes at its end. */
static size_t path_length(const char *path)
{
	size_t length = strlen(path);

	while (length > 0 && path[length - 1] == '/')
		length--;
	return length;
}

int builder_directory(struct builder *builder, const char *path, struct error *err)
{
	return enter(builder, path, path_length(path), true, err);
}

int builder_file(struct builder *builder, const char *path, mode_t mode, struct error *err)
{
	const char *name = enter_parent(builder, path, err);
	int fd;

	if (!name)
		return -1;
	do
		fd = openat(builder->dir_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			    (mode & 0777) | 0600);
	while (fd < 0 && removed_existing(builder, name));
	return fd < 0 ? fail_errno(err, "cannot create %s", path) : fd;
}

int builder_symlink(struct builder *builder, const char *path, const char *to, struct error *err)
{
	const char *name = enter_parent(builder, path, err);

	if (!name)
		return -1;
	while (symlinkat(to, builder->dir_fd, name))
		if (!removed_existing(builder, name))
			return fail_errno(err, "cannot create the link %s", path);
	return 0;
}

int builder_hardlink(struct builder *builder, const char *path, const char *to, struct error *err)
{
	const char *old_name = enter_parent(builder, to, err);
	AUTO_CLOSE int old_dir = old_name ? fcntl(builder->dir_fd, F_DUPFD_CLOEXEC, 0) : -1;
	const char *name = old_name ? enter_parent(builder, path, err) : NULL;

	if (!name)
		return -1;
	/* tar stores a file that was named twice as a link to itself. */
	if (text_is(path, to))
		return 0;
	while (linkat(old_dir, old_name, builder->dir_fd, name, 0))
		if (!removed_existing(builder, name))
			return fail_errno(err, "cannot link %s to %s", path, to);
	return 0;
}

static int date(const struct builder *builder, const char *name, const char *path,
		struct timespec time, struct error *err)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, time };

	if (utimensat(builder->dir_fd, name, times, AT_SYMLINK_NOFOLLOW))
		return fail_errno(err, "cannot set the time of %s", path);
	return 0;
}

int builder_date_directory(struct builder *builder, const char *path, struct timespec time,
			   struct error *err)
{
	if (enter(builder, path, path_length(path), false, err))
		return -1;
	return date(builder, ".", path, time, err);
}

int builder_date_symlink(struct builder *builder, const char *path, struct timespec time,
			 struct error *err)
{
	const char *name = enter_parent(builder, path, err);

	return name ? date(builder, name, path, time, err) : -1;
}
