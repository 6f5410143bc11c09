/*
 * The nbdkit plugin that serves an image at the pace of a disk model. It is not linked into
 * contest: with timing.c and -lm it makes a shared object. Its parameters are two inherited
 * descriptors: image=FD, a sparse file, and control=FD, which holds a struct disk_control.
 */
#define NBDKIT_API_VERSION 2
#define THREAD_MODEL NBDKIT_THREAD_MODEL_PARALLEL

#include <errno.h>
#include <fcntl.h>
#include <nbdkit-plugin.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "harness/disk/timing.h"
#include "lib/util/clock.h"

/* A reply takes at least this long to reach the kernel that asked. */
#define REPLY_NS (100 * NS_PER_US)

/* A sparse image leaves this much of the host's filesystem free, or 2% of a small one. */
#define HOST_RESERVE_BYTES (UINT64_C(512) << 20)

struct pending {
	int64_t deadline_ns; /* NO_DEADLINE if it is not timed */
	LIST_ENTRY(pending) link;
};

static int image_fd = -1;
static int control_fd = -1;
static struct disk_control *control;

/* The lock covers all that follows it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct disk_state state;
static LIST_HEAD(, pending) in_flight;
static uint32_t in_flight_count;
static int64_t late_counted_until_ns;

static void request_begin(struct pending *pending, enum disk_operation operation, uint32_t count,
			  uint64_t offset, uint32_t flags)
{
	struct drive_request request = { .operation = operation,
					 .fua = flags & NBDKIT_FLAG_FUA,
					 .offset_bytes = offset,
					 .length_bytes = count };

	pthread_mutex_lock(&lock);
	if (control->timed) {
		request.arrival_ns = now_ns();
		pending->deadline_ns = disk_complete_ns(&control->model, &state, &request);
	} else {
		pending->deadline_ns = NO_DEADLINE;
		memset(&state, 0, sizeof(state));
	}
	LIST_INSERT_HEAD(&in_flight, pending, link);
	if (++in_flight_count > control->most_in_flight)
		control->most_in_flight = in_flight_count;
	control->requests++;
	control->flushes += operation == DISK_FLUSH;
	pthread_mutex_unlock(&lock);
}

/* Every request in flight counts, since the one that ends need not be the longest overdue. */
static void count_lateness(const struct pending *ending)
{
	const int64_t time_ns = now_ns();
	int64_t overdue_since_ns = time_ns;

	for (const struct pending *one = LIST_FIRST(&in_flight); one; one = LIST_NEXT(one, link))
		overdue_since_ns = min_i64(overdue_since_ns, one->deadline_ns);
	control->late_ns += time_ns - max_i64(overdue_since_ns, late_counted_until_ns);
	late_counted_until_ns = time_ns;
	if (time_ns - ending->deadline_ns > control->worst_late_ns)
		control->worst_late_ns = time_ns - ending->deadline_ns;
}

/* Waits for the deadline, and returns to nbdkit the outcome of the real I/O: 0 or an errno. */
static int request_end(struct pending *pending, int error)
{
	if (pending->deadline_ns != NO_DEADLINE && pending->deadline_ns - REPLY_NS > now_ns()) {
		const struct timespec wake = ns_timespec(pending->deadline_ns - REPLY_NS);

		while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL) == EINTR)
			continue;
	}
	pthread_mutex_lock(&lock);
	count_lateness(pending);
	LIST_REMOVE(pending, link);
	in_flight_count--;
	pthread_mutex_unlock(&lock);
	if (!error)
		return 0;
	errno = error;
	nbdkit_error("cannot use the disk's image: %m");
	nbdkit_set_error(error);
	return -1;
}

static int image_read(char *data, size_t count, uint64_t offset)
{
	for (size_t done = 0; done < count;) {
		const ssize_t got =
			pread(image_fd, data + done, count - done, (off_t)(offset + done));

		if (got <= 0)
			return got ? errno : EIO;
		done += (size_t)got;
	}
	return 0;
}

static int image_write(const char *data, size_t count, uint64_t offset)
{
	struct statvfs host;

	if (fstatvfs(image_fd, &host) == 0 && host.f_blocks &&
	    (uint64_t)host.f_bavail * host.f_frsize <
		    min_u64(HOST_RESERVE_BYTES, (uint64_t)host.f_blocks * host.f_frsize / 50)) {
		control->host_full = true;
		return ENOSPC;
	}
	for (size_t done = 0; done < count;) {
		const ssize_t put =
			pwrite(image_fd, data + done, count - done, (off_t)(offset + done));

		if (put <= 0)
			return put ? errno : EIO;
		done += (size_t)put;
	}
	return 0;
}

