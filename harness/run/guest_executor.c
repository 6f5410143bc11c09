/*
 * The plan's guests and their disks. All stay booted for the whole run, so that rounds can
 * alternate between them; only one works at a time.
 *
 * A guest that is lost costs the sample in progress. It is booted again for the next one.
 */
#include "harness/run/executor.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness/guard/device.h"
#include "harness/plan/record.h"
#include "harness/proc/signals.h"
#include "harness/run/host_view.h"
#include "harness/sample/validity.h"
#include "harness/sys/kmsg.h"
#include "harness/sys/topology.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

struct guest_target {
	bool made; /* since the last boot */
	uint32_t failed_makes; /* in a row */
	struct strv trouble; /* what the kernel logged while it was made, for its next sample */
	struct sample failure; /* of its making, for the next sample on it; no error if none */
};

struct managed_guest {
	struct guest guest;
	bool running;
	enum acceleration acceleration;
	struct disk *disks;
	size_t disk_count;
	struct guest_target *targets;
	bool described;
	struct kernel description;
	const char *refusal; /* of the plan's settings, interned; "" if it takes them */
};

struct guest_executor {
	const struct plan *plan;
	const struct janitor *janitor;
	struct progress *progress;
	struct managed_guest *guests;
	size_t count;
	int uml_cpu; /* the host's, to which those guests are pinned */
	const char *device;
	int device_lock_fd;
	int device_hold_fd;
	bool device_written;
};

static int open_disks(const struct guest_executor *executor, struct managed_guest *managed,
		      enum engine engine, struct error *err)
{
	const struct plan *plan = executor->plan;

	for (size_t i = 0; i < plan->target_count; i++) {
		const struct disk_request request = target_disk_request(
			&plan->targets[i], engine_disk_user(engine), executor->janitor);

		if (plan_disk_of(plan, i) == managed->disk_count &&
		    disk_open(&managed->disks[managed->disk_count++], &request, err))
			return -1;
	}
	return 0;
}

static int hand_over(const struct plan *plan, size_t index, struct managed_guest *managed,
		     struct error *err)
{
	const struct guest_kernel *kernel = &plan->guests[index];
	const int64_t end_ns = task_end_of_run_ns();
	struct guest *guest = &managed->guest;
	AUTO_STRV struct strv environment = { 0 };
	AUTO_STRV struct strv devices = { 0 };
	json_auto_t *message = NULL;
	json_auto_t *answer = NULL;
	struct kernel *description = &managed->description;
	const json_t *described;

	engine_name_disks(&guest->machine, &devices);
	message = handover_write(plan, index, &devices);
	for (char **entry = environ; *entry; entry++)
		strv_add(&environment, *entry);
	put_texts(message, "environment", &environment);
	put_flag(message, "steal_hidden", guest->machine.acceleration != ACCELERATION_KVM);
	put_counter(message, "silence_ns", guest->silence_ns);
	put_counter(message, "time_left_ns",
		    end_ns == NO_DEADLINE ? UNKNOWN : max_i64(0, end_ns - now_ns()));
	answer = guest_send(guest, message, err) ? NULL : guest_receive(guest, err);
	described = json_object_get(answer, "kernel");
	if (answer && !described)
		error_set(err, "%s", get_text(answer, "error"));
	if (!described)
		return guest_fail(guest, err);
	if (managed->described)
		return 0;
	managed->described = true;
	managed->refusal = text_intern(get_text(answer, "refusal"));
	schema_read(&kernel_schema, described, description);
	description->engine = engine_name(kernel->engine);
	description->acceleration = acceleration_name(guest->machine.acceleration);
	description->why_emulated = text_intern(guest->why_emulated);
	description->image = text_intern(kernel->image);
	description->copy = kernel->copy;
	description->guest_memory_bytes = plan->guest_memory_bytes;
	return 0;
}

static int boot(const struct guest_executor *executor, size_t index, struct error *err)
{
	const struct plan *plan = executor->plan;
	struct managed_guest *managed = &executor->guests[index];
	struct guest_machine machine = {
		.kernel = &plan->guests[index],
		.acceleration = managed->acceleration,
		.memory_bytes = plan->guest_memory_bytes,
		.cpus = plan->settings.cpus,
		.disks = managed->disks,
	};

	if (open_disks(executor, managed, machine.kernel->engine, err))
		return -1;
	machine.disk_count = managed->disk_count;
	if (guest_boot(&managed->guest, &machine, executor->janitor, err))
		return -1;
	if (managed->described && managed->guest.why_emulated)
		return fail(err, "KVM no longer works: %s", managed->guest.why_emulated);
	managed->acceleration = managed->guest.machine.acceleration;
	if (hand_over(plan, index, managed, err))
		return -1;
	managed->running = true;
	return 0;
}

