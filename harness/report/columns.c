#include "harness/report/columns.h"

#include <math.h>

#include "harness/report/caveats.h"
#include "harness/report/findings.h"
#include "harness/stats/references.h"
#include "lib/util/text.h"

const char *line_name(const struct line *line)
{
	return row_names_at(line->names, line->cell->row);
}

static const struct row *row_of(const struct line *line)
{
	return &line->table->rows[line->cell->row];
}

static const struct workload_record *load_of(const struct line *line)
{
	return line->table->blocks[line->cell->block].load;
}

#define TEXT_FROM(function, text)                      \
	static char *function(const struct line *line) \
	{                                              \
		return xstrdup(text);                  \
	}

TEXT_FROM(label, row_of(line)->kernel->label)
TEXT_FROM(release, row_of(line)->kernel->release)
TEXT_FROM(accounting, row_of(line)->kernel->accounting)
TEXT_FROM(engine, row_of(line)->kernel->engine)
TEXT_FROM(acceleration, row_of(line)->kernel->acceleration)
TEXT_FROM(kernel_image, row_of(line)->kernel->image)
TEXT_FROM(host, row_of(line)->machine->host)
TEXT_FROM(target_kind, target_kind_name(row_of(line)->target->kind))
TEXT_FROM(target_path, row_of(line)->target->path)
TEXT_FROM(fs_type, row_of(line)->target->type)
TEXT_FROM(tag, row_of(line)->target->tag)
TEXT_FROM(mount_options, row_of(line)->target->mount_options)
TEXT_FROM(mkfs_options, row_of(line)->target->mkfs_options)
TEXT_FROM(driver, row_of(line)->facts->driver)
TEXT_FROM(job, table_job(line->table)->name)
TEXT_FROM(cache, cache_method_name(table_plan(line->table)->settings.cache))
TEXT_FROM(load, load_of(line)->name)
TEXT_FROM(source, row_of(line)->machine->source)

static char *load_dir(const struct line *line)
{
	const struct target_spec *target = line->table->blocks[line->cell->block].load_target;

	return xstrdup(target ? target->path : "");
}

static char *disk(const struct line *line)
{
	return xstrdup(row_disk(row_of(line)));
}

static char *origin(const struct line *line)
{
	static const char *const names[] = {
		[ORIGIN_RESULTS] = "results",
		[ORIGIN_LOGS] = "logs",
		[ORIGIN_POSTED] = "posted",
	};

	return xstrdup(names[table_origin(line->table)]);
}

static char *target_name(const struct line *line)
{
	if (line->cell->posted && line->cell->posted->of_filesystem)
		return label(line);
	return xstrdup(line->names->targets.items[line->cell->row]);
}

static char *row_name(const struct line *line)
{
	return xstrdup(line_name(line));
}

static char *job_params(const struct line *line)
{
	return params_text(table_job(line->table));
}

static char *load_params(const struct line *line)
{
	return params_text(load_of(line));
}

static char *notes(const struct line *line)
{
	AUTO_STRV struct strv marks = { 0 };

	caveats_of_cell(line->table, line->cell, &marks);
	return strv_join(&marks, "; ");
}

static double runs(const struct line *line)
{
	return line->cell->figures.runs;
}

static double failed(const struct line *line)
{
	return line->cell->posted ? (double)NAN : line->cell->figures.failed;
}

static double unreached(const struct line *line)
{
	const bool checked = load_of(line)->device_use && !line->cell->unchecked;

	return checked ? line->cell->unreached : (double)NAN;
}

static double make_jobs(const struct line *line)
{
	const uint32_t count = table_plan(line->table)->settings.make_jobs;

	return count ? count : NAN;
}

static double cpus(const struct line *line)
{
	return counter_figure(row_of(line)->kernel->cpus);
}

static double outliers(const struct line *line)
{
	return line->cell->figures.runs < FEWEST_FOR_INTERVAL || line->cell->posted ?
		       (double)NAN :
		       line->cell->figures.outliers;
}

static double disturbed(const struct line *line)
{
	return isnan(line->cell->causes[CAUSE_IDLE_PCT]) && !line->cell->disturbed ?
		       (double)NAN :
		       line->cell->disturbed;
}

