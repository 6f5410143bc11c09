/* What the statistics uphold, in sentences. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "harness/report/columns.h"
#include "harness/report/parts.h"
#include "harness/stats/differences.h"
#include "lib/util/intern.h"
#include "lib/util/units.h"

/* The job's own figures are many, and must not crowd out Time, Ratio and the load's rate. */
#define KEPT_FOR_METRICS 2
#define LEAST_METRIC_FACTOR 1.1
/* While other loads have something to tell. */
#define MOST_OF_ONE_LOAD 2
#define NEGLIGIBLE_SHARE 0.01
/* Mounting alone writes tens of KiB on some filesystems. */
#define NEGLIGIBLE_BYTES MIB
/* A part of the job whose factor is within this of the whole's adds nothing to it. */
#define LIKE_THE_WHOLE 1.25
#define MOST_DOUBTS 2

/* Two cells of one block. */
struct pair {
	struct line a;
	struct line b;
};

static struct difference pair_difference(const struct pair *pair, size_t measure)
{
	return difference_of(pair->a.table, pair->a.cell, pair->b.cell, measure);
}

static struct pair swapped(const struct pair *pair)
{
	return (struct pair){ pair->b, pair->a };
}

/* "1.12", "2.1" or "at least 12". The first of the pair has the higher figure. */
static const char *factor_shown(const struct pair *pair, size_t measure)
{
	const double factor = pair_difference(pair, measure).factor;
	const int decimals = factor < 1.145 ? 2 : factor < 9.95 ? 1 : 0;
	const double scale = pow(10, decimals);

	if (estimate_is_bound(&pair->a.cell->estimates[measure]) ||
	    estimate_is_bound(&pair->b.cell->estimates[measure]))
		return intern_printf("at least %.*f", decimals, floor(factor * scale) / scale);
	return figure_shown(factor, 0, decimals);
}

/* "Ratio 1.85 against 1.32". */
static const char *both_figures(const struct pair *pair, size_t measure)
{
	const char *a = measure_shown(&pair->a, measure);
	const char *b = measure_shown(&pair->b, measure);

	if (measure == MEASURE_RATIO)
		return intern_printf("Ratio %s against %s", a, b);
	if (measure >= MEASURE_METRICS)
		return intern_printf("%s against %s", a, b);
	return intern_printf("%s against %s %s", a, b,
			     measure == MEASURE_TIME ? "s" : line_rate_unit(&pair->a));
}

/* The first of the pair has the higher figure. */
static const char *clause_of(const struct pair *pair, size_t measure, bool name_both)
{
	const double factor = pair_difference(pair, measure).factor;
	const char *other = pair->b.row->name;
	const char *times = factor_shown(pair, measure);
	const char *figures = both_figures(pair, measure);

	if (measure == MEASURE_TIME)
		return intern_printf("the job takes %s times as long on %s as on %s (%s)", times,
				     pair->a.row->name, other, figures);
	if (measure == MEASURE_RATIO)
		return intern_printf("slows the job %s times as much%s%s (%s)", times,
				     name_both ? " as " : "", name_both ? other : "", figures);
	if (!isfinite(factor))
		return intern_printf("lets the load work, which on %s stands still (%s)", other,
				     figures);
	return intern_printf("gives the load %s times the rate%s%s (%s)", times,
			     name_both ? " of " : "", name_both ? other : "", figures);
}

double percent_within(double share)
{
	return fmax(ceil(100 * share), 1);
}

/* A clause on the figure that was not found to differ, which must not be taken for equal. */
static const char *other_side(const struct pair *pair, size_t measure)
{
	const struct difference difference = pair_difference(pair, measure);
	const char *what = measure == MEASURE_RATIO ? "the job's slowdown" : "the load's rate";
	const char *figures = both_figures(pair, measure);

	if (difference.outcome == OUTCOME_NONE)
		return "";
	if (difference.outcome == OUTCOME_SAME)
		return intern_printf("; %s is the same within %.0f%%", what,
				     percent_within(difference.within));
	/* It does not stand among all the report's comparisons, but it is the other half of this
	 * one. */
	if (difference.outcome == OUTCOME_UNSETTLED &&
	    (difference.interval.low > 1 || difference.interval.high < 1))
		return intern_printf("; %s there is probably %s (%s)", what,
				     difference.factor > 1 ? "higher" : "lower", figures);
	return intern_printf("; a difference in %s is not established (%s)", what, figures);
}

