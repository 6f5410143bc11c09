/* Shards, resuming, the nearest key, and the names that tell a dead run's things. */
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/cli/run_options.h"
#include "harness/plan/planner.h"
#include "harness/run/resume.h"
#include "harness/sample/local_executor.h"
#include "harness/sys/owner.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

enum {
	MOST = 5
};

struct matrix {
	struct target_spec targets[MOST];
	struct setup loads[MOST];
	struct plan_cell cells[MOST * MOST];
	struct plan plan;
};

static void fill(struct matrix *matrix, size_t targets, size_t loads)
{
	*matrix = (struct matrix){ 0 };
	matrix->plan = (struct plan){ .targets = matrix->targets,
				      .target_count = targets,
				      .loads = matrix->loads,
				      .load_count = loads,
				      .cells = matrix->cells,
				      .cell_count = targets * loads,
				      .settings.rounds = 3 };
	for (size_t i = 0; i < targets * loads; i++) {
		matrix->targets[i / loads] =
			(struct target_spec){ .kind = TARGET_IMAGE, .disk = "", .settings = "" };
		matrix->cells[i] =
			(struct plan_cell){ i % loads, i / loads, i / loads, i / loads, 0 };
	}
}

static void check_shards(size_t targets, size_t loads, uint32_t count)
{
	uint32_t taken[MOST][MOST] = { 0 };
	const size_t pieces = targets * (loads > 1 ? loads - 1 : 1);

	for (uint32_t index = 1; index <= count; index++) {
		AUTO_FREE char *text = xprintf("%u/%u", index, count);
		struct matrix matrix;
		struct plans plans = { &matrix.plan, 1 };
		uint32_t loaded = 0;
		uint32_t baselines = 0;
		struct error err;

		fill(&matrix, targets, loads);
		assert_succeeds(shard_take(&plans, text, &err));
		assert_int_equal(matrix.plan.cell_count > 0, index <= pieces);
		for (size_t i = 0; i < matrix.plan.cell_count; i++) {
			taken[matrix.cells[i].load][matrix.cells[i].target]++;
			*(matrix.cells[i].load ? &loaded : &baselines) |= 1U
									  << matrix.cells[i].target;
		}
		assert_true(loads == 1 || loaded == baselines);
	}
	for (size_t load = loads > 1; load < loads; load++)
		for (size_t target = 0; target < targets; target++)
			assert_int_equal(taken[load][target], 1);
}

TEST(each_cell_is_in_one_shard_with_its_baseline)
{
	for (size_t targets = 1; targets <= MOST; targets++)
		for (size_t loads = 1; loads <= MOST; loads++)
			for (uint32_t count = 1; count <= MOST * MOST; count++)
				check_shards(targets, loads, count);
}

static void check_rest(const struct schedule *rest, const bool *done, size_t samples)
{
	uint32_t made = 0;
	uint32_t unused = 0;
	size_t next = 1;

	for (const struct step *step = rest->steps; step < rest->steps + rest->count; step++) {
		const uint32_t target = 1U << step->target;

		assert_int_equal(!(made & target), step->kind == STEP_MAKE);
		assert_false(step->kind == STEP_DROP && (unused & target));
		made ^= step->kind == STEP_SAMPLE ? 0 : target;
		unused = step->kind == STEP_MAKE ? unused | target : unused & ~target;
		if (step->kind != STEP_SAMPLE)
			continue;
		while (done[next])
			next++;
		assert_int_equal(step->number, next++);
	}
	assert_int_equal(unused, 0);
	for (; next <= samples; next++)
		assert_true(done[next]);
}

TEST(a_resumed_schedule_has_the_missing_samples_and_makes_only_their_targets)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (uint32_t seed = 0; seed < PROPERTY_CASES / 4; seed++) {
		const uint32_t percent = rng_below(rng, 120);
		bool done[3 * MOST * MOST + 2] = { 0 };
		AUTO_SCHEDULE struct schedule schedule = { 0 };
		struct run run = { 0 };
		struct matrix matrix;
		struct stop_rule rule;

		fill(&matrix, 1 + rng_below(rng, MOST), 1 + rng_below(rng, MOST));
		matrix.plan.settings.seed = seed;
		matrix.plan.settings.remake = seed % 2;
		schedule = schedule_of(&matrix.plan);
		rule = stop_rule_new(&matrix.plan, NO_DEADLINE);
		for (size_t i = 0; i < schedule.count; i++) {
			if (schedule.steps[i].kind != STEP_SAMPLE || rng_below(rng, 100) >= percent)
				continue;
			done[schedule.steps[i].number] = true;
			*ARRAY_PUSH(run.samples, run.sample_count) =
				local_executor_blank_sample(&matrix.plan, &schedule.steps[i]);
		}
		assert_int_equal(resume_skip_done(&run, &schedule, &rule), run.sample_count);
		check_rest(&schedule, done, 3 * matrix.plan.cell_count);
		stop_rule_free(&rule);
		free(run.samples);
	}
}

TEST(one_slip_in_a_long_key_leads_back_to_it)
{
	struct error err;

	assert_int_equal(text_distance("kitten", "sitting"), 3);
	assert_int_equal(text_distance("MAX_TIEM", "max-time"), 1);
	assert_int_equal(text_distance("", "fs"), 2);
	for (size_t i = 0; i < run_usage()->row_count; i++) {
		const char *name = run_usage()->rows[i].name;

		for (size_t at = 0; name && strlen(name) > 5 && name[at]; at++) {
			AUTO_FREE char *typed = xprintf("%.*s%s", (int)at, name, name + at + 1);
			AUTO_FREE char *expected = xprintf("the nearest is \"%s\"", name);

			assert_null(run_option_find(typed, &err));
			check_failure(true, &err, expected, __FILE__, __LINE__);
		}
	}
}

static char *name_of_a_dead_run(void)
{
	int ends[2];
	char *name;

	assert_int_equal(pipe(ends), 0);
	if (fork() == 0) {
		name = owner_new_name();
		_exit(fd_write_all(ends[1], name, strlen(name)));
	}
	close(ends[1]);
	name = fd_read_all(ends[0]);
	close(ends[0]);
	wait(NULL);
	return name;
}

TEST(only_the_exact_name_of_a_dead_run_counts_as_one)
{
	AUTO_FREE char *live = owner_new_name();
	AUTO_FREE char *dead = name_of_a_dead_run();
	AUTO_FREE char *group = xprintf("%s-memory", dead);
	AUTO_FREE char *copy = xprintf(".%s.bak", dead);

	assert_int_equal(owner_of(live), OWNER_LIVE);
	assert_int_equal(owner_of(dead), OWNER_DEAD);
	assert_int_equal(owner_of(group), OWNER_DEAD);
	assert_int_equal(owner_of(copy), OWNER_NONE);
	assert_int_equal(owner_of(".contest-backup"), OWNER_NONE);
	for (char *c = dead; *c; c++) {
		const char was = *c;

		*c = was == '1' ? '2' : '1';
		assert_int_equal(owner_of(dead), OWNER_NONE);
		*c = '\0';
		assert_int_equal(owner_of(dead), OWNER_NONE);
		*c = was;
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_cell_is_in_one_shard_with_its_baseline),
		cmocka_unit_test(
			a_resumed_schedule_has_the_missing_samples_and_makes_only_their_targets),
		cmocka_unit_test(one_slip_in_a_long_key_leads_back_to_it),
		cmocka_unit_test(only_the_exact_name_of_a_dead_run_counts_as_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
