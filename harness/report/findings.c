/*
 * A report's opening sentences. The rows under each load are ranked, and the widest gap that the
 * statistics uphold is told, with what the load got on either side. What would need a qualifier is
 * left out.
 */

#include "harness/report/caveats.h"
#include "harness/report/changes.h"
#include "harness/report/columns.h"
#include "harness/report/parts.h"
#include "harness/stats/differences.h"
#include "lib/util/text.h"

#define MOST_SENTENCES 3
#define THE_JOB "the job"

/* The measured rows of one load and one variant of the job, by one measure. */
struct ranking {
	const struct block *block;
	size_t measure;
	const struct cell *best;
	const struct cell *second; /* the next that beats `worst`, if `best` does not beat it */
	const struct cell *worst; /* of those that `best` beats; NULL if it beats none */
	bool outright; /* `best` beats every other row */
	bool wins_every_load; /* and does so under each of several */
	double gap; /* the logarithm of the factor between `best` and `worst` */
};

static bool is_better(const struct cell *a, const struct cell *b, size_t measure)
{
	return measure_direction(a->table, measure) *
		       (cell_value(a, measure) - cell_value(b, measure)) >
	       0;
}

/* Rows that share a letter are not set against each other in Time, which would belie the table. */
static bool beats(const struct cell *a, const struct cell *b, size_t measure)
{
	const size_t lettered = a->block->measure;

	return is_better(a, b, measure) && cells_differ(a, b, measure) &&
	       (measure != MEASURE_TIME || !a->figures[lettered].count ||
		cells_differ(a, b, lettered));
}

/* A gap between rows that differ both in their target and in a varied setting explains nothing. */
static bool beats_in_one_factor(const struct cell *a, const struct cell *b, size_t measure)
{
	return (text_is(row_varied(a->row), row_varied(b->row)) ||
		text_is(a->row->base_name, b->row->base_name)) &&
	       beats(a, b, measure);
}

static bool is_comparable(const struct cell *a, const struct cell *b, size_t measure)
{
	return a->table == b->table && text_is(a->row->job->varied, b->row->job->varied) &&
	       b->figures[measure].count && !row_is_other(b->row);
}

/* No sentence rests on a row of which most samples were disturbed. */
static bool is_mostly_undisturbed(const struct cell *cell)
{
	return 2 * cell_disturbed(cell) <= cell->succeeded;
}

/* That memory beats a disk is no finding. */
static bool may_be_named(const struct cell *cell, const struct cell *first, size_t measure)
{
	return is_comparable(first, cell, measure) && is_mostly_undisturbed(cell) &&
	       !(cell->row->facts->in_memory && cell->table->rows.count > 2);
}

static bool beats_any(const struct block *block, const struct cell *cell, size_t measure)
{
	for_each(other, block->shown)
		if (may_be_named(other, cell, measure) && beats_in_one_factor(cell, other, measure))
			return true;
	return false;
}

/* Ranks the rows comparable to `first`. One that is too noisy to beat another does not lead. */
static struct ranking ranking_of(const struct block *block, const struct cell *first,
				 size_t measure)
{
	struct ranking ranking = { block, measure, .outright = true };

	for_each(cell, block->shown)
		if (may_be_named(cell, first, measure) &&
		    (!ranking.best || is_better(cell, ranking.best, measure)) &&
		    beats_any(block, cell, measure))
			ranking.best = cell;
	for_each(cell, block->shown) {
		if (!ranking.best || cell == ranking.best || !is_comparable(first, cell, measure))
			continue;
		if (!beats(ranking.best, cell, measure)) {
			ranking.outright = false;
			if (may_be_named(cell, first, measure) &&
			    (!ranking.second || is_better(cell, ranking.second, measure)))
				ranking.second = cell;
		} else if (may_be_named(cell, first, measure) &&
			   beats_in_one_factor(ranking.best, cell, measure) &&
			   (!ranking.worst || is_better(ranking.worst, cell, measure))) {
			ranking.worst = cell;
		}
	}
	if (!ranking.worst || (ranking.best->in_thread && ranking.worst->in_thread))
		return (struct ranking){ 0 };
	if (ranking.second && !beats_in_one_factor(ranking.second, ranking.worst, measure))
		ranking.second = NULL;
	ranking.gap =
		fabs(log(cell_value(ranking.best, measure) / cell_value(ranking.worst, measure)));
	return ranking;
}

