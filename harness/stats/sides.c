#include "harness/stats/sides.h"

#include <stdlib.h>

#include "lib/util/text.h"
#include "lib/util/units.h"

const struct row *placed_row(const struct placed_cell *placed)
{
	return &placed->table->rows[placed->cell->row];
}

const struct block *placed_block(const struct placed_cell *placed)
{
	return &placed->table->blocks[placed->cell->block];
}

static void add_detail(struct strv *parts, const char *lead, const char *text)
{
	if (*text)
		strv_addf(parts, "%s%s", lead, text);
}

char *side_system_text(const struct row *row)
{
	const char *label = get_text(row->kernel, "label");
	const char *release = get_text(row->kernel, "release");
	AUTO_STRV struct strv parts = { 0 };

	strv_add(&parts, label);
	add_detail(&parts, "Linux ", text_is(label, release) ? "" : release);
	add_detail(&parts, "guest from ", get_text(row->kernel, "image"));
	if (get_counter(row->kernel, "copy") > 1)
		strv_addf(&parts, "#%d", (int)get_counter(row->kernel, "copy"));
	add_detail(&parts, "on ", get_text(row->machine, "host"));
	add_detail(&parts, "logs in ", get_text(row->machine, "source"));
	add_detail(&parts, "built ", get_text(row->kernel, "build"));
	return strv_join(&parts, ", ");
}

/* A label goes before anything else that has the same spelling. */
enum naming {
	BY_LABEL,
	BY_OTHER_NAME,
	BY_NUMBER,
	NAMINGS
};

static bool is_named(const struct row *row, size_t number, const char *choice, enum naming naming)
{
	struct error ignored;
	uint64_t given;

	if (naming == BY_LABEL)
		return text_is(choice, get_text(row->kernel, "label"));
	if (naming == BY_NUMBER)
		return parse_count(choice + (*choice == '#'), number, number, &given, &ignored) ==
		       0;
	return *choice && (text_is(choice, get_text(row->kernel, "release")) ||
			   text_is(choice, get_text(row->kernel, "image")) ||
			   text_is(choice, get_text(row->machine, "host")));
}

struct systems {
	const struct row **rows;
	size_t count;
};

static bool same_system(const struct row *a, const struct row *b)
{
	AUTO_FREE char *first = side_system_text(a);
	AUTO_FREE char *second = side_system_text(b);

	return text_is(first, second);
}

static void find_systems(const struct summary *summary, struct systems *systems)
{
	for (size_t i = 0; i < summary->table_count; i++) {
		for (size_t k = 0; k < summary->tables[i].row_count; k++) {
			const struct row *row = &summary->tables[i].rows[k];
			size_t known = 0;

			while (known < systems->count && !same_system(systems->rows[known], row))
				known++;
			if (known == systems->count)
				*ARRAY_PUSH(systems->rows, systems->count) = row;
		}
	}
}

/* Returns its index, or SIZE_MAX unless just one fits. */
static size_t pick_system(const struct systems *systems, const char *choice)
{
	for (enum naming naming = 0; naming < NAMINGS; naming++) {
		size_t found = SIZE_MAX;
		size_t fitting = 0;

		for (size_t i = 0; i < systems->count; i++) {
			if (choice && !is_named(systems->rows[i], i + 1, choice, naming))
				continue;
			found = i;
			fitting++;
		}
		if (fitting)
			return fitting == 1 ? found : SIZE_MAX;
	}
	return SIZE_MAX;
}

static int list_systems(const struct systems *systems, const char *choice, const char *option,
			struct error *err)
{
	if (!systems->count)
		return fail(err, "there are no samples");
	if (choice)
		error_set(err,
			  "%s %s does not name exactly one of these; give a label or a number:",
			  option, choice);
	else
		error_set(err,
			  "there are several kernels or machines; pick one with %s, by its label "
			  "or number:",
			  option);
	for (size_t i = 0; i < systems->count; i++) {
		AUTO_FREE char *text = side_system_text(systems->rows[i]);
		AUTO_FREE char *shown = text_printable(text);

		error_append(err, "\n  %zu  %s", i + 1, shown);
	}
	return -1;
}

static void add_cells(struct side *side, const struct table *table, const struct row *system)
{
	for (size_t i = 0; i < table->cell_count; i++)
		if (same_system(&table->rows[table->cells[i].row], system))
			*ARRAY_PUSH(side->cells, side->count) =
				(struct placed_cell){ table, &table->cells[i] };
}

