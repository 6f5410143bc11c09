#include "harness/sample/open_target.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/plan/space.h"
#include "harness/proc/janitor.h"
#include "harness/proc/task.h"
#include "harness/record/output.h"
#include "harness/sample/probes.h"
#include "harness/target/ageing.h"
#include "lib/fs/file.h"
#include "lib/fs/pagecache.h"
#include "lib/util/program.h"
#include "lib/util/random.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

static void add_entries(struct strv *hidden, const char *directory, const char *prefix,
			const char *except)
{
	AUTO_STRV struct strv names = { 0 };

	directory_names(directory, &names);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		AUTO_FREE char *path = xprintf("%s/%s", directory, name);
		struct stat st;

		if (text_starts(name, prefix) && !text_is(name, except) && lstat(path, &st) == 0 &&
		    S_ISDIR(st.st_mode))
			strv_add_once(hidden, path);
	}
}

/* Directories are hidden by name, which takes in those of a run that takes turns with this one. */
static void list_hidden(const struct open_target *opened, const struct setup *setup,
			struct strv *hidden)
{
	const struct plan *plan = opened->plan;

	add_entries(hidden, opened->commands_home, "", plan_files_name(plan, setup));
	for (size_t i = 0; i <= plan->target_count; i++) {
		const char *path = i < plan->target_count ? plan->targets[i].path : plan->workdir;

		if (path_is_within(path, opened->start))
			add_entries(hidden, path, SCRATCH_PREFIX, basename(opened->commands_home));
	}
}

struct owned_workspace workspace_of(const struct open_target *opened, const struct setup *setup,
				    uint32_t worker)
{
	const struct plan *plan = opened->plan;
	const char *home = opened->commands_home && plan_is_command(plan, setup) ?
				   opened->commands_home :
				   opened->home;
	/* Other workers' files lie within the first one's, and are hidden and kept with those. */
	const char *top = intern_printf("%s/%s%s", home, plan_files_name(plan, setup),
					worker ? intern_printf("/worker%u", worker + 1) : "");
	struct owned_workspace workspace = { setup->work, .space = setup_workspace(plan, setup) };

	if (home != opened->home)
		list_hidden(opened, setup, &workspace.hidden);
	workspace.space.target = opened->start;
	workspace.space.kept = intern_printf("%s/" WORKSPACE_KEPT, top);
	workspace.space.scratch = intern_printf("%s/" WORKSPACE_SCRATCH, top);
	/* Two workloads on one target must not write the same data. */
	workspace.space.data_seed = plan->settings.seed;
	for (const char *c = setup->work->name; *c; c++)
		workspace.space.data_seed = seed_mix(workspace.space.data_seed, (uint64_t)*c);
	if (worker)
		workspace.space.data_seed = seed_mix(workspace.space.data_seed, worker);
	return workspace;
}

void workspace_free(struct owned_workspace *workspace)
{
	strv_free(&workspace->hidden);
}

struct step_call {
	workload_step *step;
	const struct workspace *space;
	const struct strv *hidden; /* the mounts that hide directories from it, or NULL */
};

/*
 * "git clean" fails on a mount point, but leaves one alone that holds a repository. Within .git,
 * the repository is seen by no other git command. It has no regular file, and goes with the mount.
 */
static int guard_from_git_clean(const char *mount_point, struct error *err)
{
	AUTO_FREE char *objects = xprintf("%s/.git/.git/objects", mount_point);
	AUTO_FREE char *refs = xprintf("%s/.git/.git/refs", mount_point);
	AUTO_FREE char *head = xprintf("%s/.git/.git/HEAD", mount_point);

	/* Another run's directory may have gone meanwhile. */
	if (file_exists("%s", mount_point) &&
	    (g_mkdir_with_parents(objects, 0755) || mkdir(refs, 0755) ||
	     symlink("refs/heads/none", head)))
		return fail_errno(err, "cannot write in %s", mount_point);
	return 0;
}

/* A command's untimed step may have cleaned its directory of contest's, which are empty then. */
static int restore_directory(const char *path, struct error *err)
{
	return g_mkdir_with_parents(path, 0700) ? fail_errno(err, "cannot make %s again", path) : 0;
}

