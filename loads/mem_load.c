/* mem_load: fill, copy and free more memory than job and load may have, a block at a time. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/random.h"
#include "lib/util/text.h"
#include "lib/util/units.h"
#include "loads/loads.h"

#define BLOCK_BYTES MIB
#define OPERATIONS_IN_PASS 10
#define USUAL_BUDGET GIB
#define BUDGET_PER_MAKE_JOB (128 * MIB)
#define LEAST_BUDGET (16 * MIB)

enum {
	BUDGET,
	PERCENT,
	BACKING
};

enum backing {
	BACKING_FILE,
	BACKING_ANONYMOUS
};

static const char *const backings[] = { "file", "anonymous", NULL };

static const struct field params[] = {
	[BUDGET] = {
		.name = "budget",
		.role = PARAM_SIZE,
		.preset = PARAM_AUTO,
		.help = "the memory that job and load share; auto is a guest's, or 128M x -j, at least 1G",
	},
	[PERCENT] = {
		.name = "percent",
		.type = FIELD_WHOLE,
		.preset = "110",
		.min = 10,
		.max = 400,
		.help = "how much of the budget it fills",
	},
	[BACKING] = {
		.name = "backing",
		.type = FIELD_CHOICE,
		.choices = backings,
		.preset = PARAM_AUTO,
		.help = "anonymous, or a file on the target; auto is anonymous if swap can hold it all",
	},
};

/* Each block is filled and copied, and those operations make whole passes. */
static uint64_t block_count(const struct param_value *values)
{
	const uint64_t bytes = values[BUDGET].integer / 100 * values[PERCENT].integer;

	return round_up(bytes / BLOCK_BYTES + 1, OPERATIONS_IN_PASS / 2);
}

static int settle_budget(struct param_value *budget, const struct surroundings *around,
			 struct error *err)
{
	const uint64_t most = around->memory_bytes - around->memory_bytes % MIB;
	const uint64_t usual = max_u64(USUAL_BUDGET, BUDGET_PER_MAKE_JOB * around->make_jobs);
	const bool whole = text_starts(budget->text, SIZE_RAM);

	if (param_is_auto(budget))
		*budget = value_of_size(around->guest ? most : min_u64(usual, most));
	else if (whole && (around->guest || text_is(budget->text, SIZE_RAM_OR_LESS)))
		*budget = value_of_size(most);
	else if (whole || budget->integer > most)
		return fail(err, "a budget of %s is more than %s, which is %s", budget->text,
			    size_exact(most).text,
			    around->guest ? "the guest's memory" :
					    "half of the available memory; to press on a whole "
					    "machine, use --guest");
	if (budget->integer < LEAST_BUDGET)
		return fail(err, "a budget of %s is below %s", budget->text,
			    size_exact(LEAST_BUDGET).text);
	return 0;
}

static int settle(struct param_value *values, const struct surroundings *around, struct error *err)
{
	if (settle_budget(&values[BUDGET], around, err))
		return -1;
	if (param_is_auto(&values[BACKING]))
		values[BACKING] = value_of_choice(
			backings, around->swap_bytes >= block_count(values) * BLOCK_BYTES ?
					  BACKING_ANONYMOUS :
					  BACKING_FILE);
	if (values[BACKING].integer == BACKING_FILE && around->in_memory)
		return fail(err, "its memory is a file on the target, which a filesystem in memory "
				 "cannot give back; use a target on a disk");
	return 0;
}

static struct space_need space_need(const struct workspace *space)
{
	if (space->values[BACKING].integer == BACKING_ANONYMOUS)
		return (struct space_need){ 0 };
	return (struct space_need){ .scratch_bytes = block_count(space->values) * BLOCK_BYTES,
				    .files = 1 };
}

/* The file has no name, so unmapping it frees it. */
static int map_memory(const struct workspace *space, size_t bytes, char **memory, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/memory", space->scratch);
	AUTO_CLOSE int fd = -1;

	if (space->values[BACKING].integer == BACKING_FILE) {
		fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (fd < 0 || unlink(path) || ftruncate(fd, (off_t)bytes))
			return fail_errno(err, "cannot create %s", path);
	}
	*memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
		       fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED, fd, 0);
	if (*memory == MAP_FAILED)
		return fail_errno(err, "cannot map %s of memory", size_about(bytes).text);
	return 0;
}

/* Copies a block, or fills it with noise if `from` is NULL. */
static void fill(char *block, const char *from, struct noise *noise, struct load_progress *progress)
{
	for (size_t at = 0, step; at < BLOCK_BYTES; at += step) {
		step = load_progress_step(progress, (size_t)min_u64(BLOCK_BYTES - at, NOISE_BYTES));
		memcpy(block + at, from ? from + at : noise_next(noise, step), step);
		load_progress_count_operation(progress, step);
	}
	load_progress_advance(progress, 1);
}

static int run(const struct workspace *space, struct error *err)
{
	const uint64_t blocks = block_count(space->values);
	const uint64_t full = min_u64(blocks, space->values[BUDGET].integer / BLOCK_BYTES);
	const uint64_t half = blocks / 2;
	AUTO_NOISE struct noise noise = noise_new(space->data_seed);
	char *memory;

	if (file_poke("/proc/self/oom_score_adj", "1000", err) ||
	    map_memory(space, blocks * BLOCK_BYTES, &memory, err))
		return -1;
	load_progress_expect(space->progress, OPERATIONS_IN_PASS);
	for (uint64_t done = 0; done < 2 * blocks; done++) {
		const uint64_t index = done < blocks ? done : done - blocks;
		const uint64_t other = index < half ? index + half : index - half;
		char *block = memory + index * BLOCK_BYTES;

		if (done && done % OPERATIONS_IN_PASS == 0)
			load_progress_end_pass(space->progress);
		if (done == full)
			load_progress_announce(space->progress);
		fill(block, done < blocks ? NULL : memory + other * BLOCK_BYTES, &noise,
		     space->progress);
	}
	return munmap(memory, blocks * BLOCK_BYTES) ? fail_errno(err, "cannot free its memory") : 0;
}

const struct load mem_load = {
	.work = {
		.name = "mem_load",
		.summary = "fills, copies and frees more than a budget of memory; ten 1M blocks a pass",
		WORKLOAD_PARAMS(params),
		.settle = settle,
		.space_need = space_need,
		.run = run,
	},
	.rate_unit = RATE_BYTES,
	.in_place_of_workers = "percent, for more pressure",
	.uncounted = true,
	.announces = true,
	.needs_memory_bound = true,
	.classic = true,
};
