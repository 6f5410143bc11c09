#include "harness/record/bounds.h"

#include <string.h>

#include "lib/util/text.h"

#define MOST_IN_A_LIST 1024
#define LONGEST_FACT_BYTES ((size_t)8 * LONGEST_NAME_BYTES) /* one may quote several names */
#define MOST_METRICS 512
#define MOST_ROWS 2000
#define MOST_BLOCKS 4000
#define MOST_CELLS 20000

/* Checks the length of every text and key in the value of `key`. */
static int check_texts(json_t *value, const char *key, size_t most, struct error *err)
{
	const char *inner;
	json_t *member;
	size_t i;

	if (max_u64(json_string_length(value), strlen(key)) > most) {
		error_set(err, "\"%.40s\" is longer than %zu bytes", key, most);
		return fail_about(err, text_intern(key), NULL);
	}
	json_array_foreach(value, i, member)
		if (check_texts(member, key, most, err))
			return -1;
	json_object_foreach(value, inner, member)
		if (check_texts(member, inner, most, err))
			return -1;
	return 0;
}

static int check_names(json_t *value, const char *key, struct error *err)
{
	return check_texts(value, key, LONGEST_NAME_BYTES, err);
}

static int check_count(size_t count, size_t most, const char *things, struct error *err)
{
	return count > most ? fail(err, "there are more than %zu %s", most, things) : 0;
}

int bounds_check_header(json_t *header, struct error *err)
{
	const json_t *plan = json_object_get(header, "plan");
	json_t *kernels = json_object_get(header, "kernels");
	json_t *targets = json_object_get(plan, "targets");
	json_t *views = json_object_get(json_object_get(plan, "job"), "views");
	size_t metrics = 0;
	const json_t *view;
	size_t i;

	json_array_foreach(views, i, view)
		metrics += max_u64(1, json_array_size(json_object_get(view, "metrics")));
	if (check_count(json_array_size(kernels), MOST_IN_A_LIST, "kernels in a run", err) ||
	    check_count(json_array_size(targets), MOST_IN_A_LIST, "targets in a run", err) ||
	    check_count(json_array_size(json_object_get(plan, "loads")), MOST_IN_A_LIST,
			"loads in a run", err) ||
	    check_count(metrics, MOST_METRICS, "metrics in a job's views", err) ||
	    check_names(kernels, "kernels", err) || check_names(targets, "targets", err) ||
	    check_names(views, "views", err))
		return -1;
	return check_names(json_object_get(header, "machine"), "machine", err);
}

int bounds_count_cell(struct results *results, const char *row, const char *load, struct error *err)
{
	AUTO_FREE char *cell = xprintf("%s\n%s", row, load);

	map_add(&results->rows_seen, row);
	map_add(&results->blocks_seen, load);
	map_add(&results->cells_seen, cell);
	results->too_large = check_count(map_count(&results->rows_seen), MOST_ROWS,
					 "rows (kernels times targets) in one report", err) ||
			     check_count(map_count(&results->blocks_seen), MOST_BLOCKS,
					 "settings of job and load in one report", err) ||
			     check_count(map_count(&results->cells_seen), MOST_CELLS,
					 "cells (rows times jobs and loads) in one report", err);
	return results->too_large ? fail_adding(err, "; take fewer at a time") : 0;
}

int bounds_check_facts(const json_t *record, struct error *err)
{
	if (check_texts(json_object_get(record, "facts"), "facts", LONGEST_FACT_BYTES, err))
		return -1;
	return check_texts(json_object_get(record, "job_facts"), "job_facts", LONGEST_FACT_BYTES,
			   err);
}

int bounds_count_sample(struct results *results, struct run *run, const struct sample *sample,
			struct error *err)
{
	const int64_t indexes[] = { run - results->runs, sample->kernel, sample->target,
				    sample->load, sample->job };
	const struct conditions conditions = run_conditions(run, sample);
	AUTO_FREE char *row = NULL;
	AUTO_FREE char *load = NULL;

	if (check_count(sample->job_figures.phase_count + sample->job_figures.counter_count,
			MOST_METRICS, "phases and counters in a sample", err))
		return -1;
	if (map_get(&results->indexes_counted, indexes, sizeof(indexes)) != UNKNOWN)
		return 0;
	map_put(&results->indexes_counted, indexes, sizeof(indexes), 0);
	row = conditions_key(&conditions, PARTS_OF_ROW, IDENTITY_PLACE);
	load = conditions_key(&conditions, PART_JOB | PART_LOAD, IDENTITY_PLACE);
	return bounds_count_cell(results, row, load, err);
}