int side_choose(struct side *side, const struct summary *summary, const char *choice,
		const char *option, struct error *err)
{
	struct systems systems = { 0 };
	size_t picked;
	int result;

	for (size_t i = 0; i < summary->table_count; i++)
		if (table_origin(&summary->tables[i]) == ORIGIN_POSTED)
			return fail(err, "a posted table has no single samples, so it cannot be "
					 "compared; \"contest report\" sets it beside yours");
	find_systems(summary, &systems);
	picked = pick_system(&systems, choice);
	result = picked == SIZE_MAX ? list_systems(&systems, choice, option, err) : 0;
	for (size_t i = 0; picked < systems.count && i < summary->table_count; i++)
		add_cells(side, &summary->tables[i], systems.rows[picked]);
	free(systems.rows);
	return result;
}

void side_free(struct side *side)
{
	free(side->cells);
}

static bool agree(const json_t *a, const json_t *b, const char *names)
{
	AUTO_STRV struct strv keys = { 0 };

	strv_split(&keys, names, " ");
	for (size_t i = 0; i < keys.count; i++) {
		const json_t *first = json_object_get(a, keys.items[i]);
		const json_t *second = json_object_get(b, keys.items[i]);

		if (!json_equal(first ? first : json_null(), second ? second : json_null()))
			return false;
	}
	return true;
}

/* Where a target or a tree lies, and an image's size, often go with the machine. */
static bool workloads_agree(const json_t *a, const json_t *b, bool exactly)
{
	const bool same_tree = !exactly && json_object_get(a, "tree") && agree(a, b, "tree");
	const json_t *others = json_object_get(b, "params");
	const char *key;
	json_t *value;

	json_object_foreach(json_object_get(a, "params"), key, value) {
		const bool path = same_tree && *get_text(others, key) == '/' &&
				  (text_is(key, "tree") || text_is(key, "source"));

		if (!path && !json_equal(value, json_object_get(others, key)))
			return false;
	}
	return agree(a, b, "name");
}

/* From the closest. The tags may be what two runs differ in, or what tells their rows apart. */
enum likeness {
	EXACTLY,
	WHEREVER,
	WITH_ANY_TAG,
	LIKENESSES
};

static bool are_alike(const struct placed_cell *a, const struct placed_cell *b,
		      enum likeness likeness)
{
	const bool exactly = likeness == EXACTLY;
	const struct block *first = placed_block(a);
	const struct block *second = placed_block(b);

	/* A log says nothing about its build or its target. */
	if (table_origin(a->table) == ORIGIN_LOGS || table_origin(b->table) == ORIGIN_LOGS)
		return agree(table_job(a->table), table_job(b->table), "name") &&
		       agree(first->load, second->load, "name") && !row_is_other(placed_row(a)) &&
		       !row_is_other(placed_row(b));
	return workloads_agree(table_job(a->table), table_job(b->table), exactly) &&
	       agree(table_plan(a->table), table_plan(b->table), TABLE_PLAN_KEYS) &&
	       workloads_agree(first->load, second->load, exactly) &&
	       first->head_start_ns == second->head_start_ns &&
	       !first->load_target == !second->load_target &&
	       agree(placed_row(a)->target, placed_row(b)->target,
		     "kind type mount_options mkfs_options copy other disk_model") &&
	       text_is(row_disk(placed_row(a)), row_disk(placed_row(b))) &&
	       (likeness == WITH_ANY_TAG ||
		agree(placed_row(a)->target, placed_row(b)->target, "tag")) &&
	       (!exactly || (agree(placed_row(a)->target, placed_row(b)->target,
				   "path size_bytes before after") &&
			     agree(first->load_target, second->load_target, "path") &&
			     agree(first->job_target, second->job_target, "path")));
}

static const struct placed_cell *only_like(const struct placed_cell *cell, const struct side *side,
					   enum likeness likeness)
{
	const struct placed_cell *found = NULL;

	for (size_t i = 0; i < side->count; i++) {
		if (!are_alike(cell, &side->cells[i], likeness))
			continue;
		if (found)
			return NULL;
		found = &side->cells[i];
	}
	return found;
}

const struct placed_cell *side_partner(const struct side *own, const struct placed_cell *cell,
				       const struct side *other)
{
	for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++) {
		const struct placed_cell *partner = only_like(cell, other, likeness);

		if (partner && only_like(partner, own, likeness) == cell)
			return partner;
	}
	return NULL;
}
