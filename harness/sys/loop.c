#include "harness/sys/loop.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/loop.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "lib/util/clock.h"
#include "lib/util/text.h"

#define LOOP_CONTROL "/dev/loop-control"
#define LOOP_DEVICE "/dev/loop"
/* A new loop device has this read-ahead. A used one keeps what Linux 6.17 or later gave it. */
#define READ_AHEAD_SECTORS 256UL
#define ATTEMPTS 32
#define BUSY_PATIENCE_NS (2 * NS_PER_S)
#define POLL_NS (10 * NS_PER_MS)

int loop_check(struct error *err)
{
	AUTO_CLOSE int control = open(LOOP_CONTROL, O_RDWR | O_CLOEXEC);

	return control < 0 ? fail_errno(err, "cannot use loop devices: " LOOP_CONTROL) : 0;
}

static int configure(int loop_fd, int image_fd, bool direct)
{
	struct loop_config config = {
		.fd = (uint32_t)image_fd,
		.info.lo_flags = LO_FLAGS_AUTOCLEAR | (direct ? LO_FLAGS_DIRECT_IO : 0),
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
	ioctl(loop_fd, LOOP_SET_DIRECT_IO, (unsigned long)direct);
	return 0;
}

int loop_attach(int image_fd, bool direct, const char **device, struct error *err)
{
	AUTO_CLOSE int control = open(LOOP_CONTROL, O_RDWR | O_CLOEXEC);

	if (direct)
		fcntl(image_fd, F_SETFL, O_DIRECT);
	for (uint32_t attempt = 0; control >= 0 && attempt < ATTEMPTS; attempt++) {
		const int number = ioctl(control, LOOP_CTL_GET_FREE);
		const char *path = intern_printf(LOOP_DEVICE "%d", number);
		AUTO_CLOSE int writer = number < 0 ? -1 : open(path, O_RDWR | O_CLOEXEC);

		if (writer >= 0 && configure(writer, image_fd, direct) == 0) {
			/* A kernel may refuse to mount a device that is open for writing. */
			const int holder = open(path, O_RDONLY | O_CLOEXEC);

			if (holder < 0)
				break;
			ioctl(holder, BLKRASET, READ_AHEAD_SECTORS);
			*device = path;
			return holder;
		}
		/* Another process may take the free device first. */
		if (errno != EBUSY && errno != ENXIO && errno != ENOENT)
			break;
	}
	return fail_errno(err, "cannot set up a loop device");
}

int loop_reset(const char *device, struct error *err)
{
	AUTO_CLOSE int control = open(LOOP_CONTROL, O_RDWR | O_CLOEXEC);
	const unsigned long number = strtoul(device + strlen(LOOP_DEVICE), NULL, 10);
	const int64_t deadline_ns = now_ns() + BUSY_PATIENCE_NS;

	/* The kernel frees the device a moment after its last user has gone. */
	while (ioctl(control, LOOP_CTL_REMOVE, number) < 0) {
		if (errno != EBUSY || now_ns() > deadline_ns)
			return fail_errno(err, "cannot reset %s", device);
		sleep_ns(POLL_NS);
	}
	ioctl(control, LOOP_CTL_ADD, number);
	return 0;
}
