#include "harness/report/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/report/views.h"
#include "lib/util/text.h"

#define CPU_LEGEND "CPU%, LCPU%: CPU time of the job and of the load during it (100 is one CPU)."

static const struct usual {
	const char *name;
	const char *title;
	const char *key;
	const char *high_key; /* of an interval */
	enum posted_field figure; /* POSTED_OTHER unless page_figure() has it */
	const char *legend;
} usuals[] = {
	{ "runs", "[runs]", "runs", NULL, POSTED_OTHER, NULL },
	{ "time", "Time", "time_s", NULL, POSTED_TIME, "Time: the job's mean wall seconds." },
	{ "time_ci", "TimeCI", "time_lo_s", "time_hi_s", POSTED_OTHER,
	  "TimeCI: where the true Time lies, with 95% confidence." },
	{ "cpu", "CPU%", "cpu_pct", NULL, POSTED_CPU, CPU_LEGEND },
	{ "loads", "Loads", "loads", NULL, POSTED_LOADS,
	  "Loads: passes of the load during the job." },
	{ "lcpu", "LCPU%", "lcpu_pct", NULL, POSTED_LCPU, CPU_LEGEND },
	{ "ratio", "Ratio", "ratio", NULL, POSTED_RATIO,
	  "Ratio: Time over the job's no_load Time; lower is better." },
	{ "ci", "95%CI", "ratio_lo", "ratio_hi", POSTED_INTERVAL,
	  "95%CI: where the true Ratio lies, with 95% confidence." },
	{ "sd", "SD%", "time_sd_pct", NULL, POSTED_SPREAD,
	  "SD%: the standard deviation of Time between runs." },
	{ "stretch", "Stretch", "stretch", NULL, POSTED_OTHER,
	  "Stretch: the factor of Ratio that is waiting." },
	{ "stretch_ci", "StretchCI", "stretch_lo", "stretch_hi", POSTED_OTHER,
	  "StretchCI: where the true Stretch lies, with 95% confidence." },
	{ "rel", "Rel", "relative", NULL, POSTED_OTHER,
	  "Rel: how many times as long the job takes as on the reference row, under that load." },
	{ "rel_ci", "RelCI", "relative_lo", "relative_hi", POSTED_OTHER,
	  "RelCI: where the true Rel lies, with 95% confidence, for that one comparison." },
};

static const struct usual *usual_find(const char *name)
{
	for (const struct usual *usual = usuals; usual < usuals + COUNT_OF(usuals); usual++)
		if (text_names(name, usual->name) || text_names(name, usual->title) ||
		    (!usual->high_key && text_names(name, usual->key)))
			return usual;
	return NULL;
}

static void add_field(struct fields *fields, const char *name, const struct usual *usual)
{
	*ARRAY_PUSH(fields->items, fields->count) =
		(struct field){ xstrdup(name), usual, column_find(usual ? usual->key : name) };
}

void fields_free(struct fields *fields)
{
	for (size_t i = 0; i < fields->count; i++)
		free(fields->items[i].name);
	free(fields->items);
}

void fields_own_keys(const struct report *report, struct strv *keys)
{
	json_auto_t *all = must(json_object());
	const char *key;
	json_t *unused;

	for (size_t i = 0; i < report->summary->table_count; i++) {
		const struct table *table = &report->summary->tables[i];

		for (size_t k = 0; k < table->cell_count; k++)
			json_object_update_new(all, views_columns(&(struct line){
							    table, NULL, &table->cells[k] }));
	}
	json_object_foreach(all, key, unused)
		strv_add(keys, key);
}

static void add_all_keys(const struct strv *own_keys, struct strv *keys)
{
	for (size_t i = 0; i < columns_count; i++)
		strv_add(keys, columns[i].key);
	strv_extend(keys, own_keys);
}

static void name_columns(const char *option, const char *typed, const struct strv *keys,
			 struct error *err)
{
	AUTO_STRV struct strv names = { 0 };
	AUTO_FREE char *text = NULL;

	for (size_t i = 0; i < COUNT_OF(usuals); i++)
		strv_add(&names, usuals[i].name);
	for (size_t i = 0; i < keys->count; i++)
		strv_add_once(&names, keys->items[i]);
	text = strv_join(&names, ", ");
	text_replace(&text, xprintf("there is no column \"%s\"; there are %s", typed, text));
	text_replace(&text, text_printable(text));
	error_set(err, "%s: %s", option, text);
}

int fields_add_typed(struct fields *fields, const char *option, const char *typed,
		     const struct report_request *request, const struct strv *own_keys,
		     struct error *err)
{
	const struct usual *usual = usual_find(typed);
	const char *key = usual ? usual->key : NULL;
	AUTO_STRV struct strv keys = { 0 };

	add_all_keys(own_keys, &keys);
	for (size_t i = 0; i < keys.count && !key; i++)
		if (text_names(typed, keys.items[i]))
			key = keys.items[i];
	if (!key) {
		name_columns(option, typed, &keys, err);
		return -1;
	}
	if (text_starts(key, "relative") && !request->reference)
		return fail(err, "%s: the column %s needs --reference", option, typed);
	add_field(fields, usual ? usual->name : key, usual);
	return 0;
}

