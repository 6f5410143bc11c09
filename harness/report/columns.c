#include "harness/report/columns.h"

#include <string.h>

#include "harness/record/names.h"
#include "harness/report/caveats.h"
#include "harness/report/parts.h"
#include "harness/stats/differences.h"
#include "harness/stats/figures.h"
#include "harness/stats/goal.h"
#include "harness/stats/waits.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

/* The records whose members a column can show. */
struct records {
	const struct row *row;
	const struct block *block;

	const struct machine *machine;
	const struct kernel *kernel;
	const struct target_spec *target;
	const struct facts *facts;
	const struct workload_record *job;
	const struct workload_record *load;
};

static const char *target_name(const struct cell *cell)
{
	const struct posted_row *posted = cell->posted;

	if (posted && posted->of_filesystem)
		return cell->row->kernel->label;
	return posted && posted->fs ? posted->fs : cell->row->target_name;
}

static const char *target_kind(const struct cell *cell)
{
	return target_kind_name(cell->row->target->kind);
}

static const char *job_params(const struct cell *cell)
{
	return params_text(cell_conditions(cell).job);
}

static const char *load_params(const struct cell *cell)
{
	return params_text(cell_conditions(cell).load);
}

static const char *cache(const struct cell *cell)
{
	return cache_method_name(cell->table->plan->settings.cache);
}

static const char *clock_used(const struct cell *cell)
{
	return clock_name(cell->table->plan->settings.clock);
}

static const char *varied(const struct cell *cell)
{
	return row_varied(cell->row);
}

static const char *load_dir(const struct cell *cell)
{
	return cell->block->load_target ? cell->block->load_target->path : "";
}

static const char *rate_unit(const struct cell *cell)
{
	return isnan(cell_value(cell, MEASURE_LOAD_RATE)) ? "" : cell->block->rate_unit;
}

static const char *origin(const struct cell *cell)
{
	static const char *const names[] = {
		[ORIGIN_RESULTS] = "results",
		[ORIGIN_LOGS] = "logs",
		[ORIGIN_POSTED] = "posted",
	};

	return names[cell->table->origin];
}

static const char *meets_goal(const struct cell *cell)
{
	static const char *const names[] = {
		[GOAL_UNDECIDED] = "",
		[GOAL_MET] = "yes",
		[GOAL_MISSED] = "no",
	};

	return names[cell_attainment(cell)];
}

static const char *section(const struct cell *cell)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < cell->run_count; i++)
		if (*cell->runs[i]->header.experiment)
			strv_add_once(&names, cell->runs[i]->header.experiment);
	return intern_join(&names, ", ");
}

static const char *notes(const struct cell *cell)
{
	AUTO_STRV struct strv names = { 0 };

	caveats_of_cell(cell, &names);
	if (*cell->remark)
		strv_add(&names, cell->remark);
	return intern_join(&names, "; ");
}

static const char *disturbances(const struct cell *cell)
{
	AUTO_STRV struct strv names = { 0 };

	disturbances_named(cell->disturbances, &names);
	return intern_join(&names, "; ");
}

static const char *rows_differing_in(const struct cell *cell, size_t measure)
{
	AUTO_STRV struct strv names = { 0 };

	for_each(other, cell->table->cells) {
		if (other != cell && other->block == cell->block &&
		    cells_differ(cell, other, measure))
			strv_add(&names, other->row->name);
	}
	return intern_join(&names, "; ");
}

static const char *differs_from(const struct cell *cell)
{
	return rows_differing_in(cell, cell->block->measure);
}

static const char *rate_differs_from(const struct cell *cell)
{
	return rows_differing_in(cell, MEASURE_LOAD_RATE);
}

static const char *top_wait(const struct cell *cell)
{
	AUTO_WAITS struct waits waits = waits_of(cell_series(cell));

	return text_intern(waits_top(&waits));
}

static const char *reference(const struct cell *cell)
{
	const struct cell *other = cell->table->reference_named ? cell->reference : NULL;

	return other ? other->row->name : "";
}

