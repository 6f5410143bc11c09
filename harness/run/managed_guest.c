#include "harness/run/managed_guest.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/engine/kconfig.h"
#include "harness/guest/virtual_time.h"
#include "harness/plan/handover.h"
#include "harness/proc/signals.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

#define BEATS_PER_SILENCE 6
/* The virtual clock stands still while a disk's server or the host's other work has the CPU. */
#define VIRTUAL_SLOWDOWN 5
#define SHORTEST_OVERTIME_NS (5 * NS_PER_S)

static int open_disks(struct managed_guest *managed, struct guest_machine *machine,
		      struct error *err)
{
	const struct plan *plan = managed->plan;

	machine->disks = managed->disks = xcalloc(plan_disk_count(plan), sizeof(struct disk));
	for (size_t i = 0; i < plan->target_count; i++) {
		struct disk_request request = target_disk_request(
			&plan->targets[i], machine->kernel->engine->disk_user, managed->janitor);

		request.virtual_time = machine->virtual_speed > 0;
		request.cpu = machine->host_cpu;
		if (plan_disk_of(plan, i) == managed->disk_count &&
		    disk_open(&managed->disks[managed->disk_count++], &request, err))
			return -1;
	}
	machine->disk_count = managed->disk_count;
	return 0;
}

static json_t *plan_message(const struct managed_guest *managed)
{
	const struct guest *guest = &managed->guest;
	const double slowdown = guest_is_virtual(guest) ?
					VIRTUAL_SLOWDOWN * fmax(guest->machine.virtual_speed,
								1.0 / VIRTUAL_SLOWDOWN) :
					1;
	AUTO_STRV struct strv solid = { 0 };
	json_t *message;

	for (size_t i = 0; i < managed->disk_count; i++)
		if (disk_is_solid(&managed->disks[i]))
			strv_add(&solid, managed->devices.items[i]);

	message = handover_write(managed->plan, managed->kernel, &managed->devices);
	put_texts(message, "environment", &(struct strv){ environ, g_strv_length(environ) });
	put_texts(message, "solid_disks", &solid);
	put_flag(message, "steal_hidden", guest->machine.acceleration != ACCELERATION_KVM);
	put_flag(message, "find_sched_clock", guest->clock);
	put_counter(message, "silence_ns", guest->silence_ns);
	put_counter(message, "beat_ns",
		    (int64_t)((double)guest->silence_ns / BEATS_PER_SILENCE / slowdown));
	return message;
}

static int hand_over(struct managed_guest *managed, struct error *err)
{
	struct guest *guest = &managed->guest;
	const struct guest_kernel *kernel = guest->machine.kernel;
	json_auto_t *message = plan_message(managed);
	json_auto_t *answer = guest_send(guest, message, err) ?
				      NULL :
				      guest_receive(guest, guest->silence_ns, err);
	const json_t *described = json_object_get(answer, "kernel");
	struct kernel *description = &managed->description;

	if (answer && !described)
		error_set(err, "%s", get_text(answer, "error"));
	if (!described) {
		kconfig_explain_boot(kernel, err);
		return guest_fail(guest, err);
	}
	if (guest_is_virtual(guest) &&
	    virtual_time_check(guest->clock, answer, managed->disk_count, err))
		return -1;
	if (guest->clock)
		guest->clock->sched_clock_address = (uint64_t)get_counter(answer, "sched_clock");
	if (description->release)
		return 0;
	managed->refusal = text_intern(get_text(answer, "refusal"));
	schema_read(&kernel_schema, described, description);
	guest_kernel_describe(kernel, description);
	description->acceleration = acceleration_names[guest->machine.acceleration];
	description->why_emulated = text_intern(guest->why_emulated);
	description->guest_memory_bytes = managed->plan->guest_memory_bytes;
	return 0;
}

