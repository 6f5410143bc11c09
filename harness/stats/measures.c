#include "harness/stats/measures.h"

#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>

#include "harness/stats/disturbance.h"
#include "harness/stats/reach.h"
#include "lib/util/text.h"

/* --until stops when the rounds look steady, so their spread reads low, by this over n - 1. */
#define STOPPING_ALLOWANCE 1.0
#define LEAST_SKEWED_DEVIATION 1e-6
#define MOST_DISTURBED_SHARE 0.99
#define FEWEST_FAILURES_TO_GIVE_UP 3

/* The steps in which the kernel counts, at their largest. */
#define TICK_NS 1e7
#define PAGE_BYTES 4096
#define LEAST_PASSES 1e-6
#define LOGGED_PASSES 0.01
#define LEAST_REPORTED_STEP 1e-15

struct figure {
	size_t measure;
	const struct metric *metric;
	bool rate_in_bytes;
	double step; /* of what a metric is `of`: 1, unless a command reported fractions */
};

/* A figure is the mean of `top` over the mean of `bottom`. */
struct parts {
	double top;
	double bottom;
	double step; /* the resolution of `top` */
};

static bool has_divisor(const struct metric *metric)
{
	return metric->per && *metric->per;
}

static struct parts metric_parts(const struct figure *figure, const struct sample *sample)
{
	const struct metric *metric = figure->metric;
	const bool ticks = text_ends(metric->of, ".user_ns") || text_ends(metric->of, ".system_ns");
	const bool pages =
		text_ends(metric->of, ".read_bytes") || text_ends(metric->of, ".written_bytes");

	return (struct parts){
		metric->scale * sample_figure_named(sample, metric->of),
		has_divisor(metric) ? sample_figure_named(sample, metric->per) : 1,
		metric->scale * (ticks ? TICK_NS :
				 pages ? PAGE_BYTES :
					 figure->step),
	};
}

const struct monitor_row *measure_counter(size_t measure)
{
	return measure >= MEASURE_COUNTERS && measure < MEASURE_COUNTERS + MONITORS ?
		       &monitor_rows[measure - MEASURE_COUNTERS] :
		       NULL;
}

double sample_time_s(const struct sample *sample)
{
	if (!sample->error)
		return (double)sample->wall_ns / 1e9;
	return sample->timed_out && sample->limit_ns > 0 ? (double)sample->limit_ns / 1e9 :
							   (double)NAN;
}

static struct parts parts_of(const struct figure *figure, const struct sample *sample)
{
	const struct monitor_row *counter = measure_counter(figure->measure);
	const double wall_s = sample_time_s(sample);
	const double span_s = (double)sample_span_ns(sample) / 1e9;
	/* A 0.61 log has whole seconds. */
	const double step_s = sample->logged ? 1 : 1e-9;

	if (figure->metric)
		return metric_parts(figure, sample);
	if (counter)
		return (struct parts){
			counter->scale * counter_figure(sample->monitors[counter - monitor_rows]),
			counter->per_second ? span_s : 1, counter->scale
		};
	if (figure->measure == MEASURE_TIME || figure->measure == MEASURE_RATIO)
		return (struct parts){ wall_s, 1, step_s };
	if (figure->measure == MEASURE_STRETCH)
		return (struct parts){ wall_s, counter_figure(sample->job_cpu.total_ns) / 1e9,
				       step_s };
	if (figure->measure == MEASURE_LOAD_RATE && figure->rate_in_bytes)
		return (struct parts){ load_bytes_moved(sample, false) +
					       load_bytes_moved(sample, true),
				       span_s, PAGE_BYTES };
	return (struct parts){ sample->passes, span_s,
			       sample->logged ? LOGGED_PASSES : LEAST_PASSES };
}

static double value_of(const struct figure *figure, struct parts parts)
{
	const double value = parts.top / parts.bottom;

	if (!isfinite(value))
		return NAN;
	return figure->metric && figure->metric->most > 0 ? fmin(value, figure->metric->most) :
							    value;
}

/* Half a step stands in for 0, which has no logarithm. A negative figure gets no interval. */
static double log_of(double value, struct parts parts)
{
	return !(value >= 0) ? (double)NAN : log(fmax(value, parts.step / 2 / parts.bottom));
}

