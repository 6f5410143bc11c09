/* command_load: the user's shell command, again and again. */
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/workload/invocation.h"
#include "loads/loads.h"

enum {
	COMMAND
};

static const struct field params[] = {
	[COMMAND] = { .name = "command",
		      .help = "the command, as in --load-command",
		      .privacy = PRIVACY_PUBLIC },
};

static int check(struct param_value *values, struct error *err)
{
	if (!*values[COMMAND].text)
		return fail(err, "there is no command to run; give --load-command CMD");
	return 0;
}

static int run(const struct workspace *space, struct error *err)
{
	AUTO_INVOCATION struct invocation call =
		shell_invocation(space, space->values[COMMAND].text);

	/* A pass lasts until all that it started has ended, or "cmd &" would multiply endlessly. */
	if (prctl(PR_SET_CHILD_SUBREAPER, 1))
		return fail_errno(err, "cannot watch the command's children");
	if (program_run(&call, err))
		return -1;
	for (int status; wait(&status) > 0;)
		if (program_check_status("a process in its background", status, err))
			return -1;
	load_progress_count_operation(space->progress, 0);
	return 0;
}

const struct load command_load = {
	.work = {
		.name = "command_load",
		.summary = "repeats a shell command in the target",
		WORKLOAD_PARAMS(params),
		.check = check,
		.run = run,
	},
	.rate_unit = RATE_OPERATIONS,
	.works_at_top = true,
	.opaque = true,
	.uncounted = true,
};
