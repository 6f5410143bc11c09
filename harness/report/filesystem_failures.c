/* The sentence and the sections on filesystems that failed, even if the sample was taken again. */
#include <inttypes.h>

#include "harness/record/writer.h"
#include "harness/report/caveats.h"
#include "harness/report/parts.h"
#include "harness/sys/kmsg.h"
#include "lib/util/intern.h"

#define MOST_DESCRIBED 3

static const struct run *run_of(const struct table *table, const struct sample *sample)
{
	for (size_t i = 1; i < table->run_count; i++)
		for (size_t k = 0; k < table->runs[i]->sample_count; k++)
			if (&table->runs[i]->samples[k] == sample)
				return table->runs[i];
	return table->runs[0];
}

/* Counts the cell's failures, and returns one that has files to look at if there is one. */
static const struct sample *find_failure(const struct cell *cell, size_t *count)
{
	const struct sample *found = NULL;
	const struct sample *sample;

	for (size_t i = 0; (sample = attempt_at(cell, i)); i++) {
		AUTO_FREE char *message = kmsg_filesystem_failure(sample->kernel_log, "");

		*count += message != NULL;
		if (message && (!found || (*sample->kept && !*found->kept)))
			found = sample;
	}
	return found;
}

/* The seed gives the same order and data, so the run need only get as far as the sample's round. */
static void add_command(const struct run *run, const struct sample *sample, struct section *section)
{
	AUTO_STRV struct strv all = repeating_words(&run->header.command);
	struct strv words = { 0 };
	int64_t rounds = sample->round;

	if (!all.count)
		return;
	/* A load with --once joins whichever round is the last. */
	for (size_t i = 0; i < run->header.plan.load_count; i++)
		if (run->header.plan.loads[i].once)
			rounds = run->header.plan.settings.rounds;
	for (size_t i = 0; i < all.count; i++)
		if (text_is(all.items[i], "--runs") || text_is(all.items[i], "-n"))
			i++;
		else
			strv_add(&words, all.items[i]);
	strv_add(&words, "--runs");
	strv_addf(&words, "%" PRId64, rounds);
	section_add(section, ITEM_PARAGRAPH, "This command repeats the run up to that round:");
	section_add(section, ITEM_COMMAND, NULL)->words = words;
}

static void describe(const struct report *report, const struct line *line,
		     const struct sample *sample, struct section *section)
{
	const struct run *run = run_of(line->table, sample);
	AUTO_FREE char *folders = writer_path_beside(
		run_file_shown(run, report->request->identities), FAILURES_SUFFIX);
	const char *term = attempt_name(line, sample);
	AUTO_FREE char *message = kmsg_filesystem_failure(sample->kernel_log, "");
	const char *check = *sample->check ? sample->check : "it was not checked.";
	struct entries entries = { 0 };

	entry_quote_log(entries_add(&entries, term,
				    *sample->kept ? intern_printf("%s See %s/%s.", check, folders,
								  sample->kept) :
						    check),
			message, 1);
	section->evident = true;
	section_add_list(section, ITEM_LIST, "Failure", &entries);
	add_command(run, sample, section);
}

void add_filesystem_failures(const struct report *report, struct document *document)
{
	AUTO_STRV struct strv cells = { 0 };
	struct chapter *chapter = NULL;
	size_t count = 0;

	for (size_t i = 0; i < report->line_count; i++) {
		const struct line *line = &report->lines[i];
		const struct sample *sample =
			!line->cell->in_thread ? find_failure(line->cell, &count) : NULL;

		if (!sample || cells.count > MOST_DESCRIBED)
			continue;
		if (cells.count == MOST_DESCRIBED) {
			strv_add(&cells, "others");
			continue;
		}
		strv_addf(&cells, "%s under %s", line->row->name, line->block->load->name);
		/* The short form quotes the kernel in its notes. */
		if (report->brief)
			continue;
		if (!chapter)
			chapter = document_add(document, NULL);
		describe(report, line, sample,
			 chapter_add(chapter, "failure", "A filesystem failed"));
	}
	if (count)
		strv_addf(&document->findings, "A filesystem failed in %zu sample%s: %s.", count,
			  count == 1 ? "" : "s", intern_prose(&cells));
}
