/*
 * A report's opening sentences. The rows under each load are ranked, and the widest gap that the
 * statistics uphold is told, with what the load got on either side. What would need a qualifier is
 * left out.
 */
#include <stdlib.h>

#include "harness/report/changes.h"
#include "harness/report/columns.h"
#include "harness/report/goal.h"
#include "harness/report/parts.h"
#include "harness/stats/differences.h"
#include "lib/util/intern.h"

#define MOST_SENTENCES 3
#define THE_JOB "the job"

/* The measured rows of one load and one variant of the job, by one measure. */
struct ranking {
	const struct page *page;
	const struct group *group;
	size_t measure;
	const struct line *best;
	const struct line *second; /* the next that beats `worst`, if `best` does not beat it */
	const struct line *worst; /* of those that `best` beats; NULL if it beats none */
	bool outright; /* `best` beats every other row */
	bool wins_every_load; /* and does so under each of several */
	double gap; /* the logarithm of the factor between `best` and `worst` */
};

static double value_of(const struct line *line, size_t measure)
{
	return line->cell->estimates[measure].value;
}

static bool is_better(const struct line *a, const struct line *b, size_t measure)
{
	return measure_direction(a->table, measure) *
		       (value_of(a, measure) - value_of(b, measure)) >
	       0;
}

static bool beats(const struct line *a, const struct line *b, size_t measure)
{
	return is_better(a, b, measure) && cells_differ(a->table, a->cell, b->cell, measure);
}

static bool is_rival(const struct line *a, const struct line *b, size_t measure)
{
	return a->table == b->table && text_is(a->row->job->varied, b->row->job->varied) &&
	       b->cell->estimates[measure].count && !row_is_other(b->row);
}

/* No sentence rests on a row of which most samples were disturbed. */
static bool is_sound(const struct line *line)
{
	return 2 * line_disturbed(line) <= line->cell->figures.runs;
}

/* That memory beats a disk is no finding. */
static bool may_be_named(const struct line *line, const struct line *first, size_t measure)
{
	return is_rival(first, line, measure) && is_sound(line) &&
	       !(line->row->facts->in_memory && line->table->row_count > 2);
}

static bool beats_any(const struct group *group, const struct line *line, size_t measure)
{
	for (size_t i = 0; i < group->line_count; i++)
		if (may_be_named(&group->lines[i], line, measure) &&
		    beats(line, &group->lines[i], measure))
			return true;
	return false;
}

/* Ranks the rivals of `first`. A row too noisy to beat any other does not lead, whatever its mean.
 */
static struct ranking ranking_of(const struct page *page, const struct group *group,
				 const struct line *first, size_t measure)
{
	const struct line *const end = group->lines + group->line_count;
	struct ranking ranking = { page, group, measure, .outright = true };

	for (const struct line *line = group->lines; line < end; line++)
		if (may_be_named(line, first, measure) &&
		    (!ranking.best || is_better(line, ranking.best, measure)) &&
		    beats_any(group, line, measure))
			ranking.best = line;
	for (const struct line *line = group->lines; ranking.best && line < end; line++) {
		if (line == ranking.best || !is_rival(first, line, measure))
			continue;
		if (!beats(ranking.best, line, measure)) {
			ranking.outright = false;
			if (may_be_named(line, first, measure) &&
			    (!ranking.second || is_better(line, ranking.second, measure)))
				ranking.second = line;
		} else if (may_be_named(line, first, measure) &&
			   (!ranking.worst || is_better(ranking.worst, line, measure))) {
			ranking.worst = line;
		}
	}
	if (!ranking.worst || (ranking.best->cell->in_thread && ranking.worst->cell->in_thread))
		return (struct ranking){ 0 };
	if (ranking.second && !beats(ranking.second, ranking.worst, measure))
		ranking.second = NULL;
	ranking.gap = fabs(log(value_of(ranking.best, measure) / value_of(ranking.worst, measure)));
	return ranking;
}

static bool starts_variant(const struct group *group, const struct line *line)
{
	for (const struct line *other = group->lines; other < line; other++)
		if (other->table == line->table &&
		    text_is(other->row->job->varied, line->row->job->varied))
			return false;
	return true;
}

/* A row with a slower baseline has a lower Ratio, though its job finishes no sooner. */
static bool is_from_baseline(const struct ranking *ranking)
{
	const struct line *best = ranking->best;
	const enum outcome times =
		difference_of(best->table, best->cell, ranking->worst->cell, MEASURE_TIME).outcome;

	return ranking->measure == MEASURE_RATIO &&
	       (times == OUTCOME_SAME ||
		(times == OUTCOME_UNSETTLED && !is_better(best, ranking->worst, MEASURE_TIME)));
}

/*
 * By the job's leading figure, or else by Time. Where that shows no gap, as between separate runs,
 * Ratio still may.
 */
