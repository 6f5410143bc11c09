#include "harness/run/runner.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "harness/plan/record.h"
#include "harness/run/course.h"
#include "harness/run/fleet.h"
#include "harness/run/progress.h"
#include "harness/run/signals.h"
#include "harness/run/staging.h"
#include "harness/run/station.h"
#include "harness/store/writer.h"
#include "harness/sys/topology.h"
#include "lib/clock.h"
#include "lib/random.h"
#include "lib/text.h"

struct runner {
	struct plan *plan;
	const struct run_options *options;
	char *id;
	struct janitor janitor;
	struct writer writer;
	struct progress progress;
	struct schedule schedule;
	struct course course;
	struct station station; /* without guests */
	struct fleet fleet; /* with them */
	struct run_outcome outcome;
};

static char *new_run_id(void)
{
	uint64_t bits;

	if (getrandom(&bits, sizeof(bits), GRND_NONBLOCK) != sizeof(bits))
		bits = seed_mix((uint64_t)now_ns(), (uint64_t)getpid());
	return xprintf("%016" PRIx64, bits);
}

static int write_header(struct runner *runner, struct error *err)
{
	json_auto_t *header = must(json_object());
	const time_t now = time(NULL);
	char stamp[32];
	struct tm utc;
	json_t *kernels;

	strftime(stamp, sizeof(stamp), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
	put_text(header, "record", "header");
	put_counter(header, "format", RESULTS_FORMAT);
	put_text(header, "version", CONTEST_VERSION);
	put_text(header, "run", runner->id);
	put_text(header, "started", stamp);
	put_texts(header, "command", runner->options->command_line);
	json_object_set_new(header, "plan", plan_to_json(runner->plan));
	json_object_set_new(header, "machine", topology_describe());
	kernels = put_array(header, "kernels");
	if (!runner->plan->guest_count)
		json_array_append_new(kernels, station_describe(&runner->station));
	for (size_t i = 0; i < runner->fleet.count; i++)
		json_array_append(kernels, runner->fleet.members[i].description);
	return writer_append(&runner->writer, header, err);
}

static int do_step(struct runner *runner, const struct step *step, struct sample *sample,
		   struct error *err)
{
	if (runner->plan->guest_count)
		return fleet_step(&runner->fleet, step, sample, err);
	return station_step(&runner->station, step, sample, err);
}

static int take_sample(struct runner *runner, const struct step *step, struct error *err)
{
	const struct run_options *options = runner->options;
	const int64_t start_ns = now_ns();
	struct sample sample = station_blank_sample(runner->plan, step);
	int result = do_step(runner, step, &sample, err);

	if (sample_is_taken(&sample)) {
		json_auto_t *record = sample_to_json(&sample, runner->id);

		runner->outcome.void_samples += sample.error != NULL;
		progress_end(&runner->progress, step, &sample);
		if (writer_append(&runner->writer, record, err) ||
		    (options->after_sample &&
		     options->after_sample(runner->plan, &sample, options->arg, err)))
			result = -1;
		course_note(&runner->course, step, &sample, now_ns() - start_ns);
	}
	sample_free(&sample);
	return result;
}

static int take_step(struct runner *runner, const struct step *step, struct error *err)
{
	const int64_t start_ns = now_ns();

	progress_begin(&runner->progress, step);
	if (step->kind == STEP_SAMPLE)
		return take_sample(runner, step, err);
	if (do_step(runner, step, NULL, err))
		return -1;
	progress_end(&runner->progress, step, NULL);
	course_note(&runner->course, step, NULL, now_ns() - start_ns);
	return 0;
}

static int run_out_of_time(struct runner *runner, const struct step *next, struct error *err)
{
	const size_t taken = runner->progress.done[STEP_SAMPLE];

	if (!taken || (next->round == 1 && next->kind != STEP_DROP))
		return fail(err, "--max-time has run out before the end of the first round");
	progress_warn(&runner->progress, "--max-time ends the run after %zu sample%s", taken,
		      taken == 1 ? "" : "s");
	return 0;
}

static int take_steps(struct runner *runner, struct error *err)
{
	struct schedule *schedule = &runner->schedule;

	for (size_t i = 0; i < schedule->count || course_extend(&runner->course, schedule); i++) {
		AUTO_FREE char *name = progress_step_name(&runner->progress, &schedule->steps[i]);

		if (!course_has_time(&runner->course, schedule, i))
			return run_out_of_time(runner, &schedule->steps[i], err);
		if (signals_check(err) || take_step(runner, &schedule->steps[i], err))
			return fail_within(err, "%s", name);
	}
	return 0;
}

static void check(struct runner *runner, int result, const struct error *err)
{
	if (result == 0)
		return;
	progress_clear(&runner->progress);
	error_print(err);
	runner->outcome.failed = true;
}

static int stage(struct runner *runner, struct staging *staging, struct error *err)
{
	if (!runner->plan->stage)
		return 0;
	progress_say(&runner->progress, "decompressing the source");
	return staging_open(staging, runner->plan, &runner->janitor, err);
}

static void sample_all(struct runner *runner)
{
	const struct plan *plan = runner->plan;
	struct error err;
	const int opened = plan->guest_count ? fleet_open(&runner->fleet, plan, &runner->janitor,
							  &runner->progress, &err) :
					       station_open(&runner->station, plan,
							    &runner->janitor, runner->id, &err);

	check(runner, opened || write_header(runner, &err) || take_steps(runner, &err), &err);
	if (runner->progress.terminal)
		progress_say(&runner->progress, "cleaning up");
	check(runner,
	      plan->guest_count ? fleet_close(&runner->fleet, &err) :
				  station_close(&runner->station, &err),
	      &err);
}

static void run_plan_through(struct runner *runner, struct plan *plan, int64_t deadline_ns)
{
	struct staging staging = { 0 };
	struct error err;

	runner->plan = plan;
	runner->schedule = schedule_of(plan);
	runner->course = course_new(plan, deadline_ns);
	runner->progress = progress_new(plan, &runner->schedule, runner->options->quiet);
	runner->progress.bar = runner->options->bar;
	text_replace(&runner->id, new_run_id());
	for (size_t i = 0; i < plan->notes.count; i++)
		progress_warn(&runner->progress, "%s", plan->notes.items[i]);
	check(runner, stage(runner, &staging, &err), &err);
	if (!runner->outcome.failed)
		sample_all(runner);
	check(runner, staging_close(&staging, &err), &err);
	progress_free(&runner->progress);
	course_free(&runner->course);
	schedule_free(&runner->schedule);
}

/* Each plan gets an equal share of what those before it have left. */
static int64_t deadline_of(const struct plans *plans, size_t index, int64_t start_ns)
{
	const int64_t budget_ns = plans->items[index].max_time_ns;

	if (budget_ns == UNKNOWN)
		return NO_DEADLINE;
	return now_ns() + (start_ns + budget_ns - now_ns()) / (int64_t)(plans->count - index);
}

struct run_outcome runner_run(struct plans *plans, const struct run_options *options)
{
	const int64_t start_ns = now_ns();
	struct runner runner = {
		.options = options,
		.janitor = { .pid = -1, .fd = -1 },
		.writer = { .fd = -1 },
	};
	struct error err;

	check(&runner,
	      signals_catch(&err) || janitor_start(&runner.janitor, &err) ||
		      writer_open(&runner.writer, options->out, &err),
	      &err);
	for (size_t i = 0; i < plans->count && !runner.outcome.failed; i++)
		run_plan_through(&runner, &plans->items[i], deadline_of(plans, i, start_ns));
	runner.outcome.path = writer_close(&runner.writer);
	janitor_stop(&runner.janitor);
	free(runner.id);
	return runner.outcome;
}
