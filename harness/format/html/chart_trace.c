#include "harness/format/html/chart_trace.h"

#include <math.h>

/* The last stretch ends with the job. If it is this short, its rate is mostly rounding. */
#define SHORTEST_LAST_SHARE 0.25

static double number_at(const json_t *array, size_t index)
{
	const json_t *value = json_array_get(array, index);

	return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

static bool ends_in_sliver(const json_t *times)
{
	const size_t count = json_array_size(times);
	const double last = number_at(times, count - 1);
	const double before = number_at(times, count - 2);

	return count > 1 && last - before < SHORTEST_LAST_SHARE * before / (double)(count - 1);
}

struct trace trace_of(const json_t *timeline, const char *key, enum trace_kind kind, double scale)
{
	const json_t *times = json_object_get(timeline, "at_us");
	const json_t *values = json_object_get(timeline, key);
	const size_t count = json_array_size(values) ? json_array_size(times) : 0;
	const size_t stride = (count + MOST_TRACE_STEPS - 1) / MOST_TRACE_STEPS;
	const size_t skipped = ends_in_sliver(times) ? count - 2 : SIZE_MAX;
	struct trace trace = { .count = 0 };
	double start_s = 0;
	double before = 0;
	double worst = NAN;

	for (size_t i = 0; i < count; i++) {
		const double end_s = number_at(times, i) / 1e6;
		const double total = number_at(values, i);
		double value;

		worst = fmax(worst, total);
		if (i + 1 < count && (i == skipped || (i + 1) % stride))
			continue;
		if (!(end_s > start_s))
			break;
		value = scale *
			(kind == TRACE_WORST ? worst : (total - before) / (end_s - start_s));
		trace.ends_s[trace.count] = end_s;
		trace.values[trace.count++] = isfinite(value) && value >= 0 ? value : (double)NAN;
		start_s = end_s;
		before = total;
		worst = NAN;
	}
	return trace;
}

static long scaled(double value, double most, int size)
{
	return most > 0 ? lround(size * fmin(value / most, 1)) : 0;
}

void trace_print(const struct trace *trace, double longest_s, double highest, FILE *out)
{
	long x = 0;

	for (size_t i = 0; i < trace->count; i++) {
		const long end = scaled(trace->ends_s[i], longest_s, TRACE_WIDTH);

		if (!isnan(trace->values[i])) {
			const long y =
				TRACE_HEIGHT - scaled(trace->values[i], highest, TRACE_HEIGHT);

			if (i && !isnan(trace->values[i - 1]))
				fprintf(out, "V%ldH%ld", y, end);
			else
				fprintf(out, "M%ld %ldH%ld", x, y, end);
		}
		x = end;
	}
}
