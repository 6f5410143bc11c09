#include "harness/record/bounds.h"

#include <inttypes.h>
#include <string.h>

#include "lib/util/digest.h"

#define DEEPEST_NESTING 32
#define MOST_RUNS 20000
#define MOST_KERNELS 64
#define MOST_TARGETS 1024
#define MOST_LOADS 256
#define MOST_METRICS 512
#define MOST_ROWS 2000
#define MOST_BLOCKS 4000
#define MOST_CELLS 20000

/* A parsed value takes some fifty times the room of its text, so this comes first. */
int bounds_check_text(const char *text, struct error *err)
{
	size_t depth = 0;
	size_t values = 1;
	bool quoted = false;

	for (const char *c = text; *c; c++) {
		if (quoted && *c == '\\' && c[1])
			c++;
		else if (*c == '"')
			quoted = !quoted;
		else if (quoted)
			continue;
		else if ((*c == '{' || *c == '[') && ++depth > DEEPEST_NESTING)
			return fail(err, "the record is nested more than %d deep", DEEPEST_NESTING);
		else if ((*c == '}' || *c == ']') && depth)
			depth--;
		else if (strchr(",{[", *c) && ++values > MOST_VALUES)
			return fail(err, "the record has more than %d values", MOST_VALUES);
	}
	return 0;
}

static size_t longest_text(json_t *value)
{
	size_t longest = json_string_length(value);
	const char *key;
	json_t *member;
	size_t i;

	json_array_foreach(value, i, member)
		longest = max_u64(longest, longest_text(member));
	json_object_foreach(value, key, member)
		longest = max_u64(longest, max_u64(strlen(key), longest_text(member)));
	return longest;
}

static int check_names(json_t *value, const char *key, struct error *err)
{
	if (longest_text(value) > LONGEST_NAME_BYTES)
		return fail(err, "a text in \"%s\" is longer than %d bytes", key,
			    LONGEST_NAME_BYTES);
	return 0;
}

static int check_count(size_t count, size_t most, const char *things, struct error *err)
{
	return count > most ? fail(err, "there are more than %zu %s", most, things) : 0;
}

int bounds_check_header(const struct results *results, json_t *header, struct error *err)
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
	if (check_count(results->run_count + 1, MOST_RUNS, "runs in one report", err) ||
	    check_count(json_array_size(kernels), MOST_KERNELS, "kernels in a run", err) ||
	    check_count(json_array_size(targets), MOST_TARGETS, "targets in a run", err) ||
	    check_count(json_array_size(json_object_get(plan, "loads")), MOST_LOADS,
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

	set_add(&results->rows_seen, row);
	set_add(&results->blocks_seen, load);
	set_add(&results->cells_seen, cell);
	if (check_count(json_object_size(results->rows_seen), MOST_ROWS,
			"rows (kernels times targets) in one report", err) ||
	    check_count(json_object_size(results->blocks_seen), MOST_BLOCKS,
			"settings of job and load in one report", err) ||
	    check_count(json_object_size(results->cells_seen), MOST_CELLS,
			"cells (rows times jobs and loads) in one report", err))
		return fail_adding(err, "; report on fewer at a time");
	return 0;
}

/* Of the object's members whose keys are in the list, which ends with NULL. */
static uint64_t digest_members(uint64_t digest, const json_t *object, const char *const *keys)
{
	for (; *keys; keys++) {
		AUTO_FREE char *text = json_dumps(json_object_get(object, *keys),
						  JSON_ENCODE_ANY | JSON_SORT_KEYS);

		digest = digest_bytes(digest, text ? text : "", text ? strlen(text) + 1 : 1);
	}
	return digest;
}

#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The summary tells cells apart by a few more details, so this never counts too many. */
static int count_place(struct results *results, const struct run *run, const struct sample *sample,
		       struct error *err)
{
	uint64_t row = digest_members(DIGEST_START, json_object_get(run->header, "machine"),
				      KEYS("host", "cpu", "cpus"));
	uint64_t load = digest_members(DIGEST_START, json_object_get(run_plan(run), "job"),
				       KEYS("name", "params"));
	AUTO_FREE char *row_key = NULL;
	AUTO_FREE char *load_key = NULL;

	row = digest_members(row, run_kernel(run, sample->kernel),
			     KEYS("label", "release", "build", "image", "copy", "compiler", "vm"));
	row = digest_members(row, run_target(run, sample->target),
			     KEYS("type", "mount_options", "mkfs_options", "path", "size_bytes",
				  "copy", "tag", "before", "after"));
	load = digest_members(load, run_load(run, sample->load), KEYS("name", "params"));
	row_key = xprintf("%" PRIx64, row);
	load_key = xprintf("%" PRIx64, load);
	return bounds_count_cell(results, row_key, load_key, err);
}

static bool repeats_facts(const struct run *run, const struct sample *sample)
{
	return run->sample_count && run->samples[run->sample_count - 1].facts == sample->facts;
}

int bounds_count_sample(struct results *results, struct run *run, const struct sample *sample,
			struct error *err)
{
	/* Runs share their like parts, and the results hold them all, so addresses tell enough. */
	const json_t *const place[] = {
		json_object_get(run->header, "machine"),
		json_object_get(run_plan(run), "job"),
		run_kernel(run, sample->kernel),
		run_target(run, sample->target),
		run_load(run, sample->load),
	};

	if (check_count(json_object_size(sample->phases) + json_object_size(sample->counters),
			MOST_METRICS, "phases and counters in a sample", err) ||
	    (!repeats_facts(run, sample) && check_names(sample->facts, "facts", err)) ||
	    check_names(sample->job_facts, "job_facts", err))
		return -1;
	if (memo_get(results->places_counted, place, sizeof(place)))
		return 0;
	memo_put(&results->places_counted, place, sizeof(place), json_null());
	return count_place(results, run, sample, err);
}
