/* The short ways through a long results file give what the long ones do. */
#include "tests/unit/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/format/json_printer.h"
#include "harness/record/bounds.h"
#include "harness/record/quick.h"
#include "harness/stats/causes.h"
#include "lib/util/random.h"
#include "lib/util/units.h"

#define MUTANTS ((size_t)20 * PROPERTY_CASES)

static const char header_line[] =
	"{\"record\":\"header\",\"format\":1,\"run\":\"a\",\"command\":[\"x\",\"}\\\"]\\\\\"],"
	"\"plan\":{\"job\":{\"name\":\"j\",\"params\":{}},\"loads\":[{},[]],\"until\":0.03,\"x\":"
	"null,"
	"\"y\":true},\"machine\":{\"cpu\":\"\xc3\xa9\\u00e9\",\"a\\n\":-1e3}}";

static char *sample_line(void)
{
	struct sample sample = sample_blank();
	char *line;

	for (size_t i = 0; i < sample_fields_count; i++)
		if (sample_fields[i].presence != FIELD_OPTIONAL || i % 3)
			*(int64_t *)((char *)&sample + sample_fields[i].offset) = (int64_t)(i * i);
	for (size_t i = 0; i < MONITORS; i += 2)
		sample.monitors[i] = (int64_t)i;
	sample.used_bytes = INT64_C(999999999999999999);
	sample.passes = 1.25;
	sample.crowded = true;
	sample.threads = xstrdup("{\"a\":10,\"b\":2,\"ab\":null}");
	sample.timeline = xstrdup("{\"t\":[0,10,999999999999999999],\"u\":[null,7],\"tu\":[1]}");
	sample.counters = json_pack("{si}", "files", 3);
	sample.facts = json_pack("{sss[{sn}]}", "type", "a\"}\xc3\xa9", "disks", "model");
	line = packed_json(sample_to_json(&sample, "a"));
	sample_free(&sample);
	return line;
}

/* Up to three edits: a token put in, or in place of some bytes, or a piece said twice. */
static char *mutant_of(const char *line, gsl_rng *rng)
{
	static const char *const tokens[] = {
		"",  "0", "9", "-",    ".5", "e9", "\"", "\\", ",",  ":",    "{",    "}",
		"[", "]", " ", "null", "a",  "\t", "t",	 "[]", "{}", "\xff", "true", "\\u0000"
	};
	char *text = xstrdup(line);

	for (uint32_t edits = 1 + rng_below(rng, 3); edits > 0; edits--) {
		AUTO_FREE char *old = text;
		const uint32_t at = rng_below(rng, (uint32_t)strlen(old) + 1);
		const char *rest = old + at;

		if (rng_below(rng, 4))
			text = xprintf("%.*s%s%s", (int)at, old,
				       tokens[rng_below(rng, COUNT_OF(tokens))],
				       rest + strnlen(rest, rng_below(rng, 3)));
		else
			text = xprintf("%.*s%.*s%s", (int)at, old,
				       (int)(*rest ? 1 + strcspn(rest + 1, ",") : 0), rest, rest);
	}
	return text;
}

static json_t *load_strictly(const char *line)
{
	json_t *record = json_loads(line, JSON_REJECT_DUPLICATES, NULL);
	struct error err;

	assert_succeeds(bounds_check_text(line, &err));
	assert_non_null(record);
	return record;
}

static void assert_same_text(const char *a, const char *b)
{
	assert_string_equal(a ? a : "none", b ? b : "none");
}

/* Returns whether the short way took it. */
static bool check_sample(const char *line, json_t **known)
{
	json_auto_t *record = NULL;
	AUTO_FREE char *expected = NULL;
	struct quick_sample found;
	struct sample sample;
	struct error err;

	if (!quick_sample(line, known, &found))
		return false;
	record = load_strictly(line);
	assert_succeeds(sample_from_json(record, &sample, &err));
	assert_string_equal(get_text(record, "record"), "sample");
	assert_true(span_is(found.run, get_text(record, "run")));
	if (found.timeline.size)
		found.sample.timeline = must(strndup(found.timeline.start, found.timeline.size));
	assert_same_text(found.sample.timeline, sample.timeline);
	assert_same_text(found.sample.threads, sample.threads);
	assert_memory_equal(found.sample.monitors, sample.monitors, sizeof(sample.monitors));
	expected = packed_json(sample_to_json(&sample, ""));
	assert_taken_equal(packed_json(sample_to_json(&found.sample, "")), expected);
	sample_free(&sample);
	sample_free(&found.sample);
	return true;
}

