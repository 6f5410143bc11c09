/* PostMark's work, with the system calls of the original, in the phases that it times. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/postmark/settings.h"
#include "lib/util/clock.h"
#include "lib/util/histogram.h"
#include "lib/util/random.h"

#define PRINTABLE_CHARACTERS 95
#define LEGACY_RANGE 0x8000U
#define BIAS_RANGE 10
#define PATH_BYTES 48

const char *const postmark_operations[OPERATIONS] = { "create", "read", "append", "delete" };
const struct postmark_quantile postmark_quantiles[POSTMARK_QUANTILES] = {
	{ "p50", 0.5 },
	{ "p99", 0.99 },
	{ "max", 1 },
};

struct pool_file {
	uint32_t size; /* 0 in a free slot */
	uint32_t id;
	uint32_t subdirectory;
	uint32_t location;
};

/* PostMark's choices: its generators, and its table of files. Nothing in it touches a disk. */
struct pool {
	gsl_rng *rng; /* NULL for the legacy generator */
	uint32_t legacy_state;
	struct size_range sizes;
	struct locations locations;
	uint32_t total_weight;
	uint32_t subdirectories;

	struct pool_file *files;
	uint32_t slots;
	uint32_t next_slot;
	uint32_t lowest_free; /* no slot below it is free */
	uint32_t reachable; /* files in the slots that the generator can draw */
	uint32_t created;
	uint32_t in_use;
	uint32_t most_in_use;
	uint64_t disk_bytes;
	uint64_t most_disk_bytes;
};

/* The values were checked beforehand. */
static void pool_open(struct pool *pool, const struct param_value *values)
{
	*pool = (struct pool){
		.legacy_state = (uint32_t)values[POSTMARK_SEED].integer,
		.subdirectories = (uint32_t)values[POSTMARK_SUBDIRECTORIES].integer,
		.slots = 2 * (uint32_t)values[POSTMARK_NUMBER].integer,
	};
	postmark_parse_sizes(values[POSTMARK_SIZE].text, &pool->sizes, IGNORED_ERROR);
	locations_parse(values[POSTMARK_LOCATION].text, &pool->locations, IGNORED_ERROR);
	for (size_t i = 0; i < pool->locations.count; i++)
		pool->total_weight += pool->locations.items[i].weight;
	if (!values[POSTMARK_GENERATOR].integer) {
		pool->rng = must(gsl_rng_alloc(gsl_rng_mt19937_1999));
		gsl_rng_set(pool->rng, pool->legacy_state);
	}
	pool->files = xcalloc(pool->slots, sizeof(*pool->files));
}

/* Draws a number from 0 to limit - 1. A limit of 0 draws nothing. */
static uint32_t pool_draw(struct pool *pool, uint32_t limit)
{
	if (!limit)
		return 0;
	if (pool->rng)
		return (uint32_t)gsl_rng_get(pool->rng) % limit;
	pool->legacy_state = pool->legacy_state * 1103515245U + 12345U;
	return (pool->legacy_state >> 16) % LEGACY_RANGE % limit;
}

static bool is_reachable(const struct pool *pool, uint32_t slot)
{
	return pool->rng || slot < LEGACY_RANGE;
}

static uint32_t draw_location(struct pool *pool)
{
	uint32_t location = 0;

	for (uint32_t left = pool_draw(pool, pool->total_weight);
	     left >= pool->locations.items[location].weight;)
		left -= pool->locations.items[location++].weight;
	return location;
}

static void pool_grow(struct pool *pool, struct pool_file *file, uint32_t bytes)
{
	pool->disk_bytes -= file->size ? entry_disk_bytes(file->size) : 0;
	file->size += bytes;
	pool->disk_bytes += entry_disk_bytes(file->size);
	pool->most_disk_bytes = max_u64(pool->most_disk_bytes, pool->disk_bytes);
}

/* Adds a file to the table; NULL if there is no free slot. */
static struct pool_file *pool_add(struct pool *pool)
{
	uint32_t slot = pool->next_slot;
	struct pool_file *file;