static double runs(const struct cell *cell)
{
	return cell->posted && cell->posted->runs_unknown ? NAN : cell->succeeded;
}

static double failed(const struct cell *cell)
{
	return cell->sample_count ? cell->failed + cell->invalid : NAN;
}

static double unreached(const struct cell *cell)
{
	const struct sample *sample = cell_first_valid(cell);
	const bool checked = cell->block->load->device_use || cell->unreached ||
			     (sample && sample->load_write_call_bytes != UNKNOWN);

	return checked && !cell->unchecked ? cell->unreached : NAN;
}

static double make_jobs(const struct cell *cell)
{
	const uint32_t count = cell->table->plan->settings.make_jobs;

	return count ? count : NAN;
}

static double outliers(const struct cell *cell)
{
	return cell->sample_count && cell->succeeded >= FEWEST_FOR_INTERVAL ?
		       (double)cell->outlier_count :
		       NAN;
}

static double disturbed(const struct cell *cell)
{
	return cell->disturbed || !isnan(cell_number(cell, "idle_pct")) ? cell->disturbed : NAN;
}

static const char *lcpu_as_range(const struct cell *cell)
{
	if (!isnan(figure_lcpu_pct(cell)) || isnan(figure_lcpu_pct_hi(cell)))
		return NULL;
	return intern_printf("%.0f-%.0f", floor(figure_lcpu_pct_lo(cell)),
			     ceil(figure_lcpu_pct_hi(cell)));
}

const char *bound_shown(const struct estimate *estimate, double value, int digits, int decimals)
{
	const bool bound = estimate_is_bound(estimate) && !isnan(estimate->value);

	return intern_printf("%s%s",
			     !bound		      ? "" :
			     isinf(estimate->lowered) ? ">" :
							"<",
			     figure_shown(value, digits, decimals));
}

static const char *dash_for_baseline(const struct cell *cell)
{
	return cell == cell->baseline ? "-" : NULL;
}

static const char *dash_for_reference(const struct cell *cell)
{
	return cell == cell->reference ? "-" : NULL;
}

static const char *threads_if_none(const struct cell *cell)
{
	if (*figure_top_threads(cell))
		return NULL;
	return isnan(cell_number(cell, "kernel_threads_pct")) ? UNKNOWN_SHOWN : "none";
}

/* The column shows that member of one of the records. */
#define FROM(owner, member) \
	.source = SOURCE_RECORD, .record = offsetof(struct records, owner),                              \
	.offset = offsetof(__typeof__(*(struct records){ 0 }.owner), member),   \
	.type = _Generic((struct records){ 0 }.owner->member, const char *: COLUMN_TEXT, int64_t: COLUMN_COUNT)
/* A column that shows a counter of the samples, times `factor`, for each second. */
#define PER_SECOND(member, factor) \
	.source = SOURCE_PER_SECOND, .offset = offsetof(struct sample, member), .scale = (factor)
/* A column that shows a monitor's nanoseconds as a percentage of the time. */
#define PERCENT(monitor) PER_SECOND(monitors[monitor], 1e-7)

#define CPU_LEGEND "CPU%, LCPU%: CPU time of the job and of the load during it (100 is one CPU)."
#define CI_LEGEND "CI: 95% confidence interval."

