/* The user's --before and --after commands, which run around a sample, outside its time. */
#include "harness/sample/sample_run.h"

#include <inttypes.h>
#include <stdlib.h>

#include "harness/proc/signals.h"
#include "harness/sys/blockdev.h"
#include "lib/util/clock.h"
#include "lib/util/program.h"

#define INTERRUPTED_PATIENCE_NS (10 * NS_PER_S)

struct hook {
	const char *command;
	const struct sample_run *run;
	const struct sample *sample;
};

static void export(const char *name, char *value)
{
	setenv(name, value ? value : "", 1);
	free(value);
}

int hooks_exec(const struct sample_run *run, const struct sample *sample, const char *command,
	       struct error *err)
{
	AUTO_INVOCATION struct invocation call = { 0 };
	const struct target *target = &run->row_target->target;
	const char *device = target->facts.block.device;

	setenv("CONTEST_TAG", target->spec->tag, 1);
	setenv("CONTEST_TARGET", run->row_target->start, 1);
	setenv("CONTEST_FS", target->spec->type, 1);
	setenv("CONTEST_JOB", run->job->work->name, 1);
	setenv("CONTEST_LOAD", run->load_kind->work.name, 1);
	setenv("CONTEST_ALONE", run->alone_ns ? "1" : "", 1);
	export("CONTEST_ROUND", xprintf("%" PRId64, sample->round));
	export("CONTEST_DEVICE", *device ? xprintf("/dev/%s", device) : NULL);
	export("CONTEST_QUEUE", blockdev_queue(target->counted));
	strv_split(&call.args, "/bin/sh -c --", " ");
	strv_add(&call.args, command);
	return program_exec(&call, err);
}

static int run_hook(const void *arg, struct shared *shared)
{
	const struct hook *hook = arg;

	return hooks_exec(hook->run, hook->sample, hook->command, &shared->error);
}

static int call(const char *name, const struct hook *hook, struct error *err)
{
	const struct work work = { .function = run_hook, .arg = hook, .foreign = true };

	return *hook->command ? task_run(name, &work, err) : 0;
}

int hooks_before(const struct sample_run *run, const struct sample *sample, struct error *err)
{
	const struct hook hook = { run->load_target->target.spec->before, run, sample };

	return call("--before", &hook, err);
}

int hooks_after(const struct sample_run *run, const struct sample *sample, struct error *err)
{
	const struct hook hook = { run->load_target->target.spec->after, run, sample };
	int result;

	signals_defer(INTERRUPTED_PATIENCE_NS);
	result = call("--after", &hook, err);
	signals_defer(0);
	return result;
}
