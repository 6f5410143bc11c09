#include "harness/stats/sides.h"

#include <stdlib.h>
#include <string.h>

#include "harness/stats/names.h"
#include "lib/util/intern.h"
#include "lib/util/units.h"

static void add_detail(struct strv *parts, const char *lead, const char *text)
{
	if (*text)
		strv_addf(parts, "%s%s", lead, text);
}

const char *side_system_text(const struct row *row)
{
	const char *label = row->kernel->label;
	const char *release = row->kernel->release;
	AUTO_STRV struct strv parts = { 0 };

	strv_add(&parts, label);
	add_detail(&parts, "Linux ", text_is(label, release) ? "" : release);
	add_detail(&parts, "guest from ", row->kernel->image);
	if (row->kernel->copy > 1)
		strv_addf(&parts, "#%d", (int)row->kernel->copy);
	add_detail(&parts, "on ", row->machine->host);
	add_detail(&parts, "logs in ", row->machine->source);
	add_detail(&parts, "built ", row->kernel->build);
	return intern_join(&parts, ", ");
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
		return text_is(choice, row->kernel->label);
	if (naming == BY_NUMBER)
		return parse_count(choice + (*choice == '#'), number, number, &given, &ignored) ==
		       0;
	return *choice &&
	       (text_is(choice, row->kernel->release) || text_is(choice, row->kernel->image) ||
		text_is(choice, row->machine->host));
}

struct systems {
	const struct row **rows;
	size_t count;
};

static void find_systems(const struct summary *summary, struct systems *systems)
{
	AUTO_MAP struct map seen = { 0 };

	for (const struct table *table = summary->tables;
	     table < summary->tables + summary->table_count; table++)
		for (size_t i = 0; i < table->row_count; i++)
			if (map_add(&seen, side_system_text(&table->rows[i])))
				*ARRAY_PUSH(systems->rows, systems->count) = &table->rows[i];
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
	for (size_t i = 0; i < systems->count; i++)
		error_append(err, "\n  %zu  %s", i + 1,
			     intern_printable(side_system_text(systems->rows[i])));
	return -1;
}

/* Cells that a report hides count too, so that no choice of rows or loads changes a verdict. */
static struct side side_of(const struct summary *summary, const struct row *system)
{
	struct side side = { .summary = summary };

	for (const struct table *table = summary->tables;
	     table < summary->tables + summary->table_count; table++)
		for (size_t i = 0; i < table->cell_count + table->hidden_cells; i++)
			if (!table->cells[i].posted &&
			    text_is(side_system_text(&table->rows[table->cells[i].row]),
				    side_system_text(system)))
				*ARRAY_PUSH(side.cells, side.count) =
					line_of(table, &table->cells[i]);
	return side;
}

struct sides sides_of(const struct summary *summary)
{
	struct systems systems = { 0 };
	struct sides sides = { 0 };

	find_systems(summary, &systems);
	for (size_t i = 0; i < systems.count; i++) {
		const struct side side = side_of(summary, systems.rows[i]);

		if (side.count)
			*ARRAY_PUSH(sides.items, sides.count) = side;
	}
	free(systems.rows);
	return sides;
}

void sides_free(struct sides *sides)
{
	for (size_t i = 0; i < sides->count; i++)
		side_free(&sides->items[i]);
	free(sides->items);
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
	if (picked < systems.count)
		*side = side_of(summary, systems.rows[picked]);
	free(systems.rows);
	return result;
}

void side_name_rows(const struct side *side)
{
	for (size_t i = 0; i < side->summary->table_count; i++)
		table_name_rows(&side->summary->tables[i]);
}

void side_free(struct side *side)
{
	free(side->cells);
}

/* How alike two cells must be. */
struct likeness {
	enum identity least;
	bool across_versions; /* see conditions_match_across_versions() */
};

static bool are_alike(const struct line *a, const struct line *b, struct likeness likeness)
{
	const struct conditions first = line_conditions(a);
	const struct conditions second = line_conditions(b);

	if (!text_is(first.load->name, second.load->name))
		return false;
	/* A log says nothing about its build or its target. */
	if (table_origin(a->table) == ORIGIN_LOGS || table_origin(b->table) == ORIGIN_LOGS)
		return text_is(first.plan->job.name, second.plan->job.name) &&
		       !first.target->other && !second.target->other;
	if (likeness.across_versions)
		return conditions_match_across_versions(&first, &second, likeness.least);
	return text_is(a->block->baseline_for, b->block->baseline_for) &&
	       conditions_match(&first, &second, likeness.least);
}

static const char *last_started(const struct line *line)
{
	const char *last = "";

	for (size_t i = 0; i < line->cell->run_count; i++)
		if (strcmp(line->cell->runs[i]->header.started, last) > 0)
			last = line->cell->runs[i]->header.started;
	return last;
}

/* Of one experiment that a side has from several versions of contest, the latest counts. */
static const struct line *only_like(const struct line *cell, const struct side *side,
				    struct likeness likeness)
{
	const struct line *found = NULL;

	for (const struct line *other = side->cells; other < side->cells + side->count; other++) {
		if (!are_alike(cell, other, likeness))
			continue;
		if (found && (table_origin(cell->table) == ORIGIN_LOGS ||
			      !are_alike(found, other, (struct likeness){ IDENTITY_PLACE, true })))
			return NULL;
		if (!found || strcmp(last_started(other), last_started(found)) > 0)
			found = other;
	}
	return found;
}

const struct line *side_partner(const struct side *own, const struct line *cell,
				const struct side *other)
{
	for (enum identity least = IDENTITY_PLACE; least <= IDENTITY_ALWAYS; least++) {
		for (int across = 0; across <= 1; across++) {
			const struct likeness likeness = { least, across };
			const struct line *partner = only_like(cell, other, likeness);

			if (partner && only_like(partner, own, likeness) == cell)
				return partner;
		}
	}
	return NULL;
}

void side_mismatch(const struct line *cell, const struct side *other, bool cell_is_old,
		   struct strv *lines)
{
	const struct conditions own = line_conditions(cell);
	AUTO_STRV struct strv fewest = { 0 };
	bool found = false;

	for (size_t i = 0; i < other->count; i++) {
		const struct conditions its = line_conditions(&other->cells[i]);
		AUTO_STRV struct strv differences = { 0 };

		if (!text_is(own.load->name, its.load->name))
			continue;
		conditions_diff(cell_is_old ? &own : &its, cell_is_old ? &its : &own, &differences);
		if (!found || differences.count < fewest.count) {
			strv_free(&fewest);
			strv_extend(&fewest, &differences);
		}
		found = true;
	}
	if (!found)
		strv_addf(&fewest, "only the %s has %s", cell_is_old ? "old" : "new",
			  own.load->name);
	else if (!fewest.count)
		strv_addf(&fewest, "%s is there several times, or its tree differs",
			  own.load->name);
	for (size_t i = 0; i < fewest.count; i++)
		strv_add_once(lines, fewest.items[i]);
}
