/* One object: the CSV's rows as "cells", and what is known beyond them. */
#include <stdlib.h>

#include "harness/format/formats.h"
#include "harness/report/caveats.h"
#include "harness/report/changes.h"
#include "harness/report/chosen_columns.h"
#include "harness/report/history.h"
#include "harness/report/parts.h"

/* The brackets around the long lists are printed here, so that no list is in memory as a whole. */
#define ONE_LINE JSON_REAL_PRECISION(10)
#define INDENTED (ONE_LINE | JSON_INDENT(2))
#define LARGEST_COUNT 0x1p53

static json_t *object_of(const struct values *values, bool with_absent)
{
	json_t *object = must(json_object());

	for (size_t i = 0; i < values->count; i++) {
		const struct value *value = &values->items[i];

		if (value->type == COLUMN_TEXT)
			put_text(object, value->key, value->text);
		else if (value->type == COLUMN_COUNT && value->number >= 0 &&
			 value->number < LARGEST_COUNT)
			put_counter(object, value->key, (int64_t)value->number);
		else if (with_absent || !value->absent)
			put_figure(object, value->key, value->number);
	}
	return object;
}

/* Frees the values. */
static void append(json_t *array, struct values values)
{
	json_array_append_new(array, object_of(&values, true));
	free(values.items);
}

static void print_sample(const struct cell *cell, const struct sample *sample, FILE *out)
{
	json_auto_t *object = must(json_object());
	AUTO_STRV struct strv disturbances = { 0 };

	disturbances_named(disturbances_of(sample, cell->block->load->bounds_memory),
			   &disturbances);
	put_counter(object, "round", sample->round);
	put_flag(object, "outlier", cell_has_outlier(cell, sample));
	put_texts(object, "disturbed_by", &disturbances);
	fputs("\n    {", out);
	json_dumpf(object, out, ONE_LINE | JSON_EMBED);
	fprintf(out, ", \"timeline\": %s}", sample->timeline ? sample->timeline : "null");
}

/* Prints the samples, and adds their times to `times` in the same order. */
static void print_samples(const struct cell *cell, json_t *times, FILE *out)
{
	fputs("\n  \"samples\": [", out);
	for (size_t i = 0; i < cell->sample_count; i++) {
		const struct sample *sample = cell->samples[i];

		if (sample->error)
			continue;
		fputs(json_array_size(times) ? "," : "", out);
		print_sample(cell, sample, out);
		json_array_append_new(times, json_real((double)sample->wall_ns / 1e9));
	}
	fputs("\n  ],", out);
}

static void print_cell(const struct cell *cell, const struct chosen_columns *chosen, bool listed,
		       FILE *out)
{
	AUTO_LIST struct values values = columns_values(chosen, cell);
	json_auto_t *object = object_of(&values, listed);

	fputc('{', out);
	if (!listed) {
		/* A job's counter may have any name. */
		json_object_del(object, "samples");
		json_object_del(object, "facts");
		print_samples(cell, put_array(object, "times_s"), out);
		if (cell->row->facts->known)
			json_object_set_new(object, "facts",
					    schema_write(&facts_schema, cell->row->facts, NULL));
	}
	json_dumpf(object, out, INDENTED | JSON_EMBED);
	fputc('}', out);
}

static void print_runs(const struct summary *summary, FILE *out)
{
	size_t printed = 0;

	for_each(table, summary->tables) {
		for (size_t k = 0; k < table->run_count; k++) {
			json_auto_t *record = header_to_json(&table->runs[k]->header);

			if (table->runs[k]->origin != ORIGIN_RESULTS)
				continue;
			fputs(printed++ ? ", " : "", out);
			json_dumpf(record, out, INDENTED);
		}
	}
}

static void print(const struct report *report, FILE *out)
{
	AUTO_LIST struct chosen_columns chosen = columns_for_scripts(report);
	AUTO_ENTRIES struct entries caveats = { 0 };
	AUTO_STRV struct strv notes = { 0 };
	AUTO_STRV struct strv findings = { 0 };
	json_auto_t *rest = must(json_object());

	fputs("{\"cells\": [", out);
	for (size_t i = 0; i < report->cells.count; i++) {
		fputs(i ? ", " : "", out);
		print_cell(report->cells.items[i], &chosen, report->columns.listed.count, out);
	}
	fputs("],\n\"runs\": [", out);
	print_runs(&report->summary, out);
	fputs("],", out);
	caveats_explain(report->cells, false, &caveats, &caveats);
	for (size_t i = 0; i < caveats.count; i++)
		strv_add(&notes, entry_text(&caveats.items[i]));
	if (report->cells.count)
		add_findings(report, &findings);
	put_texts(rest, "notes", &notes);
	put_texts(rest, "findings", &findings);
	json_dumpf(rest, out, INDENTED | JSON_EMBED);
	fputs("}\n", out);
}

static void put_side(json_t *whole, const char *unmatched_key, const char *runs_key,
		     const struct comparison *comparison, const struct side *side)
{
	AUTO_STRV struct strv unmatched = { 0 };
	AUTO_STRV struct strv runs = { 0 };

	changes_unmatched(comparison, side, &unmatched);
	changes_runs(comparison, side, &runs);
	put_texts(whole, unmatched_key, &unmatched);
	put_texts(whole, runs_key, &runs);
}

static void print_changes(const struct comparison *comparison, FILE *out)
{
	json_auto_t *whole = must(json_object());
	AUTO_STRV struct strv differences = { 0 };
	json_t *cells;

	put_text(whole, "verdict", verdict_name(comparison->verdict));
	put_figure(whole, "threshold_pct", 100 * comparison->threshold);
	put_text(whole, "convention", CHANGES_CONVENTION);
	cells = put_array(whole, "cells");
	for (size_t i = 0; i < comparison->count; i++)
		append(cells, changes_values(&comparison->matches[i]));
	changes_of_environment(comparison, &differences);
	put_texts(whole, "environment_differences", &differences);
	put_side(whole, "only_old", "old_files", comparison, comparison->old_side);
	put_side(whole, "only_new", "new_files", comparison, comparison->new_side);
	json_dumpf(whole, out, INDENTED);
	fputc('\n', out);
}

static void print_history(const struct history *history, FILE *out)
{
	AUTO_DOCUMENT struct document document =
		document_of_history(history, false, MEDIUM_TERMINAL);
	json_auto_t *whole = must(json_object());
	json_t *steps = put_array(whole, "steps");
	json_t *cells = put_array(whole, "cells");

	put_texts(whole, "findings", &document.findings);
	for_each(track, history->tracks) {
		for (size_t i = 0; i < track->step_count; i++)
			append(steps, history_step_values(history, track, &track->steps[i]));
		for (size_t i = 0; i < track->points.count; i++)
			append(cells, history_point_values(history, track, i));
	}
	json_dumpf(whole, out, INDENTED);
	fputc('\n', out);
}

const struct format format_json = {
	.name = "json",
	.summary = "the same cells, the findings, and the header of each run",
	.print = print,
	.print_changes = print_changes,
	.print_history = print_history,
	.reads_timelines = true,
};
