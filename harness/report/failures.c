#include "harness/report/failures.h"

#include <inttypes.h>

#include "harness/stats/names.h"
#include "lib/util/text.h"

#define MOST_FAILURES 20
#define MOST_CONSOLE_LINES 40

static char *console_of(const struct sample *sample)
{
	const char *text = sample->kernel_log ? sample->kernel_log : sample->log;
	AUTO_STRV struct strv given = { 0 };
	AUTO_STRV struct strv shown = { 0 };

	strv_split(&given, text && sample->attempt != UNKNOWN ? text : "", "\n");
	for (size_t i = 0; i < given.count && i < MOST_CONSOLE_LINES; i++) {
		AUTO_FREE char *line = text_printable(given.items[i]);

		strv_addf(&shown, "%s%s\n", text_starts(line, "  |") ? "" : "  | ", line);
	}
	return strv_join(&shown, "");
}

static void add_failure(struct failures *failures, const struct page *page, const struct line *line,
			const struct sample *sample)
{
	strv_addf(&failures->sentences, "%s under %s, round %" PRId64 "%s: %s",
		  page_row_name(page, line), line->table->blocks[line->cell->block].load->name,
		  sample->round, sample->retaken ? ", taken again" : "", sample->error);
	strv_take(&failures->consoles, console_of(sample));
}

struct failures failures_of(const struct page *page, bool all)
{
	struct failures failures = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < page->section_count; i++) {
		const struct section *section = &page->sections[i];

		for (const struct line *line = section->lines;
		     line < section->lines + section->line_count; line++) {
			for (size_t k = 0; k < line->cell->sample_count; k++) {
				const struct sample *sample = line->cell->samples[k];

				if (sample->error && (all || sample->attempt != UNKNOWN) &&
				    ++count <= MOST_FAILURES)
					add_failure(&failures, page, line, sample);
			}
		}
	}
	if (count > MOST_FAILURES) {
		strv_addf(&failures.sentences, "and %zu more", count - MOST_FAILURES);
		strv_add(&failures.consoles, "");
	}
	return failures;
}

void failures_free(struct failures *failures)
{
	strv_free(&failures->sentences);
	strv_free(&failures->consoles);
}
