#include "harness/disk/server.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/util/clock.h"
#include "lib/util/units.h"

/* A sparse image leaves this much of the host's filesystem free, or 2% of a small one. */
#define HOST_RESERVE_BYTES (512 * MIB)
#define DIRECT_ALIGNMENT (4 * KIB)
/* A process takes about this long to wake, so a shorter delay is no lateness. */
#define WAKING_NS (100 * NS_PER_US)

static bool is_host_full(int image_fd)
{
	struct statvfs host;

	return fstatvfs(image_fd, &host) == 0 && host.f_blocks &&
	       (uint64_t)host.f_bavail * host.f_frsize <
		       min_u64(HOST_RESERVE_BYTES, (uint64_t)host.f_blocks * host.f_frsize / 50);
}

static bool is_all_zeros(const struct io_request *request)
{
	for (size_t i = 0; i < request->part_count; i++) {
		const char *bytes = request->parts[i].iov_base;
		const size_t size = request->parts[i].iov_len;

		if (size && (bytes[0] || memcmp(bytes, bytes + 1, size - 1) != 0))
			return false;
	}
	return true;
}

/* A flush does nothing here: the image does not outlive the run. Returns 0 or an errno. */
static int move_cached(struct server *server, const struct io_request *request)
{
	const off_t offset = (off_t)request->drive.offset_bytes;
	const ssize_t length = (ssize_t)request->drive.length_bytes;
	const int count = (int)request->part_count;
	const int fd = server->image_fd;

	if (request->drive.operation == DISK_FLUSH)
		return 0;
	if (request->drive.operation == DISK_READ)
		return preadv(fd, request->parts, count, offset) == length ? 0 : EIO;
	if (is_all_zeros(request) &&
	    fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, length) == 0)
		return 0;
	if (!count)
		return EOPNOTSUPP;
	if (is_host_full(fd)) {
		server->control->host_full = true;
		return ENOSPC;
	}
	return pwritev(fd, request->parts, count, offset) == length ? 0 : EIO;
}

static void finish(struct server *server, struct io_request *request, int error)
{
	server->in_flight--;
	free(request->buffer);
	request->finish(request, error);
}

/* Direct I/O goes through a buffer, since a guest's parts need not be aligned for it. */
static void copy_parts(const struct io_request *request)
{
	char *at = request->buffer;

	for (const struct iovec *part = request->parts; part < request->parts + request->part_count;
	     at += part++->iov_len)
		if (request->drive.operation == DISK_READ)
			memcpy(part->iov_base, at, part->iov_len);
		else
			memcpy(at, part->iov_base, part->iov_len);
}

static void start_direct(struct server *server, struct io_request *request)
{
	static const uint16_t commands[] = { [DISK_READ] = IOCB_CMD_PREAD,
					     [DISK_WRITE] = IOCB_CMD_PWRITE,
					     [DISK_FLUSH] = IOCB_CMD_FDSYNC };
	const uint64_t length = request->drive.length_bytes;
	void *buffer = request->buffer =
		length ? must(aligned_alloc(DIRECT_ALIGNMENT, round_up(length, DIRECT_ALIGNMENT))) :
			 NULL;
	struct iocb command = {
		.aio_data = (uintptr_t)request,
		.aio_lio_opcode = commands[request->drive.operation],
		.aio_fildes = (uint32_t)server->image_fd,
		.aio_buf = (uintptr_t)buffer,
		.aio_nbytes = length,
		.aio_offset = (int64_t)request->drive.offset_bytes,
		.aio_flags = IOCB_FLAG_RESFD,
		.aio_resfd = (uint32_t)server->aio_event_fd,
	};

	if (buffer && request->drive.operation == DISK_WRITE)
		copy_parts(request);
	if (syscall(SYS_io_submit, server->aio, 1L, &(struct iocb *){ &command }) != 1)
		finish(server, request, errno);
}

