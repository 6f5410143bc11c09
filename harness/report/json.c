/* One object: "cells" with the CSV's columns, "notes" that explain their marks, and "runs". */
#include <math.h>

#include "harness/report/caveats.h"
#include "harness/report/fields.h"
#include "harness/report/views.h"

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

/* In the order of times_s. */
static void add_samples(json_t *array, const struct line *line)
{
	for (size_t i = 0; i < line->cell->sample_count; i++) {
		const struct sample *sample = line->cell->samples[i];
		AUTO_STRV struct strv causes = { 0 };
		json_t *object;

		if (sample->error || sample->posted)
			continue;
		object = append_object(array);
		put_counter(object, "round", sample->round);
		put_flag(object, "outlier", figures_is_outlier(&line->cell->figures, sample));
		disturbances_named(
			block_disturbances(&line->table->blocks[line->cell->block], sample),
			&causes);
		put_texts(object, "disturbed_by", &causes);
		json_object_set_new(object, "timeline",
				    sample->timeline ? json_loads(sample->timeline, 0, NULL) :
						       json_null());
	}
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

static void add_cell(json_t *cells, const struct report *report, const struct line *line,
		     const struct fields *fields)
{
	json_t *object = append_object(cells);
	json_t *times;

	put_fields(object, report, line, fields);
	if (report->columns.listed.count)
		return;
	times = put_array(object, "times_s");
	for (size_t i = 0; i < line->cell->sample_count; i++) {
		const struct sample *sample = line->cell->samples[i];

		if (!sample->error && !sample->posted)
			json_array_append_new(times, json_real((double)sample->wall_ns / 1e9));
	}
	add_samples(put_array(object, "samples"), line);
	json_object_set_new(object, "facts",
			    json_deep_copy(line->table->rows[line->cell->row].facts));
}

void report_json(const struct report *report, FILE *out)
{
	const struct summary *summary = report->summary;
	json_auto_t *whole = must(json_object());
	json_t *cells = put_array(whole, "cells");
	json_t *runs = put_array(whole, "runs");
	AUTO_FIELDS struct fields fields = fields_for_scripts(report);
	AUTO_STRV struct strv notes = { 0 };

	for (size_t i = 0; i < summary->table_count; i++) {
		const struct table *table = &summary->tables[i];
		AUTO_ROW_NAMES struct row_names names = row_names_of(table);

		for (size_t k = 0; k < table->cell_count; k++)
			add_cell(cells, report, &(struct line){ table, &names, &table->cells[k] },
				 &fields);
		for (size_t k = 0; table_origin(table) == ORIGIN_RESULTS && k < table->run_count;
		     k++)
			json_array_append(runs, table->runs[k]->header);
		caveats_of_table(table, &names, &notes);
	}
	put_texts(whole, "notes", &notes);
	json_dumpf(whole, out, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
	fputc('\n', out);
}
