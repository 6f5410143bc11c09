#include "harness/sample/validity.h"

#include <stdlib.h>

#include "lib/util/clock.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define TOLERATED_PERCENT 10
/* A message between guest and host may take this long on a busy machine. */
#define CLOCK_SLACK_NS (250 * NS_PER_MS)

bool validity_all_modelled(const struct sample_disks *disks)
{
	for (size_t i = 0; i < COUNT_OF(disks->items); i++)
		if (!disks->items[i] || !disk_is_model(disks->items[i]))
			return false;
	return true;
}

void validity_note_moment(const struct sample_disks *disks, enum moment moment,
			  struct sample *sample)
{
	/* With --fairness, a second span follows the job's. */
	const bool job_ended = moment == MOMENT_JOB_ENDED && sample->disk_late_ns == UNKNOWN;

	for (size_t i = 0; i < COUNT_OF(disks->items); i++) {
		struct disk *disk = disks->items[i];
		struct disk_control *control = disk ? disk->control : NULL;
		const bool can_be_late =
			control && disk_is_model(disk) && !disk->request.virtual_time;

		if (can_be_late && moment == MOMENT_JOB_STARTS) {
			disk->late_before_ns = control->late_ns;
			control->worst_late_ns = 0;
		}
		if (can_be_late && job_ended) {
			sample->disk_late_ns = max_i64(sample->disk_late_ns,
						       control->late_ns - disk->late_before_ns);
			sample->disk_worst_late_ns =
				max_i64(sample->disk_worst_late_ns, control->worst_late_ns);
		}
		if (control)
			control->timed = moment != MOMENT_JOB_ENDED;
	}
}

void validity_reject(struct sample *sample, const char *cause)
{
	text_replace(&sample->error, sample->error && !text_is(sample->error, cause) ?
					     xprintf("%s; also, %s", cause, sample->error) :
					     xstrdup(cause));
	sample->invalid = true;
}

int validity_check_helpers(const struct sample_disks *disks, struct error *err)
{
	int result = 0;

	for (size_t i = 0; i < COUNT_OF(disks->items); i++)
		if (disks->items[i] && disks->items[i]->control &&
		    atomic_exchange(&disks->items[i]->server.shared->paused, false))
			result = fail(err, "the disk's server was suspended");
	return result;
}

static bool is_much_of(int64_t part_ns, int64_t whole_ns)
{
	return part_ns > whole_ns / 100 * TOLERATED_PERCENT;
}

int validity_check_lateness(const struct sample *sample, struct error *err)
{
	/* A model that is too fast for the host is always late, so only one long delay counts. */
	const int64_t late_ns =
		sample_is_host_limited(sample) ? sample->disk_worst_late_ns : sample->disk_late_ns;

	if (sample->error || !is_much_of(late_ns, sample_span_ns(sample)))
		return 0;
	return fail(err, "the host kept the disk %s behind its model, over %d%% of the job's %s",
		    duration_about(late_ns).text, TOLERATED_PERCENT,
		    duration_about(sample_span_ns(sample)).text);
}

int validity_check_guest(int64_t stall_ns, int64_t guest_span_ns, int64_t host_span_ns,
			 struct error *err)
{
	if (is_much_of(stall_ns, guest_span_ns))
		return fail(err, "the guest stalled: its timers were %s late in a job of %s",
			    duration_about(stall_ns).text, duration_about(guest_span_ns).text);
	if (is_much_of(llabs(guest_span_ns - host_span_ns) - CLOCK_SLACK_NS, host_span_ns))
		return fail(err, "the guest's clock counted %s while the host's counted %s",
			    duration_about(guest_span_ns).text, duration_about(host_span_ns).text);
	return 0;
}
