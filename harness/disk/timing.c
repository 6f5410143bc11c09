#include "harness/disk/timing.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/clock.h"

#define SMALL_READ_BYTES 4096

/* Rounded up, so that no cap is ever passed. */
static int64_t time_for(uint64_t amount, uint64_t per_second)
{
	return (int64_t)ceil((double)amount * 1e9 / (double)per_second);
}

/* The rate falls evenly from track to track, so its square falls evenly from byte to byte. */
double disk_media_rate(const struct disk_model *model, uint64_t offset_bytes)
{
	const double inner = model->inner_percent / 100.0;
	const double share = (double)min_u64(offset_bytes, model->capacity_bytes) /
			     (double)model->capacity_bytes;

	return (double)model->rate * sqrt(1 - share * (1 - inner * inner));
}

int64_t disk_position(const struct disk_model *model, uint64_t offset_bytes)
{
	const double mean_rate = ((double)model->rate + disk_media_rate(model, offset_bytes)) / 2;

	return (int64_t)((double)offset_bytes * 1e9 / mean_rate);
}

int64_t disk_turn_ns(const struct disk_model *model)
{
	return 60 * NS_PER_S / model->rpm;
}

int64_t disk_seek_ns(const struct disk_model *model, int64_t distance)
{
	const int64_t beyond_next = distance - disk_turn_ns(model);
	const double stroke = (double)disk_position(model, model->capacity_bytes);
	const double slope = (double)(model->seek_ns - model->track_seek_ns) / DISK_MEAN_ROOT;

	if (beyond_next < 0)
		return 0;
	return model->track_seek_ns + (int64_t)(slope * sqrt((double)beyond_next / stroke));
}

/* The first time from `time_ns` on at which the platter has turned to the position's angle. */
static int64_t turned_to(const struct disk_model *model, int64_t position, int64_t time_ns)
{
	const int64_t turn_ns = disk_turn_ns(model);

	return time_ns + ((position - time_ns) % turn_ns + turn_ns) % turn_ns;
}

/* Gives the head its next work, to start once it is free: seek, wait for `start`, pass to `end`. */
static void pass_over(const struct disk_model *model, struct disk_state *state, int64_t start,
		      int64_t end, int64_t settle_ns)
{
	const int64_t distance = llabs(start - state->head);
	const int64_t seek_ns =
		distance < disk_turn_ns(model) ? 0 : disk_seek_ns(model, distance) + settle_ns;

	state->head_free_ns = turned_to(model, start, state->head_free_ns + seek_ns) + end - start;
	state->head = end;
}

static void write_media(const struct disk_model *model, struct disk_state *state,
			struct disk_extent extent)
{
	pass_over(model, state, disk_position(model, extent.start_bytes),
		  disk_position(model, extent.end_bytes), model->settle_ns);
	state->readahead_end = 0;
}

/* One request's worth at a time, so that a read need not wait for the whole cache. */
static void write_back_some(const struct disk_model *model, struct disk_state *state)
{
	struct disk_extent *oldest = &state->dirty[0];
	const uint64_t start = oldest->start_bytes;
	const uint64_t bytes = min_u64(oldest->end_bytes - start, model->max_request_bytes);

	write_media(model, state, (struct disk_extent){ start, start + bytes });
	state->dirty_bytes -= bytes;
	state->writing_bytes = bytes;
	oldest->start_bytes += bytes;
	if (oldest->start_bytes == oldest->end_bytes)
		memmove(oldest, oldest + 1, --state->dirty_count * sizeof(*oldest));
}

/* Does what the head does by itself until `time_ns`: it writes back, or else it reads ahead. */
static void run_until(const struct disk_model *model, struct disk_state *state, int64_t time_ns)
{
	while (state->dirty_count && state->head_free_ns < time_ns)
		write_back_some(model, state);
	if (state->head_free_ns > time_ns)
		return;
	if (state->head < state->readahead_end) {
		const int64_t ahead = time_ns - turned_to(model, state->head, state->head_free_ns);

		state->head = min_i64(state->head + max_i64(ahead, 0), state->readahead_end);
	}
	state->head_free_ns = time_ns;
	state->writing_bytes = 0;
}

/* Returns when the drive has the data, or 0 if it has them already. */
static int64_t read_media(const struct disk_model *model, struct disk_state *state,
			  struct disk_extent extent)
{
	const int64_t start = disk_position(model, extent.start_bytes);
	const int64_t end = disk_position(model, extent.end_bytes);
	const int64_t window =
		disk_position(model, extent.end_bytes + model->readahead_bytes) - end;
	/* Within a track of the head, the sectors on the way are read too. */
	const bool continues = window > 0 && state->readahead_end > 0 &&
			       start >= state->buffer_start &&
			       start < state->head + disk_turn_ns(model);

	if (continues && end <= state->head) {
		state->readahead_end = max_i64(state->readahead_end, end + window);
		state->buffer_start = max_i64(state->buffer_start, end - window);
		return 0;
	}
	pass_over(model, state, continues ? state->head : start, end, 0);
	state->buffer_start = max_i64(continues ? state->buffer_start : start, end - window);
	state->readahead_end = end + window;
	return state->head_free_ns;
}

/* The extent that a write at this offset continues, or else the first unused one. */
static size_t extent_for(const struct disk_state *state, uint64_t start_bytes)
{
	size_t i = 0;

	while (i < state->dirty_count && state->dirty[i].end_bytes != start_bytes)
		i++;
	return i;
}

