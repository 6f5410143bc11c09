#include "harness/stats/reach.h"

#include "lib/util/units.h"

/* A load that moves less than this is not meant to load a disk. Its calls count pipes too. */
#define LEAST_STORED_BYTES_PER_S MIB
#define LEAST_CALL_BYTES_PER_S (16 * MIB)
#define STORED_SHARE_OF_CALLS 0.1

double load_bytes_moved(const struct sample *sample, bool writes)
{
	const int64_t claimed = writes ? sample->load_written_bytes : sample->load_read_bytes;
	const int64_t counted = writes ? sample->device_written_bytes : sample->device_read_bytes;

	if (claimed == UNKNOWN || counted == UNKNOWN)
		return counter_figure(claimed);
	return fmin((double)claimed + (writes ? fmax((double)sample->drained_bytes, 0) : 0),
		    (double)counted);
}

bool load_is_rated_in_bytes(struct series series, const struct workload_record *load)
{
	const double passes = SERIES_MEAN(series, passes);

	/* A user's command, and any load whose bytes the kernel counted, is known by its passes. */
	if (passes > 0 && (load->opaque || SERIES_MEAN(series, load_read_call_bytes) >= 0))
		return false;
	return SERIES_MEAN(series, load_read_bytes) + SERIES_MEAN(series, load_written_bytes) > 0 ||
	       SERIES_MEAN(series, drained_bytes) > 0 || (load->gives_account && passes == 0);
}

/* What the device moved in one direction, beyond what the job moves alone. */
static double moved_for_load(const struct sample *sample, bool writes,
			     struct device_bytes job_alone)
{
	return counter_figure(writes ? sample->device_written_bytes : sample->device_read_bytes) -
	       fmax(0, writes ? job_alone.written : job_alone.read);
}

static enum reach reach_of(const struct sample *sample, double claimed, double moved)
{
	if (sample->facts.in_memory)
		return REACH_NO;
	if (isnan(claimed) || isnan(moved))
		return REACH_UNKNOWN;
	return moved > 0 && moved >= LEAST_SHARE_ON_DEVICE * claimed ? REACH_YES : REACH_NO;
}

/* Judges a load such as a user's command, which may read or write, by the kernel's count alone. */
static enum reach uncounted_reach(const struct sample *sample, struct device_bytes job_alone)
{
	const double span_s = (double)sample_span_ns(sample) / 1e9;
	const double stored = (double)sample->load_read_bytes + (double)sample->load_written_bytes;
	const double calls =
		(double)max_i64(sample->load_read_call_bytes, sample->load_write_call_bytes);
	const double read = moved_for_load(sample, false, job_alone);
	const double written = moved_for_load(sample, true, job_alone);
	const double moved = isnan(read + written) ? (double)NAN : fmax(read, 0) + fmax(written, 0);

	if (stored >= LEAST_STORED_BYTES_PER_S * span_s)
		return reach_of(sample, stored, moved);
	if (calls >= LEAST_CALL_BYTES_PER_S * span_s)
		return reach_of(sample, STORED_SHARE_OF_CALLS * calls, moved);
	return REACH_YES;
}

enum reach load_reach(const struct sample *sample, const struct workload_record *load,
		      struct device_bytes job_alone)
{
	const bool writes = load->device_use == DEVICE_WRITTEN;

	if (sample->error)
		return REACH_YES;
	if (load->gives_account && sample->passes == 0)
		return REACH_NO;
	if (load->device_use == DEVICE_UNCHECKED)
		return sample->load_read_call_bytes == UNKNOWN || load->bounds_memory ?
			       REACH_YES :
			       uncounted_reach(sample, job_alone);
	/* A tar load's writes leave in bursts, between which its reads keep the device busy. */
	if (writes && !load->part_count && sample->load_read_bytes > 0 &&
	    reach_of(sample, (double)sample->load_read_bytes,
		     moved_for_load(sample, false, job_alone)) == REACH_YES)
		return REACH_YES;
	return reach_of(
		sample,
		counter_figure(writes ? sample->load_written_bytes : sample->load_read_bytes),
		moved_for_load(sample, writes, job_alone));
}
