#include "harness/sample/kernel_trouble.h"

#include <limits.h>
#include <stdlib.h>

#include "harness/sys/kmsg.h"
#include "lib/util/text.h"

struct kernel_trouble kernel_trouble_open(const struct plan *plan)
{
	return (struct kernel_trouble){
		.fd = plan->in_guest || plan->settings.monitors ? kmsg_open() : -1,
		.all_ours = plan->in_guest,
		.count = plan->target_count,
		.names = xcalloc(plan->target_count, sizeof(struct strv)),
		.lines = xcalloc(plan->target_count, sizeof(struct strv)),
	};
}

void kernel_trouble_note_devices(struct kernel_trouble *trouble, const struct open_target *targets,
				 size_t target)
{
	const struct target *open = &targets[target].target;

	if (trouble->fd < 0 || trouble->all_ours || !open->top || !open->facts.known)
		return;
	blockdev_names(open->counted, &trouble->names[target]);
	/* A driver's message about no device in particular starts so, as in "nfs: server...". */
	strv_addf(&trouble->names[target],
		  "%.*s:", text_starts(open->facts.type, "nfs") ? 3 : NAME_MAX, open->facts.type);
}

static void take(struct kernel_trouble *trouble, struct strv *logged, size_t about, size_t target,
		 bool during)
{
	AUTO_FREE char *text = kmsg_take(logged, trouble->all_ours ? NULL : &trouble->names[about],
					 about == target);
	AUTO_FREE char *failure = kmsg_filesystem_failure(text, "");

	if (failure && during)
		trouble->failed = about;
	if (text)
		strv_addf(&trouble->lines[target], "%s%s", during ? "" : "(before the sample) ",
			  text);
}

void kernel_trouble_collect(struct kernel_trouble *trouble, const struct open_target *targets,
			    size_t target, struct sample *sample)
{
	AUTO_STRV struct strv logged = { 0 };

	trouble->failed = SIZE_MAX;
	kmsg_read(trouble->fd, &logged);
	for (size_t i = 0; logged.count && i < trouble->count; i++)
		kernel_trouble_note_devices(trouble, targets, i);
	if (logged.count)
		take(trouble, &logged, target, target, sample);
	if (logged.count && sample)
		take(trouble, &logged, (size_t)sample->job_target, target, true);
	for (size_t i = 0; i < trouble->count; i++) {
		if (logged.count)
			take(trouble, &logged, i, i, false);
		strv_free(&trouble->names[i]);
	}
	if (sample && (sample_is_taken(sample) || trouble->failed != SIZE_MAX) &&
	    trouble->lines[target].count) {
		sample->kernel_log = strv_join(&trouble->lines[target], "\n");
		strv_free(&trouble->lines[target]);
	}
}

void kernel_trouble_close(struct kernel_trouble *trouble)
{
	close_at(&trouble->fd);
	for (size_t i = 0; i < trouble->count; i++) {
		strv_free(&trouble->names[i]);
		strv_free(&trouble->lines[i]);
	}
	free(trouble->names);
	free(trouble->lines);
}
