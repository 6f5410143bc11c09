/* The timing of a drive that does not rotate. It takes requests in the order of their arrival. */
#include "harness/disk/timing.h"

/* Knuth's generator for MMIX, from above 0 to 1. Every sample draws the same numbers. */
static double draw(struct disk_state *state)
{
	state->random = state->random * 6364136223846793005U + 1442695040888963407U;
	return (double)((state->random >> 32) + 1) / 0x1p32;
}

/* A time of this mean, with an exponential tail: its 99th percentile is `percent` longer. */
static int64_t with_tail(struct disk_state *state, int64_t mean_ns, uint32_t percent)
{
	const double tail_ns = (double)mean_ns * percent / 100 / (log(100) - 1);

	return mean_ns + (int64_t)(tail_ns * (-log(draw(state)) - 1));
}

/* When the flash has delivered a read's first page, or the cache has taken a write's. */
static int64_t first_page_ns(const struct disk_model *model, struct disk_state *state, bool writes,
			     int64_t start_ns)
{
	int64_t latency_ns;
	int64_t *die;

	if (writes)
		return start_ns + model->write_latency_ns;
	latency_ns = with_tail(state, model->latency_ns, model->read_tail_percent);
	start_ns = max_i64(start_ns, state->programmed_ns);
	if (!model->dies)
		return start_ns + latency_ns;
	die = &state->die_free_ns[(size_t)ceil(draw(state) * model->dies) - 1];
	*die = max_i64(*die, start_ns) + latency_ns;
	return *die;
}

int64_t flash_start(const struct disk_model *model, struct disk_state *state,
		    const struct drive_request *request, int64_t now_ns)
{
	const bool writes = request->operation == DISK_WRITE;
	const int64_t share_ns = disk_share_ns(model, request->operation, request->length_bytes);
	/* Flash sends the other pages after the first. A volume or a card hides that time. */
	const int64_t rest_ns =
		model->dies ? share_ns - disk_share_ns(model, request->operation, 0) : 0;
	int64_t *unit = &state->unit_free_ns[0];

	if (request->operation == DISK_FLUSH) {
		if (state->unflushed_writes)
			state->next_start_ns =
				max_i64(now_ns, state->all_done_ns) +
				with_tail(state, model->flush_ns, model->flush_tail_percent);
		return max_i64(now_ns, state->next_start_ns);
	}
	for (uint32_t i = 1; now_ns < *unit && i < model->parallel; i++)
		if (state->unit_free_ns[i] < *unit)
			unit = &state->unit_free_ns[i];
	now_ns = max_i64(now_ns, *unit);
	state->next_start_ns = now_ns + share_ns;
	if (writes && model->program_ns) {
		state->unprogrammed_ns += share_ns;
		if (state->unprogrammed_ns >= model->program_ns) {
			state->programmed_ns = now_ns + model->program_ns;
			state->unprogrammed_ns %= model->program_ns;
		}
	}
	*unit = max_i64(now_ns + share_ns, first_page_ns(model, state, writes, now_ns) + rest_ns);
	return *unit;
}
