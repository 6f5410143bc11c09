/* Schedules, --max-time, the choice of sync, and mkfs commands. */
#include "tests/unit/support.h"

#include <string.h>

#include "harness/plan/schedule.h"
#include "harness/plan/stages.h"
#include "harness/run/stop_rule.h"
#include "harness/target/fstype.h"
#include "lib/util/clock.h"
#include "lib/util/units.h"

enum {
	TARGETS = 3,
	LOADS = 4,
	CELLS = TARGETS * LOADS,
	ROUNDS = 3
};

static struct schedule schedule_for(uint32_t seed, bool remake)
{
	struct target_spec targets[TARGETS];
	struct setup loads[LOADS] = { 0 };
	struct plan_cell cells[CELLS];
	const struct plan plan = {
		.targets = targets,
		.target_count = TARGETS,
		.loads = loads,
		.load_count = LOADS,
		.cells = cells,
		.cell_count = CELLS,
		.settings = { .rounds = ROUNDS, .seed = seed, .remake = remake },
	};

	for (size_t i = 0; i < CELLS; i++) {
		targets[i / LOADS] =
			(struct target_spec){ .kind = TARGET_IMAGE, .disk = "", .settings = "" };
		cells[i] = (struct plan_cell){ i % LOADS, i / LOADS, i / LOADS, i / LOADS, 0 };
	}
	return schedule_of(&plan);
}

TEST(each_round_samples_each_cell_once_on_a_target_that_exists)
{
	for (uint32_t seed = 0; seed < 200; seed++) {
		const bool remake = seed % 2;
		AUTO_SCHEDULE struct schedule schedule = schedule_for(seed, remake);
		uint32_t taken[CELLS] = { 0 };
		uint32_t made = 0;

		for (const struct step *step = schedule.steps;
		     step < schedule.steps + schedule.count; step++) {
			assert_int_equal(!(made & 1U << step->target), step->kind == STEP_MAKE);
			if (step->kind == STEP_SAMPLE)
				assert_int_equal(++taken[step->cell], step->round);
			else
				made ^= 1U << step->target;
			assert_true(!remake || __builtin_popcount(made) <= 1);
		}
		assert_int_equal(schedule.samples, CELLS * ROUNDS);
	}
}

static bool same_order(const struct step *a, const struct step *b)
{
	for (size_t i = 0; i < CELLS; i++)
		if (a[i].cell != b[i].cell)
			return false;
	return true;
}

TEST(the_order_follows_the_seed_and_changes_each_round)
{
	AUTO_SCHEDULE struct schedule first = schedule_for(7, false);
	AUTO_SCHEDULE struct schedule again = schedule_for(7, false);
	AUTO_SCHEDULE struct schedule other = schedule_for(8, false);

	assert_true(same_order(first.steps + TARGETS, again.steps + TARGETS));
	assert_false(same_order(first.steps + TARGETS, other.steps + TARGETS));
	assert_false(same_order(first.steps + TARGETS, first.steps + TARGETS + CELLS));
}

TEST(remade_targets_take_turns_to_go_first)
{
	AUTO_SCHEDULE struct schedule schedule = schedule_for(1, true);

	for (size_t round = 0; round < ROUNDS; round++)
		assert_int_equal(schedule.steps[round * TARGETS * (LOADS + 2)].target, round);
}

TEST(sync_is_none_only_where_size_forces_the_device)
{
	const int64_t memory = 10 * GIB;
	const int64_t dirty = 2 * GIB;

	assert_int_equal(sizing_sync(DEVICE_WRITTEN, GIB, memory, dirty), SYNC_RANGE);
	assert_int_equal(sizing_sync(DEVICE_WRITTEN, 4 * GIB, memory, dirty), SYNC_NONE);
	assert_int_equal(sizing_sync(DEVICE_WRITTEN, 4 * GIB, memory, UNKNOWN), SYNC_RANGE);
	assert_int_equal(sizing_sync(DEVICE_READ, 4 * GIB, memory, dirty), SYNC_RANGE);
	assert_int_equal(sizing_sync(DEVICE_READ, 10 * GIB, memory, dirty), SYNC_NONE);
}

