/* PostMark's own verbose and terse layouts, for each cell, with times below a second. */

#include "harness/format/formats.h"
#include "harness/report/caveats.h"
#include "lib/util/text.h"

/* A count that both layouts give a rate for, in their order. */
static const struct rate {
	const char *before; /* the verbose layout's words around the count */
	const char *after;
	const char *count;
	const char *less; /* a count to take from that one, or NULL */
	const char *span;
} rates[] = {
	{ NULL, NULL, "transactions", NULL, "transactions.wall_ns" },
	{ "\nFiles:\n\t", "created", "created", NULL, "wall_ns" },
	{ "\t\tCreation alone: ", "files", "created_alone", NULL, "creation.wall_ns" },
	{ "\t\tMixed with transactions: ", "files", "created", "created_alone",
	  "transactions.wall_ns" },
	{ "\t", "read", "read", NULL, "transactions.wall_ns" },
	{ "\t", "appended", "appended", NULL, "transactions.wall_ns" },
	{ "\t", "deleted", "deleted", NULL, "wall_ns" },
	{ "\t\tDeletion alone: ", "files", "deleted_alone", NULL, "deletion.wall_ns" },
	{ "\t\tMixed with transactions: ", "files", "deleted", "deleted_alone",
	  "transactions.wall_ns" },
	{ "\nData:\n\t", "read", "read_bytes", NULL, "wall_ns" },
	{ "\t", "written", "written_bytes", NULL, "wall_ns" },
};

static double count_of(const struct cell *cell, const struct rate *rate)
{
	return cell_mean_named(cell, rate->count) -
	       (rate->less ? cell_mean_named(cell, rate->less) : 0);
}

static double seconds_of(const struct cell *cell, const struct rate *rate)
{
	return text_is(rate->span, "wall_ns") ? cell->figures[MEASURE_TIME].value :
						cell_mean_named(cell, rate->span) / 1e9;
}

/* Versions before 1.5 took 1,000 kilobytes for a megabyte. */
static const char *data_text(double bytes, double megabyte)
{
	if (bytes >= megabyte)
		return intern_printf("%.2f megabytes", bytes / megabyte);
	return bytes >= 1024 ? intern_printf("%.2f kilobytes", bytes / 1024) :
			       intern_printf("%.0f bytes", bytes);
}

static void print_verbose(const struct cell *cell, double megabyte, FILE *out)
{
	fprintf(out, "Time:\n\t%s seconds total\n\t%s seconds of transactions",
		figure_shown(cell->figures[MEASURE_TIME].value, 4, 3),
		figure_shown(seconds_of(cell, rates), 4, 3));
	for (const struct rate *rate = rates; rate < rates + COUNT_OF(rates); rate++) {
		const double count = count_of(cell, rate);
		const double per_second = count / seconds_of(cell, rate);
		const bool data = text_ends(rate->count, "_bytes");

		if (rate->before)
			fprintf(out, "%s%s %s", rate->before,
				data ? data_text(count, megabyte) : intern_printf("%.0f", count),
				rate->after);
		fprintf(out, " (%s per second)\n",
			data ? data_text(per_second, megabyte) : figure_shown(per_second, 3, 0));
	}
}

static void print_terse(const struct cell *cell, FILE *out)
{
	fprintf(out, "%s %s", figure_shown(cell->figures[MEASURE_TIME].value, 4, 2),
		figure_shown(seconds_of(cell, rates), 4, 2));
	for (const struct rate *rate = rates; rate < rates + COUNT_OF(rates); rate++)
		fprintf(out, " %s",
			figure_shown(count_of(cell, rate) / seconds_of(cell, rate), 4, 2));
	fputc('\n', out);
}

static void print_cell(const struct cell *cell, FILE *out)
{
	const struct table *table = cell->table;
	const struct pairs *params = &table->job->params;
	AUTO_STRV struct strv caveats = { 0 };

	fprintf(out, "\nOn %s, %s: mean of %u run%s", intern_printable(cell->row->name),
		intern_printable(block_title(cell->block)), cell->succeeded,
		cell->succeeded == 1 ? "" : "s");
	caveats_of_cell(cell, &caveats);
	for (size_t i = 0; i < caveats.count; i++)
		if (!text_is(caveats.items[i], QUICK_LOOK))
			fprintf(out, "; %s", intern_printable(caveats.items[i]));
	fputc('\n', out);
	if (!cell->succeeded || cell->timed_out)
		return;
	if (text_is(pairs_get(params, "report"), "terse"))
		print_terse(cell, out);
	else
		print_verbose(cell,
			      text_is(pairs_get(params, "generator"), "legacy") ? 1024000 : 1048576,
			      out);
}

static void print(const struct report *report, FILE *out)
{
	for (size_t i = 0; i < report->cells.count; i++) {
		const struct cell *cell = report->cells.items[i];
		if (!i || cell->table != report->cells.items[i - 1]->table)
			fprintf(out, "%sJob: %s\n", i ? "\n" : "",
				intern_printable(job_text(cell->table)));
		print_cell(cell, out);
	}
}

const struct format format_postmark = {
	.name = "postmark",
	.summary = "PostMark's verbose or terse report",
	.print = print,
	.fixed_columns = true,
	.needs_metric = "transactions_per_s",
};