TEST(a_sample_that_is_taken_quickly_is_what_jansson_reads)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	AUTO_FREE char *line = sample_line();
	json_auto_t *known = NULL;
	size_t taken = 0;

	assert_true(check_sample(line, &known));
	for (size_t i = 0; i < MUTANTS; i++) {
		AUTO_FREE char *mutant = mutant_of(line, rng);

		taken += check_sample(mutant, &known);
	}
	assert_in_range(taken, MUTANTS / 100, MUTANTS / 2);
}

static char *printed(json_t *value)
{
	char *text = NULL;
	size_t size;
	struct json_printer printer = { .out = must(open_memstream(&text, &size)) };

	printer_shared(&printer, value, 2);
	fclose(printer.out);
	printer_free(&printer);
	return text;
}

TEST(a_header_is_read_and_printed_as_by_jansson)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	json_auto_t *known = NULL;
	size_t taken = 0;

	for (size_t i = 0; i < MUTANTS; i++) {
		AUTO_FREE char *mutant = mutant_of(header_line, rng);
		json_auto_t *header = quick_header(mutant, &known);
		json_auto_t *record = header ? load_strictly(mutant) : NULL;
		AUTO_FREE char *expected =
			json_dumps(record, JSON_INDENT(2) | JSON_REAL_PRECISION(JSON_DIGITS));

		if (!header)
			continue;
		taken++;
		assert_true(json_equal(header, record));
		assert_taken_equal(printed(header), expected);
	}
	assert_in_range(taken, MUTANTS / 100, MUTANTS / 2);
}

TEST(headers_share_their_like_parts)
{
	json_auto_t *known = NULL;
	json_auto_t *first = must(quick_header(header_line, &known));
	json_auto_t *second = must(quick_header(header_line, &known));

	assert_ptr_equal(json_object_get(first, "machine"), json_object_get(second, "machine"));
	assert_ptr_equal(json_object_get(json_object_get(first, "plan"), "loads"),
			 json_object_get(json_object_get(second, "plan"), "loads"));
}

TEST(threads_count_once_whatever_their_names_and_numbers)
{
	char threads[] = "{\"a\":40,\"b\":30.0,\"\xc3\xa9\":20,\"c\":10}";
	struct sample sample = sample_blank();
	const struct sample *samples[] = { &sample, &sample };

	sample.wall_ns = 100;
	sample.threads = threads;
	assert_taken_equal(causes_top_threads((struct series){ samples, 2 }),
			   "a 40.0, b 30.0, \xc3\xa9 20.0, c 10.0");
}

static void check_spool(const char *directory)
{
	struct spooled places[PROPERTY_CASES];
	struct spool *spool = NULL;

	setenv("TMPDIR", directory, 1);
	for (int pass = 0; pass < 2; pass++) {
		for (int i = 0; i < PROPERTY_CASES; i++) {
			AUTO_FREE char *text = xprintf("%*d", 10 * i, i);

			if (pass)
				assert_taken_equal(spool_text(&places[i]), text);
			else
				places[i] = spool_add(&spool, text, strlen(text));
		}
	}
	assert_true(places[PROPERTY_CASES - 1].offset > 16 * MIB);
	spool_free(spool);
	unsetenv("TMPDIR");
}

TEST(a_spool_gives_its_texts_back_with_or_without_a_file)
{
	check_spool(".");
	check_spool("missing");
	shell("test -z \"$(ls -A)\"");
}

TEST(ruling_tests_out_early_changes_no_finding)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (size_t run = 0; run < PROPERTY_CASES; run++) {
		const size_t count = 1 + rng_below(rng, 40);
		const double reach = 1 + rng_below(rng, 20);
		double all[40];
		double kept[40];
		size_t left = 0;

		for (size_t i = 0; i < count; i++) {
			const double score = reach * gsl_rng_uniform(rng);

			all[i] = estimate_p_value_of(score, 2 + rng_below(rng, 200));
			if (score >= estimate_least_score(i - left))
				kept[left++] = all[i];
		}
		assert_near(estimate_threshold_beside(kept, left, count - left),
			    estimate_threshold(all, count), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_that_is_taken_quickly_is_what_jansson_reads),
		cmocka_unit_test(a_header_is_read_and_printed_as_by_jansson),
		cmocka_unit_test(headers_share_their_like_parts),
		cmocka_unit_test(threads_count_once_whatever_their_names_and_numbers),
		scratch_test(a_spool_gives_its_texts_back_with_or_without_a_file),
		cmocka_unit_test(ruling_tests_out_early_changes_no_finding),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
