/* fsync_load: small appends, each synced, as a database's log or a mail server makes them. */
#include "lib/fs/commit_log.h"
#include "loads/files.h"
#include "loads/loads.h"

enum {
	BLOCK,
	APPENDS,
	CALL,
	DIRECT
};

static const struct field params[] = {
	[BLOCK] = {
		.name = "block",
		.type = FIELD_SIZE,
		.preset = "4K",
		.min = 1,
		.max = NOISE_BYTES,
		.help = "the size of one append",
	},
	[APPENDS] = {
		.name = "appends",
		.type = FIELD_WHOLE,
		.preset = "1000",
		.min = 1,
		.max = 1e9,
		.help = "in one pass, after which the file starts again",
	},
	[CALL] = {
		.name = "call",
		.type = FIELD_CHOICE,
		.choices = sync_call_names,
		.preset = "fsync",
		.help = "fsync or fdatasync",
	},
	[DIRECT] = DIRECT_PARAM,
};

static int settle(struct param_value *values, const struct surroundings *around, struct error *err)
{
	return direct_check(&values[DIRECT], &values[BLOCK], around, err);
}

static struct space_need space_need(const struct workspace *space)
{
	const uint64_t bytes = space->values[BLOCK].integer * space->values[APPENDS].integer;

	return (struct space_need){ .scratch_bytes = bytes, .files = 1, .pass_bytes = bytes };
}

static int run(const struct workspace *space, struct error *err)
{
	const struct io_style style = { .sync = SYNC_NONE,
					.direct = space->values[DIRECT].integer,
					.progress = space->progress };
	AUTO_FREE char *path = xprintf("%s/log", space->scratch);
	AUTO_COMMIT_LOG struct commit_log log =
		commit_log_new((size_t)space->values[BLOCK].integer,
			       (enum sync_call)space->values[CALL].integer, space->data_seed);

	load_progress_expect(space->progress, space->values[APPENDS].integer);
	if (stream_create(&log.out, path, &style, err))
		return -1;
	for (uint64_t i = 0; i < space->values[APPENDS].integer; i++) {
		if (commit_log_write(&log, 1, err))
			return -1;
		load_progress_advance(space->progress, 1);
	}
	return stream_close(&log.out, err);
}

const struct load fsync_load = {
	.work = {
		.name = "fsync_load",
		.summary = "appends small blocks to a file, and syncs after each",
		WORKLOAD_PARAMS(params),
		.settle = settle,
		.space_need = space_need,
		.run = run,
	},
	.device_use = DEVICE_WRITTEN,
	.rate_unit = RATE_BYTES,
};
