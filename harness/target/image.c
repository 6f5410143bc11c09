#include "harness/target/image.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/loop.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/units.h"
#include "lib/walk.h"

#define LOOP_CONTROL "/dev/loop-control"
#define ATTEMPTS 32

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
	return fail_errno(err, "cannot make an image of %s in %s", size_about(size_bytes).text,
			  directory);
}

int loop_check(struct error *err)
{
	AUTO_CLOSE int control = open(LOOP_CONTROL, O_RDWR | O_CLOEXEC);

	return control < 0 ? fail_errno(err, "cannot use loop devices: " LOOP_CONTROL) : 0;
}

static int configure(int loop_fd, int image_fd)
{
	struct loop_config config = {
		.fd = (uint32_t)image_fd,
		.info.lo_flags = LO_FLAGS_AUTOCLEAR | LO_FLAGS_DIRECT_IO,
	};

	if (ioctl(loop_fd, LOOP_CONFIGURE, &config) == 0)
		return 0;
	/* Before Linux 5.8 it takes three steps. */
	if (errno != EINVAL || ioctl(loop_fd, LOOP_SET_FD, image_fd))
		return -1;
	config.info.lo_flags = LO_FLAGS_AUTOCLEAR;
	if (ioctl(loop_fd, LOOP_SET_STATUS64, &config.info)) {
		ioctl(loop_fd, LOOP_CLR_FD);
		return -1;
	}
	ioctl(loop_fd, LOOP_SET_DIRECT_IO, 1UL);
	return 0;
}

int loop_attach(int image_fd, char **device, struct error *err)
{
	AUTO_CLOSE int control = open(LOOP_CONTROL, O_RDWR | O_CLOEXEC);

	fcntl(image_fd, F_SETFL, O_DIRECT);
	for (uint32_t attempt = 0; control >= 0 && attempt < ATTEMPTS; attempt++) {
		const int number = ioctl(control, LOOP_CTL_GET_FREE);
		AUTO_FREE char *path = xprintf("/dev/loop%d", number);
		AUTO_CLOSE int writer = number < 0 ? -1 : open(path, O_RDWR | O_CLOEXEC);

		if (writer >= 0 && configure(writer, image_fd) == 0) {
			/* A kernel may refuse to mount a device that is open for writing. */
			const int holder = open(path, O_RDONLY | O_CLOEXEC);

			if (holder < 0)
				break;
			*device = xstrdup(path);
			return holder;
		}
		/* Another process may take the free device first. */
		if (errno != EBUSY && errno != ENXIO)
			break;
	}
	return fail_errno(err, "cannot set up a loop device");
}
