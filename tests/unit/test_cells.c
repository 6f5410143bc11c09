/* What is averaged with what, what is found, and what is withheld. */
#include "tests/unit/support.h"

#include "harness/stats/comparison.h"
#include "harness/stats/names.h"
#include "lib/util/clock.h"
#include "tests/unit/made_results.h"

#define ROUNDS 5
#define TWO_LOADS "no_load io_load"
#define RESULTS AUTO_RESULTS struct results results = { 0 }
#define SUMMARY AUTO_SUMMARY struct summary summary = { 0 }

/* Five rounds with a mean of `seconds`, within twice `spread` of it, each cell in another order. */
static struct sample *add_rounds(struct results *results, size_t target, size_t load,
				 double seconds, double spread)
{
	struct sample *last = NULL;

	for (size_t i = 0; i < ROUNDS; i++) {
		const size_t turn = (i * (1 + (target + load) % 4) + 2 * target + load) % ROUNDS;

		last = add_sample(results, target, load, i + 1,
				  seconds * (1 + spread * ((double)turn - 2)));
	}
	return last + 1 - ROUNDS;
}

/* A baseline and one load. Returns the loaded samples. */
static struct sample *add_row(struct results *results, size_t target, double alone, double loaded)
{
	add_rounds(results, target, 0, alone, 0.005);
	return add_rounds(results, target, 1, loaded, 0.005);
}

static struct cell *cell_at(struct summary *summary, const char *title, size_t row)
{
	const struct table *table = summary->tables.items[0];

	for_each(cell, table->cells)
		if (text_is(block_title(cell->block), title) && cell->row->index == row)
			return cell;
	assert_string_equal(title, "a block with that row");
	return table->cells.items[0];
}

static struct difference between(struct summary *summary, const char *title, size_t a, size_t b,
				 size_t measure)
{
	return difference_of(cell_at(summary, title, a), cell_at(summary, title, b), measure);
}

static void disturb(struct sample *samples, double share)
{
	for (size_t i = 0; i < ROUNDS; i++) {
		samples[i].monitors[MONITOR_CPUS] = 1;
		samples[i].monitors[MONITOR_STEAL] = (int64_t)(share * (double)samples[i].wall_ns);
	}
}

TEST(each_load_is_shown_with_the_baseline_of_its_own_run)
{
	RESULTS;
	SUMMARY;

	add_run(&results, "ext4", TWO_LOADS);
	add_row(&results, 0, 1, 1);
	add_run(&results, "ext4", "no_load read_load");
	add_row(&results, 0, 2, 2);
	summary = summary_of(&results);
	assert_int_equal(summary.tables.items[0]->cells.count, 4);
	assert_near(cell_at(&summary, "io_load", 0)->figures[MEASURE_RATIO].value, 1, 1e-9);
	assert_near(cell_at(&summary, "read_load", 0)->figures[MEASURE_RATIO].value, 1, 1e-9);
	assert_ptr_equal(cell_at(&summary, "no_load (for io_load)", 0),
			 summary.tables.items[0]->cells.items[0]);
	assert_ptr_equal(cell_at(&summary, "no_load (for read_load)", 0),
			 summary.tables.items[0]->cells.items[2]);
	assert_ptr_equal(cell_at(&summary, "read_load", 0)->baseline,
			 summary.tables.items[0]->cells.items[2]);
	assert_near(summary.tables.items[0]->cells.items[2]->figures[MEASURE_TIME].value, 2, 1e-9);
}

TEST(runs_are_combined_after_the_division)
{
	RESULTS;
	SUMMARY;

	add_run(&results, "ext4", TWO_LOADS);
	add_row(&results, 0, 1, 2);
	add_run(&results, "ext4", TWO_LOADS);
	add_row(&results, 0, 10, 40);
	summary = summary_of(&results);
	assert_near(cell_at(&summary, "io_load", 0)->figures[MEASURE_RATIO].value, 3, 1e-9);
}

TEST(a_run_without_a_baseline_adds_to_neither_time_nor_ratio)
{
	RESULTS;
	SUMMARY;
	const struct cell *cell;

	add_run(&results, "ext4", TWO_LOADS);
	add_rounds(&results, 0, 1, 8, 0.005);
	add_run(&results, "ext4", TWO_LOADS);
	add_row(&results, 0, 1, 2);
	summary = summary_of(&results);
	cell = cell_at(&summary, "io_load", 0);
	assert_near(cell->figures[MEASURE_TIME].value,
		    cell->figures[MEASURE_RATIO].value *
			    cell->baseline->figures[MEASURE_TIME].value,
		    1e-6);
	assert_int_equal(cell->left_out, cell->succeeded);
}