/* A row with a slower baseline has a lower Ratio, though its job finishes no sooner. */
static bool is_from_baseline(const struct ranking *ranking)
{
	const struct cell *best = ranking->best;
	const enum outcome times = difference_of(best, ranking->worst, MEASURE_TIME).outcome;

	return ranking->measure == MEASURE_RATIO &&
	       (times == OUTCOME_SAME ||
		(times == OUTCOME_UNSETTLED && !is_better(best, ranking->worst, MEASURE_TIME)));
}

/*
 * Finds the widest gap in the job's leading figure, or else in Time. Where that shows none, as
 * between separate runs, Ratio still may.
 */
static struct ranking widest_in_block(const struct block *block)
{
	const size_t judged = block->measure;
	const size_t measures[] = { judged == MEASURE_RATIO ? MEASURE_TIME : judged, judged };
	struct ranking widest = { 0 };

	for (size_t i = 0; i < COUNT_OF(measures) && !widest.worst; i++) {
		AUTO_MAP struct map variants = { 0 };

		for_each(cell, block->own) {
			struct ranking ranking = { 0 };

			if (map_add(&variants, cell->row->job->varied))
				ranking = ranking_of(block, cell, measures[i]);
			if (ranking.worst && ranking.gap > widest.gap &&
			    !is_from_baseline(&ranking))
				widest = ranking;
		}
	}
	return widest;
}

/* A gap under a load goes before one with no load. */
static struct ranking widest_in_table(const struct table *table)
{
	AUTO_FREE struct ranking *all = xcalloc(table->shown_blocks.count, sizeof(*all));
	struct ranking widest[2] = { 0 };
	size_t won = 0;

	for (size_t i = 0; i < table->shown_blocks.count; i++) {
		struct ranking *kind = &widest[block_is_baseline(table->shown_blocks.items[i])];

		all[i] = widest_in_block(table->shown_blocks.items[i]);
		if (all[i].gap > kind->gap)
			*kind = all[i];
	}
	for (size_t i = 0; widest->worst && i < table->shown_blocks.count; i++)
		won += all[i].outright && all[i].best->row == widest->best->row &&
		       all[i].measure == widest->measure &&
		       !block_is_baseline(table->shown_blocks.items[i]);
	widest->wins_every_load = won > 1 && won == table_load_count(table);
	return widest[!widest->worst];
}

static const char *job_of(const struct report *report, const struct table *table)
{
	return report->tables.count > 1 ? intern_printf(THE_JOB " %s", table->name) : THE_JOB;
}

static const char *under(const struct block *block)
{
	return text_is(block->name, BASELINE_LOAD) ? "With no load" :
						     intern_printf("Under %s", block->name);
}

/* "on ext4", or "with scheduler=bfq". */
static const char *on(const struct cell *cell)
{
	return intern_printf("%s %s",
			     text_is(cell->table->host->rows_title, "Setting") ? "with" : "on",
			     cell->title);
}

static const char *with_its_unit(const struct cell *cell, size_t measure)
{
	return intern_printf("%s%s", measure_shown(cell, measure),
			     measure == MEASURE_TIME  ? " s" :
			     measure == MEASURE_RATIO ? " times" :
							"");
}

static const char *claim_of(const struct ranking *ranking, const char *job)
{
	const bool outright = ranking->outright;

	if (ranking->measure == MEASURE_TIME)
		return intern_printf("%s finishes %s", job, outright ? "first" : "sooner");
	if (ranking->measure == MEASURE_RATIO)
		return intern_printf("%s is slowed %s", job, outright ? "least" : "less");
	return intern_printf("%s's %s is %s", job, measure_title(ranking->best, ranking->measure),
			     outright ? "best" : "better");
}

/* Where the gap lies between two values of a setting, the other places that show it too. */
static const char *likewise(const struct ranking *ranking)
{
	const struct row *best = ranking->best->row;
	AUTO_STRV struct strv places = { 0 };

	if (!text_is(best->base_name, ranking->worst->row->base_name))
		return "";
	for_each(a, ranking->block->own) {
		if (text_is(a->row->base_name, best->base_name) ||
		    !text_is(row_varied(a->row), row_varied(best)) || !is_mostly_undisturbed(a))
			continue;
		for_each(b, ranking->block->own)
			if (text_is(b->row->base_name, a->row->base_name) &&
			    text_is(row_varied(b->row), row_varied(ranking->worst->row)) &&
			    is_mostly_undisturbed(b) && beats(a, b, ranking->measure))
				strv_add_once(&places, a->row->base_name);
	}
	if (!places.count)
		return "";
	return intern_printf("; %s beats %s on %s too", row_varied(best),
			     row_varied(ranking->worst->row), intern_prose(&places));
}