static struct ranking widest_in_group(const struct page *page, const struct group *group)
{
	const size_t judged = block_measure(group->block);
	const size_t measures[] = { judged == MEASURE_RATIO ? MEASURE_TIME : judged, judged };
	struct ranking widest = { 0 };

	for (size_t i = 0; i < COUNT_OF(measures) && !widest.worst; i++) {
		for (size_t k = 0; k < group_span(group, 0); k++) {
			struct ranking ranking = { 0 };

			if (starts_variant(group, &group->lines[k]))
				ranking = ranking_of(page, group, &group->lines[k], measures[i]);
			if (ranking.worst && ranking.gap > widest.gap &&
			    !is_from_baseline(&ranking))
				widest = ranking;
		}
	}
	return widest;
}

/* A gap under a load goes before one with no load. */
static struct ranking widest_in_page(const struct page *page)
{
	AUTO_FREE struct ranking *all = xcalloc(page->group_count, sizeof(*all));
	struct ranking widest[2] = { 0 };
	size_t won = 0;

	for (size_t i = 0; i < page->group_count; i++) {
		struct ranking *kind = &widest[block_is_baseline(page->groups[i].block)];

		all[i] = widest_in_group(page, &page->groups[i]);
		if (all[i].gap > kind->gap)
			*kind = all[i];
	}
	for (size_t i = 0; widest->worst && i < page->group_count; i++)
		won += all[i].outright && all[i].best->row == widest->best->row &&
		       all[i].measure == widest->measure &&
		       !block_is_baseline(page->groups[i].block);
	widest->wins_every_load = won > 1 && won == page_load_count(page);
	return widest[!widest->worst];
}

static const char *job_of(const struct report *report, const struct page *page)
{
	return report->page_count > 1 ? intern_printf(THE_JOB " %s", page->name) : THE_JOB;
}

static const char *under(const struct group *group)
{
	return text_is(group->name, BASELINE_LOAD) ? "With no load" :
						     intern_printf("Under %s", group->name);
}

/* "on ext4", or "with scheduler=bfq". */
static const char *on(const struct page *page, const struct line *line)
{
	return intern_printf("%s %s", text_is(page->rows_title, "Setting") ? "with" : "on",
			     line->title);
}

