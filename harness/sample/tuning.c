#include "harness/sample/tuning.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/disk/queue.h"
#include "harness/plan/stages.h"
#include "harness/sys/loop.h"
#include "harness/sys/priority.h"
#include "harness/sys/tunables.h"
#include "harness/target/ageing.h"
#include "lib/fs/file.h"
#include "lib/util/map.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define TRIAL_DISK_BYTES MIB

static void list_queues(dev_t device, struct strv *queues)
{
	AUTO_STRV struct strv devices = { 0 };

	blockdev_of_filesystem(device, &devices);
	for (size_t i = 0; i < devices.count; i++) {
		AUTO_FREE char *queue = blockdev_queue(blockdev_number(devices.items[i]));

		if (queue)
			strv_add_once(queues, queue);
	}
}

/* Adds the folders in which a key is set. */
static void list_folders(const struct tuning *tuning, const char *key, struct strv *folders)
{
	AUTO_FREE char *own =
		text_is(key, KEY_READ_AHEAD) ? blockdev_read_ahead_folder(tuning->device) : NULL;

	if (own)
		strv_add_once(folders, own);
	else if (tunable_is_of_queue(key))
		list_queues(tuning->device, folders);
	else
		strv_add_once(folders, VM_DIRECTORY);
}

/* Every run locks the folders in the same order, so two never wait for each other. */
static int lock_folders(struct tuning *tuning, struct error *err)
{
	AUTO_STRV struct strv folders = { 0 };

	for (size_t i = 0; i < tuning->settings.names.count; i++)
		list_folders(tuning, tuning->settings.names.items[i], &folders);
	strv_sort(&folders);
	for (size_t i = 0; i < folders.count; i++)
		if (lock_setting(ARRAY_PUSH(tuning->locks, tuning->lock_count), folders.items[i],
				 task_end_of_run_ns(), err))
			return -1;
	return 0;
}

/* The values of a run that is at work, or was just killed, must not be taken for the machine's. */
static int start_record(struct tuning *tuning, struct error *err)
{
	AUTO_STRV struct strv abandoned = { 0 };

	if (lock_folders(tuning, err))
		return -1;
	undo_find_abandoned(&abandoned);
	for (size_t i = 0; i < abandoned.count; i++)
		undo_replay(abandoned.items[i], IGNORED_ERROR);
	tuning->undo.record = undo_new_record();
	janitor_watch(tuning->executor->janitor, LEFTOVER_SETTINGS, tuning->undo.record);
	return 0;
}

static int apply_setting(struct tuning *tuning, const struct target_spec *spec, const char *key,
			 const char *value, struct error *err)
{
	const struct disk_spec *disk = disk_spec_of(spec->disk);
	AUTO_STRV struct strv folders = { 0 };

	list_folders(tuning, key, &folders);
	if (!folders.count)
		return fail(err, "/sys shows no queue for the target");
	for (size_t i = 0; i < folders.count; i++) {
		const char *queue = folders.items[i];

		if (tunable_set(key, value, queue, &tuning->undo, err) ||
		    (text_is(key, KEY_SCHEDULER) && disk->kind == DISK_MODEL &&
		     queue_fit_requests(queue, &disk->model, value, err)))
			return -1;
	}
	return 0;
}

static int check_settings(const struct tuning *tuning, const char *when, struct error *err)
{
	for (size_t i = 0; i < tuning->settings.names.count; i++) {
		const char *key = tuning->settings.names.items[i];
		AUTO_STRV struct strv folders = { 0 };

		list_folders(tuning, key, &folders);
		for (size_t k = 0; k < folders.count; k++) {
			const char *now = tunable_read(key, folders.items[k]);

			if (!text_is(now, tuning->settings.texts.items[i]))
				return fail(err, "%s=%s was changed to \"%s\" %s", key,
					    tuning->settings.texts.items[i], now, when);
		}
	}
	return 0;
}

static int apply_settings(struct tuning *tuning, const struct target_spec *spec, dev_t device,
			  struct error *err)
{
	tuning->settings = pairs_parse(ageing_other_settings(spec));
	if (!tuning->settings.names.count)
		return 0;
	tuning->device = device;
	if (!tuning->executor->plan->in_guest && start_record(tuning, err))
		return -1;
	for (uint32_t rank = 0; rank < TUNABLE_RANKS; rank++) {
		for (size_t i = 0; i < tuning->settings.names.count; i++) {
			const char *key = tuning->settings.names.items[i];
			const char *value = tuning->settings.texts.items[i];

			if (tunable_rank(key) != rank)
				continue;
			if (apply_setting(tuning, spec, key, value, err))
				return fail_within(err, "%s=%s", key, value);
			pairs_add(tuning->applied, key, value);
		}
	}
	return check_settings(tuning, "by the other settings", err);
}