TEST(another_write_cache_makes_another_row)
{
	RESULTS;
	SUMMARY;

	for (size_t i = 0; i < 2; i++) {
		struct facts *facts;

		add_run(&results, "ext4", TWO_LOADS);
		facts = &add_sample(&results, 0, 0, 1, 1)->facts;
		facts->known = true;
		facts->write_cache = i ? "write through" : "write back";
	}
	summary = summary_of(&results);
	table_name_rows(summary.tables.items[0]);
	assert_string_equal(summary.tables.items[0]->rows.items[1]->name, "ext4 write through");
}

TEST(a_load_is_divided_by_the_baseline_that_it_names)
{
	RESULTS;
	SUMMARY;
	struct run *run = add_run(&results, "ext4", "no_load mem_baseline mem_load");

	run->header.plan.loads[1].is_baseline = true;
	run->header.plan.loads[2].baseline = 1;
	add_row(&results, 0, 1, 2);
	add_rounds(&results, 0, 2, 3, 0.005);
	summary = summary_of(&results);
	assert_near(cell_at(&summary, "mem_load", 0)->figures[MEASURE_RATIO].value, 1.5, 1e-9);
	assert_near(cell_at(&summary, "mem_baseline", 0)->figures[MEASURE_RATIO].interval.high, 1,
		    1e-9);
}

TEST(nights_that_disagree_widen_the_interval_and_are_no_outliers)
{
	for (int slow = 0; slow <= 1; slow++) {
		RESULTS;
		SUMMARY;
		const struct cell *cell;

		for (size_t night = 0; night < 6; night++) {
			add_run(&results, "ext4", "no_load");
			add_rounds(&results, 0, 0, slow && night >= 4 ? 14.5 : 10, 0.005);
		}
		summary = summary_of(&results);
		cell = summary.tables.items[0]->cells.items[0];
		assert_int_equal(cell->run_count, 6);
		assert_int_equal(cell->outlier_count, 0);
		assert_int_equal(cell->figures[MEASURE_TIME].runs_disagree, slow);
		/* Student's t reaches 22.3% on the six nights' logarithms, and 0.27% on the
		 * samples'. */
		assert_near(estimate_half_width(&cell->figures[MEASURE_TIME]), slow ? 0.23 : 0.0027,
			    slow ? 0.01 : 0.0001);
	}
}

TEST(one_wild_sample_is_flagged_and_kept)
{
	static const double times[][4] = { { 101, 103, 504, 97 },
					   { 100, 100, 100, 110 },
					   { 60, 100, 140, 180 } };
	RESULTS;
	SUMMARY;

	add_run(&results, "a b c", "no_load");
	for (size_t i = 0; i < 12; i++)
		add_sample(&results, i / 4, 0, i % 4, times[i / 4][i % 4]);
	summary = summary_of(&results);
	for (size_t i = 0; i < 3; i++)
		assert_int_equal(summary.tables.items[0]->cells.items[i]->outlier_count, i == 0);
	assert_near(summary.tables.items[0]->cells.items[0]->figures[MEASURE_TIME].value, 201.25,
		    1e-9);
}

TEST(a_baseline_with_more_rounds_counts_whole_unless_the_cell_stopped_early)
{
	for (int until = 0; until <= 1; until++) {
		RESULTS;
		SUMMARY;
		const struct estimate *figures;

		add_run(&results, "ext4", TWO_LOADS);
		for (size_t round = 1; round <= 4; round++)
			add_sample(&results, 0, 0, round, 10 * (double)round);
		for (size_t round = 1; round <= 3; round++)
			add_sample(&results, 0, 1, round, 15 * (double)round)->stopped_on_width =
				until;
		summary = summary_of(&results);
		figures = cell_at(&summary, "io_load", 0)->figures;
		assert_near(figures[MEASURE_RATIO].value, until ? 1.5 : 1.2, 1e-9);
		assert_true(until ? figures[MEASURE_RATIO].interval.high < 1.5001 :
				    figures[MEASURE_RATIO].interval.high > 1.5);
	}
}

