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