static const struct column fixed_columns[] = {
	{ "label", "--label, and the kernel's release", FROM(kernel, label) },
	{ "kernel", FROM(kernel, release) },
	{ "fs", "the target's name, such as ext4:noatime", .text = target_name },
	{ "job", "their names", FROM(job, name) },
	{ "load", FROM(load, name) },
	{ "runs", "the samples that did not fail", .count = runs, .name = "runs", .title = "Runs" },
	{ "time_s", "the job's mean wall time", .measure = MEASURE_TIME, .name = "time",
	  .title = "Time", .digits = 3, .decimals = 2, .posted = POSTED_TIME,
	  .legend = "Time: the job's mean wall seconds.",
	  .brief_legend = "Time is the job's mean seconds." },
	{ "cpu_pct", "the job's CPU time; 100 is one CPU", .figure = figure_cpu_pct, .name = "cpu",
	  .title = "CPU%", .decimals = 1, .posted = POSTED_CPU, .legend = CPU_LEGEND,
	  .brief_legend = "CPU% is its CPU use." },
	{ "loads", "the load's passes during the job", .figure = figure_loads, .name = "loads",
	  .title = "Loads", .digits = 2, .decimals = 2, .posted = POSTED_LOADS,
	  .legend = "Loads: passes of the load during the job.",
	  .brief_legend = "Loads counts the load's passes." },
	{ "lcpu_pct", "the load's CPU time", .figure = figure_lcpu_pct, .name = "lcpu",
	  .title = "LCPU%", .decimals = 1, .posted = POSTED_LCPU, .legend = CPU_LEGEND,
	  .brief_legend = "LCPU% is the load's CPU use.", .shown = lcpu_as_range },
	{ "ratio", "Time over the Time with no load", .measure = MEASURE_RATIO, .name = "ratio",
	  .title = "Ratio", .decimals = 2, .posted = POSTED_RATIO,
	  .legend = "Ratio: Time over the job's no_load Time; lower is better.",
	  .brief_legend = "Ratio is Time over that with no load." },
	{ "ratio_lo", .measure = MEASURE_RATIO, .source = SOURCE_LOW, .name = "ci",
	  .title = "95%CI", .decimals = 2, .posted = POSTED_INTERVAL, .legend = CI_LEGEND,
	  .shown = dash_for_baseline },
	{ "ratio_hi", .measure = MEASURE_RATIO, .source = SOURCE_HIGH },
	{ "stretch", "the factor of Ratio that is waiting", .measure = MEASURE_STRETCH,
	  .name = "stretch", .title = "Stretch", .part = PART_SECONDS, .label = "Stretch",
	  .decimals = 2, .legend = "Stretch: the factor of Ratio that is waiting." },
	{ "stretch_lo", .measure = MEASURE_STRETCH, .source = SOURCE_LOW, .name = "stretch_ci",
	  .title = "StretchCI", .part = PART_SECONDS, .label = "StretchCI", .decimals = 2,
	  .legend = CI_LEGEND, .shown = dash_for_baseline },
	{ "stretch_hi", .measure = MEASURE_STRETCH, .source = SOURCE_HIGH },
	{ "failed", "failed samples, without those retaken for a disturbance", .count = failed },
	{ "unreached", "samples whose load did not reach the device", .count = unreached },
	{ "time_sd_s", "the spread of Time", .figure = figure_time_sd_s },
	{ "time_min_s", .figure = figure_time_min_s },
	{ "time_max_s", .figure = figure_time_max_s },
	{ "load_read_bytes_per_s", "as the load counted them", PER_SECOND(load_read_bytes, 1) },
	{ "load_written_bytes_per_s", PER_SECOND(load_written_bytes, 1) },
	{ "device_read_bytes_per_s", "as the device counted them, for anyone",
	  PER_SECOND(device_read_bytes, 1) },
	{ "device_written_bytes_per_s", PER_SECOND(device_written_bytes, 1) },
	{ "head_start_s", "the load's warm-up", .figure = figure_head_start_s },
	{ "used_pct", "how full the target was before that", .figure = figure_used_pct },
	{ "host", "the machine, its usable CPUs, and -j", FROM(machine, host) },
	{ "cpus", FROM(kernel, cpus) },
	{ "make_jobs", .count = make_jobs },
	{ "target", "directory, image, device or memory, and where", .text = target_kind },
	{ "path", FROM(target, path) },
	{ "fs_type", "the filesystem, and the options that you gave", FROM(target, type) },
	{ "driver", FROM(facts, driver) },
	{ "mount_options", FROM(target, mount_options) },
	{ "mkfs_options", FROM(target, mkfs_options) },
	{ "job_params", "every parameter", .text = job_params },
	{ "load_params", .text = load_params },
	{ "cache", "how caches were emptied, and CPU time counted", .text = cache },
	{ "accounting", FROM(kernel, accounting) },
	{ "notes", "the row's caveats, with semicolons between them", .text = notes },
	{ "row", "the row's name in tables", FROM(row, name) },
	{ "engine", "host, uml or qemu; a guest's ptrace, kvm or tcg; its file",
	  FROM(kernel, engine) },
	{ "acceleration", FROM(kernel, acceleration) },
	{ "kernel_image", FROM(kernel, image) },
	{ "origin", "results, logs or posted; the last two's path", .text = origin },
	{ "source", FROM(machine, source) },
	{ "load_dir", "--load-dir", .text = load_dir },
	{ "time_lo_s", "Time's interval and median", .measure = MEASURE_TIME, .source = SOURCE_LOW,
	  .name = "time_ci", .title = "TimeCI", .digits = 3, .decimals = 2, .legend = CI_LEGEND },
	{ "time_hi_s", .measure = MEASURE_TIME, .source = SOURCE_HIGH },
	{ "time_median_s", .figure = figure_time_median_s },
	{ "outliers", "samples far from that median", .count = outliers },
	{ "differs_from", "the rows under this load that really differ", .text = differs_from },
	{ "disturbed", "how many samples were, and by what", .count = disturbed },
	{ "disturbed_by", .text = disturbances },
	{ "extra_s", "Time beyond that with no load, and its two parts", .figure = figure_extra_s,
	  .part = PART_SECONDS, .label = "Extra", .decimals = 2,
	  .legend = "Extra: Time beyond no_load, which is Growth of the job's own CPU time plus "
		    "Waiting." },
	{ "cpu_growth_s", .figure = figure_cpu_growth_s, .part = PART_SECONDS, .label = "Growth",
	  .decimals = 2 },
	{ "waiting_s", .figure = figure_waiting_s, .part = PART_SECONDS, .label = "Waiting",
	  .decimals = 2 },
	{ "cpu_stall_pct", "time in which some of the job's tasks waited",
	  PERCENT(MONITOR_CPU_STALL), .part = "Stalled%", .label = "CPU", .decimals = 1,
	  .legend = "Stalled: the share of the time in which some of the job's tasks waited." },
	{ "io_stall_pct", PERCENT(MONITOR_IO_STALL), .part = "Stalled%", .label = "I/O",
	  .decimals = 1 },
	{ "memory_stall_pct", PERCENT(MONITOR_MEMORY_STALL), .part = "Stalled%", .label = "Memory",
	  .decimals = 1 },
	{ "neither_cpu_pct", "CPU time of neither job nor load, and two parts of it",
	  .figure = figure_neither_cpu_pct, .part = "CPU%", .label = "Rest", .decimals = 1,
	  .legend = "Rest: CPU time of neither job nor load, among it the Kernel's threads and "
		    "Other processes." },
	{ "kernel_threads_pct", PERCENT(MONITOR_KERNEL_THREADS), .part = "CPU%", .label = "Kernel",
	  .decimals = 1 },
	{ "other_processes_pct", PERCENT(MONITOR_OTHER_PROCESSES), .part = "CPU%", .label = "Other",
	  .decimals = 1 },
	{ "idle_pct", "CPU time unused, and taken by a hypervisor", PERCENT(MONITOR_IDLE),
	  .part = "CPU%", .label = "Idle", .decimals = 1 },
	{ "steal_pct", PERCENT(MONITOR_STEAL), .part = "CPU%", .label = "Steal", .decimals = 1 },
	{ "device_read_mib_per_s", "from the device's counters",
	  PER_SECOND(device_read_bytes, 1.0 / MIB), .part = "Device", .label = "MiB/s in",
	  .decimals = 1 },
	{ "device_written_mib_per_s", PER_SECOND(device_written_bytes, 1.0 / MIB), .part = "Device",
	  .label = "out", .decimals = 1 },
	{ "device_busy_pct", PERCENT(MONITOR_DEVICE_BUSY), .part = "Device", .label = "Busy%",
	  .decimals = 1 },
	{ "device_latency_ms", .figure = figure_device_latency_ms, .part = "Device",
	  .label = "Latency/ms", .digits = 2, .decimals = 1 },
	{ "device_flushes_per_s", PER_SECOND(monitors[MONITOR_DEVICE_FLUSHES], 1), .part = "Device",
	  .label = "Flushes/s", .decimals = 1 },
	{ "write_amplification", "bytes to the device for each that job and load wrote",
	  .figure = figure_write_amplification, .part = "Device", .label = "Amplification",
	  .decimals = 2,
	  .legend = "Amplification: bytes written to the device for each that job and load wrote; "
		    "below 1, the rest was still cached." },
	{ "loads_per_s", "the load's passes; with --fairness, alone and the share kept",
	  .measure = MEASURE_PASS_RATE, .part = PART_FAIRNESS, .label = "With the job",
	  .digits = 3 },
	{ "alone_loads_per_s", .figure = figure_alone_loads_per_s, .part = PART_FAIRNESS,
	  .label = "Alone", .digits = 3 },
	{ "kept_pct", .figure = figure_kept_pct, .part = PART_FAIRNESS, .label = "Kept%",
	  .decimals = 1, .legend = "Kept%: the load's rate against its rate alone (--fairness)." },
	{ "top_threads", "the kernel's busiest threads", .text = figure_top_threads,
	  .part = "Threads' CPU%", .label = "Busiest", .shown = threads_if_none },
	{ "wakeup_p50_ms", "how late a sleeping process woke", .part = "Wake-up/ms", .label = "p50",
	  .digits = 2, .decimals = 1 },
	{ "wakeup_p99_ms", .part = "Wake-up/ms", .label = "p99", .digits = 2, .decimals = 1 },
	{ "wakeup_max_ms", .part = "Wake-up/ms", .label = "Maximum", .digits = 2, .decimals = 1 },
	{ "probe_read_p50_ms", "with --probes, an uncached read", .part = "4K read/ms",
	  .label = "p50", .digits = 2, .decimals = 1, .optional = true },
	{ "probe_read_p99_ms", .part = "4K read/ms", .label = "p99", .digits = 2, .decimals = 1,
	  .optional = true },
	{ "probe_read_max_ms", .part = "4K read/ms", .label = "Maximum", .digits = 2, .decimals = 1,
	  .optional = true },
	{ "probe_fsync_p50_ms", "with --probes, an append with fsync", .part = "4K fsync/ms",
	  .label = "p50", .digits = 2, .decimals = 1, .optional = true },
	{ "probe_fsync_p99_ms", .part = "4K fsync/ms", .label = "p99", .digits = 2, .decimals = 1,
	  .optional = true },
	{ "probe_fsync_max_ms", .part = "4K fsync/ms", .label = "Maximum", .digits = 2,
	  .decimals = 1, .optional = true },
	{ "time_sd_pct", "Time's standard deviation", .figure = figure_time_sd_pct, .name = "sd",
	  .title = "SD%", .decimals = 1, .posted = POSTED_SPREAD,
	  .legend = "SD%: the standard deviation of Time between runs." },
	{ "reference", "--reference, and Time over that row's", .text = reference },
	{ "relative", .measure = MEASURE_RELATIVE, .name = "rel", .title = "Rel", .decimals = 2,
	  .legend = "Rel: how many times as long the job takes as on the reference row, under that "
		    "load." },
	{ "relative_lo", .measure = MEASURE_RELATIVE, .source = SOURCE_LOW, .name = "rel_ci",
	  .title = "RelCI", .decimals = 2, .legend = CI_LEGEND, .shown = dash_for_reference },
	{ "relative_hi", .measure = MEASURE_RELATIVE, .source = SOURCE_HIGH },
	{ "tag", "--tag and --disk", FROM(target, tag) },
	{ "disk", FROM(target, disk) },
	{ "lcpu_pct_lo", "bounds in a guest that counts by ticks; if far apart, lcpu_pct is empty",
	  .figure = figure_lcpu_pct_lo },
	{ "lcpu_pct_hi", .figure = figure_lcpu_pct_hi },
	{ "varied", "KEY=VALUE for each --vary that bears on the cell", .text = varied },
	{ "loads_per_s_lo", "the interval of loads_per_s", .measure = MEASURE_PASS_RATE,
	  .source = SOURCE_LOW },
	{ "loads_per_s_hi", .measure = MEASURE_PASS_RATE, .source = SOURCE_HIGH },
	{ "load_rate_differs_from", "the rows whose load_rate really differs",
	  .text = rate_differs_from },
	{ "top_wait", "the largest cause of the job's waiting", .text = top_wait },
	{ "load_rate", "the load's MB/s, as far as the device bears it out; or Ops/s or Loads/s",
	  .measure = MEASURE_LOAD_RATE, .name = "rate", .digits = 3,
	  .legend = "MB/s, Ops/s, Loads/s: the load's rate; higher is better.",
	  .brief_legend = "The rate per second is the load's." },
	{ "load_rate_lo", .measure = MEASURE_LOAD_RATE, .source = SOURCE_LOW, .name = "rate_ci",
	  .title = "RateCI", .digits = 2, .legend = CI_LEGEND },
	{ "load_rate_hi", .measure = MEASURE_LOAD_RATE, .source = SOURCE_HIGH },
	{ "load_rate_unit", .text = rate_unit },
	{ "section", "the plan's section", .text = section },
	{ "baseline_for", "the loads that a baseline serves, if there are several",
	  FROM(block, baseline_for) },
	{ "extents_per_file", "with fs.age, the layout of the job's files",
	  .figure = figure_extents_per_file, .part = PART_PLACEMENT, .label = "Extents/file",
	  .decimals = 2,
	  .legend = "Following%: the job's blocks that lie right behind the one before, with its "
		    "files in the order of their names. Free/KiB: the mean range that a large new "
		    "file gets." },
	{ "following_pct", .figure = figure_following_pct, .part = PART_PLACEMENT,
	  .label = "Following%", .decimals = 1 },
	{ "free_extent_kib", .figure = figure_free_extent_kib, .part = PART_PLACEMENT,
	  .label = "Free/KiB" },
	{ "clock", "virtual or real", .text = clock_used },
	{ "read_ahead_kb", "as in force for the row's filesystem", FROM(facts, read_ahead_kb) },
	{ "nr_requests", FROM(facts, nr_requests) },
	{ "wbt_lat_usec", FROM(facts, wbt_lat_usec) },
	{ "commit", "the revision of a kernel that contest built", FROM(kernel, commit) },
	{ "meets_goal", "yes, no, or empty where the interval does not decide --goal",
	  .text = meets_goal },
};

