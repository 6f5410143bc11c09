#include "harness/report/columns.h"

#include <ctype.h>
#include <stdlib.h>

#include "harness/record/names.h"
#include "harness/report/caveats.h"
#include "harness/report/parts.h"
#include "harness/stats/arrange.h"
#include "harness/stats/differences.h"
#include "harness/stats/goal.h"
#include "harness/stats/waits.h"
#include "lib/util/intern.h"

#define TEXT_FROM(function, text)                      \
	static char *function(const struct line *line) \
	{                                              \
		return xstrdup(text);                  \
	}

TEXT_FROM(label, line->row->kernel->label)
TEXT_FROM(release, line->row->kernel->release)
TEXT_FROM(accounting, line->row->kernel->accounting)
TEXT_FROM(engine, line->row->kernel->engine)
TEXT_FROM(acceleration, line->row->kernel->acceleration)
TEXT_FROM(kernel_image, line->row->kernel->image)
TEXT_FROM(kernel_commit, line->row->kernel->commit)
TEXT_FROM(host, line->row->machine->host)
TEXT_FROM(target_kind, target_kind_name(line->row->target->kind))
TEXT_FROM(target_path, line->row->target->path)
TEXT_FROM(fs_type, line->row->target->type)
TEXT_FROM(tag, line->row->target->tag)
TEXT_FROM(mount_options, line->row->target->mount_options)
TEXT_FROM(mkfs_options, line->row->target->mkfs_options)
TEXT_FROM(driver, line->row->facts->driver)
TEXT_FROM(baseline_for, line->block->baseline_for)
TEXT_FROM(varied, row_varied(line->row))
TEXT_FROM(job, table_job(line->table)->name)
TEXT_FROM(clock_used, clock_name(table_plan(line->table)->settings.clock))
TEXT_FROM(cache, cache_method_name(table_plan(line->table)->settings.cache))
TEXT_FROM(load, line->block->load->name)
TEXT_FROM(source, line->row->machine->source)
TEXT_FROM(load_dir, line->block->load_target ? line->block->load_target->path : "")
TEXT_FROM(disk, line->row->target->disk)
TEXT_FROM(row_name, line->row->name)
TEXT_FROM(rate_unit, isnan(line->cell->figures.load_rate) ? "" : line_rate_unit(line))

#define NUMBER_FROM(function, number)                   \
	static double function(const struct line *line) \
	{                                               \
		return (number);                        \
	}

NUMBER_FROM(runs, line->cell->figures.runs_unknown ? NAN : line->cell->figures.runs)
NUMBER_FROM(failed, line->cell->posted ? NAN : line->cell->figures.failed + line->cell->invalid)
NUMBER_FROM(cpus, counter_figure(line->row->kernel->cpus))
NUMBER_FROM(load_rate, line->cell->figures.load_rate *line_rate_scale(line))
NUMBER_FROM(load_rate_lo, line->cell->figures.load_rate_ci.low *line_rate_scale(line))
NUMBER_FROM(load_rate_hi, line->cell->figures.load_rate_ci.high *line_rate_scale(line))
NUMBER_FROM(read_ahead_kb, counter_figure(line->row->facts->read_ahead_kb))
NUMBER_FROM(nr_requests, counter_figure(line->row->facts->nr_requests))
NUMBER_FROM(wbt_lat_usec, counter_figure(line->row->facts->wbt_lat_usec))

#define PLACED(member) counter_figure(line->row->facts->placement.member)
NUMBER_FROM(extents_per_file, PLACED(extents) / PLACED(files))
NUMBER_FROM(following_pct, 100 * PLACED(following_blocks) / PLACED(blocks))
NUMBER_FROM(free_extent_kib, PLACED(free_bytes) / 1024 / PLACED(free_extents))

static char *origin(const struct line *line)
{
	static const char *const names[] = {
		[ORIGIN_RESULTS] = "results",
		[ORIGIN_LOGS] = "logs",
		[ORIGIN_POSTED] = "posted",
	};

	return xstrdup(names[table_origin(line->table)]);
}

