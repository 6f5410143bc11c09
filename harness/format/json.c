/* One object: "cells" with the CSV's columns, "notes" that explain their marks, and "runs". */
#include <inttypes.h>
#include <math.h>

#include "harness/format/formats.h"
#include "harness/format/json_printer.h"
#include "harness/report/caveats.h"
#include "harness/report/fields.h"
#include "harness/report/views.h"

/* A header and its plan are a run's own. What is in them, it shares with others. */
#define HEADER_LEVELS 2

static void put_column(json_t *object, const struct column *column, const struct line *line)
{
	double value;

	if (column->type == COLUMN_TEXT) {
		put_taken(object, column->key, column->text(line));
		return;
	}
	value = column_number(column, line);
	if (column->type == COLUMN_COUNT && value >= 0 && value <= UINT32_MAX)
		put_counter(object, column->key, (int64_t)value);
	else
		put_figure(object, column->key, value);
}

static bool is_listed(const struct sample *sample)
{
	return !sample->error && !sample->posted;
}

static void print_times(struct json_printer *printer, const struct cell *cell)
{
	printer_next(printer, "times_s");
	printer_open(printer, '[');
	for (size_t i = 0; i < cell->sample_count; i++) {
		if (!is_listed(cell->samples[i]))
			continue;
		printer_next(printer, NULL);
		printer_real(printer, (double)cell->samples[i]->wall_ns / 1e9);
	}
	printer_close(printer, ']');
}

static void print_disturbances(struct json_printer *printer, uint32_t set)
{
	AUTO_STRV struct strv names = { 0 };

	disturbances_named(set, &names);
	printer_open(printer, '[');
	for (size_t i = 0; i < names.count; i++) {
		printer_next(printer, NULL);
		fprintf(printer->out, "\"%s\"", names.items[i]);
	}
	printer_close(printer, ']');
}

/* The timeline is on one line: a line for each number would triple the whole report. */
static void print_sample(struct json_printer *printer, const struct line *line,
			 const struct sample *sample)
{
	AUTO_FREE char *timeline = spool_text(&sample->stored_timeline);

	printer_next(printer, NULL);
	printer_open(printer, '{');
	printer_next(printer, "round");
	if (sample->round == UNKNOWN)
		fputs("null", printer->out);
	else
		fprintf(printer->out, "%" PRId64, sample->round);
	printer_next(printer, "outlier");
	fputs(figures_is_outlier(&line->cell->figures, sample) ? "true" : "false", printer->out);
	printer_next(printer, "disturbed_by");
	print_disturbances(printer,
			   block_disturbances(&line->table->blocks[line->cell->block], sample));
	printer_next(printer, "timeline");
	fputs(timeline ? timeline : "null", printer->out);
	printer_close(printer, '}');
}

/* In the order of times_s. */
static void print_samples(struct json_printer *printer, const struct line *line)
{
	printer_next(printer, "samples");
	printer_open(printer, '[');
	for (size_t i = 0; i < line->cell->sample_count; i++)
		if (is_listed(line->cell->samples[i]))
			print_sample(printer, line, line->cell->samples[i]);
	printer_close(printer, ']');
}

static void put_fields(json_t *object, const struct report *report, const struct line *line,
		       const struct fields *fields)
{
	json_auto_t *own = views_columns(line);

	for (size_t i = 0; i < fields->count; i++) {
		const struct field *field = &fields->items[i];
		json_t *value = json_object_get(own, field->name);

		if (field->column)
			put_column(object, field->column, line);
		else if (value || report->columns.listed.count)
			json_object_set(object, field->name, value ? value : json_null());
	}
}

static void print_cell(struct json_printer *printer, const struct report *report,
		       const struct line *line, const struct fields *fields)
{
	static const char *const last_keys[] = { "times_s", "samples", "facts" };
	const json_t *facts = line->table->rows[line->cell->row].facts;
	const bool whole = !report->columns.listed.count;
	json_auto_t *object = must(json_object());

	put_fields(object, report, line, fields);
	/* A job's counter may have any name. */
	for (size_t i = 0; whole && i < COUNT_OF(last_keys); i++)
		json_object_del(object, last_keys[i]);
	printer_next(printer, NULL);
	printer_open(printer, '{');
	printer_members(printer, object);
	if (whole) {
		print_times(printer, line->cell);
		print_samples(printer, line);
	}
	if (whole && facts) {
		printer_next(printer, "facts");
		printer_value(printer, facts);
	}
	printer_close(printer, '}');
}

static void print_cells(struct json_printer *printer, const struct report *report,
			struct strv *notes)
{
	AUTO_FIELDS struct fields fields = fields_for_scripts(report);

	printer_next(printer, "cells");
	printer_open(printer, '[');
	for (size_t i = 0; i < report->summary->table_count; i++) {
		const struct table *table = &report->summary->tables[i];
		AUTO_ROW_NAMES struct row_names names = row_names_of(table);

		for (size_t k = 0; k < table->cell_count; k++)
			print_cell(printer, report,
				   &(struct line){ table, &names, &table->cells[k] }, &fields);
		caveats_of_table(table, &names, notes);
	}
	printer_close(printer, ']');
}

static void print_runs(struct json_printer *printer, const struct summary *summary)
{
	printer_next(printer, "runs");
	printer_open(printer, '[');
	for (size_t i = 0; i < summary->table_count; i++) {
		const struct table *table = &summary->tables[i];

		for (size_t k = 0; table_origin(table) == ORIGIN_RESULTS && k < table->run_count;
		     k++) {
			printer_next(printer, NULL);
			printer_shared(printer, table->runs[k]->header, HEADER_LEVELS);
		}
	}
	printer_close(printer, ']');
}

void report_json(const struct report *report, FILE *out)
{
	__attribute__((cleanup(printer_free))) struct json_printer printer = { .out = out };
	json_auto_t *rest = must(json_object());
	AUTO_STRV struct strv notes = { 0 };

	printer_open(&printer, '{');
	print_cells(&printer, report, &notes);
	print_runs(&printer, report->summary);
	put_texts(rest, "notes", &notes);
	printer_members(&printer, rest);
	printer_close(&printer, '}');
	fputc('\n', out);
}
