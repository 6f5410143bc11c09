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

enum directory_use {
	FOR_BOTH,
	FOR_JOB,
	FOR_LOADS,
};

static int add_directory(struct plan *plan, const char *path, enum directory_use use,
			 struct error *err)
{
	static const char *const options[] = { "dir", "other-dir", "load-dir" };
	const char *option = options[use];
	const char *unusable = use == FOR_LOADS ? NULL : plan->job->unusable_in_paths;
	const char *resolved = usable_directory(option, path, true, err);
	AUTO_MOUNT_FACTS struct mount_facts mounted = { 0 };

	if (!resolved)
		return -1;
	if (unusable && strpbrk(resolved, unusable))
		return fail(err, "--%s: the %s job cannot work in %s, because its path has a '%c'",
			    option, plan->job->work.name, resolved, *strpbrk(resolved, unusable));
	mounted = mount_facts_of(resolved);
	plan_add_target(plan, (struct target_spec){
				      .kind = TARGET_DIRECTORY,
				      .type = mounted.type ? mounted.type : "unknown",
				      .path = resolved,
				      .other = use == FOR_JOB,
				      .loads_only = use == FOR_LOADS,
			      });
	return 0;
}

static bool has_kind(const struct plan *plan, enum target_kind kind)
{
	for (size_t i = 0; i < plan->target_count; i++)
		if (plan->targets[i].kind == kind)
			return true;
	return false;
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
	const bool images = has_kind(plan, TARGET_IMAGE);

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

/* The first given of those that are about fresh filesystems, or NULL. */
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
	const char *lonely = option_for_fresh(request);

	if (lonely && !request->filesystems.count && (request->device || !request->guests.count))
		return fail(err, "%s needs --fs, to say which filesystems to make", lonely);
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

/* A guest cannot write in the host's directories, so its job gets a second disk there. */
static int add_other_disk(struct plan *plan, const char *path, uint64_t size_bytes,
			  const char *disk, struct error *err)
{
	const char *first = plan->targets[0].type;
	const char *type = fstype_find(first).in_memory ? GUEST_DEFAULT_TYPE : first;
	const char *directory = usable_directory(path ? "other-dir" : "workdir",
						 path ? path : plan->workdir, true, err);
	struct target_spec spec = filesystem_on_image(type, directory, disk, size_bytes);

	if (!directory)
		return -1;
	spec.other = true;
	plan_add_target(plan, spec);
	return fstype_check_mkfs(type, err);
}

static int add_load_directory(struct plan *plan, const char *text, struct error *err)
{
	const char *equals = strchr(text, '=');
	const struct load *load = load_find(text_before(text, "="));
	struct plan_load *chosen = NULL;
	const struct target_spec *added;

	for (size_t i = 0; i < plan->load_count; i++)
		if (plan->loads[i].load == load && load->work.run)
			chosen = &plan->loads[i];
	if (!equals || !chosen || chosen->own_target)
		return fail(err, "--load-dir %s: write LOAD=PATH, once for a load of this run",
			    text);
	if (add_directory(plan, equals + 1, FOR_LOADS, err))
		return -1;
	/* Loads that are given one directory share one target. */
	added = &plan->targets[plan->target_count - 1];
	while (!plan->targets[chosen->own_target].loads_only ||
	       !text_is(plan->targets[chosen->own_target].path, added->path))
		chosen->own_target++;
	for (size_t i = 0; i < plan->load_count; i++)
		if (plan->loads[i].load == chosen->load)
			plan->loads[i].own_target = chosen->own_target;
	if (added->copy > 1)
		plan->target_count--;
	return 0;
}

static int add_other(struct plan *plan, const char *path, uint64_t size_bytes, const char *disk,
		     struct error *err)
{
	size_t user = 0;

	for (size_t i = 0; i < plan->load_count; i++)
		if (plan->loads[i].load->job_elsewhere && !plan->loads[i].own_target)
			user = i;
	if (user && plan->guest_count)
		return add_other_disk(plan, path, size_bytes, disk, err);
	if (user && !path) {
		error_set(err, "it needs --other-dir PATH, where the job will run");
		return workloads_give_up(plan, user, err);
	}
	if (path && !user)
		return fail(err, "--other-dir is only for a load such as io_other; name one");
	return path ? add_directory(plan, path, FOR_JOB, err) : 0;
}

static int add_default_directory(struct plan *plan, struct error *err)
{
	AUTO_FREE char *own =
		plan->job->directory ? plan->job->directory(plan->jobs->values) : NULL;

	if (add_directory(plan, own ? own : ".", FOR_BOTH, err) == 0)
		return 0;
	return own ? fail_adding(err, "; the job's settings name it, and --dir or --fs would "
				      "override that") :
		     -1;
}

static int read_tags(const struct request *request, struct strv *tags, struct error *err)
{
	AUTO_STRV struct strv given = { 0 };

	for (size_t i = 0; i < request->tags.count; i++)
		strv_split(&given, request->tags.items[i], ",");
	for (size_t i = 0; i < given.count; i++) {
		if (!*text_trim(given.items[i]) || strv_has(tags, given.items[i]))
			return fail(err, "--tag: \"%s\" is empty, or given twice", given.items[i]);
		strv_add(tags, given.items[i]);
	}
	return request->tags.count && !tags->count ? fail(err, "--tag is empty") : 0;
}

static int give_hooks(struct plan *plan, const struct request *request, const struct strv *tags,
		      struct error *err)
{
	for (size_t i = 0; i < plan->target_count; i++) {
		struct target_spec *spec = &plan->targets[i];

		spec->before = text_intern(request->before);
		spec->after = text_intern(request->after);
		if (spec->other && tags->count > 1)
			return fail(err, "--tag: the job's other place has one baseline, so a load "
					 "such as io_other takes one tag to a run");
		if (spec->other && *plan->targets[0].varied)
			return fail(err,
				    "--vary: the job's other place has one baseline, so a load "
				    "such as io_other takes one value of %s to a run",
				    plan->targets[0].varied);
		if (spec->other || spec->loads_only)
			spec->settings = ageing_other_settings(plan->targets);
		if (spec->other && tags->count)
			spec->tag = text_intern(tags->items[0]);
	}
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
	AUTO_STRV struct strv tags = { 0 };
	uint64_t size_bytes = 0;
	const char *first_disk;

	if (check_combination(request, err) || read_tags(request, &tags, err))
		return -1;
	plan->workdir =
		usable_directory("workdir", request->workdir ? request->workdir : ".", false, err);
	if (!plan->workdir)
		return -1;
	if (filesystems_choose(plan, request, &size_bytes, &first_disk, err) ||
	    check_machine(plan, request, err))
		return -1;

	plan->settings.remake = plan->settings.remake && plan->target_count;
	for (size_t i = 0; i < request->dirs.count; i++)
		if (add_directory(plan, request->dirs.items[i], FOR_BOTH, err))
			return -1;
	if ((!plan->target_count && add_default_directory(plan, err)) ||
	    params_give_targets(plan, request, &tags, err) || check_ageing(plan, err))
		return -1;
	for (size_t i = 0; i < request->load_dirs.count; i++)
		if (add_load_directory(plan, request->load_dirs.items[i], err))
			return -1;
	if (add_other(plan, request->other_dir, size_bytes, first_disk, err))
		return -1;
	return give_hooks(plan, request, &tags, err);
}
