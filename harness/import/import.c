#include "harness/import/import.h"

#include <string.h>

size_t import_run(struct results *results, enum origin origin, const char *source, const char *job)
{
	struct run *run = ARRAY_PUSH(results->runs, results->run_count);
	json_t *plan;

	run->origin = origin;
	run->header = must(json_object());
	put_text(put_object(run->header, "machine"), "source", source);
	put_array(run->header, "kernels");
	plan = put_object(run->header, "plan");
	put_text(put_object(plan, "job"), "name", job);
	put_array(plan, "loads");
	append_object(put_array(plan, "targets"));
	return results->run_count - 1;
}

/* A load's entry never equals a kernel's, so one map serves both arrays. */
static int64_t index_in(struct run *run, json_t *array, json_t *wanted)
{
	AUTO_FREE char *key = must(json_dumps(wanted, JSON_COMPACT));

	if (map_get(&run->places_seen, key, strlen(key)) == UNKNOWN) {
		map_put(&run->places_seen, key, strlen(key), (int64_t)json_array_size(array));
		json_array_append(array, wanted);
	}
	return map_get(&run->places_seen, key, strlen(key));
}

int64_t import_load(struct run *run, const char *name)
{
	json_auto_t *load = must(json_object());

	put_text(load, "name", name);
	return index_in(run, json_object_get(json_object_get(run->header, "plan"), "loads"), load);
}

int64_t import_kernel(struct run *run, const char *label, int64_t copy)
{
	json_auto_t *kernel = must(json_object());

	put_text(kernel, "label", label);
	put_counter(kernel, "copy", copy);
	return index_in(run, json_object_get(run->header, "kernels"), kernel);
}

void import_sample(struct run *run, struct sample sample)
{
	sample.number = (int64_t)run->sample_count + 1;
	sample.target = sample.job_target = 0;
	*ARRAY_PUSH(run->samples, run->sample_count) = sample;
}