static char *disturbances(const struct line *line)
{
	return findings_disturbances(line->cell, "; ");
}

static char *top_threads(const struct line *line)
{
	return causes_top_threads(cell_series(line->cell));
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

	return xstrdup(other ? row_names_at(line->names, other->row) : "");
}

static double relative(const struct line *line)
{
	return reference_quotient(line->table, line->cell).value;
}

static struct interval relative_interval(const struct line *line)
{
	const struct estimate quotient = reference_quotient(line->table, line->cell);

	return estimate_interval(&quotient);
}

static double relative_lo(const struct line *line)
{
	return relative_interval(line).low;
}

static double relative_hi(const struct line *line)
{
	return relative_interval(line).high;
}

#define TEXT(name, function)                                           \
	{                                                              \
		.key = (name), .type = COLUMN_TEXT, .text = (function) \
	}
#define COUNT(name, function)                                             \
	{                                                                 \
		.key = (name), .type = COLUMN_COUNT, .number = (function) \
	}
#define DERIVED(function)                                                     \
	{                                                                     \
		.key = #function, .type = COLUMN_FIGURE, .number = (function) \
	}
#define CAUSE(name, index)                                                         \
	{                                                                          \
		.key = (name), .type = COLUMN_FIGURE,                              \
		.offset = offsetof(struct cell, causes) + (index) * sizeof(double) \
	}
#define PROBE(name, probe)                                                               \
	CAUSE(name "_p50_ms", CAUSE_PROBES + (probe)*PROBE_FIGURES + PROBE_P50),         \
		CAUSE(name "_p99_ms", CAUSE_PROBES + (probe)*PROBE_FIGURES + PROBE_P99), \
		CAUSE(name "_max_ms", CAUSE_PROBES + (probe)*PROBE_FIGURES + PROBE_MAXIMUM)
#define FIGURE(member)                                          \
	{                                                       \
		.key = #member, .type = COLUMN_FIGURE,          \
		.offset = offsetof(struct cell, figures.member) \
	}

#define POSTED(member, field)                                                      \
	{                                                                          \
		.key = #member, .type = COLUMN_FIGURE,                             \
		.offset = offsetof(struct cell, figures.member), .posted = (field) \
	}