static int call_step(const void *arg, struct shared *shared)
{
	const struct step_call *call = arg;
	struct workspace space = *call->space;

	for (size_t i = 0; call->hidden && i < call->hidden->count; i++)
		if (guard_from_git_clean(call->hidden->items[i], &shared->error))
			return -1;
	space.phases = &shared->phases;
	return call->step(&space, &shared->error);
}

int workspace_run(const struct owned_workspace *workspace, workload_step *step, const char *doing,
		  struct error *err)
{
	const struct step_call call = { step, &workspace->space, &workspace->hidden };
	const struct work work = {
		.function = call_step, .arg = &call, .hidden = &workspace->hidden, .foreign = true
	};
	AUTO_FREE char *name = xprintf("%s %s", doing, workspace->work->name);

	if (!step)
		return 0;
	return task_run(name, &work, err) ? -1 : restore_directory(workspace->space.scratch, err);
}

int workspace_empty_scratch(const struct owned_workspace *workspace, struct error *err)
{
	return tree_remove(workspace->space.scratch, NULL, err) ?
		       -1 :
		       directory_make(workspace->space.scratch, err);
}

int workspace_shelve_scratch(const struct owned_workspace *workspace, struct error *err)
{
	AUTO_FREE char *parent = path_parent(workspace->space.scratch);
	AUTO_FREE char *last = xprintf("%s/" WORKSPACE_LAST, parent);

	if (tree_remove(last, NULL, err))
		return -1;
	if (rename(workspace->space.scratch, last))
		return fail_errno(err, "cannot rename %s", workspace->space.scratch);
	return directory_make(workspace->space.scratch, err);
}

static int call_prepare(const void *arg, struct shared *shared)
{
	const struct step_call *call = arg;

	return call_step(call, shared) ? -1 : tree_mark_read(call->space->kept, &shared->error);
}

static void show(const struct open_target *opened, const char *doing)
{
	opened->observer->detail(opened->observer->arg, doing);
}

struct filling {
	const struct open_target *opened;
	const char *doing;
	uint64_t free_before_bytes;
	uint64_t expected_bytes;
};

static void show_filling(const void *arg)
{
	const struct filling *filling = arg;
	const uint64_t free_bytes = space_free(filling->opened->home).bytes;
	const uint64_t placed =
		filling->free_before_bytes - min_u64(free_bytes, filling->free_before_bytes);
	AUTO_FREE char *text =
		xprintf("%s, %s of about %s", filling->doing, size_about(placed).text,
			size_about(filling->expected_bytes).text);

	show(filling->opened, placed && filling->expected_bytes ? text : filling->doing);
}

static int prepare(const struct open_target *opened, const struct setup *setup, uint32_t worker,
		   struct error *err)
{
	AUTO_WORKSPACE struct owned_workspace workspace = workspace_of(opened, setup, worker);
	AUTO_FREE char *directory = path_parent(workspace.space.kept);
	AUTO_FREE char *name = xprintf("preparing %s", setup->work->name);
	const struct step_call call = { setup->work->prepare, &workspace.space, NULL };
	const struct filling filling = { opened, name, space_free(opened->home).bytes,
					 setup_space_need(opened->plan, setup).kept_bytes /
						 setup_workers(setup) };
	const struct work work = {
		.function = call_prepare,
		.arg = &call,
		.foreign = plan_is_command(opened->plan, setup),
		.tick = show_filling,
		.tick_arg = &filling,
	};

	if (directory_make(directory, err) || directory_make(workspace.space.kept, err) ||
	    directory_make(workspace.space.scratch, err) ||
	    (call.step && task_run(name, &work, err)))
		return -1;
	if (restore_directory(opened->home, err) || restore_directory(workspace.space.scratch, err))
		return -1;
	return workspace_empty_scratch(&workspace, err);
}

static int call_program(const void *arg, struct shared *shared)
{
	return program_exec(arg, &shared->error);
}

