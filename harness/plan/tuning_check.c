/*
 * What can be told of the kernel's settings, priorities and limits before a kernel has tried them:
 * refusals, and notes on those that can have no effect or that change the user's machine.
 */
#include "harness/plan/stages.h"

#include <string.h>
#include <unistd.h>

#include "harness/record/identity.h"
#include "harness/sys/iolimit.h"
#include "harness/sys/mounts.h"
#include "harness/sys/tunables.h"
#include "harness/target/ageing.h"
#include "lib/util/text.h"

/* ext3 is served by the driver of ext4. */
#define TYPES_WITH_CGROUP_WRITEBACK "ext2 ext3 ext4 xfs btrfs f2fs"
#define note(plan, ...) strv_add_once(&(plan)->notes, intern_printf(__VA_ARGS__))

bool tuning_has_controls(const struct setup *setup)
{
	for (enum control control = CONTROL_NICE; control <= CONTROL_IO_LATENCY; control++)
		if (setup->controls[control].text)
			return true;
	return false;
}

dev_t tuning_device_of(const struct target_spec *spec)
{
	if (spec->kind == TARGET_DEVICE)
		return blockdev_of_node(spec->path);
	return spec->kind == TARGET_DIRECTORY ? mount_facts_of(spec->path).device : 0;
}

static bool has_queue(const struct target_spec *spec)
{
	AUTO_FREE char *queue = blockdev_queue(tuning_device_of(spec));

	return queue || spec->kind == TARGET_IMAGE;
}

static int check_setting(struct plan *plan, const struct target_spec *spec,
			 const struct pairs *settings, const char *key, struct error *err)
{
	const char *cancelled = tunable_cancelled_by(key);

	if (cancelled && strv_has(&settings->names, cancelled))
		return fail(err, "it and %s cancel each other; give one", cancelled);
	if (tunable_is_of_queue(key) && !has_queue(spec))
		return fail(err, "%s is on no block device, so it has no queue",
			    *spec->path ? spec->path : spec->type);
	if (!plan->guest_count && text_is(key, KEY_IO_COST))
		return fail(
			err,
			"it is set in the root cgroup, which contest changes only in a --guest");
	if (plan->guest_count || (tunable_is_of_queue(key) && spec->kind == TARGET_IMAGE))
		return 0;
	if (text_is(key, KEY_WRITE_CACHE))
		return fail(err,
			    "it changes only what the kernel believes, which could cost others "
			    "on this disk their data; use it on an image or in a guest");
	if (geteuid())
		return fail(err, "changing it on this machine needs root; use sudo, or --guest");
	note(plan, "%s is changed for %s during each sample, and put back after it.", key,
	     tunable_is_of_queue(key) ? "all users of the target's disk" : "the whole machine");
	return 0;
}

static int check_settings(struct plan *plan, const struct target_spec *spec, struct error *err)
{
	AUTO_PAIRS struct pairs settings = pairs_parse(ageing_other_settings(spec));

	for (size_t i = 0; i < settings.names.count; i++) {
		const char *key = settings.names.items[i];

		if (check_setting(plan, spec, &settings, key, err))
			return fail_in_option(err, strstr(spec->varied, key) ? "vary" : "set",
					      intern_printf("%s=%s", key, settings.texts.items[i]));
	}
	return 0;
}

/* The I/O scheduler that the target will have, or "" if that cannot be told yet. */
static const char *scheduler_of(const struct plan *plan, const struct target_spec *spec)
{
	const char *given = varied_value(spec->settings, KEY_SCHEDULER);
	AUTO_FREE char *queue = blockdev_queue(tuning_device_of(spec));

	if (*given || *spec->before)
		return given;
	if (disk_spec_of(spec->disk)->kind == DISK_MODEL)
		return "mq-deadline";
	/* The kernel's default for a disk with one queue, and QEMU gives it one for each CPU. */
	if (plan->guest_count)
		return plan->settings.cpus > 1 ? "" : "mq-deadline";
	return queue ? tunable_read(KEY_SCHEDULER, queue) : "none";
}

/* The target's type, with the one mount option that turns cgroup writeback off. */
static const char *writeback_type(const struct target_spec *spec)
{
	const char *mounted =
		spec->kind == TARGET_DIRECTORY ? mount_facts_of(spec->path).options : NULL;

	if (strstr(mounted ?: spec->mount_options, "data=journal"))
		return intern_printf("%s with data=journal", spec->type);
	return spec->type;
}

