#include "harness/stats/waits.h"

#include <stdlib.h>
#include <string.h>

#include "harness/report/parts.h"
#include "lib/util/intern.h"

#define CAUSES_NAMED 3
#define FEWEST_SOUND_STACKS 30
#define LEAST_NAMED_SHARE 0.05
/* Each takes some 10 KB of a page. */
#define MOST_FLAME_GRAPHS 100
#define RUNNING_FRAME "running"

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

void add_waits(const struct group *group, struct section *section, struct strv *legend)
{
	struct entries entries = { 0 };

	for (size_t i = 0; i < group->line_count; i++) {
		AUTO_WAITS struct waits waits = waits_of(cell_series(group->lines[i].cell));
		const char *term = intern_printf("Waits on %s", group->lines[i].title);

		if (waits.looks > 0)
			entries_add(&entries, term, causes_text(&waits));
	}
	if (entries.count)
		strv_add_once(legend, "Waits: shares of the time of all the job's tasks, by their "
				      "kernel stacks.");
	section_add_list(section, ITEM_LIST, NULL, &entries);
}

void add_wait_limits(const struct report *report, struct entries *notes)
{
	bool sampled = false;

	for (size_t i = 0; i < report->line_count; i++) {
		AUTO_WAITS struct waits waits = waits_of(cell_series(report->lines[i].cell));

		sampled = sampled || waits.looks > 0;
		if (waits.looks > 0 && waits_limit(waits.source))
			entries_add(notes, "waits", waits_limit(waits.source));
	}
	if (!sampled && report->request->details)
		entries_add(notes, "waits",
			    "where the job waited is unknown, since no sample has its "
			    "stacks.");
}

/* By cause, and within one so that stacks which start alike are neighbours. */
static int by_stack(const void *first, const void *second)
{
	const struct chart_row *a = first;
	const struct chart_row *b = second;

	if (a->series != b->series)
		return a->series < b->series ? -1 : 1;
	return strcmp(a->name, b->name);
}

void add_wait_keys(struct chart *chart)
{
	for (size_t i = 0; i < WAIT_CAUSES; i++)
		chart_add_key(chart, wait_cause_names[i].words, "", i == WAIT_OTHER);
}

struct chart line_flame_graph(const struct line *line)
{
	AUTO_WAITS struct waits waits = waits_of(cell_series(line->cell));
	struct chart chart = { .kind = CHART_FLAME, .unit = " s" };

	add_wait_keys(&chart);
	for (size_t i = 0; i < waits.stacks.count; i++) {
		const char *stack = waits.stacks.items[i].name;
		const bool running = text_is(stack, STACK_RUNNING);
		const size_t cause = running ? WAIT_CAUSES : stack_cause(stack);
		const char *name =
			running ? RUNNING_FRAME :
				  intern_printf("%s;%s", wait_cause_names[cause].key, stack);

		if (waits.stacks.items[i].ns > 0)
			chart_row_add(chart_add_row(&chart, name, cause), cause,
				      (double)waits.stacks.items[i].ns / 1e9);
	}
	if (chart.row_count)
		qsort(chart.rows, chart.row_count, sizeof(*chart.rows), by_stack);
	return chart;
}

void add_flame_graphs(const struct report *report, const struct page *page,
		      const struct group *group, struct section *section)
{
	const size_t most = max_u64(MOST_FLAME_GRAPHS * group->line_count / report->line_count, 1);
	const size_t first = section->item_count;

	for (size_t i = 0, drawn = 0; i < group->line_count; i++) {
		struct chart chart = line_flame_graph(&group->lines[i]);

		if (!chart.row_count) {
			chart_free(&chart);
			continue;
		}
		if (drawn++ == most) {
			chart_free(&chart);
			section_add(section, ITEM_HINT,
				    "To keep this page small, the other rows' graphs are left out. "
				    "--format folded has them all.");
			break;
		}
		if (drawn == 1)
			section_add(
				section, ITEM_HINT,
				"The width of a frame is the time that the job's tasks spent in "
				"it. Beneath each cause come the kernel's functions, down to "
				"the one that slept.");
		*section_add_chart(section, CHART_FLAME, page_label(page, &group->lines[i])) =
			chart;
	}
	section_fold(section, first, "Flame graphs", report->request->details);
}