static char *meets_goal(const struct line *line)
{
	static const char *const names[] = {
		[GOAL_UNDECIDED] = "", [GOAL_MET] = "yes", [GOAL_MISSED] = "no"
	};

	return xstrdup(names[cell_attainment(line->table, line->cell)]);
}

static char *target_name(const struct line *line)
{
	if (line->cell->posted && line->cell->posted->of_filesystem)
		return label(line);
	if (line->cell->posted && line->cell->posted->fs)
		return xstrdup(line->cell->posted->fs);
	return xstrdup(line->row->target_name);
}

static char *section(const struct line *line)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < line->cell->run_count; i++)
		if (*line->cell->runs[i]->header.experiment)
			strv_add_once(&names, line->cell->runs[i]->header.experiment);
	return strv_join(&names, ", ");
}

static char *job_params(const struct line *line)
{
	return params_text(line->cell->sample_count ? line_conditions(line).job :
						      table_job(line->table));
}

static char *load_params(const struct line *line)
{
	return params_text(line->cell->sample_count ? line_conditions(line).load :
						      line->block->load);
}

static char *notes(const struct line *line)
{
	AUTO_STRV struct strv names = { 0 };
	const char *remark = line->cell->posted ? line->cell->posted->remark : NULL;

	caveats_of_line(line, &names);
	if (remark && *remark)
		strv_add(&names, remark);
	return strv_join(&names, "; ");
}

static double unreached(const struct line *line)
{
	const struct sample *sample = cell_first_valid(line->cell);
	const bool checked = line->block->load->device_use || line->cell->unreached ||
			     (sample && sample->load_write_call_bytes != UNKNOWN);

	return checked && !line->cell->unchecked ? line->cell->unreached : NAN;
}

static double make_jobs(const struct line *line)
{
	const uint32_t count = table_plan(line->table)->settings.make_jobs;

	return count ? count : NAN;
}

static double outliers(const struct line *line)
{
	return line->cell->figures.runs < FEWEST_FOR_INTERVAL || line->cell->posted ?
		       NAN :
		       line->cell->figures.outliers;
}

static double disturbed(const struct line *line)
{
	return isnan(line->cell->figures.idle_pct) && !line->cell->disturbed ?
		       NAN :
		       line->cell->disturbed;
}

static char *disturbances(const struct line *line)
{
	AUTO_STRV struct strv names = { 0 };

	disturbances_named(line->cell->disturbances, &names);
	return strv_join(&names, "; ");
}

static char *differing_in(const struct line *line, size_t measure)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < line->table->cell_count; i++) {
		const struct cell *other = &line->table->cells[i];

		if (other != line->cell && other->block == line->cell->block &&
		    cells_differ(line->table, line->cell, other, measure))
			strv_add(&names, line->table->rows[other->row].name);
	}
	return strv_join(&names, "; ");
}

static char *differs_from(const struct line *line)
{
	return differing_in(line, block_measure(line->block));
}

static char *rate_differs_from(const struct line *line)
{
	return differing_in(line, MEASURE_LOAD_RATE);
}

static char *top_threads(const struct line *line)
{
	return causes_top_threads(cell_series(line->cell));
}

static char *top_wait(const struct line *line)
{
	AUTO_WAITS struct waits waits = waits_of(cell_series(line->cell));

	return xstrdup(waits_top(&waits) ? waits_top(&waits) : "");
}

static double time_sd_pct(const struct line *line)
{
	const struct cell *cell = line->cell;

	return cell->posted ? posted_figure(cell->posted, POSTED_SPREAD) :
			      100 * cell->figures.time_sd_s / cell->figures.time_s;
}

static char *reference(const struct line *line)
{
	const struct cell *other = line->table->reference_named ? line->cell->reference : NULL;

	return xstrdup(other ? line->table->rows[other->row].name : "");
}

static struct interval relative_interval(const struct line *line)
{
	const struct estimate quotient = reference_quotient(line->table, line->cell);

	return estimate_interval(&quotient);
}

NUMBER_FROM(relative, reference_quotient(line->table, line->cell).value)
NUMBER_FROM(relative_lo, relative_interval(line).low)
NUMBER_FROM(relative_hi, relative_interval(line).high)

