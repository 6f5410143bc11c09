#include "harness/run/runner.h"

#include "harness/engine/build.h"
#include "harness/plan/record.h"
#include "harness/proc/lock.h"
#include "harness/proc/signals.h"
#include "harness/record/output.h"
#include "harness/run/forecast.h"
#include "harness/run/guest_executor.h"
#include "harness/run/staging.h"
#include "harness/sample/local_executor.h"
#include "harness/sample/tuning.h"
#include "harness/stats/disturbance.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define RETAKEN_FROM_SHARE 0.1
#define SHORTEST_PREVIEWED_NS (30 * NS_PER_S)
#define SHORTEST_FORECAST_S 30

/* With --parallel N there are N lanes, and each takes one step at a time. */
struct lane {
	size_t next; /* where in the schedule it looks for its next step */
	bool working;
	struct step step;
	struct sample sample;
	int64_t start_ns;
	bool crowded;
};

struct runner {
	struct plans *plans;
	struct plan *plan;
	const struct run *earlier; /* what a resumed file has of that plan, or NULL */
	size_t samples_before; /* that it has */
	const struct run_options *options;
	const char *id;
	struct janitor janitor;
	struct writer *writer;
	struct progress progress;
	struct schedule schedule;
	struct stop_rule rule;
	struct durations durations;
	/* What takes the steps: the plan's guests if it has any, or else the running kernel. */
	struct guest_executor guests;
	struct local_executor local;
	struct lane *lanes;
	size_t lane_count;
	size_t lanes_working;
	size_t steps_in_time; /* how many of the schedule's --max-time has allowed */
	size_t first_too_late; /* the first step that it does not allow; or SIZE_MAX */
	int64_t experiment_start_ns; /* from which --max-time counts */
	int64_t first_round_start_ns; /* 0 once that round has ended */
	struct run_outcome outcome;
	struct lock lock;
	bool has_waited; /* for another run */
	bool warned_of_left_running;
	bool has_written; /* a record, since contest started */
	bool plan_failed;
	bool halted; /* no later plan can run either */
};

/* Ends the run, and returns -1. Before anything is written, it may count as a refusal. */
static int halt(struct runner *runner, bool refusal)
{
	runner->halted = true;
	runner->outcome.refused = refusal && !runner->has_written;
	return -1;
}

static int append(struct runner *runner, const json_t *record, struct error *err)
{
	runner->has_written = true;
	return writer_append(runner->writer, record, err) ? halt(runner, false) : 0;
}

/* The turn lasts until the next call, and so covers all that the run does. */
static int take_turn(struct runner *runner, struct error *err)
{
	const int64_t end_ns = runner->rule.deadline_ns;

	runner->lock.shared = plan_is_virtual(runner->plan);
	if (lock_request(&runner->lock))
		return 0;
	if (!runner->has_waited)
		progress_warn(&runner->progress,
			      "another run of contest is on this machine, so they take turns; "
			      "waiting up to %s for each",
			      duration_about(lock_patience_ns(&runner->lock, end_ns)).text);
	else if (runner->progress.terminal)
		progress_say(&runner->progress, "waiting for another run");
	runner->has_waited = true;
	if (lock_await(&runner->lock, end_ns, err))
		return -1;
	if (runner->lock.gave_up)
		progress_warn(&runner->progress,
			      "warning: going on beside the other run; the two disturb each other");
	return 0;
}

static void warn_of_left_running(struct runner *runner, const struct sample *sample)
{
	if (!*sample->left_running || runner->warned_of_left_running)
		return;
	progress_warn(&runner->progress,
		      "the job left %s running in the background; its time lasts until that has "
		      "ended or is an idle daemon, which is killed after each sample",
		      sample->left_running);
	runner->warned_of_left_running = true;
}

/* Makes the sample invalid, with its counters kept, if it is to be taken again for that. */
static bool replaces_disturbed(struct runner *runner, const struct step *step,
			       struct sample *sample, int64_t took_ns)
{
	const struct plan *plan = runner->plan;
	const bool swaps = plan_memory_bound(plan, plan->cells[step->cell].load);
	AUTO_STRV struct strv names = { 0 };
	double share;

