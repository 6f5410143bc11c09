#include "harness/record/results.h"

#include <stdlib.h>

#define MOST_WARNINGS 1000

const json_t *run_plan(const struct run *run)
{
	return json_object_get(run->header, "plan");
}

static const json_t *element(const json_t *object, const char *key, int64_t index)
{
	const json_t *found = json_array_get(json_object_get(object, key), (size_t)index);

	return json_is_object(found) ? found : NULL;
}

const json_t *run_kernel(const struct run *run, int64_t index)
{
	return element(run->header, "kernels", index);
}

const json_t *run_load(const struct run *run, int64_t index)
{
	return element(run_plan(run), "loads", index);
}

const json_t *run_target(const struct run *run, int64_t index)
{
	return element(run_plan(run), "targets", index);
}

void results_warn(struct results *results, const char *name, size_t line, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list args;

	if (results->warnings.count > MOST_WARNINGS)
		return;
	va_start(args, format);
	text = results->warnings.count < MOST_WARNINGS ?
		       xvprintf(format, args) :
		       xprintf("there are more than %d warnings; the rest are not shown",
			       MOST_WARNINGS);
	va_end(args);
	strv_addf(&results->warnings, "%s:%zu: %s", name, line, text);
}

void results_free(struct results *results)
{
	for (size_t i = 0; i < results->run_count; i++) {
		struct run *run = &results->runs[i];

		for (size_t k = 0; k < run->sample_count; k++)
			sample_free(&run->samples[k]);
		free(run->samples);
		json_decref(run->header);
		map_free(&run->places_seen);
	}
	free(results->runs);
	strv_free(&results->warnings);
	map_free(&results->places_counted);
	map_free(&results->run_indexes);
	map_free(&results->samples_seen);
	map_free(&results->rows_seen);
	map_free(&results->blocks_seen);
	map_free(&results->cells_seen);
	*results = (struct results){ 0 };
}
