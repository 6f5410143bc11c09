/* Where the samples were taken, in full and in short. */
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "harness/disk/model.h"
#include "harness/record/names.h"
#include "harness/report/caveats.h"
#include "harness/report/parts.h"
#include "harness/stats/figures.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define MOST_RUNS_NAMED 8
#define MINUTE_LENGTH 16 /* of an ISO 8601 time */
/* The dirty limit follows free memory. Limits within this factor are one. */
#define SAME_LIMIT_WITHIN 1.1

static void add_fact(struct entries *facts, const char *term, const char *text)
{
	if (*text)
		entries_add(facts, term, text);
}

static void add_size(struct strv *parts, int64_t bytes, const char *what)
{
	if (bytes != UNKNOWN)
		strv_addf(parts, "%s %s", size_about((uint64_t)bytes).text, what);
}

static void add_text(struct strv *parts, const char *before, const char *text, const char *after)
{
	if (*text)
		strv_addf(parts, "%s%s%s", before, text, after);
}

static const char *system_text(const struct table *table, const struct row *row)
{
	const struct kernel *kernel = row->kernel;
	AUTO_FREE char *engine = engine_text(kernel);
	AUTO_STRV struct strv parts = { 0 };

	if (text_is(kernel->label, kernel->release))
		strv_addf(&parts, "Linux %s", kernel->release);
	else
		strv_addf(&parts, "%s (Linux %s)", kernel->label, kernel->release);
	if (*kernel->image)
		strv_addf(&parts, "%s guest from %s", engine, kernel->image);
	if (table_has_several_machines(table))
		strv_addf(&parts, "on %s", row->machine->host);
	add_text(&parts, "", row->machine->cpu, "");
	if (kernel->cpus != UNKNOWN)
		strv_addf(&parts, "%d CPU%s", (int)kernel->cpus, kernel->cpus == 1 ? "" : "s");
	add_size(&parts, kernel->memory.memory_bytes, "of memory");
	add_size(&parts, kernel->memory.memory_limit_bytes, "memory limit");
	add_text(&parts, "", kernel->compiler, "");
	add_text(&parts, "", clock_name(table->plan->settings.clock), " time");
	add_text(&parts, "CPU time by ", kernel->accounting, "");
	return intern_join(&parts, ", ");
}

static void add_storage(const struct row *row, struct strv *parts)
{
	const struct target_spec *target = row->target;
	const char *kind = target_kind_name(target->kind);

	if (target->size_bytes)
		strv_addf(parts, "%s %s", size_about(target->size_bytes).text,
			  target->kind == TARGET_DEVICE ? target->path : kind);
	else
		strv_addf(parts, "%s %s", kind, target->path);
	if (*target->disk_model)
		strv_addf(parts, "on the model %s", target->disk);
	else
		add_text(parts, "disk ", row->target->disk, "");
}

/* "vda (mq-deadline, write back)". */
static const char *device_text(const char *name, const char *scheduler, const char *write_cache)
{
	AUTO_STRV struct strv parts = { 0 };

	add_text(&parts, "scheduler ", scheduler, "");
	add_text(&parts, "", write_cache, "");
	return intern_printf(parts.count ? "%s (%s)" : "%s%s", name, intern_join(&parts, ", "));
}

/* The devices, from the filesystem down. One that contest made has its name by chance. */
static void add_devices(const struct row *row, struct strv *parts)
{
	const struct device_facts *block = &row->facts->block;
	const bool guest = *row->kernel->image;
	const bool made = guest || row->target->kind == TARGET_IMAGE;
	const char *name = !made			      ? block->device :
			   text_starts(block->device, "loop") ? "a loop device" :
								"a virtual disk";
	const char *text = device_text(name, block->scheduler, row->facts->write_cache);

	if (*block->device)
		strv_addf(parts, "on %s", text);
	add_text(parts, "in a file on ", block->backing, "");
	for (size_t i = 0; i < block->disk_count; i++) {
		const struct disk_facts *disk = &block->disks[i];

		text = device_text(disk->name, disk->scheduler, disk->write_cache);
		if (made || !text_is(disk->name, block->device))
			strv_addf(parts, "on %s%s", guest ? "the host's " : "", text);
		else if (*block->device)
			text_replace(&parts->items[parts->count - 1], xprintf("on %s", text));
	}
}