TEST(a_retaken_attempt_is_neither_a_run_nor_a_failure)
{
	RESULTS;
	SUMMARY;
	struct sample *attempt;

	add_run(&results, "ext4", "no_load");
	attempt = add_sample(&results, 0, 0, 1, 50);
	attempt->error = xstrdup("disturbed");
	attempt->retaken = attempt->disturbed = true;
	add_rounds(&results, 0, 0, 1, 0.005);
	summary = summary_of(&results);
	assert_int_equal(summary.tables.items[0]->cells.items[0]->succeeded, ROUNDS);
	assert_int_equal(summary.tables.items[0]->cells.items[0]->failed, 0);
	assert_int_equal(summary.tables.items[0]->cells.items[0]->retaken, 1);
}

TEST(rows_of_separate_runs_are_tested_on_ratio_or_on_their_runs)
{
	for (size_t runs = 1; runs <= 3; runs += 2) {
		RESULTS;
		SUMMARY;

		for (size_t i = 0; i < runs; i++) {
			const double drift = 1 + 0.05 * (double)i;

			add_run(&results, "ext4", TWO_LOADS);
			add_row(&results, 0, drift, 2 * drift);
			add_run(&results, "xfs", TWO_LOADS);
			add_row(&results, 0, 1.08 * drift, 3 * 1.08 * drift);
		}
		summary = summary_of(&results);
		assert_int_equal(between(&summary, "no_load", 1, 0, MEASURE_TIME).outcome,
				 runs == 1 ? OUTCOME_SEPARATE_RUNS : OUTCOME_UNSETTLED);
		assert_int_equal(between(&summary, "io_load", 1, 0, MEASURE_TIME).outcome,
				 runs == 1 ? OUTCOME_SEPARATE_RUNS : OUTCOME_DIFFERS);
		assert_int_equal(between(&summary, "io_load", 1, 0, MEASURE_RATIO).outcome,
				 OUTCOME_DIFFERS);
	}
}

TEST(a_finding_is_withheld_only_if_the_disturbance_could_explain_it)
{
	RESULTS;
	SUMMARY;

	add_run(&results, "a b c d", TWO_LOADS);
	add_row(&results, 0, 10, 20);
	disturb(add_row(&results, 1, 10, 26), 0.25);
	disturb(add_row(&results, 2, 10, 60), 0.25);
	disturb(add_row(&results, 3, 10, 16), 0.25);
	summary = summary_of(&results);
	assert_near(cell_at(&summary, "io_load", 1)->figures[MEASURE_RATIO].value, 2.6, 1e-9);
	assert_int_equal(between(&summary, "io_load", 1, 0, MEASURE_RATIO).outcome,
			 OUTCOME_DISTURBED);
	assert_int_equal(between(&summary, "io_load", 2, 0, MEASURE_RATIO).outcome,
			 OUTCOME_DIFFERS);
	assert_int_equal(between(&summary, "io_load", 3, 0, MEASURE_RATIO).outcome,
			 OUTCOME_DIFFERS);
}

TEST(the_same_is_told_from_too_few_rounds)
{
	RESULTS;
	SUMMARY;
	struct difference difference;

	add_run(&results, "a b c d", "no_load");
	add_rounds(&results, 0, 0, 10, 0.005);
	add_rounds(&results, 1, 0, 10.01, 0.005);
	add_rounds(&results, 2, 0, 11.5, 0.1);
	add_sample(&results, 3, 0, 1, 10);
	summary = summary_of(&results);
	difference = between(&summary, "no_load", 1, 0, MEASURE_TIME);
	assert_int_equal(difference.outcome, OUTCOME_SAME);
	assert_near(difference.within, 0.015, 0.005);
	difference = between(&summary, "no_load", 2, 0, MEASURE_TIME);
	assert_int_equal(difference.outcome, OUTCOME_UNSETTLED);
	difference = between(&summary, "no_load", 3, 0, MEASURE_TIME);
	assert_int_equal(difference.outcome, OUTCOME_UNSETTLED);
}

TEST(three_rounds_tell_a_noisy_row_from_two_steady_ones)
{
	static const double ratios[][2] = { { 4.5, 0.11 }, { 7.6, 0.05 }, { 6.8, 0.03 } };
	RESULTS;
	SUMMARY;

	add_run(&results, "a b c", TWO_LOADS);
	for (size_t i = 0; i < 9; i++) {
		const double step = (double)((i + i / 3) % 3) - 1;

		add_sample(&results, i / 3, 0, i % 3, 1);
		add_sample(&results, i / 3, 1, i % 3,
			   ratios[i / 3][0] * (1 + step * ratios[i / 3][1]));
	}
	summary = summary_of(&results);
	assert_int_equal(between(&summary, "io_load", 1, 0, MEASURE_RATIO).outcome,
			 OUTCOME_DIFFERS);
	assert_int_equal(between(&summary, "io_load", 2, 0, MEASURE_RATIO).outcome,
			 OUTCOME_DIFFERS);
}