static const char *lcpu_as_range(const struct line *line)
{
	const struct figures *figures = &line->cell->figures;

	if (!isnan(figures->lcpu_pct) || isnan(figures->lcpu_pct_hi))
		return NULL;
	return intern_printf("%.0f-%.0f", floor(figures->lcpu_pct_lo), ceil(figures->lcpu_pct_hi));
}

static const char *bound_sign(const struct estimate *estimate)
{
	if (!estimate_is_bound(estimate) || isnan(estimate->value))
		return "";
	return isinf(estimate->lowered) ? ">" : "<";
}

const char *bound_shown(const struct estimate *estimate, double value, int digits, int decimals)
{
	return intern_printf("%s%s", bound_sign(estimate), figure_shown(value, digits, decimals));
}

/* NULL unless the estimate is only a bound. */
static const char *as_bound(const struct estimate *estimate, int digits)
{
	return *bound_sign(estimate) ? bound_shown(estimate, estimate->value, digits, 2) : NULL;
}

static const char *time_as_bound(const struct line *line)
{
	return as_bound(&line->cell->estimates[MEASURE_TIME], 3);
}

static const char *ratio_as_bound(const struct line *line)
{
	return as_bound(&line->cell->estimates[MEASURE_RATIO], 0);
}

static const char *relative_as_bound(const struct line *line)
{
	const struct estimate quotient = reference_quotient(line->table, line->cell);

	return as_bound(&quotient, 0);
}

static const char *dash_for_baseline(const struct line *line)
{
	return line->cell == line->cell->baseline ? "-" : NULL;
}

static const char *dash_for_reference(const struct line *line)
{
	return line->cell == line->cell->reference ? "-" : NULL;
}

static const char *threads_if_none(const struct line *line)
{
	AUTO_FREE char *threads = top_threads(line);

	if (*threads)
		return NULL;
	return isnan(line->cell->figures.kernel_threads_pct) ? UNKNOWN_SHOWN : "none";
}

/* Where its value comes from. */
#define TEXT(word, function) .key = (word), .type = COLUMN_TEXT, .text = (function)
#define COUNT(function) .key = #function, .type = COLUMN_COUNT, .number = (function)
#define DERIVED(function) .key = #function, .type = COLUMN_FIGURE, .number = (function)
#define FIGURE_AT(word, member) \
	.key = (word), .type = COLUMN_FIGURE, .offset = offsetof(struct figures, member)
#define FIGURE(member) FIGURE_AT(#member, member)
/* How people see it. */
#define NAMED(short_name, heading) .name = (short_name), .title = (heading)
#define EXPLAINS(table, heading) .part = (table), .label = (heading)
#define DIGITS(significant, places) .digits = (significant), .decimals = (places)

#define PROBE_FIGURE(word, probe, table, figure, heading)                                          \
	{                                                                                          \
		FIGURE_AT(word, probes_ms[probe][figure]), EXPLAINS(table, heading), DIGITS(2, 1), \
			.optional = (probe) != PROBE_WAKEUP                                        \
	}
#define PROBE(word, probe, table)                                             \
	PROBE_FIGURE(word "_p50_ms", probe, table, PROBE_P50, "p50"),         \
		PROBE_FIGURE(word "_p99_ms", probe, table, PROBE_P99, "p99"), \
		PROBE_FIGURE(word "_max_ms", probe, table, PROBE_MAXIMUM, "Maximum")

#define CPU_LEGEND "CPU%, LCPU%: CPU time of the job and of the load during it (100 is one CPU)."
#define CI_LEGEND "CI: 95% confidence interval."

