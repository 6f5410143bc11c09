#include "harness/guard/device.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/blkpg.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/guard/contents.h"
#include "harness/guard/in_use.h"
#include "harness/sys/blockdev.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

/* udev opens and locks a device for a moment after each change to it. */
#define UDEV_PATIENCE_NS NS_PER_S
/* A dead run's device is erased only this soon: later, someone may be using even our filesystem. */
#define ABANDONED_PATIENCE_NS (2 * NS_PER_S)

/* Writes by a guest, or by another route, have gone past what this kernel has cached. */
static void forget_cache(int fd)
{
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

/* O_EXCL fails if the device or a partition of it is mounted, in whatever namespace, or held. */
static int open_unused(const char *path, int mode, char **directory, struct error *err)
{
	struct stat st;
	int fd;

	if (stat(path, &st))
		return fail(err, "%s", strerror(errno));
	if (!S_ISBLK(st.st_mode))
		return fail(err, "it is not a block device");
	*directory = blockdev_directory(st.st_rdev);
	if (!*directory)
		return fail(err, "/sys does not list it, so it cannot be checked");
	if (in_use_refuse(*directory, err))
		return -1;
	fd = open(path, mode | O_EXCL | O_CLOEXEC);
	if (fd < 0 && errno == EBUSY)
		return fail(err, "it is mounted or in use, or one of its partitions is");
	if (fd < 0)
		return fail(err, "%s", strerror(errno));
	forget_cache(fd);
	return fd;
}

static int refuse_contents(int fd, const char *directory, struct error *err)
{
	AUTO_STRV struct strv partitions = { 0 };

	if (signatures_refuse(fd, err))
		return -1;
	blockdev_partitions(directory, &partitions);
	return partitions.count ? fail(err, "it holds partitions") : mark_refuse_data(fd, err);
}

static int examine(const char *path, bool wipe, uint64_t *size_bytes, struct error *err)
{
	AUTO_FREE char *directory = NULL;
	AUTO_CLOSE int fd = open_unused(path, O_RDONLY, &directory, err);
	int read_only = 0;

	if (fd < 0)
		return -1;
	if (ioctl(fd, BLKGETSIZE64, size_bytes) || ioctl(fd, BLKROGET, &read_only))
		return fail_errno(err, "cannot ask for its size");
	if (read_only || !*size_bytes)
		return fail(err, "it is %s", read_only ? "read-only" : "of size zero");
	if (access(path, W_OK))
		return fail_errno(err, "it cannot be written");
	if (in_use_refuse_uuids(fd, directory, err))
		return -1;
	if (!wipe && refuse_contents(fd, directory, err))
		return fail_adding(err, "; give --wipe to destroy all that is on it");
	return 0;
}

static int lock(const char *path, struct error *err)
{
	const int64_t deadline = now_ns() + UDEV_PATIENCE_NS;
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return fail(err, "%s", strerror(errno));
	while (flock(fd, LOCK_EX | LOCK_NB)) {
		if (now_ns() > deadline) {
			close_at(&fd);
			return fail(err,
				    "another run of contest, or another program, has locked it");
		}
		sleep_ns(20 * NS_PER_MS);
	}
	return fd;
}

static int examine_locked(const char *path, bool wipe, uint64_t *size_bytes, struct error *err)
{
	struct stat st;
	int fd = -1;

	/* Opening anything but a block device could block, or have effects. */
	if (stat(path, &st) == 0 && !S_ISBLK(st.st_mode))
		error_set(err, "it is not a block device");
	else if ((fd = lock(path, err)) >= 0 && examine(path, wipe, size_bytes, err))
		close_at(&fd);
	return fd < 0 ? fail_within(err, "refusing %s", path) : fd;
}

int device_check(const char *path, bool wipe, uint64_t *size_bytes, struct error *err)
{
	AUTO_CLOSE int fd = examine_locked(path, wipe, size_bytes, err);

	return fd < 0 ? -1 : 0;
}

int device_claim(const char *path, bool wipe, struct error *err)
{
	uint64_t size_bytes;

	return examine_locked(path, wipe, &size_bytes, err);
}

static int forget_partitions(int fd, const char *directory, struct error *err)
{
	AUTO_STRV struct strv partitions = { 0 };

	blockdev_partitions(directory, &partitions);
	for (size_t i = 0; i < partitions.count; i++) {
		struct blkpg_partition partition = {
			.pno = (int)file_number("%s/partition", partitions.items[i]),
		};
		struct blkpg_ioctl_arg request = {
			.op = BLKPG_DEL_PARTITION,
			.datalen = sizeof(partition),
			.data = &partition,
		};

		if (ioctl(fd, BLKPG, &request))
			return fail_errno(err, "its partition %d cannot be removed", partition.pno);
	}
	return 0;
}

bool device_is_zoned(const char *path)
{
	AUTO_FREE char *queue = blockdev_queue(blockdev_of_node(path));
	AUTO_FREE char *model = queue ? file_text("%s/zoned", queue) : NULL;

	return model && text_is(model, "host-managed");
}

char *device_uuid(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return NULL;
	forget_cache(fd);
	return signatures_uuid(fd);
}

static int erase(int fd, const char *directory, struct error *err)
{
	if (forget_partitions(fd, directory, err) || signatures_erase(fd, err))
		return -1;
	return fsync(fd) ? fail(err, "%s", strerror(errno)) : 0;
}

/* Returns the descriptor, which still holds the device exclusively. */
static int open_erased(const char *path, struct error *err)
{
	AUTO_FREE char *directory = NULL;
	int fd = open_unused(path, O_RDWR, &directory, err);

	if (fd >= 0 && erase(fd, directory, err))
		close_at(&fd);
	return fd < 0 ? fail_within(err, "cannot erase %s", path) : fd;
}

int device_erase(const char *path, struct error *err)
{
	AUTO_CLOSE int fd = open_erased(path, err);

	return fd < 0 ? -1 : 0;
}

int device_release(const char *path, struct error *err)
{
	AUTO_CLOSE int fd = open_erased(path, err);
	struct error why;

	/* The results are whole without a mark, and a zoned device may take none. */
	if (fd >= 0 && mark_write(fd, &why))
		notice("the next run on %s needs --wipe: %s", path, why.text);
	return fd < 0 ? -1 : 0;
}

static bool is_abandoned(int fd, const char *uuid, bool changing)
{
	AUTO_FREE char *found = signatures_uuid(fd);

	if (found)
		return uuid && text_is(found, uuid);
	return changing && signatures_refuse(fd, IGNORED_ERROR) == 0;
}

void device_release_abandoned(const char *path, const char *uuid, bool changing)
{
	const int64_t deadline_ns = now_ns() + ABANDONED_PATIENCE_NS;
	AUTO_CLOSE int locked = lock(path, IGNORED_ERROR);

	while (locked >= 0 && now_ns() < deadline_ns) {
		AUTO_FREE char *directory = NULL;
		AUTO_CLOSE int fd = open_unused(path, O_RDWR, &directory, IGNORED_ERROR);

		if (fd >= 0) {
			if (is_abandoned(fd, uuid, changing) &&
			    erase(fd, directory, IGNORED_ERROR) == 0)
				mark_write(fd, IGNORED_ERROR);
			return;
		}
		sleep_ns(20 * NS_PER_MS);
	}
}
