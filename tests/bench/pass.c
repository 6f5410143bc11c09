/*
 * pass STEP NAME DIRECTORY [KEY=VALUE...]: one step of a real load or job, with no harness, which
 * would repeat a load until a job ends. The workspace is kept/ and scratch/ in the directory.
 *
 * STEP is prepare, run, or extract: the first half of xtar_load's pass, which leaves the tree.
 */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/jobs.h"
#include "lib/util/random.h"
#include "lib/util/text.h"
#include "loads/loads.h"

static struct param_value values[MAX_PARAMS];
static struct source tree;
static struct load_progress progress;
static struct job_phases phases;

static const struct workload *find_workload(const char *name)
{
	const struct load *load = load_find(name);
	const struct job *job = job_find(name);

	if (load)
		return &load->work;
	return job ? &job->work : NULL;
}

static workload_step *find_step(const struct workload *work, const char *name)
{
	if (text_is(name, "prepare"))
		return work->prepare;
	if (text_is(name, "extract") && work == &xtar_load.work)
		return xtar_extract;
	return text_is(name, "run") ? work->run : NULL;
}

static int set_value(const struct workload *work, const char *setting, struct error *err)
{
	for (size_t i = 0; i < work->param_count; i++) {
		AUTO_FREE char *key = xprintf("%s=", work->params[i].name);

		if (text_starts(setting, key))
			return param_parse(&work->params[i], setting + strlen(key), &values[i],
					   err);
	}
	return fail(err, "%s has no parameter for \"%s\"", work->name, setting);
}

/* There is no plan to choose a size or a sync mode, so the settings must. */
static int set_values(const struct workload *work, char **settings, struct error *err)
{
	for (size_t i = 0; i < work->param_count; i++)
		if (param_parse(&work->params[i], work->params[i].preset, &values[i], err))
			return -1;
	for (; *settings; settings++)
		if (set_value(work, *settings, err))
			return -1;
	for (size_t i = 0; i < work->param_count; i++) {
		if (param_is_auto(&values[i]))
			return fail(err, "%s needs a value", work->params[i].name);
		if (work->params[i].role == PARAM_TREE && !text_is(values[i].text, TREE_GENERATED))
			return fail(err, "only a generated tree will do");
	}
	return work->check ? work->check(values, err) : 0;
}

static void size_tree(const struct workload *work)
{
	bool has_tree = false;

	for (size_t i = 0; i < work->param_count; i++)
		has_tree = has_tree || work->params[i].role == PARAM_TREE;
	for (size_t i = 0; has_tree && i < work->param_count; i++)
		if (work->params[i].role == PARAM_SIZE)
			tree = source_generated(values[i].integer);
}

static int take_step(char **args, struct error *err)
{
	const struct workload *work = find_workload(args[1]);
	workload_step *step = work ? find_step(work, args[0]) : NULL;
	const struct workspace space = {
		.target = ".",
		.kept = WORKSPACE_KEPT,
		.scratch = WORKSPACE_SCRATCH,
		.values = values,
		.tree = &tree,
		.data_seed = seed_unpredictable(),
		.progress = &progress,
		.phases = &phases,
	};

	if (!step)
		return fail(err, "there is no step \"%s\" of \"%s\"", args[0], args[1]);
	if (set_values(work, args + 3, err))
		return -1;
	size_tree(work);
	/* The floor replays the calls from this one on. */
	if (chdir(args[2]))
		return fail_errno(err, "cannot enter %s", args[2]);
	return step(&space, err);
}

int main(int argc, char **argv)
{
	struct error err;

	if (argc < 4) {
		fputs("usage: pass STEP NAME DIRECTORY [KEY=VALUE...]\n", stderr);
		return 2;
	}
	/* As in contest itself: libarchive converts names by it. */
	setlocale(LC_CTYPE, "C.UTF-8");
	if (take_step(argv + 1, &err) == 0)
		return 0;
	error_print(&err);
	return 1;
}
