#include "harness/report/setting.h"

#include <math.h>

#include "lib/util/text.h"
#include "lib/util/units.h"

char *setting_of_job(const struct table *table)
{
	const json_t *plan = table_plan(table);
	AUTO_FREE char *params = params_text(table_job(table));

	if (table_origin(table) != ORIGIN_RESULTS)
		return xstrdup(get_text(table_job(table), "name"));
	return xprintf("%s (%s); -j%d; cache: %s%s", get_text(table_job(table), "name"), params,
		       (int)get_counter(plan, "make_jobs"), get_text(plan, "cache"),
		       get_flag(plan, "probes") ? "; with probes" : "");
}

static bool is_same_job(const struct page *a, const struct page *b)
{
	return text_is(get_text(table_job(a->tables[0]), "name"),
		       get_text(table_job(b->tables[0]), "name"));
}

static json_t *params_of(const struct page *page)
{
	return json_object_get(table_job(page->tables[0]), "params");
}

char *setting_name_of_page(const struct pages *pages, const struct page *page)
{
	const char *name = get_text(table_job(page->tables[0]), "name");
	AUTO_STRV struct strv differing = { 0 };
	AUTO_FREE char *joined = NULL;
	const char *key;
	json_t *value;

	for (const struct page *other = pages->items; other < pages->items + pages->count;
	     other++) {
		if (other == page || !is_same_job(other, page))
			continue;
		if (json_equal(params_of(page), params_of(other)))
			return setting_of_job(page->tables[0]);
		json_object_foreach(params_of(page), key, value) {
			AUTO_FREE char *pair =
				xprintf("%s=%s", key, get_text(params_of(page), key));

			if (!json_equal(value, json_object_get(params_of(other), key)))
				strv_add_once(&differing, pair);
		}
	}
	joined = strv_join(&differing, ", ");
	return differing.count ? xprintf("%s (%s)", name, joined) : xstrdup(name);
}

static void add_size(struct strv *parts, const json_t *object, const char *key, const char *what)
{
	const int64_t bytes = get_counter(object, key);

	if (bytes != UNKNOWN)
		strv_addf(parts, "%s %s", size_about((uint64_t)bytes).text, what);
}

static void add_text(struct strv *parts, const char *text)
{
	if (*text)
		strv_add(parts, text);
}

static char *setting_of_system(const struct table *table, const struct row *row)
{
	const char *label = get_text(row->kernel, "label");
	const char *release = get_text(row->kernel, "release");
	const int64_t cpus = get_counter(row->kernel, "cpus");
	AUTO_FREE char *engine = engine_text(row->kernel);
	AUTO_STRV struct strv parts = { 0 };

	if (text_is(label, release))
		strv_addf(&parts, "Linux %s", release);
	else
		strv_addf(&parts, "%s (Linux %s)", label, release);
	if (*get_text(row->kernel, "image"))
		strv_addf(&parts, "%s guest from %s", engine, get_text(row->kernel, "image"));
	if (table_has_several_machines(table))
		strv_addf(&parts, "on %s", get_text(row->machine, "host"));
	add_text(&parts, get_text(row->machine, "cpu"));
	if (cpus != UNKNOWN)
		strv_addf(&parts, "%d CPU%s", (int)cpus, cpus == 1 ? "" : "s");
	add_size(&parts, row->kernel, "memory_bytes", "of memory");
	add_size(&parts, row->kernel, "memory_limit_bytes", "memory limit");
	add_size(&parts, row->kernel, "dirty_limit_bytes", "dirty limit");
	add_text(&parts, get_text(row->kernel, "compiler"));
	strv_addf(&parts, "CPU time by %s", get_text(row->kernel, "accounting"));
	return strv_join(&parts, ", ");
}

static char *place_of(const json_t *target)
{
	const char *kind = get_text(target, "kind");
	const int64_t bytes = get_counter(target, "size_bytes");

	if (bytes == UNKNOWN)
		return xprintf("%s %s", kind, get_text(target, "path"));
	return xprintf("%s %s", size_about((uint64_t)bytes).text,
		       text_is(kind, "device") ? get_text(target, "path") : kind);
}

