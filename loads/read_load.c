/* read_load: read one large file from start to end. */
#include "loads/files.h"
#include "loads/loads.h"

#define FILE_NAME "file"

static struct space_need space_need(const struct workspace *space)
{
	const uint64_t size = space->values[BIGFILE_SIZE].integer;

	return (struct space_need){ .kept_bytes = size, .files = 1, .pass_bytes = size };
}

static int prepare(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/" FILE_NAME, space->kept);

	return bigfile_write(space, path, &plain_io, err);
}

static int run(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/" FILE_NAME, space->kept);
	AUTO_FREE char *buffer = stream_buffer_new();
	AUTO_STREAM struct stream in = NO_STREAM;
	const struct io_style style = bigfile_io_style(space);
	const uint64_t size = space->values[BIGFILE_SIZE].integer;

	load_progress_expect(space->progress, size);
	if (stream_open(&in, path, &style, err))
		return -1;
	while ((uint64_t)in.position < size) {
		const ssize_t got = stream_read(&in, buffer, STREAM_BUFFER_BYTES, err);

		if (got <= 0)
			return got ? -1 : fail(err, "%s is shorter than it was written", path);
		load_progress_advance(space->progress, (uint64_t)got);
	}
	return stream_end_pass(&in, err);
}

const struct load read_load = {
	.work = {
		.name = "read_load",
		.summary = "reads one large file from start to end",
		WORKLOAD_PARAMS(bigfile_params),
		.settle = bigfile_settle,
		.space_need = space_need,
		.prepare = prepare,
		.run = run,
	},
	.device_use = DEVICE_READ,
	.rate_unit = RATE_BYTES,
	.classic = true,
};