/* The guest's filesystems go with it. */
static int shut_down(const struct guest_executor *executor, struct managed_guest *managed,
		     struct error *err)
{
	int result = guest_stop(&managed->guest, err);

	while (managed->disk_count)
		if (disk_close(&managed->disks[--managed->disk_count], err))
			result = -1;
	for (size_t i = 0; i < executor->plan->target_count; i++)
		managed->targets[i].made = false;
	managed->running = false;
	return result;
}

static int add_guest(struct guest_executor *executor, struct error *err)
{
	const struct plan *plan = executor->plan;
	const size_t index = executor->count++;

	executor->guests[index] = (struct managed_guest){
		.guest = NO_GUEST,
		.acceleration = acceleration_preferred(plan->guests[index].engine),
		.disks = xcalloc(plan_disk_count(plan), sizeof(struct disk)),
		.targets = xcalloc(plan->target_count, sizeof(struct guest_target)),
	};
	return boot(executor, index, err);
}

/* A guest's mount does not show on the host, so the host holds the device in its place. */
static int claim_device(struct guest_executor *executor, struct error *err)
{
	executor->device = plan_device(executor->plan);
	if (!executor->device)
		return 0;
	executor->device_lock_fd = device_claim(executor->device, executor->plan->wipe, err);
	if (executor->device_lock_fd < 0)
		return -1;
	executor->device_hold_fd = open(executor->device, O_RDONLY | O_EXCL | O_CLOEXEC);
	return executor->device_hold_fd < 0 ? fail_errno(err, "cannot hold %s", executor->device) :
					      0;
}

static int open_guests(void *self, const struct plan *plan, const struct janitor *janitor,
		       struct progress *progress, struct error *err)
{
	struct guest_executor *executor = self;

	*executor = (struct guest_executor){
		.plan = plan,
		.janitor = janitor,
		.progress = progress,
		.guests = xcalloc(plan->guest_count, sizeof(*executor->guests)),
		.device_lock_fd = -1,
		.device_hold_fd = -1,
	};
	executor->uml_cpu = topology_choose_guest_cpu();
	if (claim_device(executor, err))
		return -1;
	for (size_t i = 0; i < plan->guest_count; i++) {
		AUTO_FREE char *doing = xprintf("booting %s", progress->guest_names.items[i]);
		const struct guest *guest = &executor->guests[i].guest;

		progress_say(progress, doing);
		if (add_guest(executor, err))
			return fail_within(err, "%s", doing);
		if (guest->why_emulated)
			progress_warn(progress,
				      "no KVM (%s), so the CPU is emulated: expect a compile to "
				      "take some 20 times as long, and no disk measurement",
				      guest->why_emulated);
	}
	return 0;
}

static int check_refusals(const void *self, struct error *err)
{
	const struct guest_executor *executor = self;

	for (size_t i = 0; i < executor->count; i++)
		if (*executor->guests[i].refusal)
			return fail(err, "in %s: %s", executor->progress->guest_names.items[i],
				    executor->guests[i].refusal);
	return 0;
}

static struct disk *disk_of(const struct guest_executor *executor,
			    const struct managed_guest *managed, int64_t target)
{
	const size_t index = plan_disk_of(executor->plan, (size_t)target);

	return index == SIZE_MAX ? NULL : &managed->disks[index];
}

static int act_on_disk(const struct guest_executor *executor, const struct managed_guest *managed,
		       const json_t *message, struct error *err)
{
	const int64_t action = get_counter(message, "disk_action");
	const int64_t target = get_counter(message, "target");

	if ((uint64_t)action >= DISK_ACTIONS || (uint64_t)target >= executor->plan->target_count ||
	    !disk_of(executor, managed, target))
		return fail(err, "it asks for a disk that it does not have");
	return disk_act(disk_of(executor, managed, target), (enum disk_action)action, err);
}

/* Has the guest take the step, and returns its answer; NULL if it is lost. */
static json_t *ask(const struct guest_executor *executor, const struct step *step,
		   struct host_view *view, struct error *err)
{
	struct managed_guest *managed = &executor->guests[step->kernel];
	struct guest *guest = &managed->guest;
	json_auto_t *request = schema_write(&step_schema, step, NULL);

