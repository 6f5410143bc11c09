#include "lib/fs/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "lib/fs/builder.h"
#include "lib/fs/stream.h"
#include "lib/util/random.h"

/* A removal descends this far, since so many of the longest names still fit a path. */
#define DEEPEST_REMOVAL 14
#define BLOCK_BYTES 4096
#define METADATA_BYTES 1024

uint64_t entry_disk_bytes(uint64_t size)
{
	return round_up(size ? size : 1, BLOCK_BYTES) + METADATA_BYTES;
}

void tree_size_add(struct tree_size *tree_size, uint64_t size)
{
	tree_size->entries++;
	tree_size->bytes += size;
	tree_size->disk_bytes += entry_disk_bytes(size);
}

uint64_t tree_size_units(const struct tree_size *tree_size)
{
	return tree_size->bytes + tree_size->entries * ENTRY_UNITS;
}

uint64_t tree_size_tar_bytes(const struct tree_size *tree_size)
{
	return tree_size->bytes + (tree_size->entries + 16) * 1024;
}

bool tree_holds(mode_t mode)
{
	return S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode);
}

static int count_entry(const struct walk_entry *entry, void *arg, struct error *err)
{
	const mode_t mode = entry->st.st_mode;

	(void)err;
	if (tree_holds(mode))
		tree_size_add(arg, S_ISREG(mode) ? (uint64_t)entry->st.st_size : 0);
	return 0;
}

int tree_size_of(const char *root, struct tree_size *tree_size, struct error *err)
{
	const struct walk walk = { .flags = WALK_SOURCE, .enter = count_entry, .arg = tree_size };

	*tree_size = (struct tree_size){ 0 };
	return walk_tree(root, &walk, err);
}

char *tree_read_link(const struct walk_entry *entry, struct error *err)
{
	char to[PATH_MAX];
	const ssize_t length = readlinkat(entry->dir_fd, entry->name, to, sizeof(to) - 1);

	if (length < 0) {
		error_set_errno(err, "cannot read the link %s", entry->path);
		return NULL;
	}
	to[length] = '\0';
	return xstrdup(to);
}

struct copy {
	struct builder *builder;
	char *buffer;
	tree_filter *omits;
};

static int copy_file(const struct copy *copy, const struct walk_entry *entry, struct error *err)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, entry->st.st_mtim };
	const int from_fd = openat(entry->dir_fd, entry->name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	AUTO_STREAM struct stream from = stream_adopt(from_fd, entry->path, false, &plain_io);
	AUTO_STREAM struct stream to = stream_adopt(-1, entry->path, true, &plain_io);

	if (from.fd < 0)
		return fail_errno(err, "cannot read %s", entry->path);
	to.fd = builder_file(copy->builder, entry->path, entry->st.st_mode, err);
	if (to.fd < 0 || stream_copy(&from, &to, copy->buffer, err))
		return -1;
	if (futimens(to.fd, times))
		return fail_errno(err, "cannot set the time of %s", entry->path);
	return stream_close(&to, err);
}

static int copy_entry(const struct walk_entry *entry, void *arg, struct error *err)
{
	const struct copy *copy = arg;
	AUTO_FREE char *link = NULL;

	if (copy->omits && copy->omits(entry->path))
		return WALK_PASS_OVER;
	if (S_ISDIR(entry->st.st_mode))
		return builder_directory(copy->builder, entry->path, err);
	if (S_ISREG(entry->st.st_mode))
		return copy_file(copy, entry, err);
	if (!S_ISLNK(entry->st.st_mode))
		return 0;
	link = tree_read_link(entry, err);
	return link ? builder_symlink(copy->builder, entry->path, link, err) : -1;
}

static int copy_tree(const char *from, const char *to, uint32_t flags, tree_filter *omits,
		     struct error *err)
{
	AUTO_BUILDER struct builder builder = NO_BUILDER;
	AUTO_FREE char *buffer = stream_buffer_new();
	struct copy copy = { .builder = &builder, .buffer = buffer, .omits = omits };
	const struct walk walk = { .flags = flags, .enter = copy_entry, .arg = &copy };

