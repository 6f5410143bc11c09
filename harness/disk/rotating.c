/* The timing of a rotating drive: its head, its read buffer and its write cache. */
#include "harness/disk/timing.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/clock.h"

#define DEFAULT_RUNS 64

/* The sectors of a request, as bytes from the start of the drive and as positions. */
struct extent {
	uint64_t start_bytes;
	uint64_t end_bytes;
	int64_t start;
	int64_t end;
};

static struct extent extent_of(const struct disk_model *model, const struct drive_request *request)
{
	const uint64_t start = model->offset_bytes + request->offset_bytes;
	const uint64_t end = start + request->length_bytes;

	return (struct extent){ start, end, disk_position(model, start),
				disk_position(model, end) };
}

/* The first time from `time_ns` on at which the platter has turned to the position's angle. */
static int64_t turned_to(const struct disk_model *model, int64_t position, int64_t time_ns)
{
	const int64_t turn_ns = disk_turn_ns(model);

	return time_ns + ((position - time_ns) % turn_ns + turn_ns) % turn_ns;
}

/* When the head can be on a position's track, once it is free. */
static int64_t on_track_ns(const struct disk_model *model, const struct disk_state *state,
			   int64_t position, bool writes)
{
	const int64_t distance = llabs(position - state->head);
	const int64_t settle_ns = writes && distance >= disk_turn_ns(model) ? model->settle_ns : 0;

	return state->head_free_ns + max_i64(disk_seek_ns(model, distance) + settle_ns,
					     writes && distance ? model->write_gap_ns : 0);
}

static int64_t reached_ns(const struct disk_model *model, const struct disk_state *state,
			  int64_t position, bool writes)
{
	return turned_to(model, position, on_track_ns(model, state, position, writes));
}

/* Gives the head its next work: seek, wait for `start`, and pass to `end`. */
static void seek_and_transfer(const struct disk_model *model, struct disk_state *state,
			      int64_t start, int64_t end, bool writes)
{
	state->head_free_ns = reached_ns(model, state, start, writes) + end - start;
	state->head = end;
}

/* What the head has read takes the place of the stream that was used least recently. */
static void stop_reading(const struct disk_model *model, struct disk_state *state)
{
	struct disk_stream *oldest = state->streams;

	for (uint32_t i = 1; i < model->streams; i++)
		if (state->streams[i].used_ns < oldest->used_ns)
			oldest = &state->streams[i];
	if (state->readahead_end)
		*oldest = (struct disk_stream){ state->buffer_start, state->head,
						state->head_free_ns };
	state->readahead_end = 0;
}

/* The run to write back next: the one that the head reaches first, or else the oldest. */
static struct disk_run *next_run(const struct disk_model *model, struct disk_state *state)
{
	struct disk_run *best = state->dirty;
	int64_t best_ns = NO_DEADLINE;
	int64_t too_far = INT64_MAX; /* at this distance, the seek alone ends after best_ns */

	for (size_t i = 0; model->patience_ns && i < state->dirty_count; i++) {
		const int64_t position = state->dirty[i].position;
		int64_t time_ns;

		if (llabs(position - state->head) >= too_far)
			continue;
		time_ns = on_track_ns(model, state, position, true);
		if (time_ns >= best_ns)
			too_far = llabs(position - state->head);
		time_ns = turned_to(model, position, time_ns);
		if (time_ns < best_ns) {
			best = &state->dirty[i];
			best_ns = time_ns;
		}
	}
	return best;
}