static const char *with_its_unit(const struct line *line, size_t measure)
{
	return intern_printf("%s%s", measure_shown(line, measure),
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

static const char *gap_sentence(const struct ranking *ranking, const char *job)
{
	const char *claim = claim_of(ranking, job);
	const char *best = on(ranking->page, ranking->best);
	const char *worst = on(ranking->page, ranking->worst);
	const char *figure = with_its_unit(ranking->best, ranking->measure);
	const char *against = with_its_unit(ranking->worst, ranking->measure);

	if (ranking->wins_every_load)
		return intern_printf("Under every load %s %s: under %s, %s against %s %s.", claim,
				     best, ranking->group->name, figure, against, worst);
	if (ranking->outright)
		return intern_printf("%s %s %s: %s, against %s %s.", under(ranking->group), claim,
				     best, figure, against, worst);
	if (ranking->second) {
		best = intern_printf("%s and %s", best, ranking->second->title);
		figure = intern_printf("%s and %s", measure_shown(ranking->best, ranking->measure),
				       with_its_unit(ranking->second, ranking->measure));
	}
	return intern_printf("%s %s %s (%s) than %s (%s).", under(ranking->group), claim, best,
			     figure, worst, against);
}

/* A row can protect the job by starving the load, so the load's side is always told. */
static void add_cost(const struct ranking *ranking, struct strv *sentences)
{
	const struct line *best = ranking->best;
	const struct line *worst = ranking->worst;

	if (block_is_baseline(best->block) || !(value_of(best, MEASURE_LOAD_RATE) >= 0) ||
	    !(value_of(worst, MEASURE_LOAD_RATE) >= 0))
		return;
	strv_addf(sentences, "%s %s %s %s and %s %s.",
		  beats(worst, best, MEASURE_LOAD_RATE) ? "The load pays for it: it gets" :
		  beats(best, worst, MEASURE_LOAD_RATE) ? "The load gains too: it gets" :
							  "The load gets",
		  measure_shown(best, MEASURE_LOAD_RATE), line_rate_unit(best),
		  on(ranking->page, best), measure_shown(worst, MEASURE_LOAD_RATE),
		  on(ranking->page, worst));
}

/* The most that two rows differ by, as a share: infinite if it is unknown, NaN without a test. */
static double spread_of(const struct group *group, bool *tested)
{
	const size_t measure = block_measure(group->block);
	const struct line *const end = group->lines + group_span(group, 0);
	double within = 0;

	for (const struct line *a = group->lines; a < end; a++) {
		for (const struct line *b = group->lines; b < a; b++) {
			struct difference difference;

			if (!is_rival(a, b, measure) || !is_rival(b, a, measure))
				continue;
			difference = difference_of(a->table, a->cell, b->cell, measure);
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

/* The sentence for a page on which no row beats another under any load. */
static void add_no_gap(const struct page *page, const char *job, struct strv *sentences)
{
	const char *which = text_is(job, THE_JOB) ? "" : intern_printf(" for %s", job);
	const bool loaded = page_load_count(page);
	bool tested = false;
	double within = 0;

	for (size_t i = 0; i < page->group_count; i++) {
		const double spread = loaded && block_is_baseline(page->groups[i].block) ?
					      0 :
					      spread_of(&page->groups[i], &tested);

		if (isnan(spread))
			return;
		within = fmax(within, spread);
	}
	if (tested && isfinite(within))
		strv_addf(sentences, "%s rows are the same%s, within %.0f%%.",
			  loaded ? "Under load, all" : "All", which, fmax(ceil(100 * within), 1));
	else if (tested)
		strv_addf(sentences, "%s rounds cannot tell the rows apart%s.",
			  loaded ? "Under load, these" : "These", which);
}

/* The worst of the figures that the loads are judged by; or, with no load, the job's own. */
static void add_extreme(const struct page *page, const char *job, struct strv *sentences)
{
	const struct group *group = NULL;
	const struct line *found = NULL;
	const bool loaded = page_load_count(page);
	const size_t judged = block_measure(page->groups->block);
	const size_t measure = loaded && judged == MEASURE_TIME ? MEASURE_RATIO : judged;

	for (size_t i = 0; i < page->group_count; i++) {
		for (size_t k = 0; k < page->groups[i].line_count; k++) {
			const struct line *line = &page->groups[i].lines[k];

			if (block_measure(line->block) == measure &&
			    line->cell->estimates[measure].count && !line->cell->in_thread &&
			    (!found || is_better(found, line, measure))) {
				found = line;
				group = &page->groups[i];
			}
		}
	}
	if (!found || !is_sound(found))
		return;
	if (measure >= MEASURE_METRICS)
		strv_addf(sentences, "At worst, %s's %s is %s: under %s %s.", job,
			  measure_title(found, measure), measure_shown(found, measure), group->name,
			  on(page, found));
	else if (!loaded && !sentences->count)
		strv_addf(sentences, "%s %s takes %s %s.", under(group), job,
			  with_its_unit(found, measure), on(page, found));
	else if (loaded && line_interval(found, measure).high < 1)
		strv_addf(sentences, "%s %s is faster than with no load: it takes %s as long %s.",
			  under(group), job, with_its_unit(found, measure), on(page, found));
	else if (loaded && !(line_interval(found, measure).low > 1) &&
		 !estimate_is_bound(&found->cell->estimates[measure]))
		strv_addf(sentences, "The highest Ratio of %s, %s under %s %s, may be noise.", job,
			  measure_shown(found, measure), group->name, on(page, found));
	else if (loaded)
		strv_addf(sentences, "At worst, %s takes %s as long as with no load: under %s %s.",
			  job, with_its_unit(found, measure), group->name, on(page, found));
}

static const char *why_nothing(const struct report *report)
{
	bool sampled = false;
	bool news = false;
	bool timed = false;

	for (size_t i = 0; i < report->line_count; i++) {
		const struct cell *cell = report->lines[i].cell;

		sampled = sampled || cell->sample_count;
		news = news || (cell->sample_count && !cell->in_thread);
		timed = timed || (cell->sample_count && cell->figures.runs);
	}
	return !sampled ? "These figures are as they were posted." :
	       !news	? "No measured row is new to this thread." :
	       timed	? "These samples support no finding; the notes say why." :
			  "No sample succeeded.";
}

static void add_ranking(const struct page *page, const char *job, struct strv *sentences)
{
	const struct ranking ranking = widest_in_page(page);
	const bool loaded = ranking.worst && !block_is_baseline(ranking.group->block);

	if (!loaded && (!ranking.worst || page_load_count(page)))
		add_no_gap(page, job, sentences);
	if (ranking.worst && sentences->count + loaded < MOST_SENTENCES) {
		strv_add(sentences, gap_sentence(&ranking, job));
		add_cost(&ranking, sentences);
	}
}

/* A verdict on kernels, or the answer to a goal, is what the run was made for. */
void add_findings(const struct report *report, struct strv *sentences)
{
	const size_t before = sentences->count;
	bool answered = false;

	add_verdict(report, sentences);
	add_goal_findings(report, sentences);
	answered = sentences->count > before;
	for (size_t i = 0; i < report->page_count && !answered; i++)
		add_ranking(&report->pages[i], job_of(report, &report->pages[i]), sentences);
	for (size_t i = 0; i < report->page_count && !answered; i++)
		add_extreme(&report->pages[i], job_of(report, &report->pages[i]), sentences);
	if (!sentences->count)
		strv_add(sentences, why_nothing(report));
	while (sentences->count > MOST_SENTENCES) {
		free(sentences->items[--sentences->count]);
		sentences->items[sentences->count] = NULL;
	}
}
