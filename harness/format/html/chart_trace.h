/* One track of a sample's timeline, as steps: a value for each stretch of time. */
#pragma once

#include <stdio.h>

#include "harness/format/html/chart_axis.h"
#include "lib/util/json.h"

/* As many as contest records. Of a longer timeline, every few points make one step. */
#define MOST_TRACE_STEPS 64

/* A trace is drawn in a box of this size, which is then stretched. */
#define TRACE_WIDTH 200
#define TRACE_HEIGHT 50

struct trace {
	double ends_s[MOST_TRACE_STEPS];
	double values[MOST_TRACE_STEPS]; /* NaN where unknown */
	size_t count;
};

enum trace_kind {
	TRACE_RATE, /* of a running total, per second */
	TRACE_WORST,
};

/* Empty if the timeline lacks the key. It ends where its times stop making sense. */
struct trace trace_of(const json_t *timeline, const char *key, enum trace_kind kind, double scale);
/* The data of an SVG path, with a gap for each unknown step. */
void trace_print(const struct trace *trace, double longest_s, double highest, FILE *out);