static void add_workload(struct tuning *tuning, const struct setup *setup, dev_t device)
{
	const size_t index = tuning->limits.count;
	struct iolimit *limit = ARRAY_PUSH(tuning->limits.items, tuning->limits.count);
	AUTO_STRV struct strv queues = { 0 };

	tuning->setups[index] = setup;
	limit->role = index ? ROLE_LOAD : ROLE_JOB;
	limit->max_bytes = setup->controls[CONTROL_IO_MAX].integer;
	limit->weight = setup->controls[CONTROL_IO_WEIGHT].integer;
	limit->latency_us = setup->controls[CONTROL_IO_LATENCY].integer / NS_PER_US;
	if (limit->max_bytes || limit->latency_us)
		list_queues(device, &queues);
	for (size_t i = 0; i < queues.count; i++)
		strv_take(&limit->disks, file_text("%s/../dev", queues.items[i]) ?: xstrdup(""));
}

static int open_limits(struct tuning *tuning, const struct plan_cell *cell, dev_t job_device,
		       dev_t load_device, struct error *err)
{
	const struct local_executor *executor = tuning->executor;
	const struct load_list loads = plan_loads_of(executor->plan, cell->load);
	struct iolimits *limits = &tuning->limits;

	add_workload(tuning, &executor->plan->jobs[cell->job], job_device);
	for (size_t i = 0; i < loads.count; i++)
		add_workload(tuning, loads.items[i], load_device);
	iolimits_plan(limits, &executor->groups);
	janitor_watch(executor->janitor, LEFTOVER_CONTROLLER, limits->harness_group);
	for (size_t i = 0; limits->v1 && i < limits->count; i++)
		janitor_watch(executor->janitor, LEFTOVER_CGROUP, limits->items[i].directory);
	return iolimits_open(limits, err);
}

int tuning_apply(const struct sample_run *run, struct error *err)
{
	struct tuning *tuning = run->tuning;
	struct target *load = &run->load_target->target;
	struct target *job = &run->job_target->target;
	struct target *row = &run->row_target->target;
	const bool tuned = *ageing_other_settings(row->spec);

	*tuning = (struct tuning){ .executor = run->executor, .applied = &load->facts.applied };
	pairs_free(tuning->applied);
	if (tuned)
		disk_expect_tuning(&row->disk);
	if (apply_settings(tuning, row->spec, row->counted, err))
		return -1;
	if (tuned) {
		target_describe(load);
		target_describe(job);
	}
	return open_limits(tuning, run->cell, job->counted, load->counted, err);
}

int tuning_attach(struct tuning *tuning, const struct setup *setup, pid_t pid, struct error *err)
{
	size_t index = 0;

	while (index + 1 < tuning->limits.count && tuning->setups[index] != setup)
		index++;
	if (iolimits_attach(&tuning->limits, index, pid, err))
		return -1;
	for (enum control control = CONTROL_NICE; control <= CONTROL_IO_LATENCY; control++) {
		const struct param_value *value = &setup->controls[control];
		AUTO_FREE char *key = xprintf("%s.%s", index ? setup->work->name : "job",
					      control_params[control].name);

		if (!value->text)
			continue;
		if ((control == CONTROL_NICE && nice_set(pid, (int)value->number, err)) ||
		    (control == CONTROL_IONICE && ionice_set(pid, value->text, err)))
			return fail_within(err, "%s=%s", key, value->text);
		if (!strv_has(&tuning->applied->names, key))
			pairs_add(tuning->applied, key, value->text);
	}
	return 0;
}

int tuning_end(const struct tuning *tuning, struct error *err)
{
	if (iolimits_lift(&tuning->limits, err))
		return -1;
	return check_settings(tuning, "by --before or during the sample", err);
}