	if (builder_open(&builder, to, err) || walk_tree(from, &walk, err))
		return fail_within(err, "copying %s", from);
	return 0;
}

int tree_copy(const char *from, const char *to, struct error *err)
{
	return copy_tree(from, to, WALK_SOURCE, NULL, err);
}

int tree_copy_sorted(const char *from, const char *to, tree_filter *omits, struct error *err)
{
	return copy_tree(from, to, WALK_SOURCE | WALK_SORTED, omits, err);
}

struct removal {
	struct load_progress *progress;
	uint64_t moved_up;
};

static size_t depth_of(const char *path)
{
	size_t depth = 1;

	while ((path = strchr(path + 1, '/')))
		depth++;
	return depth;
}

/* A directory that lies too deep for descriptors or for a path is moved to the top. */
static int move_to_top(struct removal *removal, const struct walk_entry *entry, struct error *err)
{
	AUTO_FREE char *top = xprintf("%s/%016" PRIx64, entry->root, seed_unpredictable());

	if (renameat(entry->dir_fd, entry->name, AT_FDCWD, top))
		return fail_errno(err, "%s", entry->path);
	removal->moved_up++;
	return WALK_PASS_OVER;
}

static int make_removable(const struct walk_entry *entry, void *arg, struct error *err)
{
	if (!S_ISDIR(entry->st.st_mode))
		return 0;
	if ((entry->st.st_mode & S_IRWXU) != S_IRWXU)
		(void)!fchmodat(entry->dir_fd, entry->name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
	return depth_of(entry->path) > DEEPEST_REMOVAL ? move_to_top(arg, entry, err) : 0;
}

static int remove_entry(const struct walk_entry *entry, void *arg, struct error *err)
{
	const struct removal *removal = arg;

	if (unlinkat(entry->dir_fd, entry->name, S_ISDIR(entry->st.st_mode) ? AT_REMOVEDIR : 0))
		return errno == ENOTEMPTY ?
			       fail(err, "something is mounted in %s, or still writes there",
				    entry->path) :
			       fail_errno(err, "%s", entry->path);
	load_progress_advance(removal->progress, ENTRY_UNITS);
	return 0;
}

int tree_remove(const char *root, struct load_progress *progress, struct error *err)
{
	struct removal removal = { .progress = progress };
	const struct walk walk = {
		.flags = WALK_ONE_MOUNT | WALK_TYPES_ONLY,
		.enter = make_removable,
		.leave = remove_entry,
		.arg = &removal,
	};
	struct stat st;

	/* This also turns down a root that is a mount point (EBUSY) or a link (ENOTDIR). */
	if (rmdir(root) == 0 || errno == ENOENT)
		return 0;
	if (errno != ENOTEMPTY && errno != EEXIST)
		return fail_errno(err, "cannot remove %s", root);
	if (lstat(root, &st) == 0 && (st.st_mode & S_IRWXU) != S_IRWXU)
		(void)!fchmodat(AT_FDCWD, root, S_IRWXU, AT_SYMLINK_NOFOLLOW);
	do {
		removal.moved_up = 0;
		if (walk_tree(root, &walk, err))
			return fail_within(err, "cannot remove %s", root);
	} while (removal.moved_up);
	return rmdir(root) ? fail_errno(err, "cannot remove %s", root) : 0;
}

static int mark_read(const struct walk_entry *entry, void *arg, struct error *err)
{
	/* This sets the change time to now, and some filesystems keep whole seconds. */
	const struct timespec times[] = { { .tv_sec = time(NULL) + 2 }, { .tv_nsec = UTIME_OMIT } };

	(void)arg;
	if (utimensat(entry->dir_fd, entry->name, times, AT_SYMLINK_NOFOLLOW) &&
	    errno != EOPNOTSUPP && errno != EPERM)
		return fail_errno(err, "cannot set the times of %s", entry->path);
	return 0;
}

int tree_mark_read(const char *root, struct error *err)
{
	const struct walk walk = { .flags = WALK_ONE_MOUNT | WALK_TYPES_ONLY, .leave = mark_read };

	return walk_tree(root, &walk, err);
}
