#include "harness/run/host_view.h"

#include "harness/proc/signals.h"
#include "lib/util/clock.h"

void host_view_open(struct host_view *view, const struct guest *guest, struct sample_disks disks)
{
	struct error ignored;

	*view = (struct host_view){ .disks = disks, .sample = sample_blank() };
	for (size_t i = 0; i < guest->machine.disk_count; i++)
		if (!guest_is_virtual(guest) && !validity_all_modelled(&disks))
			disk_settle(&guest->machine.disks[i]);
	/* What was stopped before this sample does not bear on it. */
	validity_check_helpers(&disks, &ignored);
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

int host_view_follow(struct host_view *view, struct guest *guest, const json_t *message,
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
	validity_follow(&view->disks, moment, &view->sample);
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