TEST(a_load_without_passes_has_a_rate_in_bytes_and_a_standstill_is_found)
{
	static const double rates[] = { 40e6, 10e6, 0 };
	RESULTS;
	SUMMARY;

	add_run(&results, "a b c", TWO_LOADS)->header.plan.loads[1].opaque = true;
	for (size_t row = 0; row < COUNT_OF(rates); row++) {
		struct sample *samples = add_row(&results, row, 1, 2);

		for (size_t i = 0; i < ROUNDS; i++) {
			samples[i].passes = NAN;
			samples[i].load_read_bytes = 0;
			samples[i].load_written_bytes = (int64_t)(2 * rates[row]);
		}
	}
	summary = summary_of(&results);
	assert_true(summary.tables.items[0]->blocks.items[1]->rate_in_bytes);
	assert_near(cell_at(&summary, "io_load", 0)->figures[MEASURE_LOAD_RATE].value, 40e6, 1);
	assert_near(cell_at(&summary, "io_load", 0)->figures[MEASURE_LOAD_RATE].interval.high,
		    40.3e6, 0.2e6);
	assert_near(between(&summary, "io_load", 0, 1, MEASURE_LOAD_RATE).factor, 4, 1e-9);
	assert_int_equal(between(&summary, "io_load", 0, 1, MEASURE_LOAD_RATE).outcome,
			 OUTCOME_DIFFERS);
	assert_int_equal(between(&summary, "io_load", 1, 2, MEASURE_LOAD_RATE).outcome,
			 OUTCOME_DIFFERS);
	assert_int_equal(between(&summary, "io_load", 0, 1, MEASURE_RATIO).outcome, OUTCOME_SAME);
}

TEST(a_round_in_which_the_load_moved_nothing_counts_as_half_a_page)
{
	/* Student's t for five rounds, of which two are 128 times lower than the rest. */
	const double factor = exp(2.7764 * log(128) * sqrt(0.3 / ROUNDS));
	RESULTS;
	SUMMARY;
	const struct estimate *rate;
	struct sample *samples;

	add_run(&results, "a", TWO_LOADS);
	add_rounds(&results, 0, 0, 1, 0);
	samples = add_rounds(&results, 0, 1, 1, 0);
	for (size_t i = 0; i < ROUNDS; i++) {
		samples[i].load_read_bytes = 0;
		samples[i].load_written_bytes = i < 2 ? 0 : 262144;
	}
	summary = summary_of(&results);
	rate = &cell_at(&summary, "io_load", 0)->figures[MEASURE_LOAD_RATE];
	assert_near(rate->value, 0.6 * 262144, 1);
	assert_near(rate->interval.high / rate->value, factor, 0.01);
	assert_near(rate->value / rate->interval.low, factor, 0.01);
}

TEST(a_jobs_own_figures_are_tested_within_their_resolution)
{
	RESULTS;
	SUMMARY;
	struct workload_record *job = &add_run(&results, "a b", "no_load")->header.plan.job;
	struct view *view = ARRAY_PUSH(job->views, job->view_count);

	*ARRAY_PUSH(view->metrics, view->metric_count) =
		(struct metric){ .key = "written", .of = "warm.written_bytes", .scale = 1 };
	*ARRAY_PUSH(view->metrics, view->metric_count) =
		(struct metric){ .key = "user", .of = "warm.user_ns", .scale = 1 };
	for (int64_t i = 0; i < 6; i++) {
		struct job_phases own = { .phases = { { "warm", { NS_PER_S } } },
					  .phase_count = 1 };

		own.phases[0].measures[PHASE_WRITTEN_BYTES] = i < 3 ? 0 : 800000 + 4096 * i;
		own.phases[0].measures[PHASE_USER_NS] = (i < 3 ? 4 : 8) * NS_PER_MS;
		sample_take_phases(add_sample(&results, (size_t)i / 3, 0, (size_t)i % 3, 1), &own);
	}
	summary = summary_of(&results);
	assert_int_equal(between(&summary, "no_load", 1, 0, MEASURE_METRICS).outcome,
			 OUTCOME_DIFFERS);
	assert_int_equal(between(&summary, "no_load", 1, 0, MEASURE_METRICS + 1).outcome,
			 OUTCOME_UNSETTLED);
}

