/* For flame-graph tools: "JOB;LOAD;ROW;CAUSE;FRAME;FRAME MICROSECONDS", of the mean sample. */
#include <glib.h>

#include "harness/format/formats.h"
#include "harness/report/parts.h"
#include "lib/util/intern.h"

static void print_frame(const char *name, FILE *out)
{
	AUTO_FREE char *frame = text_printable(name);

	fprintf(out, "%s;", g_strdelimit(frame, ";", ','));
}

/* Returns how many stacks it printed. */
static size_t print_group(const struct page *page, const struct group *group, FILE *out)
{
	size_t printed = 0;

	for (size_t i = 0; i < group->line_count; i++) {
		struct chart graph = line_flame_graph(&group->lines[i]);

		for (size_t k = 0; k < graph.row_count; k++, printed++) {
			print_frame(page->name, out);
			print_frame(group->name, out);
			print_frame(group->lines[i].row->name, out);
			fprintf(out, "%s %.0f\n", intern_printable(graph.rows[k].name),
				ceil(1e6 * graph.rows[k].readings->value));
		}
		chart_free(&graph);
	}
	return printed;
}

static void print(const struct report *report, FILE *out)
{
	size_t printed = 0;

	for (size_t i = 0; i < report->page_count; i++)
		for (size_t k = 0; k < report->pages[i].group_count; k++)
			printed += print_group(&report->pages[i], &report->pages[i].groups[k], out);
	if (!printed)
		format_warn("no sample has the job's stacks");
}

const struct format format_folded = {
	.name = "folded",
	.summary = "where the job waited, as folded stacks for flame-graph tools",
	.print = print,
	.fixed_columns = true,
};
