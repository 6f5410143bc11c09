#include "harness/record/jsonl.h"

#include <inttypes.h>
#include <string.h>

#include "harness/record/bounds.h"
#include "harness/record/upgrade.h"
#include "lib/util/digest.h"
#include "lib/util/text.h"

#define MOST_BYTES (8 * GIB)
#define BOM "\xef\xbb\xbf"

struct reader {
	struct results *results;
	struct line_reader *lines;
	bool has_header;
	bool has_cut;
	bool after_zeros; /* what comes next may be the end of a record that began in them */
};

#define warn(reader, ...) \
	results_warn((reader)->results, (reader)->lines->name, (reader)->lines->number, __VA_ARGS__)

/* Whether a sample's indexes mean the same under both headers. */
static bool name_alike(const struct header *a, const struct header *b)
{
	AUTO_STRV struct strv differences = { 0 };

	for (size_t i = 0; i < a->kernel_count && i < b->kernel_count; i++)
		if (!text_is(a->kernels[i].label, b->kernels[i].label))
			return false;
	schema_diff(&plan_schema, "", &a->plan, &b->plan, IGNORED_BY_RESUME, &differences);
	return a->kernel_count == b->kernel_count && !differences.count;
}

static int check_header(const struct header *header, struct error *err)
{
	const struct plan_record *plan = &header->plan;

	if (header->format > RESULTS_FORMAT)
		return fail(err,
			    "this is format version %" PRId64 ", and contest " CONTEST_VERSION
			    " reads up to version %d; use a newer contest",
			    header->format, RESULTS_FORMAT);
	if (header->format < 1 || !*header->run || !header->kernel_count || !plan->load_count ||
	    !plan->target_count || !*plan->job.name)
		return fail(err, "the header lacks its format, run, kernels or plan");
	for (size_t i = 0; i < plan->load_count; i++) {
		size_t highest = plan->loads[i].baseline;

		if (!*plan->loads[i].name)
			return fail(err, "load %zu of the header has no name", i);
		for (size_t k = 0; k < plan->loads[i].part_count; k++)
			highest = max_u64(highest, plan->loads[i].parts[k].load);
		if (highest >= plan->load_count)
			return fail(err, "load %zu of the header names a load that is not there",
				    i);
	}
	return 0;
}

static int add_header(struct reader *reader, json_t *record, struct error *err)
{
	struct results *results = reader->results;
	AUTO_HEADER struct header header;
	int64_t earlier;

	schema_read(&header_schema, record, &header);
	upgrade_header(&header);
	if (check_header(&header, err))
		return -1;
	reader->has_header = true;
	earlier = map_get(&results->run_indexes, header.run, strlen(header.run));
	if (earlier != UNKNOWN) {
		if (!name_alike(&results->runs[earlier].header, &header))
			warn(reader, "an earlier header has the same \"run\", but other labels, "
				     "loads or targets; the earlier one holds");
		results->headers_read++;
		return 0;
	}
	if (bounds_check_header(record, err))
		return -1;
	results->headers_read++;
	map_put(&results->run_indexes, header.run, strlen(header.run), (int64_t)results->run_count);
	*ARRAY_PUSH(results->runs, results->run_count) =
		(struct run){ .file = text_intern(reader->lines->name), .header = header };
	header = (struct header){ 0 };
	return 0;
}

static bool is_new(struct reader *reader, int64_t run, const struct sample *sample)
{
	const int64_t key[] = { run, sample->number, sample->attempt };
	struct map *seen = &reader->results->samples_seen;
	const int64_t wall_ns = map_get(seen, key, sizeof(key));
	const int64_t own_ns = max_i64(sample->wall_ns, 0);

	if (wall_ns == UNKNOWN) {
		map_put(seen, key, sizeof(key), own_ns);
		return true;
	}
	if (wall_ns != own_ns)
		warn(reader,
		     "sample %" PRId64 " of this run came before with another time; this one is "
		     "left out",
		     sample->number);
	return false;
}

static int check_sample(struct results *results, struct run *run, const struct sample *sample,
			struct error *err)
{
	const struct plan_record *plan = &run->header.plan;

	if ((uint64_t)sample->kernel >= run->header.kernel_count ||
	    (uint64_t)sample->job > plan->more_job_count ||
	    (uint64_t)sample->load >= plan->load_count ||
	    (uint64_t)max_i64(sample->target, sample->job_target) >= plan->target_count ||
	    plan->targets[sample->job_target].loads_only)
		return fail(err, "the sample names a kernel, load or target that its header lacks");
	if (sample->passes < 0 || sample->alone_passes < 0)
		return fail(err, "the sample's passes are below 0");
	return bounds_count_sample(results, run, sample, err);
}

static int add_sample(struct reader *reader, json_t *record, struct error *err)
{
	struct results *results = reader->results;
	const char *id = get_text(record, "run");
	const int64_t index = map_get(&results->run_indexes, id, strlen(id));
	struct sample sample;
	struct run *run;
	int result;

	if (index == UNKNOWN)
		return fail(err, "the sample belongs to no header before it");
	run = &results->runs[index];
	/* Timelines are most of a file. */
	if (results->drop_timelines)
		json_object_del(record, "timeline");
	if (bounds_check_facts(record, err) || sample_from_json(record, &sample, err))
		return -1;
	result = check_sample(results, run, &sample, err);
	if (result || !is_new(reader, index, &sample)) {
		sample_free(&sample);
		return result;
	}
	upgrade_sample(&run->header.plan, &sample);
	/* A fault of the guest or the disk may be what held the job up. */
	sample.timed_out &= !sample.invalid;
	sample.stopped_on_width = run->header.plan.settings.until > 0;
	sample.session = digest_bytes(DIGEST_START, id, strlen(id));
	*ARRAY_PUSH(run->samples, run->sample_count) = sample;
	return 0;
}