const struct column columns[] = {
	TEXT("label", label),
	TEXT("kernel", release),
	TEXT("fs", target_name),
	TEXT("job", job),
	TEXT("load", load),
	COUNT("runs", runs),
	POSTED(time_s, POSTED_TIME),
	POSTED(cpu_pct, POSTED_CPU),
	POSTED(loads, POSTED_LOADS),
	POSTED(lcpu_pct, POSTED_LCPU),
	POSTED(ratio, POSTED_RATIO),
	FIGURE(ratio_lo),
	FIGURE(ratio_hi),
	FIGURE(stretch),
	FIGURE(stretch_lo),
	FIGURE(stretch_hi),
	COUNT("failed", failed),
	COUNT("unreached", unreached),
	FIGURE(time_sd_s),
	FIGURE(time_min_s),
	FIGURE(time_max_s),
	FIGURE(load_read_bytes_per_s),
	FIGURE(load_written_bytes_per_s),
	FIGURE(device_read_bytes_per_s),
	FIGURE(device_written_bytes_per_s),
	FIGURE(head_start_s),
	FIGURE(used_pct),
	TEXT("host", host),
	COUNT("cpus", cpus),
	COUNT("make_jobs", make_jobs),
	TEXT("target", target_kind),
	TEXT("path", target_path),
	TEXT("fs_type", fs_type),
	TEXT("driver", driver),
	TEXT("mount_options", mount_options),
	TEXT("mkfs_options", mkfs_options),
	TEXT("job_params", job_params),
	TEXT("load_params", load_params),
	TEXT("cache", cache),
	TEXT("accounting", accounting),
	TEXT("notes", notes),
	TEXT("row", row_name),
	TEXT("engine", engine),
	TEXT("acceleration", acceleration),
	TEXT("kernel_image", kernel_image),
	TEXT("origin", origin),
	TEXT("source", source),
	TEXT("load_dir", load_dir),
	FIGURE(time_lo_s),
	FIGURE(time_hi_s),
	FIGURE(time_median_s),
	COUNT("outliers", outliers),
	TEXT("differs_from", findings_differs_from),
	COUNT("disturbed", disturbed),
	TEXT("disturbed_by", disturbances),
	CAUSE("extra_s", CAUSE_EXTRA_S),
	CAUSE("cpu_growth_s", CAUSE_CPU_GROWTH_S),
	CAUSE("waiting_s", CAUSE_WAITING_S),
	CAUSE("cpu_stall_pct", CAUSE_CPU_STALL_PCT),
	CAUSE("io_stall_pct", CAUSE_IO_STALL_PCT),
	CAUSE("memory_stall_pct", CAUSE_MEMORY_STALL_PCT),
	CAUSE("neither_cpu_pct", CAUSE_NEITHER_PCT),
	CAUSE("kernel_threads_pct", CAUSE_KERNEL_THREADS_PCT),
	CAUSE("other_processes_pct", CAUSE_OTHER_PROCESSES_PCT),
	CAUSE("idle_pct", CAUSE_IDLE_PCT),
	CAUSE("steal_pct", CAUSE_STEAL_PCT),
	CAUSE("device_read_mib_per_s", CAUSE_READ_MIB_PER_S),
	CAUSE("device_written_mib_per_s", CAUSE_WRITTEN_MIB_PER_S),
	CAUSE("device_busy_pct", CAUSE_DEVICE_BUSY_PCT),
	CAUSE("device_latency_ms", CAUSE_DEVICE_LATENCY_MS),
	CAUSE("device_flushes_per_s", CAUSE_FLUSHES_PER_S),
	CAUSE("write_amplification", CAUSE_AMPLIFICATION),
	CAUSE("loads_per_s", CAUSE_LOAD_RATE),
	CAUSE("alone_loads_per_s", CAUSE_ALONE_RATE),
	CAUSE("kept_pct", CAUSE_KEPT_PCT),
	TEXT("top_threads", top_threads),
	PROBE("wakeup", PROBE_WAKEUP),
	PROBE("probe_read", PROBE_READ),
	PROBE("probe_fsync", PROBE_FSYNC),
	DERIVED(time_sd_pct),
	TEXT("reference", reference),
	DERIVED(relative),
	DERIVED(relative_lo),
	DERIVED(relative_hi),
	TEXT("tag", tag),
	TEXT("disk", disk),
	FIGURE(lcpu_pct_lo),
	FIGURE(lcpu_pct_hi),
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
	if (column->number)
		return column->number(line);
	return *(const double *)((const char *)line->cell + column->offset);
}

char *figure_text(double value, int digits, int decimals)
{
	const int needed = value == 0 ? 0 : digits - 1 - (int)floor(log10(fabs(value)));

	return xprintf("%.*f", needed > decimals ? needed : decimals, value);
}

char *figure_shown(double value, int digits, int decimals)
{
	if (!isfinite(value))
		return xstrdup(UNKNOWN_SHOWN);
	return digits ? figure_text(value, digits, decimals) : xprintf("%.*f", decimals, value);
}

/* Rounded outwards, so that it never looks surer than it is. */
static char *interval_with(double low, double high, int decimals)
{
	const double scale = pow(10, decimals);

	if (!isfinite(low) || !isfinite(high))
		return xstrdup(UNKNOWN_SHOWN);
	return xprintf("%.*f-%.*f", decimals, floor(low * scale) / scale, high < 100 ? decimals : 0,
		       high < 100 ? ceil(high * scale) / scale : ceil(high));
}

char *interval_shown(double low, double high)
{
	return interval_with(low, high, 2);
}

char *time_interval_shown(const struct figures *figures)
{
	const double time_s = figures->time_s;
	const int decimals = time_s > 0 && time_s < 1 ? 2 - (int)floor(log10(time_s)) :
			     time_s >= 100	      ? 0 :
							2;

	return interval_with(figures->time_lo_s, figures->time_hi_s, decimals);
}
