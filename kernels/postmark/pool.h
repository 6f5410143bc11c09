/* PostMark's choices: its generators, and its table of files. Nothing here touches a disk. */
#pragma once

#include "kernels/postmark/settings.h"
#include "lib/util/random.h"

struct pool_file {
	uint32_t size; /* 0 in a free slot */
	uint32_t id;
	uint32_t subdirectory;
	uint32_t location;
};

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

int pool_open(struct pool *pool, const struct param_value *values, struct error *err);
void pool_close(struct pool *pool);

/* From 0 to limit - 1. A limit of 0 draws nothing. */
uint32_t pool_draw(struct pool *pool, uint32_t limit);
/* NULL if there is no free slot. */
struct pool_file *pool_add(struct pool *pool);
/* pool->reachable must not be 0. */
struct pool_file *pool_pick(struct pool *pool);
void pool_grow(struct pool *pool, struct pool_file *file, uint32_t bytes);
void pool_remove(struct pool *pool, struct pool_file *file);
