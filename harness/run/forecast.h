/* How long all that is still to do in a run will take, with its preparing. */
#pragma once

#include "harness/run/resume.h"

struct forecast {
	double seconds; /* without the samples whose time is unknown */
	double build_s; /* the part for building kernels */
	double limit_s; /* by --max-time; infinite without it */
	size_t samples;
	size_t unknown_samples;
	bool open_ended; /* the run may take any time longer */
	bool cut_short; /* by --max-time */
	bool guessed; /* some step has not run on this machine */
};

/* This changes nothing. `resumption` may be NULL. */
struct forecast forecast_of(const struct plans *plans, const struct resumption *resumption);
/* "about 12m, going by a rough guess"; interned. */
const char *forecast_text(const struct forecast *forecast);
