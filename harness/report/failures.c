/* What a report says of failed filesystems, and of all other samples that failed. */
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "harness/record/output.h"
#include "harness/report/parts.h"
#include "harness/sys/kmsg.h"
#include "lib/fs/walk.h"
#include "lib/util/text.h"

#define MOST_DESCRIBED 3
#define MOST_FAILURES 10
#define MOST_WARNINGS 6
#define MOST_CONSOLE_LINES 40

/* A cell's samples, and then the attempts that they replaced; NULL after the last. */
static const struct sample *attempt_at(const struct cell *cell, size_t index)
{
	if (index < cell->sample_count)
		return cell->samples[index];
	index -= cell->sample_count;
	return index < cell->replaced_count ? cell->replaced[index] : NULL;
}

/* "jfs under xtar_load, round 1, taken again". */
static const char *attempt_name(const struct cell *cell, const struct sample *sample)
{
	return intern_printf("%s under %s, round %" PRId64 "%s", cell->row->name,
			     cell->block->load->name, sample->round,
			     sample->retaken ? ", taken again" : "");
}

/* /dev/kmsg spells out the line ends within a message. */
static void entry_quote_log(struct entry *entry, const char *log, size_t most)
{
	g_autoptr(GString) text = g_string_new(log);
	AUTO_STRV struct strv lines = { 0 };

	g_string_replace(text, "\\x0a", "\n", 0);
	strv_split(&lines, text->str, "\n");
	for (size_t i = 0; i < lines.count && i < most; i++) {
		const char *line = g_strchomp(lines.items[i]);

		strv_add_once(&entry->quoted, line + (text_starts(line, "  | ") ? 4 : 0));
	}
}

void quote_kernel_warnings(struct cells cells, struct entry *entry)
{
	const struct sample *sample;

	for_each(cell, cells)
		for (size_t i = 0; (sample = attempt_at(cell, i)); i++)
			if (sample->kernel_log && entry->quoted.count < MOST_WARNINGS)
				entry_quote_log(entry, sample->kernel_log, 1);
}

/* The random names of contest's own directories say nothing, and make equal errors differ. */
static const char *error_shown(const char *error)
{
	GString *shown = g_string_new("");

	for (const char *own; (own = strstr(error, SCRATCH_PREFIX));) {
		own += strlen(SCRATCH_PREFIX);
		g_string_append_printf(shown, "%.*s*", (int)(own - error), error);
		error = own + strspn(own, "0123456789abcdef-");
	}
	return text_intern_taken(g_string_free(g_string_append(shown, error), false));
}

/* Lists a failed sample, unless an earlier one failed in the same way. Returns whether it did. */
static bool add_failure(const struct cell *cell, const struct sample *sample,
			struct entries *failures)
{
	const char *error = error_shown(text_before(sample->error, "\n"));
	const char *console = sample->kernel_log ? sample->kernel_log : sample->log;
	struct entry *entry;

	for (size_t i = 0; i < failures->count; i++)
		if (failures->items[i].text == error || i + 1 == MOST_FAILURES)
			return false;
	entry = entries_add(failures, attempt_name(cell, sample), error);
	if (strchr(sample->error, '\n'))
		entry_quote_log(entry, strchr(sample->error, '\n') + 1, MOST_CONSOLE_LINES);
	/* The first line of a kernel's warning is among the caveats. */
	if (console && sample->attempt != UNKNOWN &&
	    (console == sample->log || strchr(console, '\n')))
		entry_quote_log(entry, console, MOST_CONSOLE_LINES);
	return true;
}

/* A filesystem's failure leads the report. Any other, such as a panic, is news though retaken. */
static bool is_told_already(const struct sample *sample)
{
	AUTO_FREE char *message = kmsg_filesystem_failure(sample->kernel_log, "");

	return sample->retaken && message;
}

void add_failed_samples(struct cells cells, bool brief, struct section *section)
{
	struct entries failures = { 0 };
	const struct sample *sample;
	size_t unlisted = 0;

	for_each(cell, cells)
		for (size_t i = 0; (sample = attempt_at(cell, i)); i++)
			if (sample->error && !sample->disturbed &&
			    !(brief && is_told_already(sample)))
				unlisted += !add_failure(cell, sample, &failures);
	if (unlisted)
		entries_add(
			&failures, NULL,
			intern_printf("%zu more%s.", unlisted,
				      failures.count < MOST_FAILURES ? " in the same way" : ""));
	section_add_list(section, ITEM_LIST, "Failed", &failures);
}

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

static void describe(const struct report *report, const struct cell *cell,
		     const struct sample *sample, struct section *section)
{
	const struct run *run = run_of(cell->table, sample);
	AUTO_FREE char *folders = output_path_beside(
		run_file_shown(run, report->request->identities), FAILURES_SUFFIX);
	const char *term = attempt_name(cell, sample);
	AUTO_FREE char *message = kmsg_filesystem_failure(sample->kernel_log, "");
	const char *check = *sample->check ? sample->check : "it was not checked.";
	struct entries entries = { 0 };

	entry_quote_log(entries_add(&entries, term,
				    *sample->kept ? intern_printf("%s See %s/%s.", check, folders,
								  sample->kept) :
						    check),
			message, 1);
	section_add_list(section, ITEM_LIST, "Failure", &entries);
	add_command_to_round(run, sample, section);
}

void add_filesystem_failures(const struct report *report, struct document *document)
{
	AUTO_STRV struct strv cells = { 0 };
	struct chapter *chapter = NULL;
	size_t count = 0;

	for_each(cell, report->cells) {
		const struct sample *sample = !cell->in_thread ? find_failure(cell, &count) : NULL;

		if (!sample || cells.count > MOST_DESCRIBED)
			continue;
		if (cells.count == MOST_DESCRIBED) {
			strv_add(&cells, "others");
			continue;
		}
		strv_addf(&cells, "%s under %s", cell->row->name, cell->block->load->name);
		/* The short form quotes the kernel in its notes. */
		if (report->brief)
			continue;
		if (!chapter)
			chapter = document_add(document, NULL);
		describe(report, cell, sample,
			 chapter_add_evident(chapter, "failure", "A filesystem failed"));
	}
	if (count)
		strv_addf(&document->findings, "A filesystem failed in %zu sample%s: %s.", count,
			  count == 1 ? "" : "s", intern_prose(&cells));
}
