#include "harness/report/explain.h"

#include <math.h>

#include "lib/util/text.h"

#define MOST_ENTRIES 9
#define FAIRNESS_TITLE "Passes/s"

const char explain_legend[] =
	"Extra: Time beyond no_load, which is Growth of the job's own CPU time plus\n"
	"Waiting. Stretch: the factor of Ratio that is waiting. Stalled: the share of the\n"
	"time in which some of the job's tasks waited. Neither: CPU time of neither job\n"
	"nor load, among it the Kernel's threads and Other processes. Amplification:\n"
	"bytes written to the device for each that job and load wrote; below 1, the rest\n"
	"was still cached. " FAIRNESS_LEGEND;

struct entry {
	const char *title;
	const char *key; /* of a column */
	int digits;
	int decimals;
};

static const struct part {
	const char *title;
	struct entry entries[MOST_ENTRIES];
	bool needs_load;
	bool optional; /* left out where nothing is known */
} parts[] = {
	{ "Seconds",
	  { { "Extra", "extra_s", 0, 2 },
	    { "Growth", "cpu_growth_s", 0, 2 },
	    { "Waiting", "waiting_s", 0, 2 },
	    { "Stretch", "stretch", 0, 2 },
	    { "from", "stretch_lo", 0, 2 },
	    { "to", "stretch_hi", 0, 2 } },
	  true,
	  false },
	{ "Stalled%",
	  { { "CPU", "cpu_stall_pct", 0, 1 },
	    { "I/O", "io_stall_pct", 0, 1 },
	    { "Memory", "memory_stall_pct", 0, 1 } },
	  false,
	  false },
	{ "CPU%",
	  { { "Neither", "neither_cpu_pct", 0, 1 },
	    { "Kernel", "kernel_threads_pct", 0, 1 },
	    { "Other", "other_processes_pct", 0, 1 },
	    { "Idle", "idle_pct", 0, 1 },
	    { "Steal", "steal_pct", 0, 1 } },
	  false,
	  false },
	{ "Threads' CPU%", { { "Busiest", "top_threads", 0, 0 } }, false, false },
	{ "Device",
	  { { "MiB/s in", "device_read_mib_per_s", 0, 1 },
	    { "out", "device_written_mib_per_s", 0, 1 },
	    { "Busy%", "device_busy_pct", 0, 1 },
	    { "Latency/ms", "device_latency_ms", 2, 1 },
	    { "Flushes/s", "device_flushes_per_s", 0, 1 },
	    { "Amplification", "write_amplification", 0, 2 } },
	  false,
	  false },
	{ FAIRNESS_TITLE,
	  { { "With the job", "loads_per_s", 3, 0 },
	    { "Alone", "alone_loads_per_s", 3, 0 },
	    { "Kept%", "kept_pct", 0, 1 } },
	  true,
	  false },
	{ "Wake-up/ms",
	  { { "p50", "wakeup_p50_ms", 2, 1 },
	    { "p99", "wakeup_p99_ms", 2, 1 },
	    { "Maximum", "wakeup_max_ms", 2, 1 } },
	  false,
	  false },
	{ "4K read/ms",
	  { { "p50", "probe_read_p50_ms", 2, 1 },
	    { "p99", "probe_read_p99_ms", 2, 1 },
	    { "Maximum", "probe_read_max_ms", 2, 1 } },
	  false,
	  true },
	{ "4K fsync/ms",
	  { { "p50", "probe_fsync_p50_ms", 2, 1 },
	    { "p99", "probe_fsync_p99_ms", 2, 1 },
	    { "Maximum", "probe_fsync_max_ms", 2, 1 } },
	  false,
	  true },
};

static char *entry_text(const struct entry *entry, const struct line *line)
{
	const struct column *column = column_find(entry->key);
	char *text;

	if (column->type != COLUMN_TEXT)
		return figure_shown(column_number(column, line), entry->digits, entry->decimals);
	text = column->text(line);
	if (!*text)
		text_replace(&text, xstrdup(isnan(line->cell->causes[CAUSE_KERNEL_THREADS_PCT]) ?
						    UNKNOWN_SHOWN :
						    "none"));
	return text;
}

static bool is_wanted(const struct part *part, const struct section *section)
{
	for (size_t i = 0; i < section->line_count; i++) {
		const struct line *line = &section->lines[i];

		if (!line->cell->posted &&
		    (!part->optional ||
		     isfinite(column_number(column_find(part->entries[0].key), line))))
			return !part->needs_load || !block_is_baseline(section->block);
	}
	return false;
}

static void fill_sheet(const struct part *part, const struct section *section, struct sheet *sheet)
{
	struct strv *cells = sheet_add_row(sheet);

	sheet_add_column(sheet, 'l');
	strv_addf(cells, "%-13s", part->title);
	for (const struct entry *entry = part->entries; entry->title; entry++) {
		sheet_add_column(sheet, column_find(entry->key)->type == COLUMN_TEXT ? 'l' : 'r');
		strv_addf(cells, "%6s", entry->title);
	}
	for (size_t i = 0; i < section->line_count; i++) {
		const struct line *line = &section->lines[i];

		if (line->cell->posted)
			continue;
		cells = sheet_add_row(sheet);
		strv_add(cells, line_name(line));
		for (const struct entry *entry = part->entries; entry->title; entry++)
			strv_take(cells, entry_text(entry, line));
	}
}

void explain_add_sheets(const struct section *section, bool all, struct sheets *sheets)
{
	bool fairness = false;

	for (size_t i = 0; i < section->line_count; i++)
		fairness = fairness || !isnan(section->lines[i].cell->causes[CAUSE_ALONE_RATE]);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if ((all || (fairness && text_is(parts[i].title, FAIRNESS_TITLE))) &&
		    is_wanted(&parts[i], section))
			fill_sheet(&parts[i], section, ARRAY_PUSH(sheets->items, sheets->count));
}
