#include "lib/fs/pagecache.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/fs/walk.h"

#define DROP_CACHES "/proc/sys/vm/drop_caches"
#define ZFS_SUPER_MAGIC 0x2fc12fc1

int pagecache_sync(const char *path, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 || syncfs(fd) ? fail_errno(err, "cannot sync %s", path) : 0;
}

static int evict_entry(const struct walk_entry *entry, void *arg, struct error *err)
{
	AUTO_CLOSE int fd = -1;

	(void)arg;
	(void)err;
	if (S_ISREG(entry->st.st_mode))
		fd = openat(entry->dir_fd, entry->name,
			    O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0)
		posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	return 0;
}

int pagecache_evict(const char *root, struct error *err)
{
	const struct walk walk = {
		.flags = WALK_ONE_MOUNT | WALK_TOLERANT | WALK_TYPES_ONLY,
		.enter = evict_entry,
	};

	return walk_tree(root, &walk, err);
}

bool pagecache_can_drop_all(void)
{
	return access(DROP_CACHES, W_OK) == 0;
}

int pagecache_drop_all(struct error *err)
{
	sync();
	return file_poke(DROP_CACHES, "3", err);
}

int pagecache_drop_clean(struct error *err)
{
	return file_poke(DROP_CACHES, "1", err);
}

static bool lies_on(const char *path, uint32_t magic)
{
	struct statfs st;

	return statfs(path, &st) == 0 && (uint32_t)st.f_type == magic;
}

bool pagecache_holds_files(const char *path)
{
	return !lies_on(path, ZFS_SUPER_MAGIC);
}

/* On overlayfs, sync_file_range() works on the overlay's own inode, which has no pages. */
bool pagecache_syncs_ranges(const char *path)
{
	return pagecache_holds_files(path) && !lies_on(path, OVERLAYFS_SUPER_MAGIC);
}

static int add_resident(const struct walk_entry *entry, void *bytes, struct error *err)
{
	const size_t size = S_ISREG(entry->st.st_mode) ? (size_t)entry->st.st_size : 0;
	const size_t page = (size_t)getpagesize();
	AUTO_CLOSE int fd = size ? openat(entry->dir_fd, entry->name, O_RDONLY | O_CLOEXEC) : -1;
	AUTO_FREE unsigned char *flags = xcalloc(size / page + 1, 1);
	void *mapped = mmap(NULL, size, PROT_NONE, MAP_SHARED, fd, 0);

	(void)err;
	if (mapped == MAP_FAILED)
		return 0;
	mincore(mapped, size, flags);
	munmap(mapped, size);
	for (size_t i = 0; i <= size / page; i++)
		*(uint64_t *)bytes += (flags[i] & 1U) * page;
	return 0;
}

uint64_t pagecache_resident_bytes(const char *root)
{
	uint64_t bytes = 0;

	walk_tree(root, &(struct walk){ .enter = add_resident, .arg = &bytes }, IGNORED_ERROR);
	return bytes;
}
