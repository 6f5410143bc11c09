/* Stacks for flame-graph tools: "JOB;LOAD;ROW;CAUSE;FRAME;FRAME MICROSECONDS", of a mean sample. */
#include <glib.h>

#include "harness/format/formats.h"
#include "harness/stats/waits.h"
#include "lib/util/text.h"

static void print_frame(const char *name, FILE *out)
{
	AUTO_FREE char *frame = text_printable(name);

	fprintf(out, "%s;", g_strdelimit(frame, ";", ','));
}

/* Returns how many stacks it printed. */
static size_t print_cell(const struct cell *cell, FILE *out)
{
	AUTO_WAITS struct waits waits = waits_of(cell_series(cell));
	size_t printed = 0;

	for (size_t i = 0; i < waits.stacks.count; i++) {
		const char *stack = waits.stacks.items[i].name;
		const bool running = text_is(stack, STACK_RUNNING);

		if (waits.stacks.items[i].ns <= 0)
			continue;
		print_frame(cell->table->name, out);
		print_frame(cell->block->name, out);
		print_frame(cell->row->name, out);
		if (!running)
			print_frame(wait_cause_names[stack_cause(stack)].key, out);
		fprintf(out, "%s %.0f\n", running ? "running" : intern_printable(stack),
			ceil((double)waits.stacks.items[i].ns / 1e3));
		printed++;
	}
	return printed;
}

static void print(const struct report *report, FILE *out)
{
	size_t printed = 0;

	for_each(cell, report->cells)
		printed += print_cell(cell, out);
	if (!printed)
		format_warn("no sample has the job's stacks");
}

const struct format format_folded = {
	.name = "folded",
	.summary = "where the job waited, as folded stacks for flame-graph tools",
	.print = print,
	.fixed_columns = true,
};