	if (slot == pool->slots || pool->files[slot].size) {
		while (pool->lowest_free < pool->slots && pool->files[pool->lowest_free].size)
			pool->lowest_free++;
		slot = pool->lowest_free;
	}
	if (slot == pool->slots)
		return NULL;
	pool->next_slot = slot + 1;
	pool->reachable += is_reachable(pool, slot);
	file = &pool->files[slot];
	file->id = ++pool->created;
	file->location = pool->locations.count > 1 ? draw_location(pool) : 0;
	file->subdirectory = pool->subdirectories > 1 ? pool_draw(pool, pool->subdirectories) : 0;
	pool_grow(pool, file,
		  pool->sizes.low + pool_draw(pool, pool->sizes.high - pool->sizes.low));
	pool->most_in_use = (uint32_t)max_u64(pool->most_in_use, ++pool->in_use);
	return file;
}

/* Draws a file in use. pool->reachable must not be 0. */
static struct pool_file *pool_pick(struct pool *pool)
{
	struct pool_file *file;

	do
		file = &pool->files[pool_draw(pool, pool->slots)];
	while (!file->size);
	return file;
}

static void pool_remove(struct pool *pool, struct pool_file *file)
{
	const uint32_t slot = (uint32_t)(file - pool->files);

	pool->disk_bytes -= entry_disk_bytes(file->size);
	pool->in_use--;
	file->size = 0;
	pool->reachable -= is_reachable(pool, slot);
	if (slot < pool->lowest_free)
		pool->lowest_free = slot;
}

struct bench {
	const struct param_value *values;
	bool dry; /* it makes the choices, and touches no file */
	struct pool pool;
	char *filler;
	char *buffer;
	struct histogram latencies[OPERATIONS];
	uint64_t read_bytes;
	uint64_t written_bytes;
};

/* Returns the end of the text. snprintf would take a fifth of the job's own instructions. */
static char *put_number(char *text, uint32_t number)
{
	char *end = text + 1;

	for (uint32_t rest = number; rest >= 10; rest /= 10)
		end++;
	*end = '\0';
	for (char *digit = end; digit > text; number /= 10)
		*--digit = (char)('0' + number % 10);
	return end;
}

static char *directory_of(const struct pool *pool, uint32_t location, uint32_t subdirectory,
			  char *path)
{
	*path = '\0';
	if (pool->locations.count > 1)
		path = stpcpy(put_number(stpcpy(path, "l"), location), "/");
	if (pool->subdirectories > 1)
		path = stpcpy(put_number(stpcpy(path, "s"), subdirectory), "/");
	return path;
}

/* PostMark ends with a call for the rest even where none is left. */
static bool move_blocks(struct bench *bench, FILE *file, int fd, bool reading, uint32_t size)
{
	const uint32_t block =
		(uint32_t)bench->values[reading ? POSTMARK_READ : POSTMARK_WRITE].integer;

	for (uint32_t done = 0;; done += block) {
		const size_t length = min_u64(size - done, block);
		size_t moved;

		if (reading)
			moved = file ? fread(bench->buffer, 1, length, file) :
				       (size_t)read(fd, bench->buffer, length);
		else
			moved = file ? fwrite_unlocked(bench->filler + done, 1, length, file) :
				       (size_t)write(fd, bench->filler + done, length);
		if (moved != length || length < block)
			return moved == length;
	}
}

static bool transfer(struct bench *bench, enum postmark_operation operation, const char *path,
		     uint32_t size)
{
	static const char *const modes[] = { "w", "r", "a" };
	static const int flags[] = { O_RDWR | O_CREAT, O_RDONLY, O_RDWR | O_APPEND };
	const bool reading = operation == OPERATION_READ;
	bool moved;

	*(reading ? &bench->read_bytes : &bench->written_bytes) += size;
	if (bench->values[POSTMARK_BUFFERING].integer) {
		FILE *file = fopen(path, modes[operation]);

		moved = file && move_blocks(bench, file, -1, reading, size);
		return file && fclose(file) == 0 && moved;
	}
	const int fd = open(path, flags[operation], 0644);

	moved = fd >= 0 && move_blocks(bench, NULL, fd, reading, size);
	return fd >= 0 && close(fd) == 0 && moved;
}

