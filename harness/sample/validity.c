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

void validity_follow(const struct sample_disks *disks, enum moment moment, struct sample *sample)
{
	struct lateness lateness = { UNKNOWN, UNKNOWN };

	for (size_t i = 0; i < COUNT_OF(disks->items); i++) {
		struct disk *disk = disks->items[i];

		if (!disk)
			continue;
		if (moment == MOMENT_JOB_STARTS)
			disk_start_lateness(disk);
		if (moment == MOMENT_JOB_ENDED)
			disk_read_lateness(disk, &lateness);
		disk_set_timed(disk, moment != MOMENT_JOB_ENDED);
	}
	/* With --fairness, a second span follows the job's. */
	if (sample->disk_late_ns == UNKNOWN) {
		sample->disk_late_ns = lateness.total_ns;
		sample->disk_worst_late_ns = lateness.worst_ns;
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
		if (disks->items[i] && disk_check_unpaused(disks->items[i], err))
			result = -1;
	return result;
}

static bool is_much_of(int64_t part_ns, int64_t whole_ns)
{
	return part_ns > whole_ns / 100 * TOLERATED_PERCENT;
}

int validity_check_lateness(const struct sample *sample, struct error *err)
{
	/* A model that the host cannot keep up with is always late, so only one long delay counts.
	 */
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
