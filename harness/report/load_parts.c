/* What each load of a cell did: its progress in a mix, its share of its cap, and its latencies. */
#include "harness/report/parts.h"
#include "harness/stats/reach.h"

struct part_figures {
	const char *name;
	double loads;
	double bytes_per_s;
	double operations_per_s;
	double cap_share; /* NaN without a cap */
};

/* A cell's good samples have the same parts, unless the file is damaged. */
static const struct part_progress *part_of(const struct sample *sample, size_t index)
{
	return !sample->error && index < sample->part_count ? &sample->parts[index] : NULL;
}

/* The loads share what their device bears out, in each direction, by their own counts. */
static double bytes_moved(const struct sample *sample, const struct part_progress *part)
{
	return counter_figure(part->read_bytes) / fmax((double)sample->load_read_bytes, 1) *
		       load_bytes_moved(sample, false) +
	       counter_figure(part->written_bytes) / fmax((double)sample->load_written_bytes, 1) *
		       load_bytes_moved(sample, true);
}

static size_t cell_part_count(const struct cell *cell)
{
	const struct sample *sample = cell_first_valid(cell);

	return sample ? sample->part_count : 0;
}

static struct part_figures cell_part(const struct cell *cell, size_t index)
{
	const struct workload_record *load = cell_conditions(cell).load;
	const struct plan_record *plan = &cell->runs[0]->header.plan;
	struct part_figures sum = { .name = index < load->part_count ?
						    plan->loads[load->parts[index].load].name :
						    load->name };
	double span_s = 0;

	for (size_t i = 0; i < cell->sample_count; i++) {
		const struct part_progress *part = part_of(cell->samples[i], index);
		const int64_t span_ns = sample_span_ns(cell->samples[i]);

		if (!part)
			continue;
		span_s += (double)span_ns / 1e9;
		sum.loads += part->passes;
		sum.bytes_per_s += bytes_moved(cell->samples[i], part);
		sum.operations_per_s += counter_figure(part->operations);
		sum.cap_share += part_cap_share(part, span_ns) * (double)span_ns / 1e9;
	}
	/* As in the main table, it goes with Time, which may be that of the job's phases alone. */
	sum.loads *= cell->figures[MEASURE_TIME].value / span_s;
	sum.cap_share /= span_s;
	sum.bytes_per_s /= span_s;
	sum.operations_per_s /= span_s;
	return sum;
}

bool cell_misses_cap(const struct cell *cell)
{
	for (size_t i = 0; i < cell_part_count(cell); i++)
		if (cell_part(cell, i).cap_share < LEAST_CAP_SHARE)
			return true;
	return false;
}

static void add_progress(const struct block *block, struct section *section)
{
	struct text_table *table = section_add_table(section, "llrrrr", false);
	bool wanted = false;

	text_table_add(table, "Each load", "", "Loads", "MB/s", "Ops/s", "Cap%");
	for_each(cell, block->shown) {
		for (size_t i = 0; i < cell_part_count(cell); i++) {
			const struct part_figures part = cell_part(cell, i);

			wanted = wanted || i || part.cap_share < LEAST_CAP_SHARE;
			text_table_add(
				table, cell->title, part.name, figure_shown(part.loads, 0, 2),
				figure_shown(part.bytes_per_s / 1e6, 3, 0),
				figure_shown(part.operations_per_s, 3, 0),
				isnan(part.cap_share) ? "-" :
							figure_shown(100 * part.cap_share, 0, 0));
		}
	}
	if (wanted)
		strv_add_once(&section->legend, "Cap%: how much of its cap a load reached.");
	else
		section_drop_last(section);
}

/* Adds nothing if no sample has such operations. */
static void add_latency(const struct cell *cell, size_t index, enum latency_kind kind,
			struct text_table *table)
{
	static const char *const kinds[LATENCIES] = { "read", "write", "sync" };
	double sums[3] = { 0 };
	double worst_ns = NAN;
	double count = 0;

	for (size_t i = 0; i < cell->sample_count; i++) {
		const struct part_progress *part = part_of(cell->samples[i], index);
		const struct latency *latency = part ? &part->latencies[kind] : NULL;

		if (!latency || latency->count <= 0)
			continue;
		count++;
		sums[0] += counter_figure(latency->mean_ns);
		sums[1] += counter_figure(latency->median_ns);
		sums[2] += counter_figure(latency->p99_ns);
		worst_ns = fmax(worst_ns, counter_figure(latency->worst_ns));
	}
	if (count > 0)
		text_table_add(table, cell->title, kinds[kind],
			       figure_shown(sums[0] / count / 1e6, 3, 0),
			       figure_shown(sums[1] / count / 1e6, 3, 0),
			       figure_shown(sums[2] / count / 1e6, 3, 0),
			       figure_shown(worst_ns / 1e6, 3, 0));
}

void add_load_parts(const struct block *block, struct section *section)
{
	struct text_table *table;

	add_progress(block, section);
	table = section_add_table(section, "llrrrr", false);
	text_table_add(table, "Load's latency/ms", "", "Mean", "p50", "p99", "Worst");
	for_each(cell, block->shown)
		for (size_t i = 0; i < cell_part_count(cell) * LATENCIES; i++)
			add_latency(cell, i / LATENCIES, i % LATENCIES, table);
	if (table->row_count == 1)
		section_drop_last(section);
}