static int add_record(struct reader *reader, json_t *record, struct error *err)
{
	const char *kind = get_text(record, "record");
	AUTO_FREE char *shown = NULL;

	if (!*kind)
		return fail(err, "this is not a line of a contest results file");
	if (text_names(kind, "header"))
		return add_header(reader, record, err);
	if (text_names(kind, "sample"))
		return add_sample(reader, record, err);
	/* Such a record may be a later release's, or a damaged sample. */
	shown = text_printable(kind);
	warn(reader, "a record of the unknown kind \"%.100s\" is left out", shown);
	return 0;
}

static void warn_of_cut(struct reader *reader, bool last)
{
	warn(reader, "%s record is cut off, and is left out", last ? "the last" : "a");
	reader->has_cut = true;
}

/* Whether the JSON error is a mere lack of text. The parser stops short of half a character. */
static bool ends_early(const char *text, const json_error_t *problem)
{
	const size_t length = strlen(text);

	return json_error_code(problem) == json_error_premature_end_of_input ||
	       ((size_t)problem->position + 3 >= length && text[length - 1] != '}');
}

static bool is_cut(const struct reader *reader, const char *text, const json_error_t *problem)
{
	if (reader->has_header && reader->lines->end != LINE_END_NEWLINE)
		return true;
	return (text_starts(text, RECORD_START) || text_starts(RECORD_START, text)) &&
	       ends_early(text, problem);
}

/* Takes one record, or the start of one. Sets *whole to which it was. */
static int add_piece(struct reader *reader, const char *text, bool last, bool *whole,
		     struct error *err)
{
	const bool after_zeros = reader->after_zeros;
	json_auto_t *record = NULL;
	json_error_t problem;

	reader->after_zeros = false;
	record = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
	*whole = record;
	if (record)
		return add_record(reader, record, err);
	if (is_cut(reader, text, &problem)) {
		warn_of_cut(reader, last && reader->lines->end == LINE_END_FILE);
		return 0;
	}
	if (after_zeros && (reader->has_header || text[strlen(text) - 1] == '}'))
		return 0;
	if (after_zeros)
		return fail(err, "this is not text");
	if (*text == '{')
		return fail(err, "damaged record: %s", problem.text);
	return fail(err, "this is not a line of a contest results file");
}

static bool is_one_record(const char *text)
{
	json_auto_t *record = json_loads(text, 0, NULL);

	return record;
}

/* Where a file was cut and another joined to it, the next record starts within the line. */
static size_t piece_length(const char *text)
{
	const size_t length = strlen(RECORD_START);

	for (const char *c = text + 1; *(c = strchrnul(c, '{')); c++)
		if (strncmp(c, RECORD_START, length) == 0)
			return (size_t)(c - text);
	return strlen(text);
}

static int add_line(struct reader *reader, struct error *err)
{
	const char *text = text_trim(reader->lines->text);
	const bool joined = *text && text[piece_length(text)] && !is_one_record(text);
	bool whole = true;

	if (text_starts(text, "{\"cells\""))
		return fail(
			err,
			"this is a report in JSON; give the results file that it was made from");
	if (*text == '[' && !reader->has_header)
		return fail(err, "this JSON is an array, and a results file has a record on each "
				 "line; if it was one, \"jq -c '.[]'\" restores it");
	if (text_is(text, "{") && !reader->has_header && reader->lines->end == LINE_END_NEWLINE)
		return fail(err, "this JSON is spread over lines, and a results file has a record "
				 "on each; if it was one, \"jq -c .\" restores it");
	for (size_t length; *text; text += length) {
		AUTO_FREE char *piece = NULL;

		length = joined ? piece_length(text) : strlen(text);
		piece = must(strndup(text, length));
		if (length > strlen(BOM) && text_is(piece + length - strlen(BOM), BOM))
			piece[length - strlen(BOM)] = '\0';
		if (add_piece(reader, piece, !text[length], &whole, err))
			return -1;
	}
	/* After a crash, some filesystems show zeros in place of what they had yet to write. */
	reader->after_zeros = reader->lines->end == LINE_END_ZEROS;
	if (whole && reader->after_zeros)
		warn_of_cut(reader, false);
	return 0;
}

int jsonl_read(struct results *results, struct line_reader *lines, struct error *err)
{
	struct reader reader = { .results = results, .lines = lines };
	int got;

	lines->most_bytes = MOST_BYTES;
	while ((got = line_reader_next(lines, err)) > 0)
		if (add_line(&reader, err))
			return fail_within(err, "%s:%zu", lines->name, lines->number);
	if (got == 0 && !reader.has_header && !reader.has_cut)
		return fail(err, "%s is not a results file: it has no header", lines->name);
	return got;
}
