/* Posted tables and 0.61 logs. */
#include "tests/unit/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/format/formats.h"
#include "harness/import/input.h"
#include "harness/import/logline.h"
#include "lib/util/clock.h"
#include "lib/util/random.h"
#include "lib/util/text.h"

#define TITLES "Kernel [runs]  Time  CPU%  Loads  LCPU%  Ratio\n"
#define TABLE "io_load:\n" TITLES
#define ROW_A "a 3 10 90 1.5 5 1.25\n"
#define READ_A "io_load a 3 10 90 1.5 5 1.25"

static int read_text(struct results *results, const char *text, size_t size, struct error *err)
{
	AUTO_FREE char *copy = memcpy(xcalloc(size + 1, 1), text, size);
	FILE *in = must(fmemopen(copy, size, "r"));
	const int result = input_read_stream(results, in, "file", err);

	fclose(in);
	return result;
}

/* "LOAD LABEL RUNS FIGURE..." for each row, then "!LINE" for each warning, with | between. */
static char *rows_in(const char *text)
{
	AUTO_RESULTS struct results results = { 0 };
	AUTO_STRV struct strv rows = { 0 };
	struct error err;

	assert_succeeds(read_text(&results, text, strlen(text), &err));
	for (size_t i = 0; i < results.run_count; i++) {
		const struct run *run = &results.runs[i];

		for (size_t k = 0; k < run->posted_count; k++) {
			const struct posted_row *row = &run->posted[k];

			strv_addf(&rows, "%s %s %u %g %g %g %g %g",
				  run->header.plan.loads[row->load].name, row->label, row->runs,
				  row->figures[POSTED_TIME], row->figures[POSTED_CPU],
				  row->figures[POSTED_LOADS], row->figures[POSTED_LCPU],
				  row->figures[POSTED_RATIO]);
		}
	}
	for (size_t i = 0; i < results.warnings.count; i++)
		strv_addf(&rows, "!%ld",
			  strtol(results.warnings.items[i] + strlen("file:"), NULL, 10));
	return strv_join(&rows, "|");
}

TEST(rows_read_alike_however_they_were_typed)
{
	static const char *const spellings[] = {
		TABLE ROW_A,
		TABLE "a [3] 10 90 1.5 5 1.25",
		TABLE "a[ 3]\t10\t90%\t1,5\t5%\t1.25\n",
		TABLE "*a* [3]* 10 90 1.5 5 1.25**\n",
		TABLE "* a 3 10 90 1.5 5 * 1.25 <-- the best of 2\n",
		TABLE "| a | 3 | 10 | 90 | 1.5 | 5 | 1.25 |\n",
		TABLE "a\xc2\xa0"
		      "3 10 90 1.5 5 1.25\n",
		"Content-Type: text/plain; charset=iso-8859-1\n\n" TABLE "a\xa0"
		"3 10 90 1.5 5 1.25\n",
		"\xef\xbb\xbfio_load:\r\n\r\nKernel[runs] Time CPU% Loads LCPU% Ratio\r\n" ROW_A,
		"io_load:\rKernel [runs] Time CPU% Loads LCPU% Ratio\r" ROW_A,
		"> >> IO Load:\n>>> " TITLES "> > >   " ROW_A,
		"AB> io_load:\nAB> " TITLES "AB> -------\nAB> " ROW_A,
		"> io_load:\n> Kernel [runs] Time CPU% Loads LCPU%\n> Ratio\n> a 3 10 90 1.5 5\n> "
		"1.25\n",
		"Here is io_load again:\n\n" TITLES ROW_A,
		"io_load:\nOn two CPUs:\n" TITLES ROW_A,
		"io_load:\n" ROW_A,
		"ioload:\n(compare with read_load)\n" TITLES ROW_A,
		"Some Name> <io_load>\nSome Name> " TITLES "&gt; % " ROW_A,
		"io_load:\nKernel [runs] Time (s) CPU (%) Loads Load CPU% Ratio\n" ROW_A,
		"io_load:\nKernel Time CPU% Loads LCPU% Ratio\na [3] 10 90 1.5 5 1.25<--\n",
		TABLE "a\n[3] 10 90 1.5 5 1.25(*) 7% slower\n",
		"io_load:\nKERNEL RUNS TIME RATIO CPU% LOADS LCPU%\na 3 10 1.25 90 1.5 5\n",
		"Content-Transfer-Encoding: quoted-printable\n\n" TABLE
		"a=093=0910=0990=091.5=095=091.=\n25=20\n",
		"Content-Transfer-Encoding: Quoted-Printable\n\n" TABLE
		"=61 3 10 9=\n0 1.5 5 1.25\n",
		"Subject: x\nContent-Type: multipart/alternative;\n boundary=\"b\"\n\n--b\n"
		"Content-Transfer-Encoding: "
		"base64\n\naW9fbG9hZDoKYSBbM10gMTAgOTAg\nMS41IDUgMS4yNQo=\n"
		"--b\nContent-Type: text/html\n\n<pre>\n" TABLE ROW_A "--b--\n",
		"From x\nSubject: one\nContent-Transfer-Encoding: base64\n\nAAAA\n"
		"From y\nSubject: two\n\n" TABLE ROW_A,
	};

	for (size_t i = 0; i < COUNT_OF(spellings); i++)
		assert_taken_equal(rows_in(spellings[i]), READ_A);
}

