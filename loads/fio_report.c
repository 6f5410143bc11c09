#include "loads/fio_report.h"

#include <stdlib.h>

#include "lib/util/json.h"
#include "lib/util/text.h"

static const struct {
	const char *direction;
	const char *latency;
} keys[LATENCIES] = {
	[LATENCY_READ] = { "read", "clat_ns" },
	[LATENCY_WRITE] = { "write", "clat_ns" },
	[LATENCY_SYNC] = { "sync", "lat_ns" },
};

static int by_length(const void *first, const void *second)
{
	const struct latency_bin *a = first;
	const struct latency_bin *b = second;

	return (a->ns > b->ns) - (a->ns < b->ns);
}

static void merge_bins(struct latency_bins *bins)
{
	struct latency_bins merged = { 0 };

	if (bins->count)
		qsort(bins->items, bins->count, sizeof(*bins->items), by_length);
	for (size_t i = 0; i < bins->count; i++) {
		if (!i || bins->items[i].ns != bins->items[i - 1].ns)
			ARRAY_PUSH(merged.items, merged.count)->ns = bins->items[i].ns;
		merged.items[merged.count - 1].count += bins->items[i].count;
	}
	free(bins->items);
	*bins = merged;
}

static int add_job(struct fio_totals *totals, const json_t *job, struct error *err)
{
	const bool dataless = text_is(get_text(job, "desc"), FIO_DATALESS);
	const json_t *trim = json_object_get(job, "trim");

	totals->other_bytes += max_i64(get_counter(trim, "io_bytes"), 0);
	totals->operations += max_i64(get_counter(trim, "total_ios"), 0);
	for (size_t kind = 0; kind < LATENCIES; kind++) {
		const json_t *direction = json_object_get(job, keys[kind].direction);
		json_t *bins =
			json_object_get(json_object_get(direction, keys[kind].latency), "bins");
		struct latency_bins *own = &totals->latencies[kind];
		const int64_t bytes = get_counter(direction, "io_bytes");
		const int64_t operations = get_counter(direction, "total_ios");
		const char *ns;
		json_t *count;

		json_object_foreach(bins, ns, count)
			*ARRAY_PUSH(own->items, own->count) =
				(struct latency_bin){ strtoll(ns, NULL, 10),
						      json_integer_value(count) };
		if (kind == LATENCY_SYNC)
			continue;
		if (bytes == UNKNOWN || operations == UNKNOWN)
			return fail(err, "fio's report lacks the bytes or operations of a job");
		if (dataless)
			totals->other_bytes += bytes;
		else
			*(kind == LATENCY_READ ? &totals->read_bytes : &totals->written_bytes) +=
				bytes;
		totals->operations += operations;
	}
	return 0;
}

int fio_totals_parse(struct fio_totals *totals, const char *report, struct error *err)
{
	json_error_t cause;
	json_auto_t *root = json_loads(report, 0, &cause);
	const json_t *jobs = json_object_get(root, "jobs");

	fio_totals_free(totals);
	if (!root)
		return fail(err, "fio's report is not JSON: %s", cause.text);
	for (size_t i = 0; i < json_array_size(jobs); i++)
		if (add_job(totals, json_array_get(jobs, i), err))
			return -1;
	for (size_t kind = 0; kind < LATENCIES; kind++)
		merge_bins(&totals->latencies[kind]);
	return jobs ? 0 : fail(err, "fio's report has no jobs");
}

void fio_totals_add(struct fio_totals *sum, const struct fio_totals *other, int64_t sign)
{
	sum->read_bytes += sign * other->read_bytes;
	sum->written_bytes += sign * other->written_bytes;
	sum->other_bytes += sign * other->other_bytes;
	sum->operations += sign * other->operations;
	for (size_t kind = 0; kind < LATENCIES; kind++) {
		const struct latency_bins *from = &other->latencies[kind];
		struct latency_bins *to = &sum->latencies[kind];

		for (size_t i = 0; i < from->count; i++)
			*ARRAY_PUSH(to->items, to->count) =
				(struct latency_bin){ from->items[i].ns,
						      sign * from->items[i].count };
		merge_bins(to);
	}
}

/* That of the operation with this rank, from 1. */
static int64_t latency_at(const struct latency_bins *bins, int64_t rank)
{
	size_t i = 0;

	while ((rank -= bins->items[i].count) > 0)
		i++;
	return bins->items[i].ns;
}

static struct latency latency_of(const struct latency_bins *bins)
{
	int64_t count = 0;
	double sum_ns = 0;

	for (size_t i = 0; i < bins->count; i++) {
		count += bins->items[i].count;
		sum_ns += (double)bins->items[i].count * (double)bins->items[i].ns;
	}
	if (count <= 0)
		return (struct latency){ 0 };
	return (struct latency){
		.count = count,
		.mean_ns = llround(sum_ns / (double)count),
		.median_ns = latency_at(bins, (count + 1) / 2),
		.p99_ns = latency_at(bins, (count * 99 + 99) / 100),
		.worst_ns = latency_at(bins, count),
	};
}

struct load_account fio_totals_account(const struct fio_totals *totals, uint64_t pass_bytes)
{
	struct load_account account = {
		.passes =
			(double)(totals->read_bytes + totals->written_bytes + totals->other_bytes) /
			(double)pass_bytes,
		.read_bytes = totals->read_bytes,
		.written_bytes = totals->written_bytes,
		.operations = totals->operations,
	};

	for (size_t kind = 0; kind < LATENCIES; kind++)
		account.latencies[kind] = latency_of(&totals->latencies[kind]);
	return account;
}

void fio_totals_free(struct fio_totals *totals)
{
	for (size_t kind = 0; kind < LATENCIES; kind++)
		free(totals->latencies[kind].items);
	*totals = (struct fio_totals){ 0 };
}
