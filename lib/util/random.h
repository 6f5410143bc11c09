/* Seeded choices, from GSL, and bulk data that storage can neither compress nor deduplicate. */
#pragma once

#include <gsl/gsl_rng.h>

#include "lib/util/base.h"

#define AUTO_RNG __attribute__((cleanup(rng_free_at)))

gsl_rng *rng_new(uint32_t seed);
void rng_free_at(gsl_rng **rng);
/* Draws a number from 0 to limit - 1. */
uint32_t rng_below(gsl_rng *rng, uint32_t limit);

/* A seed for one of many streams that derive from `seed`. */
uint64_t seed_mix(uint64_t seed, uint64_t stream);

#define NOISE_BYTES ((size_t)256 * 1024)
#define AUTO_NOISE __attribute__((cleanup(noise_free)))

struct noise {
	uint64_t *words;
	uint64_t state;
	size_t used;
};

struct noise noise_new(uint64_t seed);
/* The next `size` bytes, at most NOISE_BYTES. They are valid until the next call. */
const void *noise_next(struct noise *noise, size_t size);
void noise_free(struct noise *noise);
/* A seed for names that nobody can guess. */
uint64_t seed_unpredictable(void);