/* Writes back one request's worth at a time, so that a read need not wait for the whole cache. */
static void write_back_some(const struct disk_model *model, struct disk_state *state)
{
	struct disk_run *run = next_run(model, state);
	const int64_t start = run->position;

	state->writing_bytes = min_u64(run->end_bytes - run->start_bytes, model->max_request_bytes);
	state->dirty_bytes -= state->writing_bytes;
	run->start_bytes += state->writing_bytes;
	run->position = disk_position(model, run->start_bytes);
	stop_reading(model, state);
	seek_and_transfer(model, state, start, run->position, true);
	if (run->start_bytes == run->end_bytes)
		memmove(run, run + 1,
			(--state->dirty_count - (size_t)(run - state->dirty)) * sizeof(*run));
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

/* Whether a read goes on with the head's stream, with at most a track between them. */
static bool continues(const struct disk_model *model, const struct disk_state *state, int64_t start)
{
	return model->readahead_bytes && state->readahead_end && start >= state->buffer_start &&
	       start < state->head + disk_turn_ns(model);
}

/* Returns the furthest-reaching of the other streams that a read goes on with, or NULL. */
static struct disk_stream *stream_at(const struct disk_model *model, struct disk_state *state,
				     int64_t start)
{
	struct disk_stream *found = NULL;

	for (struct disk_stream *it = state->streams; it < state->streams + model->streams; it++)
		if (start >= it->start && start <= it->end && it->end > (found ? found->end : 0))
			found = it;
	return found;
}

/* The first position of a read that is not in the read buffer; its end, if all of it is. */
static int64_t first_unread(const struct disk_model *model, struct disk_state *state,
			    struct extent extent)
{
	const struct disk_stream *stream = stream_at(model, state, extent.start);

	if (stream && stream->end >= extent.end)
		return extent.end;
	if (continues(model, state, extent.start))
		return min_i64(max_i64(state->head, extent.start), extent.end);
	return stream ? stream->end : extent.start;
}

/* Returns when the drive has the data, which may be in the past. */
static int64_t read_media(const struct disk_model *model, struct disk_state *state,
			  struct extent extent)
{
	const int64_t window =
		disk_position(model, extent.end_bytes + model->readahead_bytes) - extent.end;
	const int64_t unread = first_unread(model, state, extent);
	struct disk_stream *stream = stream_at(model, state, extent.start);
	int64_t start = stream ? stream->start : extent.start;

	if (stream && stream->end >= extent.end) {
		stream->used_ns = state->head_free_ns;
		return 0;
	}
	if (continues(model, state, extent.start)) {
		start = state->buffer_start;
		if (extent.end > state->head)
			seek_and_transfer(model, state, state->head, extent.end, false);
	} else {
		/* Back at a stream, the head stays to read ahead: further for a longer stream. */
		const int64_t ahead = stream ? min_i64(window, 2 * (extent.end - start)) : 0;

		if (stream)
			*stream = (struct disk_stream){ 0 };
		stop_reading(model, state);
		seek_and_transfer(model, state, unread, extent.end + ahead, false);
	}
	state->buffer_start = max_i64(start, extent.end - window);
	state->readahead_end = max_i64(state->readahead_end, extent.end + window);
	return state->head_free_ns - (state->head - extent.end);
}

/* The run that a write extends, or overwrites if the drive reorders; else the first unused one. */
static size_t run_for(const struct disk_model *model, const struct disk_state *state,
		      uint64_t start_bytes)
{
	size_t i = 0;

	for (const struct disk_run *run = state->dirty; i < state->dirty_count; i++, run++)
		if (start_bytes <= run->end_bytes &&
		    start_bytes >= (model->patience_ns ? run->start_bytes : run->end_bytes))
			break;
	return i;
}

static bool has_room(const struct disk_model *model, const struct disk_state *state,
		     struct extent extent)
{
	return state->dirty_bytes + state->writing_bytes + extent.end_bytes - extent.start_bytes <=
		       model->cache_bytes &&
	       run_for(model, state, extent.start_bytes) <
		       (model->runs ? model->runs : DEFAULT_RUNS);
}

static int64_t write_cached(const struct disk_model *model, struct disk_state *state,
			    struct extent extent, int64_t time_ns)
{
	struct disk_run *run;

	while (!has_room(model, state, extent)) {
		if (!state->writing_bytes)
			write_back_some(model, state);
		time_ns = state->head_free_ns;
		state->writing_bytes = 0;
	}
	time_ns += disk_time_for(extent.end_bytes - extent.start_bytes, model->bus_rate);
	/* A drive that reorders may have other work for the head meanwhile. */
	if (!model->patience_ns)
		run_until(model, state, time_ns);
	run = &state->dirty[run_for(model, state, extent.start_bytes)];
	if (run == &state->dirty[state->dirty_count]) {
		*run = (struct disk_run){ extent.start_bytes, extent.start_bytes, extent.start };
		state->dirty_count++;
	}
	if (extent.end_bytes > run->end_bytes) {
		state->dirty_bytes += extent.end_bytes - run->end_bytes;
		run->end_bytes = extent.end_bytes;
	}
	return time_ns;
}

/* What fits in the media cache is saved there in one pass, and stays to be written back. */
static int64_t flush(const struct disk_model *model, struct disk_state *state, int64_t now_ns)
{
	const bool saves =
		model->media_cache_bytes && state->dirty_bytes <= model->media_cache_bytes;

	while (state->dirty_bytes > model->media_cache_bytes)
		write_back_some(model, state);
	now_ns = max_i64(now_ns, saves ? state->all_done_ns : state->head_free_ns);
	if (state->unflushed_writes)
		now_ns += model->flush_ns +
			  model->command_ns *
				  (int64_t)min_u64(state->unflushed_writes, state->dirty_count) +
			  disk_time_for(min_u64(state->unflushed_bytes, state->dirty_bytes),
					model->rate);
	state->head_free_ns = max_i64(state->head_free_ns, now_ns);
	return now_ns;
}

int64_t rotating_start(const struct disk_model *model, struct disk_state *state,
		       const struct drive_request *request, int64_t now_ns)
{
	const struct extent extent = extent_of(model, request);
	int64_t done_ns;

	run_until(model, state, now_ns);
	state->bus_free_ns = max_i64(state->bus_free_ns, now_ns) +
			     disk_time_for(request->length_bytes, model->bus_rate);
	if (request->operation == DISK_FLUSH) {
		done_ns = flush(model, state, now_ns);
	} else if (request->operation == DISK_READ) {
		done_ns = read_media(model, state, extent);
	} else if (request->length_bytes <= model->cache_bytes) {
		done_ns = write_cached(model, state, extent, now_ns);
	} else {
		stop_reading(model, state);
		seek_and_transfer(model, state, extent.start, extent.end, true);
		done_ns = state->head_free_ns;
	}
	done_ns = max_i64(done_ns, state->bus_free_ns);
	state->next_start_ns =
		model->patience_ns && request->operation != DISK_FLUSH ? now_ns : done_ns;
	return done_ns;
}

/* The requests that a drive may choose from: those that have arrived, up to the first flush. */
struct candidates {
	struct drive_request *ready; /* it needs no head: a buffered read, or a write with room */
	struct drive_request *oldest; /* of those that need the head */
	struct drive_request *nearest;
	int64_t nearest_ns;
	const struct drive_request *blocked; /* the oldest write that waits for room in the cache */
	int64_t next_arrival_ns;
};

static void add_candidate(const struct disk_model *model, struct disk_state *state,
			  struct candidates *found, struct drive_request *request, int64_t now_ns)
{
	const bool writes = request->operation == DISK_WRITE;
	const struct extent extent = extent_of(model, request);
	const int64_t start = writes ? extent.start : first_unread(model, state, extent);

	if (writes && request->length_bytes <= model->cache_bytes) {
		if (!found->blocked && has_room(model, state, extent))
			found->ready = request;
		else if (!found->blocked)
			found->blocked = request;
	} else if (start == extent.end) {
		found->ready = request;
	} else if (state->head_free_ns <= now_ns) {
		const int64_t time_ns = reached_ns(model, state, start, writes);

		if (!found->oldest)
			found->oldest = request;
		if (time_ns < found->nearest_ns) {
			found->nearest = request;
			found->nearest_ns = time_ns;
		}
	}
}

static struct candidates find_candidates(const struct disk_model *model, struct disk_state *state,
					 const GQueue *waiting, int64_t now_ns)
{
	struct candidates found = { .nearest_ns = NO_DEADLINE, .next_arrival_ns = NO_DEADLINE };

	for (const GList *link = waiting->head; link && !found.ready; link = link->next) {
		struct drive_request *request = link->data;

		if (request->arrival_ns > now_ns) {
			found.next_arrival_ns = request->arrival_ns;
			break;
		}
		if (request->operation == DISK_FLUSH) {
			found.ready = link->prev ? NULL : request;
			break;
		}
		add_candidate(model, state, &found, request, now_ns);
	}
	return found;
}

/* Write-back competes with requests only while a write waits for room. NULL: it has won. */
static struct drive_request *choose_for_head(const struct disk_model *model,
					     struct disk_state *state,
					     const struct candidates *found, int64_t now_ns)
{
	const int64_t overdue_ns = now_ns - model->patience_ns;

	if (found->oldest->arrival_ns <= overdue_ns) {
		state->catch_up_end_ns = now_ns + model->catch_up_ns;
		return found->oldest;
	}
	if (found->blocked && found->blocked->arrival_ns <= overdue_ns)
		return NULL;
	if (now_ns < state->catch_up_end_ns)
		return found->oldest;
	if (found->blocked &&
	    reached_ns(model, state, next_run(model, state)->position, true) < found->nearest_ns)
		return NULL;
	return found->nearest;
}

struct drive_request *rotating_choose(const struct disk_model *model, struct disk_state *state,
				      const GQueue *waiting, int64_t *time_ns)
{
	struct candidates found;

	run_until(model, state, *time_ns);
	found = find_candidates(model, state, waiting, *time_ns);
	if (!found.ready && found.oldest)
		found.ready = choose_for_head(model, state, &found, *time_ns);
	if (found.ready)
		return found.ready;
	if (state->head_free_ns <= *time_ns)
		write_back_some(model, state);
	*time_ns = min_i64(state->head_free_ns, found.next_arrival_ns);
	return NULL;
}