	if (guest_send(guest, request, err))
		return NULL;
	for (;;) {
		json_auto_t *message = guest_receive(guest, err);

		if (json_object_get(message, "detail")) {
			progress_detail(executor->progress, get_text(message, "detail"));
		} else if (json_object_get(message, "disk_action")) {
			if (act_on_disk(executor, managed, message, err) ||
			    guest_send(guest, message, err))
				return NULL;
		} else if (!json_object_get(message, "moment")) {
			return json_incref(message);
		} else if (host_view_follow(view, guest, message, err)) {
			return NULL;
		}
	}
}

static uint64_t console_position(const struct managed_guest *managed)
{
	return managed->running ? managed->guest.task.shared->log.written : 0;
}

/*
 * Ends the guest, and makes `sample` invalid for the cause in `err`. The console's last lines may
 * be all backtrace, so the trouble is kept from its first line too.
 */
static int lose_guest(const struct guest_executor *executor, struct managed_guest *managed,
		      uint64_t console_start, struct sample *sample, struct error *err)
{
	struct task *engine = &managed->guest.task;
	struct error ignored;

	if (signals_check(err))
		return -1;
	/* Whatever the guest made of it, a lost disk is the cause. */
	for (size_t i = 0; i < managed->disk_count; i++)
		disk_check_alive(&managed->disks[i], err);
	validity_reject(sample, err->text);
	if (managed->running) {
		AUTO_FREE char *console = NULL;

		task_stop(engine, &ignored);
		console = logtail_since(&engine->shared->log, console_start);
		if (!sample->kernel_log)
			sample->kernel_log = kmsg_trouble_in(console);
		text_replace(&sample->log, engine->log ? xstrdup(engine->log) : NULL);
	}
	return shut_down(executor, managed, err);
}

static bool is_given_up(const struct guest_target *target)
{
	return target->failed_makes >= MOST_ATTEMPTS;
}

static bool has_usable_target(const struct guest_executor *executor,
			      const struct managed_guest *managed)
{
	for (size_t i = 0; i < executor->plan->target_count; i++)
		if (!executor->plan->targets[i].other && !is_given_up(&managed->targets[i]))
			return true;
	return false;
}

/* A failure is kept for the next sample on the target. This fails only if the run must stop. */
static int make_or_drop(struct guest_executor *executor, const struct step *step, struct error *err)
{
	struct managed_guest *managed = &executor->guests[step->kernel];
	struct guest_target *target = &managed->targets[step->target];
	const bool making = step->kind == STEP_MAKE;
	const bool on_device = executor->plan->targets[step->target].kind == TARGET_DEVICE;
	const uint64_t console_start = console_position(managed);
	struct host_view unused = { 0 };
	json_auto_t *answer = NULL;

	if (target->made == making || is_given_up(target))
		return 0;
	executor->device_written |= on_device;
	if (on_device)
		janitor_change_device(executor->janitor, executor->device);
	if (!managed->running)
		progress_detail(executor->progress, "booting the guest again");
	if (managed->running || boot(executor, step->kernel, err) == 0)
		answer = ask(executor, step, &unused, err);
	get_texts(answer, "trouble", &target->trouble);
	if (answer && !*get_text(answer, "error")) {
		target->made = making;
		target->failed_makes = 0;
		if (making && on_device)
			janitor_watch_device(executor->janitor, executor->device);
		return 0;
	}
	/* An error that the guest lives to report, such as that of mkfs, would only come again. */
	if (answer)
		error_set(err, "%s", get_text(answer, "error"));
	else
		error_prefix(err, "the guest");
	target->failed_makes += answer && making ? MOST_ATTEMPTS : 1;
	if (!has_usable_target(executor, managed) && answer)
		return guest_fail(&managed->guest, err);
	error_prefix(err, "while the filesystem was %s", making ? "made" : "removed");
	return lose_guest(executor, managed, console_start, &target->failure, err);
}

/* Makes the target if the guest was booted since. If it cannot be had, the sample is void. */
static int provide(struct guest_executor *executor, const struct step *step, size_t index,
		   struct sample *sample, struct error *err)
{
	const struct step make = { .kind = STEP_MAKE, .kernel = step->kernel, .target = index };
	struct guest_target *target = &executor->guests[step->kernel].targets[index];
	struct sample *failure = &target->failure;

	if (!failure->error && make_or_drop(executor, &make, err))
		return -1;
	if (failure->error) {
		sample->error = failure->error;
		sample->log = failure->log;
		sample->kernel_log = failure->kernel_log;
		sample->attempt = step->earlier_attempts + 1;
		sample->invalid = !is_given_up(target);
		*failure = (struct sample){ 0 };
	} else if (!target->made) {
		sample->error = xstrdup("its filesystem could not be made");
	}
	return 0;
}

