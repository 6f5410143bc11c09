#include "harness/run/station.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "harness/run/sampler.h"
#include "harness/run/scratch.h"
#include "harness/run/signals.h"
#include "harness/sys/activity.h"
#include "harness/sys/kmsg.h"
#include "harness/sys/membound.h"
#include "harness/sys/memory.h"
#include "harness/sys/owner.h"
#include "harness/sys/topology.h"
#include "harness/target/device.h"
#include "harness/target/mount.h"
#include "lib/file.h"
#include "lib/program.h"
#include "lib/text.h"

static char *mount_point(const struct station *station, size_t target)
{
	/* All of one length, since a compiler writes its paths into what it makes. */
	return station->mount_points ? xprintf("%s/%03zu", station->mount_points, target) : NULL;
}

static int make_mount_points(struct station *station, struct error *err)
{
	station->mount_points = scratch_make_temporary(station->janitor, err);
	if (!station->mount_points)
		return -1;
	for (size_t i = 0; i < station->plan->target_count; i++) {
		AUTO_FREE char *path = mount_point(station, i);

		if (directory_make(path, err))
			return -1;
	}
	mount_own_points(station->mount_points);
	return station->plan->in_guest ? 0 : mount_enter_namespace(err);
}

static void watch_groups(const struct station *station)
{
	struct membound bound = membound_plan(&station->groups);

	janitor_watch(station->janitor, LEFTOVER_CGROUP, station->groups.v1_directory);
	janitor_watch(station->janitor, LEFTOVER_CGROUP, station->groups.v2_directory);
	janitor_watch(station->janitor, LEFTOVER_CGROUP, bound.directory);
	janitor_watch(station->janitor, LEFTOVER_REFUGE, bound.refuge);
	membound_free(&bound);
}

int station_open(struct station *station, const struct plan *plan, const struct janitor *janitor,
		 const struct observer *observer, struct error *err)
{
	AUTO_FREE char *group = owner_new_name();
	const char *device = plan_device(plan);
	bool mounts = false;

	*station = (struct station){
		.plan = plan,
		.janitor = janitor,
		.observer = *observer,
		.sites = xcalloc(plan->target_count, sizeof(*station->sites)),
		.device_fd = -1,
		.kmsg_fd = plan->in_guest || plan->monitors ? kmsg_open() : -1,
		.trouble = xcalloc(plan->target_count, sizeof(*station->trouble)),
	};
	for (size_t i = 0; i < plan->target_count; i++)
		mounts = mounts || plan->targets[i].kind != TARGET_DIRECTORY;
	if (device && (station->device_fd = device_claim(device, plan->wipe, err)) < 0)
		return -1;
	if ((mounts && make_mount_points(station, err)) ||
	    (plan->cpus && topology_choose(plan->cpus, &station->cpus, err)))
		return -1;
	station->groups = groups_plan(group);
	watch_groups(station);
	groups_open(&station->groups);
	if (!plan->in_guest)
		activity_find_throttles(&station->throttles);
	return 0;
}

json_t *station_describe(const struct station *station)
{
	const struct plan *plan = station->plan;
	AUTO_FREE char *compiler =
		plan->job->compiler ? plan->job->compiler(plan->job_setup.values) : NULL;
	json_t *kernel = must(json_object());
	struct utsname names = { 0 };

	uname(&names);
	put_text(kernel, "label", plan->label ? plan->label : names.release);
	put_text(kernel, "release", names.release);
	put_text(kernel, "build", names.version);
	put_text(kernel, "engine", "host");
	put_counter(kernel, "cpus", plan->cpus ? plan->cpus : topology_usable_cpus());
	put_taken(kernel, "cpu_list", plan->cpus ? topology_cpu_list(&station->cpus) : NULL);
	put_text(kernel, "accounting", accounting_name(station->groups.method));
	put_taken(kernel, "compiler", compiler ? program_ask(compiler, "--version", NULL) : NULL);
	memory_describe(kernel);
	return kernel;
}

int station_confine(const struct station *station, const struct task *task, struct error *err)
{
	if (station->plan->cpus &&
	    sched_setaffinity(task->worker, sizeof(station->cpus), &station->cpus))
		return fail_errno(err, "cannot confine %s to its CPUs", task->name);
	return 0;
}

struct sample station_blank_sample(const struct plan *plan, const struct step *step)
{
	const struct plan_cell *cell = &plan->cells[step->cell];
	struct sample sample = sample_blank();