/* The second of the pair has the lower Ratio, perhaps only because it is slower without a load. */
static const char *slower_alone_clause(const struct pair *pair)
{
	struct pair alone = swapped(pair);

	alone.a.cell = alone.a.cell->baseline;
	alone.b.cell = alone.b.cell->baseline;
	if (!alone.a.cell || !alone.b.cell || alone.a.cell == alone.b.cell ||
	    alone.a.cell->block != alone.b.cell->block ||
	    pair_difference(&alone, MEASURE_TIME).outcome != OUTCOME_DIFFERS ||
	    pair_difference(&alone, MEASURE_TIME).factor < 1)
		return "";
	return intern_printf("; but %s is slower with no load (%s), which flatters its Ratio",
			     alone.a.row->name, both_figures(&alone, MEASURE_TIME));
}

/* The first of the pair has the higher Ratio. */
static const char *ratio_trade(const struct pair *pair)
{
	const struct difference rate = pair_difference(pair, MEASURE_LOAD_RATE);
	const struct pair reverse = swapped(pair);
	const char *job = clause_of(pair, MEASURE_RATIO, true);
	const char *alone = slower_alone_clause(pair);

	if (rate.outcome != OUTCOME_DIFFERS)
		return intern_printf("%s %s%s%s", pair->a.row->name, job,
				     other_side(pair, MEASURE_LOAD_RATE), alone);
	if (rate.factor > 1)
		return intern_printf("%s %s, and %s%s", pair->a.row->name, job,
				     clause_of(pair, MEASURE_LOAD_RATE, false), alone);
	return intern_printf("%s is better than %s on both counts: it %s, and %s %s%s",
			     pair->b.row->name, pair->a.row->name,
			     clause_of(&reverse, MEASURE_LOAD_RATE, false), pair->a.row->name,
			     clause_of(pair, MEASURE_RATIO, false), alone);
}

/* Whichever figure was found to differ, the sentence tells the job's side and the load's. */
static const char *trade(const struct pair *pair, size_t measure)
{
	const struct difference ratio = pair_difference(pair, MEASURE_RATIO);
	const struct pair reverse = swapped(pair);
	const char *clause = NULL;

	if (block_is_baseline(pair->a.block))
		return clause_of(pair, MEASURE_TIME, true);
	if (ratio.outcome == OUTCOME_DIFFERS)
		return ratio_trade(ratio.factor > 1 ? pair : &reverse);
	clause = clause_of(pair, measure, true);
	if (measure == MEASURE_TIME) {
		const struct difference rate = pair_difference(pair, MEASURE_LOAD_RATE);
		const struct pair *ahead = rate.factor > 1 ? pair : &reverse;

		if (rate.outcome != OUTCOME_DIFFERS)
			return clause;
		return intern_printf("%s, and %s %s%s", clause, ahead->a.row->name,
				     ahead == pair ? "" : "also ",
				     clause_of(ahead, MEASURE_LOAD_RATE, false));
	}
	return intern_printf("%s %s%s", pair->a.row->name, clause, other_side(pair, MEASURE_RATIO));
}

/* "delete 30000 files", without the number that it has in its table, and the two figures. */
static const char *metric_text(const struct pair *pair, size_t measure)
{
	const char *title = table_metric(pair->a.table, measure)->title;
	const char *words = title + strspn(title, " 0123456789");
	AUTO_FREE char *view = xstrdup(table_view_of(pair->a.table, measure)->title);
	const char *figures = both_figures(pair, measure);

	if (*view && !text_starts(view, "MiB") && islower((unsigned char)view[1]))
		*view = (char)tolower((unsigned char)*view);
	return intern_printf("\"%s\" (%s: %s)", words > title && words[-1] == ' ' ? words : title,
			     view, figures);
}