static struct parts mean_parts(const struct figure *figure, struct series valid)
{
	struct parts mean = { 0 };

	for (size_t i = 0; i < valid.count; i++) {
		const struct parts parts = parts_of(figure, valid.samples[i]);

		mean.top += parts.top;
		mean.bottom += parts.bottom;
		mean.step = parts.step;
	}
	mean.top /= (double)valid.count;
	mean.bottom /= (double)valid.count;
	return mean;
}

static double mean_value(const struct figure *figure, struct series valid)
{
	return value_of(figure, mean_parts(figure, valid));
}

/* Rounded values can all be equal, and still say nothing about their fractions. */
static double rounding_of(struct parts mean)
{
	return pow(mean.step / fmax(mean.top, mean.step), 2) / 12;
}

static int by_round(const void *first, const void *second)
{
	const struct sample *a = *(const struct sample *const *)first;
	const struct sample *b = *(const struct sample *const *)second;

	return ORDER(a->session, b->session) ?: ORDER(a->round, b->round);
}

/*
 * A sample that timed out counts as its limit in Time and Ratio. It makes the job's other figures
 * unknown, since the rest would be the fast samples alone.
 */
static bool counts_for(const struct figure *figure, const struct sample *sample)
{
	if (measure_counter(figure->measure))
		return !sample->error &&
		       sample->monitors[figure->measure - MEASURE_COUNTERS] != UNKNOWN;
	if (figure->measure == MEASURE_TIME || figure->measure == MEASURE_RATIO)
		return !isnan(sample_time_s(sample));
	return !sample->error || (sample->timed_out && figure->measure != MEASURE_PASS_RATE &&
				  figure->measure != MEASURE_LOAD_RATE);
}

/* The samples that count for the figure, by run and round. `room` has space for all. */
static struct series valid_of(const struct figure *figure, struct series series,
			      const struct sample **room)
{
	size_t count = 0;

	for (size_t i = 0; i < series.count; i++)
		if (counts_for(figure, series.samples[i]))
			room[count++] = series.samples[i];
	qsort(room, count, sizeof(const struct sample *), by_round);
	return (struct series){ room, count };
}

static const struct sample **room_for(struct series series)
{
	return xcalloc(series.count, sizeof(const struct sample *));
}

/* The samples of that run, from a sorted series; and moves the series on past them. */
static struct series take_run(struct series *sorted, uint64_t run)
{
	struct series taken;

	for (; sorted->count && sorted->samples[0]->session < run; sorted->count--)
		sorted->samples++;
	taken = (struct series){ sorted->samples, 0 };
	for (; sorted->count && sorted->samples[0]->session == run; sorted->count--) {
		sorted->samples++;
		taken.count++;
	}
	return taken;
}

/* How much of the logarithm of their Time known disturbances could explain. */
static double disturbed_by(struct series valid, bool swaps)
{
	double lost = 0;
	double all = 0;

	for (size_t i = 0; i < valid.count; i++) {
		lost += sample_time_s(valid.samples[i]) *
			disturbance_share(valid.samples[i], swaps);
		all += sample_time_s(valid.samples[i]);
	}
	return lost > 0 ? -log1p(-fmin(lost / all, MOST_DISTURBED_SHARE)) : 0;
}

/* How far a figure may be too low: without bound if the job was ended at a limit, or else 0. */
static double understated_by(const struct figure *figure, struct series series)
{
	const char *counter = figure->metric ? figure->metric->exceeded_if : JOB_OVER_LIMIT;

	for (size_t i = 0; i < series.count; i++)
		if (series.samples[i]->timed_out)
			return INFINITY;
	return counter && series_mean_named(series, counter) > 0 ? INFINITY : 0;
}

static double log_of_sample(const struct figure *figure, const struct sample *sample)
{
	const struct parts parts = parts_of(figure, sample);

	return log_of(value_of(figure, parts), parts);
}

static void observe(struct observations *all, const struct sample *sample, double log_value)
{
	all->items[all->count++] =
		(struct observation){ sample->session, sample->round, log_value };
}

