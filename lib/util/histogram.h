/*
 * Latencies in a fixed space, from which percentiles come to within 1%. The buckets are those of
 * fio's histograms, so fio's bins go in without loss.
 */
#pragma once

#include "lib/util/base.h"

#define HISTOGRAM_FINE_BITS 6
#define HISTOGRAM_BUCKETS ((64 - HISTOGRAM_FINE_BITS) << HISTOGRAM_FINE_BITS)

struct histogram {
	uint32_t buckets[HISTOGRAM_BUCKETS];
	uint64_t count;
	int64_t maximum;
};

void histogram_add(struct histogram *histogram, int64_t value);
/* Adds so many of one value. A negative count takes back earlier ones. */
void histogram_add_many(struct histogram *histogram, int64_t value, int64_t count);
/* The value in the middle of a bucket. */
int64_t histogram_value(uint32_t bucket);
/* The least value that this share of them does not exceed; UNKNOWN if there are none. */
int64_t histogram_quantile(const struct histogram *histogram, double share);