static int operate(struct bench *bench, enum postmark_operation operation,
		   const struct pool_file *file, uint32_t size, struct error *err)
{
	char path[PATH_BYTES];
	int64_t start_ns;

	if (bench->dry)
		return 0;
	put_number(directory_of(&bench->pool, file->location, file->subdirectory, path), file->id);
	errno = 0;
	start_ns = now_ns();
	if (operation == OPERATION_DELETE ? unlink(path) == 0 :
					    transfer(bench, operation, path, size)) {
		histogram_add(&bench->latencies[operation], now_ns() - start_ns);
		return 0;
	}
	if (!errno)
		return fail(err, "cannot %s all of the file %s", postmark_operations[operation],
			    path);
	return fail_errno(err, "cannot %s the file %s", postmark_operations[operation], path);
}

static int create_one(struct bench *bench, struct error *err)
{
	const struct pool_file *file = pool_add(&bench->pool);

	return file ? operate(bench, OPERATION_CREATE, file, file->size, err) : 0;
}

static int create_all(struct bench *bench, struct error *err)
{
	for (uint64_t i = 0; i < bench->values[POSTMARK_NUMBER].integer; i++)
		if (create_one(bench, err))
			return -1;
	return 0;
}

static int delete_one(struct bench *bench, struct pool_file *file, struct error *err)
{
	pool_remove(&bench->pool, file);
	return operate(bench, OPERATION_DELETE, file, 0, err);
}

static int read_or_append(struct bench *bench, struct error *err)
{
	struct pool *pool = &bench->pool;
	const bool reads = pool_draw(pool, BIAS_RANGE) < bench->values[POSTMARK_BIAS_READ].integer;
	struct pool_file *file = pool_pick(pool);
	uint32_t size;

	if (reads)
		return operate(bench, OPERATION_READ, file, file->size, err);
	if (file->size >= pool->sizes.high)
		return 0;
	size = pool_draw(pool, pool->sizes.high - file->size) + 1;
	pool_grow(pool, file, size);
	return operate(bench, OPERATION_APPEND, file, size, err);
}

static int create_or_delete(struct bench *bench, struct error *err)
{
	if (pool_draw(&bench->pool, BIAS_RANGE) < bench->values[POSTMARK_BIAS_CREATE].integer)
		return create_one(bench, err);
	return delete_one(bench, pool_pick(&bench->pool), err);
}

static int transact(struct bench *bench, struct error *err)
{
	for (uint64_t done = 0; done < bench->values[POSTMARK_TRANSACTIONS].integer; done++) {
		if (!bench->pool.reachable)
			return fail(err,
				    "out of files after %" PRIu64
				    " transactions; raise postmark.number or postmark.bias_create",
				    done);
		if ((bench->values[POSTMARK_BIAS_READ].number >= 0 && read_or_append(bench, err)) ||
		    (bench->values[POSTMARK_BIAS_CREATE].number >= 0 &&
		     create_or_delete(bench, err)))
			return -1;
	}
	return 0;
}

static int make_directories(const struct pool *pool, struct error *err)
{
	char path[PATH_BYTES];

	for (uint32_t location = 0; location < max_u64(pool->locations.count, 1); location++) {
		snprintf(path, sizeof(path), "l%" PRIu32, location);
		if (pool->locations.count > 1 && mkdir(path, 0700))
			return fail_errno(err, "cannot make the directory %s", path);
		for (uint32_t i = 0; pool->subdirectories > 1 && i < pool->subdirectories; i++) {
			directory_of(pool, location, i, path);
			if (mkdir(path, 0700))
				return fail_errno(err, "cannot make the directory %s", path);
		}
	}
	return 0;
}

