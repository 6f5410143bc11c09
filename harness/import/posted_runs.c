#include "harness/import/posted_runs.h"

#include <glib.h>
#include <string.h>

#include "harness/record/names.h"
#include "lib/util/text.h"

#define MOST_JOBS 200

void posted_parse_params(const char *text, struct pairs *params)
{
	AUTO_FREE char *valid = text_utf8(text);
	g_auto(GStrv) pieces = g_regex_split_simple(", *(?=[a-z_.]+ *=)", valid, 0, 0);

	for (char **piece = pieces; *piece; piece++) {
		char *sign = strchrnul(*piece, '=');
		char *value = sign + (*sign != '\0');

		*sign = '\0';
		if (*text_trim(*piece))
			pairs_add(params, *piece, text_trim(value));
	}
}

struct posted_row posted_blank_row(void)
{
	struct posted_row row = { .heading = "", .runs = 1 };

	for (size_t i = 0; i < POSTED_FIELDS; i++)
		row.figures[i] = NAN;
	return row;
}

void posted_add_figure(struct posted_row *row, const char *name, double value)
{
	if (isfinite(value))
		*ARRAY_PUSH(row->own, row->own_count) =
			(struct posted_figure){ text_intern(name), value };
}

static struct run *run_for(struct posted_runs *runs, const char *job, const struct pairs *params)
{
	AUTO_FREE char *text = params_text(&(struct workload_record){ .params = *params });
	AUTO_FREE char *key = xprintf("%s\n%s", job, text);
	struct results *results = runs->results;

	if (map_get(&runs->indexes, key, strlen(key)) == UNKNOWN) {
		struct workload_record *record =
			&results_add_imported(results, ORIGIN_POSTED, runs->name, job)
				 ->header.plan.job;

		strv_extend(&record->params.names, &params->names);
		strv_extend(&record->params.texts, &params->texts);
		record->as_posted = *text ? text_intern_taken(xprintf("(%s)", text)) : "";
		map_put(&runs->indexes, key, strlen(key), (int64_t)results->run_count - 1);
	}
	return &results->runs[map_get(&runs->indexes, key, strlen(key))];
}

struct run *posted_runs_add(struct posted_runs *runs, const char *job, const struct pairs *params,
			    struct posted_row row, struct error *err)
{
	struct run *run = run_for(runs, job, params);

	*ARRAY_PUSH(run->posted, run->posted_count) = row;
	if (++runs->rows > MOST_POSTED_ROWS)
		error_set(err, "there are more than %d rows", MOST_POSTED_ROWS);
	else if (map_count(&runs->indexes) > MOST_JOBS)
		error_set(err, "there are more than %d jobs, or settings of one", MOST_JOBS);
	else
		return run;
	return NULL;
}

void posted_runs_end(struct posted_runs *runs)
{
	struct results *results = runs->results;

	for (size_t i = results->run_count - map_count(&runs->indexes); i < results->run_count; i++)
		posted_number_kernels(&results->runs[i], true);
	map_free(&runs->indexes);
}

bool posted_number_kernels(struct run *run, bool by_heading)
{
	AUTO_MAP struct map copies = { 0 };
	bool repeats = false;

	for (struct posted_row *row = run->posted; row < run->posted + run->posted_count; row++) {
		const char *heading = by_heading ? row->heading : "";
		AUTO_FREE char *key = xprintf("%zu %s\n%s", row->load, heading, row->label);
		const int64_t copy = max_i64(map_get(&copies, key, strlen(key)), 0) + 1;

		map_put(&copies, key, strlen(key), copy);
		row->kernel = imported_kernel(run, row->label, heading, (uint32_t)copy);
		run->header.kernels[row->kernel].release = text_intern(row->release);
		repeats |= copy > 1;
	}
	return repeats;
}
