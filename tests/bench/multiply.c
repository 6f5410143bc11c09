/*
 * multiply FILE SAMPLES ROUNDS LABELS: prints a results file with so many samples, in runs of so
 * many rounds, under so many labels in turn. Each round is the first of FILE, with every number of
 * a sample's span scaled by a factor of its own.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/import/input.h"
#include "lib/util/random.h"

#define NOISE 0.1
#define TIMELINES_PER_CELL 256
#define TIMELINE_KEY "\"timeline\":"
/* Every so many labels, the times are back where they began. */
#define LABEL_CYCLE 10
#define LABEL_STEP 0.02

static double noise(gsl_rng *rng)
{
	return 1 + NOISE * gsl_rng_uniform(rng);
}

static void scale(int64_t *counter, double factor)
{
	if (*counter != UNKNOWN)
		*counter = (int64_t)((double)*counter * factor);
}

/* The tracks of a timeline are running totals, so all of its numbers get one factor. */
static void scale_all(json_t *value, double factor)
{
	const char *key;
	json_t *member;
	size_t i;

	if (json_is_integer(value))
		json_integer_set(value, (json_int_t)(json_number_value(value) * factor));
	json_array_foreach(value, i, member)
		scale_all(member, factor);
	json_object_foreach(value, key, member)
		scale_all(member, factor);
}

static char *scaled_text(const char *text, double factor)
{
	json_t *value = text ? json_loads(text, 0, NULL) : NULL;

	scale_all(value, factor);
	return packed_json(value);
}

static char *scaled_timeline(const struct sample *sample, gsl_rng *rng)
{
	return scaled_text(sample->timeline ? sample->timeline : "{}", noise(rng));
}

/* jansson would take most of a minute over all the timelines, so they are spliced in. */
static void print_spliced(json_t *record, const char *timeline)
{
	AUTO_FREE char *text = packed_json(record);
	const char *gap = strstr(text, TIMELINE_KEY "{}");

	if (!gap)
		puts(text);
	else
		printf("%.*s" TIMELINE_KEY "%s%s\n", (int)(gap - text), text, timeline,
		       gap + strlen(TIMELINE_KEY "{}"));
}

static void print_sample(struct sample sample, const char *id, const char *timeline,
			 double slowness, gsl_rng *rng)
{
	char empty[] = "{}";

	for (size_t i = 0; i < sample_fields_count; i++)
		if (sample_fields[i].presence != FIELD_ALWAYS)
			scale((int64_t *)((char *)&sample + sample_fields[i].offset), noise(rng));
	for (size_t i = 0; i < MONITORS; i++)
		scale(&sample.monitors[i], i == MONITOR_CPUS ? 1 : noise(rng));
	scale(&sample.wall_ns, slowness);
	sample.passes *= noise(rng);
	sample.timeline = empty;
	print_spliced(sample_to_json(&sample, id), timeline);
}

static void print_header(const struct run *run, const char *id, int64_t index, int64_t label)
{
	json_t *header = must(json_deep_copy(run->header));

	put_text(header, "run", id);
	put_counter(json_object_get(header, "plan"), "seed", index + 1);
	put_taken(json_array_get(json_object_get(header, "kernels"), 0), "label",
		  xprintf("kernel-%" PRId64, label));
	print_spliced(header, "");
}

static void multiply(const struct run *run, int64_t samples, int64_t rounds, int64_t labels)
{
	AUTO_RNG gsl_rng *rng = rng_new(1);
	AUTO_STRV struct strv timelines = { 0 };
	int64_t cells = 1;

	while ((size_t)cells < run->sample_count && run->samples[cells].round == 1)
		cells++;
	for (int64_t i = 0; i < cells * TIMELINES_PER_CELL; i++)
		strv_take(&timelines, scaled_timeline(&run->samples[i % cells], rng));
	for (int64_t index = 0; samples > 0; index++) {
		AUTO_FREE char *id = xprintf("%016" PRIx64, seed_mix(0, (uint64_t)index));
		const int64_t label = index % labels;

		print_header(run, id, index, label);
		for (int64_t i = 0; i < rounds * cells && samples > 0; i++, samples--) {
			struct sample sample = run->samples[i % cells];

			sample.number = i + 1;
			sample.round = i / cells + 1;
			print_sample(sample, id,
				     timelines.items[(size_t)(index * cells + i) % timelines.count],
				     1 + LABEL_STEP * (double)(label % LABEL_CYCLE), rng);
		}
	}
}

int main(int argc, char **argv)
{
	AUTO_RESULTS struct results results = { 0 };
	AUTO_STRV struct strv paths = { 0 };
	int64_t counts[3] = { 0 };
	struct error err;

	for (int i = 2; argc == 5 && i < argc; i++)
		counts[i - 2] = strtol(argv[i], NULL, 10);
	if (counts[0] < 1 || counts[1] < 1 || counts[2] < 1) {
		fputs("usage: multiply FILE SAMPLES ROUNDS LABELS\n", stderr);
		return 2;
	}
	strv_add(&paths, argv[1]);
	if (input_read(&results, &paths, &err) ||
	    ((!results.run_count || !results.runs->sample_count) &&
	     fail(&err, "%s has no samples", argv[1]))) {
		error_print(&err);
		return 1;
	}
	multiply(results.runs, counts[0], counts[1], counts[2]);
	return fflush(stdout) || ferror(stdout);
}
