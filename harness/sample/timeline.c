#include "harness/sample/timeline.h"

#include <string.h>

#include "lib/util/clock.h"

static const char *const track_keys[TRACKS] = {
	[TRACK_TIME] = "at_ns",
	[TRACK_LOAD_CPU] = "load_cpu_ns",
	[TRACK_LOAD_POSITION] = "load_micropasses",
	[TRACK_DEVICE_READ] = "device_read_bytes",
	[TRACK_DEVICE_WRITTEN] = "device_written_bytes",
	[TRACK_WORST + PROBE_WAKEUP] = "wakeup_worst_ns",
	[TRACK_WORST + PROBE_READ] = "read_worst_ns",
	[TRACK_WORST + PROBE_FSYNC] = "fsync_worst_ns",
};

static void halve(struct timeline *timeline)
{
	for (size_t i = 0; i < TIMELINE_POINTS / 2; i++) {
		struct point kept = timeline->points[2 * i + 1];

		for (size_t k = TRACK_WORST; k < TRACKS; k++)
			if (timeline->points[2 * i].values[k] > kept.values[k])
				kept.values[k] = timeline->points[2 * i].values[k];
		timeline->points[i] = kept;
	}
	timeline->count = TIMELINE_POINTS / 2;
	timeline->halvings++;
}

void timeline_add(struct timeline *timeline, const struct point *point)
{
	timeline->points[timeline->count++] = *point;
	if (timeline->count == TIMELINE_POINTS)
		halve(timeline);
}

/* Times are kept in microseconds, which is finer than any of them is known. */
static void put_track(json_t *object, const struct timeline *timeline, const struct point *start,
		      size_t track)
{
	const char *key = track < MONITORS ? monitor_rows[track].key : track_keys[track];
	const size_t stem = strlen(key) - strlen("ns");
	const bool time = strcmp(key + stem, "ns") == 0;
	AUTO_FREE char *name = time ? xprintf("%.*sus", (int)stem, key) : xstrdup(key);
	json_auto_t *values = must(json_array());
	bool known = false;

	for (size_t i = 0; i < timeline->count; i++) {
		const int64_t raw = timeline->points[i].values[track];
		const int64_t value =
			track < TRACK_WORST ? counter_change(start->values[track], raw) : raw;

		known = known || value != UNKNOWN;
		json_array_append_new(values, value == UNKNOWN ?
						      json_null() :
						      json_integer(value / (time ? NS_PER_US : 1)));
	}
	if (known)
		json_object_set(object, name, values);
}

json_t *timeline_to_json(const struct timeline *timeline, const struct point *start)
{
	json_t *object = must(json_object());

	put_track(object, timeline, start, TRACK_TIME);
	for (size_t track = 0; track < TRACKS; track++)
		if (track < MONITORS ? monitor_rows[track].in_timeline : track != TRACK_TIME)
			put_track(object, timeline, start, track);
	return object;
}

void timeline_end(struct timeline *timeline, const struct point *end)
{
	/* The process of a full timeline was killed just before it would have halved it. */
	while (timeline->count == TIMELINE_POINTS ||
	       (timeline->count && timeline->points[timeline->count - 1].values[TRACK_TIME] >=
					   end->values[TRACK_TIME]))
		timeline->count--;
	timeline->points[timeline->count++] = *end;
}
