#include "harness/run/runner.h"

#include <stdlib.h>
#include <string.h>

#include "harness/engine/build.h"
#include "harness/plan/record.h"
#include "harness/proc/signals.h"
#include "harness/run/forecast.h"
#include "harness/run/staging.h"
#include "lib/util/clock.h"

static int begin_records(struct runner *runner, struct error *err)
{
	const size_t part = (size_t)(runner->plan - runner->plans->items);
	AUTO_HEADER struct header header =
		plans_header(runner->plans, part, runner->options->command_line);
	json_auto_t *record = NULL;

	if (runner->executor->check(runner->executor_state, err))
		return steps_halt(runner, true);
	for (size_t i = 0; i < plan_kernel_count(runner->plan); i++)
		*ARRAY_PUSH(header.kernels, header.kernel_count) =
			runner->executor->describe(runner->executor_state, i);
	runner->id = runner->earlier ? runner->earlier->header.run : header.run;
	if (runner->earlier)
		return resume_check_kernels(runner->earlier, &header, err) ?
			       steps_halt(runner, true) :
			       0;
	record = header_to_json(&header);
	return steps_append(runner, record, err);
}

static void check(struct runner *runner, int result, const struct error *err)
{
	if (result == 0)
		return;
	progress_clear(&runner->progress);
	error_print(err);
	runner->outcome.failed = runner->plan_failed = true;
}

static void set_deadline(struct runner *runner, int64_t deadline_ns)
{
	runner->rule.deadline_ns = runner->progress.deadline_ns = deadline_ns;
	task_set_limits(runner->plan->settings.timeout_ns, deadline_ns);
}

static bool builds_kernels(const struct plan *plan)
{
	for (size_t i = 0; i < plan->guest_count; i++)
		if (kernel_build_is_due(&plan->guests[i]))
			return true;
	return false;
}

/* --max-time is for measuring, so its clock stands still while kernels are built. */
static int open_staging(struct runner *runner, struct staging *staging, struct error *err)
{
	const int64_t deadline_ns = runner->rule.deadline_ns;
	const int64_t start_ns = now_ns();
	int result;

	if (deadline_ns == NO_DEADLINE || !builds_kernels(runner->plan))
		return staging_open(staging, runner->plan, err);
	set_deadline(runner, NO_DEADLINE);
	result = staging_open(staging, runner->plan, err);
	runner->experiment_start_ns += now_ns() - start_ns;
	set_deadline(runner, deadline_ns + now_ns() - start_ns);
	/* A verdict needs both kernels in every section, so the next would only fail again. */
	if (runner->plan->settings.threshold > 0 && builds_kernels(runner->plan))
		steps_halt(runner, false);
	return result;
}

static int stage(struct runner *runner, struct staging *staging, struct error *err)
{
	if (steps_take_turn(runner, err) || open_staging(runner, staging, err))
		return -1;
	if (runner->earlier && resume_check_tree(runner->earlier, runner->plan, err))
		return steps_halt(runner, true);
	return 0;
}

/* If a guest does not come up in virtual time, and the user has not asked for that, tries real
 * time. */
static int open_executor(struct runner *runner, struct error *err)
{
	const struct executor *executor = runner->executor;
	void *state = runner->executor_state;
	struct plan *plan = runner->plan;
	AUTO_FREE char *note = NULL;

	if (executor->open(state, plan, &runner->janitor, &runner->progress, err) == 0)
		return 0;
	if (!plan_is_virtual(plan) || !plan->may_use_real_clock || signals_interrupted())
		return -1;
	note = xprintf("The clock is real, not virtual: %.*s.", (int)strcspn(err->text, ";\n"),
		       err->text);
	executor->close(state, err);
	plan->settings.clock = CLOCK_REAL;
	plan->settings.cpu_speed = NAN;
	plan->settings.parallel = 1;
	if (executor->open(state, plan, &runner->janitor, &runner->progress, err))
		return -1;
	strv_add(&plan->notes, note);
	progress_warn(&runner->progress, "%s", note);
	return 0;
}

