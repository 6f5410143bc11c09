#include "lib/fs/stream.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/fs/file.h"

/* SYNC_RANGE keeps up to two windows in flight, so the device has work while the next fills. */
#define WINDOW_BYTES ((off_t)8 * 1024 * 1024)
/* Under a cap, a large window would reach the device in bursts that are seconds apart. */
#define CAPPED_WINDOW_BYTES ((size_t)1024 * 1024)
#define CAPPED_WINDOW_STEPS 10
#define WRITE_AND_WAIT \
	(SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER)

const struct io_style plain_io = { .sync = SYNC_NONE };

char *stream_buffer_new(void)
{
	return must(aligned_alloc(STREAM_PAGE_BYTES, STREAM_BUFFER_BYTES));
}

struct stream stream_adopt(int fd, const char *name, bool writing, const struct io_style *style)
{
	return (struct stream){ .fd = fd, .name = name, .style = *style, .writing = writing };
}

static int open_as(const char *path, int flags, const struct io_style *style)
{
	return open(path, flags | O_CLOEXEC | (style->direct ? O_DIRECT : 0), 0644);
}

static const char *direct_note(const struct io_style *style)
{
	return style->direct ? " with direct I/O" : "";
}

int stream_open(struct stream *stream, const char *path, const struct io_style *style,
		struct error *err)
{
	*stream = stream_adopt(open_as(path, O_RDONLY, style), path, false, style);
	return stream->fd < 0 ? fail_errno(err, "cannot read %s%s", path, direct_note(style)) : 0;
}

int stream_create(struct stream *stream, const char *path, const struct io_style *style,
		  struct error *err)
{
	const int fd = open_as(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, style);

	*stream = stream_adopt(fd, path, true, style);
	return fd < 0 ? fail_errno(err, "cannot create %s%s", path, direct_note(style)) : 0;
}

static off_t window_of(const struct stream *stream)
{
	const struct pace *pace = stream->style.progress ? stream->style.progress->pace : NULL;

	if (!pace)
		return WINDOW_BYTES;
	return (off_t)min_u64(CAPPED_WINDOW_BYTES, CAPPED_WINDOW_STEPS * pace_step_bytes(pace));
}

static int release_behind(struct stream *stream, struct error *err)
{
	const off_t window = window_of(stream);
	const off_t behind = stream->started - stream->released;

	if (stream->style.sync != SYNC_RANGE || stream->position - stream->started < window)
		return 0;
	if (stream->writing &&
	    (sync_file_range(stream->fd, stream->started, window, SYNC_FILE_RANGE_WRITE) ||
	     (behind && sync_file_range(stream->fd, stream->released, behind, WRITE_AND_WAIT))))
		return fail_errno(err, "cannot write out %s", stream->name);
	if (behind)
		posix_fadvise(stream->fd, stream->released, behind, POSIX_FADV_DONTNEED);
	stream->released = stream->started;
	stream->started += window;
	return 0;
}

ssize_t stream_read(struct stream *stream, void *buffer, size_t size, struct error *err)
{
	const ssize_t got =
		read(stream->fd, buffer, load_progress_step(stream->style.progress, size));

	if (got < 0)
		return fail_errno(err, "cannot read %s", stream->name);
	stream->position += got;
	if (got)
		load_progress_count_bytes(stream->style.progress, (uint64_t)got, 0);
	return release_behind(stream, err) ? -1 : got;
}

int stream_write(struct stream *stream, const void *data, size_t size, struct error *err)
{
	for (size_t done = 0, step; done < size; done += step) {
		step = load_progress_step(stream->style.progress, size - done);
		if (fd_write_all(stream->fd, (const char *)data + done, step))
			return fail_errno(err, "cannot write %s", stream->name);
		stream->position += (off_t)step;
		load_progress_count_bytes(stream->style.progress, 0, step);
		if (release_behind(stream, err))
			return -1;
	}
	return 0;
}

/* This avoids copy_file_range(), whose reflink would share the original's blocks. */
int stream_copy(struct stream *from, struct stream *to, char *buffer, struct error *err)
{
	ssize_t got;

	while ((got = stream_read(from, buffer, STREAM_BUFFER_BYTES, err)) > 0)
		if (stream_write(to, buffer, (size_t)got, err))
			return -1;
	return got < 0 ? -1 : 0;
}

static int close_checked(struct stream *stream, struct error *err)
{
	const int fd = stream->fd;

	stream->fd = -1;
	return close(fd) ? fail_errno(err, "cannot close %s", stream->name) : 0;
}

int stream_end_pass(struct stream *stream, struct error *err)
{
	const enum sync_mode sync = stream->style.sync;

	if (stream->writing && sync == SYNC_PASS && fsync(stream->fd))
		return fail_errno(err, "cannot sync %s", stream->name);
	if (stream->writing && sync == SYNC_RANGE &&
	    sync_file_range(stream->fd, stream->released, 0, WRITE_AND_WAIT))
		return fail_errno(err, "cannot write out %s", stream->name);
	if (sync != SYNC_NONE)
		posix_fadvise(stream->fd, 0, 0, POSIX_FADV_DONTNEED);
	return close_checked(stream, err);
}

int stream_close(struct stream *stream, struct error *err)
{
	if (stream->writing && stream->style.sync == SYNC_RANGE &&
	    sync_file_range(stream->fd, stream->started, 0, SYNC_FILE_RANGE_WRITE))
		return fail_errno(err, "cannot write out %s", stream->name);
	if (!stream->writing && stream->style.sync != SYNC_NONE)
		posix_fadvise(stream->fd, 0, 0, POSIX_FADV_DONTNEED);
	return close_checked(stream, err);
}

int stream_write_file(const char *path, uint64_t bytes, const char *data, struct noise *noise,
		      struct error *err)
{
	AUTO_STREAM struct stream out = NO_STREAM;

	if (stream_create(&out, path, &plain_io, err))
		return -1;
	while ((uint64_t)out.position < bytes) {
		const size_t size = (size_t)min_u64(bytes - (uint64_t)out.position, NOISE_BYTES);

		if (stream_write(&out, data ? data + out.position : noise_next(noise, size), size,
				 err))
			return -1;
	}
	return stream_close(&out, err);
}

int stream_copy_file(const char *from, const char *to, struct error *err)
{
	AUTO_FREE char *buffer = stream_buffer_new();
	AUTO_STREAM struct stream in = NO_STREAM;
	AUTO_STREAM struct stream out = NO_STREAM;

	if (stream_open(&in, from, &plain_io, err) || stream_create(&out, to, &plain_io, err) ||
	    stream_copy(&in, &out, buffer, err))
		return -1;
	return stream_close(&out, err);
}

void stream_drop(struct stream *stream)
{
	close_at(&stream->fd);
}
