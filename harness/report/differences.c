#include "harness/stats/differences.h"

#include "harness/report/parts.h"
#include "lib/util/intern.h"

#define OUTLIERS_NAMED 5
/* Among more rows, it takes too long to work out why each other pair does not differ. */
#define MOST_ROWS_JUDGED 24

/* The lines of one table under one load. */
struct judging {
	const struct line *lines;
	size_t count;
	size_t measure;
	bool has[OUTCOME_NONE + 1];
	double within;
	struct difference widest; /* of the unsettled pairs */
};

static bool is_above(const struct line *a, const struct line *b, size_t measure)
{
	return a->cell->estimates[measure].value > b->cell->estimates[measure].value &&
	       cells_differ(a->table, a->cell, b->cell, measure);
}

static bool has_enough_runs(const struct line *line)
{
	return line->cell->figures.runs + line->cell->timed_out >= FEWEST_FOR_INTERVAL;
}

/* Under a load, Time is worth a word only where Ratio has not said the same. */
static const char *rows_below(const struct judging *judging, const struct line *line)
{
	const bool repeats =
		judging->measure == MEASURE_TIME && block_measure(line->block) != MEASURE_TIME;
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < judging->count; i++) {
		const struct line *other = &judging->lines[i];

		if (is_above(line, other, judging->measure) &&
		    !(repeats && is_above(line, other, MEASURE_RATIO)))
			strv_add(&names, other->row->name);
	}
	return intern_prose(&names);
}

/* Rows that lie above the same ones share a clause. */
static void add_pairs(const struct judging *judging, const char *relation, struct strv *clauses)
{
	AUTO_STRV struct strv below = { 0 };
	AUTO_MAP struct map told = { 0 };

	for (size_t i = 0; i < judging->count; i++)
		strv_add(&below, rows_below(judging, &judging->lines[i]));
	for (size_t i = 0; i < below.count; i++) {
		AUTO_STRV struct strv names = { 0 };

		if (!*below.items[i] || !map_add(&told, below.items[i]))
			continue;
		for (size_t k = i; k < below.count; k++)
			if (text_is(below.items[k], below.items[i]))
				strv_add(&names, judging->lines[k].row->name);
		strv_addf(clauses, "%s %s %s %s", intern_prose(&names),
			  names.count > 1 ? "are" : "is", relation, below.items[i]);
	}
}

static void judge_pair(struct judging *judging, const struct line *a, const struct line *b)
{
	const struct difference difference =
		difference_of(a->table, a->cell, b->cell, judging->measure);

	judging->has[difference.outcome] = true;
	if (difference.outcome == OUTCOME_SAME)
		judging->within = fmax(judging->within, difference.within);
	if (difference.outcome == OUTCOME_UNSETTLED &&
	    !(fabs(log(difference.factor)) < fabs(log(judging->widest.factor))))
		judging->widest = difference;
}

/* Why the other pairs are not named. */
static void add_rest(struct judging *judging, struct strv *clauses)
{
	const bool *has = judging->has;
	const bool found = clauses->count;

	if (judging->count > MOST_ROWS_JUDGED) {
		strv_add(clauses, found ? "no others are established" : "none is established");
		return;
	}
	for (size_t i = 0; i < judging->count; i++)
		for (size_t k = 0; k < i; k++)
			if (has_enough_runs(&judging->lines[i]) &&
			    has_enough_runs(&judging->lines[k]))
				judge_pair(judging, &judging->lines[i], &judging->lines[k]);
	if (has[OUTCOME_UNSETTLED])
		strv_addf(clauses, "not enough runs%s (about %u more round%s)",
			  found ? " for the others" : "", judging->widest.more_rounds,
			  judging->widest.more_rounds == 1 ? "" : "s");
	else if (has[OUTCOME_SAME])
		strv_addf(clauses, "%s the same within %.0f%%",
			  has[OUTCOME_DISTURBED] || has[OUTCOME_SEPARATE_RUNS] ? "some rows are" :
			  found						       ? "the others are" :
										 "none; the rows are",
			  percent_within(judging->within));
	if (has[OUTCOME_DISTURBED])
		strv_add(clauses, "gaps that disturbed samples could explain are left out");
	if (has[OUTCOME_SEPARATE_RUNS])
		strv_add(clauses, "rows of separate runs are not compared, as drift may part them");
	if (has[OUTCOME_SEPARATE_MACHINES])
		strv_add(clauses, "different machines are not compared");
}

static void add_unjudged(const struct judging *judging, struct strv *clauses)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < judging->count; i++)
		if (!has_enough_runs(&judging->lines[i]))
			strv_add(&names, judging->lines[i].row->name);
	if (names.count && clauses->count)
		strv_addf(clauses, "there are too few runs to judge %s", intern_prose(&names));
}

static void add_clauses(struct entries *entries, const char *term, const struct strv *clauses)
{
	if (clauses->count)
		entries_add(entries, term, intern_printf("%s.", intern_join(clauses, "; ")));
}

static void add_measure(const struct line *lines, size_t count, size_t measure, const char *term,
			const char *relation, struct entries *entries)
{
	struct judging judging = { lines, count, measure, .widest.factor = 1 };
	AUTO_STRV struct strv clauses = { 0 };

	add_pairs(&judging, relation, &clauses);
	if (measure == block_measure(lines->block)) {
		add_rest(&judging, &clauses);
		add_unjudged(&judging, &clauses);
	}
	add_clauses(entries, term, &clauses);
}

static void add_outliers(const struct line *line, struct strv *clauses)
{
	const struct cell *cell = line->cell;
	AUTO_STRV struct strv times = { 0 };

	if (!cell->figures.outliers)
		return;
	for (size_t i = 0; i < cell->figures.outliers && i < OUTLIERS_NAMED; i++)
		strv_add(&times,
			 figure_shown((double)cell->outliers[i].sample->wall_ns / 1e9, 3, 0));
	if (cell->figures.outliers > OUTLIERS_NAMED)
		strv_add(&times, "other");
	strv_addf(clauses, "the mean of %s holds %s s, against a median of %s s", line->row->name,
		  intern_prose(&times), figure_shown(cell->outliers[0].median_s, 3, 0));
}

static void add_measures(const struct line *all, size_t all_count, struct entries *entries)
{
	AUTO_FREE struct line *lines = xcalloc(all_count, sizeof(*lines));
	size_t count = 0;

	for (size_t i = 0; i < all_count; i++)
		if (!all[i].cell->posted && !row_is_other(all[i].row))
			lines[count++] = all[i];
	if (!count)
		return;
	if (block_is_baseline(lines->block)) {
		add_measure(lines, count, MEASURE_TIME, "Differences", "slower than", entries);
		return;
	}
	add_measure(lines, count, MEASURE_RATIO, "Differences", "slowed more than", entries);
	add_measure(lines, count, MEASURE_TIME, "In Time", "slower than", entries);
	add_measure(lines, count, MEASURE_LOAD_RATE, "In the load's rate", "ahead of", entries);
}

void add_differences(const struct group *group, struct section *section)
{
	AUTO_STRV struct strv outliers = { 0 };
	struct entries entries = { 0 };

	for (size_t first = 0; first < group->line_count; first += group_span(group, first))
		add_measures(&group->lines[first], group_span(group, first), &entries);
	for (size_t i = 0; i < group->line_count; i++)
		add_outliers(&group->lines[i], &outliers);
	add_clauses(&entries, "Outliers", &outliers);
	section_add_list(section, ITEM_LIST, NULL, &entries);
}