/* A probe's percentiles are the median of the samples', and its maximum is the largest. */
static enum statistic statistic_of(const struct figure *figure)
{
	const size_t probes = MEASURE_COUNTERS + MONITOR_PROBES;

	if (figure->metric)
		return figure->metric->statistic;
	if (!measure_counter(figure->measure) || figure->measure < probes)
		return STATISTIC_MEAN;
	return (figure->measure - probes) % PROBE_FIGURES == PROBE_MAXIMUM ? STATISTIC_MAXIMUM :
									     STATISTIC_MEDIAN;
}

static struct metric_value summarise(const struct figure *figure, struct series valid)
{
	AUTO_FREE double *values = xcalloc(valid.count, sizeof(*values));
	struct metric_value out = { mean_value(figure, valid), NAN, NAN };

	for (size_t i = 0; i < valid.count; i++) {
		values[i] = value_of(figure, parts_of(figure, valid.samples[i]));
		if (isnan(values[i]))
			return figure->metric ? (struct metric_value){ NAN, NAN, NAN } : out;
	}
	if (!valid.count)
		return out;
	out.lowest = gsl_stats_min(values, 1, valid.count);
	out.deviation = valid.count > 1 ? gsl_stats_sd(values, 1, valid.count) : (double)NAN;
	if (statistic_of(figure) == STATISTIC_MEDIAN)
		out.value = gsl_stats_median(values, 1, valid.count);
	else if (statistic_of(figure) == STATISTIC_MAXIMUM)
		out.value = gsl_stats_max(values, 1, valid.count);
	return out;
}

static void measure_alone(const struct figure *figure, const struct cell_samples *cell,
			  struct series valid, struct estimate *estimate, struct observations *all)
{
	const struct parts mean = mean_parts(figure, valid);
	const int sign = measure_sign(figure->measure, figure->metric);
	const enum statistic statistic = statistic_of(figure);

	estimate->value = summarise(figure, valid).value;
	estimate->log_value = log_of(estimate->value, mean);
	if (sign)
		*(sign < 0 ? &estimate->raised : &estimate->lowered) =
			disturbed_by(valid, cell->swaps);
	if (sign < 0)
		estimate->lowered = understated_by(figure, cell->samples);
	all->rounding = rounding_of(mean);
	/* The largest of all runs grows with their number, so no interval can hold it. */
	for (size_t i = 0; i < valid.count && statistic != STATISTIC_MAXIMUM; i++)
		observe(all, valid.samples[i], log_of_sample(figure, valid.samples[i]));
	/* The mean of the logarithms estimates a median too, and more surely. */
	if (statistic == STATISTIC_MEDIAN && !isnan(estimate->value)) {
		estimate->log_value = 0;
		for (size_t i = 0; i < all->count; i++)
			estimate->log_value += all->items[i].log_value / (double)all->count;
	}
}

/* Observes the rounds that both have, and returns the quotient of those alone. */
static double observe_pairs(const struct figure *figure, struct series own, struct series baseline,
			    struct observations *all)
{
	AUTO_FREE const struct sample **tops = room_for(own);
	AUTO_FREE const struct sample **bottoms = room_for(own);
	size_t pairs = 0;

	for (size_t i = 0, k = 0; i < own.count && k < baseline.count;) {
		const int order = by_round(&own.samples[i], &baseline.samples[k]);

		if (order == 0) {
			observe(all, own.samples[i],
				log_of_sample(figure, own.samples[i]) -
					log_of_sample(figure, baseline.samples[k]));
			tops[pairs] = own.samples[i];
			bottoms[pairs++] = baseline.samples[k];
		}
		i += order <= 0;
		k += order >= 0;
	}
	return mean_value(figure, (struct series){ tops, pairs }) /
	       mean_value(figure, (struct series){ bottoms, pairs });
}

/* Each run is divided by its own baseline, and only then are the runs averaged. */
static void measure_quotient(const struct figure *figure, const struct cell_samples *cell,
			     struct series valid, struct estimate *estimate,
			     struct observations *all)
{
	AUTO_FREE const struct sample **room = room_for(cell->baseline);
	struct series baselines = valid_of(figure, cell->baseline, room);
	double paired_sum = 0;
	double sum = 0;
	double count = 0;