	if (!plan->settings.retakes || sample->error || !sample_is_taken(sample))
		return false;
	share = disturbance_share(sample, swaps);
	if (!(share >= RETAKEN_FROM_SHARE) ||
	    !stop_rule_has_time_for_retake(&runner->rule, &runner->schedule, step, took_ns))
		return false;
	disturbances_named(disturbances_of(sample, swaps), &names);
	sample->error = xprintf("it was disturbed (%s), which could explain %.0f%% of its time",
				intern_prose(&names), 100 * share);
	sample->invalid = sample->disturbed = true;
	return true;
}

static int begin_step(struct runner *runner, struct lane *lane, struct error *err)
{
	progress_begin(&runner->progress, &lane->step);
	lane->start_ns = now_ns();
	lane->crowded = lock_is_crowded(&runner->lock);
	sample_free(&lane->sample);
	lane->sample = local_executor_blank_sample(runner->plan, &lane->step);
	if (runner->plan->guest_count &&
	    guest_executor_begin(&runner->guests, &lane->step, &lane->sample, &lane->working, err))
		return -1;
	runner->lanes_working += lane->working;
	return 0;
}

static int record_sample(struct runner *runner, struct lane *lane, struct error *err)
{
	const struct run_options *options = runner->options;
	const int64_t took_ns = now_ns() - lane->start_ns;
	const struct step *step = &lane->step;
	struct sample *sample = &lane->sample;
	json_auto_t *record = NULL;

	sample->crowded = !runner->lock.shared && (lane->crowded || lock_is_crowded(&runner->lock));
	warn_of_left_running(runner, sample);
	sample->retaken = sample->invalid ? stop_rule_allows_retake(&runner->rule, step) :
					    replaces_disturbed(runner, step, sample, took_ns);
	if (sample->invalid || step->earlier_attempts)
		sample->attempt = step->earlier_attempts + 1;
	sample->resumed = runner->samples_before && runner->progress.done == runner->samples_before;
	if (resume_check_sample(runner->earlier, sample, err))
		return halt(runner, true);
	record = sample_to_json(sample, runner->id);
	runner->outcome.failed_samples += sample->error && !sample->retaken;
	progress_end(&runner->progress, step, sample, took_ns);
	if (!sample->retaken)
		stop_rule_note(&runner->rule, step, sample, took_ns);
	if (append(runner, record, err))
		return -1;
	return options->after_sample ?
		       options->after_sample(runner->plan, sample, options->arg, err) :
		       0;
}

static int end_step(struct runner *runner, struct lane *lane, struct error *err)
{
	const struct step *step = &lane->step;
	const int result = runner->plan->guest_count ?
				   guest_executor_end(&runner->guests, step, &lane->sample, err) :
				   local_executor_step(&runner->local, step, &lane->sample, err);

	runner->lanes_working -= lane->working;
	lane->working = false;
	if (step->kind == STEP_SAMPLE)
		return sample_is_taken(&lane->sample) && record_sample(runner, lane, err) ? -1 :
											    result;
	if (result == 0) {
		progress_end(&runner->progress, step, NULL, now_ns() - lane->start_ns);
		stop_rule_note(&runner->rule, step, NULL, now_ns() - lane->start_ns);
	}
	return result;
}

/* Ends the lane's step, and retakes it as often as it must, or until the lane is at work. */
static int end_or_retake(struct runner *runner, struct lane *lane, struct error *err)
{
	struct step *step = &lane->step;
	const bool was_given_up = stop_rule_has_given_up(&runner->rule, step);

	do {
		if (end_step(runner, lane, err))
			return -1;
		if (!lane->sample.retaken || now_ns() >= runner->rule.deadline_ns)
			break;
		step->earlier_attempts++;
		if (begin_step(runner, lane, err))
			return -1;
	} while (!lane->working);
	if (step->kind == STEP_SAMPLE && !was_given_up &&
	    stop_rule_has_given_up(&runner->rule, step) && step->round < runner->schedule.rounds)
		progress_warn(&runner->progress,
			      "it keeps failing in the same way, so later rounds leave it out");
	return 0;
}

