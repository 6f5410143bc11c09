#include "lib/util/random.h"

#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "lib/util/clock.h"

#define NOISE_WORDS (NOISE_BYTES / sizeof(uint64_t))

gsl_rng *rng_new(uint32_t seed)
{
	gsl_rng *rng = must(gsl_rng_alloc(gsl_rng_mt19937));

	gsl_rng_set(rng, seed);
	return rng;
}

void rng_free_at(gsl_rng **rng)
{
	gsl_rng_free(*rng);
}

uint32_t rng_below(gsl_rng *rng, uint32_t limit)
{
	return (uint32_t)gsl_rng_uniform_int(rng, limit);
}

/* The SplitMix64 finaliser. */
static uint64_t scramble(uint64_t value)
{
	value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
	return value ^ value >> 31;
}

uint64_t seed_mix(uint64_t seed, uint64_t stream)
{
	return scramble(scramble(seed) + (stream + 1) * UINT64_C(0x9e3779b97f4a7c15));
}

static uint64_t next_word(struct noise *noise)
{
	noise->state += UINT64_C(0x9e3779b97f4a7c15);
	return scramble(noise->state);
}

struct noise noise_new(uint64_t seed)
{
	struct noise noise = { .words = must(aligned_alloc(4096, NOISE_BYTES)), .state = seed };

	for (size_t i = 0; i < NOISE_WORDS; i++)
		noise.words[i] = next_word(&noise);
	return noise;
}

/* Inlined, so that the compiler makes it of the vectors that each caller may use. */
__attribute__((always_inline)) static inline void apply_key(uint64_t *words, uint64_t key)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < NOISE_WORDS; i += 4) {
		words[i] ^= key;
		words[i + 1] ^= key;
		words[i + 2] ^= key;
		words[i + 3] ^= key;
	}
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void apply_key_with_avx2(uint64_t *words, uint64_t key)
{
	apply_key(words, key);
}
#endif

/*
 * One new key over the random buffer leaves no run of bytes that was seen before, for a fraction
 * of the CPU time that drawing every word again would take.
 */
static void renew(struct noise *noise)
{
	const uint64_t key = next_word(noise);

#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2")) {
		apply_key_with_avx2(noise->words, key);
		return;
	}
#endif
	apply_key(noise->words, key);
}

const void *noise_next(struct noise *noise, size_t size)
{
	if (noise->used + size > NOISE_BYTES) {
		renew(noise);
		noise->used = 0;
	}
	noise->used += size;
	return (const char *)noise->words + noise->used - size;
}

void noise_free(struct noise *noise)
{
	free(noise->words);
}

uint64_t seed_unpredictable(void)
{
	uint64_t bits;

	if (getrandom(&bits, sizeof(bits), GRND_NONBLOCK) == sizeof(bits))
		return bits;
	return seed_mix((uint64_t)now_ns(), (uint64_t)getpid());
}