	estimate->cancels_drift = true;
	estimate->raised = disturbed_by(valid, cell->swaps);
	estimate->lowered = disturbed_by(baselines, cell->swaps);
	if (!cell->is_baseline) {
		estimate->raised += understated_by(figure, cell->baseline);
		estimate->lowered += understated_by(figure, cell->samples);
	}
	all->rounding =
		rounding_of(mean_parts(figure, valid)) + rounding_of(mean_parts(figure, baselines));
	while (valid.count) {
		const uint64_t run = valid.samples[0]->session;
		const struct series own = take_run(&valid, run);
		const struct series baseline = take_run(&baselines, run);
		const double whole = mean_value(figure, own) / mean_value(figure, baseline);
		const double paired = observe_pairs(figure, own, baseline, all);
		/* Under --until a baseline goes on for other cells, while the machine may drift. */
		const bool by_pairs = own.samples[0]->stopped_on_width && !isnan(paired);

		if (!baseline.count)
			continue;
		sum += (double)own.count * (by_pairs ? paired : whole);
		paired_sum += (double)own.count * (isnan(paired) ? whole : paired);
		count += (double)own.count;
	}
	/* One bound over another says nothing. */
	estimate->value =
		isinf(estimate->raised) && isinf(estimate->lowered) ? (double)NAN : sum / count;
	estimate->log_value = log(estimate->value);
	all->offset = log(sum / paired_sum);
}

/*
 * A rare long stall moves a mean more than its logarithm shows. This is the rounds' coefficient of
 * variation over the standard deviation of their logarithms; `sign` is -1 for a divisor's stalls.
 */
static double skew_widening(const struct observations *all, double sign)
{
	AUTO_FREE double *logs = xcalloc(2 * all->count, sizeof(*logs));
	double *values = logs + all->count;
	double deviation;

	for (size_t i = 0; i < all->count; i++) {
		logs[i] = sign * (all->items[i].log_value - all->items[0].log_value);
		values[i] = exp(logs[i]);
	}
	deviation = gsl_stats_sd(logs, 1, all->count);
	if (!(deviation > LEAST_SKEWED_DEVIATION))
		return 1;
	return fmax(gsl_stats_sd(values, 1, all->count) / gsl_stats_mean(values, 1, all->count) /
			    deviation,
		    1);
}

static bool is_quotient(size_t measure)
{
	return measure == MEASURE_RATIO || measure == MEASURE_STRETCH;
}

static void measure_cell(const struct figure *figure, const struct cell_samples *cell,
			 struct estimate *estimate, struct observations *all)
{
	AUTO_FREE const struct sample **room = room_for(cell->samples);
	const struct series valid = valid_of(figure, cell->samples, room);

	*estimate = estimate_unknown();
	*all = (struct observations){ .items = xcalloc(valid.count, sizeof(*all->items)),
				      .group = cell->block,
				      .widening = 1 };
	if (!valid.count)
		return;
	(is_quotient(figure->measure) ? measure_quotient : measure_alone)(figure, cell, valid,
									  estimate, all);
	for (size_t i = 0; i < all->count; i++)
		if (!isfinite(all->items[i].log_value) || !isfinite(estimate->log_value))
			all->count = 0;
	if (all->count < FEWEST_FOR_INTERVAL)
		return;
	if (statistic_of(figure) == STATISTIC_MEAN)
		all->widening *= fmax(skew_widening(all, 1),
				      is_quotient(figure->measure) ? skew_widening(all, -1) : 1);
	if (valid.samples[0]->stopped_on_width)
		all->widening *= 1 + STOPPING_ALLOWANCE / (double)(all->count - 1);
	/* A baseline over itself is exactly 1, however its times were rounded; it has no load. */
	if (cell->is_baseline && !figure->metric && figure->measure != MEASURE_TIME &&
	    !measure_counter(figure->measure))
		all->widening = 0;
}

