#include "harness/report/findings.h"

#include "harness/stats/differences.h"
#include "lib/util/text.h"

#define OUTLIERS_NAMED 5

char *findings_differs_from(const struct line *line)
{
	const struct cell *cell = line->cell;
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < line->table->cell_count; i++) {
		const struct cell *other = &line->table->cells[i];

		if (other->block == cell->block &&
		    (cell_is_above(cell, other->row) || cell_is_above(other, cell->row)))
			strv_add(&names, row_names_at(line->names, other->row));
	}
	return strv_join(&names, "; ");
}

char *findings_disturbances(const struct cell *cell, const char *separator)
{
	AUTO_STRV struct strv names = { 0 };

	disturbances_named(cell->disturbances, &names);
	return strv_join(&names, separator);
}

struct pair_counts {
	size_t tested;
	size_t apart; /* on different machines, and so not compared */
};

static struct pair_counts count_pairs(const struct section *section, const struct table *table)
{
	const struct line *end = section->lines + section->line_count;
	struct pair_counts counts = { 0 };

	for (const struct line *a = section->lines; a < end; a++) {
		for (const struct line *b = a + 1;
		     a->table == table && b < end && b->table == table; b++) {
			if (!differences_can_compare(table, a->cell, b->cell))
				counts.apart++;
			else
				counts.tested += a->cell->tested && b->cell->tested;
		}
	}
	return counts;
}

static void add_differences(const struct section *section, const struct table *table,
			    struct strv *sentences)
{
	const bool baseline = block_is_baseline(section->block);
	AUTO_STRV struct strv clauses = { 0 };
	AUTO_STRV struct strv untested = { 0 };
	AUTO_FREE char *joined = NULL;
	const struct pair_counts pairs = count_pairs(section, table);
	size_t found = 0;

	for (size_t i = 0; i < section->line_count; i++) {
		const struct line *line = &section->lines[i];
		AUTO_STRV struct strv lower = { 0 };

		if (line->table != table || row_is_other(&table->rows[line->cell->row]))
			continue;
		if (!line->cell->tested &&
		    (!pairs.apart || line->cell->figures.runs < FEWEST_FOR_INTERVAL))
			strv_add(&untested, line_name(line));
		found += line->cell->above_count;
		for (size_t k = 0; k < line->cell->above_count; k++)
			strv_add(&lower, row_names_at(line->names, line->cell->above[k]));
		text_replace(&joined, strv_join_prose(&lower));
		if (lower.count)
			strv_addf(&clauses, "%s is %s than %s", line_name(line),
				  baseline ? "slower" : "slowed more", joined);
	}
	if (!pairs.tested && !pairs.apart)
		return;
	if (found < pairs.tested)
		strv_add(&clauses, found ? "the others cannot be told apart" :
					   "none; these rows cannot be told apart");
	text_replace(&joined, strv_join_prose(&untested));
	if (untested.count)
		strv_addf(&clauses, "there are too few runs to judge %s", joined);
	if (pairs.apart)
		strv_add(&clauses, "Times of different machines are not compared");
	text_replace(&joined, strv_join(&clauses, "; "));
	strv_addf(sentences, "Differences: %s.", joined);
}

static void add_outliers(const struct line *line, struct strv *sentences)
{
	const struct cell *cell = line->cell;
	AUTO_STRV struct strv times = { 0 };
	AUTO_FREE char *median = figure_shown(cell->figures.time_median_s, 3, 0);
	AUTO_FREE char *joined = NULL;

	for (size_t i = 0; i < cell->sample_count && times.count < OUTLIERS_NAMED; i++)
		if (figures_is_outlier(&cell->figures, cell->samples[i]))
			strv_take(&times,
				  figure_shown((double)cell->samples[i]->wall_ns / 1e9, 3, 0));
	if (cell->figures.outliers > OUTLIERS_NAMED)
		strv_add(&times, "other");
	joined = strv_join_prose(&times);
	if (times.count)
		strv_addf(sentences,
			  "Outliers: the mean of %s holds %s s, against a median of %s s.",
			  line_name(line), joined, median);
}

void findings_of(const struct section *section, struct strv *sentences)
{
	for (size_t i = 0; i < section->line_count; i++)
		if (!i || section->lines[i].table != section->lines[i - 1].table)
			add_differences(section, section->lines[i].table, sentences);
	for (size_t i = 0; i < section->line_count; i++)
		add_outliers(&section->lines[i], sentences);
}