TEST(unknown_cells_and_labels_are_kept)
{
	assert_taken_equal(rows_in("noload:\n" TITLES "a 1 5 XX - n/a inf\n"),
			   "no_load a 1 5 nan nan nan nan");
	assert_taken_equal(rows_in(TABLE ROW_A ROW_A), READ_A "|" READ_A);
	assert_taken_equal(rows_in("tar_load:\nKernel [runs] Time Ratio\ntest 2   3 10 1.25\n"),
			   "tar_load test 2 3 10 nan nan nan 1.25");
	assert_taken_equal(rows_in(TITLES ROW_A), "unknown a 3 10 90 1.5 5 1.25|!2");
	assert_taken_equal(rows_in(TABLE "e=deadline 3 10 90 1.5 5 1.25\nI set swappiness=20\n"),
			   "io_load e=deadline 3 10 90 1.5 5 1.25");
	assert_taken_equal(rows_in("Load [runs] Time Ratio\nio_load 3 10 1.25\n"),
			   "io_load unknown 3 10 nan nan nan 1.25");
}

static void assert_after(const char *between, const char *expected)
{
	AUTO_FREE char *text = xprintf("%s%s\n" ROW_A, TABLE ROW_A, between);
	AUTO_FREE char *whole = xprintf(READ_A "|%s", expected);

	assert_taken_equal(rows_in(text), whole);
}

TEST(a_row_is_under_the_load_that_is_named_or_gets_a_warning)
{
	static const char *const headings[] = {
		"Results for mem_load:", "mem_load on ext3:",
		"1. mem_load",		 "Load: mem_load",
		"mem_load.log",		 "mem_load - this is the interesting one",
	};

	for (size_t i = 0; i < COUNT_OF(headings); i++)
		assert_after(headings[i], "mem_load a 3 10 90 1.5 5 1.25");
	assert_after("IO full:\n" TITLES, READ_A "|!7");
	assert_after("mem_load with a 1GB file, compared to no_load:\n" TITLES,
		     "mem_load a 3 10 90 1.5 5 1.25|!7");
	assert_after("mem_load (as usual) is unchanged, but with the patch I get", READ_A "|!5");
	assert_after("tiobench:", "!5");
	assert_after("Kernel Thr Rate CPU Avg Max Eff", "!5");
	assert_after("Kernel [runs] Elapsed User System CPU Ratio\nb [3] 1 2 3 4 1.02", "!4|!5|!6");
}

TEST(prose_interrupts_a_table_and_another_table_ends_it)
{
	assert_taken_equal(rows_in(TABLE ROW_A "Why is that so slow?\n" ROW_A), READ_A "|" READ_A);
	assert_taken_equal(rows_in(TABLE ROW_A "\nName  Thr  Min  Avg  Max  Dev  Eff\n"
					       "b 4 1 2 3 4 500\nb 4 1 2 3 4 5 6 7\n"),
			   READ_A);
	assert_taken_equal(rows_in(TABLE ROW_A "Name  Thr  Min  Avg  Max  Dev  Eff\n" ROW_A),
			   READ_A "|!5");
	assert_taken_equal(rows_in(TABLE ROW_A "Kernel Time CPU Ratio\nb 10 90% 1.25\n"),
			   READ_A "|io_load b 0 10 90 nan nan 1.25");
}