static struct column all_columns[COUNT_OF(fixed_columns) + MONITORS];
const struct column *const columns = all_columns;
size_t columns_count;

/* Fills in what follows from each row. A counter that has no column yet gets one at the end. */
__attribute__((constructor)) static void complete_columns(void)
{
	for (size_t i = 0; i < COUNT_OF(fixed_columns); i++) {
		struct column *column = &all_columns[columns_count++];

		*column = fixed_columns[i];
		column->type = column->text  ? COLUMN_TEXT :
			       column->count ? COLUMN_COUNT :
					       column->type;
		column->interval = column->source == SOURCE_LOW && column->name;
	}
	for (size_t i = 0; i < MONITORS; i++) {
		const struct monitor_row *counter = &monitor_rows[i];

		if (counter->column && !column_find(counter->column))
			all_columns[columns_count++] =
				(struct column){ counter->column, counter->help, .digits = 3 };
		if (counter->column)
			all_columns[column_find(counter->column) - columns].measure =
				MEASURE_COUNTERS + i;
	}
}

const struct column *column_find(const char *key)
{
	for (size_t i = 0; i < columns_count; i++)
		if (text_is(columns[i].key, key))
			return &columns[i];
	return NULL;
}

static const void *member_of(const struct column *column, const struct cell *cell)
{
	const struct row *row = cell->row;
	const struct records records = {
		row,	     cell->block, row->machine,	    row->kernel,
		row->target, row->facts,  cell->table->job, cell->block->load
	};
	const char *record;

	memcpy(&record, (const char *)&records + column->record, sizeof(record));
	return record + column->offset;
}

