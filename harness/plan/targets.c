/* The part of planning that gathers the targets, and checks that this machine can make them. */
#include "harness/plan/stages.h"

#include <string.h>
#include <unistd.h>

#include "harness/sys/loop.h"
#include "harness/sys/mounts.h"
#include "harness/target/ageing.h"
#include "harness/target/fstype.h"
#include "harness/target/mount.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"
#include "loads/loads.h"

static const char *usable_directory(const char *option, const char *path, bool written,
				    struct error *err)
{
	AUTO_FREE char *resolved = path_resolve(path, err);
	AUTO_FREE char *inside = resolved ? xprintf("%s/.", resolved) : NULL;

	if (resolved && access(inside, written ? W_OK : F_OK) == 0)
		return text_intern(resolved);
	if (resolved)
		error_set_errno(err, "cannot write in %s", resolved);
	error_prefix(err, "--%s", option);
	error_about(err, option, path);
	return NULL;
}

/* Returns the target of a --dir, --other-dir or --load-dir; or -1. Loads share a directory's. */
static ssize_t add_directory(struct plan *plan, const char *option, const char *path,
			     struct error *err)
{
	struct target_spec spec = { .kind = TARGET_DIRECTORY,
				    .path = usable_directory(option, path, true, err),
				    .other = text_is(option, "other-dir"),
				    .loads_only = text_is(option, "load-dir") };
	const char *unusable = spec.loads_only ? NULL : plan->job->unusable_in_paths;

	if (!spec.path)
		return -1;
	if (unusable && strpbrk(spec.path, unusable))
		return fail(err, "--%s: the %s job cannot work in %s, because its path has a '%c'",
			    option, plan->job->work.name, spec.path, *strpbrk(spec.path, unusable));
	for (size_t i = 0; spec.loads_only && i < plan->target_count; i++)
		if (plan->targets[i].loads_only && text_is(plan->targets[i].path, spec.path))
			return (ssize_t)i;
	spec.type = mount_facts_of(spec.path).type ?: "unknown";
	plan_add_target(plan, spec);
	return (ssize_t)plan->target_count - 1;
}

static int check_types(const struct plan *plan, const struct request *request, struct error *err)
{
	for (size_t i = 0; i < plan->target_count; i++) {
		const char *type = plan->targets[i].type;

		/* A guest's drivers show only when it has booted. */
		if (plan->guest_count ?
			    fstype_check_mkfs(type, err) == 0 :
			    fstype_check(type, err) == 0 &&
				    mount_try_options(type, plan->targets[i].mount_options, err) ==
					    0)
			continue;
		if (!plan->guest_count && fstype_find(type).package && !mounts_have_driver(type))
			guests_suggest(request, err);
		return fail_in_option(err, "fs", type);
	}
	return 0;
}

static int check_machine(const struct plan *plan, const struct request *request, struct error *err)
{
	bool images = false;

	for (size_t i = 0; i < plan->target_count; i++)
		images = images || plan->targets[i].kind == TARGET_IMAGE;
	if (request->disks.count && !images)
		return fail(err, "--disk needs a filesystem that lies on a disk");
	if (check_types(plan, request, err))
		return -1;
	if (images && access(plan->workdir, W_OK))
		return fail_errno(err, "--workdir: cannot make images in %s", plan->workdir);
	if (plan->guest_count || !plan->target_count)
		return 0;
	if (!mounts_permitted())
		error_set(err,
			  "--fs needs root, to mount; use sudo, or --dir PATH for a filesystem "
			  "that is mounted already");
	else if (!images || loop_check(err) == 0)
		return 0;
	guests_suggest(request, err);
	return -1;
}

/* The first given of the options that are about fresh filesystems, or NULL. */
static const char *option_for_fresh(const struct request *request)
{
	return request->device	    ? "--device" :
	       request->size	    ? "--size" :
	       request->disks.count ? "--disk" :
	       request->remake	    ? "--remake" :
				      NULL;
}

static int check_combination(const struct request *request, struct error *err)
{
	const char *needs_fs = option_for_fresh(request);

	if (needs_fs && !request->filesystems.count && (request->device || !request->guests.count))
		return fail(err, "%s needs --fs, to say which filesystems to make", needs_fs);
	if (request->keep && (request->filesystems.count || request->guests.count))
		return fail(err,
			    "--keep is for directories; a fresh filesystem goes when the run ends");
	if (request->load_dirs.count && request->guests.count)
		return fail(err, "--load-dir cannot be used with --guest, which sees the host's "
				 "files read-only");
	if (!request->given.remake && (request->remake || request->device))
		return fail(err, "--no-remake cannot be used with %s",
			    request->remake ? "--remake" :
					      "--device, which holds one filesystem at a time");
	if (request->wipe && !request->device)
		return fail(err, "--wipe needs --device");
	if (request->disks.count && request->device)
		return fail(err, "--disk is for images, and with --device that is the disk");
	if (request->size && request->device)
		return fail(err,
			    "--size is for images, and with --device the whole device is used");
	return 0;
}