static const char *mount_text(const struct facts *facts)
{
	AUTO_STRV struct strv options = { 0 };
	AUTO_STRV struct strv defaults = { 0 };

	strv_split(&options, facts->mount_options, ",");
	strv_split(&defaults, facts->default_options, ",");
	for (size_t i = 0; i < defaults.count; i++)
		strv_add_once(&options, defaults.items[i]);
	return intern_join(&options, ", ");
}

static void add_filesystem(const struct row *row, struct strv *parts)
{
	const struct facts *facts = row->facts;
	const char *device = strrchr(facts->mkfs, ' ');

	if (*facts->driver && (!text_is(facts->driver, row->target->type) || row->target->other))
		strv_addf(parts, "%s driver", facts->driver);
	add_text(parts, "mounted ", mount_text(facts), "");
	if (*facts->mkfs)
		strv_addf(parts, "made by %.*s%s%s%s",
			  (int)(device ? (size_t)(device - facts->mkfs) : strlen(facts->mkfs)),
			  facts->mkfs, *facts->mkfs_version ? " (" : "", facts->mkfs_version,
			  *facts->mkfs_version ? ")" : "");
}

static struct strv parts_of(const struct table *table, const struct row *row)
{
	const double first = counter_figure(table->rows.items[0]->facts->dirty_limit_bytes);
	const double factor = counter_figure(row->facts->dirty_limit_bytes) / first;
	AUTO_FREE char *settings = target_fixed_settings(row->target);
	struct strv parts = { 0 };

	add_storage(row, &parts);
	add_devices(row, &parts);
	add_size(&parts,
		 (fmax(factor, 1 / factor) < SAME_LIMIT_WITHIN ? table->rows.items[0] : row)
			 ->facts->dirty_limit_bytes,
		 "dirty limit");
	add_text(&parts, "", settings, "");
	add_filesystem(row, &parts);
	add_text(&parts, "before each sample: ", row->target->before, "");
	add_text(&parts, "after each: ", row->target->after, "");
	return parts;
}

static void add_fullness(const struct table *table, struct strv *parts)
{
	struct range used = EMPTY_RANGE;

	for_each(cell, table->cells)
		range_add(&used, round(figure_used_pct(cell)));
	if (used.low < used.high)
		strv_addf(parts, "%.0f to %.0f%% full", used.low, used.high);
	else if (isfinite(used.low))
		strv_addf(parts, "%.0f%% full", used.low);
}

/* The parts that all known targets have. Returns how many such targets there are. */
static size_t find_shared(const struct table *table, struct strv *shared)
{
	size_t known = 0;

	for_each(row, table->rows) {
		AUTO_STRV struct strv parts = { 0 };
		struct strv kept = { 0 };

		if (!row->facts->known)
			continue;
		parts = parts_of(table, row);
		for (size_t k = 0; k < parts.count; k++)
			if (!known || strv_has(shared, parts.items[k]))
				strv_add(&kept, parts.items[k]);
		strv_free(shared);
		*shared = kept;
		known++;
	}
	return known;
}

static void add_targets(struct entries *facts, const struct table *table)
{
	AUTO_STRV struct strv shared = { 0 };
	const bool several = find_shared(table, &shared) > 1;
	const struct facts *previous = NULL;

	if (several) {
		add_fullness(table, &shared);
		add_fact(facts, "All targets", intern_join(&shared, "; "));
	}
	for_each(row, table->rows) {
		const char *term;
		AUTO_STRV struct strv parts = { 0 };
		AUTO_STRV struct strv own = { 0 };

		if (!row->facts->known || row->facts == previous)
			continue;
		previous = row->facts;
		parts = parts_of(table, row);
		for (size_t k = 0; k < parts.count; k++)
			if (!several || !strv_has(&shared, parts.items[k]))
				strv_add(&own, parts.items[k]);
		if (!several)
			add_fullness(table, &own);
		/* The variants of a job or load share their target. */
		term = intern_printf("Target %s%s%s",
				     !*row_varied(row) ? row->name :
				     *row->base_name   ? row->base_name :
							 row->target_name,
				     *row->target->varied ? " " : "", row->target->varied);
		add_fact(facts, term, intern_join(&own, "; "));
	}
}