static const char *metric_difference(const struct pair *pair, const struct finding *finding)
{
	const int direction = measure_direction(finding->table, finding->measure);
	const struct pair told = direction < 0 ? swapped(pair) : *pair;
	const struct difference *difference = &finding->difference;
	const char *text = metric_text(&told, finding->measure);
	const char *factor = factor_shown(pair, finding->measure);
	const char *interval =
		interval_shown(difference->interval.low, difference->interval.high, 2, 0);

	if (!isfinite(difference->factor))
		return intern_printf("%s and %s differ in %s", told.a.row->name, told.b.row->name,
				     text);
	return intern_printf("%s %s %s by a factor of %s (95%%: %s) in %s", told.a.row->name,
			     direction ? "beats" : "exceeds", told.b.row->name, factor, interval,
			     text);
}

static const char *measure_name(size_t measure)
{
	return measure == MEASURE_RATIO ? "Ratio" :
	       measure == MEASURE_TIME	? "Time" :
					  "the load's rate";
}

/* Without three rounds there is nothing to estimate their number from. */
static bool can_estimate(const struct pair *pair)
{
	return pair->a.cell->figures.runs >= FEWEST_FOR_INTERVAL &&
	       pair->b.cell->figures.runs >= FEWEST_FOR_INTERVAL;
}

static const char *rounds_wanted(const struct pair *pair, uint32_t rounds)
{
	if (!can_estimate(pair))
		return "it takes at least three rounds";
	return intern_printf("about %u more round%s would probably settle it", rounds,
			     rounds == 1 ? "" : "s");
}

static const char *doubt(const struct pair *pair, const struct finding *finding)
{
	const char *what = measure_name(finding->measure);
	const char *figures = both_figures(pair, finding->measure);
	const char *rounds = rounds_wanted(pair, finding->difference.more_rounds);
	const char *who = finding->rows > 2 ?
				  intern_printf("all %zu rows that compare with %s", finding->rows,
						pair->a.row->name) :
				  intern_printf("%s and %s", pair->a.row->name, pair->b.row->name);

	switch (finding->difference.outcome) {
	case OUTCOME_SAME:
		return intern_printf("%s is the same within %.0f%% on %s", what,
				     percent_within(finding->difference.within), who);
	case OUTCOME_DISTURBED:
		return intern_printf(
			"disturbed samples could explain the gap between %s and %s (%s), so "
			"it is no finding",
			pair->a.row->name, pair->b.row->name, figures);
	case OUTCOME_UNSETTLED:
		return intern_printf("there are not enough runs to tell %s from %s (%s); %s",
				     pair->a.row->name, pair->b.row->name, figures, rounds);
	case OUTCOME_SEPARATE_RUNS:
		return intern_printf(
			"%s and %s come from separate runs, so drift could explain any gap "
			"(%s)",
			pair->a.row->name, pair->b.row->name, figures);
	default:
		return "Times of different machines are not compared";
	}
}

/* A sentence, with its place in the order. */
struct sentence {
	size_t rank;
	const struct block *block;
	const char *text;
};

struct writer {
	const struct report *report;
	struct findings findings;
	struct map subjects; /* of the sentences so far */
	bool told_neutral; /* of a figure that is neither good nor bad; one is enough */
	struct sentence sentences[MOST_FINDINGS];
	size_t count;
};

/* Puts the job and load in front of the clause. */
static void tell(struct writer *writer, size_t rank, const struct line *line, const char *clause)
{
	const struct report *report = writer->report;
	const char *job = "";
	const char *load = line->block->load->name;

	for (size_t i = 0; i < report->page_count; i++) {
		for (size_t k = 0; k < report->pages[i].group_count; k++) {
			if (report->pages[i].groups[k].block != line->block)
				continue;
			job = report->page_count > 1 ? report->pages[i].name : "";
			load = report->pages[i].groups[k].name;
		}
	}
	writer->sentences[writer->count++] = (struct sentence){
		rank, line->block,
		text_is(load, BASELINE_LOAD) ?
			intern_printf("%s%sith no load, %s.", job, *job ? ": w" : "W", clause) :
			intern_printf("%s%snder %s, %s.", job, *job ? ": u" : "U", load, clause)
	};
}

