/* A sample's counters over time, in a fixed space: when it is full, every other point goes. */
#pragma once

#include "harness/record/monitors.h"
#include "lib/util/json.h"

#define TIMELINE_POINTS 64

/* The tracks that follow those of enum monitor. All but TRACK_WORST are running totals. */
enum track {
	TRACK_TIME = MONITORS,
	TRACK_LOAD_CPU,
	TRACK_LOAD_POSITION, /* in millionths of a pass */
	TRACK_DEVICE_READ,
	TRACK_DEVICE_WRITTEN,
	TRACK_WORST, /* of each probe since the point before, or UNKNOWN */
	TRACKS = TRACK_WORST + PROBES,
};

struct point {
	int64_t values[TRACKS];
};

struct timeline {
	struct point points[TIMELINE_POINTS];
	size_t count;
	uint32_t halvings;
};

void timeline_add(struct timeline *timeline, const struct point *point);
/* Adds the last point, in place of any that are later. */
void timeline_end(struct timeline *timeline, const struct point *end);
/* Returns an object with an array for each known track, counted from `start`. */
json_t *timeline_to_json(const struct timeline *timeline, const struct point *start);
