#include "harness/run/runner.h"

#include <inttypes.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "harness/plan/record.h"
#include "harness/run/progress.h"
#include "harness/run/signals.h"
#include "harness/run/staging.h"
#include "harness/run/station.h"
#include "harness/store/writer.h"
#include "harness/sys/topology.h"
#include "lib/clock.h"
#include "lib/random.h"

struct runner {
	struct plan *plan;
	const struct run_options *options;
	char *id;
	struct janitor janitor;
	struct writer writer;
	struct progress progress;
	struct station station;
	struct run_outcome outcome;
	int64_t samples;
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

	strftime(stamp, sizeof(stamp), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
	put_text(header, "record", "header");
	put_counter(header, "format", RESULTS_FORMAT);
	put_text(header, "version", CONTEST_VERSION);
	put_text(header, "run", runner->id);
	put_text(header, "started", stamp);
	put_texts(header, "command", runner->options->command_line);
	json_object_set_new(header, "plan", plan_to_json(runner->plan));
	json_object_set_new(header, "machine", topology_describe());
	json_array_append_new(put_array(header, "kernels"), station_describe(&runner->station));
	return writer_append(&runner->writer, header, err);
}

static int take_sample(struct runner *runner, const struct step *step, struct error *err)
{
	const struct plan_cell *cell = &runner->plan->cells[step->cell];
	struct sample sample = sample_blank();
	int result;

	sample.number = ++runner->samples;
	sample.round = step->round;
	sample.kernel = 0;
	sample.load = (int64_t)cell->load;
	sample.target = (int64_t)cell->target;
	sample.job_target = (int64_t)cell->job_target;
	result = station_step(&runner->station, step, &sample, err);
	if (sample.error || sample.wall_ns != UNKNOWN) {
		json_auto_t *record = sample_to_json(&sample, runner->id);

		runner->outcome.void_samples += sample.error != NULL;
		progress_end(&runner->progress, step, &sample);
		if (writer_append(&runner->writer, record, err))
			result = -1;
	}
	sample_free(&sample);
	return result;
}

static int take_step(struct runner *runner, const struct step *step, struct error *err)
{
	progress_begin(&runner->progress, step);
	if (step->kind == STEP_SAMPLE)
		return take_sample(runner, step, err);
	if (station_step(&runner->station, step, NULL, err))
		return -1;
	progress_end(&runner->progress, step, NULL);
	return 0;
}

static int take_steps(struct runner *runner, struct error *err)
{
	const struct schedule *schedule = runner->progress.schedule;

	for (size_t i = 0; i < schedule->count; i++) {
		AUTO_FREE char *name = progress_step_name(&runner->progress, &schedule->steps[i]);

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

static void run_at_station(struct runner *runner)
{
	struct staging staging = { 0 };
	struct error err;

	check(runner,
	      station_open(&runner->station, runner->plan, &runner->janitor, runner->id, &err) ||
		      write_header(runner, &err) || stage(runner, &staging, &err) ||
		      take_steps(runner, &err),
	      &err);
	if (runner->progress.terminal)
		progress_say(&runner->progress, "cleaning up");
	check(runner, station_close(&runner->station, &err), &err);
	check(runner, staging_close(&staging, &err), &err);
}

struct run_outcome runner_run(struct plan *plan, const struct run_options *options)
{
	AUTO_SCHEDULE struct schedule schedule = schedule_of(plan);
	AUTO_FREE char *id = new_run_id();
	struct runner runner = {
		.plan = plan,
		.options = options,
		.id = id,
		.janitor = { .pid = -1, .fd = -1 },
		.writer = { .fd = -1 },
		.progress = progress_new(plan, &schedule, options->quiet),
	};
	struct error err;

	check(&runner,
	      signals_catch(&err) || janitor_start(&runner.janitor, &err) ||
		      writer_open(&runner.writer, options->out, &err),
	      &err);
	if (!runner.outcome.failed)
		run_at_station(&runner);
	runner.outcome.path = writer_close(&runner.writer);
	janitor_stop(&runner.janitor);
	progress_free(&runner.progress);
	return runner.outcome;
}