static void sample_all(struct runner *runner)
{
	const struct executor *executor = executor_for(runner->plan);
	AUTO_FREE void *state = xcalloc(1, executor->size);
	struct error err;

	writer_set_results_path(runner->writer->path);
	runner->executor = executor;
	runner->executor_state = state;
	check(runner,
	      open_executor(runner, &err) || begin_records(runner, &err) ||
		      steps_take_all(runner, &err) ||
		      (executor->finish && executor->finish(state, &err)),
	      &err);
	if (runner->progress.terminal)
		progress_say(&runner->progress, "cleaning up");
	if (executor->close(state, &err)) {
		error_append(&err, "; \"contest clean\" removes what is left, once it can");
		check(runner, steps_halt(runner, false), &err);
	} else if (task_any_stuck()) {
		error_set(&err, "\"contest clean\" removes what is left, once that has ended");
		check(runner, steps_halt(runner, false), &err);
	}
}

static void recall_earlier(struct runner *runner)
{
	const struct run *earlier = runner->earlier;

	runner->progress.earlier = resume_skip_done(earlier, &runner->schedule, &runner->rule);
	for (size_t i = 0; i < earlier->sample_count; i++)
		runner->outcome.void_samples +=
			earlier->samples[i].error && !earlier->samples[i].retaken;
}

static void stage_and_sample(struct runner *runner)
{
	struct staging staging = { .janitor = &runner->janitor, .progress = &runner->progress };
	struct error err;

	for (size_t i = 0; i < runner->plan->notes.count; i++)
		progress_warn(&runner->progress, "%s", runner->plan->notes.items[i]);
	check(runner, stage(runner, &staging, &err), &err);
	if (!runner->plan_failed)
		sample_all(runner);
	check(runner, staging_close(&staging, &err), &err);
}

static void run_plan_through(struct runner *runner, size_t part, int64_t deadline_ns)
{
	struct plan *plan = &runner->plans->items[part];

	runner->plan = plan;
	runner->earlier = resume_run_of(runner->options->resumption, part);
	runner->schedule = schedule_of(plan);
	runner->rule = stop_rule_new(plan, deadline_ns);
	runner->rule.results_path = runner->writer->path;
	runner->rule.part = part;
	runner->progress = progress_new(plan, &runner->schedule, runner->options->quiet);
	runner->durations = durations_new(plan, &runner->schedule);
	runner->progress.durations = &runner->durations;
	set_deadline(runner, deadline_ns);
	runner->progress.bar = runner->options->bar;
	if (runner->earlier)
		recall_earlier(runner);
	if (runner->schedule.count)
		stage_and_sample(runner);
	if (!task_any_stuck())
		durations_save(&runner->durations, &runner->janitor);
	durations_free(&runner->durations);
	progress_free(&runner->progress);
	stop_rule_free(&runner->rule);
	schedule_free(&runner->schedule);
}

/* Each variant of an experiment gets an equal share of what those before it have left. */
static int64_t deadline_of(const struct plan *plan, int64_t start_ns)
{
	const size_t left = max_u64(plan->variant_count, 1) - plan->variant;

	if (plan->settings.max_time_ns == UNKNOWN)
		return NO_DEADLINE;
	return now_ns() + (start_ns + plan->settings.max_time_ns - now_ns()) / (int64_t)left;
}

/* One experiment's failure leaves the others to run. */
static void run_plans(struct runner *runner)
{
	for (size_t i = 0; i < runner->plans->count && !runner->halted; i++) {
		const struct plan *plan = &runner->plans->items[i];

		if (!plan->variant && i && signals_interrupted())
			break;
		if (!plan->variant) {
			runner->experiment_start_ns = now_ns();
			runner->plan_failed = false;
		}
		if (!runner->plan_failed && plan->cell_count)
			run_plan_through(runner, i, deadline_of(plan, runner->experiment_start_ns));
	}
}

struct run_outcome runner_run(struct plans *plans, const struct run_options *options)
{
	struct writer own = { .fd = -1 };
	struct runner runner = {
		.plans = plans,
		.options = options,
		.janitor = { .pid = -1, .fd = -1 },
		.lock = NO_LOCK,
		.writer = options->resumption ? &options->resumption->writer : &own,
	};
	struct error err;

	if (signals_catch(&err) || janitor_start(&runner.janitor, &err))
		check(&runner, steps_halt(&runner, false), &err);
	else if (lock_open(&runner.lock, &err) ||
		 (!options->resumption && writer_open(&own, options->out, &err)))
		check(&runner, steps_halt(&runner, true), &err);
	if (!runner.halted && !options->quiet)
		forecast_announce(plans, options->resumption);
	run_plans(&runner);
	runner.outcome.path = writer_close(runner.writer);
	(task_any_stuck() ? janitor_hand_over : janitor_stop)(&runner.janitor);
	lock_close(&runner.lock);
	signals_release();
	return runner.outcome;
}