int tuning_undo(struct tuning *tuning, struct error *err)
{
	AUTO_STRV struct strv queues = { 0 };
	int result = 0;

	/* Only a guest takes this setting, and there it starts as 0. */
	if (strv_has(&tuning->settings.names, KEY_IO_COST))
		list_queues(tuning->device, &queues);
	for (size_t i = 0; i < queues.count; i++)
		if (*tunable_read(KEY_IO_COST, queues.items[i]) &&
		    tunable_set(KEY_IO_COST, "0", queues.items[i], &tuning->undo,
				FIRST_ERROR(result, err)))
			result = -1;
	if (undo_restore(&tuning->undo, FIRST_ERROR(result, err)))
		result = -1;
	if (iolimits_close(&tuning->limits, FIRST_ERROR(result, err)))
		result = -1;
	for (size_t i = 0; i < tuning->lock_count; i++)
		lock_close(&tuning->locks[i]);
	free(tuning->locks);
	pairs_free(&tuning->settings);
	return result;
}

static int do_nothing(const void *arg, struct shared *shared)
{
	(void)arg;
	(void)shared;
	return 0;
}

static int try_process(struct tuning *tuning, const struct setup *setup, struct error *err)
{
	const struct work work = { .function = do_nothing };
	AUTO_TASK struct task task = NO_TASK;

	if (task_spawn(&task, "a trial of the settings", &work, err))
		return -1;
	return tuning_attach(tuning, setup, task.worker, err);
}

static bool has_controls(const struct plan *plan, const struct plan_cell *cell)
{
	const struct load_list loads = plan_loads_of(plan, cell->load);
	bool any = tuning_has_controls(&plan->jobs[cell->job]);

	for (size_t i = 0; i < loads.count; i++)
		any = any || tuning_has_controls(loads.items[i]);
	return any;
}

/* Tries a cell's controls, or without a cell the target's settings. */
static int try_on(const struct local_executor *executor, const struct target_spec *spec,
		  const struct plan_cell *cell, dev_t device, struct error *err)
{
	AUTO_PAIRS struct pairs applied = { 0 };
	struct tuning tuning = { .executor = executor, .applied = &applied };
	int result = cell ? open_limits(&tuning, cell, device, device, err) :
			    apply_settings(&tuning, spec, device, err);

	for (size_t i = 0; i < tuning.limits.count && result == 0; i++)
		result = try_process(&tuning, tuning.setups[i], err);
	return tuning_undo(&tuning, FIRST_ERROR(result, err)) ? -1 : result;
}

/* An image has no loop device yet, so an empty one stands in for it. */
static int try_on_loop(const struct local_executor *executor, const struct target_spec *spec,
		       const struct plan_cell *cell, struct error *err)
{
	AUTO_CLOSE int image = memfd_create("contest", MFD_CLOEXEC);
	const char *device;
	int holder;
	int result;

	if (image < 0 || ftruncate(image, TRIAL_DISK_BYTES))
		return fail_errno(err, "cannot make a file in memory");
	holder = loop_attach(image, false, &device, err);
	if (holder < 0)
		return -1;
	janitor_watch(executor->janitor, LEFTOVER_LOOP, device);
	result = queue_set_up(device, disk_spec_of(spec->disk), NULL, err) ?
			 -1 :
			 try_on(executor, spec, cell, blockdev_of_node(device), err);
	close(holder);
	if (loop_reset(device, IGNORED_ERROR) == 0)
		janitor_forget(executor->janitor, device);
	return result;
}

static int try_target(const struct local_executor *executor, const struct target_spec *spec,
		      const struct plan_cell *cell, struct error *err)
{
	if (spec->kind == TARGET_IMAGE)
		return try_on_loop(executor, spec, cell, err);
	if (spec->kind == TARGET_DEVICE &&
	    queue_set_up(spec->path, disk_spec_of(spec->disk), NULL, err))
		return -1;
	return try_on(executor, spec, cell, tuning_device_of(spec), err);
}

/* The settings come first, since weights may come with the module of a scheduler. */
int tuning_try(const struct local_executor *executor, struct error *err)
{
	const struct plan *plan = executor->plan;
	AUTO_MAP struct map tried = { 0 };

	for (size_t i = 0; i < plan->target_count; i++) {
		const struct target_spec *spec = &plan->targets[i];
		const char *settings = ageing_other_settings(spec);

		if (*settings &&
		    map_add(&tried, intern_printf("%s %s %s", spec->path, spec->disk, settings)) &&
		    try_target(executor, spec, NULL, err))
			return -1;
	}
	for (size_t i = 0; i < plan->cell_count; i++) {
		const struct plan_cell *cell = &plan->cells[i];

		if (has_controls(plan, cell) &&
		    map_add(&tried, intern_printf("%zu %zu", cell->job, cell->load)) &&
		    try_target(executor, &plan->targets[cell->target], cell, err))
			return -1;
	}
	return 0;
}
