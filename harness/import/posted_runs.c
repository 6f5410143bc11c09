/* Sorts the posted rows of one file into runs. */
#include "harness/import/readers.h"

#include <glib.h>
#include <string.h>

#include "kernels/jobs.h"
#include "lib/util/text.h"

#define MOST_ROWS 5000
#define MOST_JOBS 200

/* A value may have commas. */
static struct pairs parse_params(const char *text)
{
	AUTO_FREE char *valid = text_utf8(text ? text : "");
	g_auto(GStrv) pieces = g_regex_split_simple(", *(?=[a-z_.]+ *=)", valid, 0, 0);
	struct pairs params = { 0 };

	for (char **piece = pieces; *piece; piece++) {
		const char *name = text_before(*piece, "=");
		const char *value = strchr(*piece, '=') ? text_trim(strchr(*piece, '=') + 1) : "";
		size_t i = 0;

		while (i < params.names.count && !text_is(params.names.items[i], name))
			i++;
		if (i < params.names.count)
			text_replace(&params.texts.items[i], xstrdup(value));
		else if (*name)
			pairs_add(&params, name, value);
	}
	return params;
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

struct view posted_view_of(const char *name, size_t index)
{
	const struct job *job = job_find(name);
	struct param_value values[MAX_PARAMS] = { 0 };
	struct views views = { 0 };
	struct view view = { .title = "" };

	for (size_t i = 0; job && i < job->work.param_count; i++)
		param_parse(&job->work.params[i], job->work.params[i].preset, &values[i],
			    IGNORED_ERROR);
	if (job && job->views)
		job->views(values, &views);
	for (size_t i = 0; i < views.count; i++)
		if (i == index)
			view = views.items[i];
		else
			schema_free(&view_schema, &views.items[i]);
	free(views.items);
	return view;
}

static struct run *run_for(struct posted_runs *runs, const struct posted_work *work)
{
	AUTO_PAIRS struct pairs params = parse_params(work->job_params);
	AUTO_FREE char *text = pairs_join(&params);
	AUTO_FREE char *key = xprintf("%s\n%s", work->job, text);
	const int64_t index = map_get(&runs->indexes, key, strlen(key));
	struct run *run;

	if (index != UNKNOWN)
		return &runs->results->runs[index];
	map_put(&runs->indexes, key, strlen(key), (int64_t)runs->results->run_count);
	run = results_add_imported(runs->results, ORIGIN_POSTED, runs->name, work->job);
	run->header.plan.job.params = parse_params(work->job_params);
	run->header.plan.job.as_posted =
		*text ? intern_printf("(%s)", text) : text_intern(work->job_details);
	return run;
}

struct run *posted_runs_add(struct posted_runs *runs, const struct posted_work *work,
			    struct posted_row row, struct error *err)
{
	struct run *run = run_for(runs, work);

	row.load = imported_load(run, work->load, work->load_details);
	if (!run->header.plan.loads[row.load].params.names.count)
		run->header.plan.loads[row.load].params = parse_params(work->load_params);
	*ARRAY_PUSH(run->posted, run->posted_count) = row;
	if (++runs->rows > MOST_ROWS)
		error_set(err, "there are more than %d rows", MOST_ROWS);
	else if (map_count(&runs->indexes) > MOST_JOBS)
		error_set(err, "there are more than %d jobs, or settings of one", MOST_JOBS);
	else
		return run;
	return NULL;
}

/* Gives each row its kernel. Returns whether a label came twice under one load and heading. */
static bool number_kernels(struct run *run, bool by_heading)
{
	AUTO_MAP struct map copies = { 0 };
	bool repeats = false;

	run->header.kernel_count = 0;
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

void posted_runs_end(struct posted_runs *runs, bool with_headings)
{
	struct results *results = runs->results;

	for (size_t i = results->run_count - map_count(&runs->indexes); i < results->run_count; i++)
		if (with_headings || number_kernels(&results->runs[i], false))
			number_kernels(&results->runs[i], true);
	map_free(&runs->indexes);
}