static struct pair pair_of(const struct finding *finding)
{
	return (struct pair){ line_of(finding->table, finding->higher),
			      line_of(finding->table, finding->lower) };
}

static size_t count_told(const struct writer *writer, const struct block *block)
{
	size_t count = 0;

	for (size_t i = 0; i < writer->count; i++)
		count += writer->sentences[i].block == block;
	return count;
}

/* Whether the figure is so small beside the like ones of its table that its factor means nothing.
 */
static bool is_negligible(const struct finding *finding)
{
	const struct table *table = finding->table;
	const struct metric *metric = table_metric(table, finding->measure);
	const double value = finding->higher->estimates[finding->measure].value;
	double largest = 0;

	if (text_ends(metric->of, "_bytes") && value < NEGLIGIBLE_BYTES * metric->scale)
		return true;
	for (size_t k = MEASURE_METRICS; k < table_measures(table); k++) {
		if (table_view_of(table, k) != table_view_of(table, finding->measure) ||
		    table_metric(table, k)->scale != metric->scale)
			continue;
		for (size_t i = 0; i < table->cell_count; i++)
			largest = fmax(largest, table->cells[i].estimates[k].value);
	}
	return value < NEGLIGIBLE_SHARE * largest;
}

static const char *cap_of(const struct line *line)
{
	return line->row->load ? pairs_get(&line->row->load->params, "rate") : "";
}

/* Whether a duration within the job only repeats what Time says. Steps that are unlike each other
 * each count, even so. */
static bool repeats_time(const struct finding *finding, const struct pair *pair)
{
	const struct difference time = pair_difference(pair, MEASURE_TIME);

	return time.outcome == OUTCOME_DIFFERS && time.factor > 1 &&
	       table_view_of(finding->table, finding->measure)->shape != VIEW_AGAINST_REFERENCE &&
	       fabs(log(finding->difference.factor / time.factor)) < log(LIKE_THE_WHOLE);
}

static bool is_worth_telling(const struct finding *finding, const struct pair *pair)
{
	const struct table *table = finding->table;
	const int direction = measure_direction(table, finding->measure);
	const struct difference ratio = pair_difference(pair, MEASURE_RATIO);

	/* The user chose those rates. */
	if (finding->measure == MEASURE_LOAD_RATE)
		return text_is(cap_of(&pair->a), cap_of(&pair->b));
	if (finding->measure < MEASURE_METRICS)
		return true;
	if (finding->difference.factor < LEAST_METRIC_FACTOR ||
	    (direction < 0 && repeats_time(finding, pair)))
		return false;
	/* That memory beats a disk in every step is no news. */
	if (pair->a.row->facts->in_memory != pair->b.row->facts->in_memory && table->row_count > 2)
		return false;
	/* Nor is it that the row which a load slows more is slower in the job's parts too. */
	if (direction && ratio.outcome == OUTCOME_DIFFERS)
		return (ratio.factor > 1) != (direction < 0);
	if (direction)
		return true;
	/* A quotient that is no rate only helps to read the other figures. */
	return !*table_metric(table, finding->measure)->per && !is_negligible(finding);
}

/* One row that is ahead of several like ones in Ratio needs one sentence. */
static bool is_new_leader(struct writer *writer, const struct finding *finding,
			  const struct pair *pair)
{
	const struct difference ratio = pair_difference(pair, MEASURE_RATIO);

	return finding->measure >= MEASURE_METRICS || ratio.outcome != OUTCOME_DIFFERS ||
	       map_add(&writer->subjects,
		       intern_printf(
			       "leader %d %p", finding->factor,
			       (const void *)(ratio.factor > 1 ? pair->b.cell : pair->a.cell)));
}

