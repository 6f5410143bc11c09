#include "loads/bigfile.h"

#include "lib/util/random.h"
#include "lib/util/units.h"
#include "loads/loads.h"

const struct param bigfile_params[BIGFILE_PARAMS] = {
	[BIGFILE_SIZE] = {
		.name = "size",
		.type = PARAM_SIZE,
		.preset = PARAM_AUTO,
		.roomy_bytes = GIB,
		.fills_guest = true,
		.help = "the file's size, or ram; auto is what fits, up to 1G or a guest's memory",
	},
	[BIGFILE_SYNC] = SYNC_PARAM,
};

struct io_style bigfile_style(const struct workspace *space)
{
	return (struct io_style){
		.sync = (enum sync_mode)space->values[BIGFILE_SYNC].integer,
		.progress = space->progress,
	};
}

int bigfile_write(const struct workspace *space, const char *path, const struct io_style *style,
		  struct error *err)
{
	AUTO_NOISE struct noise noise = noise_new(space->data_seed);
	AUTO_STREAM struct stream out = NO_STREAM;
	uint64_t left = space->values[BIGFILE_SIZE].integer;

	load_progress_expect(style->progress, left);
	if (stream_create(&out, path, style, err))
		return -1;
	while (left > 0) {
		const size_t size = (size_t)min_u64(left, NOISE_BYTES);

		if (stream_write(&out, noise_next(&noise, size), size, err))
			return -1;
		load_progress_advance(style->progress, size);
		left -= size;
	}
	return stream_end_pass(&out, err);
}