	sample.number = (int64_t)step->number;
	sample.round = step->round;
	sample.kernel = (int64_t)step->kernel;
	sample.load = (int64_t)cell->load;
	sample.target = (int64_t)cell->target;
	sample.job_target = (int64_t)cell->job_target;
	return sample;
}

static int make(struct station *station, size_t target, struct error *err)
{
	AUTO_FREE char *where = mount_point(station, target);

	return site_make(&station->sites[target], station->plan, target, where, station->janitor,
			 &station->observer, err);
}

static int drop(struct station *station, struct site *site, struct error *err)
{
	const struct target *target = &site->target;

	if (station->device_fd >= 0 && target->disk.device && target->spec->kind == TARGET_DEVICE) {
		janitor_change_device(station->janitor, target->spec->path);
		station->device_written = true;
	}
	return site_drop(site, err);
}

/* A filesystem whose disk was lost is made again for the next sample on it. */
static int take_sample(struct station *station, const struct plan_cell *cell, struct sample *sample,
		       struct error *err)
{
	const size_t targets[] = { cell->target, cell->job_target };
	struct sample_disks disks;
	struct error cause;
	int result;

	for (size_t i = 0; i < COUNT_OF(targets); i++) {
		if (!station->sites[targets[i]].home && make(station, targets[i], err))
			return -1;
		disks.items[i] = &station->sites[targets[i]].target.disk;
	}
	for (size_t i = 0; !validity_all_modelled(&disks) && i < station->plan->target_count; i++)
		disk_settle(&station->sites[i].target.disk);
	validity_check_helpers(&disks, &cause);
	result = sampler_take(station, cell, sample, err);
	if (signals_interrupted() || task_any_stuck())
		return result;
	if (validity_check_helpers(&disks, &cause) || validity_check_lateness(sample, &cause))
		validity_reject(sample, cause.text);
	for (size_t i = 0; i < COUNT_OF(targets); i++) {
		if (disk_check_alive(disks.items[i], &cause) == 0)
			continue;
		validity_reject(sample, cause.text);
		result = drop(station, &station->sites[targets[i]], err);
	}
	return result;
}

static int do_step(struct station *station, const struct step *step, struct sample *sample,
		   struct error *err)
{
	if (step->kind == STEP_MAKE)
		return make(station, step->target, err);
	if (step->kind == STEP_DROP)
		return drop(station, &station->sites[step->target], err);
	return take_sample(station, &station->plan->cells[step->cell], sample, err);
}

/* Trouble while a filesystem is made or filled goes with its next sample, so it is never lost. */
int station_step(struct station *station, const struct step *step, struct sample *sample,
		 struct error *err)
{
	struct strv *trouble = &station->trouble[step->target];
	const int result = do_step(station, step, sample, err);
	AUTO_FREE char *logged = kmsg_trouble(station->kmsg_fd);

	if (logged)
		strv_addf(trouble, "%s%s", step->kind == STEP_SAMPLE ? "" : "(before the sample) ",
			  logged);
	if (sample && sample_is_taken(sample) && trouble->count) {
		sample->kernel_log = strv_join(trouble, "\n");
		strv_free(trouble);
	}
	return result;
}

int station_close(struct station *station, struct error *err)
{
	/* Every step is tried. The groups go first: removing them kills what is still in them. */
	int result = groups_close(&station->groups, err);
	struct error later;

	for (size_t i = 0;
	     station->plan->keep && !task_any_stuck() && i < station->plan->target_count; i++)
		if (site_keep(&station->sites[i], station->plan, result ? &later : err))
			result = -1;
	for (size_t i = 0; i < station->plan->target_count; i++)
		if (drop(station, &station->sites[i], result ? &later : err))
			result = -1;
	if (station->device_written &&
	    device_release(plan_device(station->plan), result ? &later : err))
		result = -1;
	if (station->mount_points && scratch_remove(station->mount_points, result ? &later : err))
		result = -1;
	mount_own_points(NULL);
	janitor_watch_device(station->janitor, NULL);
	close_at(&station->device_fd);
	close_at(&station->kmsg_fd);
	for (size_t i = 0; i < station->plan->target_count; i++)
		strv_free(&station->trouble[i]);
	free(station->trouble);
	strv_free(&station->throttles);
	free(station->mount_points);
	free(station->sites);
	return result;
}
