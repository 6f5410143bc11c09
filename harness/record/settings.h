/*
 * The options of a run that say how its samples are taken. A setting is a member here and a row in
 * settings.c. The row gives it its option and its key in plan files, and carries it into the
 * results, to a guest, into the check on --resume, and into the identity and the name of its cells.
 */
#pragma once

#include "lib/util/schema.h"

/* The parts of "contest run --help" that list settings. */
#define HEADING_MOST "Most runs need only these"
#define HEADING_WHERE "Where"
#define HEADING_HOW "How"
#define HEADING_WHY "Why"

enum cache_method {
	CACHE_UNKNOWN,
	CACHE_REMOUNT,
	CACHE_EVICT,
	CACHE_DROP,
	CACHE_WARM,
};

enum until_figure {
	UNTIL_NONE,
	UNTIL_RATIO,
	UNTIL_STRETCH,
};

enum clock {
	CLOCK_UNCHOSEN,
	CLOCK_REAL,
	CLOCK_VIRTUAL,
};

struct settings {
	uint32_t rounds; /* with `until`, the least */
	double until; /* how far an interval may reach, as a share; NaN for none */
	enum until_figure until_on;
	double threshold; /* the change that decides a verdict, as a share; NaN for none */
	const char *on; /* the columns that decide it */
	const char *goal; /* "COLUMN<VALUE", which a report seeks among the values of --vary */
	int64_t max_time_ns; /* UNKNOWN: none */
	bool fairness;
	bool monitors;
	bool probes;
	const char *during;
	uint32_t seed;
	uint32_t make_jobs;
	uint32_t cpus; /* a guest's; on the host, what the work is confined to, or 0 */
	enum clock clock;
	double cpu_speed; /* NaN in real time */
	uint32_t parallel; /* how many steps are taken at a time */
	enum cache_method cache;
	int64_t head_start_ns; /* UNKNOWN: until the load is steady */
	int64_t timeout_ns; /* UNKNOWN: none */
	bool remake;
	bool retakes;
};

extern const struct schema settings_schema;

/* Each setting at its default, or none. */
struct settings settings_preset(void);
const char *cache_method_name(enum cache_method method);
const char *clock_name(enum clock clock);
/* "; virtual time" with the CPU's speed, or "" in real time; interned. */
const char *settings_clock_text(const struct settings *settings);
