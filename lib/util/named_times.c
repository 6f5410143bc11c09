#include "lib/util/named_times.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

void named_times_add(struct named_times *times, const char *name, int64_t ns)
{
	*ARRAY_PUSH(times->items, times->count) = (struct named_time){ g_intern_string(name), ns };
}

static int by_name(const void *first, const void *second)
{
	const struct named_time *a = first;
	const struct named_time *b = second;

	return a->name == b->name ? 0 : strcmp(a->name, b->name);
}

static int largest_first(const void *first, const void *second)
{
	const struct named_time *a = first;
	const struct named_time *b = second;

	return a->ns == b->ns ? by_name(a, b) : a->ns < b->ns ? 1 : -1;
}

void named_times_sum(struct named_times *times)
{
	struct named_time *last = times->items;

	if (!times->count)
		return;
	qsort(times->items, times->count, sizeof(*last), by_name);
	for (size_t i = 1; i < times->count; i++) {
		if (times->items[i].name == last->name)
			last->ns += min_i64(times->items[i].ns, INT64_MAX - last->ns);
		else
			*++last = times->items[i];
	}
	times->count = (size_t)(last - times->items) + 1;
	qsort(times->items, times->count, sizeof(*last), largest_first);
}

void named_times_free(struct named_times *times)
{
	free(times->items);
	*times = (struct named_times){ 0 };
}

json_t *named_times_to_json(const struct named_times *times)
{
	json_t *object = must(json_object());

	for (size_t i = 0; i < times->count; i++)
		put_counter(object, times->items[i].name, times->items[i].ns);
	return object;
}

struct named_times named_times_from_json(json_t *object)
{
	struct named_times times = { 0 };
	const char *name;
	json_t *unused;

	json_object_foreach(object, name, unused)
		if (get_counter(object, name) != UNKNOWN)
			named_times_add(&times, name, get_counter(object, name));
	return times;
}
