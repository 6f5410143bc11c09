/* Sizes, durations and counts as people write them. Size suffixes are powers of 1024. */
#pragma once

#include "lib/util/error.h"

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* "4096", "512k", "1G", "1GiB", "1.5 gb". */
int parse_size(const char *text, uint64_t *bytes, struct error *err);
/* "2" (seconds), "0.5s", "250ms", "10 min", "1h30m", "2 days". */
int parse_duration(const char *text, int64_t *ns, struct error *err);
int parse_count(const char *text, uint64_t min, uint64_t max, uint64_t *count, struct error *err);
int parse_integer(const char *text, int64_t min, int64_t max, int64_t *number, struct error *err);
/* "3%" or "3", above 0 and at most 100, as a share of 1. */
int parse_percent(const char *text, double *share, struct error *err);
int parse_number(const char *text, double min, double max, double *number, struct error *err);

/* Returned by value, so that size_about(n).text can be an argument of printf. */
struct short_text {
	char text[32];
};

/* A size that reads back as the same number: "1G", "1536M", "1000". */
struct short_text size_exact(uint64_t bytes);
/* A size to three digits: "1.50G". */
struct short_text size_about(uint64_t bytes);
/* "0.25s", "42s", "3m05s", "2h10m". */
struct short_text duration_about(int64_t ns);
