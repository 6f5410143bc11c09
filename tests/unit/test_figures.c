/* From samples to figures, and samples through the results file. */
#include "tests/unit/support.h"

#include <math.h>
#include <string.h>

#include "harness/import/input.h"
#include "harness/report/columns.h"
#include "harness/stats/reach.h"
#include "harness/stats/summary.h"
#include "lib/util/random.h"
#include "tests/unit/made_results.h"

static const char header[] =
	"{\"record\":\"header\",\"format\":1,\"run\":\"r\",\"kernels\":[{}],\"plan\":{\"job\":"
	"{\"name\":\"j\"},\"loads\":[{\"name\":\"no_load\"}],\"targets\":[{}]}}\n";

static const struct device_bytes none = { NAN, NAN };

static struct sample sample_of(double wall_s, double cpu_s, double load_cpu_s, double passes)
{
	struct sample sample = sample_blank();

	sample.number = sample.round = 1;
	sample.kernel = sample.load = sample.target = sample.job_target = 0;
	sample.wall_ns = llround(wall_s * 1e9);
	sample.job_cpu.total_ns = llround(cpu_s * 1e9);
	sample.load_cpu.total_ns = llround(load_cpu_s * 1e9);
	sample.passes = passes;
	return sample;
}

/* The column's figure for one cell of these samples. */
static double figure_of(const struct sample *samples, size_t count, const char *key)
{
	AUTO_RESULTS struct results results = { 0 };
	AUTO_SUMMARY struct summary summary = { 0 };

	add_run(&results, "ext4", "no_load");
	for (size_t i = 0; i < count; i++) {
		struct sample *copy = add_sample(&results, 0, 0, i + 1, 1);

		*copy = samples[i];
		copy->error = copy->error ? xstrdup(copy->error) : NULL;
	}
	summary = summary_of(&results);
	return cell_number(summary.tables.items[0]->cells.items[0], key);
}

static double quotient_of_arrays(const struct sample *top, size_t top_count,
				 const struct sample *bottom, size_t bottom_count,
				 enum measure measure)
{
	const struct sample *pointers[64];
	const struct cell_samples cell = { .samples = { pointers, top_count },
					   .baseline = { pointers + top_count, bottom_count } };
	struct estimate estimate;

	for (size_t i = 0; i < top_count + bottom_count; i++)
		pointers[i] = i < top_count ? &top[i] : &bottom[i - top_count];
	measure_cells(&cell, 1, measure, NULL, &estimate);
	return estimate.value;
}

TEST(figures_follow_their_definitions)
{
	const struct sample quiet[] = { sample_of(9, 9, 0, 0), sample_of(11, 9, 0, 0) };
	const struct sample loaded[] = { sample_of(20, 10, 5, 1.5), sample_of(30, 14, 5, 2) };

	assert_near(figure_of(loaded, 2, "time_s"), 25, 1e-9);
	assert_near(figure_of(loaded, 2, "cpu_pct"), 48, 1e-9);
	assert_near(figure_of(loaded, 2, "loads"), 1.75, 1e-9);
	assert_near(figure_of(loaded, 2, "lcpu_pct"), 20, 1e-9);
	assert_near(quotient_of_arrays(loaded, 2, quiet, 2, MEASURE_RATIO), 2.5, 1e-9);
	assert_near(quotient_of_arrays(loaded, 2, quiet, 2, MEASURE_STRETCH), 1.875, 1e-9);
	assert_near(figure_of(loaded, 2, "time_sd_s"), sqrt(50), 1e-9);
}

TEST(lcpu_is_a_range_where_the_host_contradicts_the_guest)
{
	struct sample sample = sample_of(100, 10, 2, 1);

	sample.monitors[MONITOR_KERNEL_THREADS] = 1000000000;
	sample.guest_cpu_ns = 13900000000;
	assert_near(figure_of(&sample, 1, "lcpu_pct"), 2, 1e-9);
	sample.guest_cpu_ns = 19000000000;
	assert_true(isnan(figure_of(&sample, 1, "lcpu_pct")));
	assert_near(figure_of(&sample, 1, "lcpu_pct_lo"), 2, 1e-9);
	assert_near(figure_of(&sample, 1, "lcpu_pct_hi"), 8, 1e-9);
	sample.passes = 0;
	assert_true(isnan(figure_of(&sample, 1, "lcpu_pct_hi")));
}

