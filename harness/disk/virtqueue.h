/*
 * A guest's block requests, in a split virtqueue (virtio 1.1, sections 2.6 and 5.2).
 *
 * The guest can change its memory at any moment. So each address and length is copied once and
 * checked, and nothing outside the regions that it has shared is ever touched.
 */
#pragma once

#include <linux/virtio_ring.h>

#include "harness/disk/server.h"

#define MOST_REGIONS 8
/* A request has a descriptor for its header and one for its status, beside those of its data. */
#define MOST_DESCRIPTORS 256
#define MOST_DATA_PARTS (MOST_DESCRIPTORS - 2)

struct memory_region {
	uint64_t guest_address; /* as descriptors give it */
	uint64_t engine_address; /* as the engine gives those of the ring */
	uint64_t size_bytes;
	char *mapped;
};

/* A queue may be changed only while the server has none of its requests. */
struct virtqueue {
	struct memory_region regions[MOST_REGIONS];
	size_t region_count;
	uint32_t size;
	uint64_t descriptors_address;
	uint64_t available_address;
	uint64_t used_address;
	uint16_t next_available;
	bool answered; /* a request was finished since the caller cleared this */
};

/* Submits the new requests. Fails if the guest has broken the format. */
int virtqueue_submit(struct virtqueue *queue, struct server *server, int64_t now_ns,
		     struct error *err);