int column_choice_parse(const struct report_request *request, const struct strv *own_keys,
			struct column_choice *choice, struct error *err)
{
	AUTO_STRV struct strv words = { 0 };
	AUTO_FIELDS struct fields fields = { 0 };
	/* As in "+a,b", which adds both. */
	struct strv *list = &choice->listed;

	if (!request->columns)
		return 0;
	strv_split(&words, request->columns, ", ");
	if (!words.count)
		return fail(err, "--columns: the list is empty");
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];

		if (*word == '+' || *word == '-')
			list = *word++ == '+' ? &choice->added : &choice->removed;
		if (fields_add_typed(&fields, "--columns", word, request, own_keys, err))
			return -1;
		strv_add_once(list, fields.items[fields.count - 1].name);
	}
	return 0;
}

void column_choice_free(struct column_choice *choice)
{
	strv_free(&choice->listed);
	strv_free(&choice->added);
	strv_free(&choice->removed);
}

static void add_as_keys(const struct strv *names, struct strv *keys)
{
	for (size_t i = 0; i < names->count; i++) {
		const struct usual *usual = usual_find(names->items[i]);

		strv_add(keys, usual ? usual->key : names->items[i]);
		if (usual && usual->high_key)
			strv_add(keys, usual->high_key);
	}
}

static struct fields fields_chosen(const struct column_choice *choice, const struct strv *otherwise,
				   bool for_people)
{
	AUTO_STRV struct strv names = { 0 };
	struct fields fields = { 0 };

	strv_extend(&names, choice->listed.count ? &choice->listed : otherwise);
	strv_extend(&names, &choice->added);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];

		if (!strv_has(&choice->removed, name) && !fields_have(&fields, name) &&
		    !(for_people && text_is(name, "row")))
			add_field(&fields, name, for_people ? usual_find(name) : NULL);
	}
	return fields;
}

struct fields fields_for_people(const struct report *report, const char *usual)
{
	AUTO_STRV struct strv names = { 0 };

	strv_split(&names, usual, " ");
	if (report->reference)
		strv_split(&names, "rel rel_ci", " ");
	return fields_chosen(&report->columns, &names, true);
}

/* The jobs' own columns follow the fixed ones. */
struct fields fields_for_scripts(const struct report *report)
{
	__attribute__((cleanup(column_choice_free))) struct column_choice choice = { 0 };
	AUTO_STRV struct strv own_keys = { 0 };
	AUTO_STRV struct strv keys = { 0 };

	add_as_keys(&report->columns.listed, &choice.listed);
	add_as_keys(&report->columns.added, &choice.added);
	add_as_keys(&report->columns.removed, &choice.removed);
	fields_own_keys(report, &own_keys);
	add_all_keys(&own_keys, &keys);
	return fields_chosen(&choice, &keys, false);
}

bool fields_have(const struct fields *fields, const char *name)
{
	for (size_t i = 0; i < fields->count; i++)
		if (text_is(fields->items[i].name, name))
			return true;
	return false;
}

char *fields_legend(const struct fields *fields)
{
	AUTO_STRV struct strv sentences = { 0 };

	for (size_t i = 0; i < fields->count; i++)
		if (fields->items[i].usual && fields->items[i].usual->legend)
			strv_add_once(&sentences, fields->items[i].usual->legend);
	strv_add(&sentences,
		 "Differences are corrected for the number of comparisons in this report.");
	return strv_join(&sentences, " ");
}

const char *field_title(const struct field *field)
{
	return field->usual ? field->usual->title : field->name;
}

char field_alignment(const struct field *field)
{
	return field->column && field->column->type == COLUMN_TEXT ? 'l' : 'r';
}

bool field_is_interval(const struct field *field)
{
	return field->usual && field->usual->high_key;
}

double field_number(const struct field *field, const struct line *line)
{
	json_auto_t *own = NULL;

	if (field->column)
		return field->column->type == COLUMN_TEXT ? (double)NAN :
							    column_number(field->column, line);
	own = views_columns(line);
	return get_figure(own, field->name);
}

static char *interval_of(const struct field *field, const struct line *line)
{
	const struct cell *cell = line->cell;

	if (text_is(field->name, "time_ci"))
		return time_interval_shown(&cell->figures);
	if (cell == (text_is(field->name, "rel_ci") ? cell->reference : cell->baseline))
		return xstrdup("-");
	return interval_shown(field_number(field, line),
			      column_number(column_find(field->usual->high_key), line));
}

char *field_shown(const struct field *field, const struct line *line)
{
	const struct column *column = field->column;

	if (field->usual && field->usual->figure != POSTED_OTHER)
		return page_figure(line->cell, field->usual->figure);
	if (field_is_interval(field))
		return interval_of(field, line);
	if (column && column->type == COLUMN_TEXT)
		return column->text(line);
	if (column && column->type == COLUMN_COUNT)
		return figure_shown(field_number(field, line), 0, 0);
	return figure_shown(field_number(field, line), field->usual ? 0 : 3, field->usual ? 2 : 0);
}