static int act_on_disk(struct open_target *opened, enum disk_action action, struct error *err)
{
	if (disk_act(&opened->target.disk, action, err))
		return -1;
	if (opened->observer->disk)
		opened->observer->disk(opened->observer->arg, opened->index, action);
	return 0;
}

static int copy_state(struct open_target *opened, enum disk_action action, struct error *err)
{
	if (!plan_restores(opened->plan, opened->index))
		return 0;
	if (target_unmount(&opened->target, err) || act_on_disk(opened, action, err))
		return -1;
	return target_mount(&opened->target, err);
}

int open_target_restore(struct open_target *opened, struct error *err)
{
	return copy_state(opened, DISK_RESTORE, err);
}

static int make_filesystem(struct open_target *opened, struct error *err)
{
	const struct invocation call = { .args = opened->target.mkfs };
	const struct work work = { .function = call_program, .arg = &call, .foreign = true };

	if (!call.args.count)
		return 0;
	show(opened, "mkfs");
	if (task_run(call.args.items[0], &work, err))
		return -1;
	return act_on_disk(opened, DISK_FINISH_FORMATTING, err);
}

/* Whether a cell needs this setup's files on the target. */
static bool needs_files(const struct plan *plan, const struct setup *setup, size_t target)
{
	for (const struct plan_cell *cell = plan->cells; cell < plan->cells + plan->cell_count;
	     cell++) {
		const struct load_list loads = plan_loads_of(plan, cell->load);

		if (cell->job_target == target &&
		    plan_files_owner(plan, &plan->jobs[cell->job]) == setup)
			return true;
		for (size_t i = 0; cell->target == target && i < loads.count; i++)
			if (plan_files_owner(plan, loads.items[i]) == setup)
				return true;
	}
	return false;
}

/* A command's scratch stays on the mount of its directory, or a rename from it would be a copy. */
static int make_homes(struct open_target *opened, struct error *err)
{
	const bool fresh = opened->target.spec->kind != TARGET_DIRECTORY;

	opened->start = intern_printf("%s%s", opened->target.top, fresh ? "/work" : "");
	opened->home = scratch_make(fresh ? NULL : opened->janitor, opened->target.top, err);
	if (!opened->home)
		return -1;
	if (fresh)
		return directory_make(opened->start, err);
	if (!opened->plan->hides_files)
		return 0;
	opened->commands_home = scratch_make(opened->janitor, opened->target.top, err);
	return opened->commands_home ? 0 : -1;
}

/* The directories of the job's files, and with `loads` those of the loads' too. */
static void list_trees(const struct open_target *opened, bool loads, struct strv *trees)
{
	const struct plan *plan = opened->plan;

	strv_add(trees, opened->start);
	for (size_t i = 0; i < (loads ? plan_setup_count(plan) : plan->job_count); i++)
		if (needs_files(plan, plan_setup(plan, i), opened->index))
			strv_addf(trees, "%s/%s", opened->home,
				  plan_files_name(plan, plan_setup(plan, i)));
}

struct ageing {
	struct churn churn;
	const struct strv *trees; /* NULL before the workloads have their files */
};

static int call_churn(const void *arg, struct shared *shared)
{
	const struct ageing *ageing = arg;

	if (!ageing->trees)
		return churn_fill(&ageing->churn, &shared->error);
	if (churn_run(&ageing->churn, ageing->trees, &shared->error))
		return -1;
	for (size_t i = 0; i < ageing->trees->count; i++)
		if (tree_mark_read(ageing->trees->items[i], &shared->error))
			return -1;
	return 0;
}

/* Ageing has a part before the workloads are prepared, and one after. */
static int age(const struct open_target *opened, bool prepared, struct error *err)
{
	const struct need need = space_needed(opened->plan, opened->index);
	AUTO_FREE char *root = xprintf("%s/churn", opened->home);
	AUTO_STRV struct strv trees = { 0 };
	struct ageing ageing = { ageing_churn(opened->target.spec, need.kept_bytes),
				 prepared ? &trees : NULL };

	if (!ageing.churn.passes)
		return 0;
	ageing.churn.root = root;
	ageing.churn.seed = opened->plan->settings.seed;
	list_trees(opened, true, &trees);
	show(opened, prepared ? "ageing" : "filling it, to age it");
	return task_run("ageing", &(struct work){ .function = call_churn, .arg = &ageing }, err);
}