const struct column columns[] = {
	{ TEXT("label", label) },
	{ TEXT("kernel", release) },
	{ TEXT("fs", target_name) },
	{ TEXT("job", job) },
	{ TEXT("load", load) },
	{ COUNT(runs), NAMED("runs", "Runs") },
	{ FIGURE(time_s), NAMED("time", "Time"), DIGITS(3, 2), .posted = POSTED_TIME,
	  .legend = "Time: the job's mean wall seconds.", .shown = time_as_bound },
	{ FIGURE(cpu_pct), NAMED("cpu", "CPU%"), DIGITS(0, 1), .posted = POSTED_CPU,
	  .legend = CPU_LEGEND },
	{ FIGURE(loads), NAMED("loads", "Loads"), DIGITS(2, 2), .posted = POSTED_LOADS,
	  .legend = "Loads: passes of the load during the job." },
	{ FIGURE(lcpu_pct), NAMED("lcpu", "LCPU%"), DIGITS(0, 1), .posted = POSTED_LCPU,
	  .legend = CPU_LEGEND, .shown = lcpu_as_range },
	{ FIGURE(ratio), NAMED("ratio", "Ratio"), DIGITS(0, 2), .posted = POSTED_RATIO,
	  .legend = "Ratio: Time over the job's no_load Time; lower is better.",
	  .shown = ratio_as_bound },
	{ FIGURE_AT("ratio_lo", ratio_ci.low), NAMED("ci", "95%CI"), DIGITS(0, 2), .interval = true,
	  .posted = POSTED_INTERVAL, .legend = CI_LEGEND, .shown = dash_for_baseline },
	{ FIGURE_AT("ratio_hi", ratio_ci.high) },
	{ FIGURE(stretch), NAMED("stretch", "Stretch"), EXPLAINS(PART_SECONDS, "Stretch"),
	  DIGITS(0, 2), .legend = "Stretch: the factor of Ratio that is waiting." },
	{ FIGURE_AT("stretch_lo", stretch_ci.low), NAMED("stretch_ci", "StretchCI"),
	  EXPLAINS(PART_SECONDS, "StretchCI"), DIGITS(0, 2), .interval = true, .legend = CI_LEGEND,
	  .shown = dash_for_baseline },
	{ FIGURE_AT("stretch_hi", stretch_ci.high) },
	{ COUNT(failed) },
	{ COUNT(unreached) },
	{ FIGURE(time_sd_s) },
	{ FIGURE(time_min_s) },
	{ FIGURE(time_max_s) },
	{ FIGURE(load_read_bytes_per_s) },
	{ FIGURE(load_written_bytes_per_s) },
	{ FIGURE(device_read_bytes_per_s) },
	{ FIGURE(device_written_bytes_per_s) },
	{ FIGURE(head_start_s) },
	{ FIGURE(used_pct) },
	{ TEXT("host", host) },
	{ COUNT(cpus) },
	{ COUNT(make_jobs) },
	{ TEXT("target", target_kind) },
	{ TEXT("path", target_path) },
	{ TEXT("fs_type", fs_type) },
	{ TEXT("driver", driver) },
	{ TEXT("mount_options", mount_options) },
	{ TEXT("mkfs_options", mkfs_options) },
	{ TEXT("job_params", job_params) },
	{ TEXT("load_params", load_params) },
	{ TEXT("cache", cache) },
	{ TEXT("accounting", accounting) },
	{ TEXT("notes", notes) },
	{ TEXT("row", row_name) },
	{ TEXT("engine", engine) },
	{ TEXT("acceleration", acceleration) },
	{ TEXT("kernel_image", kernel_image) },
	{ TEXT("origin", origin) },
	{ TEXT("source", source) },
	{ TEXT("load_dir", load_dir) },
	{ FIGURE_AT("time_lo_s", time_ci.low), NAMED("time_ci", "TimeCI"), DIGITS(3, 2),
	  .interval = true, .legend = CI_LEGEND },
	{ FIGURE_AT("time_hi_s", time_ci.high) },
	{ FIGURE(time_median_s) },
	{ COUNT(outliers) },
	{ TEXT("differs_from", differs_from) },
	{ COUNT(disturbed) },
	{ TEXT("disturbed_by", disturbances) },
	{ FIGURE(extra_s), EXPLAINS(PART_SECONDS, "Extra"), DIGITS(0, 2),
	  .legend = "Extra: Time beyond no_load, which is Growth of the job's own CPU time plus "
		    "Waiting." },
	{ FIGURE(cpu_growth_s), EXPLAINS(PART_SECONDS, "Growth"), DIGITS(0, 2) },
	{ FIGURE(waiting_s), EXPLAINS(PART_SECONDS, "Waiting"), DIGITS(0, 2) },
	{ FIGURE(cpu_stall_pct), EXPLAINS("Stalled%", "CPU"), DIGITS(0, 1),
	  .legend = "Stalled: the share of the time in which some of the job's tasks waited." },
	{ FIGURE(io_stall_pct), EXPLAINS("Stalled%", "I/O"), DIGITS(0, 1) },
	{ FIGURE(memory_stall_pct), EXPLAINS("Stalled%", "Memory"), DIGITS(0, 1) },
	{ FIGURE(neither_cpu_pct), EXPLAINS("CPU%", "Neither"), DIGITS(0, 1),
	  .legend = "Neither: CPU time of neither job nor load, among it the Kernel's threads and "
		    "Other processes." },
	{ FIGURE(kernel_threads_pct), EXPLAINS("CPU%", "Kernel"), DIGITS(0, 1) },
	{ FIGURE(other_processes_pct), EXPLAINS("CPU%", "Other"), DIGITS(0, 1) },
	{ FIGURE(idle_pct), EXPLAINS("CPU%", "Idle"), DIGITS(0, 1) },
	{ FIGURE(steal_pct), EXPLAINS("CPU%", "Steal"), DIGITS(0, 1) },
	{ FIGURE(device_read_mib_per_s), EXPLAINS("Device", "MiB/s in"), DIGITS(0, 1) },
	{ FIGURE(device_written_mib_per_s), EXPLAINS("Device", "out"), DIGITS(0, 1) },
	{ FIGURE(device_busy_pct), EXPLAINS("Device", "Busy%"), DIGITS(0, 1) },
	{ FIGURE(device_latency_ms), EXPLAINS("Device", "Latency/ms"), DIGITS(2, 1) },
	{ FIGURE(device_flushes_per_s), EXPLAINS("Device", "Flushes/s"), DIGITS(0, 1) },
	{ FIGURE(write_amplification), EXPLAINS("Device", "Amplification"), DIGITS(0, 2),
	  .legend = "Amplification: bytes written to the device for each that job and load wrote; "
		    "below 1, the rest was still cached." },
	{ FIGURE(loads_per_s), EXPLAINS(PART_FAIRNESS, "With the job"), DIGITS(3, 0) },
	{ FIGURE(alone_loads_per_s), EXPLAINS(PART_FAIRNESS, "Alone"), DIGITS(3, 0) },
	{ FIGURE(kept_pct), EXPLAINS(PART_FAIRNESS, "Kept%"), DIGITS(0, 1),
	  .legend = "Kept%: the load's rate against its rate alone (--fairness)." },
	{ TEXT("top_threads", top_threads), EXPLAINS("Threads' CPU%", "Busiest"),
	  .shown = threads_if_none },
	PROBE("wakeup", PROBE_WAKEUP, "Wake-up/ms"),
	PROBE("probe_read", PROBE_READ, "4K read/ms"),
	PROBE("probe_fsync", PROBE_FSYNC, "4K fsync/ms"),
	{ DERIVED(time_sd_pct), NAMED("sd", "SD%"), DIGITS(0, 1), .posted = POSTED_SPREAD,
	  .legend = "SD%: the standard deviation of Time between runs." },
	{ TEXT("reference", reference) },
	{ DERIVED(relative), NAMED("rel", "Rel"), DIGITS(0, 2), .shown = relative_as_bound,
	  .legend = "Rel: how many times as long the job takes as on the reference row, under that "
		    "load." },
	{ DERIVED(relative_lo), NAMED("rel_ci", "RelCI"), DIGITS(0, 2), .interval = true,
	  .legend = CI_LEGEND, .shown = dash_for_reference },
	{ DERIVED(relative_hi) },
	{ TEXT("tag", tag) },
	{ TEXT("disk", disk) },
	{ FIGURE(lcpu_pct_lo) },
	{ FIGURE(lcpu_pct_hi) },
	{ TEXT("varied", varied) },
	{ FIGURE_AT("loads_per_s_lo", loads_per_s_ci.low) },
	{ FIGURE_AT("loads_per_s_hi", loads_per_s_ci.high) },
	{ TEXT("load_rate_differs_from", rate_differs_from) },
	{ TEXT("top_wait", top_wait) },
	{ DERIVED(load_rate), NAMED("rate", NULL), DIGITS(3, 0),
	  .legend = "MB/s, Ops/s, Loads/s: the load's rate; higher is better." },
	{ DERIVED(load_rate_lo), NAMED("rate_ci", "RateCI"), DIGITS(2, 0), .interval = true,
	  .legend = CI_LEGEND },
	{ DERIVED(load_rate_hi) },
	{ TEXT("load_rate_unit", rate_unit) },
	{ TEXT("section", section) },
	{ TEXT("baseline_for", baseline_for) },
	{ DERIVED(extents_per_file), EXPLAINS(PART_PLACEMENT, "Extents/file"), DIGITS(0, 2),
	  .legend = "Following%: the job's blocks that lie right behind the one before, with its "
		    "files in the order of their names. Free/KiB: the mean extent that a large new "
		    "file gets." },
	{ DERIVED(following_pct), EXPLAINS(PART_PLACEMENT, "Following%"), DIGITS(0, 1) },
	{ DERIVED(free_extent_kib), EXPLAINS(PART_PLACEMENT, "Free/KiB"), DIGITS(0, 0) },
	{ TEXT("clock", clock_used) },
	{ COUNT(read_ahead_kb) },
	{ COUNT(nr_requests) },
	{ COUNT(wbt_lat_usec) },
	{ TEXT("commit", kernel_commit) },
	{ TEXT("meets_goal", meets_goal) },
};
const size_t columns_count = COUNT_OF(columns);