TEST(a_row_is_set_against_the_reference_that_is_most_like_it)
{
	static const double times[] = { 20, 12, 10, 9, 5 };
	RESULTS;
	SUMMARY;

	add_run(&results, "btrfs:relatime btrfs:noatime ext3:relatime ext3:noatime xfs:noatime",
		"no_load");
	for (size_t row = 0; row < COUNT_OF(times); row++)
		add_rounds(&results, row, 0, row == 4 ? 27 : times[row], 0.005);
	summary = summary_of(&results);
	references_take(summary.tables.items[0], (const bool[]){ true, false, true, false, false });
	assert_near(summary.tables.items[0]->cells.items[3]->figures[MEASURE_RELATIVE].value, 0.9,
		    1e-9);
	assert_null(summary.tables.items[0]->cells.items[4]->reference);
}

struct compared {
	struct results results[2];
	struct summary summaries[2];
	struct sides sides[2];
	struct comparison comparison;
};

#define COMPARED __attribute__((cleanup(compared_free))) struct compared both = { 0 }

static void compared_free(struct compared *both)
{
	comparison_free(&both->comparison);
	for (size_t i = 0; i < 2; i++) {
		sides_free(&both->sides[i]);
		summary_free(&both->summaries[i]);
		results_free(&both->results[i]);
	}
}

/* Returns the header of a new run on that side, which no run on the other side shares. */
static struct header *add_night(struct compared *both, size_t side, double alone, double loaded)
{
	struct run *run = add_run(&both->results[side], "ext4", TWO_LOADS);

	add_row(&both->results[side], 0, alone, loaded);
	for (size_t i = 0; i < run->sample_count; i++) {
		run->samples[i].session += 100 * side;
		run->samples[i].passes *= 1 / alone;
	}
	return &run->header;
}

static const struct comparison *compare(struct compared *both)
{
	struct error err;

	for (size_t i = 0; i < 2; i++) {
		both->summaries[i] = summary_of(&both->results[i]);
		both->sides[i] = sides_of(&both->summaries[i]);
		assert_non_null(sides_choose(&both->sides[i], NULL, "", &err));
	}
	both->comparison =
		comparison_of(both->sides[0].items, both->sides[1].items, RECORDED_CRITERIA);
	return &both->comparison;
}

TEST(drift_between_two_runs_is_no_regression)
{
	COMPARED;

	add_night(&both, 0, 10, 20);
	add_night(&both, 1, 14, 28);
	assert_int_equal(compare(&both)->verdict, VERDICT_INCONCLUSIVE);
	assert_int_equal(both.comparison.matches[0].changes[ASPECT_TIME].doubt, DOUBT_DRIFT);
	assert_int_equal(both.comparison.matches[1].changes[ASPECT_RATE].doubt, DOUBT_DRIFT);
	assert_int_equal(both.comparison.matches[1].changes[ASPECT_RATIO].verdict, VERDICT_SAME);
}

TEST(a_step_beyond_the_variation_between_nights_is_a_regression)
{
	COMPARED;

	for (size_t i = 0; i < 5; i++)
		add_night(&both, 0, 10 + 0.1 * (double)i, 20 + 0.2 * (double)i);
	add_night(&both, 1, 14, 28);
	assert_int_equal(compare(&both)->matches[0].verdict, VERDICT_WORSE);
	assert_int_equal(both.sides[0].items->cells.items[0]->run_count, 5);
}

TEST(a_higher_ratio_is_a_regression_unless_it_was_disturbed)
{
	for (int disturbed = 0; disturbed <= 1; disturbed++) {
		COMPARED;

		add_night(&both, 0, 10, 20);
		add_night(&both, 1, 10, 26);
		disturb(both.results[1].runs->samples + ROUNDS, disturbed * 0.25);
		assert_int_equal(compare(&both)->verdict,
				 disturbed ? VERDICT_INCONCLUSIVE : VERDICT_WORSE);
		assert_int_equal(both.comparison.matches[1].changes[ASPECT_RATIO].doubt,
				 disturbed ? DOUBT_DISTURBED : DOUBT_NONE);
	}
}

TEST(a_disturbed_old_side_could_hide_a_regression)
{
	COMPARED;

	add_night(&both, 0, 10, 26);
	add_night(&both, 1, 10, 26);
	disturb(both.results[0].runs->samples + ROUNDS, 0.25);
	assert_int_equal(compare(&both)->matches[0].verdict, VERDICT_SAME);
	assert_int_equal(both.comparison.matches[1].verdict, VERDICT_INCONCLUSIVE);
}

