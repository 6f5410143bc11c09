#include "harness/run/fleet.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/plan/guests.h"
#include "harness/plan/handover.h"
#include "harness/run/signals.h"
#include "harness/sys/blockdev.h"
#include "harness/sys/kmsg.h"
#include "harness/sys/mounts.h"
#include "harness/target/device.h"
#include "harness/target/image.h"

static int open_image(const struct target_spec *spec, struct guest_disk *disk, json_t *facts,
		      struct error *err)
{
	AUTO_MOUNT_FACTS struct mount_facts holder = mount_facts_of(spec->path);
	bool sparse;

	disk->fd = image_create(spec->path, spec->size_bytes, &sparse, err);
	if (disk->fd < 0)
		return -1;
	disk->direct = !holder.in_memory && fcntl(disk->fd, F_SETFL, O_DIRECT) == 0;
	fcntl(disk->fd, F_SETFL, 0);
	put_flag(facts, "sparse", sparse);
	blockdev_describe(holder.device, facts);
	return 0;
}

static int open_device(const struct target_spec *spec, struct guest_disk *disk, json_t *facts,
		       struct error *err)
{
	struct stat st;

	disk->fd = open(spec->path, O_RDONLY | O_CLOEXEC);
	if (disk->fd < 0 || fstat(disk->fd, &st))
		return fail_errno(err, "cannot open %s", spec->path);
	disk->direct = true;
	blockdev_describe(st.st_rdev, facts);
	return 0;
}

static int open_disks(const struct plan *plan, struct member *member, enum engine engine,
		      struct error *err)
{
	for (size_t i = 0; i < plan->target_count; i++) {
		const struct target_spec *spec = &plan->targets[i];
		struct guest_disk *disk;
		json_t *facts;

		if (guests_disk_of(plan, i) != member->disk_count)
			continue;
		disk = ARRAY_PUSH(member->disks, member->disk_count);
		facts = append_object(member->disk_facts);
		if ((spec->kind == TARGET_DEVICE ? open_device : open_image)(spec, disk, facts,
									     err))
			return -1;
		if (!disk->direct || engine == ENGINE_UML)
			put_flag(facts, "host_cached", true);
	}
	return 0;
}

static int hand_over(const struct plan *plan, size_t index, struct member *member,
		     struct error *err)
{
	const struct guest_kernel *kernel = &plan->guests[index];
	json_auto_t *message = handover_write(plan, index, engine_disk_prefix(kernel->engine));
	json_auto_t *answer = NULL;
	AUTO_STRV struct strv environment = { 0 };
	json_t *described;

	for (char **entry = environ; *entry; entry++)
		strv_add(&environment, *entry);
	put_texts(message, "environment", &environment);
	put_flag(message, "steal_hidden", member->guest.machine.acceleration != ACCELERATION_KVM);
	answer = guest_ask(&member->guest, message, err);
	if (!answer)
		return -1;
	described = json_object_get(answer, "kernel");
	if (!described) {
		error_set(err, "%s", get_text(answer, "error"));
		return guest_fail(&member->guest, err);
	}
	put_text(described, "engine", engine_name(kernel->engine));
	put_text(described, "acceleration", acceleration_name(member->guest.machine.acceleration));
	put_text(described, "why_emulated", member->guest.why_emulated);
	put_text(described, "image", kernel->image);
	put_counter(described, "copy", kernel->copy);
	put_counter(described, "guest_memory_bytes", (int64_t)plan->guest_memory_bytes);
	member->description = json_incref(described);
	return 0;
}

static int add_member(struct fleet *fleet, const struct janitor *janitor, struct error *err)
{
	const struct plan *plan = fleet->plan;
	const size_t index = fleet->count++;
	struct member *member = &fleet->members[index];
	struct guest_machine machine = {
		.kernel = &plan->guests[index],
		.memory_bytes = plan->guest_memory_bytes,
		.cpus = plan->cpus,
	};

	member->guest = (struct guest){ .task = NO_TASK, .channel.fd = -1 };
	member->disk_facts = must(json_array());
	if (open_disks(plan, member, machine.kernel->engine, err))
		return -1;
	machine.acceleration = acceleration_preferred(machine.kernel->engine);
	machine.disks = member->disks;
	machine.disk_count = member->disk_count;
	if (guest_boot(&member->guest, &machine, janitor, err))
		return -1;
	return hand_over(plan, index, member, err);
}

