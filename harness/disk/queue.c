#include "harness/disk/queue.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness/disk/timing.h"
#include "harness/sys/blockdev.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define SMALL_BYTES (4 * KIB)
#define LARGE_BYTES (4 * MIB)
#define SMALL_READS 31
#define LARGE_READS 5
#define SATA_DEPTH 32
#define CLASSIC_REQUESTS 128
/* What Linux 6.1 derives. Later kernels derive other values, so a model is given these. */
#define READ_AHEAD_KIB 128
#define ROTATING_WBT_US 75000
#define SOLID_WBT_US 2000
#define TOLERATED_SHARE 0.1

static int set_number(const char *queue, const char *name, uint64_t value, struct error *err)
{
	return file_poke_in(queue, name, err, "%" PRIu64, value);
}

/* On virtio the mode is set on the disk, which passes it on to its queue. */
static int set_write_cache(const char *queue, bool cached, struct error *err)
{
	const char *mode = cached ? "write back" : "write through";
	const bool virtio = file_exists("%s/../cache_type", queue);

	return file_poke_in(queue, virtio ? "../cache_type" : "write_cache", err, "%s", mode);
}

/*
 * With no scheduler, nr_requests bounds the requests at the device, and that bound stays when a
 * scheduler is chosen. The kernel gives a scheduler twice as many as the device takes. With a
 * handful, one writer fills them all and readers starve before they reach the scheduler, so a
 * drive with a short queue gets what every disk had before blk-mq.
 */
int queue_fit_requests(const char *queue, const struct disk_model *model, const char *scheduler,
		       struct error *err)
{
	const uint32_t depth = model->queue_depth;

	if (text_is(scheduler, "none"))
		return set_number(queue, "nr_requests", depth, err);
	return set_number(queue, "nr_requests", depth < SATA_DEPTH ? CLASSIC_REQUESTS : 2 * depth,
			  err);
}

static int set_depth(const char *queue, const struct disk_model *model, struct error *err)
{
	if (file_poke_in(queue, "scheduler", err, "none") ||
	    queue_fit_requests(queue, model, "none", err))
		return -1;
	if (file_poke_in(queue, "scheduler", IGNORED_ERROR, "mq-deadline"))
		return 0;
	return queue_fit_requests(queue, model, "mq-deadline", err);
}

/* Call this last, since a change to any of the queue's limits may raise its read-ahead. */
static int set_rotation(const char *queue, bool rotating, struct error *err)
{
	if (set_number(queue, "rotational", rotating, err))
		return -1;
	/* Not every kernel has writeback throttling. */
	set_number(queue, "wbt_lat_usec", rotating ? ROTATING_WBT_US : SOLID_WBT_US, IGNORED_ERROR);
	return set_number(queue, "read_ahead_kb", READ_AHEAD_KIB, err);
}

int queue_set_solid(const char *device, struct error *err)
{
	AUTO_FREE char *queue = blockdev_queue(blockdev_of_node(device));

	return queue ? set_rotation(queue, false, err) : 0;
}

static int set_model_queue(const char *queue, const struct disk_model *model, struct error *err)
{
	const uint64_t most_kib = (uint64_t)file_number("%s/max_hw_sectors_kb", queue);

	if (set_number(queue, "max_sectors_kb", min_u64(model->max_request_bytes / KIB, most_kib),
		       err) ||
	    set_number(queue, "nomerges", 0, err) ||
	    set_write_cache(queue, model->cache_bytes, err) || set_depth(queue, model, err))
		return -1;
	file_poke_in(queue, "discard_max_bytes", IGNORED_ERROR, "0");
	return set_rotation(queue, model->rotating, err);
}

/* Times the quickest of some reads, so that a busy moment does not count. NaN if a read fails. */
static double least_read_ns(int fd, size_t bytes, size_t count)
{
	AUTO_FREE void *buffer = must(aligned_alloc(SMALL_BYTES, bytes));
	double least_ns = INFINITY;

	for (size_t i = 0; i < count; i++) {
		const int64_t start_ns = now_ns();

		if (pread(fd, buffer, bytes, 0) < 0)
			return NAN;
		least_ns = fmin(least_ns, (double)(now_ns() - start_ns));
	}
	return least_ns;
}

/* With the model untimed, what a read takes is the way to it and back. */
static int check_speed(const char *device, const struct disk_model *model, struct facts *facts,
		       struct error *err)
{
	AUTO_CLOSE int fd = open(device, O_RDONLY | O_DIRECT | O_CLOEXEC);
	const off_t size = lseek(fd, 0, SEEK_END);
	const double small_ns = least_read_ns(fd, SMALL_BYTES, SMALL_READS);
	const double rate =
		(double)(LARGE_BYTES * NS_PER_S) / least_read_ns(fd, LARGE_BYTES, LARGE_READS);

	if (size < 0 || isnan(small_ns) || isnan(rate))
		return fail_errno(err, "cannot read %s", device);
	facts->host_limited = small_ns > TOLERATED_SHARE * (double)disk_model_random_read_ns(
								   model, (uint64_t)size) ||
			      rate < (double)disk_model_read_rate(model);
	return 0;
}

int queue_set_up(const char *device, const struct disk_spec *spec, struct facts *facts,
		 struct error *err)
{
	AUTO_FREE char *queue = blockdev_queue(blockdev_of_node(device));

	if (spec->kind != DISK_MODEL)
		return 0;
	if (!queue)
		return fail(err, "/sys does not show the queue of %s", device);
	if (set_model_queue(queue, &spec->model, err))
		return fail_within(err, "cannot give %s the queue of %s", device, spec->name);
	return facts ? check_speed(device, &spec->model, facts, err) : 0;
}