static char *mkfs_line_of(struct target_spec spec)
{
	AUTO_STRV struct strv command = { 0 };
	struct error err;

	assert_succeeds(fstype_mkfs_command(&spec, &command, &err));
	return strv_join_words(&command);
}

static char *mkfs_line(const char *type, const char *options)
{
	return mkfs_line_of((struct target_spec){ .type = type, .mkfs_options = options });
}

TEST(discard_is_off_unless_it_is_asked_for_or_the_device_is_zoned)
{
	struct target_spec f2fs = { TARGET_DEVICE, "f2fs", "noatime", .mkfs_options = "" };

	assert_taken_equal(mkfs_line("xfs", "-L discard"), "mkfs.xfs -q -f -K -L discard");
	assert_taken_equal(mkfs_line("btrfs", "discard -L x"), "mkfs.btrfs -q -f -L x");
	assert_taken_equal(mkfs_line_of(f2fs), "mkfs.f2fs -f -t 0");
	assert_taken_equal(fstype_mount_options(&f2fs), "nodiscard,noatime");
	f2fs.zoned = true;
	assert_taken_equal(mkfs_line_of(f2fs), "mkfs.f2fs -f -m");
	assert_taken_equal(fstype_mount_options(&f2fs), "noatime");
	assert_taken_equal(fstype_mount_options(&(struct target_spec){
				   TARGET_DEVICE, "btrfs", .mount_options = "discard=async" }),
			   "discard=async");
}

TEST(mkfs_options_add_to_ours)
{
	assert_taken_equal(mkfs_line("ext4", "-E stride=16 -L 'my disk'"),
			   "mkfs.ext4 -q -F -b 4096 -L 'my disk' -E "
			   "nodiscard,lazy_itable_init=0,lazy_journal_init=0,stride=16");
	assert_taken_equal(mkfs_line("Reiser", ""), "mkfs.reiserfs -q -f");
	assert_taken_equal(mkfs_line("minix", "-3"), "mkfs.minix -3");
}

TEST(a_size_for_some_bytes_holds_them)
{
	for (size_t i = 0; i < fstypes_count; i++) {
		const char *type = fstypes[i].name;

		for (uint64_t bytes = 1; bytes < 1000 * GIB; bytes = bytes * 3 + 1)
			assert_true(fstype_usable_bytes(type, fstype_size_for(type, bytes)) >=
				    bytes);
	}
}

/* With an hour left, a round starts only if the cells' earlier samples took less than that in all.
 */
static bool second_round_starts(int64_t sample_ns, uint32_t lanes)
{
	struct target_spec targets[TARGETS] = { 0 };
	const struct plan plan = { .targets = targets,
				   .target_count = TARGETS,
				   .cell_count = CELLS,
				   .settings.parallel = lanes };
	const struct sample sample = sample_blank();
	AUTO_SCHEDULE struct schedule schedule = schedule_for(1, false);
	struct stop_rule rule = stop_rule_new(&plan, now_ns() + 3600 * NS_PER_S);
	size_t next = 0;
	bool starts;

	for (; schedule.steps[next].round < 2; next++)
		if (schedule.steps[next].kind == STEP_SAMPLE)
			stop_rule_note(&rule, &schedule.steps[next], &sample, sample_ns);
	starts = stop_rule_has_time(&rule, &schedule, next);
	stop_rule_free(&rule);
	return starts;
}

TEST(max_time_starts_no_round_that_would_end_too_late)
{
	assert_true(second_round_starts(3000 * NS_PER_S / CELLS, 1));
	assert_false(second_round_starts(3700 * NS_PER_S / CELLS, 1));
	assert_true(second_round_starts(3700 * NS_PER_S / CELLS, 2));
}

