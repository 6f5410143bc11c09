#include "harness/sample/local_executor.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "harness/guard/device.h"
#include "harness/proc/janitor.h"
#include "harness/proc/signals.h"
#include "harness/sample/failed_image.h"
#include "harness/sys/activity.h"
#include "harness/sys/kmsg.h"
#include "harness/sys/membound.h"
#include "harness/sys/memory.h"
#include "harness/sys/owner.h"
#include "harness/sys/topology.h"
#include "harness/target/mount.h"
#include "lib/fs/file.h"
#include "lib/util/program.h"
#include "lib/util/text.h"

static int make_mount_points(struct local_executor *executor, struct error *err)
{
	executor->mount_points = scratch_make_temporary(executor->janitor, err);
	if (!executor->mount_points)
		return -1;
	for (size_t i = 0; i < executor->plan->target_count; i++) {
		struct open_target *opened = &executor->targets[i];

		/* The paths have one length, since a compiler writes them into what it makes. */
		opened->mount_point = intern_printf("%s/%03zu", executor->mount_points, i);
		if (directory_make(opened->mount_point, err))
			return -1;
	}
	supervisor_set_own_mounts(executor->mount_points);
	return executor->plan->in_guest ? 0 : mount_enter_namespace(err);
}

static void watch_groups(const struct local_executor *executor)
{
	struct membound bound = membound_plan(&executor->groups);

	janitor_watch(executor->janitor, LEFTOVER_CGROUP, executor->groups.v1_directory);
	janitor_watch(executor->janitor, LEFTOVER_CGROUP, executor->groups.v2_directory);
	janitor_watch(executor->janitor, LEFTOVER_CGROUP, bound.directory);
	janitor_watch(executor->janitor, LEFTOVER_CONTROLLER, bound.harness_group);
}

int local_executor_open(struct local_executor *executor, const struct plan *plan,
			const struct janitor *janitor, const struct observer *observer,
			struct error *err)
{
	AUTO_FREE char *group = owner_new_name();
	const char *device = plan_device(plan);
	bool mounts = false;

	*executor = (struct local_executor){
		.plan = plan,
		.janitor = janitor,
		.observer = *observer,
		.targets = xcalloc(plan->target_count, sizeof(*executor->targets)),
		.device_fd = -1,
		.kmsg_fd = plan->in_guest || plan->settings.monitors ? kmsg_open() : -1,
	};
	for (size_t i = 0; i < plan->target_count; i++) {
		executor->targets[i] =
			(struct open_target){ plan, i, janitor, .observer = &executor->observer };
		mounts = mounts || plan->targets[i].kind != TARGET_DIRECTORY;
	}
	if (device && (executor->device_fd = device_claim(device, plan->wipe, err)) < 0)
		return -1;
	if ((mounts && make_mount_points(executor, err)) ||
	    (plan->settings.cpus && topology_choose(plan->settings.cpus, &executor->cpus, err)))
		return -1;
	executor->groups = groups_plan(group);
	watch_groups(executor);
	groups_open(&executor->groups);
	if (!plan->in_guest)
		activity_find_throttles(&executor->throttles);
	return 0;
}

struct kernel local_executor_describe(const struct local_executor *executor)
{
	const struct plan *plan = executor->plan;
	AUTO_FREE char *compiler =
		plan->job->compiler ? plan->job->compiler(plan->jobs->values) : NULL;
	AUTO_FREE char *version = compiler ? program_ask(compiler, "--version", NULL) : NULL;
	AUTO_FREE char *cpus = plan->settings.cpus ? topology_cpu_list(&executor->cpus) : NULL;
	struct utsname names = { 0 };
	struct kernel kernel = {
		.label = plan->label ? plan->label : names.release,
		.release = names.release,
		.build = names.version,
		.engine = "host",
		.cpus = plan_cpus(plan),
		.cpu_list = cpus,
		.accounting = accounting_names[executor->groups.method],
		.compiler = version,
		.memory = memory_describe(),
	};

	uname(&names);
	schema_intern_texts(&kernel_schema, &kernel);
	return kernel;
}

struct sample local_executor_blank_sample(const struct plan *plan, const struct step *step)
{
	const struct plan_cell *cell = &plan->cells[step->cell];
	struct sample sample = sample_blank();

	sample.number = (int64_t)step->number;
	sample.round = step->round;
	sample.kernel = (int64_t)step->kernel;
	sample.job = (int64_t)cell->job;
	sample.load = (int64_t)cell->load;
	sample.target = (int64_t)cell->target;
	sample.job_target = (int64_t)cell->job_target;
	return sample;
}

