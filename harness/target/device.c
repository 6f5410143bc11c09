#include "harness/target/device.h"

#include <blkid/blkid.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/blkpg.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/sys/blockdev.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/text.h"

#define AUTO_PROBE __attribute__((cleanup(probe_free)))
/* udev opens and locks a device for a moment after each change to it. */
#define UDEV_PATIENCE_NS NS_PER_S
/* Later on, someone may have mounted even our own filesystem and put it to use. */
#define ABANDONED_PATIENCE_NS (2 * NS_PER_S)
#define MOST_SIGNATURES 64

static void probe_free(blkid_probe *probe)
{
	blkid_free_probe(*probe);
}

static blkid_probe probe_new(int fd)
{
	blkid_probe probe = must(blkid_new_probe());

	if (blkid_probe_set_device(probe, fd, 0, 0)) {
		blkid_free_probe(probe);
		return NULL;
	}
	blkid_probe_enable_superblocks(probe, 1);
	blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_TYPE | BLKID_SUBLKS_MAGIC |
							 BLKID_SUBLKS_BADCSUM);
	blkid_probe_enable_partitions(probe, 1);
	blkid_probe_set_partitions_flags(probe, BLKID_PARTS_MAGIC | BLKID_PARTS_FORCE_GPT);
	return probe;
}

/* Adds the /sys directories of the partitions that the kernel knows. */
static void list_partitions(const char *directory, struct strv *partitions)
{
	AUTO_STRV struct strv names = { 0 };

	directory_names(directory, &names);
	for (size_t i = 0; i < names.count; i++)
		if (file_exists("%s/%s/partition", directory, names.items[i]))
			strv_addf(partitions, "%s/%s", directory, names.items[i]);
}

/* A loop device takes no exclusive hold on the block device under it, so O_EXCL misses it. */
static int refuse_loop_user(const char *directory, struct error *err)
{
	AUTO_STRV struct strv disks = { 0 };

	directory_names("/sys/block", &disks);
	for (size_t i = 0; i < disks.count; i++) {
		AUTO_FREE char *file = file_text("/sys/block/%s/loop/backing_file", disks.items[i]);
		AUTO_FREE char *under = NULL;
		struct stat st;

		if (!file || stat(file, &st) || !S_ISBLK(st.st_mode))
			continue;
		under = blockdev_directory(st.st_rdev);
		if (under && (path_is_within(under, directory) || path_is_within(directory, under)))
			return fail(err, "it is held by %s", disks.items[i]);
	}
	return 0;
}

/* Two loop devices on one file are one disk, and the other one may be mounted. */
static int refuse_twin_loop(const char *directory, struct error *err)
{
	AUTO_FREE char *own = file_text("%s/loop/backing_file", directory);
	AUTO_STRV struct strv disks = { 0 };

	directory_names("/sys/block", &disks);
	for (size_t i = 0; own && i < disks.count; i++) {
		AUTO_FREE char *file = file_text("/sys/block/%s/loop/backing_file", disks.items[i]);

		if (file && text_is(file, own) && !text_is(disks.items[i], basename(directory)))
			return fail(err, "its file %s is also held by %s", own, disks.items[i]);
	}
	return 0;
}

static int refuse_holders(const char *directory, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/holders", directory);
	AUTO_STRV struct strv holders = { 0 };

	directory_names(path, &holders);
	if (holders.count)
		return fail(err, "it is held by %s", holders.items[0]);
	return refuse_loop_user(directory, err) || refuse_twin_loop(directory, err) ? -1 : 0;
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
	if (refuse_holders(*directory, err))
		return -1;
	fd = open(path, mode | O_EXCL | O_CLOEXEC);
	if (fd < 0 && errno == EBUSY)
		return fail(err, "it is mounted or in use, or one of its partitions is");
	return fd < 0 ? fail(err, "%s", strerror(errno)) : fd;
}

static int refuse_contents(int fd, const char *directory, struct error *err)
{
	AUTO_PROBE blkid_probe probe = probe_new(fd);
	AUTO_STRV struct strv partitions = { 0 };
	const int found = probe ? blkid_do_safeprobe(probe) : -1;
	const char *name;

	list_partitions(directory, &partitions);
	if (found == -1)
		return fail(err, "it cannot be read to see what it holds");
	if (found == 1 && !partitions.count)
		return 0;
	if (found == 0 && blkid_probe_lookup_value(probe, "TYPE", &name, NULL) == 0)
		error_set(err, "it holds a signature of %s", name);
	else if (found == 0 && blkid_probe_lookup_value(probe, "PTTYPE", &name, NULL) == 0)
		error_set(err, "it holds a %s partition table", name);
	else
		error_set(err, "it holds %s",
			  partitions.count ? "partitions" : "several signatures");
	return fail_adding(err, "; give --wipe to destroy all that is on it");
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
	return wipe ? 0 : refuse_contents(fd, directory, err);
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

	list_partitions(directory, &partitions);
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

static char *uuid_on(int fd)
{
	AUTO_PROBE blkid_probe probe = probe_new(fd);
	const char *uuid;

	/* A guest's writes have gone past whatever this kernel has cached of the device. */
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	if (!probe || blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_UUID) ||
	    blkid_do_safeprobe(probe) || blkid_probe_lookup_value(probe, "UUID", &uuid, NULL))
		return NULL;
	return xstrdup(uuid);
}

char *device_uuid(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? NULL : uuid_on(fd);
}

/* With a `uuid`, any other filesystem is left as it is. */
static int erase(const char *path, const char *uuid, struct error *err)
{
	AUTO_FREE char *directory = NULL;
	AUTO_CLOSE int fd = open_unused(path, O_RDWR, &directory, err);
	AUTO_FREE char *found = fd < 0 ? NULL : uuid_on(fd);
	AUTO_PROBE blkid_probe probe = fd < 0 ? NULL : probe_new(fd);

	if (fd >= 0 && uuid && !(found && text_is(found, uuid)))
		return 0;
	if (fd < 0 || forget_partitions(fd, directory, err))
		return -1;
	if (!probe)
		return fail(err, "it cannot be read");
	for (uint32_t erased = 0; blkid_do_probe(probe) == 0; erased++)
		if (erased == MOST_SIGNATURES || blkid_do_wipe(probe, 0))
			return fail(err, "a signature cannot be overwritten");
	return fsync(fd) ? fail(err, "%s", strerror(errno)) : 0;
}

int device_erase(const char *path, struct error *err)
{
	return erase(path, NULL, err) ? fail_within(err, "cannot erase %s", path) : 0;
}

void device_erase_abandoned(const char *path, const char *uuid)
{
	const int64_t deadline_ns = now_ns() + ABANDONED_PATIENCE_NS;
	struct error ignored;
	AUTO_CLOSE int locked = lock(path, &ignored);

	while (locked >= 0 && now_ns() < deadline_ns && erase(path, uuid, &ignored))
		sleep_ns(20 * NS_PER_MS);
}
