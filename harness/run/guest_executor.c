#include "harness/run/guest_executor.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "harness/guard/device.h"
#include "harness/proc/signals.h"
#include "harness/sample/failed_image.h"
#include "harness/sys/kmsg.h"
#include "lib/util/text.h"

/* What happened while a target was made or removed, for its next sample in any lane. */
struct pending {
	struct strv trouble; /* that the kernel logged */
	struct sample failure; /* no error if there was none */
};

static struct managed_guest *guest_of(const struct guest_executor *executor,
				      const struct step *step)
{
	return &executor->guests[step->lane * executor->plan->guest_count + step->kernel];
}

static struct pending *pending_of(const struct guest_executor *executor, const struct step *step)
{
	return &executor->pending[step->kernel * executor->plan->target_count + step->target];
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

/* The guests of the other lanes are booted for their first step, while this one works. */
static int boot_first_lane(struct guest_executor *executor, struct error *err)
{
	for (size_t i = 0; i < executor->plan->guest_count; i++) {
		const char *doing =
			intern_printf("booting %s", executor->progress->guest_names.items[i]);
		const struct guest *guest = &executor->guests[i].guest;

		progress_say(executor->progress, doing);
		if (managed_boot(&executor->guests[i], err))
			return fail_within(err, "%s", doing);
		if (guest->why_emulated)
			progress_warn(executor->progress,
				      "no KVM (%s), so the CPU is emulated: expect a compile to "
				      "take some 20 times as long, and no disk measurement",
				      guest->why_emulated);
	}
	return 0;
}

int guest_executor_open(struct guest_executor *executor, const struct plan *plan,
			const struct janitor *janitor, struct progress *progress, struct error *err)
{
	const size_t count = plan->settings.parallel * plan->guest_count;

	*executor = (struct guest_executor){
		.plan = plan,
		.janitor = janitor,
		.progress = progress,
		.guests = xcalloc(count, sizeof(*executor->guests)),
		.count = count,
		.pending = xcalloc(plan->guest_count * plan->target_count, sizeof(struct pending)),
		.device_lock_fd = -1,
		.device_hold_fd = -1,
	};
	for (size_t i = 0; i < count; i++)
		executor->guests[i] = (struct managed_guest){
			.plan = plan,
			.janitor = janitor,
			.progress = progress,
			.kernel = i % plan->guest_count,
			.lane = i / plan->guest_count,
			.acceleration = plan->guests[i % plan->guest_count].engine->acceleration,
		};
	return claim_device(executor, err) ? -1 : boot_first_lane(executor, err);
}

int guest_executor_check(const struct guest_executor *executor, struct error *err)
{
	for (size_t i = 0; i < executor->plan->guest_count; i++)
		if (*executor->guests[i].refusal)
			return fail(err, "in %s: %s", executor->progress->guest_names.items[i],
				    executor->guests[i].refusal);
	return 0;
}

/*
 * The image of the filesystem whose failure the sample's kernel log reports, and its type; or -1.
 * A message that names no device is taken to be about the step's target.
 */
static int open_failed_image(const struct guest_executor *executor, const struct step *step,
			     const struct sample *sample, const char **type)
{
	const struct managed_guest *managed = guest_of(executor, step);
	AUTO_FREE char *failure = kmsg_filesystem_failure(sample->kernel_log, "");
	size_t target = step->target;

	/* A guest erases the signatures of a filesystem that it removes. */
	if (!failure || !managed->running || step->kind == STEP_DROP)
		return -1;
	for (size_t i = 0; i < executor->plan->target_count; i++) {
		const size_t disk = plan_disk_of(executor->plan, i);
		AUTO_FREE char *named = NULL;

		if (disk != SIZE_MAX && managed->made[i])
			named = kmsg_filesystem_failure(failure, managed->devices.items[disk] +
									 strlen("/dev/"));
		if (named)
			target = i;
	}
	*type = executor->plan->targets[target].type;
	return failed_image_open(managed_disk(managed, target));
}

/*
 * Ends the step's guest, and makes `sample` fail for the cause in `err`. The console's last
 * lines may be all backtrace, so the trouble is kept from its first line too.
 */
static int lose_guest(const struct guest_executor *executor, const struct step *step,
		      struct sample *sample, struct error *err)
{
	struct managed_guest *managed = guest_of(executor, step);
	struct task *engine = &managed->guest.task;
	AUTO_FREE char *console = NULL;
	AUTO_CLOSE int image = -1;
	const char *type = NULL;