/* A pair is told once for its trade, and once each way for the job's own figures. */
static void tell_differences(struct writer *writer, bool of_metrics, size_t most,
			     size_t most_of_load)
{
	for (size_t i = 0; i < writer->findings.count && writer->count < most; i++) {
		const struct finding *finding = &writer->findings.items[i];
		const struct pair pair = pair_of(finding);
		const bool neutral = !measure_direction(finding->table, finding->measure);
		const bool in_order =
			of_metrics ? measure_direction(finding->table, finding->measure) >= 0 :
				     finding->higher < finding->lower;

		if (finding->difference.outcome != OUTCOME_DIFFERS ||
		    (finding->measure >= MEASURE_METRICS) != of_metrics ||
		    count_told(writer, pair.a.block) >= most_of_load ||
		    !is_worth_telling(finding, &pair) || (neutral && writer->told_neutral) ||
		    !map_add(&writer->subjects,
			     intern_printf("%d %p %p", of_metrics,
					   (const void *)(in_order ? pair.a.cell : pair.b.cell),
					   (const void *)(in_order ? pair.b.cell : pair.a.cell))) ||
		    !is_new_leader(writer, finding, &pair))
			continue;
		writer->told_neutral |= neutral;
		tell(writer, i + 1, &pair.a,
		     of_metrics ? metric_difference(&pair, finding) :
				  trade(&pair, finding->measure));
		map_add(&writer->subjects, intern_printf("table %p", (const void *)finding->table));
	}
}

/* A baseline ranks below every load. */
static double level_of(const struct line *line)
{
	const struct figures *figures = &line->cell->figures;

	return block_is_baseline(line->block) ? -1 / figures->time_s : figures->ratio;
}

static const char *level(const struct line *line)
{
	const struct figures *figures = &line->cell->figures;
	const bool loaded = !block_is_baseline(line->block);
	const char *figure = line_shown(line, loaded ? "ratio" : "time_s");
	const char *interval = line_shown(line, loaded ? "ratio_lo" : "time_lo_s");
	const char *rate = line_shown(line, "load_rate");
	const bool sure = isfinite(loaded ? figures->ratio_ci.low : figures->time_ci.low);

	interval = sure ? intern_printf(" (95%%: %s)", interval) : "";
	if (!loaded)
		return intern_printf("the job takes %s s%s on %s", figure, interval,
				     line->row->name);
	rate = figures->load_rate > 0 ?
		       intern_printf(", while the load gets %s %s", rate, line_rate_unit(line)) :
		       "";
	return intern_printf("the job takes %s times as long%s on %s%s%s", figure, interval,
			     line->row->name, rate,
			     figures->ratio_ci.low > 1 ? "" : "; that may be noise");
}

/* The measured line with the highest level below that one, or NULL. */
static const struct line *highest_below(const struct page *page, double below)
{
	const struct line *highest = NULL;

	for (size_t i = 0; i < page->line_count; i++) {
		const struct line *line = page->lines[i];

		if (!line->cell->posted && !line->cell->in_thread && level_of(line) < below &&
		    (!highest || level_of(line) > level_of(highest)))
			highest = line;
	}
	return highest;
}

/* Where no rows differ, the finding is the highest Ratio; for a lone row, each load's. */
static void tell_levels(struct writer *writer, const struct page *page)
{
	const bool lone = !page->mixed && page->table->row_count == 1;
	const struct line *highest = highest_below(page, INFINITY);

	if (!map_add(&writer->subjects, intern_printf("table %p", (const void *)page->table)))
		return;
	for (; highest && writer->count < MOST_FINDINGS;
	     highest = lone ? highest_below(page, level_of(highest)) : NULL)
		tell(writer, 1 + writer->findings.count + writer->count, highest, level(highest));
}

/* The worst load may treat all rows alike, and still be the largest effect of all. */
static void tell_worst_load(struct writer *writer, const struct page *page)
{
	const struct line *highest = highest_below(page, INFINITY);

	if (!highest || !(highest->cell->figures.ratio_ci.low > 1) ||
	    count_told(writer, highest->block))
		return;
	for (size_t i = 0; i < writer->count; i++)
		if (!writer->sentences[i].rank ||
		    writer->findings.items[writer->sentences[i].rank - 1].difference.factor >=
			    level_of(highest))
			return;
	if (writer->count == MOST_FINDINGS)
		writer->count--;
	tell(writer, 0, highest, level(highest));
}