static int drop(struct local_executor *executor, struct open_target *opened, struct error *err)
{
	const struct target *target = &opened->target;

	if (executor->device_fd >= 0 && target->disk.device &&
	    target->spec->kind == TARGET_DEVICE) {
		janitor_change_device(executor->janitor, target->spec->path);
		executor->device_written = true;
	}
	return open_target_drop(opened, err);
}

/* A filesystem whose disk was lost is made again for the next sample on it. */
static int take_sample(struct local_executor *executor, const struct plan_cell *cell,
		       struct sample *sample, struct error *err)
{
	const size_t used[] = { cell->target, cell->job_target };
	struct sample_disks disks;
	struct error cause;
	int result;

	for (size_t i = 0; i < COUNT_OF(used); i++) {
		struct open_target *opened = &executor->targets[used[i]];

		if ((!opened->home && open_target_make(opened, err)) ||
		    ((!i || used[i] != used[0]) && open_target_restore(opened, err)))
			return -1;
		disks.items[i] = &opened->target.disk;
	}
	for (size_t i = 0; !validity_all_modelled(&disks) && i < executor->plan->target_count; i++)
		disk_sync_image(&executor->targets[i].target.disk);
	validity_check_helpers(&disks, &cause);
	result = sampler_take(executor, cell, sample, err);
	if (signals_interrupted() || task_any_stuck())
		return result;
	if (validity_check_helpers(&disks, &cause) || validity_check_lateness(sample, &cause))
		validity_reject(sample, cause.text);
	for (size_t i = 0; i < COUNT_OF(used); i++) {
		if (disk_check_alive(disks.items[i], &cause) == 0)
			continue;
		validity_reject(sample, cause.text);
		result = drop(executor, &executor->targets[used[i]], err);
	}
	return result;
}

/* A failed filesystem on an image is checked, and made again for the next sample on it. */
static int replace_failed(struct local_executor *executor, struct open_target *opened,
			  struct sample *sample, int result, struct error *err)
{
	AUTO_CLOSE int image = failed_image_open(&opened->target.disk);
	const struct target_spec *spec = opened->target.spec;

	if (image < 0 || signals_interrupted() || task_any_stuck())
		return result;
	validity_reject(sample, FILESYSTEM_FAILED);
	if (drop(executor, opened, err))
		return -1;
	failed_image_examine(image, spec->type, sample->kernel_log, sample);
	return 0;
}

int local_executor_step(struct local_executor *executor, const struct step *step,
			struct sample *sample, struct error *err)
{
	struct open_target *opened = &executor->targets[step->target];
	struct open_target *failed;
	int result;

	if (step->kind == STEP_MAKE) {
		result = open_target_make(opened, err);
	} else if (step->kind == STEP_DROP) {
		kernel_trouble_note_devices(executor, opened);
		result = drop(executor, opened, err);
	} else {
		result = take_sample(executor, &executor->plan->cells[step->cell], sample, err);
	}
	failed =
		kernel_trouble_collect(executor, opened, step->kind == STEP_SAMPLE ? sample : NULL);
	return failed ? replace_failed(executor, failed, sample, result, err) : result;
}

int local_executor_close(struct local_executor *executor, struct error *err)
{
	/* Every step is tried. The groups go first: removing them kills what is still in them. */
	int result = groups_close(&executor->groups, err);

	for (size_t i = 0;
	     executor->plan->keep && !task_any_stuck() && i < executor->plan->target_count; i++)
		if (open_target_keep(&executor->targets[i], FIRST_ERROR(result, err)))
			result = -1;
	for (size_t i = 0; i < executor->plan->target_count; i++) {
		if (drop(executor, &executor->targets[i], FIRST_ERROR(result, err)))
			result = -1;
		strv_free(&executor->targets[i].trouble);
	}
	image_free_kept();
	if (executor->device_written &&
	    device_release(plan_device(executor->plan), FIRST_ERROR(result, err)))
		result = -1;
	if (executor->mount_points &&
	    scratch_remove(executor->mount_points, FIRST_ERROR(result, err)))
		result = -1;
	supervisor_set_own_mounts(NULL);
	janitor_watch_device(executor->janitor, NULL);
	close_at(&executor->device_fd);
	close_at(&executor->kmsg_fd);
	strv_free(&executor->throttles);
	free(executor->mount_points);
	free(executor->targets);
	return result;
}