/* With direct I/O or sync=range, a workload's writes reach the disk from its own process. */
static bool writes_out_itself(struct setup *setup)
{
	const struct param_value *sync = setup_value(setup, PARAM_SYNC);
	const struct field *direct =
		field_find(setup->work->params, setup->work->param_count, "direct", NULL);

	return (direct && setup->values[direct - setup->work->params].integer) ||
	       (sync && sync->integer == SYNC_RANGE);
}

/* "job", or the load's name, as --set takes it. */
static const char *name_of(const struct setup *setup)
{
	return setup->load ? setup->work->name : "job";
}

static void note_ionice(struct plan *plan, struct setup *setup, const struct target_spec *spec,
			const char *ionice)
{
	const char *scheduler = scheduler_of(plan, spec);

	if (text_names_any(scheduler, "none kyber"))
		note(plan,
		     "%s.ionice has no effect under the scheduler %s; bfq and mq-deadline heed it.",
		     name_of(setup), scheduler);
	else if (text_is(scheduler, "mq-deadline") && text_starts(ionice, "best-effort"))
		note(plan, "%s.ionice=%s has no effect under mq-deadline, which knows no levels.",
		     name_of(setup), ionice);
	/* A load that chooses whether to sync leaves its writes to the flusher threads. */
	if (setup->load && setup->load->device_use == DEVICE_WRITTEN &&
	    setup_value(setup, PARAM_SYNC) && !writes_out_itself(setup))
		note(plan,
		     "%s.ionice has no effect on buffered writes that the kernel's own threads "
		     "write back.",
		     name_of(setup));
}

static void note_writeback(struct plan *plan, struct setup *setup, const struct target_spec *spec,
			   const char *control)
{
	if (writes_out_itself(setup) || (setup->load && setup->load->device_use == DEVICE_READ))
		return;
	if (!plan->guest_count && !iolimits_cover_writeback())
		note(plan,
		     "%s.%s has no effect on writeback of buffered writes under cgroup v1, "
		     "unless the writer flushes them itself.",
		     name_of(setup), control);
	else if (!text_names_any(writeback_type(spec), TYPES_WITH_CGROUP_WRITEBACK))
		note(plan,
		     "%s.%s has no effect on writeback of buffered writes on %s, which lacks "
		     "cgroup writeback, unless the writer flushes them itself.",
		     name_of(setup), control, writeback_type(spec));
}

static int check_controls(struct plan *plan, struct setup *setup, const struct target_spec *spec,
			  struct error *err)
{
	const struct param_value *controls = setup->controls;
	const char *scheduler;

	if (controls[CONTROL_IONICE].text)
		note_ionice(plan, setup, spec, controls[CONTROL_IONICE].text);
	for (enum control control = CONTROL_IO_MAX; control <= CONTROL_IO_LATENCY; control++) {
		const char *name = control_params[control].name;

		if (!controls[control].text)
			continue;
		if (!has_queue(spec))
			return fail(err, "%s.%s: its files are on no block device", name_of(setup),
				    name);
		if (!plan->guest_count && !iolimits_check(err))
			return fail_within(err, "%s.%s", name_of(setup), name);
		note_writeback(plan, setup, spec, name);
	}
	if (setup->load && controls[CONTROL_IO_LATENCY].text)
		note(plan, "%s.io_latency protects that load; job.io_latency protects the job.",
		     name_of(setup));
	scheduler = controls[CONTROL_IO_WEIGHT].text ? scheduler_of(plan, spec) : "";
	if (*scheduler && !text_is(scheduler, "bfq") &&
	    !strpbrk(varied_value(spec->settings, KEY_IO_COST), "123456789"))
		note(plan,
		     "%s.io_weight has no effect under the scheduler %s, unless io.cost is on for "
		     "the disk, as by " KEY_IO_COST "; bfq heeds it.",
		     name_of(setup), scheduler);
	return 0;
}

int tuning_check(struct plan *plan, struct error *err)
{
	for (size_t i = 0; i < plan->target_count; i++)
		if (check_settings(plan, &plan->targets[i], err))
			return -1;
	return 0;
}

int tuning_check_controls(struct plan *plan, struct error *err)
{
	for (const struct plan_cell *cell = plan->cells; cell < plan->cells + plan->cell_count;
	     cell++) {
		const struct load_list loads = plan_loads_of(plan, cell->load);

		for (size_t i = 0; i < loads.count; i++)
			if (check_controls(plan, loads.items[i], &plan->targets[cell->target], err))
				return -1;
		if (check_controls(plan, &plan->jobs[cell->job], &plan->targets[cell->job_target],
				   err))
			return -1;
	}
	return 0;
}