const char *column_text(const struct column *column, const struct cell *cell)
{
	return (column->text ? column->text(cell) : *(const char *const *)member_of(column, cell)) ?:
		       "";
}

double column_number(const struct column *column, const struct cell *cell)
{
	if (column->type == COLUMN_TEXT)
		return NAN;
	if (column->figure && column->posted && cell->posted)
		return cell->posted->figures[column->posted];
	if (column->count || column->figure)
		return (column->count ?: column->figure)(cell);
	switch (column->source) {
	case SOURCE_RECORD:
		return counter_figure(*(const int64_t *)member_of(column, cell));
	case SOURCE_PER_SECOND:
		return column->scale * figure_per_second(cell, column->offset);
	case SOURCE_LOW:
		return cell_interval(cell, column->measure).low;
	case SOURCE_HIGH:
		return cell_interval(cell, column->measure).high;
	default:
		return cell_value(cell, column->measure);
	}
}

double cell_number(const struct cell *cell, const char *key)
{
	return column_number(column_find(key), cell);
}

/* The figure as a mail had it, or NULL. */
static const char *column_as_written(const struct column *column, const struct cell *cell)
{
	return column->posted && cell->posted ? cell->posted->cells[column->posted] : NULL;
}

const char *column_shown(const struct column *column, const struct cell *cell)
{
	const double number = column_number(column, cell);
	const char *instead = column_as_written(column, cell) ?:
				      column->shown	      ? column->shown(cell) :
								NULL;

	if (instead)
		return instead;
	if (column->type == COLUMN_TEXT)
		return column_text(column, cell);
	if (column->interval)
		return interval_shown(number, column_number(column + 1, cell), column->digits,
				      column->decimals);
	if (column->count || column->figure || column->source)
		return figure_shown(number, column->digits, column->decimals);
	return bound_shown(&cell->figures[column->measure], number, column->digits,
			   column->decimals);
}

