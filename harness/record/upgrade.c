#include "harness/record/upgrade.h"

#include <string.h>

#include "lib/util/text.h"

/* Before --disk, the engine decided what lay under an image. With two engines it is unknown. */
static const char *implied_disk(const struct header *header)
{
	size_t cached = 0;

	for (size_t i = 0; i < header->kernel_count; i++)
		cached += text_is(header->kernels[i].engine, "uml");
	return !cached ? "host" : cached == header->kernel_count ? "cached" : "";
}

void upgrade_header(struct header *header)
{
	struct plan_record *plan = &header->plan;

	if (!plan->settings.clock)
		plan->settings.clock = CLOCK_REAL;
	plan->names_processes = strverscmp(header->version, "0.3.0") < 0;
	plan->load_files_in_view = strverscmp(header->version, "0.4.0") < 0;
	for (size_t i = 0; i < plan->target_count; i++)
		if (plan->targets[i].kind == TARGET_IMAGE && !*plan->targets[i].disk)
			plan->targets[i].disk = implied_disk(header);
}

/*
 * Up to 0.4.0, only the error's text told of a timeout. The limit bounds Time unless that is of a
 * job's phases alone, as it was for every job with views but the kernel's.
 */
void upgrade_sample(const struct plan_record *plan, struct sample *sample)
{
	if (sample->timed_out || !sample->error ||
	    !text_starts(sample->error, "the job ran past --timeout"))
		return;
	sample->timed_out = true;
	if (!plan->job.view_count || text_is(plan->job.name, "kernel"))
		sample->limit_ns = plan->settings.timeout_ns;
}