static char *setting_of_target(const struct table *table, size_t row)
{
	const json_t *target = table->rows[row].target;
	const json_t *facts = table->rows[row].facts;
	const char *driver = get_text(facts, "driver");
	const bool guest = *get_text(table->rows[row].kernel, "image");
	AUTO_STRV struct strv parts = { 0 };
	double fullest = (double)NAN;
	AUTO_FREE char *disks = row_schedulers(&table->rows[row]);

	strv_take(&parts, place_of(target));
	if (*get_text(target, "disk_model"))
		strv_addf(&parts, "on the model %s", get_text(target, "disk"));
	else if (*row_disk(&table->rows[row]))
		strv_addf(&parts, "disk %s", row_disk(&table->rows[row]));
	if ((guest || *get_text(target, "disk_model")) && *get_text(facts, "device"))
		strv_addf(&parts, "as %s (%s)", get_text(facts, "device"),
			  get_text(facts, "scheduler"));
	if (*disks)
		strv_addf(&parts, "on %s%s", guest ? "the host's " : "", disks);
	if (*driver && (!text_is(driver, get_text(target, "type")) || get_flag(target, "other")))
		strv_addf(&parts, "%s driver", driver);
	for (size_t i = 0; i < table->cell_count; i++)
		if (table->cells[i].row == row)
			fullest = fmax(fullest, table->cells[i].figures.used_pct);
	if (isfinite(fullest))
		strv_addf(&parts, "%.0f%% full", fullest);
	if (*get_text(target, "before"))
		strv_addf(&parts, "before each sample: %s", get_text(target, "before"));
	if (*get_text(target, "after"))
		strv_addf(&parts, "after each: %s", get_text(target, "after"));
	return strv_join(&parts, ", ");
}

/* Frees `text`. */
static void add_titled(const char *title, char *text, struct strv *paragraphs)
{
	AUTO_FREE char *owned = text;

	strv_addf(paragraphs, "%s: %s", title, owned);
}

static void add_sources(const struct table *table, struct strv *paragraphs)
{
	for (size_t i = 0; i < table->run_count; i++)
		strv_addf(paragraphs, "%s: %s",
			  table_origin(table) == ORIGIN_LOGS ? "Logs" : "Posted",
			  get_text(json_object_get(table->runs[i]->header, "machine"), "source"));
}

static void add_model(const json_t *target, struct strv *paragraphs)
{
	AUTO_STRV struct strv keys = { 0 };
	AUTO_FREE char *text = NULL;

	strv_split(&keys, get_text(target, "disk_model"), ",");
	text = strv_join(&keys, ", ");
	text_replace(&text, xprintf("Model %s: %s", get_text(target, "disk"), text));
	if (keys.count)
		strv_add_once(paragraphs, text);
}

static void add_places(const struct table *table, const struct row_names *names,
		       struct strv *paragraphs)
{
	for (size_t i = 0; i < table->row_count; i++) {
		const struct row *row = &table->rows[i];
		AUTO_FREE char *numbered = xprintf("System %zu", row->system + 1);

		if (table_first_row(table, row->system) == row)
			add_titled(names->kernels_differ ? numbered : "System",
				   setting_of_system(table, row), paragraphs);
	}
	for (size_t i = 0; i < table->row_count; i++) {
		AUTO_FREE char *title = xprintf("Target %s", names->rows.items[i]);

		if (table->rows[i].facts)
			add_titled(title, setting_of_target(table, i), paragraphs);
	}
	for (size_t i = 0; i < table->row_count; i++)
		add_model(table->rows[i].target, paragraphs);
}

/* "ext4", or where there are several, "old ext4 for new ext4; old xfs for new xfs". */
static char *setting_of_reference(const struct table *table, const struct row_names *names)
{
	AUTO_STRV struct strv references = { 0 };
	AUTO_STRV struct strv clauses = { 0 };

	for (size_t i = 0; i < table->cell_count; i++)
		if (table->cells[i].reference)
			strv_add_once(&references,
				      row_names_at(names, table->cells[i].reference->row));
	if (references.count < 2)
		return xstrdup(references.count ? references.items[0] : "none for these rows");
	for (size_t k = 0; k < references.count; k++) {
		AUTO_STRV struct strv rows = { 0 };
		AUTO_FREE char *joined = NULL;

		for (const struct cell *cell = table->cells;
		     cell < table->cells + table->cell_count; cell++)
			if (cell->reference && cell->reference != cell &&
			    text_is(row_names_at(names, cell->reference->row), references.items[k]))
				strv_add_once(&rows, row_names_at(names, cell->row));
		joined = strv_join_prose(&rows);
		strv_addf(&clauses, "%s for %s", references.items[k],
			  rows.count ? joined : "itself");
	}
	return strv_join(&clauses, "; ");
}

void setting_of_page(const struct page *page, struct strv *paragraphs)
{
	if (*get_text(table_job(page->tables[0]), "name"))
		add_titled("Job", setting_of_job(page->tables[0]), paragraphs);
	for (size_t i = 0; i < page->table_count; i++) {
		if (table_origin(page->tables[i]) == ORIGIN_RESULTS)
			add_places(page->tables[i], &page->names[i], paragraphs);
		else
			add_sources(page->tables[i], paragraphs);
		if (page->tables[i]->reference_named)
			add_titled("Reference",
				   setting_of_reference(page->tables[i], &page->names[i]),
				   paragraphs);
	}
}