static const char *gap_sentence(const struct ranking *ranking, const char *job)
{
	const char *claim = claim_of(ranking, job);
	const char *best = on(ranking->best);
	const char *worst = on(ranking->worst);
	const char *figure = with_its_unit(ranking->best, ranking->measure);
	const char *against = with_its_unit(ranking->worst, ranking->measure);

	if (ranking->wins_every_load)
		return intern_printf("Under every load %s %s: under %s, %s against %s %s%s.", claim,
				     best, ranking->block->name, figure, against, worst,
				     likewise(ranking));
	if (ranking->outright)
		return intern_printf("%s %s %s: %s, against %s %s%s.", under(ranking->block), claim,
				     best, figure, against, worst, likewise(ranking));
	if (ranking->second) {
		best = intern_printf("%s and %s", best, ranking->second->title);
		figure = intern_printf("%s and %s", measure_shown(ranking->best, ranking->measure),
				       with_its_unit(ranking->second, ranking->measure));
	}
	return intern_printf("%s %s %s (%s) than %s (%s)%s.", under(ranking->block), claim, best,
			     figure, worst, against, likewise(ranking));
}

/* A row can protect the job by starving the load, so the load's side is always told. */
static void add_cost(const struct ranking *ranking, struct strv *sentences)
{
	const struct cell *best = ranking->best;
	const struct cell *worst = ranking->worst;

	if (block_is_baseline(best->block) || !(cell_value(best, MEASURE_LOAD_RATE) >= 0) ||
	    !(cell_value(worst, MEASURE_LOAD_RATE) >= 0))
		return;
	strv_addf(sentences, "%s %s %s %s and %s %s.",
		  beats(worst, best, MEASURE_LOAD_RATE) ? "The load pays for it: it gets" :
		  beats(best, worst, MEASURE_LOAD_RATE) ? "The load gains too: it gets" :
							  "The load gets",
		  measure_shown(best, MEASURE_LOAD_RATE), best->block->rate_unit, on(best),
		  measure_shown(worst, MEASURE_LOAD_RATE), on(worst));
}

/* The most that two rows differ by, as a share: infinite if it is unknown, NaN without a test. */
static double spread_of(const struct block *block, bool *tested)
{
	const size_t measure = block->measure;
	double within = 0;

	for (size_t i = 0; i < block->own.count; i++) {
		for (size_t k = 0; k < i; k++) {
			const struct cell *a = block->own.items[i];
			const struct cell *b = block->own.items[k];
			struct difference difference;

			if (!is_comparable(a, b, measure) || !is_comparable(b, a, measure))
				continue;
			difference = difference_of(a, b, measure);
			if (difference.outcome != OUTCOME_SAME &&
			    difference.outcome != OUTCOME_UNSETTLED)
				return NAN;
			*tested = *tested || isfinite(difference.interval.high);
			within = difference.outcome == OUTCOME_SAME ?
					 fmax(within, difference.within) :
					 INFINITY;
		}
	}
	return within;
}

/* The sentence for a table on which no row beats another under any load. */
static void add_no_gap(const struct table *table, const char *job, struct strv *sentences)
{
	const char *which = text_is(job, THE_JOB) ? "" : intern_printf(" for %s", job);
	const bool loaded = table_load_count(table);
	bool tested = false;
	double within = 0;

	for_each(block, table->shown_blocks) {
		const double spread =
			loaded && block_is_baseline(block) ? 0 : spread_of(block, &tested);

		if (isnan(spread))
			return;
		within = fmax(within, spread);
	}
	if (tested && isfinite(within))
		strv_addf(sentences, "%s rows are the same%s, within %.0f%%.",
			  loaded ? "Under load, all" : "All", which, fmax(ceil(100 * within), 1));
	else if (tested)
		strv_addf(sentences, "%s rounds cannot tell the rows apart%s%s.",
			  loaded ? "Under load, these" : "These",
			  table->shown_blocks.items[0]->measure == MEASURE_TIME && !loaded ?
				  " in Time" :
				  "",
			  which);
}