static void add_rows(struct entries *facts, const struct table *table)
{
	AUTO_MAP struct map systems = { 0 };

	for_each(row, table->rows) {
		const char *term = intern_printf("System %zu", row->system + 1);

		if (map_add(&systems, term))
			add_fact(facts, table->kernels_differ ? term : "System",
				 system_text(table, row));
	}
	add_targets(facts, table);
	for_each(row, table->rows) {
		const char *term = intern_printf("Model %s", row->target->disk);
		AUTO_STRV struct strv keys = { 0 };

		strv_split(&keys, row->target->disk_model, ",");
		add_fact(facts, term, intern_join(&keys, ", "));
	}
}

static const char *reference_text(const struct table *table)
{
	AUTO_STRV struct strv references = { 0 };

	for_each(cell, table->cells)
		if (cell->reference)
			strv_add_once(&references, cell->reference->row->name);
	if (references.count > 1)
		return intern_printf("of %s, the one most like each row",
				     intern_prose(&references));
	return references.count ? intern_prose(&references) : "none for these rows";
}

const char *run_text(const struct run *run, bool identities)
{
	AUTO_STRV struct strv parts = { 0 };
	AUTO_FREE char *started = must(strndup(run->header.started, MINUTE_LENGTH));

	if (strchr(started, 'T'))
		*strchr(started, 'T') = ' ';
	add_text(&parts, "", run_file_shown(run, identities), "");
	add_text(&parts, "started ", started, " UTC");
	add_text(&parts, "contest ", run->header.version, "");
	return intern_join(&parts, ", ");
}

/* Each file once, though it may hold a run for each job or section. */
static void add_runs(const struct report *report, struct entries *entries)
{
	static const char *const terms[] = {
		[ORIGIN_RESULTS] = "Run",
		[ORIGIN_LOGS] = "Logs",
		[ORIGIN_POSTED] = "Posted",
	};
	AUTO_MAP struct map files = { 0 };

	for_each(table, report->summary.tables) {
		for (size_t k = 0; k < table->run_count; k++) {
			const struct run *run = table->runs[k];
			const char *source = run->header.machine.source;

			if (map_add(&files, *source ? source : run->file) &&
			    map_count(&files) <= MOST_RUNS_NAMED)
				entries_add(entries, terms[run->origin],
					    *source ? source :
						      run_text(run, report->request->identities));
		}
	}
	if (map_count(&files) > MOST_RUNS_NAMED)
		entries_add(entries, "Runs",
			    intern_printf("%zu more", map_count(&files) - MOST_RUNS_NAMED));
}

/* Whether another job has something else under the term of this fact. */
static bool is_disputed(const struct entries *all, size_t count, const struct entries *own,
			const struct entry *fact)
{
	for (const struct entries *other = all; other < all + count; other++)
		for (size_t i = 0; other != own && i < other->count; i++)
			if (other->items[i].term == fact->term &&
			    other->items[i].text != fact->text)
				return true;
	return false;
}

