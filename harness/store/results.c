#include "harness/store/results.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "harness/store/writer.h"
#include "lib/file.h"
#include "lib/text.h"

#define LONGEST_LINE (4 * 1024 * 1024)
#define EXTENSION ".jsonl"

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
	    !run_target(run, sample.target) || !run_target(run, sample.job_target)) {
		result = fail(err,
			      "the sample names a kernel, load or target that its header lacks");
	} else if (is_new(results, id, sample.number)) {
		share_facts(run, &sample);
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

int results_read_stream(struct results *results, FILE *in, const char *name, struct error *err)
{
	AUTO_FREE char *line = xcalloc(LONGEST_LINE + 1, 1);
	struct position at = { .name = name };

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

static int read_file(struct results *results, const char *path, struct error *err)
{
	FILE *in = fopen(path, "re");
	int result;

	if (!in)
		return fail_errno(err, "cannot read %s", path);
	result = results_read_stream(results, in, path, err);
	fclose(in);
	return result;
}

static int read_directory(struct results *results, const char *path, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };
	bool found = false;

	directory_names(path, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *file = xprintf("%s/%s", path, names.items[i]);
		const char *extension = strrchr(names.items[i], '.');

		if (!extension || !text_names(extension, EXTENSION))
			continue;
		if (read_file(results, file, err))
			return -1;
		found = true;
	}
	return found ? 0 : fail(err, "%s holds no results file (*" EXTENSION ")", path);
}

int results_read(struct results *results, const char *path, struct error *err)
{
	struct stat st;

	if (text_is(path, "-"))
		return results_read_stream(results, stdin, "standard input", err);
	if (stat(path, &st) == 0 && S_ISDIR(st.st_mode))
		return read_directory(results, path, err);
	return read_file(results, path, err);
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