/* Applies a --load-dir to all variants of its load. */
static int give_load_target(struct plan *plan, const char *text, struct error *err)
{
	const char *equals = strchr(text, '=');
	const struct load *named = load_find(text_before(text, "="));
	ssize_t target = 0;

	for (struct setup *load = plan->loads; load < plan->loads + plan->load_count; load++) {
		if (!equals || load->load != named || !load->work->run || load->own_target)
			continue;
		target = add_directory(plan, "load-dir", equals + 1, err);
		if (target < 0)
			return -1;
		load->own_target = (size_t)target;
	}
	return target ? 0 :
			fail(err, "--load-dir %s: write LOAD=PATH, once for a load of this run",
			     text);
}

/* Applies --other-dir. A guest cannot write in the host's directories, so it gets a disk there. */
static int give_job_target(struct plan *plan, const char *path, struct target_spec disk,
			   struct error *err)
{
	struct setup *user = NULL;

	for (struct setup *load = plan->loads; load < plan->loads + plan->load_count; load++) {
		if (load->load->job_elsewhere && !load->own_target) {
			load->job_target = plan->target_count;
			user = load;
		}
	}
	if (!user)
		return path ? fail(err,
				   "--other-dir is only for a load such as io_other; name one") :
			      0;
	if (!plan->guest_count && !path) {
		error_set(err, "it needs --other-dir PATH, where the job will run");
		return workloads_give_up(plan, user, err);
	}
	if (!plan->guest_count)
		return add_directory(plan, "other-dir", path, err) < 0 ? -1 : 0;
	disk.other = true;
	disk.path =
		usable_directory(path ? "other-dir" : "workdir", path ?: plan->workdir, true, err);
	if (!disk.path)
		return -1;
	plan_add_target(plan, disk);
	return fstype_check_mkfs(disk.type, err);
}

static int add_default_directory(struct plan *plan, struct error *err)
{
	AUTO_FREE char *own =
		plan->job->directory ? plan->job->directory(plan->jobs->values) : NULL;

	if (add_directory(plan, "dir", own ?: ".", err) >= 0)
		return 0;
	if (own)
		error_append(err,
			     "; the job's settings name it, and --dir or --fs would override that");
	return -1;
}

/*
 * The job's second target has one baseline, which shares the rows' tag. Writeback's settings bear
 * on a job wherever it runs, so it shares those too.
 */
static int share_with_job_target(const struct target_spec *rows, struct target_spec *spec,
				 struct error *err)
{
	/* Several tags make the first two targets differ in theirs. */
	if (*rows[1].tag && !text_is(rows[0].tag, rows[1].tag))
		return fail(err, "--tag: the job's other place has one baseline, so a load "
				 "such as io_other takes one tag to a run");
	if (*rows->varied)
		return fail(err,
			    "--vary: the job's other place has one baseline, so a load "
			    "such as io_other takes one value of %s to a run",
			    rows->varied);
	spec->tag = rows->tag;
	spec->settings = pairs_without(spec->settings, "queue.");
	return 0;
}

static int check_ageing(struct plan *plan, struct error *err)
{
	for (size_t i = 0; i < plan->target_count; i++) {
		const struct target_spec *spec = &plan->targets[i];

		if (text_is(spec->settings, ageing_other_settings(spec)))
			continue;
		if (!ageing_is_given(spec))
			return fail(err, "fs.fullness is that of an aged filesystem; give " KEY_AGE
					 " too");
		if (spec->kind == TARGET_DIRECTORY)
			return fail(err,
				    KEY_AGE ": contest ages only filesystems that it made, and %s "
					    "is a directory; give --fs",
				    spec->path);
		if (spec->kind == TARGET_MEMORY)
			return fail(err, KEY_AGE ": %s has no blocks to age", spec->type);
		if (spec->kind == TARGET_DEVICE && plan->settings.remake && ageing_passes(spec))
			strv_add_once(&plan->notes,
				      "A device cannot be copied, so it is aged anew in each "
				      "round, and that round's samples follow each other on it.");
	}
	return 0;
}

int targets_choose(struct plan *plan, const struct request *request, struct error *err)
{
	struct target_spec second_disk = { 0 };

	if (check_combination(request, err))
		return -1;
	plan->workdir =
		usable_directory("workdir", request->workdir ? request->workdir : ".", false, err);
	if (!plan->workdir)
		return -1;
	if (filesystems_choose(plan, request, &second_disk, err) ||
	    check_machine(plan, request, err))
		return -1;

	plan->settings.remake = plan->settings.remake && plan->target_count;
	for (size_t i = 0; i < request->dirs.count; i++)
		if (add_directory(plan, "dir", request->dirs.items[i], err) < 0)
			return -1;
	plan->target_named = plan->target_count;
	if ((!plan->target_named && add_default_directory(plan, err)) ||
	    params_give_targets(plan, request, err) || check_ageing(plan, err))
		return -1;
	for (size_t i = 0; i < request->load_dirs.count; i++)
		if (give_load_target(plan, request->load_dirs.items[i], err))
			return -1;
	if (give_job_target(plan, request->other_dir, second_disk, err))
		return -1;
	for (struct target_spec *spec = plan->targets; spec < plan->targets + plan->target_count;
	     spec++) {
		spec->before = text_intern(request->before);
		spec->after = text_intern(request->after);
		if (target_is_second(spec))
			spec->settings = ageing_other_settings(plan->targets);
		if (spec->other && share_with_job_target(plan->targets, spec, err))
			return -1;
	}
	return 0;
}
