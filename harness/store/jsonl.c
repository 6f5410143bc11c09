#include "harness/store/jsonl.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "harness/store/writer.h"
#include "lib/digest.h"
#include "lib/text.h"

#define LONGEST_LINE (4 * 1024 * 1024)

static int add_header(struct results *results, json_t *record, struct error *err)
{
	const int64_t format = get_counter(record, "format");
	const char *id = get_text(record, "run");
	const struct run run = { .header = record };

	if (format > RESULTS_FORMAT)
		return fail(err,
			    "this is format version %" PRId64 ", and contest " CONTEST_VERSION
			    " reads up to version %d; use a newer contest",
			    format, RESULTS_FORMAT);
	if (format < 1 || !*id || !run_kernel(&run, 0) || !run_load(&run, 0) ||
	    !run_target(&run, 0) || !*get_text(json_object_get(run_plan(&run), "job"), "name"))
		return fail(err, "the header lacks its format, run, kernels or plan");
	if (json_object_get(results->run_indexes, id))
		return 0;
	put_counter(results->run_indexes, id, (int64_t)results->run_count);
	ARRAY_PUSH(results->runs, results->run_count)->header = json_incref(record);
	return 0;
}

/* Most samples repeat the facts of a recent one, and a long file should hold them once. */
static void share_facts(const struct run *run, struct sample *sample)
{
	for (size_t i = run->sample_count; i-- > 0;) {
		const struct sample *earlier = &run->samples[i];

		if (earlier->target != sample->target || earlier->kernel != sample->kernel)
			continue;
		if (json_equal(earlier->facts, sample->facts)) {
			json_decref(sample->facts);
			sample->facts = json_incref(earlier->facts);
		}
		return;
	}
}

static bool is_new(struct results *results, const char *id, int64_t number)
{
	AUTO_FREE char *key = xprintf("%s %" PRId64, id, number);

	if (json_object_get(results->samples_seen, key))
		return false;
	put_flag(results->samples_seen, key, true);
	return true;
}

static int add_sample(struct results *results, json_t *record, struct error *err)
{
	const char *id = get_text(record, "run");
	const int64_t index = get_counter(results->run_indexes, id);
	struct sample sample;
	struct run *run;
	int result = 0;

	if (index == UNKNOWN)
		return fail(err, "the sample belongs to no header before it");
	run = &results->runs[index];
	if (sample_from_json(record, &sample, err))
		return -1;
	if (!run_kernel(run, sample.kernel) || !run_load(run, sample.load) ||
	    !run_target(run, sample.target) || !run_target(run, sample.job_target) ||
	    get_flag(run_target(run, sample.job_target), "loads_only")) {
		result = fail(err,
			      "the sample names a kernel, load or target that its header lacks");
	} else if (is_new(results, id, sample.number)) {
		share_facts(run, &sample);
		sample.stopped_on_width = get_figure(run_plan(run), "until") > 0;
		sample.session = digest_bytes(DIGEST_START, id, strlen(id));
		*ARRAY_PUSH(run->samples, run->sample_count) = sample;
		return 0;
	}
	sample_free(&sample);
	return result;
}

struct position {
	const char *name;
	uint64_t line;
	uint64_t headers;
};

static int add_line(struct results *results, char *line, struct position *at, struct error *err)
{
	const bool whole = strchr(line, '\n');
	const char *text = text_skip_bom(text_trim(line));
	json_error_t problem;
	json_auto_t *record = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
	const char *kind = get_text(record, "record");
	AUTO_FREE char *shown = NULL;

	if (!*text)
		return 0;
	if (!record && !whole && at->headers) {
		strv_addf(&results->warnings,
			  "%s:%" PRIu64 ": the last record is cut off, and is "
			  "left out",
			  at->name, at->line);
		return 0;
	}
	if (!record && *text == '{')
		return fail(err, "damaged record: %s", problem.text);
	if (!*kind)
		return fail(err, "this is not a line of a contest results file");
	if (text_is(kind, "header")) {
		at->headers++;
		return add_header(results, record, err);
	}
	if (text_is(kind, "sample"))
		return add_sample(results, record, err);
	/* It may be a later release's, or a damaged sample. */
	shown = text_printable(kind);
	strv_addf(&results->warnings,
		  "%s:%" PRIu64 ": a record of the unknown kind \"%s\" is left out", at->name,
		  at->line, shown);
	return 0;
}

int jsonl_read(struct results *results, FILE *in, const char *name, size_t lines_before,
	       struct error *err)
{
	AUTO_FREE char *line = xcalloc(LONGEST_LINE + 1, 1);
	struct position at = { .name = name, .line = lines_before };

	if (!results->run_indexes) {
		results->run_indexes = must(json_object());
		results->samples_seen = must(json_object());
	}
	while (fgets(line, LONGEST_LINE, in)) {
		at.line++;
		if (!strchr(line, '\n') && !feof(in))
			return fail(err,
				    "%s:%" PRIu64 ": the line is not UTF-8 text, or is longer "
				    "than 4M",
				    name, at.line);
		if (add_line(results, line, &at, err))
			return fail_within(err, "%s:%" PRIu64, name, at.line);
	}
	if (ferror(in))
		return fail_errno(err, "cannot read %s", name);
	return at.headers ? 0 : fail(err, "%s is not a results file: it has no header", name);
}
