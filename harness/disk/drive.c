#include "harness/disk/drive.h"

#include "lib/util/clock.h"

void drive_submit(struct drive *drive, struct drive_request *request)
{
	g_queue_push_tail(&drive->waiting, request);
}

static int by_done_time(const void *first, const void *second, void *unused)
{
	const struct drive_request *a = first;
	const struct drive_request *b = second;

	(void)unused;
	return a->done_ns <= b->done_ns ? -1 : 1;
}

static int64_t first_done_ns(const struct drive *drive)
{
	const GList *first = drive->started.head;

	return first ? ((const struct drive_request *)first->data)->done_ns : NO_DEADLINE;
}

struct drive_request *drive_take_done(struct drive *drive, int64_t now_ns)
{
	/* The drive chooses a request only once it is free, and takes the oldest. */
	while (drive->waiting.length && drive->state.next_start_ns <= now_ns) {
		struct drive_request *request = g_queue_pop_head(&drive->waiting);

		request->done_ns = disk_complete_ns(drive->model, &drive->state, request);
		g_queue_insert_sorted(&drive->started, request, by_done_time, NULL);
	}
	return first_done_ns(drive) <= now_ns ? g_queue_pop_head(&drive->started) : NULL;
}

int64_t drive_next_ns(const struct drive *drive)
{
	return min_i64(first_done_ns(drive),
		       drive->waiting.length ? drive->state.next_start_ns : NO_DEADLINE);
}
