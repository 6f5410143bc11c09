#include "harness/disk/drive.h"

#include "lib/util/clock.h"

/* Keeps a queue in the order of one of its requests' times. The place is nearly always the last. */
static void insert(GQueue *queue, struct drive_request *request, bool by_done)
{
	GList *link = queue->tail;

	for (; link; link = link->prev) {
		const struct drive_request *other = link->data;

		if (by_done ? other->done_ns <= request->done_ns :
			      other->arrival_ns <= request->arrival_ns)
			break;
	}
	g_queue_insert_after(queue, link, request);
}

void drive_submit(struct drive *drive, struct drive_request *request)
{
	request->arrival_ns += drive->model->command_ns;
	if (request->operation == DISK_FLUSH)
		request->arrival_ns += drive->model->flush_delay_ns;
	drive->choice_ns = min_i64(drive->waiting.length ? drive->choice_ns : NO_DEADLINE,
				   max_i64(request->arrival_ns, drive->state.next_start_ns));
	insert(&drive->waiting, request, false);
}

static void start(struct drive *drive, struct drive_request *request)
{
	struct disk_state *state = &drive->state;

	request->done_ns = (drive->model->rotating ? rotating_start : flash_start)(
		drive->model, state, request, drive->choice_ns);
	state->all_done_ns = max_i64(state->all_done_ns, request->done_ns);
	if (request->operation == DISK_FLUSH) {
		state->unflushed_writes = state->unflushed_bytes = 0;
	} else if (request->operation == DISK_WRITE && drive->model->cache_bytes) {
		state->unflushed_writes++;
		state->unflushed_bytes += request->length_bytes;
	}
	g_queue_remove(&drive->waiting, request);
	insert(&drive->started, request, true);
	request = g_queue_peek_head(&drive->waiting);
	if (request)
		drive->choice_ns = max_i64(request->arrival_ns, state->next_start_ns);
}

static int64_t first_done_ns(const struct drive *drive)
{
	const GList *first = drive->started.head;

	return first ? ((const struct drive_request *)first->data)->done_ns : NO_DEADLINE;
}

struct drive_request *drive_take_done(struct drive *drive, int64_t now_ns)
{
	/* No request that is still to come can change a choice within the next command time. */
	while (drive->waiting.length && drive->choice_ns <= now_ns + drive->model->command_ns) {
		struct drive_request *request = g_queue_peek_head(&drive->waiting);

		if (drive->model->patience_ns)
			request = rotating_choose(drive->model, &drive->state, &drive->waiting,
						  &drive->choice_ns);
		if (request)
			start(drive, request);
	}
	return first_done_ns(drive) <= now_ns ? g_queue_pop_head(&drive->started) : NULL;
}

int64_t drive_next_ns(const struct drive *drive)
{
	return min_i64(first_done_ns(drive),
		       drive->waiting.length ? drive->choice_ns : NO_DEADLINE);
}
