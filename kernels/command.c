/* command: the user's shell command. What it leaves in the target is the user's, and stays. */
#include "kernels/jobs.h"
#include "lib/workload/invocation.h"
#include "lib/workload/reported.h"

enum {
	COMMAND,
	PREPARE,
	RESET
};

static const struct field params[] = {
	[COMMAND] = { .name = "command",
		      .help = "the command, as in --command",
		      .privacy = PRIVACY_PUBLIC },
	[PREPARE] = { .name = "prepare",
		      .help = "runs untimed, each time a target is made",
		      .privacy = PRIVACY_PUBLIC },
	[RESET] = { .name = "reset",
		    .help = "runs before each sample, untimed",
		    .privacy = PRIVACY_PUBLIC },
};

static int check(struct param_value *values, struct error *err)
{
	if (!*values[COMMAND].text)
		return fail(err, "there is no command to run; give --command CMD");
	return 0;
}

static int exec_command(const struct workspace *space, size_t param, struct error *err)
{
	AUTO_INVOCATION struct invocation call = shell_invocation(space, space->values[param].text);

	return *space->values[param].text ? job_exec(space, &call, err) : 0;
}

static int prepare(const struct workspace *space, struct error *err)
{
	return exec_command(space, PREPARE, err);
}

static int reset(const struct workspace *space, struct error *err)
{
	return exec_command(space, RESET, err);
}

static int run(const struct workspace *space, struct error *err)
{
	/* An untimed run has no sample, so its figures go to a file that nobody reads. */
	const int figures_fd = space->figures_fd ?: reported_open(err);

	if (figures_fd < 0)
		return -1;
	reported_export(figures_fd);
	return exec_command(space, COMMAND, err);
}

const struct job command_job = {
	.work = {
		.name = "command",
		.summary = "runs a shell command",
		WORKLOAD_PARAMS(params),
		.check = check,
		.prepare = prepare,
		.reset = reset,
		.run = run,
	},
	.works_at_top = true,
	.reports_figures = true,
};
