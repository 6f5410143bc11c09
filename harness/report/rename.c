#include "harness/report/rename.h"

#include <string.h>

#include "harness/stats/names.h"
#include "lib/util/text.h"

/* The name itself, or what has become of it since identities were hidden; NULL if no row has it. */
static const char *shown_as(const char *name, const struct candidates *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		if (strv_has(&rows->items[i].names[NAME_SHOWN], name))
			return name;
	for (size_t i = 0; i < rows->count; i++) {
		const struct strv *former = &rows->items[i].names[NAME_FORMER];
		const struct strv *shown = &rows->items[i].names[NAME_SHOWN];

		for (size_t k = 0; k < min_u64(former->count, shown->count); k++)
			if (text_is(former->items[k], name))
				return shown->items[k];
	}
	return NULL;
}

/* A name such as "ext4:data=journal" holds "=" itself, so the longest known one is OLD. */
static int parse(const char *rename, const struct candidates *rows, json_t *new_names,
		 struct error *err)
{
	AUTO_FREE char *typed = text_printable(rename);
	AUTO_FREE char *whole = text_utf8(rename);
	AUTO_FREE char *old = xstrdup(whole);

	for (char *sign; (sign = strrchr(old, '='));) {
		const char *name = whole + (sign - old) + 1;
		const char *shown;

		*sign = '\0';
		shown = shown_as(old, rows);
		if (!shown)
			continue;
		if (!name[strspn(name, " ")])
			return fail(err, "--rename %s: the new name is empty", typed);
		put_text(new_names, shown, name);
		return 0;
	}
	if (!strchr(rename, '='))
		return fail(err, "--rename %s: give OLD=NEW", typed);
	*strrchr(whole, '=') = '\0';
	return pattern_refuse("--rename", whole, rows, err);
}

static void add_labels(const struct table *table, struct strv *labels)
{
	for (size_t i = 0; i < table->row_count; i++)
		strv_add(labels, table->rows[i].kernel->label);
}

static void rename_row(struct row *row, const char *name, const char *target,
		       const json_t *new_names)
{
	const char *label = row->kernel->label;

	if (*get_text(new_names, name) && !text_is(name, label) && !text_is(name, target))
		row->name = xstrdup(get_text(new_names, name));
	if (*get_text(new_names, target))
		row->target_name = xstrdup(get_text(new_names, target));
	if (*get_text(new_names, label)) {
		/* A copy, since the header is to stay as it was recorded. */
		row->relabelled = xcalloc(1, sizeof(*row->relabelled));
		*row->relabelled = *row->kernel;
		row->relabelled->label = text_intern(get_text(new_names, label));
		row->kernel = row->relabelled;
	}
}

static int check_apart(const struct strv *before, const struct strv *after, struct error *err)
{
	for (size_t i = 0; i < before->count; i++) {
		for (size_t k = 0; k < i; k++) {
			AUTO_FREE char *text = NULL;

			if (!text_is(after->items[i], after->items[k]) ||
			    text_is(before->items[i], before->items[k]))
				continue;
			text = xprintf("\"%s\" and \"%s\" would both be \"%s\"", before->items[k],
				       before->items[i], after->items[i]);
			text_replace(&text, text_printable(text));
			return fail(err, "--rename: %s; unlike rows are never merged", text);
		}
	}
	return 0;
}

static int rename_table(struct table *table, const json_t *new_names, struct error *err)
{
	AUTO_ROW_NAMES struct row_names before = row_names_of(table);
	AUTO_ROW_NAMES struct row_names after = { 0 };
	AUTO_STRV struct strv labels_before = { 0 };
	AUTO_STRV struct strv labels_after = { 0 };

	add_labels(table, &labels_before);
	for (size_t i = 0; i < table->row_count; i++)
		rename_row(&table->rows[i], before.rows.items[i], before.targets.items[i],
			   new_names);
	add_labels(table, &labels_after);
	after = row_names_of(table);
	if (check_apart(&labels_before, &labels_after, err) ||
	    check_apart(&before.targets, &after.targets, err))
		return -1;
	return check_apart(&before.rows, &after.rows, err);
}

int rename_apply(const struct strv *renames, const struct candidates *rows, struct summary *summary,
		 struct error *err)
{
	json_auto_t *new_names = must(json_object());

	for (size_t i = 0; i < renames->count; i++)
		if (parse(renames->items[i], rows, new_names, err))
			return -1;
	for (size_t i = 0; renames->count && i < summary->table_count; i++)
		if (rename_table(&summary->tables[i], new_names, err))
			return -1;
	return 0;
}