const struct column *column_find(const char *key)
{
	for (size_t i = 0; i < columns_count; i++)
		if (text_is(columns[i].key, key))
			return &columns[i];
	return NULL;
}

double column_number(const struct column *column, const struct line *line)
{
	if (column->type == COLUMN_TEXT)
		return NAN;
	if (column->number)
		return column->number(line);
	return *(const double *)((const char *)&line->cell->figures + column->offset);
}

const char *column_shown(const struct column *column, const struct line *line)
{
	const struct posted_row *posted = column->posted ? line->cell->posted : NULL;
	const double number = column_number(column, line);
	const char *instead = column->shown && !posted ? column->shown(line) : NULL;

	if (instead)
		return instead;
	if (posted && posted->cells[column->posted])
		return posted->cells[column->posted];
	if (column->type == COLUMN_TEXT)
		return text_intern_taken(column->text(line));
	if (column->interval)
		return interval_shown(number, column_number(column + 1, line), column->digits,
				      column->decimals);
	return figure_shown(number, column->digits, column->decimals);
}

const char *line_shown(const struct line *line, const char *key)
{
	return column_shown(column_find(key), line);
}

const char *measure_key(size_t measure)
{
	return measure == MEASURE_RATIO ? "ratio" :
	       measure == MEASURE_TIME	? "time_s" :
					  "load_rate";
}

