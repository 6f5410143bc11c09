/* The user's --before and --after commands, which run around a sample, outside its time. */
#include "harness/sample/sample_run.h"

#include <inttypes.h>
#include <stdlib.h>

#include "harness/sys/blockdev.h"
#include "lib/util/program.h"
#include "lib/util/text.h"

struct hook {
	const struct sample_run *run;
	const char *command;
};

int hooks_exec(const struct sample_run *run, const char *command, struct error *err)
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
	setenv("CONTEST_ROUND", intern_printf("%" PRId64, run->round), 1);
	setenv("CONTEST_DEVICE", *device ? intern_printf("/dev/%s", device) : "", 1);
	setenv("CONTEST_QUEUE", text_intern_taken(blockdev_queue(target->counted)), 1);
	strv_split(&call.args, "/bin/sh -c --", " ");
	strv_add(&call.args, command);
	return program_exec(&call, err);
}

static int run_hook(const void *arg, struct shared *shared)
{
	const struct hook *hook = arg;

	return hooks_exec(hook->run, hook->command, &shared->error);
}

int hooks_run(const struct sample_run *run, const char *option, const char *command,
	      struct error *err)
{
	const struct hook hook = { run, command };
	const struct work work = { .function = run_hook, .arg = &hook, .foreign = true };

	return *command ? task_run(option, &work, err) : 0;
}