/* A load adds noise of its own, so baselines share their variance only with each other. */
static void measure_family(const struct cell_samples *cells, size_t count, struct figure figure,
			   bool baselines, struct estimate *estimates)
{
	AUTO_FREE struct observations *all = xcalloc(count, sizeof(*all));
	AUTO_FREE struct estimate *own = xcalloc(count, sizeof(*own));
	size_t members = 0;

	for (size_t i = 0; i < count; i++) {
		if (cells[i].is_baseline != baselines)
			continue;
		figure.rate_in_bytes = cells[i].rate_in_bytes;
		measure_cell(&figure, &cells[i], &own[members], &all[members]);
		members++;
	}
	estimates_finish(own, all, members);
	for (size_t i = 0, k = 0; i < count; i++)
		if (cells[i].is_baseline == baselines)
			estimates[i] = own[k++];
	for (size_t i = 0; i < members; i++)
		free(all[i].items);
}

/* The largest power of ten, up to 1, of which every sample's value is a multiple. */
static double step_of(const struct cell_samples *cells, size_t count, const char *name)
{
	double step = 1;

	for (const struct cell_samples *cell = cells; cell < cells + count; cell++) {
		for (size_t i = 0; i < cell->samples.count; i++) {
			const double value = sample_figure_named(cell->samples.samples[i], name);

			while (step > LEAST_REPORTED_STEP &&
			       fabs(remainder(value, step)) > 1e-9 * fabs(value))
				step /= 10;
		}
	}
	return step;
}

void measure_cells(const struct cell_samples *cells, size_t count, size_t measure,
		   const struct metric *metric, struct estimate *estimates)
{
	const struct figure figure = { .measure = measure,
				       .metric = metric,
				       .step = metric ? step_of(cells, count, metric->of) : 1 };

	measure_family(cells, count, figure, true, estimates);
	measure_family(cells, count, figure, false, estimates);
}

struct metric_value series_metric(struct series series, const struct metric *metric)
{
	const struct figure figure = { .measure = MEASURE_METRICS, .metric = metric };
	AUTO_FREE const struct sample **room = room_for(series);

	return summarise(&figure, valid_of(&figure, series, room));
}

int measure_sign(size_t measure, const struct metric *metric)
{
	if (!metric)
		return measure == MEASURE_PASS_RATE || measure == MEASURE_LOAD_RATE ? 1 : -1;
	/* A figure that is known by its name alone may have its unit in that. */
	if (text_is(metric->key, metric->of))
		return text_ends(metric->key, "_per_s") ? 1 :
		       text_ends(metric->key, "_s") || text_ends(metric->key, "_ms") ||
				       text_ends(metric->key, "_us") ?
							  -1 :
							  0;
	if (has_divisor(metric))
		return text_ends(metric->per, "_ns") && !text_ends(metric->of, "_ns");
	return text_ends(metric->of, "_ns") ? -1 : 0;
}

const struct metric *leading_metric(const struct workload_record *job)
{
	for (const struct view *view = job->views; view < job->views + job->view_count; view++)
		for (size_t i = 0; i < view->metric_count; i++)
			if (view->metrics[i].leads)
				return &view->metrics[i];
	return NULL;
}

enum measure until_measure(const struct settings *settings, bool loaded)
{
	if (!loaded)
		return MEASURE_TIME;
	return settings->until_on == UNTIL_STRETCH ? MEASURE_STRETCH : MEASURE_RATIO;
}

/* Whether a cell fails so often that more rounds are no use. */
static bool keeps_failing(struct series series)
{
	size_t failures = 0;

	for (size_t i = 0; i < series.count; i++)
		failures += series.samples[i]->error != NULL;
	return failures >= FEWEST_FAILURES_TO_GIVE_UP && 2 * failures >= series.count;
}

void cells_needing_rounds(const struct cell_samples *cells, size_t count, enum measure measure,
			  double half_width, bool *needing)
{
	AUTO_FREE struct estimate *estimates = xcalloc(count, sizeof(*estimates));

	measure_cells(cells, count, cells->leading ? MEASURE_METRICS : measure, cells->leading,
		      estimates);
	for (size_t i = 0; i < count; i++)
		needing[i] = !(cells[i].is_baseline && is_quotient(measure)) &&
			     !keeps_failing(cells[i].samples) &&
			     !keeps_failing(cells[i].baseline) &&
			     (cells[i].samples.count < FEWEST_ROUNDS_UNTIL ||
			      (!estimate_is_bound(&estimates[i]) &&
			       !(estimate_half_width(&estimates[i]) <= half_width)));
}