void add_setup(const struct report *report, struct section *section)
{
	AUTO_FREE struct entries *facts = xcalloc(report->tables.count, sizeof(*facts));
	struct entries entries = { 0 };

	for (size_t i = 0; i < report->tables.count; i++) {
		const struct table *table = report->tables.items[i];

		if (table->origin == ORIGIN_RESULTS)
			add_rows(&facts[i], table);
		if (table->reference_named)
			add_fact(&facts[i], "Reference", reference_text(table));
	}
	for (size_t i = 0; i < report->tables.count; i++)
		for (size_t k = 0; k < facts[i].count; k++)
			entries_add(&entries,
				    is_disputed(facts, report->tables.count, &facts[i],
						&facts[i].items[k]) ?
					    intern_printf("%s, for %s", facts[i].items[k].term,
							  report->tables.items[i]->name) :
					    facts[i].items[k].term,
				    facts[i].items[k].text);
	for (size_t i = 0; i < report->tables.count; i++)
		entries_free(&facts[i]);
	add_runs(report, &entries);
	section_add_list(section, ITEM_TERMS, NULL, &entries);
}

/* "UML, 1 CPU, 241M". */
static const char *machine_summary(const struct row *row)
{
	const struct kernel *kernel = row->kernel;
	const int64_t limit = kernel->memory.memory_limit_bytes;
	AUTO_STRV struct strv parts = { 0 };

	if (*kernel->image)
		strv_addf(&parts, "%s%s", text_intern_taken(g_ascii_strup(kernel->engine, -1)),
			  text_is(kernel->acceleration, "kvm") ? " with KVM" : "");
	else if (row->machine->virtual)
		strv_add(&parts, "virtual machine");
	if (kernel->cpus != UNKNOWN)
		strv_addf(&parts, "%d CPU%s", (int)kernel->cpus, kernel->cpus == 1 ? "" : "s");
	if (kernel->memory.memory_bytes != UNKNOWN)
		strv_add(&parts,
			 size_about(
				 (uint64_t)(limit == UNKNOWN ? kernel->memory.memory_bytes : limit))
				 .text);
	return intern_join(&parts, ", ");
}

static const char *disk_summary(const struct target_spec *target)
{
	const size_t length = strcspn(target->disk, ":,");

	for (size_t i = 0; *target->disk_model && i < disk_models_count; i++)
		if (text_is(disk_models[i].name, intern_printf("%.*s", (int)length, target->disk)))
			return intern_printf(target->disk[length] ? "a model of %s (%s)" :
								    "a model of %s%.0s",
					     disk_models[i].summary, target->disk);
	if (*target->disk_model)
		return intern_printf("a model of a disk (%s)", target->disk);
	return target->kind == TARGET_IMAGE  ? "an image file" :
	       target->kind == TARGET_DEVICE ? "a whole device" :
					       "an existing filesystem";
}

/* What a summary of the set-up lists, each without repeats. */
enum list {
	RELEASES,
	MACHINES,
	DISKS,
	SPEEDS, /* of the CPU, in virtual time */
	SCHEDULERS, /* of the rows whose names have none */
	SETTINGS,
	RUNS,
	REMARKS,
	LISTS,
};

static void add_btrfs_read_ahead(const struct cell *cell, struct strv *remarks)
{
	const int64_t own_kb = cell->row->facts->read_ahead_kb;

	if (!text_is(cell->row->target->type, "btrfs") || own_kb == UNKNOWN ||
	    strstr(cell->row->target->varied, "read_ahead_kb"))
		return;
	for_each(row, cell->table->rows)
		if (!text_is(row->target->type, "btrfs") && row->facts->read_ahead_kb != UNKNOWN &&
		    row->facts->read_ahead_kb != own_kb)
			strv_add_once(remarks, intern_printf("btrfs reads ahead %" PRId64
							     "K, not %" PRId64 "K.",
							     own_kb, row->facts->read_ahead_kb));
}

static bool names_scheduler(const struct row *row)
{
	return *varied_value(row->target->varied, "queue.scheduler");
}

static const char *clock_summary(const struct strv *speeds, bool partly)
{
	const bool plain = speeds->count == 1 && text_is(speeds->items[0], "x1");

	if (!speeds->count)
		return "";
	return intern_printf(", %sin virtual time%s", partly ? "partly " : "",
			     plain ? "" : intern_printf(" (CPU %s)", intern_prose(speeds)));
}