/* A guest's mount does not show on the host, so the host holds the device in its place. */
static int claim_device(struct fleet *fleet, struct error *err)
{
	fleet->device = plan_device(fleet->plan);
	if (!fleet->device)
		return 0;
	fleet->device_lock_fd = device_claim(fleet->device, fleet->plan->wipe, err);
	if (fleet->device_lock_fd < 0)
		return -1;
	fleet->device_hold_fd = open(fleet->device, O_RDONLY | O_EXCL | O_CLOEXEC);
	return fleet->device_hold_fd < 0 ? fail_errno(err, "cannot hold %s", fleet->device) : 0;
}

int fleet_open(struct fleet *fleet, const struct plan *plan, const struct janitor *janitor,
	       struct progress *progress, struct error *err)
{
	*fleet = (struct fleet){
		.plan = plan,
		.janitor = janitor,
		.members = xcalloc(plan->guest_count, sizeof(*fleet->members)),
		.device_lock_fd = -1,
		.device_hold_fd = -1,
	};
	if (claim_device(fleet, err))
		return -1;
	for (size_t i = 0; i < plan->guest_count; i++) {
		AUTO_FREE char *doing = xprintf("booting %s", progress->guest_names.items[i]);
		const struct guest *guest = &fleet->members[i].guest;

		progress_say(progress, doing);
		if (add_member(fleet, janitor, err))
			return fail_within(err, "%s", doing);
		if (guest->why_emulated)
			progress_warn(progress,
				      "no KVM (%s), so the CPU is emulated: expect a compile to "
				      "take some 20 times as long, and no disk measurement",
				      guest->why_emulated);
	}
	return 0;
}

/* The guest has described its virtual disk; only the host knows what lies under that. */
static void add_host_facts(const struct fleet *fleet, const struct member *member, int64_t target,
			   json_t *facts)
{
	static const char *const keys[] = { "disks", "host_cached", "sparse" };
	const json_t *known =
		json_array_get(member->disk_facts, guests_disk_of(fleet->plan, (size_t)target));

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (facts && json_object_get(known, keys[i]))
			json_object_set(facts, keys[i], json_object_get(known, keys[i]));
}

/* The console's last lines may be all backtrace, so the trouble is kept from its first line. */
static int lose_guest(const struct logtail *console, uint64_t start, struct sample *sample,
		      struct error *err)
{
	AUTO_FREE char *text = logtail_since(console, start);

	if (signals_interrupted())
		return -1;
	error_prefix(err, "the guest");
	if (!sample)
		return -1;
	sample->error = xstrdup(err->text);
	sample->kernel_log = kmsg_trouble_in(text);
	return fail(err, "the guest is gone, so the run stops here");
}

int fleet_step(struct fleet *fleet, const struct step *step, struct sample *sample,
	       struct error *err)
{
	struct member *member = &fleet->members[step->kernel];
	const struct logtail *console = &member->guest.task.shared->log;
	const uint64_t console_start = console->written;
	json_auto_t *message = step_to_json(step);
	json_auto_t *answer = NULL;
	json_t *record;

	fleet->device_written |= fleet->plan->targets[step->target].kind == TARGET_DEVICE;
	signals_take_resumed();
	member->guest.task.shared->paused = false;
	answer = guest_ask(&member->guest, message, err);
	if (!answer)
		return lose_guest(console, console_start, sample, err);
	if (step->kind == STEP_MAKE && fleet->plan->targets[step->target].kind == TARGET_DEVICE &&
	    !*get_text(answer, "error"))
		janitor_watch_device(fleet->janitor, fleet->device);
	record = json_object_get(answer, "sample");
	if (sample && record) {
		if (sample_from_json(record, sample, err))
			return -1;
		add_host_facts(fleet, member, sample->target, sample->facts);
		add_host_facts(fleet, member, sample->job_target, sample->job_facts);
		if ((signals_take_resumed() || member->guest.task.shared->paused) && !sample->error)
			sample->error = xstrdup(SUSPENDED_TEXT);
	}
	if (!*get_text(answer, "error"))
		return 0;
	error_set(err, "%s", get_text(answer, "error"));
	return guest_fail(&member->guest, err);
}

int fleet_close(struct fleet *fleet, struct error *err)
{
	int result = 0;

	for (size_t i = 0; i < fleet->count; i++) {
		struct member *member = &fleet->members[i];

		if (guest_stop(&member->guest, err))
			result = -1;
		for (size_t k = 0; k < member->disk_count; k++)
			close_at(&member->disks[k].fd);
		free(member->disks);
		json_decref(member->disk_facts);
		json_decref(member->description);
	}
	close_at(&fleet->device_hold_fd);
	if (result == 0 && fleet->device_written)
		result = device_erase(fleet->device, err);
	janitor_watch_device(fleet->janitor, NULL);
	close_at(&fleet->device_lock_fd);
	free(fleet->members);
	return result;
}