const char *measure_title(const struct line *line, size_t measure)
{
	const struct view *view = table_view_of(line->table, measure);

	if (view && view != line->table->main_view)
		return intern_printf("%s %c%s", table_metric(line->table, measure)->title,
				     tolower((unsigned char)*view->title),
				     view->title + !!*view->title);
	return measure == MEASURE_RATIO	    ? "Ratio" :
	       measure == MEASURE_TIME	    ? "Time" :
	       measure == MEASURE_LOAD_RATE ? line_rate_unit(line) :
					      table_measure_key(line->table, measure);
}

const char *measure_shown(const struct line *line, size_t measure)
{
	const struct metric *metric = table_metric(line->table, measure);
	const struct column *column = column_find(table_measure_key(line->table, measure));

	return metric ? metric_shown(line->cell, metric) : column_shown(column, line);
}

const char *measure_interval_shown(const struct line *line, size_t measure)
{
	const struct interval interval = line_interval(line, measure);

	if (measure == MEASURE_RATIO)
		return line_shown(line, "ratio_lo");
	return interval_shown(interval.low, interval.high, 3, 0);
}

void values_add_text(struct values *values, const char *key, char *text)
{
	struct value *value = ARRAY_PUSH(values->items, values->count);

	value->key = text_intern(key);
	value->text = text;
	value->number = NAN;
}

