#include "lib/util/histogram.h"

#include <math.h>

#define FINE (1U << HISTOGRAM_FINE_BITS)

/* Each power of two is cut into FINE equal buckets. */
static uint32_t bucket_of(uint64_t value)
{
	const uint32_t bits = 64 - (uint32_t)__builtin_clzll(value | FINE);
	const uint32_t shift = bits - HISTOGRAM_FINE_BITS - 1;

	return shift * FINE + (uint32_t)(value >> shift);
}

int64_t histogram_value(uint32_t bucket)
{
	const uint32_t shift = bucket < FINE ? 0 : bucket / FINE - 1;

	return ((int64_t)(bucket - shift * FINE) << shift) + (INT64_C(1) << shift) / 2;
}

void histogram_add_many(struct histogram *histogram, int64_t value, int64_t count)
{
	histogram->buckets[bucket_of((uint64_t)max_i64(value, 0))] += (uint32_t)count;
	histogram->count += (uint64_t)count;
	histogram->maximum = max_i64(histogram->maximum, value);
}

void histogram_add(struct histogram *histogram, int64_t value)
{
	histogram_add_many(histogram, value, 1);
}

int64_t histogram_quantile(const struct histogram *histogram, double share)
{
	const uint64_t rank = max_u64((uint64_t)ceil(share * (double)histogram->count), 1);
	uint64_t seen = 0;

	for (uint32_t bucket = 0; rank < histogram->count && bucket < HISTOGRAM_BUCKETS; bucket++)
		if ((seen += histogram->buckets[bucket]) >= rank)
			return min_i64(histogram_value(bucket), histogram->maximum);
	return histogram->count ? histogram->maximum : UNKNOWN;
}