int managed_boot(struct managed_guest *managed, struct error *err)
{
	const struct plan *plan = managed->plan;
	const struct guest_kernel *kernel = &plan->guests[managed->kernel];
	struct guest_machine machine = {
		.kernel = kernel,
		.acceleration = managed->acceleration,
		.memory_bytes = plan->guest_memory_bytes,
		.cpus = plan->settings.cpus,
		.host_cpu = kernel->engine->has_clock ? topology_guest_cpu(managed->lane) : -1,
		.virtual_speed = plan_is_virtual(plan) ? plan->settings.cpu_speed : 0,
	};

	if (open_disks(managed, &machine, err) ||
	    guest_boot(&managed->guest, &machine, managed->janitor, err))
		return -1;
	if (managed->description.release && managed->guest.why_emulated)
		return fail(err, "KVM no longer works: %s", managed->guest.why_emulated);
	managed->acceleration = managed->guest.machine.acceleration;
	kernel->engine->name_disks(&managed->guest.machine, &managed->devices);
	if (hand_over(managed, err))
		return -1;
	managed->running = true;
	return 0;
}

int managed_shut_down(struct managed_guest *managed, struct error *err)
{
	int result = managed->guest.boot_files ? guest_stop(&managed->guest, err) : 0;

	while (managed->disk_count)
		if (disk_close(&managed->disks[--managed->disk_count], FIRST_ERROR(result, err)))
			result = -1;
	memset(managed->made, 0, sizeof(managed->made));
	free(managed->disks);
	strv_free(&managed->devices);
	json_decref(managed->answer);
	managed->disks = NULL;
	managed->answer = NULL;
	managed->running = managed->asked = false;
	return result;
}

struct disk *managed_disk(const struct managed_guest *managed, size_t target)
{
	const size_t index = plan_disk_of(managed->plan, target);

	return index == SIZE_MAX ? NULL : &managed->disks[index];
}

/* Starts the view, before the guest is asked for a sample. */
static void host_view_open(struct host_view *view, const struct guest *guest,
			   struct sample_disks disks)
{
	*view = (struct host_view){ .disks = disks, .sample = sample_blank() };
	for (size_t i = 0; i < guest->machine.disk_count; i++)
		if (!guest_is_virtual(guest) && !validity_all_modelled(&disks))
			disk_sync_image(&guest->machine.disks[i]);
	/* What was stopped before this sample does not bear on it. */
	validity_check_helpers(&disks, IGNORED_ERROR);
	signals_take_resumed();
	guest->task.shared->paused = false;
}

static struct host_reading read_both_sides(const struct guest *guest, const json_t *message)
{
	struct host_reading now = {
		.host_ns = now_ns(),
		.guest_ns = get_counter(message, "at_ns"),
		.stall_ns = get_counter(message, "stall_ns"),
		.engine_cpu_ns = task_usage(&guest->task).cpu.total_ns,
		.pinned = activity_of_cpu(guest->machine.host_cpu),
	};

	now.busy_ns = guest_is_virtual(guest) ? guest->clock->busy_ns : now.engine_cpu_ns;
	for (size_t i = 0; guest_is_virtual(guest) && i < guest->machine.disk_count; i++)
		now.engine_cpu_ns += task_usage(&guest->machine.disks[i].server).cpu.total_ns;
	return now;
}

/* A pinned guest cannot see who else uses its CPU, nor move away from them. */
static void count_host_time(struct host_view *view, const struct guest *guest,
			    const struct host_reading *end)
{
	const struct host_reading *start = &view->start;
	const int64_t idle_ns = counter_change(start->pinned.idle_ns, end->pinned.idle_ns);
	const int64_t steal_ns = counter_change(start->pinned.steal_ns, end->pinned.steal_ns);
	const int64_t own_ns = counter_change(start->engine_cpu_ns, end->engine_cpu_ns);
	const int64_t span_ns = end->host_ns - start->host_ns;
	struct sample *sample = &view->sample;

	sample->guest_cpu_ns = counter_change(start->busy_ns, end->busy_ns);
	sample->cpu_exact = guest->clock->sched_clock_replaced;
	if (idle_ns == UNKNOWN || own_ns == UNKNOWN)
		return;
	/* In virtual time others take none of the guest's time, but slow its CPU a little. */
	if (guest_is_virtual(guest)) {
		sample->host_wall_ns = span_ns;
		sample->host_others_ns = max_i64(0, span_ns - idle_ns - own_ns);
		return;
	}
	sample->monitors[MONITOR_STEAL] = steal_ns;
	sample->monitors[MONITOR_OTHER_PROCESSES] =
		max_i64(0, span_ns - idle_ns - own_ns - steal_ns);
}