TEST(void_samples_and_unknown_counters_become_no_number)
{
	struct sample samples[] = { sample_of(2, 1, 1, 1), sample_of(4, 1, 1, NAN),
				    sample_of(99, 1, 1, 1) };
	char cause[] = "failed";

	samples[1].load_cpu.total_ns = UNKNOWN;
	samples[2].error = cause;
	assert_near(figure_of(samples, 3, "runs"), 2, 0);
	assert_near(figure_of(samples, 3, "failed"), 1, 0);
	assert_near(figure_of(samples, 3, "time_s"), 3, 1e-9);
	assert_true(isnan(figure_of(samples, 3, "loads")) &&
		    isnan(figure_of(samples, 3, "lcpu_pct")));
	assert_true(isnan(figure_of(samples, 1, "time_sd_s")));
	assert_true(isnan(figure_of(samples + 2, 1, "time_s")));
}

static double cpu_seconds(const struct sample *samples, size_t count)
{
	return figure_of(samples, count, "cpu_pct") / 100 * figure_of(samples, count, "time_s");
}

TEST(ratio_is_stretch_times_the_growth_of_cpu_time)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (int i = 0; i < PROPERTY_CASES; i++) {
		struct sample arrays[2][30];
		size_t counts[2];

		for (size_t side = 0; side < 2; side++) {
			const size_t count = counts[side] = 1 + rng_below(rng, 30);
			struct sample *samples = arrays[side];

			for (size_t k = 0; k < count; k++)
				samples[k] = sample_of(0.01 + 100 * gsl_rng_uniform(rng),
						       0.01 + 100 * gsl_rng_uniform(rng), 0, 0);
			assert_true(figure_of(samples, count, "time_min_s") <=
					    figure_of(samples, count, "time_s") &&
				    figure_of(samples, count, "time_s") <=
					    figure_of(samples, count, "time_max_s"));
		}
		assert_near(quotient_of_arrays(arrays[1], counts[1], arrays[0], counts[0],
					       MEASURE_STRETCH) *
				    cpu_seconds(arrays[1], counts[1]) /
				    cpu_seconds(arrays[0], counts[0]) /
				    quotient_of_arrays(arrays[1], counts[1], arrays[0], counts[0],
						       MEASURE_RATIO),
			    1, 1e-9);
	}
}

TEST(a_load_is_checked_against_its_device)
{
	const struct workload_record writer = { .device_use = DEVICE_WRITTEN };
	const struct device_bytes job_alone = { .written = 450 };

	struct sample sample = sample_of(1, 1, 1, 1);

	sample.load_written_bytes = 1000;
	assert_int_equal(load_reach(&sample, &writer, none), REACH_UNKNOWN);
	sample.device_written_bytes = 99;
	sample.device_read_bytes = 5000;
	assert_int_equal(load_reach(&sample, &writer, none), REACH_NO);
	sample.device_written_bytes = 500;
	assert_int_equal(load_reach(&sample, &writer, none), REACH_YES);
	assert_int_equal(load_reach(&sample, &writer, job_alone), REACH_NO);
	sample.load_written_bytes = sample.device_written_bytes = 0;
	assert_int_equal(load_reach(&sample, &writer, none), REACH_NO);
	sample.load_read_bytes = 5000;
	assert_int_equal(load_reach(&sample, &writer, none), REACH_YES);
}

TEST(a_rate_counts_only_the_bytes_that_the_device_moved)
{
	struct sample sample = sample_of(1, 1, 1, 1);
	const struct series series = { (const struct sample *[]){ &sample }, 1 };

	sample.load_read_bytes = 70;
	sample.load_written_bytes = 488;
	assert_int_equal(load_bytes_moved(&sample, true), 488);
	sample.device_read_bytes = 900;
	sample.device_written_bytes = 480;
	assert_int_equal(load_bytes_moved(&sample, false), 70);
	assert_int_equal(load_bytes_moved(&sample, true), 480);
	sample.device_written_bytes = 0;
	assert_int_equal(load_bytes_moved(&sample, true), 0);

	/* The writer waited all the while for what it had written before. */
	sample.load_read_bytes = sample.load_written_bytes = 0;
	sample.device_written_bytes = 480;
	sample.drained_bytes = 400;
	assert_int_equal(load_bytes_moved(&sample, true), 400);
	assert_true(load_is_rated_in_bytes(series, &(struct workload_record){ 0 }));
	sample.load_read_call_bytes = 0;
	assert_false(load_is_rated_in_bytes(series, &(struct workload_record){ 0 }));
	sample.load_written_bytes = UNKNOWN;
	assert_true(isnan(load_bytes_moved(&sample, true)));
}

