#include "lib/fs/placement.h"

#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/fs/walk.h"
#include "lib/util/units.h"

#define BLOCK_BYTES (4 * KIB)
#define EXTENTS_AT_ONCE 256
#define LARGEST_NEW_FILE (256 * MIB)
#define WITHOUT_BLOCKS (FIEMAP_EXTENT_UNKNOWN | FIEMAP_EXTENT_DATA_INLINE | FIEMAP_EXTENT_DATA_TAIL)

struct tally {
	struct placement found;
	uint64_t end; /* on the device, of the last extent */
	bool in_file; /* that one is of the file at hand */
};

static void add_extent(struct tally *tally, uint64_t start, uint64_t bytes)
{
	const int64_t blocks = (int64_t)(round_up(bytes, BLOCK_BYTES) / BLOCK_BYTES);
	const bool follows = start == tally->end;

	tally->found.files += !tally->in_file;
	tally->found.extents += !tally->in_file || !follows;
	tally->found.blocks += blocks;
	tally->found.following_blocks += blocks - !follows;
	tally->end = start + bytes;
	tally->in_file = true;
}

static int map_extents(struct tally *tally, int fd)
{
	AUTO_FREE struct fiemap *map =
		xcalloc(1, sizeof(*map) + EXTENTS_AT_ONCE * sizeof(*map->fm_extents));

	for (uint64_t at = 0;;) {
		*map = (struct fiemap){ .fm_start = at,
					.fm_length = FIEMAP_MAX_OFFSET - at,
					.fm_extent_count = EXTENTS_AT_ONCE };
		if (ioctl(fd, FS_IOC_FIEMAP, map))
			return -1;
		for (uint32_t i = 0; i < map->fm_mapped_extents; i++) {
			const struct fiemap_extent *extent = &map->fm_extents[i];

			/* The length of a compressed extent on the device is not told. */
			if (extent->fe_flags & FIEMAP_EXTENT_ENCODED &&
			    !(extent->fe_flags & WITHOUT_BLOCKS))
				return -1;
			if (!(extent->fe_flags & WITHOUT_BLOCKS))
				add_extent(tally, extent->fe_physical, extent->fe_length);
			at = extent->fe_logical + extent->fe_length;
		}
		if (map->fm_mapped_extents < EXTENTS_AT_ONCE)
			return 0;
	}
}

/* A hole, or a tail that is packed with others, has the number 0. */
static int map_blocks(struct tally *tally, int fd, off_t size)
{
	int block_bytes;

	if (ioctl(fd, FIGETBSZ, &block_bytes) || block_bytes != BLOCK_BYTES)
		return -1;
	for (int index = 0; (off_t)index * block_bytes < size; index++) {
		int block = index;

		if (ioctl(fd, FIBMAP, &block))
			return -1;
		if (block)
			add_extent(tally, (uint64_t)block * BLOCK_BYTES, BLOCK_BYTES);
	}
	return 0;
}

static int map_file(struct tally *tally, int fd, off_t size)
{
	tally->in_file = false;
	if (map_extents(tally, fd) == 0)
		return 0;
	return tally->in_file ? -1 : map_blocks(tally, fd, size);
}

static int map_entry(const struct walk_entry *entry, void *tally, struct error *err)
{
	AUTO_CLOSE int fd = -1;

	if (!S_ISREG(entry->st.st_mode))
		return 0;
	fd = openat(entry->dir_fd, entry->name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 || map_file(tally, fd, entry->st.st_size))
		return fail_errno(err, "cannot map %s", entry->path);
	return 0;
}

/* No call lists the free space of every filesystem, so this asks for some of it. */
static void map_free_space(struct placement *placement, const char *spare)
{
	AUTO_CLOSE int fd = open(spare, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct tally tally = { 0 };
	struct statvfs st;
	off_t size;

	if (fd < 0 || unlink(spare) || fstatvfs(fd, &st))
		return;
	size = (off_t)min_u64((uint64_t)st.f_bavail / 2 * st.f_frsize, LARGEST_NEW_FILE);
	if (posix_fallocate(fd, 0, size) || fsync(fd) || map_file(&tally, fd, size) ||
	    !tally.found.extents)
		return;
	placement->free_bytes = size;
	placement->free_extents = tally.found.extents;
}

struct placement placement_of(const struct strv *trees, const char *spare)
{
	struct placement placement = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };
	struct tally tally = { .found = { .free_bytes = UNKNOWN, .free_extents = UNKNOWN } };
	const struct walk walk = { WALK_SORTED, map_entry, .arg = &tally };
	bool mapped = true;

	for (size_t i = 0; i < trees->count && mapped; i++)
		mapped = walk_tree(trees->items[i], &walk, IGNORED_ERROR) == 0;
	if (mapped && tally.found.files)
		placement = tally.found;
	map_free_space(&placement, spare);
	return placement;
}