/* One for each block that has no sentence yet, and few of a kind. */
static void tell_doubts(struct writer *writer)
{
	size_t told[OUTCOME_NONE + 1] = { 0 };

	for (size_t i = 0; i < writer->findings.count && writer->count < MOST_FINDINGS; i++) {
		const struct finding *finding = &writer->findings.items[i];
		const enum outcome outcome = finding->difference.outcome;
		const struct pair pair = pair_of(finding);

		if (finding->measure != block_measure(pair.a.block) || outcome == OUTCOME_NONE ||
		    (block_is_baseline(pair.a.block) &&
		     !text_is(pair.a.row->job->varied, pair.b.row->job->varied)) ||
		    !map_add(&writer->subjects,
			     intern_printf("block %p", (const void *)pair.a.block)) ||
		    outcome == OUTCOME_DIFFERS ||
		    told[outcome]++ >= (can_estimate(&pair) ? MOST_DOUBTS : 1))
			continue;
		tell(writer, 1 + writer->findings.count + writer->count, &pair.a,
		     doubt(&pair, finding));
	}
}

/* The run was made to answer this, so it comes first. */
static void tell_rates(struct writer *writer, const struct page *page)
{
	for (size_t i = 0; i < page->group_count; i++) {
		AUTO_STRV struct strv clauses = { 0 };

		add_rate_findings(&page->groups[i], &clauses);
		for (size_t k = 0; k < clauses.count && writer->count < MOST_FINDINGS; k++)
			tell(writer, 0, page->groups[i].lines, clauses.items[k]);
	}
}

static int by_rank(const void *first, const void *second)
{
	const struct sentence *a = first;
	const struct sentence *b = second;

	return (a->rank > b->rank) - (a->rank < b->rank);
}

static const char *why_nothing(const struct report *report)
{
	bool posted = true;
	bool measured = false;
	bool news = false;

	for (size_t i = 0; i < report->line_count; i++) {
		news = news ||
		       (!report->lines[i].cell->posted && !report->lines[i].cell->in_thread);
		posted = posted && report->lines[i].cell->posted;
		measured = measured || report->lines[i].cell->figures.runs;
	}
	return posted	? "These figures are as they were posted." :
	       !news	? "No measured row is new to this thread." :
	       measured ? "There is no good no_load sample, so no Ratio." :
			  "No sample succeeded.";
}

static void keep_news(struct findings *findings)
{
	size_t kept = 0;

	for (size_t i = 0; i < findings->count; i++)
		if (!findings->items[i].higher->in_thread || !findings->items[i].lower->in_thread)
			findings->items[kept++] = findings->items[i];
	findings->count = kept;
}

void add_findings(const struct report *report, struct strv *sentences)
{
	struct writer writer = { report, .findings = findings_of_summary(&report->summary) };

	keep_news(&writer.findings);
	for (size_t i = 0; i < report->page_count; i++)
		tell_rates(&writer, &report->pages[i]);
	tell_differences(&writer, false, MOST_FINDINGS - KEPT_FOR_METRICS, MOST_OF_ONE_LOAD);
	tell_differences(&writer, true, min_u64(writer.count + KEPT_FOR_METRICS, MOST_FINDINGS),
			 MOST_FINDINGS);
	tell_differences(&writer, false, MOST_FINDINGS, MOST_OF_ONE_LOAD);
	tell_differences(&writer, false, MOST_FINDINGS, MOST_FINDINGS);
	tell_differences(&writer, true, MOST_FINDINGS, MOST_FINDINGS);
	if (writer.count && report->page_count == 1)
		tell_worst_load(&writer, report->pages);
	for (size_t i = 0; i < report->page_count; i++)
		tell_levels(&writer, &report->pages[i]);
	tell_doubts(&writer);
	qsort(writer.sentences, writer.count, sizeof(*writer.sentences), by_rank);
	for (size_t i = 0; i < writer.count; i++)
		strv_add(sentences, writer.sentences[i].text);
	if (!writer.count)
		strv_add(sentences, why_nothing(report));
	findings_free(&writer.findings);
	map_free(&writer.subjects);
}
