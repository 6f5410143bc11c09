/* compile: build a generated C tree with the real make and cc. Needs no download and no root. */
#include "kernels/csource.h"
#include "kernels/effort.h"
#include "kernels/jobs.h"
#include "kernels/make.h"
#include "lib/util/units.h"

enum {
	SCALE
};

static const struct param params[] = {
	[SCALE] = {
		.name = "scale",
		.type = PARAM_NUMBER,
		.preset = "1",
		.min = 0.01,
		.max = 1000,
		.help = "multiplies the number of files, and so the time",
	},
};

static int check(struct param_value *values, struct error *err)
{
	(void)values;
	if (program_require("make", "make", err) || program_require("cc", "gcc", err))
		return -1;
	return program_require("ld", "binutils", err);
}

static struct space_need space_need(const struct workspace *space)
{
	const struct csource_shape shape = csource_shape(space->values[SCALE].number);
	const uint64_t sources = csource_headers(&shape) + shape.units + shape.directories * 2UL;

	return (struct space_need){
		.kept_bytes = MIB + sources * 8 * KIB,
		.scratch_bytes = 4 * MIB + (uint64_t)shape.units * 96 * KIB,
		.files = sources + 3 * (uint64_t)shape.units,
	};
}

static struct effort effort(const struct workspace *space)
{
	return compile_effort(space->values[SCALE].number);
}

static char *source_path(const struct workspace *space)
{
	return xprintf("%s/src", space->kept);
}

static struct invocation build(const struct workspace *space, const char *source, const char *goal)
{
	struct invocation call = make_invocation(space, source);

	/* Relative, because make cannot take spaces or colons in the target's path. */
	strv_split(&call.args, "O=../../" WORKSPACE_SCRATCH, " ");
	strv_add(&call.args, goal);
	return call;
}

static int prepare(const struct workspace *space, struct error *err)
{
	const struct csource_shape shape = csource_shape(space->values[SCALE].number);
	AUTO_FREE char *source = source_path(space);
	/* Shows that the tools work, and spares the first sample the cost of loading them. */
	AUTO_INVOCATION struct invocation call = build(space, source, "probe");

	if (csource_make(source, &shape, (uint32_t)space->seed, err))
		return -1;
	return program_run(&call, err);
}

static int run(const struct workspace *space, struct error *err)
{
	AUTO_FREE char *source = source_path(space);
	AUTO_INVOCATION struct invocation call = build(space, source, "all");

	return program_exec(&call, err);
}

static char *compiler(const struct param_value *values)
{
	(void)values;
	return xstrdup("cc");
}

const struct job compile_job = {
	.work = {
		.name = "compile",
		.summary = "builds a generated C tree shaped like a kernel, in a few seconds",
		WORKLOAD_PARAMS(params),
		.check = check,
		.space_need = space_need,
		.prepare = prepare,
		.run = run,
	},
	.default_loads = BUILD_LOADS,
	.compiler = compiler,
	.effort = effort,
};