	if (signals_check(err))
		return -1;
	/* Whatever the guest made of it, a lost disk is the cause. */
	for (size_t i = 0; i < managed->disk_count; i++)
		disk_check_alive(&managed->disks[i], err);
	validity_reject(sample, err->text);
	if (managed->running) {
		task_stop(engine, IGNORED_ERROR);
		console = logtail_since(&engine->shared->log, managed->console_start);
		if (!sample->kernel_log)
			sample->kernel_log = kmsg_trouble_in(console);
		text_replace(&sample->log, engine->log ? xstrdup(engine->log) : NULL);
		text_replace(&console, logtail_since(&engine->shared->log, 0));
	}
	image = open_failed_image(executor, step, sample, &type);
	if (managed_shut_down(managed, err))
		return -1;
	if (image >= 0)
		failed_image_examine(image, type, console, sample);
	return 0;
}

static bool is_given_up(const struct managed_guest *managed, size_t target)
{
	return managed->failed_makes[target] >= MOST_ATTEMPTS;
}

static bool has_usable_target(const struct managed_guest *managed)
{
	for (size_t i = 0; i < managed->plan->target_count; i++)
		if (!target_is_second(&managed->plan->targets[i]) && !is_given_up(managed, i))
			return true;
	return false;
}

static bool is_on_device(const struct guest_executor *executor, const struct step *step)
{
	return executor->plan->targets[step->target].kind == TARGET_DEVICE;
}

/* Starts making or removing a target. Returns false if there is nothing to do. */
static bool begin_make_or_drop(struct guest_executor *executor, const struct step *step)
{
	struct managed_guest *managed = guest_of(executor, step);

	if (managed->made[step->target] == (step->kind == STEP_MAKE) ||
	    is_given_up(managed, step->target))
		return false;
	executor->device_written |= is_on_device(executor, step);
	if (is_on_device(executor, step))
		janitor_change_device(executor->janitor, executor->device);
	managed_ask(managed, step);
	return true;
}

/* A failure is kept for the next sample on the target. This fails only if the run must stop. */
static int end_make_or_drop(struct guest_executor *executor, const struct step *step,
			    struct error *err)
{
	struct managed_guest *managed = guest_of(executor, step);
	struct pending *pending = pending_of(executor, step);
	const bool making = step->kind == STEP_MAKE;
	json_auto_t *answer = managed_take_answer(managed, err);

	get_texts(answer, "trouble", &pending->trouble);
	if (answer && !*get_text(answer, "error")) {
		managed->made[step->target] = making;
		managed->failed_makes[step->target] = 0;
		if (making && is_on_device(executor, step))
			janitor_watch_device(executor->janitor, executor->device);
		return 0;
	}
	/* An error that the guest lives to report, such as that of mkfs, would only come again. */
	if (answer)
		error_set(err, "%s", get_text(answer, "error"));
	managed->failed_makes[step->target] += answer && making ? MOST_ATTEMPTS : 1;
	if (!has_usable_target(managed) && answer)
		return guest_fail(&managed->guest, err);
	error_prefix(err, "while the filesystem was %s", making ? "made" : "removed");
	pending->failure.number = (int64_t)step->number;
	return lose_guest(executor, step, &pending->failure, err);
}

/* Makes the target if this guest does not have it. If it cannot be had, the sample fails. */
static int provide(struct guest_executor *executor, const struct step *step, size_t index,
		   struct sample *sample, struct error *err)
{
	const struct step make = { .kind = STEP_MAKE,
				   .kernel = step->kernel,
				   .target = index,
				   .number = step->number,
				   .lane = step->lane };
	struct managed_guest *managed = guest_of(executor, step);
	struct sample *failure = &pending_of(executor, &make)->failure;

