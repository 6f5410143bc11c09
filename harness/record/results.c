#include "harness/record/results.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"

#define MOST_WARNINGS 1000

struct conditions run_conditions(const struct run *run, const struct sample *sample)
{
	const struct header *header = &run->header;

	return (struct conditions){
		.plan = &header->plan,
		.load = &header->plan.loads[sample->load],
		.machine = &header->machine,
		.kernel = &header->kernels[sample->kernel],
		.target = &header->plan.targets[sample->target],
		.facts = &sample->facts,
		.job = plan_record_job(&header->plan, (size_t)sample->job),
		.version = header->version,
	};
}

size_t run_samples_taken(const struct run *run)
{
	size_t count = 0;

	for (size_t i = 0; i < run->sample_count; i++)
		count += !run->samples[i].retaken;
	return count;
}

const char *run_file_shown(const struct run *run, bool identities)
{
	return identities ? run->file : basename(run->file);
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

struct run *results_add_imported(struct results *results, enum origin origin, const char *source,
				 const char *job)
{
	struct run *run = ARRAY_PUSH(results->runs, results->run_count);
	struct plan_record *plan = &run->header.plan;

	run->origin = origin;
	schema_blank(&header_schema, &run->header);
	run->file = run->header.machine.source = text_intern_taken(text_utf8(source));
	plan->job.name = text_intern_taken(text_utf8(job));
	schema_blank(&target_schema, ARRAY_PUSH(plan->targets, plan->target_count));
	return run;
}

size_t imported_load(struct run *run, const char *name, const char *as_posted)
{
	struct plan_record *plan = &run->header.plan;
	const char *valid = text_intern_taken(text_utf8(name));
	const char *details = text_intern_taken(text_utf8(as_posted));
	size_t index = 0;

	while (index < plan->load_count &&
	       (plan->loads[index].name != valid || plan->loads[index].as_posted != details))
		index++;
	if (index == plan->load_count) {
		schema_blank(&load_schema, ARRAY_PUSH(plan->loads, plan->load_count));
		plan->loads[index].name = valid;
		plan->loads[index].as_posted = details;
	}
	return index;
}

size_t imported_kernel(struct run *run, const char *label, const char *heading, uint32_t copy)
{
	struct header *header = &run->header;
	const char *valid = text_intern_taken(text_utf8(label));
	const char *above = text_intern_taken(text_utf8(heading));
	struct kernel *kernel;

	for (size_t i = 0; i < header->kernel_count; i++) {
		kernel = &header->kernels[i];
		if (kernel->label == valid && kernel->heading == above && kernel->copy == copy)
			return i;
	}
	kernel = ARRAY_PUSH(header->kernels, header->kernel_count);
	schema_blank(&kernel_schema, kernel);
	kernel->label = valid;
	kernel->heading = above;
	kernel->copy = copy;
	return header->kernel_count - 1;
}

void results_free(struct results *results)
{
	for (size_t i = 0; i < results->run_count; i++) {
		struct run *run = &results->runs[i];

		for (size_t k = 0; k < run->sample_count; k++)
			sample_free(&run->samples[k]);
		for (size_t k = 0; k < run->posted_count; k++)
			free(run->posted[k].own);
		free(run->samples);
		free(run->posted);
		header_free(&run->header);
	}
	free(results->runs);
	strv_free(&results->warnings);
	map_free(&results->indexes_counted);
	map_free(&results->run_indexes);
	map_free(&results->samples_seen);
	map_free(&results->rows_seen);
	map_free(&results->blocks_seen);
	map_free(&results->cells_seen);
	*results = (struct results){ 0 };
}

static void add_samples(const struct results *results, struct strv *gaps)
{
	uint64_t planned = 0;
	uint64_t taken = 0;

	for (size_t i = 0; i < results->run_count; i++) {
		const struct run *run = &results->runs[i];
		const int64_t least = run->header.planned_samples;
		const uint64_t count = run_samples_taken(run);

		planned += least == UNKNOWN ? count : max_u64((uint64_t)least, count);
		taken += count;
	}
	if (taken < planned)
		strv_addf(gaps, "%" PRIu64 " of %" PRIu64 " planned samples were taken", taken,
			  planned);
}

/* With several shards, a section that one lacks is another's. */
static void add_sections(const struct results *results, struct strv *gaps)
{
	AUTO_STRV struct strv planned = { 0 };
	AUTO_STRV struct strv present = { 0 };
	AUTO_STRV struct strv missing = { 0 };

	for (size_t i = 0; i < results->run_count; i++) {
		const struct header *header = &results->runs[i].header;

		strv_add(&present, header->experiment);
		for (size_t k = 0; k < header->experiments.names.count; k++)
			strv_add_once(&planned, header->experiments.names.items[k]);
	}
	for (size_t i = 0; i < planned.count; i++)
		if (!strv_has(&present, planned.items[i]))
			strv_addf(&missing, "[%s]", planned.items[i]);
	if (missing.count)
		strv_addf(gaps, "nothing is here of %s", intern_prose(&missing));
}

static void add_shards(const struct results *results, struct strv *gaps)
{
	AUTO_STRV struct strv present = { 0 };
	int64_t expected = 0;

	for (size_t i = 0; i < results->run_count; i++) {
		const struct header *header = &results->runs[i].header;

		expected = max_i64(expected, header->shards);
		if (header->shards != UNKNOWN)
			strv_add_once(&present, header->plan.shard);
	}
	if ((int64_t)present.count < expected)
		strv_addf(gaps, "%zu of %" PRId64 " shards are here", present.count, expected);
}

void results_gaps(const struct results *results, struct strv *gaps)
{
	add_samples(results, gaps);
	add_sections(results, gaps);
	add_shards(results, gaps);
}
