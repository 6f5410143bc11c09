#include "harness/store/results.h"

#include <stdlib.h>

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

void results_free(struct results *results)
{
	for (size_t i = 0; i < results->run_count; i++) {
		struct run *run = &results->runs[i];

		for (size_t k = 0; k < run->sample_count; k++)
			sample_free(&run->samples[k]);
		free(run->samples);
		json_decref(run->header);
	}
	free(results->runs);
	strv_free(&results->warnings);
	json_decref(results->run_indexes);
	json_decref(results->samples_seen);
	*results = (struct results){ 0 };
}