/* Takes the guest's message about a moment, and lets it go on. */
static int host_view_follow(struct host_view *view, struct guest *guest, const json_t *message,
			    struct error *err)
{
	const enum moment moment = (enum moment)get_counter(message, "moment");
	const struct host_reading now = read_both_sides(guest, message);
	const struct host_reading *start = &view->start;
	json_auto_t *go_on = must(json_object());

	if (moment == MOMENT_JOB_ENDED && start->host_ns) {
		if (!guest_is_virtual(guest))
			validity_check_guest(now.stall_ns - start->stall_ns,
					     now.guest_ns - start->guest_ns,
					     now.host_ns - start->host_ns, &view->fault);
		if (guest->clock && view->sample.guest_cpu_ns == UNKNOWN)
			count_host_time(view, guest, &now);
	}
	view->start = moment == MOMENT_JOB_STARTS ? now : (struct host_reading){ 0 };
	validity_note_moment(&view->disks, moment, &view->sample);
	return guest_send(guest, go_on, err);
}

int host_view_check(const struct host_view *view, const struct guest *guest,
		    const struct sample *sample, struct error *err)
{
	if (validity_check_helpers(&view->disks, err))
		return -1;
	if (!guest_is_virtual(guest) && signals_take_resumed())
		return fail(err, SUSPENDED_TEXT);
	if (guest->task.shared->paused)
		return fail(err, "the guest was suspended during the sample");
	if (*view->fault.text)
		return fail(err, "%s", view->fault.text);
	return validity_check_lateness(sample, err);
}

void host_view_add(const struct host_view *view, struct sample *sample)
{
	struct facts *const facts[] = { &sample->facts, &sample->job_facts };

	for (size_t i = 0; i < COUNT_OF(facts); i++)
		if (facts[i]->known && view->disks.items[i])
			disk_describe(view->disks.items[i], facts[i]);
	sample->disk_late_ns = view->sample.disk_late_ns;
	sample->disk_worst_late_ns = view->sample.disk_worst_late_ns;
	sample->guest_cpu_ns = view->sample.guest_cpu_ns;
	sample->cpu_exact = view->sample.cpu_exact;
	sample->host_wall_ns = view->sample.host_wall_ns;
	sample->host_others_ns = view->sample.host_others_ns;
	if (view->sample.monitors[MONITOR_OTHER_PROCESSES] == UNKNOWN ||
	    sample->monitors[MONITOR_OTHER_PROCESSES] == UNKNOWN)
		return;
	sample->monitors[MONITOR_STEAL] = view->sample.monitors[MONITOR_STEAL];
	sample->monitors[MONITOR_OTHER_PROCESSES] += view->sample.monitors[MONITOR_OTHER_PROCESSES];
}

static int send_step(struct managed_guest *managed, struct error *err)
{
	const struct step *step = &managed->step;
	const struct plan_cell *cell = &managed->plan->cells[step->cell];
	json_auto_t *request = schema_write(&step_schema, step, NULL);

	if (!managed->running && managed->description.release)
		progress_detail(managed->progress, step, "booting the guest again");
	if (!managed->running && managed_boot(managed, err))
		return -1;
	managed->console_start = managed->guest.task.shared->log.written;
	managed->untimed_since_ns = now_ns();
	if (step->kind == STEP_SAMPLE)
		host_view_open(
			&managed->view, &managed->guest,
			(struct sample_disks){ { managed_disk(managed, cell->target),
						 managed_disk(managed, cell->job_target) } });
	return guest_send(&managed->guest, request, err);
}

