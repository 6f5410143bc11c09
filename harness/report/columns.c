#include "harness/report/columns.h"

#include <stdlib.h>
#include <string.h>

#include "harness/record/names.h"
#include "harness/report/caveats.h"
#include "harness/report/parts.h"
#include "harness/stats/differences.h"
#include "harness/stats/goal.h"
#include "harness/stats/waits.h"
#include "lib/util/intern.h"

/* The records whose members a column can show. */
struct records {
	const struct row *row;
	const struct block *block;
	const struct figures *figures;
	const struct machine *machine;
	const struct kernel *kernel;
	const struct target_spec *target;
	const struct facts *facts;
	const struct workload_record *job;
	const struct workload_record *load;
};

static const char *target_name(const struct line *line)
{
	const struct posted_row *posted = line->cell->posted;

	if (posted && posted->of_filesystem)
		return line->row->kernel->label;
	return posted && posted->fs ? posted->fs : line->row->target_name;
}

static const char *target_kind(const struct line *line)
{
	return target_kind_name(line->row->target->kind);
}

static const char *job_params(const struct line *line)
{
	return text_intern_taken(params_text(line->cell->sample_count ? line_conditions(line).job :
									table_job(line->table)));
}

static const char *load_params(const struct line *line)
{
	return text_intern_taken(params_text(line->cell->sample_count ? line_conditions(line).load :
									line->block->load));
}

static const char *cache(const struct line *line)
{
	return cache_method_name(table_plan(line->table)->settings.cache);
}

static const char *clock_used(const struct line *line)
{
	return clock_name(table_plan(line->table)->settings.clock);
}

static const char *varied(const struct line *line)
{
	return row_varied(line->row);
}

static const char *load_dir(const struct line *line)
{
	return line->block->load_target ? line->block->load_target->path : "";
}

static const char *rate_unit(const struct line *line)
{
	return isnan(line_value(line, MEASURE_LOAD_RATE)) ? "" : line->block->rate_unit;
}

static const char *origin(const struct line *line)
{
	static const char *const names[] = {
		[ORIGIN_RESULTS] = "results",
		[ORIGIN_LOGS] = "logs",
		[ORIGIN_POSTED] = "posted",
	};

	return names[table_origin(line->table)];
}

static const char *meets_goal(const struct line *line)
{
	static const char *const names[] = {
		[GOAL_UNDECIDED] = "",
		[GOAL_MET] = "yes",
		[GOAL_MISSED] = "no",
	};

	return names[cell_attainment(line->table, line->cell)];
}

static const char *section(const struct line *line)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < line->cell->run_count; i++)
		if (*line->cell->runs[i]->header.experiment)
			strv_add_once(&names, line->cell->runs[i]->header.experiment);
	return intern_join(&names, ", ");
}

static const char *notes(const struct line *line)
{
	AUTO_STRV struct strv names = { 0 };
	const char *remark = line->cell->posted ? line->cell->posted->remark : NULL;

	caveats_of_line(line, &names);
	if (remark && *remark)
		strv_add(&names, remark);
	return intern_join(&names, "; ");
}

static const char *disturbances(const struct line *line)
{
	AUTO_STRV struct strv names = { 0 };

	disturbances_named(line->cell->disturbances, &names);
	return intern_join(&names, "; ");
}

static const char *rows_differing_in(const struct line *line, size_t measure)
{
	AUTO_STRV struct strv names = { 0 };

	for (size_t i = 0; i < line->table->cell_count; i++) {
		const struct cell *other = &line->table->cells[i];

		if (other != line->cell && other->block == line->cell->block &&
		    cells_differ(line->table, line->cell, other, measure))
			strv_add(&names, line->table->rows[other->row].name);
	}
	return intern_join(&names, "; ");
}

static const char *differs_from(const struct line *line)
{
	return rows_differing_in(line, block_measure(line->block));
}

static const char *rate_differs_from(const struct line *line)
{
	return rows_differing_in(line, MEASURE_LOAD_RATE);
}

static const char *top_threads(const struct line *line)
{
	return text_intern_taken(causes_top_threads(cell_series(line->cell)));
}

static const char *top_wait(const struct line *line)
{
	AUTO_WAITS struct waits waits = waits_of(cell_series(line->cell));

	return text_intern(waits_top(&waits));
}

static const char *reference(const struct line *line)
{
	const struct cell *other = line->table->reference_named ? line->cell->reference : NULL;

	return other ? line->table->rows[other->row].name : "";
}

