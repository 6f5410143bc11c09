/*
 * When a modelled drive completes a request. This is arithmetic alone, with no clock, I/O or
 * allocation. drive.c decides in which order the requests come here.
 */
#pragma once

#include "harness/disk/model.h"

/* How many separate runs of sectors the write cache of a rotating drive holds. */
#define DISK_CACHE_EXTENTS 64
/* The mean square root of the distance between two random points from 0 to 1. */
#define DISK_MEAN_ROOT (8.0 / 15)

enum disk_operation {
	DISK_READ,
	DISK_WRITE,
	DISK_FLUSH
};

struct drive_request {
	enum disk_operation operation;
	uint64_t offset_bytes; /* from the model's offset_bytes */
	uint64_t length_bytes;
	int64_t arrival_ns; /* not negative, and not before that of the request before */
	int64_t done_ns; /* set by the drive, once it has started the request */
};

struct disk_extent {
	uint64_t start_bytes;
	uint64_t end_bytes;
};

/* All zeros is an idle drive with empty caches. Positions are those of disk_position(). */
struct disk_state {
	int64_t next_start_ns; /* no request starts before this */

	/* Of a rotating drive. */
	int64_t head; /* the position at which the head's last work ends */
	int64_t head_free_ns; /* and when */
	int64_t buffer_start; /* the read buffer holds the positions from here to the head */
	int64_t readahead_end; /* 0: there is no read buffer */
	struct disk_extent dirty[DISK_CACHE_EXTENTS]; /* oldest first */
	size_t dirty_count;
	uint64_t dirty_bytes;
	uint64_t writing_bytes; /* no longer in `dirty`, but in the cache until head_free_ns */

	/* Of the others. */
	int64_t unit_free_ns[DISK_MAX_PARALLEL];
	bool unflushed;
};

/* Returns the time at which the request completes, and moves the state on. */
int64_t disk_complete_ns(const struct disk_model *model, struct disk_state *state,
			 const struct drive_request *request);

/* Bytes a second under the head, at an offset from the start of a rotating drive. */
double disk_media_rate(const struct disk_model *model, uint64_t offset_bytes);
/*
 * The nanoseconds that it takes to read a rotating drive from its start to this offset. Divided
 * by the time of a turn, that gives the track, and the remainder gives the angle.
 */
int64_t disk_position(const struct disk_model *model, uint64_t offset_bytes);
int64_t disk_turn_ns(const struct disk_model *model);
/* A seek for reading, between positions that lie `distance` apart. */
int64_t disk_seek_ns(const struct disk_model *model, int64_t distance);
/* How much time a request uses up under the caps of a drive that does not rotate. */
int64_t disk_share_ns(const struct disk_model *model, enum disk_operation operation,
		      uint64_t length_bytes);

/* The mean time of a random 4K read at depth 1, within span_bytes from offset_bytes. */
int64_t disk_model_random_read_ns(const struct disk_model *model, uint64_t span_bytes);
/* Sequential bytes a second at offset_bytes. */
uint64_t disk_model_read_rate(const struct disk_model *model);