static int take_sample(struct guest_executor *executor, const struct step *step,
		       struct sample *sample, struct error *err)
{
	struct managed_guest *managed = &executor->guests[step->kernel];
	const uint64_t console_start = console_position(managed);
	const struct sample_disks disks = { { disk_of(executor, managed, sample->target),
					      disk_of(executor, managed, sample->job_target) } };
	struct host_view view = host_view_new(disks, executor->uml_cpu);
	json_auto_t *answer = NULL;
	struct error cause;

	for (size_t i = 0; !validity_all_modelled(&view.disks) && i < managed->disk_count; i++)
		disk_settle(&managed->disks[i]);
	/* What was stopped before this sample does not bear on it. */
	validity_check_helpers(&view.disks, &cause);
	signals_take_resumed();
	managed->guest.task.shared->paused = false;
	answer = ask(executor, step, &view, err);
	if (!answer) {
		error_prefix(err, "the guest");
		return lose_guest(executor, managed, console_start, sample, err);
	}
	if (json_object_get(answer, "sample") &&
	    sample_from_json(json_object_get(answer, "sample"), sample, err))
		return -1;
	host_view_add(&view, sample);
	if (*get_text(answer, "error")) {
		error_set(err, "%s", get_text(answer, "error"));
		return lose_guest(executor, managed, console_start, sample, err);
	}
	for (size_t i = 0; i < managed->disk_count; i++)
		if (disk_check_alive(&managed->disks[i], err))
			return lose_guest(executor, managed, console_start, sample, err);
	if (host_view_check(&view, &managed->guest, sample, &cause))
		validity_reject(sample, cause.text);
	return 0;
}

static int take_step(void *self, const struct step *step, struct sample *sample, struct error *err)
{
	struct guest_executor *executor = self;
	const struct plan_cell *cell = &executor->plan->cells[step->cell];
	struct strv *trouble = &executor->guests[step->kernel].targets[step->target].trouble;
	int result;

	if (step->kind != STEP_SAMPLE)
		return make_or_drop(executor, step, err);
	if (provide(executor, step, cell->target, sample, err) ||
	    (!sample->error && provide(executor, step, cell->job_target, sample, err)))
		return -1;
	result = sample->error ? 0 : take_sample(executor, step, sample, err);
	if (trouble->count) {
		if (sample->kernel_log)
			strv_add(trouble, sample->kernel_log);
		text_replace(&sample->kernel_log, strv_join(trouble, "\n"));
		strv_free(trouble);
	}
	return result;
}

/* Fails with a failure that no later sample has taken over, as in the last unmount. */
static int check_reported(const void *self, struct error *err)
{
	const struct guest_executor *executor = self;

	for (size_t i = 0; i < executor->count * executor->plan->target_count; i++) {
		const size_t target = i % executor->plan->target_count;
		const struct sample *failure =
			&executor->guests[i / executor->plan->target_count].targets[target].failure;

		if (failure->error)
			return fail(err, "%s: %s\n%s",
				    executor->progress->target_names.items[target], failure->error,
				    failure->log ? failure->log : "");
	}
	return 0;
}

static int close_guests(void *self, struct error *err)
{
	struct guest_executor *executor = self;
	int result = 0;

	if (executor->device_written)
		janitor_change_device(executor->janitor, executor->device);
	for (size_t i = 0; i < executor->count; i++) {
		struct managed_guest *managed = &executor->guests[i];

		if (shut_down(executor, managed, err))
			result = -1;
		for (size_t k = 0; k < executor->plan->target_count; k++) {
			sample_free(&managed->targets[k].failure);
			strv_free(&managed->targets[k].trouble);
		}
		free(managed->targets);
		free(managed->disks);
	}
	image_free_kept();
	close_at(&executor->device_hold_fd);
	if (result == 0 && executor->device_written)
		result = device_release(executor->device, err);
	janitor_watch_device(executor->janitor, NULL);
	close_at(&executor->device_lock_fd);
	free(executor->guests);
	return result;
}

static struct kernel describe(const void *self, size_t kernel)
{
	return ((const struct guest_executor *)self)->guests[kernel].description;
}

const struct executor guest_executor = {
	.size = sizeof(struct guest_executor),
	.open = open_guests,
	.check = check_refusals,
	.describe = describe,
	.step = take_step,
	.finish = check_reported,
	.close = close_guests,
};