const char *cell_shown(const struct cell *cell, const char *key)
{
	return column_shown(column_find(key), cell);
}

const char *measure_title(const struct cell *cell, size_t measure)
{
	return measure == MEASURE_RATIO	    ? "Ratio" :
	       measure == MEASURE_TIME	    ? "Time" :
	       measure == MEASURE_LOAD_RATE ? cell->block->rate_unit :
					      table_measure_key(cell->table, measure);
}

const char *measure_shown(const struct cell *cell, size_t measure)
{
	const struct metric *metric = table_metric(cell->table, measure);

	return metric ? metric_shown(cell, metric) :
			cell_shown(cell, table_measure_key(cell->table, measure));
}

const char *measure_interval_shown(const struct cell *cell, size_t measure)
{
	const struct interval interval = cell_interval(cell, measure);

	if (measure == MEASURE_RATIO)
		return cell_shown(cell, "ratio_lo");
	return interval_shown(interval.low, interval.high, 3, 0);
}

double cell_relative_metric(const struct cell *cell, const struct metric *metric)
{
	const struct cell *other = cell->reference;

	return other ? cell_metric(cell, metric).value / cell_metric(other, metric).value : NAN;
}

void values_add_text(struct values *values, const char *key, const char *text)
{
	values_add_number(values, key, COLUMN_TEXT, NAN);
	values->items[values->count - 1].text = text_intern(text);
}

void values_add_number(struct values *values, const char *key, enum column_type type, double number)
{
	*ARRAY_PUSH(values->items, values->count) =
		(struct value){ .key = text_intern(key), .type = type, .number = number };
}

void values_add_column(struct values *values, const struct column *column, const struct cell *cell)
{
	const double number = column_number(column, cell);
	const char *text = column->type == COLUMN_TEXT		 ? column_text(column, cell) :
			   !column->interval && isfinite(number) ? column_as_written(column, cell) :
								   NULL;

	*ARRAY_PUSH(values->items, values->count) =
		(struct value){ column->key, column->type, text, number, false };
}
