#include "loads/files.h"

#include "lib/util/random.h"
#include "lib/util/units.h"

#define SYNC_PARAM                                                                                \
	{                                                                                         \
		.name = "sync", .role = PARAM_SYNC, .preset = PARAM_AUTO,                         \
		.help = "none, pass or range; auto is none if the size alone reaches the device", \
	}

const struct field bigfile_params[BIGFILE_PARAMS] = {
	[BIGFILE_SIZE] = {
		.name = "size",
		.role = PARAM_SIZE,
		.preset = PARAM_AUTO,
		.roomy_bytes = GIB,
		.flags = FILLS_GUEST,
		.help = "the file's size, or ram; auto is what fits, up to 1G or a guest's memory",
	},
	[BIGFILE_SYNC] = SYNC_PARAM,
	[BIGFILE_DIRECT] = DIRECT_PARAM,
};

const struct field tar_params[TAR_PARAMS] = {
	[TAR_TREE] = {
		.name = "tree",
		.role = PARAM_TREE,
		.privacy = PRIVACY_SOURCE,
		.preset = PARAM_AUTO,
		.help = "a directory or tarball to copy, or generated; auto is the job's, if whole",
	},
	[TAR_SIZE] = {
		.name = "size",
		.role = PARAM_SIZE,
		.preset = PARAM_AUTO,
		.roomy_bytes = 256 * MIB,
		.help = "the generated tree's size, or ram; auto is up to 256M, and less for xtar_load in a short job",
	},
	[TAR_SYNC] = SYNC_PARAM,
};

struct io_style load_io_style(const struct workspace *space, size_t sync)
{
	return (struct io_style){
		.sync = (enum sync_mode)space->values[sync].integer,
		.progress = space->progress,
	};
}

int direct_check(const struct param_value *direct, const struct param_value *size,
		 const struct surroundings *around, struct error *err)
{
	if (direct->integer && around->in_memory)
		return fail(err, "direct I/O needs a disk, and a target keeps its files in memory");
	if (direct->integer && size->integer % STREAM_PAGE_BYTES)
		return fail(err, "direct I/O moves whole pages, and %s is no multiple of %s",
			    size->text, size_exact(STREAM_PAGE_BYTES).text);
	return 0;
}

int bigfile_settle(struct param_value *values, const struct surroundings *around, struct error *err)
{
	struct param_value *sync = &values[BIGFILE_SYNC];

	if (values[BIGFILE_DIRECT].integer && param_is_auto(sync))
		param_set_sync(sync, SYNC_NONE);
	if (values[BIGFILE_DIRECT].integer && sync->integer == SYNC_RANGE)
		return fail(err, "sync=range does nothing with direct I/O; leave it out");
	return direct_check(&values[BIGFILE_DIRECT], &values[BIGFILE_SIZE], around, err);
}

struct io_style bigfile_io_style(const struct workspace *space)
{
	struct io_style style = load_io_style(space, BIGFILE_SYNC);

	style.direct = space->values[BIGFILE_DIRECT].integer;
	return style;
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
		const size_t size =
			load_progress_step(style->progress, (size_t)min_u64(left, NOISE_BYTES));

		if (stream_write(&out, noise_next(&noise, size), size, err))
			return -1;
		load_progress_advance(style->progress, size);
		left -= size;
	}
	return stream_end_pass(&out, err);
}