static double runs(const struct line *line)
{
	return line->cell->figures.runs_unknown ? NAN : line->cell->figures.runs;
}

static double failed(const struct line *line)
{
	return line->cell->sample_count ? line->cell->figures.failed + line->cell->invalid : NAN;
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
	const struct cell *cell = line->cell;

	return cell->sample_count && cell->figures.runs >= FEWEST_FOR_INTERVAL ?
		       cell->figures.outliers :
		       NAN;
}

static double disturbed(const struct line *line)
{
	const struct cell *cell = line->cell;

	return cell->disturbed || !isnan(cell->figures.idle_pct) ? cell->disturbed : NAN;
}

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
	if (*top_threads(line))
		return NULL;
	return isnan(line->cell->figures.kernel_threads_pct) ? UNKNOWN_SHOWN : "none";
}

/* The column shows that member of one of the records. */
#define FROM(owner, member) \
	.of_record = true, .record = offsetof(struct records, owner),                              \
	.offset = offsetof(__typeof__(*(struct records){ 0 }.owner), member),   \
	.type = _Generic((struct records){ 0 }.owner->member, const char *: COLUMN_TEXT, int64_t: COLUMN_COUNT, double: COLUMN_FIGURE)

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
	  .legend = "Time: the job's mean wall seconds." },
	{ "cpu_pct", "the job's CPU time; 100 is one CPU", FROM(figures, cpu_pct), .name = "cpu",
	  .title = "CPU%", .decimals = 1, .posted = POSTED_CPU, .legend = CPU_LEGEND },
	{ "loads", "the load's passes during the job", FROM(figures, loads), .name = "loads",
	  .title = "Loads", .digits = 2, .decimals = 2, .posted = POSTED_LOADS,
	  .legend = "Loads: passes of the load during the job." },
	{ "lcpu_pct", "the load's CPU time", FROM(figures, lcpu_pct), .name = "lcpu",
	  .title = "LCPU%", .decimals = 1, .posted = POSTED_LCPU, .legend = CPU_LEGEND,
	  .shown = lcpu_as_range },
	{ "ratio", "Time over the Time with no load", .measure = MEASURE_RATIO, .name = "ratio",
	  .title = "Ratio", .decimals = 2, .posted = POSTED_RATIO,
	  .legend = "Ratio: Time over the job's no_load Time; lower is better." },
	{ "ratio_lo", .measure = MEASURE_RATIO, .end = END_LOW, .name = "ci", .title = "95%CI",
	  .decimals = 2, .posted = POSTED_INTERVAL, .legend = CI_LEGEND,
	  .shown = dash_for_baseline },
	{ "ratio_hi", .measure = MEASURE_RATIO, .end = END_HIGH },
	{ "stretch", "the factor of Ratio that is waiting", .measure = MEASURE_STRETCH,
	  .name = "stretch", .title = "Stretch", .part = PART_SECONDS, .label = "Stretch",
	  .decimals = 2, .legend = "Stretch: the factor of Ratio that is waiting." },
	{ "stretch_lo", .measure = MEASURE_STRETCH, .end = END_LOW, .name = "stretch_ci",
	  .title = "StretchCI", .part = PART_SECONDS, .label = "StretchCI", .decimals = 2,
	  .legend = CI_LEGEND, .shown = dash_for_baseline },
	{ "stretch_hi", .measure = MEASURE_STRETCH, .end = END_HIGH },
	{ "failed", "failed samples, without those retaken for a disturbance", .count = failed },
	{ "unreached", "samples whose load did not reach the device", .count = unreached },
	{ "time_sd_s", "the spread of Time", FROM(figures, time_sd_s) },
	{ "time_min_s", FROM(figures, time_min_s) },
	{ "time_max_s", FROM(figures, time_max_s) },
	{ "load_read_bytes_per_s", "as the load counted them",
	  FROM(figures, load_read_bytes_per_s) },
	{ "load_written_bytes_per_s", FROM(figures, load_written_bytes_per_s) },
	{ "device_read_bytes_per_s", "as the device counted them, for anyone",
	  FROM(figures, device_read_bytes_per_s) },
	{ "device_written_bytes_per_s", FROM(figures, device_written_bytes_per_s) },
	{ "head_start_s", "the load's warm-up", FROM(figures, head_start_s) },
	{ "used_pct", "how full the target was before that", FROM(figures, used_pct) },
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
	{ "time_lo_s", "Time's interval and median", .measure = MEASURE_TIME, .end = END_LOW,
	  .name = "time_ci", .title = "TimeCI", .digits = 3, .decimals = 2, .legend = CI_LEGEND },
	{ "time_hi_s", .measure = MEASURE_TIME, .end = END_HIGH },
	{ "time_median_s", FROM(figures, time_median_s) },
	{ "outliers", "samples far from that median", .count = outliers },
	{ "differs_from", "the rows under this load that really differ", .text = differs_from },
	{ "disturbed", "how many samples were, and by what", .count = disturbed },
	{ "disturbed_by", .text = disturbances },
	{ "extra_s", "Time beyond that with no load, and its two parts", FROM(figures, extra_s),
	  .part = PART_SECONDS, .label = "Extra", .decimals = 2,
	  .legend = "Extra: Time beyond no_load, which is Growth of the job's own CPU time plus "
		    "Waiting." },
	{ "cpu_growth_s", FROM(figures, cpu_growth_s), .part = PART_SECONDS, .label = "Growth",
	  .decimals = 2 },
	{ "waiting_s", FROM(figures, waiting_s), .part = PART_SECONDS, .label = "Waiting",
	  .decimals = 2 },
	{ "cpu_stall_pct", "time in which some of the job's tasks waited",
	  FROM(figures, cpu_stall_pct), .part = "Stalled%", .label = "CPU", .decimals = 1,
	  .legend = "Stalled: the share of the time in which some of the job's tasks waited." },
	{ "io_stall_pct", FROM(figures, io_stall_pct), .part = "Stalled%", .label = "I/O",
	  .decimals = 1 },
	{ "memory_stall_pct", FROM(figures, memory_stall_pct), .part = "Stalled%",
	  .label = "Memory", .decimals = 1 },
	{ "neither_cpu_pct", "CPU time of neither job nor load, and two parts of it",
	  FROM(figures, neither_cpu_pct), .part = "CPU%", .label = "Rest", .decimals = 1,
	  .legend = "Rest: CPU time of neither job nor load, among it the Kernel's threads and "
		    "Other processes." },
	{ "kernel_threads_pct", FROM(figures, kernel_threads_pct), .part = "CPU%",
	  .label = "Kernel", .decimals = 1 },
	{ "other_processes_pct", FROM(figures, other_processes_pct), .part = "CPU%",
	  .label = "Other", .decimals = 1 },
	{ "idle_pct", "CPU time unused, and taken by a hypervisor", FROM(figures, idle_pct),
	  .part = "CPU%", .label = "Idle", .decimals = 1 },
	{ "steal_pct", FROM(figures, steal_pct), .part = "CPU%", .label = "Steal", .decimals = 1 },
	{ "device_read_mib_per_s", "from the device's counters",
	  FROM(figures, device_read_mib_per_s), .part = "Device", .label = "MiB/s in",
	  .decimals = 1 },
	{ "device_written_mib_per_s", FROM(figures, device_written_mib_per_s), .part = "Device",
	  .label = "out", .decimals = 1 },
	{ "device_busy_pct", FROM(figures, device_busy_pct), .part = "Device", .label = "Busy%",
	  .decimals = 1 },
	{ "device_latency_ms", FROM(figures, device_latency_ms), .part = "Device",
	  .label = "Latency/ms", .digits = 2, .decimals = 1 },
	{ "device_flushes_per_s", FROM(figures, device_flushes_per_s), .part = "Device",
	  .label = "Flushes/s", .decimals = 1 },
	{ "write_amplification", "bytes to the device for each that job and load wrote",
	  FROM(figures, write_amplification), .part = "Device", .label = "Amplification",
	  .decimals = 2,
	  .legend = "Amplification: bytes written to the device for each that job and load wrote; "
		    "below 1, the rest was still cached." },
	{ "loads_per_s", "the load's passes; with --fairness, alone and the share kept",
	  FROM(figures, loads_per_s), .part = PART_FAIRNESS, .label = "With the job", .digits = 3 },
	{ "alone_loads_per_s", FROM(figures, alone_loads_per_s), .part = PART_FAIRNESS,
	  .label = "Alone", .digits = 3 },
	{ "kept_pct", FROM(figures, kept_pct), .part = PART_FAIRNESS, .label = "Kept%",
	  .decimals = 1, .legend = "Kept%: the load's rate against its rate alone (--fairness)." },
	{ "top_threads", "the kernel's busiest threads", .text = top_threads,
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
	{ "time_sd_pct", "Time's standard deviation", FROM(figures, time_sd_pct), .name = "sd",
	  .title = "SD%", .decimals = 1, .posted = POSTED_SPREAD,
	  .legend = "SD%: the standard deviation of Time between runs." },
	{ "reference", "--reference, and Time over that row's", .text = reference },
	{ "relative", .measure = MEASURE_RELATIVE, .name = "rel", .title = "Rel", .decimals = 2,
	  .legend = "Rel: how many times as long the job takes as on the reference row, under that "
		    "load." },
	{ "relative_lo", .measure = MEASURE_RELATIVE, .end = END_LOW, .name = "rel_ci",
	  .title = "RelCI", .decimals = 2, .legend = CI_LEGEND, .shown = dash_for_reference },
	{ "relative_hi", .measure = MEASURE_RELATIVE, .end = END_HIGH },
	{ "tag", "--tag and --disk", FROM(target, tag) },
	{ "disk", FROM(target, disk) },
	{ "lcpu_pct_lo", "bounds in a guest that counts by ticks; if far apart, lcpu_pct is empty",
	  FROM(figures, lcpu_pct_lo) },
	{ "lcpu_pct_hi", FROM(figures, lcpu_pct_hi) },
	{ "varied", "KEY=VALUE for each --vary that bears on the cell", .text = varied },
	{ "loads_per_s_lo", "the interval of loads_per_s", .measure = MEASURE_PASS_RATE,
	  .end = END_LOW },
	{ "loads_per_s_hi", .measure = MEASURE_PASS_RATE, .end = END_HIGH },
	{ "load_rate_differs_from", "the rows whose load_rate really differs",
	  .text = rate_differs_from },
	{ "top_wait", "the largest cause of the job's waiting", .text = top_wait },
	{ "load_rate", "the load's MB/s, as far as the device bears it out; or Ops/s or Loads/s",
	  .measure = MEASURE_LOAD_RATE, .name = "rate", .digits = 3,
	  .legend = "MB/s, Ops/s, Loads/s: the load's rate; higher is better." },
	{ "load_rate_lo", .measure = MEASURE_LOAD_RATE, .end = END_LOW, .name = "rate_ci",
	  .title = "RateCI", .digits = 2, .legend = CI_LEGEND },
	{ "load_rate_hi", .measure = MEASURE_LOAD_RATE, .end = END_HIGH },
	{ "load_rate_unit", .text = rate_unit },
	{ "section", "the plan's section", .text = section },
	{ "baseline_for", "the loads that a baseline serves, if there are several",
	  FROM(block, baseline_for) },
	{ "extents_per_file", "with fs.age, the layout of the job's files",
	  FROM(figures, extents_per_file), .part = PART_PLACEMENT, .label = "Extents/file",
	  .decimals = 2,
	  .legend = "Following%: the job's blocks that lie right behind the one before, with its "
		    "files in the order of their names. Free/KiB: the mean extent that a large new "
		    "file gets." },
	{ "following_pct", FROM(figures, following_pct), .part = PART_PLACEMENT,
	  .label = "Following%", .decimals = 1 },
	{ "free_extent_kib", FROM(figures, free_extent_kib), .part = PART_PLACEMENT,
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

/* Fills in what follows from each row, and gives each counter its column, at the end if it is new.
 */
__attribute__((constructor)) static void complete_columns(void)
{
	for (size_t i = 0; i < COUNT_OF(fixed_columns); i++) {
		struct column *column = &all_columns[columns_count++];

		*column = fixed_columns[i];
		column->type = column->text  ? COLUMN_TEXT :
			       column->count ? COLUMN_COUNT :
					       column->type;
		column->interval = column->end == END_LOW && column->name;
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

static const void *member_of(const struct column *column, const struct line *line)
{
	const struct row *row = line->row;
	const struct records records = {
		row,	     line->block, &line->cell->figures,	  row->machine,	    row->kernel,
		row->target, row->facts,  table_job(line->table), line->block->load
	};
	const char *record;

	memcpy(&record, (const char *)&records + column->record, sizeof(record));
	return record + column->offset;
}

const char *column_text(const struct column *column, const struct line *line)
{
	return (column->text ? column->text(line) : *(const char *const *)member_of(column, line)) ?:
		       "";
}

double column_number(const struct column *column, const struct line *line)
{
	if (column->type == COLUMN_TEXT)
		return NAN;
	if (column->count)
		return column->count(line);
	if (column->of_record && column->type == COLUMN_COUNT)
		return counter_figure(*(const int64_t *)member_of(column, line));
	if (column->of_record)
		return *(const double *)member_of(column, line);
	if (column->end == END_NONE)
		return line_value(line, column->measure);
	return column->end == END_LOW ? line_interval(line, column->measure).low :
					line_interval(line, column->measure).high;
}

/* The figure as a mail had it, or NULL. */
static const char *as_posted(const struct column *column, const struct line *line)
{
	return column->posted && line->cell->posted ? line->cell->posted->cells[column->posted] :
						      NULL;
}

const char *column_shown(const struct column *column, const struct line *line)
{
	const double number = column_number(column, line);
	const char *instead = as_posted(column, line) ?: column->shown ? column->shown(line) : NULL;

	if (instead)
		return instead;
	if (column->type == COLUMN_TEXT)
		return column_text(column, line);
	if (column->interval)
		return interval_shown(number, column_number(column + 1, line), column->digits,
				      column->decimals);
	if (column->of_record || column->count || column->end)
		return figure_shown(number, column->digits, column->decimals);
	return bound_shown(&line->cell->estimates[column->measure], number, column->digits,
			   column->decimals);
}

const char *line_shown(const struct line *line, const char *key)
{
	return column_shown(column_find(key), line);
}

const char *measure_title(const struct line *line, size_t measure)
{
	return measure == MEASURE_RATIO	    ? "Ratio" :
	       measure == MEASURE_TIME	    ? "Time" :
	       measure == MEASURE_LOAD_RATE ? line->block->rate_unit :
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
	values_add_number(values, key, COLUMN_TEXT, NAN);
	values->items[values->count - 1].text = text;
}

void values_add_number(struct values *values, const char *key, enum column_type type, double number)
{
	*ARRAY_PUSH(values->items, values->count) =
		(struct value){ .key = text_intern(key), .type = type, .number = number };
}

void values_add_column(struct values *values, const struct column *column, const struct line *line)
{
	const double number = column_number(column, line);
	const char *text = column->type == COLUMN_TEXT		 ? column_text(column, line) :
			   !column->interval && isfinite(number) ? as_posted(column, line) :
								   NULL;

	*ARRAY_PUSH(values->items, values->count) =
		(struct value){ column->key, column->type, text ? xstrdup(text) : NULL, number,
				false };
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
static void add_own(struct values *values, const char *key, bool is_count, double number)
{
	if (!column_find(key) && !values_find(values, key))
		values_add_number(
			values, key,
			is_count && number == floor(number) ? COLUMN_COUNT : COLUMN_FIGURE, number);
}

static void add_metrics(const struct line *line, struct values *values)
{
	const struct table *table = line->table;

	for (size_t i = MEASURE_METRICS; i < table_measures(table); i++) {
		const struct metric *metric = table_metric(table, i);
		const struct view *view = table_view_of(table, i);
		const char *key = view == table->main_view && column_find(metric->key) ?
					  intern_printf(OWN_PREFIX "%s", metric->key) :
					  metric->key;

		add_own(values, key, text_is(metric->key, metric->of), line_value(line, i));
		if (view->shape == VIEW_AGAINST_REFERENCE)
			add_own(values, intern_printf("%s_ratio", key), false,
				line_relative_metric(line, metric));
	}
	for (size_t i = MEASURE_METRICS; i < table_measures(table); i++) {
		const char *key = table_measure_key(table, i);
		const char *prefix = column_find(key) ? OWN_PREFIX : "";

		if (table_view_of(table, i) != table->main_view)
			continue;
		add_own(values, intern_printf("%s%s_lo", prefix, key), false,
			line_interval(line, i).low);
		add_own(values, intern_printf("%s%s_hi", prefix, key), false,
			line_interval(line, i).high);
	}
}

struct values line_own_values(const struct line *line)
{
	const struct sample *sample = cell_first_valid(line->cell);
	const struct posted_row *posted = line->cell->posted;
	struct values values = { 0 };

	add_metrics(line, &values);
	for (size_t i = 0; sample && i < sample->job_figures.phase_count; i++) {
		const char *phase = sample->job_figures.phases[i].name;

		add_own(&values, intern_printf("%s_s", phase), false,
			metric_mean_of(intern_printf("%s.wall_ns", phase), line->cell) / 1e9);
	}
	for (size_t i = 0; sample && i < sample->job_figures.counter_count; i++) {
		const char *name = sample->job_figures.counters[i].name;

		add_own(&values, name, true, metric_mean_of(name, line->cell));
	}
	for (size_t i = 0; posted && i < posted->own_count; i++)
		if (!text_ends(posted->own[i].name, "wall_ns"))
			add_own(&values, posted->own[i].name, true, posted->own[i].value);
	return values;
}
