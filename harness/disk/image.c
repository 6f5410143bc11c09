#include "harness/disk/image.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/fs/walk.h"
#include "lib/util/units.h"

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

int image_create(const char *directory, uint64_t size_bytes, bool *sparse, struct error *err)
{
	int fd = open_unnamed(directory);

	*sparse = false;
	if (fd >= 0) {
		avoid_copy_on_write(fd);
		if (fallocate(fd, 0, 0, (off_t)size_bytes) == 0)
			return fd;
		*sparse = errno == EOPNOTSUPP;
		if (*sparse && ftruncate(fd, (off_t)size_bytes) == 0)
			return fd;
	}
	close_at(&fd);
	return cannot_create(directory, size_bytes, err);
}

int image_create_sparse(const char *directory, uint64_t size_bytes, struct error *err)
{
	int fd = open_unnamed(directory);

	if (fd >= 0 && ftruncate(fd, (off_t)size_bytes) == 0)
		return fd;
	close_at(&fd);
	return cannot_create(directory, size_bytes, err);
}