TEST(a_damaged_row_is_named_by_its_line)
{
	static const char *const damaged[] = {
		"b 3 10 90 5 1.25",
		"b 3 10 90 1.5 5 7 1.25",
		"b [3] 1O 90 1.5 5 1.25",
		"b 3 10 90 1.5 5 1.2.5",
		"b [x] 10 90 1.5 5 1.25",
		"b 3 1,000 90 1.5 5 1.25",
		"b 3 -10 90 1.5 5 1.25",
		"b [3]",
		"b 3 10",
		"b 10 90 1.5 5 1.25",
		"b [3] XX XX XX inf",
		"2.5.62 [3] oopsed",
		"b  3  crashed",
		"b [3] 119 61 5 11 (hung in the last run)",
		"b [3] 9 6 5 1 1.50 c [3] 9 6 5 1 1.60",
	};
	AUTO_RESULTS struct results results = { 0 };
	struct error err;

	for (size_t i = 0; i < COUNT_OF(damaged); i++) {
		AUTO_FREE char *text = xprintf("\n%s%s\n" ROW_A, TABLE, damaged[i]);

		assert_taken_equal(rows_in(text), READ_A "|!4");
	}
	assert_fails_with(read_text(&results, "one\ntwo\n", 8, &err), "file:2: no table");
	assert_fails_with(read_text(&results, "one\nt\0o\n", 8, &err), "file:2: this is not text");
}

static char *report_of(const char *text, const char *format)
{
	const struct report_request request = { .format = format, .identities = true };
	AUTO_RESULTS struct results results = { 0 };
	struct error err;
	char *report;
	size_t size;
	FILE *out;

	assert_succeeds(read_text(&results, text, strlen(text), &err));
	out = must(open_memstream(&report, &size));
	assert_succeeds(report_write(&request, &results, out, &err));
	fclose(out);
	return report;
}

TEST(the_earliest_tables_have_no_runs_and_a_note_is_no_column)
{
	assert_non_null(
		strstr(text_intern_taken(report_of(
			       "noload:\nKernel  Time  CPU  Ratio\na  60.00  98%  1.00*\n", "csv")),
		       "a,,,,no_load,,60.00,98,,,1.00,"));
	assert_taken_equal(rows_in("io_load:\nKernel [runs] Time CPU% Loads LCPU% Ratio (lower is "
				   "better)\n" ROW_A),
			   READ_A);
}

TEST(a_heading_names_rows_that_their_labels_do_not_tell_apart)
{
	AUTO_FREE char *twice = report_of(TABLE ROW_A "SMP:\n" TABLE ROW_A, "classic");
	AUTO_FREE char *once =
		report_of("Results:\n" TABLE ROW_A "b 3 10 90 1.5 5 1.25\n", "classic");

	assert_true(strstr(twice, "\na-SMP ") && !strchr(twice, '#'));
	assert_null(strstr(once, "Results"));
}

TEST(random_tables_survive_our_own_formats)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (int i = 0; i < PROPERTY_CASES / 20; i++) {
		AUTO_STRV struct strv lines = { 0 };
		AUTO_FREE char *text = NULL;
		AUTO_FREE char *rows = NULL;
		AUTO_FREE char *as_text = NULL;
		AUTO_FREE char *as_classic = NULL;

		strv_add(&lines, TABLE);
		for (uint32_t row = 0; row <= rng_below(rng, 8); row++)
			strv_addf(&lines, "%u.%0*u %u %.1f %u %u XX %.2f\n", row,
				  (int)rng_below(rng, 30), 0, rng_below(rng, 1000),
				  rng_below(rng, 99999) / 10.0, rng_below(rng, 400),
				  rng_below(rng, 9999), rng_below(rng, 9999) / 100.0);
		text = strv_join(&lines, "");
		rows = rows_in(text);
		as_text = report_of(text, "text");
		as_classic = report_of(text, "classic");
		assert_taken_equal(rows_in(as_text), rows);
		assert_taken_equal(rows_in(as_classic), rows);
	}
}

TEST(a_row_with_one_byte_changed_is_read_or_named)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (int i = 0; i < PROPERTY_CASES; i++) {
		char row[] = "2.5.59    3   109   68.8   4   10.1   1.40";
		AUTO_FREE char *text = NULL;
		AUTO_FREE char *rows = NULL;

		row[rng_below(rng, sizeof(row) - 1)] = (char)(' ' + rng_below(rng, 95));
		text = xprintf("%s%s\n", TABLE ROW_A, row);
		rows = rows_in(text);
		assert_true(text_starts(rows, READ_A "|"));
	}
}