void values_add_number(struct values *values, const char *key, enum column_type type, double number)
{
	*ARRAY_PUSH(values->items, values->count) =
		(struct value){ .key = text_intern(key), .type = type, .number = number };
}

void values_add_column(struct values *values, const struct column *column, const struct line *line)
{
	struct value value = { column->key, column->type, NULL, column_number(column, line),
			       false };

	if (column->type == COLUMN_TEXT)
		value.text = column->text(line);
	else if (column->posted && !column->interval && line->cell->posted &&
		 line->cell->posted->cells[column->posted] && isfinite(value.number))
		value.text = xstrdup(column_shown(column, line));
	*ARRAY_PUSH(values->items, values->count) = value;
}

const struct value *values_find(const struct values *values, const char *key)
{
	for (size_t i = 0; i < values->count; i++)
		if (text_is(values->items[i].key, key))
			return &values->items[i];
	return NULL;
}

void values_free(struct values *values)
{
	for (size_t i = 0; i < values->count; i++)
		free(values->items[i].text);
	free(values->items);
}

double line_relative_metric(const struct line *line, const struct metric *metric)
{
	const struct cell *other = line->cell->reference;

	return other ? cell_metric(line->cell, metric).value / cell_metric(other, metric).value :
		       NAN;
}

/* A job may give its figures any name, but cannot take that of a column. */
static void add_own(struct values *values, const char *name, const char *suffix,
		    enum column_type type, double number)
{
	const char *key = intern_printf("%s%s", name, suffix);

	if (!column_find(key) && !values_find(values, key))
		values_add_number(values, key, type, number);
}

struct values line_own_values(const struct line *line)
{
	const struct sample *sample = cell_first_valid(line->cell);
	struct values values = { 0 };

	for (size_t i = MEASURE_METRICS; i < table_measures(line->table); i++) {
		const struct metric *metric = table_metric(line->table, i);
		const double value = cell_metric(line->cell, metric).value;
		const bool counted = text_is(metric->key, metric->of);

		add_own(&values, metric->key, "",
			counted && value == floor(value) ? COLUMN_COUNT : COLUMN_FIGURE, value);
		if (table_view_of(line->table, i)->shape == VIEW_AGAINST_REFERENCE)
			add_own(&values, metric->key, RELATIVE_SUFFIX, COLUMN_FIGURE,
				line_relative_metric(line, metric));
	}
	for (size_t i = 0; sample && i < sample->job_figures.phase_count; i++) {
		const char *phase = sample->job_figures.phases[i].name;

		add_own(&values, phase, "_s", COLUMN_FIGURE, line_phase_s(line, phase));
	}
	for (size_t i = 0; sample && i < sample->job_figures.counter_count; i++) {
		const char *name = sample->job_figures.counters[i].name;
		const double mean = metric_mean_of(name, line->cell);

		add_own(&values, name, "", mean == floor(mean) ? COLUMN_COUNT : COLUMN_FIGURE,
			mean);
	}
	for (size_t i = 0; line->cell->posted && i < line->cell->posted->own_count; i++) {
		const struct posted_figure *figure = &line->cell->posted->own[i];

		if (!text_ends(figure->name, "wall_ns"))
			add_own(&values, figure->name, "",
				figure->value == floor(figure->value) ? COLUMN_COUNT :
									COLUMN_FIGURE,
				figure->value);
	}
	return values;
}

double line_phase_s(const struct line *line, const char *phase)
{
	return metric_mean_of(intern_printf("%s.wall_ns", phase), line->cell) / 1e9;
}