/* Waits until the host's disk has done some requests. */
static void finish_direct(struct server *server)
{
	eventfd_t count = 0;
	struct io_event event;

	eventfd_read(server->aio_event_fd, &count);
	while (count && syscall(SYS_io_getevents, server->aio, 1L, 1L, &event, NULL) == 1) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		struct io_request *request = (struct io_request *)(uintptr_t)event.data;
		const bool whole = event.res == (int64_t)request->drive.length_bytes;

		if (whole && request->drive.operation == DISK_READ)
			copy_parts(request);
		finish(server, request, whole ? 0 : EIO);
		count--;
	}
}

int server_start(struct server *server, struct error *err)
{
	prctl(PR_SET_NAME, SERVER_NAME);
	prctl(PR_SET_TIMERSLACK, 1UL);
	signal(SIGPIPE, SIG_IGN);
	server->aio_event_fd = -1;
	if (server->drive.model)
		return 0;
	server->aio_event_fd = eventfd(0, EFD_CLOEXEC);
	if (server->aio_event_fd < 0 || syscall(SYS_io_setup, SERVER_MOST_REQUESTS, &server->aio))
		return fail_errno(err, "cannot set up asynchronous I/O");
	return 0;
}

void server_submit(struct server *server, struct io_request *request, int64_t now_ns)
{
	const struct drive_request *asked = &request->drive;
	int error;

	server->in_flight++;
	request->drive.arrival_ns = now_ns;
	if (asked->offset_bytes > server->size_bytes ||
	    asked->length_bytes > server->size_bytes - asked->offset_bytes) {
		finish(server, request, EINVAL);
		return;
	}
	if (!server->drive.model) {
		start_direct(server, request);
		return;
	}
	error = move_cached(server, request);
	if (error)
		finish(server, request, error);
	else
		drive_submit(&server->drive, &request->drive);
}

/* Requests come here in the order of their done_ns, so no time counts twice. */
static void count_lateness(struct server *server, int64_t done_ns, int64_t now_ns)
{
	const int64_t late_ns = now_ns - done_ns - WAKING_NS;

	if (late_ns <= 0)
		return;
	server->control->late_ns += min_i64(late_ns, now_ns - server->late_counted_until_ns);
	server->control->worst_late_ns = max_i64(server->control->worst_late_ns, late_ns);
	server->late_counted_until_ns = now_ns;
}

static void finish_untimed(struct server *server)
{
	struct drive *drive = &server->drive;
	struct io_request *request;

	while ((request = g_queue_pop_head(drive->started.length ? &drive->started :
								   &drive->waiting)))
		finish(server, request, 0);
	/* The state is large, so it is cleared only if it has been used. */
	if (drive->state.all_done_ns || drive->state.head_free_ns)
		*drive = (struct drive){ .model = drive->model };
}

int64_t server_advance(struct server *server, int64_t now_ns)
{
	struct drive_request *done;

	if (!server->control->timed)
		finish_untimed(server);
	while ((done = drive_take_done(&server->drive, now_ns))) {
		if (!server->virtual_time)
			count_lateness(server, done->done_ns, now_ns);
		finish(server, (struct io_request *)done, 0);
	}
	return drive_next_ns(&server->drive);
}

void server_drain(struct server *server)
{
	finish_untimed(server);
	while (server->in_flight)
		finish_direct(server);
}

void server_wait(struct server *server, struct pollfd *fds, size_t count)
{
	const bool clocked = server->drive.model && !server->virtual_time;
	const int64_t next_ns = clocked ? drive_next_ns(&server->drive) : NO_DEADLINE;
	const struct timespec left = ns_timespec(max_i64(0, next_ns - now_ns()));
	struct pollfd all[SERVER_MOST_FDS + 1] = { { server->aio_event_fd, POLLIN, 0 } };

	memcpy(all + 1, fds, count * sizeof(*fds));
	ppoll(all, count + 1, next_ns == NO_DEADLINE ? NULL : &left, NULL);
	memcpy(fds, all + 1, count * sizeof(*fds));
	if (all[0].revents)
		finish_direct(server);
	if (clocked)
		server_advance(server, now_ns());
}
