/* The kernel's errors and warnings, sorted by the target that they are about. */
#include "harness/sample/sample_run.h"

#include <limits.h>

#include "harness/sys/kmsg.h"
#include "lib/util/text.h"

void kernel_trouble_note_devices(const struct local_executor *executor, struct open_target *opened)
{
	const struct facts *facts = &opened->target.facts;

	if (executor->kmsg_fd < 0 || executor->plan->in_guest || !facts->known)
		return;
	blockdev_names(opened->target.counted, &opened->device_names);
	/* A driver's message about no device in particular starts so, as in "nfs: server...". */
	strv_addf(&opened->device_names, "%.*s:", text_starts(facts->type, "nfs") ? 3 : NAME_MAX,
		  facts->type);
}

/*
 * Moves the lines about one target to the trouble of `to`, and returns whether they report that
 * its filesystem failed during a sample. In a guest there is nobody else, so all lines are taken.
 */
static bool take(struct strv *logged, const struct open_target *about, struct open_target *to,
		 bool during)
{
	const struct strv *names = about->plan->in_guest ? NULL : &about->device_names;
	AUTO_FREE char *text = logged->count ? kmsg_take(logged, names, about == to) : NULL;
	AUTO_FREE char *failure = kmsg_filesystem_failure(text, "");

	if (text)
		strv_addf(&to->trouble, "%s%s", during ? "" : "(before the sample) ", text);
	return failure && during;
}

struct open_target *kernel_trouble_collect(const struct local_executor *executor,
					   struct open_target *opened, struct sample *sample)
{
	struct open_target *targets = executor->targets;
	struct open_target *failed = NULL;
	AUTO_STRV struct strv logged = { 0 };

	kmsg_read(executor->kmsg_fd, &logged);
	for (size_t i = 0; logged.count && i < executor->plan->target_count; i++)
		kernel_trouble_note_devices(executor, &targets[i]);
	if (take(&logged, opened, opened, sample))
		failed = opened;
	if (sample && take(&logged, &targets[sample->job_target], opened, true))
		failed = &targets[sample->job_target];
	for (size_t i = 0; i < executor->plan->target_count; i++) {
		take(&logged, &targets[i], &targets[i], false);
		strv_free(&targets[i].device_names);
	}
	if (sample && (sample_is_taken(sample) || failed) && opened->trouble.count) {
		sample->kernel_log = strv_join(&opened->trouble, "\n");
		strv_free(&opened->trouble);
	}
	return failed;
}
