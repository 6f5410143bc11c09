/*
 * What rotating.c and flash.c share: a request, the state of a drive, and the times that follow
 * from a model's parameters alone. None of the three has a clock, does I/O or allocates.
 */
#pragma once

#include <glib.h>

#include "harness/disk/model.h"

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
	int64_t arrival_ns; /* not negative; the drive moves it on to when it can act */
	int64_t done_ns; /* set by the drive, once it has started the request */
};

/* Adjacent sectors in the write cache. */
struct disk_run {
	uint64_t start_bytes;
	uint64_t end_bytes;
	int64_t position; /* of its start */
};

/* The positions that the read buffer still holds of a stream which the head has left. */
struct disk_stream {
	int64_t start;
	int64_t end; /* 0: unused */
	int64_t used_ns;
};

/* All zeros is an idle drive with empty caches. Positions are those of disk_position(). */
struct disk_state {
	int64_t next_start_ns; /* no request starts before this */
	int64_t all_done_ns; /* of the requests that have started */
	uint64_t unflushed_writes;
	uint64_t unflushed_bytes;

	/* These are for a rotating drive. */
	int64_t head; /* the position at which the head's last work ends */
	int64_t head_free_ns; /* and when */
	int64_t bus_free_ns;
	int64_t buffer_start; /* the read buffer holds the positions from here to the head */
	int64_t readahead_end; /* 0: the head is not reading */
	int64_t catch_up_end_ns;
	struct disk_stream streams[DISK_MAX_STREAMS];
	struct disk_run dirty[DISK_MAX_RUNS]; /* oldest first */
	size_t dirty_count;
	uint64_t dirty_bytes;
	uint64_t writing_bytes; /* no longer in `dirty`, but in the cache until head_free_ns */

	/* These are for a drive that does not rotate. */
	int64_t unit_free_ns[DISK_MAX_PARALLEL];
	int64_t die_free_ns[DISK_MAX_PARALLEL];
	int64_t unprogrammed_ns; /* the shares of the writes since the last programming */
	int64_t programmed_ns; /* when that ends */
	uint64_t random;
};

/* The nanoseconds that an amount takes at a rate, rounded up so that no cap is ever passed. */
static inline int64_t disk_time_for(uint64_t amount, uint64_t per_second)
{
	return (int64_t)ceil((double)amount * 1e9 / (double)per_second);
}

/*
 * The nanoseconds that it takes to read a rotating drive from its start to this offset. Divided
 * by the time of a turn, that gives the track, and the remainder gives the angle.
 */
int64_t disk_position(const struct disk_model *model, uint64_t offset_bytes);
int64_t disk_turn_ns(const struct disk_model *model);
/* The time of a seek for reading, between positions that lie `distance` apart. */
int64_t disk_seek_ns(const struct disk_model *model, int64_t distance);
/* How much time a request uses up under the caps of a drive that does not rotate. */
int64_t disk_share_ns(const struct disk_model *model, enum disk_operation operation,
		      uint64_t length_bytes);

/* The mean time of a random 4K read at depth 1, within span_bytes from offset_bytes. */
int64_t disk_model_random_read_ns(const struct disk_model *model, uint64_t span_bytes);
/* The bytes a second of a sequential read at the model's offset_bytes. */
uint64_t disk_model_read_rate(const struct disk_model *model);
/* The least --cpu-speed, as a power of two, at which a guest keeps the drive busy. */
double disk_model_cpu_speed(const struct disk_model *model);

/* rotating.c and flash.c: these start the request no sooner than `now_ns`, and return its end. */
int64_t rotating_start(const struct disk_model *model, struct disk_state *state,
		       const struct drive_request *request, int64_t now_ns);
int64_t flash_start(const struct disk_model *model, struct disk_state *state,
		    const struct drive_request *request, int64_t now_ns);
/*
 * For a drive that reorders: which of the waiting requests it starts at `*time_ns`, when the first
 * has arrived. If none, it returns NULL and sets `*time_ns` to when that may have changed.
 */
struct drive_request *rotating_choose(const struct disk_model *model, struct disk_state *state,
				      const GQueue *waiting, int64_t *time_ns);