static int find_placement(struct open_target *opened, struct error *err)
{
	AUTO_FREE char *spare = xprintf("%s/free-space", opened->home);
	AUTO_STRV struct strv trees = { 0 };

	if (!ageing_is_given(opened->target.spec))
		return 0;
	list_trees(opened, false, &trees);
	opened->target.facts.placement = placement_of(&trees, spare);
	return pagecache_sync(opened->home, err);
}

int open_target_make(struct open_target *opened, struct error *err)
{
	const struct plan *plan = opened->plan;
	const struct target_spec *spec = &plan->targets[opened->index];

	if (spec->kind == TARGET_IMAGE)
		show(opened, "preparing the image");
	if (target_attach(&opened->target, spec, opened->mount_point, opened->janitor, err))
		return -1;
	if (spec->kind == TARGET_DEVICE)
		janitor_change_device(opened->janitor, spec->path);
	if (make_filesystem(opened, err))
		return -1;
	if (spec->kind == TARGET_DEVICE)
		janitor_watch_device(opened->janitor, spec->path);
	if (target_mount(&opened->target, err))
		return -1;
	target_describe(&opened->target);
	/* The plan could only estimate what mkfs, with the user's options, would leave free. */
	if (space_check(plan, opened->index, space_free(opened->target.top), err) ||
	    make_homes(opened, err) || age(opened, false, err))
		return -1;
	for (size_t i = 0; i < plan_setup_count(plan); i++) {
		const struct setup *setup = plan_setup(plan, i);

		for (uint32_t k = 0;
		     k < setup_workers(setup) && needs_files(plan, setup, opened->index); k++)
			if (prepare(opened, setup, k, err))
				return -1;
	}
	if (age(opened, true, err) ||
	    (plan->settings.probes && !spec->loads_only && probes_prepare(opened->home, err)))
		return -1;
	show(opened, "syncing");
	/* Without a sync, these files would be written out during a sample on another target. */
	if (pagecache_sync(opened->home, err) || find_placement(opened, err))
		return -1;
	return copy_state(opened, DISK_SAVE, err);
}

/* Whoever makes the empty directory owns the name, and a rename may replace just that. */
static int keep_directory(const char *from, const char *to, struct error *err)
{
	if (mkdir(to, 0700) == 0) {
		if (rename(from, to))
			return fail_errno(err, "cannot rename %s", from);
		output_give_tree(to);
		return 0;
	}
	if (errno != EEXIST)
		return fail_errno(err, "cannot make %s", to);
	notice("%s exists, so this run's files are not kept", to);
	return 0;
}

int open_target_keep(const struct open_target *opened, struct error *err)
{
	const struct plan *plan = opened->plan;

	for (size_t i = 0; opened->home && i < plan->load_count; i++) {
		const struct setup *setup = &plan->loads[i];
		AUTO_FREE char *from = xprintf("%s/%s", opened->home, plan_files_name(plan, setup));
		AUTO_FREE char *to =
			plan_kept_path(opened->target.top, plan_files_name(plan, setup));

		if (setup_space_need(plan, setup).files &&
		    file_exists("%s/" WORKSPACE_LAST, from) && keep_directory(from, to, err))
			return -1;
	}
	return 0;
}

int open_target_drop(struct open_target *opened, struct error *err)
{
	int result = 0;

	if (opened->home && opened->target.spec->kind == TARGET_DIRECTORY && !task_any_stuck())
		result = scratch_remove(opened->home, err);
	if (opened->commands_home && !task_any_stuck() &&
	    scratch_remove(opened->commands_home, FIRST_ERROR(result, err)))
		result = -1;
	free(opened->home);
	free(opened->commands_home);
	opened->home = opened->commands_home = NULL;
	return target_close(&opened->target, FIRST_ERROR(result, err)) ? -1 : result;
}