static int run_out_of_time(struct runner *runner, const struct step *next, struct error *err)
{
	const size_t taken = runner->progress.done;

	if (!taken || (next->round == 1 && next->kind != STEP_DROP))
		return fail(err, "--max-time has run out before the end of the first round");
	progress_warn(&runner->progress, "--max-time ends the run after %zu sample%s", taken,
		      taken == 1 ? "" : "s");
	return 0;
}

/* In a long run, the user need not wait for the end to see whether it is of any use. */
static void show_first_round(struct runner *runner)
{
	const int64_t start_ns = runner->first_round_start_ns;

	for (size_t i = 0; i < runner->lane_count; i++)
		if (runner->lanes[i].step.round <= 1 && runner->lanes[i].working)
			return;
	runner->first_round_start_ns = 0;
	if (!runner->options->preview || !start_ns || now_ns() - start_ns < SHORTEST_PREVIEWED_NS)
		return;
	progress_clear(&runner->progress);
	runner->options->preview(runner->writer->path);
}

static bool has_time_for(struct runner *runner, size_t step)
{
	for (; runner->steps_in_time <= step && runner->first_too_late == SIZE_MAX;
	     runner->steps_in_time++)
		if (!stop_rule_has_time(&runner->rule, &runner->schedule, runner->steps_in_time))
			runner->first_too_late = runner->steps_in_time;
	if (now_ns() >= runner->rule.deadline_ns)
		runner->first_too_late = min_u64(runner->first_too_late, step);
	return step < runner->first_too_late;
}

/* Where targets keep to their lanes, a quick lane would otherwise take all its rounds first. */
static bool is_ahead(struct runner *runner, const struct lane *lane)
{
	struct schedule *schedule = &runner->schedule;

	for (size_t i = 0; schedule_keeps_lanes(runner->plan) && i < runner->lane_count; i++) {
		const struct lane *other = &runner->lanes[i];
		const size_t next = schedule_next_of_lane(schedule, runner->plan, i, other->next);

		if (other->working ? other->step.round < lane->step.round :
				     next < min_u64(schedule->count, runner->first_too_late) &&
					     schedule->steps[next].round < lane->step.round)
			return true;
	}
	return false;
}

static int fail_within_step(const struct runner *runner, const struct step *step, struct error *err)
{
	AUTO_FREE char *name = progress_step_name(&runner->progress, step);

	return fail_within(err, "%s", name);
}

/* Takes the lane's steps, until one leaves it at work or it must wait. */
static int advance_lane(struct runner *runner, struct lane *lane, struct error *err)
{
	struct schedule *schedule = &runner->schedule;

	for (; !lane->working; lane->next++) {
		lane->next = schedule_next_of_lane(schedule, runner->plan,
						   (size_t)(lane - runner->lanes), lane->next);
		if (lane->next >= min_u64(schedule->count, runner->first_too_late))
			break;
		lane->step = schedule->steps[lane->next];
		if (is_ahead(runner, lane))
			break;
		if (stop_rule_skips(&runner->rule, schedule, lane->next)) {
			progress_skip(&runner->progress, &lane->step);
			continue;
		}
		if (lane->step.round > 1)
			show_first_round(runner);
		/* The turn can pass to another run only once all lanes have stopped. */
		if (runner->lanes_working && lock_is_wanted(&runner->lock))
			break;
		if (!runner->lanes_working && take_turn(runner, err))
			return -1;
		if (!has_time_for(runner, lane->next))
			break;
		if (signals_check(err) || begin_step(runner, lane, err) ||
		    (!lane->working && end_or_retake(runner, lane, err)))
			return fail_within_step(runner, &lane->step, err);
	}
	return 0;
}

