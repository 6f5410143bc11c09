/* meta_load: create many empty files, rename each into another directory, and unlink them. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/units.h"
#include "loads/loads.h"

enum {
	FILES,
	DIRECTORIES
};

enum operation {
	OPERATION_CREATE,
	OPERATION_RENAME,
	OPERATION_UNLINK,
	OPERATIONS
};

static const struct field params[] = {
	[FILES] = {
		.name = "files",
		.type = FIELD_WHOLE,
		.preset = "10000",
		.min = 1,
		.max = 1e8,
		.help = "created, renamed and unlinked in one pass",
	},
	[DIRECTORIES] = {
		.name = "directories",
		.type = FIELD_WHOLE,
		.preset = "16",
		.min = 1,
		.max = 30000,
		.help = "that the files are spread over",
	},
};

static struct space_need space_need(const struct workspace *space)
{
	const uint64_t files = space->values[FILES].integer;
	const uint64_t directories = space->values[DIRECTORIES].integer;

	return (struct space_need){
		.scratch_bytes = files * KIB + directories * 5 * KIB,
		.files = files + directories,
	};
}

static int reset(const struct workspace *space, struct error *err)
{
	for (uint64_t i = 0; i < space->values[DIRECTORIES].integer; i++) {
		AUTO_FREE char *path = xprintf("%s/%" PRIu64, space->scratch, i);

		if (directory_make(path, err))
			return -1;
	}
	return 0;
}

static int operate(int top, enum operation operation, uint64_t file, uint64_t directories,
		   struct error *err)
{
	char first[64];
	char second[64];
	AUTO_CLOSE int fd = -1;

	snprintf(first, sizeof(first), "%" PRIu64 "/new%" PRIu64, file % directories, file);
	snprintf(second, sizeof(second), "%" PRIu64 "/moved%" PRIu64, (file + 1) % directories,
		 file);
	if (operation == OPERATION_RENAME)
		return renameat(top, first, top, second) ?
			       fail_errno(err, "cannot rename %s", first) :
			       0;
	if (operation == OPERATION_UNLINK)
		return unlinkat(top, second, 0) ? fail_errno(err, "cannot remove %s", second) : 0;
	fd = openat(top, first, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	return fd < 0 ? fail_errno(err, "cannot create %s", first) : 0;
}

static int run(const struct workspace *space, struct error *err)
{
	const uint64_t files = space->values[FILES].integer;
	AUTO_CLOSE int top = open(space->scratch, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (top < 0)
		return fail_errno(err, "cannot open %s", space->scratch);
	load_progress_expect(space->progress, OPERATIONS * files);
	for (enum operation operation = 0; operation < OPERATIONS; operation++) {
		for (uint64_t file = 0; file < files; file++) {
			if (operate(top, operation, file, space->values[DIRECTORIES].integer, err))
				return -1;
			load_progress_advance(space->progress, 1);
			load_progress_count_operation(space->progress, 0);
		}
	}
	return 0;
}

const struct load meta_load = {
	.work = {
		.name = "meta_load",
		.summary = "creates, renames and unlinks empty files",
		WORKLOAD_PARAMS(params),
		.space_need = space_need,
		.reset = reset,
		.run = run,
	},
	.rate_unit = RATE_OPERATIONS,
};