TEST(versions_are_separate_rows_and_still_compare)
{
	COMPARED;
	struct header *header = add_night(&both, 0, 10, 20);

	header->version = "0.2.0";
	header->started = "2026-01-01";
	header = add_night(&both, 0, 10, 30);
	header->version = "0.3.0";
	header->started = "2026-02-01";
	header = add_night(&both, 1, 10, 30);
	header->version = "0.4.0";
	header->plan.settings.remake = true;
	pairs_add(&header->plan.loads[1].params, "added", "1");
	assert_int_equal(compare(&both)->count, 2);
	assert_near(both.comparison.matches[1].changes[ASPECT_RATIO].before.value, 3, 1e-9);
	table_name_rows(both.summaries[0].tables.items[0]);
	assert_string_equal(both.summaries[0].tables.items[0]->rows.items[1]->name, "ext4 v0.3.0");
}

TEST(a_comparison_without_a_loaded_cell_names_the_setting)
{
	COMPARED;
	AUTO_STRV struct strv lines = { 0 };

	pairs_add(&add_night(&both, 0, 10, 20)->plan.loads[1].params, "size", "1G");
	pairs_add(&add_night(&both, 1, 10, 20)->plan.loads[1].params, "size", "512M");
	assert_true(comparison_misses_loads(compare(&both)));
	comparison_mismatches(&both.comparison, &lines);
	assert_taken_equal(strv_join(&lines, "; "), "io_load size: 1G -> 512M");
}

TEST(further_rounds_go_only_to_cells_whose_interval_is_too_wide)
{
	RESULTS;
	SUMMARY;
	struct cell_samples cells[3];
	bool needing[3];

	add_run(&results, "ext4", "no_load steady noisy");
	add_row(&results, 0, 10, 10);
	add_rounds(&results, 0, 2, 50, 0.05);
	summary = summary_of(&results);
	for (size_t i = 0; i < 3; i++)
		cells[i] = (struct cell_samples){
			.samples = cell_series(summary.tables.items[0]->cells.items[i]),
			.baseline = cell_series(summary.tables.items[0]->cells.items[0]),
			.block = i,
			.is_baseline = i == 0
		};
	cells_needing_rounds(cells, 3, MEASURE_RATIO, 0.03, needing);
	assert_true(!needing[0] && !needing[1] && needing[2]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_load_is_shown_with_the_baseline_of_its_own_run),
		cmocka_unit_test(runs_are_combined_after_the_division),
		cmocka_unit_test(a_run_without_a_baseline_adds_to_neither_time_nor_ratio),
		cmocka_unit_test(another_write_cache_makes_another_row),
		cmocka_unit_test(a_load_is_divided_by_the_baseline_that_it_names),
		cmocka_unit_test(nights_that_disagree_widen_the_interval_and_are_no_outliers),
		cmocka_unit_test(one_wild_sample_is_flagged_and_kept),
		cmocka_unit_test(
			a_baseline_with_more_rounds_counts_whole_unless_the_cell_stopped_early),
		cmocka_unit_test(a_retaken_attempt_is_neither_a_run_nor_a_failure),
		cmocka_unit_test(rows_of_separate_runs_are_tested_on_ratio_or_on_their_runs),
		cmocka_unit_test(a_finding_is_withheld_only_if_the_disturbance_could_explain_it),
		cmocka_unit_test(the_same_is_told_from_too_few_rounds),
		cmocka_unit_test(three_rounds_tell_a_noisy_row_from_two_steady_ones),
		cmocka_unit_test(
			a_load_without_passes_has_a_rate_in_bytes_and_a_standstill_is_found),
		cmocka_unit_test(a_round_in_which_the_load_moved_nothing_counts_as_half_a_page),
		cmocka_unit_test(a_jobs_own_figures_are_tested_within_their_resolution),
		cmocka_unit_test(a_row_is_set_against_the_reference_that_is_most_like_it),
		cmocka_unit_test(drift_between_two_runs_is_no_regression),
		cmocka_unit_test(a_step_beyond_the_variation_between_nights_is_a_regression),
		cmocka_unit_test(a_higher_ratio_is_a_regression_unless_it_was_disturbed),
		cmocka_unit_test(a_disturbed_old_side_could_hide_a_regression),
		cmocka_unit_test(versions_are_separate_rows_and_still_compare),
		cmocka_unit_test(a_comparison_without_a_loaded_cell_names_the_setting),
		cmocka_unit_test(further_rounds_go_only_to_cells_whose_interval_is_too_wide),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
