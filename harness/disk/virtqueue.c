#include "harness/disk/virtqueue.h"

#include <linux/virtio_blk.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "harness/sys/blockdev.h"
#include "lib/util/units.h"

#define LARGEST_REQUEST_BYTES (256 * MIB)

enum address_space {
	OF_GUEST,
	OF_ENGINE,
};

struct guest_request {
	struct io_request request; /* first, so that the server can hand it back */
	struct virtqueue *queue;
	struct vring_used *used;
	uint16_t head;
	uint8_t *status;
	struct iovec parts[MOST_DESCRIPTORS];
};

/* Maps a guest's address to ours; NULL unless the bytes are aligned and lie within one region. */
static void *translate(const struct virtqueue *queue, enum address_space space, uint64_t address,
		       uint64_t size, size_t alignment)
{
	for (size_t i = 0; i < queue->region_count; i++) {
		const struct memory_region *region = &queue->regions[i];
		const uint64_t offset = address - (space == OF_GUEST ? region->guest_address :
								       region->engine_address);

		if (offset <= region->size_bytes && size <= region->size_bytes - offset)
			return (uintptr_t)(region->mapped + offset) % alignment ?
				       NULL :
				       region->mapped + offset;
	}
	return NULL;
}

/* Returns the number of the chain's parts, or 0 if it is malformed. */
static size_t gather(const struct virtqueue *queue, const char *table, uint16_t index,
		     struct iovec *parts)
{
	uint32_t entries = queue->size;
	bool indirect = false;
	struct vring_desc one;

	for (size_t count = 0; table && index < entries && count < MOST_DESCRIPTORS;) {
		char *bytes;

		memcpy(&one, table + index * sizeof(one), sizeof(one));
		bytes = translate(queue, OF_GUEST, one.addr, one.len, 1);
		if (one.flags & VRING_DESC_F_INDIRECT) {
			table = indirect ? NULL : bytes;
			entries = one.len / sizeof(one);
			index = 0;
			indirect = true;
			continue;
		}
		if (!bytes)
			break;
		parts[count++] = (struct iovec){ bytes, one.len };
		if (!(one.flags & VRING_DESC_F_NEXT))
			return count;
		index = one.next;
	}
	return 0;
}

static void answer(struct guest_request *asked, uint8_t status)
{
	const struct drive_request *drive = &asked->request.drive;
	const uint64_t filled = drive->operation == DISK_READ && !status ? drive->length_bytes : 0;
	const uint16_t index = asked->used->idx;

	*asked->status = status;
	asked->used->ring[index % asked->queue->size] =
		(struct vring_used_elem){ asked->head, (uint32_t)filled + 1 };
	atomic_thread_fence(memory_order_release);
	asked->used->idx = (uint16_t)(index + 1);
	asked->queue->answered = true;
	free(asked);
}

static void finish(struct io_request *request, int error)
{
	answer((struct guest_request *)request, error ? VIRTIO_BLK_S_IOERR : VIRTIO_BLK_S_OK);
}

/* Fills in the request from its parts. Returns the status with which to refuse it, or OK. */
static uint8_t read_request(struct guest_request *asked, size_t count)
{
	struct io_request *request = &asked->request;
	struct drive_request *drive = &request->drive;
	struct virtio_blk_outhdr header;

	memcpy(&header, asked->parts[0].iov_base, sizeof(header));
	*request = (struct io_request){ .drive.operation = DISK_FLUSH, .finish = finish };
	if (header.type == VIRTIO_BLK_T_FLUSH)
		return VIRTIO_BLK_S_OK;
	if (header.type != VIRTIO_BLK_T_IN && header.type != VIRTIO_BLK_T_OUT)
		return VIRTIO_BLK_S_UNSUPP;
	request->parts = asked->parts + 1;
	request->part_count = count - 2;
	drive->operation = header.type == VIRTIO_BLK_T_IN ? DISK_READ : DISK_WRITE;
	drive->offset_bytes = header.sector * SECTOR_BYTES;
	for (size_t i = 0; i < request->part_count; i++)
		drive->length_bytes += request->parts[i].iov_len;
	if (header.sector > UINT64_MAX / SECTOR_BYTES || !drive->length_bytes ||
	    drive->length_bytes > LARGEST_REQUEST_BYTES || drive->length_bytes % SECTOR_BYTES)
		return VIRTIO_BLK_S_IOERR;
	return VIRTIO_BLK_S_OK;
}

int virtqueue_submit(struct virtqueue *queue, struct server *server, int64_t now_ns,
		     struct error *err)
{
	const uint64_t size = queue->size;
	const char *table = translate(queue, OF_ENGINE, queue->descriptors_address,
				      size * sizeof(struct vring_desc), 1);
	const volatile struct vring_avail *available =
		translate(queue, OF_ENGINE, queue->available_address,
			  sizeof(*available) + size * sizeof(uint16_t), VRING_AVAIL_ALIGN_SIZE);
	struct vring_used *used =
		translate(queue, OF_ENGINE, queue->used_address,
			  sizeof(*used) + size * sizeof(*used->ring), VRING_USED_ALIGN_SIZE);

	if (!size || !table || !available || !used)
		return fail(err, "the guest's ring lies outside its memory");
	for (uint16_t end = available->idx; queue->next_available != end;) {
		struct guest_request *asked = must(malloc(sizeof(*asked)));
		size_t count;
		uint8_t status;

		atomic_thread_fence(memory_order_acquire);
		asked->queue = queue;
		asked->used = used;
		asked->head = available->ring[queue->next_available++ % size];
		count = gather(queue, table, asked->head, asked->parts);
		if (count < 2 || asked->parts[0].iov_len != sizeof(struct virtio_blk_outhdr) ||
		    asked->parts[count - 1].iov_len != 1 || server->in_flight >= size) {
			free(asked);
			return fail(err, "the guest has sent a malformed request");
		}
		asked->status = asked->parts[count - 1].iov_base;
		status = read_request(asked, count);
		if (status == VIRTIO_BLK_S_OK)
			server_submit(server, &asked->request, now_ns);
		else
			answer(asked, status);
	}
	return 0;
}