void managed_ask(struct managed_guest *managed, const struct step *step)
{
	managed->step = *step;
	managed->view = (struct host_view){ 0 };
	managed->finished = send_step(managed, &managed->loss) != 0;
	managed->asked = true;
}

static int act_on_disk(struct managed_guest *managed, const json_t *message, struct error *err)
{
	const int64_t action = get_counter(message, "disk_action");
	const size_t target = (size_t)get_counter(message, "target");

	if ((uint64_t)action >= DISK_ACTIONS || target >= managed->plan->target_count ||
	    !managed_disk(managed, target))
		return fail(err, "it asks for a disk that it does not have");
	if (disk_act(managed_disk(managed, target), (enum disk_action)action, err))
		return -1;
	return guest_send(&managed->guest, message, err);
}

static void end_untimed_work(struct managed_guest *managed)
{
	if (managed->untimed_since_ns)
		managed->longest_untimed_ns =
			max_i64(managed->longest_untimed_ns, now_ns() - managed->untimed_since_ns);
	managed->untimed_since_ns = 0;
}

static int take_message(struct managed_guest *managed, json_t *message, struct error *err)
{
	if (json_object_get(message, "booted"))
		return fail(err, "it rebooted");
	if (json_object_get(message, "detail")) {
		progress_detail(managed->progress, &managed->step, get_text(message, "detail"));
		return 0;
	}
	if (json_object_get(message, "disk_action"))
		return act_on_disk(managed, message, err);
	end_untimed_work(managed);
	if (!json_object_get(message, "moment")) {
		managed->answer = json_incref(message);
		managed->finished = true;
		return 0;
	}
	if (get_counter(message, "moment") == MOMENT_JOB_ENDED)
		managed->untimed_since_ns = now_ns();
	return host_view_follow(&managed->view, &managed->guest, message, err);
}

/* The sample that is under way at the run's end is finished, if its steps are as usual. */
static int check_overtime(const struct managed_guest *managed, struct error *err)
{
	if (managed->untimed_since_ns && now_ns() >= task_end_of_run_ns() &&
	    now_ns() - managed->untimed_since_ns >=
		    max_i64(SHORTEST_OVERTIME_NS, 2 * managed->longest_untimed_ns))
		return fail(err, "its untimed work ran past --max-time");
	return 0;
}

/* Takes all the messages that have come. */
static int follow(struct managed_guest *managed, struct error *err)
{
	while (!managed->finished) {
		json_auto_t *message = NULL;

		if (guest_poll(&managed->guest, &message, err))
			return -1;
		if (!message)
			return check_overtime(managed, err);
		if (take_message(managed, message, err))
			return -1;
	}
	return 0;
}

struct managed_guest *managed_await(struct managed_guest *all, size_t count,
				    struct managed_guest *wanted)
{
	AUTO_FREE struct guest **working = xcalloc(count, sizeof(struct guest *));
	bool interrupted = false;
	struct error cause;

	for (;;) {
		size_t working_count = 0;

		for (struct managed_guest *one = all; one < all + count; one++) {
			if (!one->asked)
				continue;
			if (!one->finished && (interrupted || follow(one, &cause))) {
				one->finished = true;
				one->loss = cause;
			}
			if (one->finished && (!wanted || one == wanted))
				return one;
			if (!one->finished)
				working[working_count++] = &one->guest;
		}
		interrupted = guest_await_any(working, working_count, &cause) != 0;
	}
}

json_t *managed_take_answer(struct managed_guest *managed, struct error *err)
{
	json_t *answer = managed->answer;

	if (!answer)
		error_set(err, "the guest: %s", managed->loss.text);
	managed->answer = NULL;
	managed->asked = false;
	return answer;
}
