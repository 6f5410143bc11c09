#include "harness/run/host_view.h"

#include "harness/proc/signals.h"
#include "lib/util/clock.h"

struct host_view host_view_new(struct sample_disks disks, int uml_cpu)
{
	return (struct host_view){ .disks = disks, .uml_cpu = uml_cpu, .sample = sample_blank() };
}

/* A pinned guest cannot see who else uses its CPU, nor move away from them. */
static void count_host_time(struct host_view *view, const struct host_reading *end)
{
	const struct host_reading *start = &view->start;
	const int64_t idle_ns = counter_change(start->pinned.idle_ns, end->pinned.idle_ns);
	struct sample *sample = &view->sample;

	sample->guest_cpu_ns = counter_change(start->guest_cpu_ns, end->guest_cpu_ns);
	if (idle_ns == UNKNOWN || sample->guest_cpu_ns == UNKNOWN)
		return;
	sample->monitors[MONITOR_STEAL] =
		counter_change(start->pinned.steal_ns, end->pinned.steal_ns);
	sample->monitors[MONITOR_OTHER_PROCESSES] =
		max_i64(0, end->host_ns - start->host_ns - idle_ns - sample->guest_cpu_ns -
				   sample->monitors[MONITOR_STEAL]);
}

int host_view_follow(struct host_view *view, struct guest *guest, const json_t *message,
		     struct error *err)
{
	const enum moment moment = (enum moment)get_counter(message, "moment");
	const bool pinned = guest->machine.kernel->engine == ENGINE_UML;
	const struct host_reading now = { now_ns(), get_counter(message, "at_ns"),
					  get_counter(message, "stall_ns"),
					  task_usage(&guest->task).cpu.total_ns,
					  activity_of_cpu(pinned ? view->uml_cpu : -1) };
	const struct host_reading *start = &view->start;
	json_auto_t *go_on = must(json_object());

	if (moment == MOMENT_JOB_ENDED && start->host_ns) {
		validity_check_guest(now.stall_ns - start->stall_ns, now.guest_ns - start->guest_ns,
				     now.host_ns - start->host_ns, &view->fault);
		if (pinned && view->sample.guest_cpu_ns == UNKNOWN)
			count_host_time(view, &now);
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
	if (signals_take_resumed())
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
	if (view->sample.monitors[MONITOR_OTHER_PROCESSES] == UNKNOWN ||
	    sample->monitors[MONITOR_OTHER_PROCESSES] == UNKNOWN)
		return;
	sample->monitors[MONITOR_STEAL] = view->sample.monitors[MONITOR_STEAL];
	sample->monitors[MONITOR_OTHER_PROCESSES] += view->sample.monitors[MONITOR_OTHER_PROCESSES];
}