static void add_to_summary(const struct cell *cell, struct strv *lists)
{
	const struct row *row = cell->row;
	const struct device_facts *block = &row->facts->block;
	const struct settings *settings = &cell->table->plan->settings;
	const bool beneath = block->disk_count && !*row->kernel->image;

	/* Where the kernels differ, their labels name the rows. */
	strv_add_once(
		&lists[RELEASES],
		cell->table->kernels_differ || text_is(row->kernel->label, row->kernel->release) ?
			row->kernel->release :
			intern_printf("%s, labelled %s", row->kernel->release, row->kernel->label));
	strv_add_once(&lists[MACHINES], machine_summary(row));
	if (settings->clock == CLOCK_VIRTUAL)
		strv_add_once(&lists[SPEEDS], intern_printf("x%g", settings->cpu_speed));
	for (size_t i = 0; i < cell->run_count; i++)
		strv_add_once(&lists[RUNS], cell->runs[i]->header.run);
	if (row_is_other(row))
		return;
	strv_add_once(&lists[SETTINGS], text_intern_taken(target_fixed_settings(row->target)));
	if (row->facts->in_memory) {
		strv_add_once(&lists[REMARKS], intern_printf("%s lies in memory: " NOT_A_DISK ".",
							     row->target->type));
		return;
	}
	strv_add_once(&lists[DISKS], disk_summary(row->target));
	if (!names_scheduler(row))
		strv_add_once(&lists[SCHEDULERS],
			      beneath ? block->disks->scheduler : block->scheduler);
	if (*row->facts->driver && !text_is(row->facts->driver, row->target->type))
		strv_add_once(&lists[REMARKS],
			      intern_printf("%s is the %s driver.", row->target->type,
					    row->facts->driver));
	add_btrfs_read_ahead(cell, &lists[REMARKS]);
}

const char *setup_summary(struct cells cells)
{
	struct strv lists[LISTS] = { 0 };
	struct range rounds = EMPTY_RANGE;
	AUTO_STRV struct strv parts = { 0 };
	const char *text = NULL;
	bool pooled = false;
	bool real_time = false;
	bool named = false;

	for_each(cell, cells) {
		if (cell->table->origin != ORIGIN_RESULTS)
			continue;
		add_to_summary(cell, lists);
		range_add(&rounds, ceil((double)cell->sample_count / (double)cell->run_count));
		pooled = pooled || cell->table->run_count > 1;
		real_time = real_time || cell->table->plan->settings.clock != CLOCK_VIRTUAL;
		named = named || names_scheduler(cell->row);
	}
	strv_addf(&parts, "Linux %s (%s)%s%s%s", intern_prose(&lists[RELEASES]),
		  intern_join(&lists[MACHINES], "; "), lists[DISKS].count ? " on " : "",
		  intern_prose(&lists[DISKS]), clock_summary(&lists[SPEEDS], real_time));
	if (lists[SCHEDULERS].count == 1 &&
	    !(lists[SETTINGS].count == 1 && strstr(lists[SETTINGS].items[0], "scheduler")))
		add_text(&parts, text_is(lists[SCHEDULERS].items[0], "none") ? "scheduler " : "",
			 lists[SCHEDULERS].items[0], named ? " unless a row names another" : "");
	if (lists[SETTINGS].count == 1)
		add_text(&parts, "", lists[SETTINGS].items[0], "");
	strv_addf(&parts, "%s%.0f round%s.",
		  rounds.low < rounds.high ? intern_printf("%.0f to ", rounds.low) : "",
		  rounds.high, rounds.high == 1 ? "" : "s");
	if (pooled && lists[RUNS].count > 1)
		strv_addf(&lists[REMARKS], "These are %zu separate runs%s.", lists[RUNS].count,
			  cells_have_load(cells) ? ", each against its own Time with no load" : "");
	if (lists[RELEASES].count)
		text = intern_printf("%s%s%s", intern_join(&parts, "; "),
				     lists[REMARKS].count ? " " : "",
				     intern_join(&lists[REMARKS], " "));
	for (size_t i = 0; i < LISTS; i++)
		strv_free(&lists[i]);
	return text;
}
