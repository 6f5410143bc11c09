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
		const int64_t bytes = get_counter(direction, "io_bytes");
		const int64_t operations = get_counter(direction, "total_ios");
		const char *ns;
		json_t *count;

		json_object_foreach(bins, ns, count)
			histogram_add_many(&totals->latencies[kind], strtoll(ns, NULL, 10),
					   json_integer_value(count));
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

	*totals = (struct fio_totals){ 0 };
	if (!root)
		return fail(err, "fio's report is not JSON: %s", cause.text);
	for (size_t i = 0; i < json_array_size(jobs); i++)
		if (add_job(totals, json_array_get(jobs, i), err))
			return -1;
	return jobs ? 0 : fail(err, "fio's report has no jobs");
}

void fio_totals_add(struct fio_totals *sum, const struct fio_totals *other, int64_t sign)
{
	sum->read_bytes += sign * other->read_bytes;
	sum->written_bytes += sign * other->written_bytes;
	sum->other_bytes += sign * other->other_bytes;
	sum->operations += sign * other->operations;
	for (size_t kind = 0; kind < LATENCIES; kind++)
		for (uint32_t i = 0; i < HISTOGRAM_BUCKETS; i++)
			if (other->latencies[kind].buckets[i])
				histogram_add_many(&sum->latencies[kind], histogram_value(i),
						   sign * other->latencies[kind].buckets[i]);
}

/* The maximum may have been taken back, so it is found anew. A bucket that wrapped gives none. */
static struct latency latency_of(const struct histogram *sum)
{
	struct histogram left = { 0 };
	double sum_ns = 0;

	for (uint32_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
		if (sum->buckets[i])
			histogram_add_many(&left, histogram_value(i), sum->buckets[i]);
		sum_ns += (double)sum->buckets[i] * (double)histogram_value(i);
	}
	if (!left.count || left.count != sum->count)
		return (struct latency){ 0 };
	return (struct latency){
		.count = (int64_t)left.count,
		.mean_ns = llround(sum_ns / (double)left.count),
		.median_ns = histogram_quantile(&left, 0.5),
		.p99_ns = histogram_quantile(&left, 0.99),
		.worst_ns = left.maximum,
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
