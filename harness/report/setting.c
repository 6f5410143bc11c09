#include "harness/report/setting.h"

#include <math.h>

#include "lib/util/text.h"
#include "lib/util/units.h"

char *setting_of_job(const struct table *table)
{
	const struct settings *settings = &table_plan(table)->settings;
	AUTO_FREE char *params = params_text(table_job(table));

	if (table_origin(table) != ORIGIN_RESULTS)
		return xstrdup(table_job(table)->name);
	return xprintf("%s (%s); -j%d; cache: %s%s", table_job(table)->name, params,
		       (int)settings->make_jobs, cache_method_name(settings->cache),
		       settings->probes ? "; with probes" : "");
}

static bool is_same_job(const struct page *a, const struct page *b)
{
	return text_is(table_job(a->tables[0])->name, table_job(b->tables[0])->name);
}

static const struct pairs *params_of(const struct page *page)
{
	return &table_job(page->tables[0])->params;
}

char *setting_name_of_page(const struct pages *pages, const struct page *page)
{
	const char *name = table_job(page->tables[0])->name;
	AUTO_STRV struct strv differing = { 0 };
	AUTO_FREE char *joined = NULL;
	const struct pairs *own = params_of(page);

	for (const struct page *other = pages->items; other < pages->items + pages->count;
	     other++) {
		AUTO_STRV struct strv lines = { 0 };

		if (other == page || !is_same_job(other, page))
			continue;
		pairs_diff("", own, params_of(other), &lines);
		if (!lines.count)
			return setting_of_job(page->tables[0]);
		for (size_t i = 0; i < own->names.count; i++) {
			AUTO_FREE char *pair =
				xprintf("%s=%s", own->names.items[i], own->texts.items[i]);

			if (!text_is(own->texts.items[i],
				     pairs_get(params_of(other), own->names.items[i])))
				strv_add_once(&differing, pair);
		}
	}
	joined = strv_join(&differing, ", ");
	return differing.count ? xprintf("%s (%s)", name, joined) : xstrdup(name);
}

static void add_size(struct strv *parts, int64_t bytes, const char *what)
{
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
	const char *label = row->kernel->label;
	const char *release = row->kernel->release;
	const int64_t cpus = row->kernel->cpus;
	AUTO_FREE char *engine = engine_text(row->kernel);
	AUTO_STRV struct strv parts = { 0 };

	if (text_is(label, release))
		strv_addf(&parts, "Linux %s", release);
	else
		strv_addf(&parts, "%s (Linux %s)", label, release);
	if (*row->kernel->image)
		strv_addf(&parts, "%s guest from %s", engine, row->kernel->image);
	if (table_has_several_machines(table))
		strv_addf(&parts, "on %s", row->machine->host);
	add_text(&parts, row->machine->cpu);
	if (cpus != UNKNOWN)
		strv_addf(&parts, "%d CPU%s", (int)cpus, cpus == 1 ? "" : "s");
	add_size(&parts, row->kernel->memory.memory_bytes, "of memory");
	add_size(&parts, row->kernel->memory.memory_limit_bytes, "memory limit");
	add_size(&parts, row->kernel->memory.dirty_limit_bytes, "dirty limit");
	add_text(&parts, row->kernel->compiler);
	strv_addf(&parts, "CPU time by %s", row->kernel->accounting);
	return strv_join(&parts, ", ");
}

static char *place_of(const struct target_spec *target)
{
	const char *kind = target_kind_name(target->kind);
	const uint64_t bytes = target->size_bytes;

	if (!bytes)
		return xprintf("%s %s", kind, target->path);
	return xprintf("%s %s", size_about(bytes).text,
		       text_is(kind, "device") ? target->path : kind);
}

static char *setting_of_target(const struct table *table, size_t row)
{
	const struct target_spec *target = table->rows[row].target;
	const struct facts *facts = table->rows[row].facts;
	const char *driver = facts->driver;
	const bool guest = *table->rows[row].kernel->image;
	AUTO_STRV struct strv parts = { 0 };
	double fullest = (double)NAN;
	AUTO_FREE char *disks = row_schedulers(&table->rows[row]);

	strv_take(&parts, place_of(target));
	if (*target->disk_model)
		strv_addf(&parts, "on the model %s", target->disk);
	else if (*row_disk(&table->rows[row]))
		strv_addf(&parts, "disk %s", row_disk(&table->rows[row]));
	if ((guest || *target->disk_model) && *facts->block.device)
		strv_addf(&parts, "as %s (%s)", facts->block.device, facts->block.scheduler);
	if (*disks)
		strv_addf(&parts, "on %s%s", guest ? "the host's " : "", disks);
	if (*driver && (!text_is(driver, target->type) || target->other))
		strv_addf(&parts, "%s driver", driver);
	for (size_t i = 0; i < table->cell_count; i++)
		if (table->cells[i].row == row)
			fullest = fmax(fullest, table->cells[i].figures.used_pct);
	if (isfinite(fullest))
		strv_addf(&parts, "%.0f%% full", fullest);
	if (*target->before)
		strv_addf(&parts, "before each sample: %s", target->before);
	if (*target->after)
		strv_addf(&parts, "after each: %s", target->after);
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
			  table->runs[i]->header.machine.source);
}

static void add_model(const struct target_spec *target, struct strv *paragraphs)
{
	AUTO_STRV struct strv keys = { 0 };
	AUTO_FREE char *text = NULL;

	strv_split(&keys, target->disk_model, ",");
	text = strv_join(&keys, ", ");
	text_replace(&text, xprintf("Model %s: %s", target->disk, text));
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

		if (table->rows[i].facts->known)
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
	if (*table_job(page->tables[0])->name)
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
