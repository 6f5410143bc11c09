/*
 * The disk server: one process for each disk, which reads and writes its image and finishes each
 * request at the right time. vhost.c brings it a guest's requests, and fuse.c the host's.
 *
 * A model's data moves at once, through the host's page cache, and its answer waits for the drive.
 * Any other disk is read and written directly, and answers when the host's disk has.
 */
#pragma once

#include <linux/aio_abi.h>
#include <poll.h>
#include <sys/uio.h>

#include "harness/disk/drive.h"

#define SERVER_NAME "contest-disk"
#define SERVER_MOST_REQUESTS 1024
#define SERVER_MOST_FDS 2

/* The memory that contest shares with a server. */
struct disk_control {
	/* While false, a model's requests take no time, and make the drive forget its state. */
	_Atomic bool timed;
	/* The server has refused a write, to leave the host's filesystem some space. */
	_Atomic bool host_full;
	/* In real time: how long some request was overdue, and the most that one was. */
	_Atomic int64_t late_ns;
	_Atomic int64_t worst_late_ns;
};

struct io_request {
	struct drive_request drive; /* first, so that the drive can hand it back */
	const struct iovec *parts; /* of its data; a write without any writes zeros */
	size_t part_count;
	void *buffer; /* the server's own */
	/* Gets 0 or an errno. The server is then done with the request. */
	void (*finish)(struct io_request *request, int error);
};

/* The members up to `drive` are the caller's to set, and the others start as zeros. */
struct server {
	int image_fd;
	uint64_t size_bytes;
	uint32_t sector_bytes;
	bool virtual_time; /* the guest tells the time, so the host's clock is not used */
	struct disk_control *control;
	struct drive drive; /* without a model for a disk that has none */

	size_t in_flight;
	int64_t late_counted_until_ns;
	aio_context_t aio;
	int aio_event_fd;
};

int server_start(struct server *server, struct error *err);
/* The request may be finished before this returns. One that is out of bounds fails. */
void server_submit(struct server *server, struct io_request *request, int64_t now_ns);
/* Finishes a model's requests that are done by then. Returns when to call it again. */
int64_t server_advance(struct server *server, int64_t now_ns);
/* Finishes all requests, without waiting for a model. */
void server_drain(struct server *server);
/* Waits until one of these is ready or requests are done, and finishes those. */
void server_wait(struct server *server, struct pollfd *fds, size_t count);