	if (!failure->error && begin_make_or_drop(executor, &make)) {
		managed_await(executor->guests, executor->count, managed);
		if (end_make_or_drop(executor, &make, err))
			return -1;
	}
	if (failure->error) {
		sample->error = failure->error;
		sample->log = failure->log;
		sample->kernel_log = failure->kernel_log;
		sample->check = text_intern(failure->check);
		sample->kept = text_intern(failure->kept);
		sample->attempt = step->earlier_attempts + 1;
		sample->invalid = !is_given_up(managed, index);
		*failure = (struct sample){ 0 };
	} else if (!managed->made[index]) {
		sample->error = xstrdup("its filesystem could not be made");
	}
	return 0;
}

int guest_executor_begin(struct guest_executor *executor, const struct step *step,
			 struct sample *sample, bool *working, struct error *err)
{
	const struct plan_cell *cell = &executor->plan->cells[step->cell];

	if (step->kind != STEP_SAMPLE) {
		*working = begin_make_or_drop(executor, step);
		return 0;
	}
	if (provide(executor, step, cell->target, sample, err) ||
	    (!sample->error && provide(executor, step, cell->job_target, sample, err)))
		return -1;
	*working = !sample->error;
	if (*working)
		managed_ask(guest_of(executor, step), step);
	return 0;
}

static int end_sample(struct guest_executor *executor, const struct step *step,
		      struct sample *sample, struct error *err)
{
	struct managed_guest *managed = guest_of(executor, step);
	json_auto_t *answer = managed_take_answer(managed, err);
	AUTO_CLOSE int image = -1;
	struct error cause;
	const char *type;

	if (!answer)
		return lose_guest(executor, step, sample, err);
	if (json_object_get(answer, "sample") &&
	    sample_from_json(json_object_get(answer, "sample"), sample, err))
		return -1;
	host_view_add(&managed->view, sample);
	if (*get_text(answer, "error")) {
		error_set(err, "%s", get_text(answer, "error"));
		return lose_guest(executor, step, sample, err);
	}
	for (size_t i = 0; i < managed->disk_count; i++)
		if (disk_check_alive(&managed->disks[i], err))
			return lose_guest(executor, step, sample, err);
	image = open_failed_image(executor, step, sample, &type);
	if (image >= 0) {
		error_set(err, FILESYSTEM_FAILED);
		return lose_guest(executor, step, sample, err);
	}
	if (host_view_check(&managed->view, &managed->guest, sample, &cause))
		validity_reject(sample, cause.text);
	return 0;
}

int guest_executor_end(struct guest_executor *executor, const struct step *step,
		       struct sample *sample, struct error *err)
{
	struct strv *trouble = &pending_of(executor, step)->trouble;
	const bool asked = guest_of(executor, step)->asked;
	int result;

	if (step->kind != STEP_SAMPLE)
		return asked ? end_make_or_drop(executor, step, err) : 0;
	result = asked ? end_sample(executor, step, sample, err) : 0;
	if (trouble->count) {
		if (sample->kernel_log)
			strv_add(trouble, sample->kernel_log);
		text_replace(&sample->kernel_log, strv_join(trouble, "\n"));
		strv_free(trouble);
	}
	return result;
}

int guest_executor_finish(const struct guest_executor *executor, struct error *err)
{
	const size_t targets = executor->plan->target_count;

	for (size_t i = 0; i < executor->plan->guest_count * targets; i++) {
		const struct pending *pending = &executor->pending[i];
		const char *name = executor->progress->target_names.items[i % targets];

		for (size_t k = 0; k < pending->trouble.count; k++)
			progress_warn(executor->progress,
				      "%s: after its last sample, the kernel logged: %s", name,
				      pending->trouble.items[k]);
		if (pending->failure.error)
			return fail(err, "%s: %s\n%s", name, pending->failure.error,
				    pending->failure.log ? pending->failure.log : "");
	}
	return 0;
}

int guest_executor_close(struct guest_executor *executor, struct error *err)
{
	int result = 0;

	if (executor->device_written)
		janitor_change_device(executor->janitor, executor->device);
	for (size_t i = 0; i < executor->count; i++)
		if (managed_shut_down(&executor->guests[i], FIRST_ERROR(result, err)))
			result = -1;
	for (size_t i = 0; i < executor->plan->guest_count * executor->plan->target_count; i++) {
		sample_free(&executor->pending[i].failure);
		strv_free(&executor->pending[i].trouble);
	}
	image_free_kept();
	close_at(&executor->device_hold_fd);
	if (result == 0 && executor->device_written)
		result = device_release(executor->device, err);
	janitor_watch_device(executor->janitor, NULL);
	close_at(&executor->device_lock_fd);
	free(executor->pending);
	free(executor->guests);
	return result;
}