/* PostMark draws twice the text that it can ever write. */
static void make_filler(struct bench *bench)
{
	const uint32_t high = bench->pool.sizes.high;

	bench->filler = xcalloc(high, 1);
	bench->buffer = xcalloc(min_u64(high, bench->values[POSTMARK_READ].integer), 1);
	for (uint32_t i = 0; i < 2 * high; i++) {
		const uint32_t drawn = pool_draw(&bench->pool, PRINTABLE_CHARACTERS);

		if (i < high)
			bench->filler[i] = (char)(' ' + drawn);
	}
}

static void count_all(const struct bench *bench, uint64_t deleted_before, struct job_phases *phases)
{
	static const char *const counted[OPERATIONS] = { "created", "read", "appended", "deleted" };

	job_phases_set_counter(phases, "transactions",
			       (int64_t)bench->values[POSTMARK_TRANSACTIONS].integer);
	for (size_t i = 0; i < OPERATIONS; i++)
		job_phases_set_counter(phases, counted[i], (int64_t)bench->latencies[i].count);
	job_phases_set_counter(phases, "created_alone",
			       (int64_t)bench->values[POSTMARK_NUMBER].integer);
	job_phases_set_counter(
		phases, "deleted_alone",
		(int64_t)(bench->latencies[OPERATION_DELETE].count - deleted_before));
	job_phases_set_counter(phases, "read_bytes", (int64_t)bench->read_bytes);
	job_phases_set_counter(phases, "written_bytes", (int64_t)bench->written_bytes);
	for (size_t i = 0; i < OPERATIONS; i++) {
		for (size_t k = 0; k < POSTMARK_QUANTILES; k++) {
			AUTO_FREE char *name = xprintf("%s_%s_ns", postmark_operations[i],
						       postmark_quantiles[k].name);

			job_phases_set_counter(phases, name,
					       histogram_quantile(&bench->latencies[i],
								  postmark_quantiles[k].share));
		}
	}
}

static int run_phases(struct bench *bench, struct job_phases *phases, struct error *err)
{
	uint64_t deleted_before;

	job_phases_open(phases, ".");
	job_phases_begin(phases, "creation");
	if (create_all(bench, err))
		return -1;
	job_phases_end(phases);

	job_phases_begin(phases, "transactions");
	if (transact(bench, err))
		return -1;
	job_phases_end(phases);

	deleted_before = bench->latencies[OPERATION_DELETE].count;
	job_phases_begin(phases, "deletion");
	for (uint32_t slot = 0; slot < bench->pool.slots; slot++)
		if (bench->pool.files[slot].size &&
		    delete_one(bench, &bench->pool.files[slot], err))
			return -1;
	job_phases_end(phases);
	count_all(bench, deleted_before, phases);
	return 0;
}

static void bench_close(struct bench *bench)
{
	gsl_rng_free(bench->pool.rng);
	free(bench->pool.files);
	free(bench->filler);
	free(bench->buffer);
}

#define AUTO_BENCH __attribute__((cleanup(bench_close)))

struct space_need postmark_peak(const struct param_value *values)
{
	AUTO_BENCH struct bench bench = { .values = values, .dry = true };

	pool_open(&bench.pool, values);
	make_filler(&bench);
	/* A run that is out of files has had its peak. */
	create_all(&bench, IGNORED_ERROR);
	transact(&bench, IGNORED_ERROR);
	return (struct space_need){ .scratch_bytes = bench.pool.most_disk_bytes,
				    .files = bench.pool.most_in_use };
}

int postmark_run(const struct workspace *space, struct error *err)
{
	AUTO_BENCH struct bench bench = { .values = space->values };

	if (chdir(space->scratch))
		return fail_errno(err, "cannot enter %s", space->scratch);
	pool_open(&bench.pool, space->values);
	if (make_directories(&bench.pool, err))
		return -1;
	make_filler(&bench);
	return run_phases(&bench, space->phases, err);
}
