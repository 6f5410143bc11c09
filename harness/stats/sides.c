#include "harness/stats/sides.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"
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
	uint64_t given;

	if (naming == BY_LABEL)
		return text_is(choice, row->kernel->label);
	if (naming == BY_NUMBER)
		return parse_count(choice + (*choice == '#'), number, number, &given,
				   IGNORED_ERROR) == 0;
	return *choice &&
	       (text_is(choice, row->kernel->release) || text_is(choice, row->kernel->image) ||
		text_is(choice, row->machine->host));
}

/* Cells that a report hides count too, so that no choice of rows or loads changes a verdict. */
struct sides sides_of(const struct summary *summary)
{
	AUTO_MAP struct map numbers = { 0 };
	struct sides sides = { 0 };

	for_each(table, summary->tables) {
		for_each(row, table->rows) {
			const char *system = side_system_text(row);

			if (table->runs[0]->sample_count &&
			    map_number(&numbers, system, strlen(system)) == sides.count)
				ARRAY_PUSH(sides.items, sides.count)->summary = summary;
		}
	}
	for_each(table, summary->tables) {
		for_each(cell, table->all_cells) {
			const char *system = side_system_text(cell->row);
			const size_t number = map_number(&numbers, system, strlen(system));

			if (number < sides.count && cell->sample_count)
				LIST_ADD(sides.items[number].cells, cell);
		}
	}
	return sides;
}

void sides_free(struct sides *sides)
{
	for (size_t i = 0; i < sides->count; i++)
		free(sides->items[i].cells.items);
	free(sides->items);
}

const struct side *sides_choose(const struct sides *sides, const char *choice, const char *option,
				struct error *err)
{
	const struct side *found = NULL;
	size_t fitting = 0;

	for (enum naming naming = 0; naming < NAMINGS && !fitting; naming++) {
		for (size_t i = 0; i < sides->count; i++) {
			if (choice &&
			    !is_named(sides->items[i].cells.items[0]->row, i + 1, choice, naming))
				continue;
			found = &sides->items[i];
			fitting++;
		}
	}
	if (fitting == 1)
		return found;
	if (!sides->count)
		error_set(err, "there are no samples");
	else if (choice)
		error_set(err,
			  "%s %s does not name exactly one of these; give a label or a number:",
			  option, choice);
	else
		error_set(err,
			  "there are several kernels or machines; pick one with %s, by its label "
			  "or number:",
			  option);
	for (size_t i = 0; i < sides->count; i++)
		error_append(
			err, "\n  %zu  %s", i + 1,
			intern_printable(side_system_text(sides->items[i].cells.items[0]->row)));
	return NULL;
}

/* How alike two cells must be. */
struct likeness {
	enum identity least;
	bool across_versions; /* see conditions_match_across_versions() */
};

static bool are_alike(const struct cell *a, const struct cell *b, struct likeness likeness)
{
	const struct conditions first = cell_conditions(a);
	const struct conditions second = cell_conditions(b);

	if (!text_is(first.load->name, second.load->name))
		return false;
	/* A log says nothing about its build or its target. */
	if (a->table->origin == ORIGIN_LOGS || b->table->origin == ORIGIN_LOGS)
		return text_is(first.plan->job.name, second.plan->job.name) &&
		       !first.target->other && !second.target->other;
	if (likeness.across_versions)
		return conditions_match_across_versions(&first, &second, likeness.least);
	return text_is(a->block->baseline_for, b->block->baseline_for) &&
	       conditions_match(&first, &second, likeness.least);
}

static const char *last_started(const struct cell *cell)
{
	const char *last = "";

	for (size_t i = 0; i < cell->run_count; i++)
		if (strcmp(cell->runs[i]->header.started, last) > 0)
			last = cell->runs[i]->header.started;
	return last;
}

/* Of one experiment that a side has from several versions of contest, the latest counts. */
static struct cell *only_like(const struct cell *cell, const struct side *side,
			      struct likeness likeness)
{
	struct cell *found = NULL;

	for_each(other, side->cells) {
		if (!are_alike(cell, other, likeness))
			continue;
		if (found && (cell->table->origin == ORIGIN_LOGS ||
			      !are_alike(found, other, (struct likeness){ IDENTITY_PLACE, true })))
			return NULL;
		if (!found || strcmp(last_started(other), last_started(found)) > 0)
			found = other;
	}
	return found;
}

struct cell *side_partner(const struct side *own, const struct cell *cell, const struct side *other)
{
	for (enum identity least = IDENTITY_PLACE; least <= IDENTITY_ALWAYS; least++) {
		for (int across = 0; across <= 1; across++) {
			const struct likeness likeness = { least, across };
			struct cell *partner = only_like(cell, other, likeness);

			if (partner && only_like(partner, own, likeness) == cell)
				return partner;
		}
	}
	return NULL;
}

void side_mismatch(const struct cell *cell, const struct side *other, bool cell_is_old,
		   struct strv *lines)
{
	const struct conditions own = cell_conditions(cell);
	AUTO_STRV struct strv fewest = { 0 };
	bool found = false;

	for_each(similar, other->cells) {
		const struct conditions its = cell_conditions(similar);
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