/* Punches a hole, or writes zeros where the host's filesystem has no holes. */
static int image_zero(size_t count, uint64_t offset)
{
	static const char zeros[4096];
	int error = 0;

	if (fallocate(image_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
		      (off_t)count) == 0)
		return 0;
	if (errno != EOPNOTSUPP)
		return errno;
	for (size_t done = 0; done < count && !error; done += sizeof(zeros))
		error = image_write(zeros, min_u64(count - done, sizeof(zeros)), offset + done);
	return error;
}

static int model_pread(void *handle __attribute__((unused)), void *data, uint32_t count,
		       uint64_t offset, uint32_t flags)
{
	struct pending pending;

	request_begin(&pending, DISK_READ, count, offset, flags);
	return request_end(&pending, image_read(data, count, offset));
}

static int model_zero(void *handle __attribute__((unused)), uint32_t count, uint64_t offset,
		      uint32_t flags)
{
	struct pending pending;

	request_begin(&pending, DISK_WRITE, count, offset, flags);
	return request_end(&pending, image_zero(count, offset));
}

/* nbdkit refuses a count of 0 before it gets here. */
static int model_pwrite(void *handle, const void *data, uint32_t count, uint64_t offset,
			uint32_t flags)
{
	const char *bytes = data;
	struct pending pending;

	if (bytes[0] == 0 && memcmp(bytes, bytes + 1, count - 1) == 0)
		return model_zero(handle, count, offset, flags);
	request_begin(&pending, DISK_WRITE, count, offset, flags);
	return request_end(&pending, image_write(bytes, count, offset));
}

/* The image does not outlive the run, and a real sync would add the host's disk to the time. */
static int model_flush(void *handle __attribute__((unused)), uint32_t flags)
{
	struct pending pending;

	request_begin(&pending, DISK_FLUSH, 0, 0, flags);
	return request_end(&pending, 0);
}

static int model_config(const char *key, const char *value)
{
	if (strcmp(key, "image") == 0)
		return nbdkit_parse_int(key, value, &image_fd);
	if (strcmp(key, "control") == 0)
		return nbdkit_parse_int(key, value, &control_fd);
	nbdkit_error("there is no parameter \"%s\"; give image=FD and control=FD", key);
	return -1;
}

static int check_file(const char *key, int fd, uint64_t least_bytes)
{
	struct stat status;

	if (fstat(fd, &status) == 0 && (uint64_t)status.st_size >= least_bytes)
		return 0;
	nbdkit_error("%s=FD must give an open file of at least %ju bytes", key,
		     (uintmax_t)least_bytes);
	return -1;
}

static int model_get_ready(void)
{
	if (check_file("control", control_fd, sizeof(*control)))
		return -1;
	control = mmap(NULL, sizeof(*control), PROT_READ | PROT_WRITE, MAP_SHARED, control_fd, 0);
	if (control == MAP_FAILED) {
		nbdkit_error("cannot map the file of control=%d: %m", control_fd);
		return -1;
	}
	/* nbdkit's threads inherit this. Should it fail, the cost shows as lateness. */
	prctl(PR_SET_TIMERSLACK, 1UL);
	return check_file("image", image_fd, control->size_bytes);
}

static void *model_open(int readonly __attribute__((unused)))
{
	return NBDKIT_HANDLE_NOT_NEEDED;
}

static int64_t model_get_size(void *handle __attribute__((unused)))
{
	return (int64_t)control->size_bytes;
}

static int model_is_rotational(void *handle __attribute__((unused)))
{
	return control->model.rotating;
}

static int model_can_fua(void *handle __attribute__((unused)))
{
	return NBDKIT_FUA_NATIVE;
}

static int model_can_multi_conn(void *handle __attribute__((unused)))
{
	return 1;
}

static struct nbdkit_plugin plugin = {
	.name = "contest",
	.version = CONTEST_VERSION,
	.config = model_config,
	.get_ready = model_get_ready,
	.open = model_open,
	.get_size = model_get_size,
	.is_rotational = model_is_rotational,
	.can_fua = model_can_fua,
	.can_multi_conn = model_can_multi_conn,
	.pread = model_pread,
	.pwrite = model_pwrite,
	.zero = model_zero,
	.flush = model_flush,
};

/* The macro defines it without a prototype. */
struct nbdkit_plugin *plugin_init(void);
NBDKIT_REGISTER_PLUGIN(plugin)
