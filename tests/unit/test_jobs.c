/* The parts of postmark, scan and fileops that need no harness. */
#include "tests/unit/support.h"

#include <gsl/gsl_sort.h>
#include <math.h>
#include <stdlib.h>

#include "harness/stats/measures.h"
#include "kernels/fileops/steps.h"
#include "kernels/postmark/settings.h"
#include "lib/fs/file.h"
#include "lib/fs/wordcount.h"
#include "lib/util/digest.h"
#include "lib/util/histogram.h"
#include "lib/util/random.h"
#include "lib/workload/metric.h"

TEST(vectors_count_as_single_bytes_do)
{
	static const char alphabet[] = " \n\t\r\v\f\x08\x0e\x1f!~\x7f\x80\xa0\xff\0aaaa";
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	struct wordcount known = { 0 };

	wordcount_add(&known,
		      "a \x01 b\x01"
		      "c\n\xc3\xa9\n",
		      11);
	assert_int_equal(100 * known.lines + 10 * known.words + known.in_word, 220);
	for (int i = 0; i < PROPERTY_CASES; i++) {
		struct wordcount whole = { 0 };
		struct wordcount single = { 0 };
		const uint32_t first = rng_below(rng, sizeof(alphabet) - 1);
		const size_t size = rng_below(rng, 200);
		char text[200];

		for (size_t k = 0; k < size; k++) {
			text[k] = alphabet[rng_below(rng, 8) ? first :
							       rng_below(rng, sizeof(alphabet))];
			wordcount_add(&single, &text[k], 1);
		}
		wordcount_add(&whole, text, size);
		assert_int_equal(whole.lines, single.lines);
		assert_int_equal(whole.words, single.words);
		assert_int_equal(whole.in_word, single.in_word);
	}
}

TEST(percentiles_are_within_one_percent)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (int i = 0; i < PROPERTY_CASES / 20; i++) {
		AUTO_FREE struct histogram *histogram = xcalloc(1, sizeof(*histogram));
		const size_t count = 1 + rng_below(rng, 500);
		double values[500];

		assert_int_equal(histogram_quantile(histogram, 0.5), UNKNOWN);
		for (size_t k = 0; k < count; k++) {
			values[k] = floor(exp2(gsl_rng_uniform(rng) * 62));
			histogram_add(histogram, (int64_t)values[k]);
		}
		gsl_sort(values, 1, count);
		for (int percent = 1; percent <= 100; percent++) {
			const double exact =
				values[(size_t)ceil(percent / 100.0 * (double)count) - 1];

			assert_near(histogram_quantile(histogram, percent / 100.0), exact,
				    percent < 100 ? exact / 100 : 0);
		}
	}
}

/* The runs of a command file, with | between them. */
static int read_script(const char *text, char **runs, struct error *err)
{
	AUTO_STRV struct strv all = { 0 };
	struct variants found = { 0 };
	int result;

	shell("rm -f script");
	assert_int_equal(file_create("script", text, err), 0);
	result = postmark_read_script("script", &found, err);
	for (size_t i = 0; i < found.count; i++) {
		strv_take(&all, strv_join(&found.items[i], ";"));
		strv_free(&found.items[i]);
	}
	free(found.items);
	if (runs)
		*runs = strv_join(&all, "|");
	return result;
}

TEST(a_command_file_gives_the_settings_of_each_run)
{
	struct error err;
	char *runs;

	shell("echo 'set bias read -1' >more");
	assert_succeeds(read_script(
		"\xef\xbb\xbf# mine\r\nSET  Number 7\r\n\tshow\r\nrun out.txt\r\nload more\r\n"
		"set size 5 9 # small\r\nrun\r\nset seed 3\r\nquit\r\n!ignored\r\n",
		&runs, &err));
	assert_taken_equal(runs, "number=7|number=7;size=5 9;bias_read=-1");
	assert_succeeds(read_script("set location z\nset location a 2\nset location +b\nset "
				    "location +c 3\nset location -b",
				    &runs, &err));
	assert_taken_equal(runs, "location=a 2 c 3");
	assert_succeeds(read_script("set number=100\nset size 9 5", &runs, &err));
	assert_taken_equal(runs, "number=100;size=9");
	assert_succeeds(read_script(
		"set numbers 20\nset bias reads 3\nset seed:7\nset locations a:b", &runs, &err));
	assert_taken_equal(runs, "number=20;seed=7;bias_read=3;location=a:b");
	assert_succeeds(read_script("$ postmark\nPostMark v1.51\npm>set number 7\n pm> run\nTime:\n"
				    "\t1 seconds total\nset seed 3\npm>pm>run\npm>",
				    &runs, &err));
	assert_taken_equal(runs, "number=7|number=7;seed=3");
	assert_fails_with(read_script("pm>rnu", NULL, &err), "not one of PostMark's commands");
	assert_fails_with(read_script("set numberof 1", NULL, &err), "no setting \"numberof\"");
	assert_fails_with(read_script("run\n !rm x\n", NULL, &err),
			  "script:2: the shell escape \"!\"");
	assert_fails_with(read_script("set size 1k 10k", NULL, &err),
			  "script:1: \"1k 10k\" is not in plain");
	assert_fails_with(read_script("set bias create 11", NULL, &err), "from -1 to 10");
	assert_fails_with(read_script("set numbr 1", NULL, &err), "no setting \"numbr\"");
	assert_fails_with(read_script("set number", NULL, &err), "needs a value");
	assert_fails_with(read_script("load script", NULL, &err), "load each other");
	assert_fails_with(read_script("", NULL, &err), "holds no");
}

