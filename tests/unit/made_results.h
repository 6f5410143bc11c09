/* Results made in memory, for the tests of the statistics. */
#pragma once

#include <math.h>

#include "harness/stats/differences.h"
#include "harness/stats/summary.h"
#include "lib/util/text.h"

/* `targets` is such as "ext4 xfs:noatime", and `loads` such as "no_load io_load". */
static inline struct run *add_run(struct results *results, const char *targets, const char *loads)
{
	struct run *run = results_add_imported(results, ORIGIN_RESULTS, "", "job");
	struct plan_record *plan = &run->header.plan;
	AUTO_STRV struct strv names = { 0 };

	imported_kernel(run, "kernel", "", 1);
	strv_split(&names, loads, " ");
	for (size_t i = 0; i < names.count; i++)
		imported_load(run, names.items[i], "");
	strv_free(&names);
	strv_split(&names, targets, " ");
	plan->target_count = 0;
	for (size_t i = 0; i < names.count; i++) {
		struct target_spec *target = ARRAY_PUSH(plan->targets, plan->target_count);
		AUTO_STRV struct strv parts = { 0 };

		strv_split(&parts, names.items[i], ":");
		schema_blank(&target_schema, target);
		target->kind = TARGET_IMAGE;
		target->type = text_intern(parts.items[0]);
		target->mount_options = text_intern(parts.items[1]);
	}
	return run;
}

/* To the last run. The load does one pass a second. */
static inline struct sample *add_sample(struct results *results, size_t target, size_t load,
					size_t round, double seconds)
{
	static struct sample blank;
	struct run *run = &results->runs[results->run_count - 1];
	struct sample *sample = ARRAY_PUSH(run->samples, run->sample_count);

	if (!blank.wall_ns)
		blank = sample_blank();
	*sample = blank;
	sample->session = results->run_count;
	sample->kernel = 0;
	sample->target = sample->job_target = (int64_t)target;
	sample->load = (int64_t)load;
	sample->round = (int64_t)round;
	sample->wall_ns = llround(seconds * 1e9);
	sample->passes = load ? seconds : 0;
	return sample;
}