static int advance_lanes(struct runner *runner, struct error *err)
{
	const struct guest_executor *executor = &runner->guests;

	for (;;) {
		bool moved = false;
		struct lane *lane;

		for (size_t i = 0; i < runner->lane_count; i++) {
			const size_t before = runner->lanes[i].next;

			if (advance_lane(runner, &runner->lanes[i], err))
				return -1;
			moved = moved || runner->lanes[i].next != before;
		}
		if (moved)
			continue;
		if (!runner->lanes_working)
			return 0;
		lane = &runner->lanes[managed_await(executor->guests, executor->count, NULL)->lane];
		if (end_or_retake(runner, lane, err))
			return fail_within_step(runner, &lane->step, err);
	}
}

static int take_steps(struct runner *runner, struct error *err)
{
	const size_t count = runner->plan->settings.parallel;
	AUTO_FREE struct lane *lanes = runner->lanes = xcalloc(count, sizeof(*lanes));
	int result;

	runner->lane_count = count;
	runner->lanes_working = runner->steps_in_time = 0;
	runner->first_too_late = SIZE_MAX;
	runner->first_round_start_ns = now_ns();
	do
		result = advance_lanes(runner, err);
	while (result == 0 && runner->first_too_late == SIZE_MAX &&
	       stop_rule_extend(&runner->rule, &runner->schedule));
	for (size_t i = 0; i < count; i++)
		sample_free(&lanes[i].sample);
	if (result || runner->first_too_late == SIZE_MAX)
		return result;
	return run_out_of_time(runner, &runner->schedule.steps[runner->first_too_late], err);
}

static int begin_records(struct runner *runner, struct error *err)
{
	const size_t part = (size_t)(runner->plan - runner->plans->items);
	AUTO_HEADER struct header header =
		plans_header(runner->plans, part, runner->options->command_line);
	json_auto_t *record = NULL;

	if (runner->plan->guest_count ? guest_executor_check(&runner->guests, err) :
					tuning_try(&runner->local, err))
		return halt(runner, true);
	for (size_t i = 0; i < plan_kernel_count(runner->plan); i++)
		*ARRAY_PUSH(header.kernels, header.kernel_count) =
			runner->plan->guest_count ? runner->guests.guests[i].description :
						    local_executor_describe(&runner->local);
	runner->id = runner->earlier ? runner->earlier->header.run : header.run;
	if (runner->earlier)
		return resume_check_kernels(runner->earlier, &header, err) ? halt(runner, true) : 0;
	record = header_to_json(&header);
	return append(runner, record, err);
}

static void report_failure(struct runner *runner, int result, const struct error *err)
{
	if (result == 0)
		return;
	progress_clear(&runner->progress);
	error_print(err);
	runner->outcome.failed = runner->plan_failed = true;
}

static void set_deadline(struct runner *runner, int64_t deadline_ns)
{
	runner->rule.deadline_ns = deadline_ns;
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
		halt(runner, false);
	return result;
}

static void show_detail(void *progress, const char *text)
{
	progress_detail(progress, &((struct progress *)progress)->step, text);
}

/* A guest that does not come up in virtual time gets real time, unless the user has chosen. */
static int open_executor(struct runner *runner, struct error *err)
{
	const struct observer observer = { .detail = show_detail, .arg = &runner->progress };
	struct plan *plan = runner->plan;
	const char *note;

	if (!plan->guest_count)
		return local_executor_open(&runner->local, plan, &runner->janitor, &observer, err);
	if (guest_executor_open(&runner->guests, plan, &runner->janitor, &runner->progress, err) ==
	    0)
		return 0;
	if (!plan_is_virtual(plan) || !plan->may_use_real_clock || signals_interrupted())
		return -1;
	note = intern_printf("The clock is real, not virtual: %s.", text_before(err->text, ";\n"));
	guest_executor_close(&runner->guests, err);
	plan->settings.clock = CLOCK_REAL;
	plan->settings.cpu_speed = NAN;
	plan->settings.parallel = 1;
	if (open_executor(runner, err))
		return -1;
	strv_add(&plan->notes, note);
	progress_warn(&runner->progress, "%s", note);
	return 0;
}