TEST(sets_of_steps_read_back)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	struct error err;
	uint32_t set;

	for (int i = 0; i < PROPERTY_CASES; i++) {
		const uint32_t wanted = (1 + rng_below(rng, (1U << FILEOPS_STEPS) - 1)) << 1;
		AUTO_FREE char *text = fileops_set_text(wanted);

		assert_succeeds(fileops_parse_set(text, &set, &err));
		assert_int_equal(set, wanted);
	}
	assert_succeeds(fileops_parse_set("Delete-Tree, 3", &set, &err));
	assert_taken_equal(fileops_set_text(fileops_with_needs(set)), "1,3,7-8,11");
	assert_succeeds(fileops_parse_set("all", &set, &err));
	assert_taken_equal(fileops_set_text(set), "1-25");
	assert_fails_with(fileops_parse_set("3-1", &set, &err), "write steps as in");
	assert_fails_with(fileops_parse_set("26", &set, &err), "from 1 to 25");
}

static void assert_damage_is_found(const struct action *action, struct action_args args,
				   const char *damage)
{
	struct error err;

	shell("rm -rf out whole verified");
	args.to = "out";
	assert_succeeds((action->set_up && action->set_up(&args, &err)) ||
			action->work(&args, &err) || action->verify(&args, &err));
	shell(damage);
	assert_int_equal(action->verify(&args, &err), -1);
}

#define FLIP(file) "printf X | dd of=" file " bs=1 seek=2 conv=notrunc status=none"

TEST(a_wrong_count_or_content_fails_its_step)
{
	struct action_args args = { .from = "whole",
				    .amount = 16384,
				    .piece_bytes = 4096,
				    .archive = "archive",
				    .archive_bytes = 7 };
	struct error err;

	assert_damage_is_found(&action_create_entries, (struct action_args){ .amount = 5 },
			       "rm out/3");
	assert_damage_is_found(&action_create_file, args, FLIP("out"));
	assert_damage_is_found(&action_create_file, args, "truncate -s -1 out");
	assert_damage_is_found(&action_place_archive, args, FLIP("out"));
	assert_damage_is_found(&action_split, args, FLIP("out/2"));
	assert_damage_is_found(&action_split, args, "touch out/4");

	shell("mkdir -p tree/a tree/empty; seq 999 >tree/a/file; ln -s a/file tree/link");
	assert_succeeds(digest_tree("tree", &args.tree_digest, &err));
	args.from = "tree/a/file";
	assert_damage_is_found(&action_copy_file, args, FLIP("out"));
	args.from = "tree";
	assert_damage_is_found(&action_copy_tree, args, "mv out/a/file out/a/other");
	assert_damage_is_found(
		&action_zip, args,
		"test $(wc -c <out) -lt 3000 && cp out good.zip && truncate -s 99 out");
	args.from = "good.zip";
	assert_damage_is_found(&action_unzip, args, "ln -sfn a out/link");
	assert_damage_is_found(&action_delete_tree, args, "mkdir out");
}

TEST(a_metric_is_the_statistic_that_it_names)
{
	static const int64_t times[] = { 1, 2, 9 };
	struct sample samples[4];
	const struct sample *pointers[4];
	const struct series series = { pointers, 4 };
	static const double expected[] = { 10.0 * 18 / 12, 10.0 * 6 / 2, 10.0 * 6 / 1 };

	for (size_t i = 0; i < 4; i++) {
		const struct job_phases phases = { .phases = { { "work", { times[i % 3] } } },
						   .phase_count = 1,
						   .counters = { { "done", 6 } },
						   .counter_count = 1 };

		samples[i] = sample_blank();
		pointers[i] = &samples[i];
		sample_take_phases(&samples[i], &phases);
	}
	samples[3].error = xstrdup("void");
	for (size_t statistic = 0; statistic < COUNT_OF(expected); statistic++) {
		struct metric metric = {
			.of = "done", .per = "work.wall_ns", .scale = 10, .statistic = statistic
		};

		assert_near(series_metric(series, &metric).value, expected[statistic], 1e-9);
		metric.of = "missing";
		assert_true(isnan(series_metric(series, &metric).value));
	}
	for (size_t i = 0; i < 4; i++)
		sample_free(&samples[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(vectors_count_as_single_bytes_do),
		cmocka_unit_test(percentiles_are_within_one_percent),
		scratch_test(a_command_file_gives_the_settings_of_each_run),
		cmocka_unit_test(sets_of_steps_read_back),
		scratch_test(a_wrong_count_or_content_fails_its_step),
		cmocka_unit_test(a_metric_is_the_statistic_that_it_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
