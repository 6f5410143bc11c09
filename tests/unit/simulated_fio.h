/* Runs streams of requests on a modelled drive, as fio would, with no guest and no clock. */
#pragma once

#include "tests/unit/support.h"

#include <gsl/gsl_statistics_double.h>

#include "harness/disk/drive.h"
#include "lib/util/clock.h"
#include "lib/util/random.h"
#include "lib/util/units.h"

#define MOST_DEPTH 128

struct stream;

struct stream_request {
	struct drive_request drive;
	struct stream *stream;
	int64_t submit_ns;
};

struct stream {
	enum disk_operation operation;
	bool random;
	uint64_t block_bytes;
	uint64_t depth;
	uint64_t flush_every; /* writes; 0 for never */
	uint64_t start_bytes;
	uint64_t span_bytes; /* 0: the rest of the drive */
	int64_t gap_ns; /* from a completion to the next request */

	/* What it measured, after the first quarter of the time. */
	double iops;
	double rate;
	double p99_ms;
	double max_ms;
	double flush_ms;

	uint64_t issued;
	uint64_t flushes;
	GArray *latencies_ms;
	struct stream_request requests[MOST_DEPTH];
};

static inline void stream_submit(struct drive *drive, struct stream_request *request, gsl_rng *rng)
{
	struct stream *stream = request->stream;
	const uint64_t span = stream->span_bytes ?:
				      drive->model->capacity_bytes - drive->model->offset_bytes -
					      stream->start_bytes;
	const uint64_t blocks = span / stream->block_bytes;
	struct drive_request next = { DISK_FLUSH, 0, 0, request->submit_ns, 0 };

	if (!stream->flush_every || !stream->issued || stream->issued % stream->flush_every ||
	    request->drive.operation == DISK_FLUSH) {
		const uint64_t block = stream->random ?
					       (uint64_t)(gsl_rng_uniform(rng) * (double)blocks) :
					       stream->issued % blocks;

		next.operation = stream->operation;
		next.offset_bytes = stream->start_bytes + block * stream->block_bytes;
		next.length_bytes = stream->block_bytes;
		stream->issued++;
	}
	request->drive = next;
	drive_submit(drive, &request->drive);
}

static inline void stream_complete(struct stream_request *request, int64_t from_ns)
{
	struct stream *stream = request->stream;
	const double took_ms = (double)(request->drive.done_ns - request->submit_ns) / 1e6;

	if (request->drive.done_ns >= from_ns && request->drive.operation == DISK_FLUSH)
		stream->flush_ms += (took_ms - stream->flush_ms) / (double)++stream->flushes;
	else if (request->drive.done_ns >= from_ns)
		g_array_append_val(stream->latencies_ms, took_ms);
	request->submit_ns = request->drive.done_ns + stream->gap_ns;
}

static inline void stream_sum_up(struct stream *stream, int64_t measured_ns)
{
	const size_t count = stream->latencies_ms->len;
	double *latencies = (void *)g_array_free(stream->latencies_ms, false);

	stream->iops = (double)count * 1e9 / (double)measured_ns;
	stream->rate = stream->iops * (double)stream->block_bytes;
	stream->p99_ms = count ? gsl_stats_select(latencies, 1, count, count * 99 / 100) : NAN;
	stream->max_ms = count ? gsl_stats_max(latencies, 1, count) : NAN;
	g_free(latencies);
}

static inline void streams_run(const struct disk_model *model, struct stream *streams, size_t count,
			       int64_t length_ns)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	struct drive drive = { .model = model };
	GQueue resting = G_QUEUE_INIT; /* the streams share one gap, so this is in order */

	for (struct stream *stream = streams; stream < streams + count; stream++) {
		stream->latencies_ms = g_array_new(false, false, sizeof(double));
		for (size_t i = 0; i < stream->depth; i++) {
			stream->requests[i].stream = stream;
			g_queue_push_tail(&resting, &stream->requests[i]);
		}
	}
	for (int64_t time_ns = 0; time_ns < length_ns;) {
		struct stream_request *request;

		while ((request = g_queue_peek_head(&resting)) && request->submit_ns <= time_ns)
			stream_submit(&drive, g_queue_pop_head(&resting), rng);
		while ((request = (struct stream_request *)drive_take_done(&drive, time_ns))) {
			stream_complete(request, length_ns / 4);
			g_queue_push_tail(&resting, request);
		}
		request = g_queue_peek_head(&resting);
		time_ns =
			min_i64(drive_next_ns(&drive), request ? request->submit_ns : NO_DEADLINE);
	}
	for (struct stream *stream = streams; stream < streams + count; stream++)
		stream_sum_up(stream, length_ns - length_ns / 4);
	g_queue_clear(&resting);
	g_queue_clear(&drive.waiting);
	g_queue_clear(&drive.started);
}