/* The worst of the figures that the loads are judged by; or, with no load, the job's own. */
static void add_extreme(const struct table *table, const char *job, struct strv *sentences)
{
	const struct block *block = NULL;
	const struct cell *found = NULL;
	const struct cell *best = NULL;
	const bool loaded = table_load_count(table);
	const size_t judged = table->shown_blocks.items[0]->measure;
	const size_t measure = loaded && judged == MEASURE_TIME ? MEASURE_RATIO : judged;

	for_each(shown, table->shown_blocks) {
		for_each(cell, shown->shown) {
			if (cell->block->measure != measure || !cell->figures[measure].count ||
			    cell->in_thread)
				continue;
			if (is_mostly_undisturbed(cell) &&
			    (!best || is_better(cell, best, measure)))
				best = cell;
			if (!found || is_better(found, cell, measure)) {
				found = cell;
				block = shown;
			}
		}
	}
	if (!best || !found || !is_mostly_undisturbed(found))
		return;
	if (measure >= MEASURE_METRICS)
		strv_addf(sentences, "At worst, %s's %s is %s: under %s %s.", job,
			  measure_title(found, measure), measure_shown(found, measure), block->name,
			  on(found));
	else if (!loaded && !sentences->count && best != found)
		strv_addf(sentences, "%s %s takes from %s %s to %s %s.", under(block), job,
			  with_its_unit(best, measure), on(best), with_its_unit(found, measure),
			  on(found));
	else if (!loaded && !sentences->count)
		strv_addf(sentences, "%s %s takes %s %s.", under(block), job,
			  with_its_unit(found, measure), on(found));
	else if (loaded && cell_interval(found, measure).high < 1)
		strv_addf(sentences, "%s %s is faster than with no load: it takes %s as long %s.",
			  under(block), job, with_its_unit(found, measure), on(found));
	else if (loaded && !(cell_interval(found, measure).low > 1) &&
		 !estimate_is_bound(&found->figures[measure]))
		strv_addf(sentences, "The highest Ratio of %s, %s under %s %s, may be noise.", job,
			  measure_shown(found, measure), block->name, on(found));
	else if (loaded)
		strv_addf(sentences, "At worst, %s takes %s as long as with no load: under %s %s.",
			  job, with_its_unit(found, measure), block->name, on(found));
}

static const char *why_nothing(const struct report *report)
{
	bool sampled = false;
	bool news = false;
	bool timed = false;

	for_each(cell, report->cells) {
		sampled = sampled || cell->sample_count;
		news = news || (cell->sample_count && !cell->in_thread && !row_is_other(cell->row));
		timed = timed || (cell->sample_count && cell->succeeded);
	}
	return !sampled ? "These figures are as they were posted." :
	       !news	? "No measured row is new to this thread." :
	       timed	? "These samples support no finding; the notes say why." :
			  "No sample succeeded.";
}

static void add_ranking(const struct table *table, const char *job, struct strv *sentences)
{
	const struct ranking ranking = widest_in_table(table);
	const bool loaded = ranking.worst && !block_is_baseline(ranking.block);

	if (!loaded && (!ranking.worst || table_load_count(table)))
		add_no_gap(table, job, sentences);
	if (ranking.worst && sentences->count + loaded < MOST_SENTENCES) {
		strv_add(sentences, gap_sentence(&ranking, job));
		add_cost(&ranking, sentences);
	}
}

/* A verdict on kernels, or the answer to a goal, is what the run was made for. */
void add_findings(const struct report *report, struct strv *sentences)
{
	const size_t before = sentences->count;
	AUTO_STRV struct strv answered = { 0 };
	bool has_verdict;

	add_verdict(report, sentences);
	has_verdict = sentences->count > before;
	add_goal_findings(report, sentences, &answered);
	for_each(table, report->tables)
		if (!has_verdict && !strv_has(&answered, table->name))
			add_ranking(table, job_of(report, table), sentences);
	for_each(table, report->tables)
		if (!has_verdict && !answered.count)
			add_extreme(table, job_of(report, table), sentences);
	if (!sentences->count)
		strv_add(sentences, why_nothing(report));
	while (sentences->count > MOST_SENTENCES)
		text_replace(&sentences->items[--sentences->count], NULL);
}
