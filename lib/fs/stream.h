/*
 * A file read or written from start to end with ordinary calls, counted and paced on a progress
 * counter, and pushed to the device as the load's sync parameter says.
 */
#pragma once

#include <sys/types.h>

#include "lib/util/error.h"
#include "lib/util/random.h"
#include "lib/workload/load_progress.h"

enum sync_mode {
	SYNC_NONE, /* leave it all to the kernel */
	SYNC_PASS, /* sync and evict at the end of each pass */
	SYNC_RANGE, /* write out and evict a little behind the current position */
};

struct io_style {
	enum sync_mode sync;
	bool direct; /* O_DIRECT, for which buffers and sizes must be whole pages */
	struct load_progress *progress;
};

/* The style for set-up work, which neither syncs nor counts. */
extern const struct io_style plain_io;

struct stream {
	int fd;
	const char *name;
	struct io_style style;
	bool writing;
	off_t position;
	off_t started; /* write-out was asked for up to here */
	off_t released; /* evicted up to here */
};

#define STREAM_PAGE_BYTES 4096
#define STREAM_BUFFER_BYTES ((size_t)256 * 1024)
#define AUTO_STREAM __attribute__((cleanup(stream_drop)))
#define NO_STREAM ((struct stream){ .fd = -1 })

/*
 * Allocates STREAM_BUFFER_BYTES, not cleared, on a page boundary. malloc() would start 16 bytes
 * into a page, and the kernel's copy to there is several times slower on some CPUs, such as Zen 3.
 */
char *stream_buffer_new(void) __attribute__((returns_nonnull));

/* Takes over `fd`. The name is for messages and must outlive the stream. */
struct stream stream_adopt(int fd, const char *name, bool writing, const struct io_style *style);
int stream_open(struct stream *stream, const char *path, const struct io_style *style,
		struct error *err);
/* Creates the file or truncates it. Only for paths in contest's own directories. */
int stream_create(struct stream *stream, const char *path, const struct io_style *style,
		  struct error *err);

ssize_t stream_read(struct stream *stream, void *buffer, size_t size, struct error *err);
int stream_write(struct stream *stream, const void *data, size_t size, struct error *err);
/* Copies the rest of `from`, through a buffer of STREAM_BUFFER_BYTES. */
int stream_copy(struct stream *from, struct stream *to, char *buffer, struct error *err);

int stream_copy_file(const char *from, const char *to, struct error *err);
/* Writes a whole file with plain_io, from `data`, or from `noise` if that is NULL. */
int stream_write_file(const char *path, uint64_t bytes, const char *data, struct noise *noise,
		      struct error *err);

/* Closes a file that makes up a whole pass, and ends the pass as the sync mode says. */
int stream_end_pass(struct stream *stream, struct error *err);
/* Closes one of the many files of a pass. It never waits for the device. */
int stream_close(struct stream *stream, struct error *err);
void stream_drop(struct stream *stream);
