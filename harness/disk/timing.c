#include "harness/disk/timing.h"

#include "lib/util/clock.h"

#define SMALL_READ_BYTES 4096
/* The CPU time that User-Mode Linux needs for a request, on a busy host. */
#define GUEST_REQUEST_NS 200e3
#define MOST_CPU_SPEED 128

/* The rate falls evenly from track to track, so its square falls evenly from byte to byte. */
static double media_rate(const struct disk_model *model, uint64_t offset_bytes)
{
	const double inner = model->inner_percent / 100.0;
	const double share = (double)min_u64(offset_bytes, model->capacity_bytes) /
			     (double)model->capacity_bytes;

	return (double)model->rate * sqrt(1 - share * (1 - inner * inner));
}

int64_t disk_position(const struct disk_model *model, uint64_t offset_bytes)
{
	const double mean_rate = ((double)model->rate + media_rate(model, offset_bytes)) / 2;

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

int64_t disk_share_ns(const struct disk_model *model, enum disk_operation operation,
		      uint64_t length_bytes)
{
	int64_t share_ns =
		max_i64(disk_time_for(length_bytes, model->rate), disk_time_for(1, model->iops));

	if (operation == DISK_WRITE && model->write_rate)
		share_ns = max_i64(share_ns, disk_time_for(length_bytes, model->write_rate));
	if (operation == DISK_WRITE && model->write_iops)
		share_ns = max_i64(share_ns, disk_time_for(1, model->write_iops));
	return share_ns;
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
		return (uint64_t)llround(media_rate(model, model->offset_bytes));
	rate = min_u64(model->rate, bytes * model->iops);
	if (model->latency_ns == 0)
		return rate;
	return min_u64(rate, at_once * bytes * NS_PER_S / (uint64_t)model->latency_ns);
}

double disk_model_cpu_speed(const struct disk_model *model)
{
	double speed = 1;

	while (!model->rotating && speed < MOST_CPU_SPEED &&
	       speed * (double)disk_share_ns(model, DISK_READ, SMALL_READ_BYTES) < GUEST_REQUEST_NS)
		speed *= 2;
	return speed;
}
