/* One object: "cells" with the CSV's columns, "notes" that explain their marks, and "runs". */
#include <math.h>

#include "harness/format/formats.h"
#include "harness/report/caveats.h"
#include "harness/report/fields.h"
#include "harness/report/views.h"

/* The brackets around the long lists are printed here, so that no list is in memory as a whole. */
#define ONE_LINE JSON_REAL_PRECISION(10)
#define INDENTED (ONE_LINE | JSON_INDENT(2))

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

static void put_times(json_t *object, const struct cell *cell)
{
	json_t *times = put_array(object, "times_s");

	for (size_t i = 0; i < cell->sample_count; i++)
		if (is_listed(cell->samples[i]))
			json_array_append_new(times,
					      json_real((double)cell->samples[i]->wall_ns / 1e9));
}

static void print_sample(const struct line *line, const struct sample *sample, FILE *out)
{
	const struct block *block = &line->table->blocks[line->cell->block];
	json_auto_t *object = must(json_object());
	AUTO_STRV struct strv disturbances = { 0 };

	disturbances_named(block_disturbances(block, sample), &disturbances);
	put_counter(object, "round", sample->round);
	put_flag(object, "outlier", figures_is_outlier(&line->cell->figures, sample));
	put_texts(object, "disturbed_by", &disturbances);
	fputs("\n    {", out);
	json_dumpf(object, out, ONE_LINE | JSON_EMBED);
	fprintf(out, ", \"timeline\": %s}", sample->timeline ? sample->timeline : "null");
}

/* In the order of times_s. */
static void print_samples(const struct line *line, FILE *out)
{
	size_t printed = 0;

	fputs("\n  \"samples\": [", out);
	for (size_t i = 0; i < line->cell->sample_count; i++) {
		if (!is_listed(line->cell->samples[i]))
			continue;
		fputs(printed++ ? "," : "", out);
		print_sample(line, line->cell->samples[i], out);
	}
	fputs("\n  ],", out);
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

static void print_cell(const struct report *report, const struct line *line,
		       const struct fields *fields, FILE *out)
{
	const struct facts *facts = line->table->rows[line->cell->row].facts;
	json_auto_t *object = must(json_object());

	put_fields(object, report, line, fields);
	fputc('{', out);
	if (!report->columns.listed.count) {
		/* A job's counter may have any name. */
		json_object_del(object, "samples");
		json_object_del(object, "facts");
		put_times(object, line->cell);
		if (facts->known)
			json_object_set_new(object, "facts",
					    schema_write(&facts_schema, facts, NULL));
		print_samples(line, out);
	}
	json_dumpf(object, out, INDENTED | JSON_EMBED);
	fputc('}', out);
}

static void print_cells(const struct report *report, struct strv *notes, FILE *out)
{
	AUTO_FIELDS struct fields fields = fields_for_scripts(report);
	size_t printed = 0;

	for (size_t i = 0; i < report->summary->table_count; i++) {
		const struct table *table = &report->summary->tables[i];
		AUTO_ROW_NAMES struct row_names names = row_names_of(table);

		for (size_t k = 0; k < table->cell_count; k++) {
			fputs(printed++ ? ", " : "", out);
			print_cell(report, &(struct line){ table, &names, &table->cells[k] },
				   &fields, out);
		}
		caveats_of_table(table, &names, notes);
	}
}

static void print_header(const struct header *header, FILE *out)
{
	json_auto_t *record = header_to_json(header);

	json_dumpf(record, out, INDENTED);
}

static void print_runs(const struct summary *summary, FILE *out)
{
	size_t printed = 0;

	for (size_t i = 0; i < summary->table_count; i++) {
		const struct table *table = &summary->tables[i];

		for (size_t k = 0; table_origin(table) == ORIGIN_RESULTS && k < table->run_count;
		     k++) {
			fputs(printed++ ? ", " : "", out);
			print_header(&table->runs[k]->header, out);
		}
	}
}

void report_json(const struct report *report, FILE *out)
{
	json_auto_t *rest = must(json_object());
	AUTO_STRV struct strv notes = { 0 };

	fputs("{\"cells\": [", out);
	print_cells(report, &notes, out);
	fputs("],\n\"runs\": [", out);
	print_runs(report->summary, out);
	fputs("],", out);
	put_texts(rest, "notes", &notes);
	json_dumpf(rest, out, INDENTED | JSON_EMBED);
	fputs("}\n", out);
}