TEST(a_command_is_checked_against_its_device_only_if_it_moves_data)
{
	const struct workload_record command = { .opaque = true };
	struct sample sample = sample_of(1, 1, 1, 1);

	sample.device_read_bytes = sample.device_written_bytes = 4096;
	sample.load_read_bytes = sample.load_written_bytes = 0;
	sample.load_read_call_bytes = sample.load_write_call_bytes = 100000;
	assert_int_equal(load_reach(&sample, &command, none), REACH_YES);
	sample.load_read_call_bytes = 100000000;
	assert_int_equal(load_reach(&sample, &command, none), REACH_NO);
	sample.load_written_bytes = 50000000;
	sample.device_written_bytes = 4000000;
	assert_int_equal(load_reach(&sample, &command, none), REACH_NO);
	sample.device_written_bytes = 6000000;
	assert_int_equal(load_reach(&sample, &command, none), REACH_YES);
	sample.device_written_bytes = UNKNOWN;
	assert_int_equal(load_reach(&sample, &command, none), REACH_UNKNOWN);
}

static char *file_of_three_samples(void)
{
	AUTO_STRV struct strv lines = { 0 };

	strv_add(&lines, header);
	for (int i = 1; i <= 3; i++) {
		struct sample sample = sample_of(i, 1, 0, 0);
		json_auto_t *record = NULL;

		sample.number = i;
		record = sample_to_json(&sample, "r");
		strv_take(&lines, json_dumps(record, JSON_COMPACT));
		strv_add(&lines, "\n");
	}
	return strv_join(&lines, "");
}

static int read_bytes(struct results *results, char *text, size_t size, struct error *err)
{
	FILE *in = must(fmemopen(text, size, "r"));
	const int result = input_read_stream(results, in, "file", err);

	fclose(in);
	return result;
}

TEST(a_file_cut_anywhere_loses_only_its_last_record)
{
	AUTO_FREE char *text = file_of_three_samples();
	struct error err;

	for (size_t size = strlen(header), whole = 0; size <= strlen(text); size++) {
		AUTO_RESULTS struct results results = { 0 };
		const bool complete = text[size] == '\n' || text[size - 1] == '\n';

		whole += text[size] == '\n';
		assert_succeeds(read_bytes(&results, text, size, &err));
		assert_int_equal(results.runs[0].sample_count, whole);
		assert_int_equal(results.warnings.count, !complete);
	}
}

TEST(a_damaged_file_is_read_or_refused_by_name)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	AUTO_FREE char *clean = file_of_three_samples();
	const size_t size = strlen(clean);
	int refusals = 0;

	for (int i = 0; i < PROPERTY_CASES / 4; i++) {
		AUTO_FREE char *text = xstrdup(clean);
		AUTO_RESULTS struct results results = { 0 };
		AUTO_SUMMARY struct summary summary = { 0 };
		struct error err;

		text[rng_below(rng, size)] = "0189-\"{}[],:x\n"[rng_below(rng, 15)];
		if (read_bytes(&results, text, size, &err)) {
			assert_memory_equal(err.text, "file", 4);
			refusals++;
			continue;
		}
		summary = summary_of(&results);
		assert_int_equal(summary.tables.count, 1);
		assert_true(summary.tables.items[0]->cells.items[0]->figures[MEASURE_TIME].value >
			    0);
	}
	assert_in_range(refusals, 1, PROPERTY_CASES / 4 - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(figures_follow_their_definitions),
		cmocka_unit_test(lcpu_is_a_range_where_the_host_contradicts_the_guest),
		cmocka_unit_test(void_samples_and_unknown_counters_become_no_number),
		cmocka_unit_test(ratio_is_stretch_times_the_growth_of_cpu_time),
		cmocka_unit_test(a_load_is_checked_against_its_device),
		cmocka_unit_test(a_rate_counts_only_the_bytes_that_the_device_moved),
		cmocka_unit_test(a_command_is_checked_against_its_device_only_if_it_moves_data),
		cmocka_unit_test(a_file_cut_anywhere_loses_only_its_last_record),
		cmocka_unit_test(a_damaged_file_is_read_or_refused_by_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