static const char logs[] = "new 8 1 10 5 0 noload 0 0 10 0 0 0\n"
			   "new 9 2 11 5 0 no_load 0 0 11 0 0 0\n"
			   "new 9 1 19 5 0 io_load 1 4 25 9 9 250\n"
			   "new 8 1 20 5 0 io_load 0 5 26 9 9 299\n"
			   "A-older 9 1 30 5 0 io_load 0 3 30 9 9 100\n";

TEST(logs_give_whole_number_means_in_classic_and_exact_ones_elsewhere)
{
	AUTO_FREE char *csv = report_of(logs, "csv");

	assert_taken_equal(report_of(logs, "classic"),
			   "no_load:\nKernel  [runs]\tTime\tCPU%\tLoads\tLCPU%\tRatio\n"
			   "new          2\t10\t90.0\t0.0\t0.0\t1.00\n"
			   "io_load:\nKernel  [runs]\tTime\tCPU%\tLoads\tLCPU%\tRatio\n"
			   "A-older      1\t30\t33.3\t1.0\t10.0\tn/a\n"
			   "new          2\t19\t47.4\t2.7\t16.0\t1.90\n");
	assert_non_null(
		strstr(csv, "new,,,kernel,io_load,2,19.5000,48.7179,2.74500,19.6078,1.85714,"));
}

TEST(a_damaged_log_is_refused_by_line_and_a_cut_one_loses_its_last)
{
	AUTO_FREE char *damaged = xstrdup(logs);
	AUTO_RESULTS struct results results = { 0 };
	struct error err;

	assert_succeeds(read_text(&results, logs, strlen(logs) - 9, &err));
	assert_int_equal(results.runs[0].sample_count, 4);
	assert_non_null(strstr(results.warnings.items[0], "file:5: the last line is cut off"));
	*strstr(damaged, "19") = 'x';
	assert_fails_with(read_text(&results, damaged, strlen(damaged), &err), "file:3: field 4");
}

TEST(a_logged_sample_reads_back_to_the_nearest_second)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (int i = 0; i < PROPERTY_CASES; i++) {
		struct sample sample = sample_blank();
		struct sample back;
		struct logline written = { 0 };
		struct logline read = { 0 };
		AUTO_FREE char *text = NULL;
		struct error err;

		sample.wall_ns = (1000 + rng_below(rng, 900000)) * NS_PER_MS;
		sample.job_cpu = (struct cpu_time){ rng_below(rng, 900000) * NS_PER_MS,
						    rng_below(rng, 1000), rng_below(rng, 1000) };
		sample.job_faults.major = rng_below(rng, 1000);
		sample.passes = rng_below(rng, 100000) / 1000.0;
		written = logline_of_sample("k", "io_load", &sample);
		text = logline_text(&written);
		assert_succeeds(logline_parse(text, &read, &err));
		back = logline_to_sample(&read);
		assert_near(back.wall_ns, sample.wall_ns, NS_PER_S / 2.0);
		assert_near(back.job_cpu.total_ns, sample.job_cpu.total_ns, NS_PER_S / 2.0);
		assert_near(back.passes, sample.passes, 0.00501);
		assert_int_equal(back.job_faults.major, sample.job_faults.major);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_read_alike_however_they_were_typed),
		cmocka_unit_test(unknown_cells_and_labels_are_kept),
		cmocka_unit_test(a_row_is_under_the_load_that_is_named_or_gets_a_warning),
		cmocka_unit_test(prose_interrupts_a_table_and_another_table_ends_it),
		cmocka_unit_test(a_damaged_row_is_named_by_its_line),
		cmocka_unit_test(the_earliest_tables_have_no_runs_and_a_note_is_no_column),
		cmocka_unit_test(a_heading_names_rows_that_their_labels_do_not_tell_apart),
		cmocka_unit_test(random_tables_survive_our_own_formats),
		cmocka_unit_test(a_row_with_one_byte_changed_is_read_or_named),
		cmocka_unit_test(logs_give_whole_number_means_in_classic_and_exact_ones_elsewhere),
		cmocka_unit_test(a_damaged_log_is_refused_by_line_and_a_cut_one_loses_its_last),
		cmocka_unit_test(a_logged_sample_reads_back_to_the_nearest_second),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