/* Lanes ask in any order, as their guests finish. */
TEST(each_step_has_one_lane_which_has_its_baseline_and_its_filesystem)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);

	for (uint32_t seed = 0; seed < 200; seed++) {
		struct target_spec targets[TARGETS];
		const struct plan plan = { .targets = targets,
					   .target_count = TARGETS,
					   .settings = { .remake = seed % 2,
							 .parallel = 2 + seed % 3 } };
		AUTO_SCHEDULE struct schedule schedule = schedule_for(seed, plan.settings.remake);
		size_t next[4] = { 0 };
		size_t taken = 0;

		for (size_t i = 0; i < TARGETS; i++)
			targets[i] = (struct target_spec){ .kind = TARGET_IMAGE,
							   .disk = "",
							   .settings = "" };
		for (size_t tries = 0; tries < 100 * schedule.count; tries++) {
			const size_t lane = rng_below(rng, plan.settings.parallel);

			next[lane] = schedule_next_of_lane(&schedule, &plan, lane, next[lane]);
			taken += next[lane] < schedule.count;
			next[lane] += next[lane] < schedule.count;
		}
		assert_int_equal(taken, schedule.count);
		for (const struct step *a = schedule.steps; a < schedule.steps + taken; a++)
			for (const struct step *b = schedule.steps; b < a; b++)
				if (a->target == b->target &&
				    (a->round == b->round || !plan.settings.remake))
					assert_int_equal(a->lane, b->lane);
	}
}

TEST(guests_take_turns_to_go_first)
{
	struct target_spec target = { .kind = TARGET_DIRECTORY };
	const struct plan plan = {
		.targets = &target,
		.target_count = 1,
		.loads = &(struct setup){ 0 },
		.load_count = 1,
		.cells = &(struct plan_cell){ 0 },
		.cell_count = 1,
		.guest_count = 3,
		.settings.rounds = 3,
	};
	const size_t expected[] = { 0, 1, 2, 1, 2, 0, 2, 0, 1 };
	AUTO_SCHEDULE struct schedule schedule = schedule_of(&plan);

	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_int_equal(schedule.steps[3 + i].kernel, expected[i]);
}

/* Every sample takes a second, and is disturbed in every attempt, which takes `disturbed_ns`. */
static size_t retakes_afforded(int64_t disturbed_ns, int64_t deadline_ns)
{
	const struct plan plan = { .cell_count = CELLS };
	const struct sample sample = sample_blank();
	AUTO_SCHEDULE struct schedule schedule = schedule_for(1, false);
	struct stop_rule rule = stop_rule_new(&plan, deadline_ns);
	size_t retakes = 0;

	for (size_t i = TARGETS; i < schedule.count; i++) {
		struct step step = schedule.steps[i];

		stop_rule_note(&rule, &step, &sample, NS_PER_S);
		for (; stop_rule_has_time_for_retake(&rule, &schedule, &step, disturbed_ns);
		     step.earlier_attempts++)
			retakes++;
		assert_in_range(step.earlier_attempts, 0, MOST_ATTEMPTS - 1);
	}
	stop_rule_free(&rule);
	return retakes;
}

TEST(retakes_add_at_most_a_fifth_and_keep_to_max_time)
{
	assert_int_equal(retakes_afforded(NS_PER_S, NO_DEADLINE), CELLS * ROUNDS / 5);
	assert_int_equal(retakes_afforded(NS_PER_S / 10, NO_DEADLINE), CELLS * ROUNDS / 5);
	assert_int_equal(retakes_afforded(3 * NS_PER_S, NO_DEADLINE), 2);
	assert_int_equal(retakes_afforded(NS_PER_S, now_ns()), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_round_samples_each_cell_once_on_a_target_that_exists),
		cmocka_unit_test(the_order_follows_the_seed_and_changes_each_round),
		cmocka_unit_test(remade_targets_take_turns_to_go_first),
		cmocka_unit_test(max_time_starts_no_round_that_would_end_too_late),
		cmocka_unit_test(each_step_has_one_lane_which_has_its_baseline_and_its_filesystem),
		cmocka_unit_test(guests_take_turns_to_go_first),
		cmocka_unit_test(retakes_add_at_most_a_fifth_and_keep_to_max_time),
		cmocka_unit_test(sync_is_none_only_where_size_forces_the_device),
		cmocka_unit_test(discard_is_off_unless_it_is_asked_for_or_the_device_is_zoned),
		cmocka_unit_test(mkfs_options_add_to_ours),
		cmocka_unit_test(a_size_for_some_bytes_holds_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
