/* PostMark's own verbose and terse layouts, for each cell, with times below a second. */
#include <math.h>

#include "harness/format/formats.h"
#include "harness/report/caveats.h"
#include "lib/util/intern.h"

struct totals {
	double seconds;
	double creation_s;
	double transactions_s;
	double deletion_s;
	double transactions;
	double created;
	double created_alone;
	double read;
	double appended;
	double deleted;
	double deleted_alone;
	double read_bytes;
	double written_bytes;
};

static struct totals totals_of(const struct cell *cell)
{
	return (struct totals){
		.seconds = cell->figures.time_s,
		.creation_s = metric_mean_of("creation.wall_ns", cell) / 1e9,
		.transactions_s = metric_mean_of("transactions.wall_ns", cell) / 1e9,
		.deletion_s = metric_mean_of("deletion.wall_ns", cell) / 1e9,
		.transactions = metric_mean_of("transactions", cell),
		.created = metric_mean_of("created", cell),
		.created_alone = metric_mean_of("created_alone", cell),
		.read = metric_mean_of("read", cell),
		.appended = metric_mean_of("appended", cell),
		.deleted = metric_mean_of("deleted", cell),
		.deleted_alone = metric_mean_of("deleted_alone", cell),
		.read_bytes = metric_mean_of("read_bytes", cell),
		.written_bytes = metric_mean_of("written_bytes", cell),
	};
}

static void print_rate(double count, double seconds, FILE *out)
{
	fprintf(out, " (%s per second)\n", figure_shown(count / seconds, 3, 0));
}

static void print_files(const char *before, double count, const char *after, double seconds,
			FILE *out)
{
	fprintf(out, "\t%s%.0f %s", before, count, after);
	print_rate(count, seconds, out);
}

/* Versions before 1.5 took 1,000 kilobytes for a megabyte. */
static const char *data_text(double bytes, double megabyte)
{
	if (bytes >= megabyte)
		return intern_printf("%.2f megabytes", bytes / megabyte);
	return bytes >= 1024 ? intern_printf("%.2f kilobytes", bytes / 1024) :
			       intern_printf("%.0f bytes", bytes);
}

static void print_data(double bytes, const char *verb, double seconds, double megabyte, FILE *out)
{
	fprintf(out, "\t%s %s (%s per second)\n", data_text(bytes, megabyte), verb,
		data_text(bytes / seconds, megabyte));
}

static void print_verbose(const struct totals *t, double megabyte, FILE *out)
{
	fprintf(out, "Time:\n\t%s seconds total\n\t%s seconds of transactions",
		figure_shown(t->seconds, 4, 3), figure_shown(t->transactions_s, 4, 3));
	print_rate(t->transactions, t->transactions_s, out);
	fputs("\nFiles:\n", out);
	print_files("", t->created, "created", t->seconds, out);
	print_files("\tCreation alone: ", t->created_alone, "files", t->creation_s, out);
	print_files("\tMixed with transactions: ", t->created - t->created_alone, "files",
		    t->transactions_s, out);
	print_files("", t->read, "read", t->transactions_s, out);
	print_files("", t->appended, "appended", t->transactions_s, out);
	print_files("", t->deleted, "deleted", t->seconds, out);
	print_files("\tDeletion alone: ", t->deleted_alone, "files", t->deletion_s, out);
	print_files("\tMixed with transactions: ", t->deleted - t->deleted_alone, "files",
		    t->transactions_s, out);
	fputs("\nData:\n", out);
	print_data(t->read_bytes, "read", t->seconds, megabyte, out);
	print_data(t->written_bytes, "written", t->seconds, megabyte, out);
}

static void print_terse(const struct totals *t, FILE *out)
{
	const double fields[] = {
		t->seconds,
		t->transactions_s,
		t->transactions / t->transactions_s,
		t->created / t->seconds,
		t->created_alone / t->creation_s,
		(t->created - t->created_alone) / t->transactions_s,
		t->read / t->transactions_s,
		t->appended / t->transactions_s,
		t->deleted / t->seconds,
		t->deleted_alone / t->deletion_s,
		(t->deleted - t->deleted_alone) / t->transactions_s,
		t->read_bytes / t->seconds,
		t->written_bytes / t->seconds,
	};

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		fprintf(out, "%s%c", figure_shown(fields[i], 4, 2),
			i + 1 < COUNT_OF(fields) ? ' ' : '\n');
}

static void print_line(const struct line *line, FILE *out)
{
	const struct table *table = line->table;
	const struct cell *cell = line->cell;
	const struct pairs *params = &table_job(table)->params;
	const struct totals totals = totals_of(cell);
	AUTO_STRV struct strv caveats = { 0 };

	fprintf(out, "\nOn %s, %s: mean of %u run%s", intern_printable(line->row->name),
		intern_printable(block_title(line->block)), cell->figures.runs,
		cell->figures.runs == 1 ? "" : "s");
	caveats_of_line(line, &caveats);
	for (size_t i = 0; i < caveats.count; i++)
		if (!text_is(caveats.items[i], QUICK_LOOK))
			fprintf(out, "; %s", intern_printable(caveats.items[i]));
	fputc('\n', out);
	if (!cell->figures.runs || cell->timed_out)
		return;
	if (text_is(pairs_get(params, "report"), "terse"))
		print_terse(&totals, out);
	else
		print_verbose(&totals,
			      text_is(pairs_get(params, "generator"), "legacy") ? 1024000 : 1048576,
			      out);
}

static void print(const struct report *report, FILE *out)
{
	for (size_t i = 0; i < report->line_count; i++) {
		const struct line *line = &report->lines[i];

		if (!i || line->table != line[-1].table)
			fprintf(out, "%sJob: %s\n", i ? "\n" : "",
				intern_printable(job_text(line->table)));
		print_line(line, out);
	}
}

const struct format format_postmark = {
	.name = "postmark",
	.summary = "PostMark's verbose or terse report",
	.print = print,
	.fixed_columns = true,
	.needs_metric = "transactions_per_s",
};
