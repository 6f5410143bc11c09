#include "harness/disk/image.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "harness/guard/contents.h"
#include "harness/proc/task.h"
#include "lib/fs/pagecache.h"
#include "lib/fs/walk.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define WRITE_BYTES (4 * MIB)
#define COMPARED_BYTES (256 * 1024L)
#define ALIGNMENT (64 * KIB)
/* A new image is filled with this byte, since a virtual disk may store no zeros. */
#define FIRST_FILL 0x5a

/* The images that wait for their next filesystem. Like descriptors, they belong to the process. */
static struct image **kept;
static size_t kept_count;

static int open_unnamed(const char *directory)
{
	AUTO_FREE char *path = xprintf("%s/" SCRATCH_PREFIX "XXXXXX", directory);
	int fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	if (fd >= 0)
		return fd;
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

/* On btrfs an image would otherwise fragment and outgrow its reservation. */
static void avoid_copy_on_write(int fd)
{
	int flags;

	if (ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0) {
		flags |= FS_NOCOW_FL;
		ioctl(fd, FS_IOC_SETFLAGS, &flags);
	}
}

static int cannot_create(const char *directory, uint64_t size_bytes, struct error *err)
{
	return fail_errno(err, "cannot make an image of %s in %s", size_about(size_bytes).text,
			  directory);
}

int image_open(const struct image *image, int flags)
{
	AUTO_FREE char *path = xprintf("/proc/self/fd/%d", image->fd);

	return open(path, O_RDWR | O_CLOEXEC | flags);
}

/* Writes past the page cache if it can, which spares the CPU and others' cached files. */
static int write_range(const struct image *image, off_t at, off_t end, int byte, struct error *err)
{
	AUTO_FREE void *buffer = must(aligned_alloc(ALIGNMENT, WRITE_BYTES));
	AUTO_CLOSE int direct = image_open(image, O_DIRECT);

	memset(buffer, byte, WRITE_BYTES);
	while (at < end) {
		const ssize_t written = pwrite(direct < 0 ? image->fd : direct, buffer,
					       min_u64(WRITE_BYTES, (uint64_t)(end - at)), at);

		if (written > 0)
			at += written;
		else if (errno == EINVAL && direct >= 0)
			close_at(&direct);
		else
			return fail_errno(err, "cannot write in %s", image->directory);
	}
	return 0;
}

static int write_out(const struct image *image, struct error *err)
{
	if (fsync(image->fd))
		return fail_errno(err, "cannot write in %s", image->directory);
	posix_fadvise(image->fd, 0, 0, POSIX_FADV_DONTNEED);
	return 0;
}

static int write_through(const void *arg, struct shared *shared)
{
	const struct image *image = arg;

	return write_range(image, 0, (off_t)image->size_bytes, FIRST_FILL, &shared->error) ||
	       write_out(image, &shared->error);
}

/* A reserved but unwritten extent counts as a hole, once its pages are out of the cache. */
static int write_holes(const void *arg, struct shared *shared)
{
	const struct image *image = arg;
	const off_t size = (off_t)image->size_bytes;
	off_t end = 0;

	if (write_out(image, &shared->error))
		return -1;
	for (off_t at; (at = lseek(image->fd, end, SEEK_HOLE)) >= 0 && at < size;) {
		end = lseek(image->fd, at, SEEK_DATA);
		if (end < 0 && errno != ENXIO)
			return fail_errno(&shared->error, "cannot find its holes");
		end = end < 0 ? size : end;
		if (write_range(image, at, end, 0, &shared->error))
			return -1;
	}
	return write_out(image, &shared->error);
}

static int run_writer(int (*writer)(const void *arg, struct shared *shared),
		      const struct image *image, struct error *err)
{
	const struct work work = {
		.function = writer, .arg = image, .fds = &image->fd, .fd_count = 1
	};

	return task_run("writing the image", &work, err);
}

int image_fill_holes(const struct image *image, struct error *err)
{
	return run_writer(write_holes, image, err);
}

static int create(struct image *image, struct error *err)
{
	struct stat st;

	image->fd = open_unnamed(image->directory);
	if (image->fd < 0)
		return cannot_create(image->directory, image->size_bytes, err);
	avoid_copy_on_write(image->fd);
	/* A reservation gives the image few extents, and shows a lack of space at once. */
	if (fallocate(image->fd, 0, 0, (off_t)image->size_bytes) && errno != EOPNOTSUPP)
		return cannot_create(image->directory, image->size_bytes, err);
	if (run_writer(write_through, image, err))
		return -1;
	image->sparse = !pagecache_holds_files(image->directory) || fstat(image->fd, &st) ||
			(uint64_t)st.st_blocks * S_BLKSIZE < image->size_bytes;
	return 0;
}

static struct image *take_kept(const char *directory, uint64_t size_bytes)
{
	for (size_t i = 0; i < kept_count; i++) {
		struct image *image = kept[i];

		if (image->size_bytes == size_bytes && text_is(image->directory, directory)) {
			kept[i] = kept[--kept_count];
			return image;
		}
	}
	return NULL;
}

struct image *image_take(const char *directory, uint64_t size_bytes, struct error *err)
{
	struct image *image = take_kept(directory, size_bytes);
	int result;

	if (image) {
		posix_fadvise(image->fd, 0, 0, POSIX_FADV_DONTNEED);
		result = signatures_erase(image->fd, err) ?
				 fail_within(err, "cannot erase the image in %s", directory) :
				 0;
	} else {
		image = xcalloc(1, sizeof(*image));
		*image = (struct image){ .directory = text_intern(directory),
					 .size_bytes = size_bytes };
		result = create(image, err);
	}
	if (result)
		image_put_back(image, false);
	return result ? NULL : image;
}

void image_put_back(struct image *image, bool keep)
{
	if (keep) {
		*ARRAY_PUSH(kept, kept_count) = image;
		return;
	}
	close_at(&image->fd);
	free(image);
}

void image_free_kept(void)
{
	while (kept_count)
		image_put_back(kept[--kept_count], false);
}

int image_create_sparse(const char *directory, uint64_t size_bytes, struct error *err)
{
	int fd = open_unnamed(directory);

	if (fd >= 0 && ftruncate(fd, (off_t)size_bytes) == 0)
		return fd;
	close_at(&fd);
	return cannot_create(directory, size_bytes, err);
}

struct copying {
	int fds[2]; /* from and to */
	uint64_t size_bytes;
};

static int copy_differences(const void *arg, struct shared *shared)
{
	const struct copying *copying = arg;
	AUTO_FREE char *wanted = xcalloc(2, COMPARED_BYTES);
	char *present = wanted + COMPARED_BYTES;

	for (off_t at = 0; (uint64_t)at < copying->size_bytes; at += COMPARED_BYTES) {
		const size_t size =
			(size_t)min_u64(COMPARED_BYTES, copying->size_bytes - (uint64_t)at);

		/* A short write sets no errno. */
		errno = ENOSPC;
		if (pread(copying->fds[0], wanted, size, at) != (ssize_t)size ||
		    pread(copying->fds[1], present, size, at) != (ssize_t)size ||
		    (memcmp(wanted, present, size) != 0 &&
		     pwrite(copying->fds[1], wanted, size, at) != (ssize_t)size))
			return fail_errno(&shared->error, "cannot copy it");
	}
	return fdatasync(copying->fds[1]) ? fail_errno(&shared->error, "cannot copy it") : 0;
}

int image_copy(int from, int to, uint64_t size_bytes, struct error *err)
{
	const struct copying copying = { { from, to }, size_bytes };
	const struct work work = { .function = copy_differences,
				   .arg = &copying,
				   .fds = copying.fds,
				   .fd_count = COUNT_OF(copying.fds) };

	return task_run("copying the aged image", &work, err);
}
