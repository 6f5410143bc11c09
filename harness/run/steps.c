#include "harness/run/steps.h"

#include "harness/proc/signals.h"
#include "harness/sample/local_executor.h"
#include "harness/stats/disturbance.h"
#include "lib/util/clock.h"
#include "lib/util/units.h"

#define RETAKEN_FROM_SHARE 0.1
#define SHORTEST_PREVIEWED_NS (30 * NS_PER_S)

/* One of the plan's `parallel` places for a step. */
struct lane {
	size_t next; /* where in the schedule it looks for its next step */
	bool working;
	struct step step;
	struct sample sample;
	int64_t start_ns;
	bool crowded;
};

int steps_halt(struct runner *runner, bool refusal)
{
	runner->halted = true;
	runner->outcome.refused = refusal && !runner->wrote;
	return -1;
}

int steps_append(struct runner *runner, const json_t *record, struct error *err)
{
	runner->wrote = true;
	return writer_append(runner->writer, record, err) ? steps_halt(runner, false) : 0;
}

int steps_take_turn(struct runner *runner, struct error *err)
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

static void tell_left_running(struct runner *runner, const struct sample *sample)
{
	if (!*sample->left_running || runner->told_left_running)
		return;
	progress_warn(&runner->progress,
		      "the job left %s running in the background; its time lasts until that has "
		      "ended or is an idle daemon, which is killed after each sample",
		      sample->left_running);
	runner->told_left_running = true;
}

/* Makes the sample invalid, with its counters kept, if it is to be taken again for that. */
static bool replaces_disturbed(struct runner *runner, const struct step *step,
			       struct sample *sample, int64_t took_ns)
{
	const struct plan *plan = runner->plan;
	const bool swaps = plan_memory_bound(plan, plan->cells[step->cell].load);
	AUTO_STRV struct strv names = { 0 };
	AUTO_FREE char *causes = NULL;
	double share;

	if (!plan->settings.retakes || sample->error || !sample_is_taken(sample))
		return false;
	share = disturbance_share(sample, swaps);
	if (!(share >= RETAKEN_FROM_SHARE) ||
	    !stop_rule_affords_retake(&runner->rule, &runner->schedule, step, took_ns))
		return false;
	disturbances_named(disturbances_of(sample, swaps), &names);
	causes = strv_join_prose(&names);
	sample->error = xprintf("it was disturbed (%s), which could explain %.0f%% of its time",
				causes, 100 * share);
	sample->invalid = sample->disturbed = true;
	return true;
}

static int begin_step(struct runner *runner, struct lane *lane, struct error *err)
{
	const struct executor *executor = runner->executor;

	progress_begin(&runner->progress, &lane->step);
	lane->start_ns = now_ns();
	lane->crowded = lock_is_crowded(&runner->lock);
	sample_free(&lane->sample);
	lane->sample = local_executor_blank_sample(runner->plan, &lane->step);
	if (executor->begin && executor->begin(runner->executor_state, &lane->step, &lane->sample,
					       &lane->working, err))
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
	tell_left_running(runner, sample);
	sample->retaken = sample->invalid ? stop_rule_allows_retake(&runner->rule, step) :
					    replaces_disturbed(runner, step, sample, took_ns);
	if (sample->invalid || step->earlier_attempts)
		sample->attempt = step->earlier_attempts + 1;
	sample->resumed = runner->progress.earlier && !runner->progress.done[STEP_SAMPLE];
	if (resume_check_sample(runner->earlier, sample, err))
		return steps_halt(runner, true);
	record = sample_to_json(sample, runner->id);
	runner->outcome.void_samples += sample->error && !sample->retaken;
	progress_end(&runner->progress, step, sample, took_ns);
	if (!sample->retaken)
		stop_rule_note(&runner->rule, step, sample, took_ns);
	if (steps_append(runner, record, err))
		return -1;
	return options->after_sample ?
		       options->after_sample(runner->plan, sample, options->arg, err) :
		       0;
}