static int64_t write_cached(const struct disk_model *model, struct disk_state *state,
			    struct disk_extent extent, int64_t time_ns)
{
	const uint64_t bytes = extent.end_bytes - extent.start_bytes;
	size_t i;

	while (state->dirty_bytes + state->writing_bytes + bytes > model->cache_bytes ||
	       extent_for(state, extent.start_bytes) == DISK_CACHE_EXTENTS) {
		if (!state->writing_bytes)
			write_back_some(model, state);
		time_ns = state->head_free_ns;
		state->writing_bytes = 0;
	}
	time_ns += time_for(bytes, model->bus_rate);
	run_until(model, state, time_ns);
	i = extent_for(state, extent.start_bytes);
	if (i == state->dirty_count)
		state->dirty[state->dirty_count++] = extent;
	state->dirty[i].end_bytes = extent.end_bytes;
	state->dirty_bytes += bytes;
	return time_ns;
}

static int64_t serve_rotating(const struct disk_model *model, struct disk_state *state,
			      const struct drive_request *request)
{
	const uint64_t start_bytes = model->offset_bytes + request->offset_bytes;
	const struct disk_extent extent = { start_bytes, start_bytes + request->length_bytes };
	const int64_t start_ns =
		max_i64(request->arrival_ns + model->command_ns, state->next_start_ns);
	const int64_t bus_done_ns = start_ns + time_for(request->length_bytes, model->bus_rate);

	run_until(model, state, start_ns);
	if (request->operation == DISK_READ)
		return max_i64(read_media(model, state, extent), bus_done_ns);
	if (request->operation == DISK_FLUSH) {
		while (state->dirty_count)
			write_back_some(model, state);
		return state->head_free_ns;
	}
	if (request->length_bytes <= model->cache_bytes)
		return write_cached(model, state, extent, start_ns);
	write_media(model, state, extent);
	return max_i64(state->head_free_ns, bus_done_ns);
}

int64_t disk_share_ns(const struct disk_model *model, enum disk_operation operation,
		      uint64_t length_bytes)
{
	int64_t share_ns = max_i64(time_for(length_bytes, model->rate), time_for(1, model->iops));

	if (operation == DISK_WRITE && model->write_rate)
		share_ns = max_i64(share_ns, time_for(length_bytes, model->write_rate));
	if (operation == DISK_WRITE && model->write_iops)
		share_ns = max_i64(share_ns, time_for(1, model->write_iops));
	return share_ns;
}

static int64_t flush_units(const struct disk_model *model, struct disk_state *state,
			   int64_t time_ns)
{
	if (state->unflushed) {
		for (uint32_t i = 0; i < model->parallel; i++)
			time_ns = max_i64(time_ns, state->unit_free_ns[i]);
		state->next_start_ns = max_i64(time_ns, state->next_start_ns) + model->flush_ns;
		state->unflushed = false;
	}
	return max_i64(time_ns, state->next_start_ns);
}

static int64_t serve_units(const struct disk_model *model, struct disk_state *state,
			   const struct drive_request *request)
{
	const bool writes = request->operation == DISK_WRITE;
	const int64_t share_ns = disk_share_ns(model, request->operation, request->length_bytes);
	int64_t *unit = &state->unit_free_ns[0];
	int64_t start_ns;

	for (uint32_t i = 1; i < model->parallel; i++)
		if (state->unit_free_ns[i] < *unit)
			unit = &state->unit_free_ns[i];
	start_ns = max_i64(request->arrival_ns, max_i64(*unit, state->next_start_ns));
	state->next_start_ns = start_ns + share_ns;
	*unit = start_ns + max_i64(share_ns, writes ? model->write_latency_ns : model->latency_ns);
	if (writes && model->cache_bytes)
		state->unflushed = true;
	return *unit;
}

int64_t disk_complete_ns(const struct disk_model *model, struct disk_state *state,
			 const struct drive_request *request)
{
	if (model->rotating) {
		state->next_start_ns = serve_rotating(model, state, request);
		return state->next_start_ns;
	}
	if (request->operation == DISK_FLUSH)
		return flush_units(model, state, request->arrival_ns);
	return serve_units(model, state, request);
}

int64_t disk_model_random_read_ns(const struct disk_model *model, uint64_t span_bytes)
{
	const uint64_t start = model->offset_bytes;
	int64_t span_ns;

	if (!model->rotating)
		return max_i64(model->latency_ns,
			       disk_share_ns(model, DISK_READ, SMALL_READ_BYTES));
	span_bytes = max_u64(span_bytes, SMALL_READ_BYTES);
	span_ns = disk_position(model, start + span_bytes) - disk_position(model, start);
	/* A seek is linear in the root of the distance, so the mean root gives the mean seek. */
	return model->command_ns +
	       disk_seek_ns(model, llround((double)span_ns * DISK_MEAN_ROOT * DISK_MEAN_ROOT)) +
	       disk_turn_ns(model) / 2 + span_ns / (int64_t)(span_bytes / SMALL_READ_BYTES);
}

uint64_t disk_model_read_rate(const struct disk_model *model)
{
	const uint64_t bytes = model->max_request_bytes;
	const uint64_t at_once = min_u64(model->parallel, model->queue_depth);
	uint64_t rate;

	if (model->rotating)
		return (uint64_t)llround(disk_media_rate(model, model->offset_bytes));
	rate = min_u64(model->rate, bytes * model->iops);
	if (model->latency_ns == 0)
		return rate;
	return min_u64(rate, at_once * bytes * NS_PER_S / (uint64_t)model->latency_ns);
}
