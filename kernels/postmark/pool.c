#include "kernels/postmark/pool.h"

#include <stdlib.h>

#include "lib/fs/tree.h"

#define LEGACY_RANGE 0x8000U

int pool_open(struct pool *pool, const struct param_value *values, struct error *err)
{
	*pool = (struct pool){
		.legacy_state = (uint32_t)values[POSTMARK_SEED].integer,
		.subdirectories = (uint32_t)values[POSTMARK_SUBDIRECTORIES].integer,
		.slots = 2 * (uint32_t)values[POSTMARK_NUMBER].integer,
	};
	if (postmark_parse_sizes(values[POSTMARK_SIZE].text, &pool->sizes, err) ||
	    locations_parse(values[POSTMARK_LOCATION].text, &pool->locations, err))
		return -1;
	for (size_t i = 0; i < pool->locations.count; i++)
		pool->total_weight += pool->locations.items[i].weight;
	if (!values[POSTMARK_GENERATOR].integer) {
		pool->rng = must(gsl_rng_alloc(gsl_rng_mt19937_1999));
		gsl_rng_set(pool->rng, pool->legacy_state);
	}
	pool->files = xcalloc(pool->slots, sizeof(*pool->files));
	return 0;
}

void pool_close(struct pool *pool)
{
	gsl_rng_free(pool->rng);
	locations_free(&pool->locations);
	free(pool->files);
}

uint32_t pool_draw(struct pool *pool, uint32_t limit)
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

void pool_grow(struct pool *pool, struct pool_file *file, uint32_t bytes)
{
	pool->disk_bytes -= file->size ? entry_disk_bytes(file->size) : 0;
	file->size += bytes;
	pool->disk_bytes += entry_disk_bytes(file->size);
	pool->most_disk_bytes = max_u64(pool->most_disk_bytes, pool->disk_bytes);
}

struct pool_file *pool_add(struct pool *pool)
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

struct pool_file *pool_pick(struct pool *pool)
{
	struct pool_file *file;

	do
		file = &pool->files[pool_draw(pool, pool->slots)];
	while (!file->size);
	return file;
}

void pool_remove(struct pool *pool, struct pool_file *file)
{
	const uint32_t slot = (uint32_t)(file - pool->files);

	pool->disk_bytes -= entry_disk_bytes(file->size);
	pool->in_use--;
	file->size = 0;
	pool->reachable -= is_reachable(pool, slot);
	if (slot < pool->lowest_free)
		pool->lowest_free = slot;
}