static int end_step(struct runner *runner, struct lane *lane, struct error *err)
{
	const struct step *step = &lane->step;
	const int result = runner->executor->step(runner->executor_state, step, &lane->sample, err);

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

/* Ends the lane's step, and takes it again as often as it must, unless that leaves the lane at
 * work. */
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

static int fail_in_step(struct runner *runner, const struct lane *lane, struct error *err)
{
	AUTO_FREE char *name = progress_step_name(&runner->progress, &lane->step);

	return fail_within(err, "%s", name);
}

static int run_out_of_time(struct runner *runner, const struct step *next, struct error *err)
{
	const size_t taken = runner->progress.earlier + runner->progress.done[STEP_SAMPLE];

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

	for (size_t i = 0; i < runner->plan->settings.parallel; i++)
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
	for (; runner->admitted <= step && runner->refused == SIZE_MAX; runner->admitted++)
		if (!stop_rule_has_time(&runner->rule, &runner->schedule, runner->admitted))
			runner->refused = runner->admitted;
	if (now_ns() >= runner->rule.deadline_ns)
		runner->refused = min_u64(runner->refused, step);
	return step < runner->refused;
}

/* Where targets keep to their lanes, a quick lane would otherwise take all its rounds first. */
static bool is_ahead(struct runner *runner, const struct lane *lane)
{
	struct schedule *schedule = &runner->schedule;

	for (size_t i = 0;
	     schedule_keeps_lanes(runner->plan) && i < runner->plan->settings.parallel; i++) {
		const struct lane *other = &runner->lanes[i];
		const size_t next = schedule_next_of_lane(schedule, runner->plan, i, other->next);

		if (other->working ? other->step.round < lane->step.round :
				     next < min_u64(schedule->count, runner->refused) &&
					     schedule->steps[next].round < lane->step.round)
			return true;
	}
	return false;
}

/* Takes the lane's steps, until one leaves it at work or it must wait. */
static int feed(struct runner *runner, struct lane *lane, struct error *err)
{
	struct schedule *schedule = &runner->schedule;

	for (; !lane->working; lane->next++) {
		lane->next = schedule_next_of_lane(schedule, runner->plan,
						   (size_t)(lane - runner->lanes), lane->next);
		if (lane->next >= min_u64(schedule->count, runner->refused))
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
		if (!runner->lanes_working && steps_take_turn(runner, err))
			return -1;
		if (!has_time_for(runner, lane->next))
			break;
		if (signals_check(err) || begin_step(runner, lane, err) ||
		    (!lane->working && end_or_retake(runner, lane, err)))
			return fail_in_step(runner, lane, err);
	}
	return 0;
}

static int work_off_schedule(struct runner *runner, struct error *err)
{
	for (;;) {
		bool moved = false;
		struct lane *lane;

		for (size_t i = 0; i < runner->plan->settings.parallel; i++) {
			const size_t before = runner->lanes[i].next;

			if (feed(runner, &runner->lanes[i], err))
				return -1;
			moved = moved || runner->lanes[i].next != before;
		}
		if (moved)
			continue;
		if (!runner->lanes_working)
			return 0;
		lane = &runner->lanes[runner->executor->await(runner->executor_state)];
		if (end_or_retake(runner, lane, err))
			return fail_in_step(runner, lane, err);
	}
}

int steps_take_all(struct runner *runner, struct error *err)
{
	const size_t count = runner->plan->settings.parallel;
	AUTO_FREE struct lane *lanes = runner->lanes = xcalloc(count, sizeof(*lanes));
	int result;

	runner->lanes_working = runner->admitted = 0;
	runner->refused = SIZE_MAX;
	runner->first_round_start_ns = now_ns();
	do
		result = work_off_schedule(runner, err);
	while (result == 0 && runner->refused == SIZE_MAX &&
	       stop_rule_extend(&runner->rule, &runner->schedule));
	for (size_t i = 0; i < count; i++)
		sample_free(&lanes[i].sample);
	if (result || runner->refused == SIZE_MAX)
		return result;
	return run_out_of_time(runner, &runner->schedule.steps[runner->refused], err);
}
