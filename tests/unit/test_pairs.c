/* Every pair of loads on every kind of target gives a sound plan, or is refused with a cause. */
#include "tests/unit/support.h"

#include <stdlib.h>

#include "harness/cli/experiments.h"
#include "harness/plan/planner.h"
#include "harness/plan/schedule.h"
#include "lib/util/text.h"
#include "loads/loads.h"

/* Those that need root, a guest's kernel or a cgroup are refused where that is lacking. */
static const char *const places[] = {
	"--dir a --dir b",
	"--fs ext4 --no-remake",
	"--fs ext4 --disk hdd --dir a",
	"--fs tmpfs",
	"--guest uml --fs ext4 --disk hdd",
};

static void assert_sound(const struct plan *plan)
{
	AUTO_SCHEDULE struct schedule schedule = schedule_of(plan);

	for (size_t i = 0; i < plan->cell_count; i++) {
		const struct plan_cell *cell = &plan->cells[i];
		const size_t baseline = plan_baseline_of(plan, i);

		assert_in_range(baseline, 0, plan->cell_count - 1);
		assert_true(plan_is_baseline(plan, plan->cells[baseline].load));
		assert_int_equal(plan->cells[baseline].job_target, cell->job_target);
		if (!plan->guest_count)
			assert_int_equal(plan_memory_bound(plan, plan->cells[baseline].load),
					 plan_memory_bound(plan, cell->load));
	}
	assert_int_equal(schedule.samples, plan_sample_count(plan));
}

/* Returns whether it was accepted. */
static bool try_plan(const char *line)
{
	AUTO_STRV struct strv words = { 0 };
	AUTO_PLANS struct plans plans = { 0 };
	AUTO_EXPERIMENTS struct experiments experiments = { 0 };
	struct error err = { 0 };
	bool accepted;

	assert_succeeds(strv_split_words(&words, line, &err) ||
			experiments_of_words(&experiments, &words, &err));
	accepted = plans_add(&plans, &experiments.items->args.request, 0, NULL, &err) == 0;
	if (accepted)
		assert_sound(plans.items);
	else
		assert_true(*err.text);
	return accepted;
}

/* What a load cannot do without, and sizes that fit any machine. */
static const char *options_of(const struct load *load)
{
	if (load == &io_other)
		return "--other-dir other --set io_other.size=8M";
	if (load == &command_load)
		return "--load-command true";
	if (load == &fio_load)
		return "--set fio_load.file=job.fio";
	if (load == &mem_load)
		return "--set mem_load.budget=64M";
	if (load == &io_load || load == &read_load || load == &ctar_load || load == &xtar_load)
		return intern_printf("--set %s.size=8M", load->work.name);
	return "";
}

/* Returns how many of its plans were accepted. */
static size_t try_pair(const struct load *first, const struct load *second, const char *place)
{
	const char *a = first->work.name;
	const char *b = second->work.name;
	AUTO_STRV struct strv lines = { 0 };
	size_t accepted = 0;

	/* fio takes a tenth of a second to check each plan, so its partners get one place each. */
	if ((first == &fio_load || second == &fio_load) &&
	    place != places[(load_rank(a) + load_rank(b)) % COUNT_OF(places)])
		return 0;
	strv_addf(&lines, "%s+%s %s %s --once %s", b, a, a, b, b);
	strv_addf(&lines, "%s+%s --load-dir %s=loads --load-dir %s=loads", a, b, a, b);
	for (size_t i = 0; i < lines.count; i++) {
		AUTO_FREE char *line =
			xprintf("run --command true %s %s %s %s", place, options_of(first),
				options_of(second), lines.items[i]);

		accepted += try_plan(line);
	}
	return accepted;
}

TEST(every_cell_has_a_baseline_where_its_job_runs)
{
	size_t accepted = 0;

	/* Reading the real CPUs would take most of the time. */
	setenv("HWLOC_SYNTHETIC", "pu:2", 1);
	shell("mkdir a b other loads; printf '[job]\\nrw=write\\nsize=1M\\n' >job.fio");
	/* The first two do no work, and cannot be mixed. */
	for (size_t place = 0; place < COUNT_OF(places); place++)
		for (size_t i = 2; i < all_loads_count; i++)
			for (size_t k = i + 1; k < all_loads_count; k++)
				accepted += try_pair(all_loads[i], all_loads[k], places[place]);
	assert_true(accepted >= all_loads_count * all_loads_count / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(every_cell_has_a_baseline_where_its_job_runs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
