/* io_load and io_other: truncate one large file and write it again. */
#include "loads/files.h"
#include "loads/loads.h"

static struct space_need space_need(const struct workspace *space)
{
	const uint64_t size = space->values[BIGFILE_SIZE].integer;

	return (struct space_need){ .scratch_bytes = size, .files = 1, .pass_bytes = size };
}

static int run(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/file", space->scratch);
	const struct io_style style = bigfile_io_style(space);

	return bigfile_write(space, path, &style, err);
}

const struct load io_load = {
	.work = {
		.name = "io_load",
		.summary = "truncates and rewrites one large file",
		WORKLOAD_PARAMS(bigfile_params),
		.settle = bigfile_settle,
		.space_need = space_need,
		.run = run,
	},
	.device_use = DEVICE_WRITTEN,
	.rate_unit = RATE_BYTES,
	.classic = true,
};

const struct load io_other = {
	.work = {
		.name = "io_other",
		.summary = "writes as io_load does; the job and its baseline use another disk",
		WORKLOAD_PARAMS(bigfile_params),
		.settle = bigfile_settle,
		.space_need = space_need,
		.run = run,
	},
	.device_use = DEVICE_WRITTEN,
	.rate_unit = RATE_BYTES,
	.job_elsewhere = true,
	.classic = true,
};
