#include "harness/stats/waits.h"

#include "harness/report/parts.h"
#include "lib/util/text.h"

#define CAUSES_NAMED 3
#define FEWEST_SOUND_STACKS 30
#define LEAST_NAMED_SHARE 0.05

const char *wait_text(const struct wait_share *wait)
{
	return intern_printf(wait->function ? "%s (%s)" : "%s%s",
			     wait_cause_names[wait->cause].words,
			     wait->function ? wait->function : "");
}

static const char *causes_text(const struct waits *waits)
{
	AUTO_STRV struct strv parts = { 0 };

	for (size_t i = 0; i < waits->cause_count && i < CAUSES_NAMED; i++) {
		const char *words = wait_text(&waits->causes[i]);

		if (waits->causes[i].share >= LEAST_NAMED_SHARE)
			strv_addf(&parts, "%.0f%% %s", 100 * waits->causes[i].share, words);
	}
	if (!parts.count)
		strv_addf(&parts, "%.0f%% running", 100 * waits->running_share);
	if (waits->looks < FEWEST_SOUND_STACKS)
		strv_addf(&parts, "from only %d stack sample%s", (int)waits->looks,
			  waits->looks == 1 ? "" : "s");
	return intern_join(&parts, ", ");
}

void add_waits(const struct block *block, struct section *section)
{
	struct entries entries = { 0 };

	for_each(cell, block->shown) {
		AUTO_WAITS struct waits waits = waits_of(cell_series(cell));
		const char *term = intern_printf("Waits on %s", cell->title);

		if (waits.looks > 0)
			entries_add(&entries, term, causes_text(&waits));
	}
	if (entries.count)
		strv_add_once(&section->legend,
			      "Waits: shares of the time of all the job's tasks, by their "
			      "kernel stacks.");
	section_add_list(section, ITEM_LIST, NULL, &entries);
}

void add_wait_limits(const struct report *report, struct entries *notes)
{
	bool sampled = false;

	for_each(cell, report->cells) {
		AUTO_WAITS struct waits waits = waits_of(cell_series(cell));

		sampled = sampled || waits.looks > 0;
		if (waits.looks > 0 && waits_limit(waits.source))
			entries_add(notes, "waits", waits_limit(waits.source));
	}
	if (!sampled && report->request->details)
		entries_add(notes, "waits",
			    "where the job waited is unknown, since no sample has its "
			    "stacks.");
}