static void sample_all(struct runner *runner)
{
	const bool guests = runner->plan->guest_count;
	struct error err;

	output_set_results_path(runner->writer->path);
	report_failure(runner,
		       open_executor(runner, &err) || begin_records(runner, &err) ||
			       take_steps(runner, &err) ||
			       (guests && guest_executor_finish(&runner->guests, &err)),
		       &err);
	if (runner->progress.terminal)
		progress_say(&runner->progress, "cleaning up");
	if (guests ? guest_executor_close(&runner->guests, &err) :
		     local_executor_close(&runner->local, &err)) {
		error_append(&err, "; \"contest clean\" removes what is left, once it can");
		report_failure(runner, halt(runner, false), &err);
	} else if (task_any_stuck()) {
		error_set(&err, "\"contest clean\" removes what is left, once that has ended");
		report_failure(runner, halt(runner, false), &err);
	}
}

static void stage_and_sample(struct runner *runner)
{
	struct staging staging = { .janitor = &runner->janitor, .progress = &runner->progress };
	struct error err;

	for (size_t i = 0; i < runner->plan->notes.count; i++)
		progress_warn(&runner->progress, "%s", runner->plan->notes.items[i]);
	report_failure(runner,
		       take_turn(runner, &err) || open_staging(runner, &staging, &err) ||
			       (runner->earlier &&
				resume_check_tree(runner->earlier, runner->plan, &err) &&
				halt(runner, true)),
		       &err);
	if (!runner->plan_failed)
		sample_all(runner);
	report_failure(runner, staging_close(&staging, &err), &err);
}

static void run_plan_through(struct runner *runner, size_t part, int64_t deadline_ns)
{
	struct plan *plan = &runner->plans->items[part];
	const struct run *earlier = resume_run_of(runner->options->resumption, part);

	runner->plan = plan;
	runner->earlier = earlier;
	runner->schedule = schedule_of(plan);
	runner->rule = stop_rule_new(plan, deadline_ns);
	runner->rule.results_path = runner->writer->path;
	runner->rule.part = part;
	runner->progress = progress_new(plan, &runner->schedule, runner->options->quiet);
	runner->durations = durations_new(plan, &runner->schedule);
	runner->progress.durations = &runner->durations;
	set_deadline(runner, deadline_ns);
	runner->progress.bar = runner->options->bar;
	runner->progress.done = runner->samples_before =
		earlier ? resume_skip_done(earlier, &runner->schedule, &runner->rule) : 0;
	for (size_t i = 0; earlier && i < earlier->sample_count; i++)
		runner->outcome.failed_samples +=
			earlier->samples[i].error && !earlier->samples[i].retaken;
	if (runner->schedule.count)
		stage_and_sample(runner);
	if (!task_any_stuck())
		durations_save(&runner->durations);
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

/* On a terminal, a short run leaves nothing on the screen but its report. */
static void announce_time(const struct plans *plans, const struct resumption *resumption)
{
	const struct forecast forecast = forecast_of(plans, resumption);

	if (forecast.samples &&
	    (!progress_is_on_terminal() || forecast.seconds >= SHORTEST_FORECAST_S))
		progress_say(&(struct progress){ 0 },
			     intern_printf("Time: %s.", forecast_text(&forecast)));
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
		report_failure(&runner, halt(&runner, false), &err);
	else if (lock_open(&runner.lock, &err) ||
		 (!options->resumption && writer_open(&own, options->out, &err)))
		report_failure(&runner, halt(&runner, true), &err);
	if (!runner.halted && !options->quiet)
		announce_time(plans, options->resumption);
	run_plans(&runner);
	runner.outcome.path = writer_close(runner.writer);
	(task_any_stuck() ? janitor_hand_over : janitor_stop)(&runner.janitor);
	lock_close(&runner.lock);
	signals_release();
	return runner.outcome;
}
