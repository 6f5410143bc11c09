#include "harness/disk/vhost.h"

#include <fcntl.h>
#include <linux/virtio_blk.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/disk/virtqueue.h"
#include "harness/sys/blockdev.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"

#define BIT(number) (UINT64_C(1) << (number))
#define F_PROTOCOL_FEATURES 30
#define FEATURES                                                                                 \
	(BIT(VIRTIO_F_VERSION_1) | BIT(F_PROTOCOL_FEATURES) | BIT(VIRTIO_RING_F_INDIRECT_DESC) | \
	 BIT(VIRTIO_BLK_F_SEG_MAX) | BIT(VIRTIO_BLK_F_BLK_SIZE) | BIT(VIRTIO_BLK_F_FLUSH) |      \
	 BIT(VIRTIO_BLK_F_CONFIG_WCE))
/* REPLY_ACK and CONFIG; and BACKEND_REQ, without which User-Mode Linux 6.1 gets no interrupt. */
#define PROTOCOL_FEATURES (BIT(3) | BIT(9) | BIT(5))
#define FLAGS_OF_REPLY 5
#define FLAG_NEED_REPLY 8
#define CONFIG_BYTES 256

enum message_type {
	GET_FEATURES = 1,
	SET_MEM_TABLE = 5,
	SET_VRING_NUM = 8,
	SET_VRING_ADDR = 9,
	SET_VRING_BASE = 10,
	GET_VRING_BASE = 11,
	SET_VRING_KICK = 12,
	SET_VRING_CALL = 13,
	GET_PROTOCOL_FEATURES = 15,
	SET_BACKEND_REQ_FD = 21,
	GET_CONFIG = 24,
	SET_CONFIG = 25,
};

struct message {
	struct {
		uint32_t type;
		uint32_t flags;
		uint32_t size;
	} header;
	union {
		uint64_t number;
		struct {
			uint32_t index;
			uint32_t number;
		} state;
		struct {
			uint64_t index_and_flags;
			uint64_t descriptors;
			uint64_t used;
			uint64_t available;
		} ring;
		struct {
			uint32_t count;
			uint32_t padding;
			struct shared_region {
				uint64_t guest_address;
				uint64_t size_bytes;
				uint64_t engine_address;
				uint64_t file_offset;
			} regions[MOST_REGIONS];
		} memory;
		struct {
			uint32_t offset;
			uint32_t size;
			uint32_t flags;
			char bytes[CONFIG_BYTES];
		} config;
	} body;
	int fds[MOST_REGIONS]; /* that came with it; the others are -1 */
};

struct vhost {
	struct server *server;
	struct virtqueue queue;
	union {
		struct virtio_blk_config disk;
		char bytes[CONFIG_BYTES];
	} config;
	int engine_fd;
	int kick_fd;
	int call_fd;
	int backend_fd; /* never used, but the engine takes its closing for the server's end */
};

/* Returns false if the engine has gone, or sends what is no message. */
static bool receive(int fd, struct message *message)
{
	_Alignas(struct cmsghdr) char space[CMSG_SPACE(sizeof(message->fds))];
	struct iovec header = { &message->header, sizeof(message->header) };
	struct msghdr call = { .msg_iov = &header,
			       .msg_iovlen = 1,
			       .msg_control = space,
			       .msg_controllen = sizeof(space) };
	const struct cmsghdr *rights;

	memset(message->fds, -1, sizeof(message->fds));
	if (recvmsg(fd, &call, MSG_WAITALL) != sizeof(message->header))
		return false;
	rights = CMSG_FIRSTHDR(&call);
	if (rights && rights->cmsg_type == SCM_RIGHTS)
		memcpy(message->fds, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
	return message->header.size <= sizeof(message->body) &&
	       fd_read_full(fd, &message->body, message->header.size) == message->header.size;
}

/*
 * User-Mode Linux leaves out the start of its memory, where its own image lies. Linux 7 has the
 * zero page there, and writes from it. Its processes get that page from the file too.
 */
static struct shared_region with_zero_page(struct shared_region region)
{
	if (region.guest_address != region.file_offset ||
	    region.engine_address != region.file_offset)
		return region;
	return (struct shared_region){ .size_bytes = region.file_offset + region.size_bytes };
}

static int map_memory(struct virtqueue *queue, const struct message *message, struct error *err)
{
	for (; queue->region_count; queue->region_count--)
		munmap(queue->regions[queue->region_count - 1].mapped,
		       queue->regions[queue->region_count - 1].size_bytes);
	for (size_t i = 0; i < min_u64(message->body.memory.count, MOST_REGIONS); i++) {
		const struct shared_region given = with_zero_page(message->body.memory.regions[i]);
		char *mapped = mmap(NULL, given.size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
				    message->fds[i], (off_t)given.file_offset);

		if (mapped == MAP_FAILED)
			return fail_errno(err, "cannot map the guest's memory");
		queue->regions[queue->region_count++] =
			(struct memory_region){ given.guest_address, given.engine_address,
						given.size_bytes, mapped };
	}
	return 0;
}

static void take_fd(int *kept, struct message *message)
{
	close_at(kept);
	*kept = message->fds[0];
	message->fds[0] = -1;
}

/* The guest may change the mode of the write cache, and nothing else of the configuration. */
static void use_config(struct vhost *vhost, struct message *message)
{
	const uint32_t offset = (uint32_t)min_u64(message->body.config.offset, CONFIG_BYTES);

	if (message->header.type == GET_CONFIG)
		memcpy(message->body.config.bytes, vhost->config.bytes + offset,
		       CONFIG_BYTES - offset);
	else if (offset == offsetof(struct virtio_blk_config, wce))
		vhost->config.disk.wce = message->body.config.bytes[0] != 0;
}

/* Turns the message into its answer. Those that are not named here need no action. */
static int handle(struct vhost *vhost, struct message *message, struct error *err)
{
	const uint32_t type = message->header.type;
	struct virtqueue *queue = &vhost->queue;

	if (type >= SET_MEM_TABLE && type <= GET_VRING_BASE)
		server_drain(vhost->server);
	switch (type) {
	case GET_FEATURES:
	case GET_PROTOCOL_FEATURES:
		message->body.number = type == GET_FEATURES ? FEATURES : PROTOCOL_FEATURES;
		message->header.size = sizeof(message->body.number);
		break;
	case SET_MEM_TABLE:
		return map_memory(queue, message, err);
	case SET_VRING_NUM:
		queue->size = (uint32_t)min_u64(message->body.state.number, SERVER_MOST_REQUESTS);
		break;
	case SET_VRING_ADDR:
		queue->descriptors_address = message->body.ring.descriptors;
		queue->available_address = message->body.ring.available;
		queue->used_address = message->body.ring.used;
		break;
	case SET_VRING_BASE:
		queue->next_available = (uint16_t)message->body.state.number;
		break;
	case GET_VRING_BASE:
		message->body.state.number = queue->next_available;
		close_at(&vhost->kick_fd);
		break;
	case SET_VRING_KICK:
		take_fd(&vhost->kick_fd, message);
		if (vhost->server->virtual_time && isfdtype(vhost->kick_fd, S_IFSOCK) != 1)
			return fail(err,
				    "the guest does not tell it the time, as if it were linked "
				    "statically");
		break;
	case SET_VRING_CALL:
		take_fd(&vhost->call_fd, message);
		fcntl(vhost->call_fd, F_SETFL, O_NONBLOCK);
		break;
	case SET_BACKEND_REQ_FD:
		take_fd(&vhost->backend_fd, message);
		break;
	case GET_CONFIG:
	case SET_CONFIG:
		use_config(vhost, message);
		break;
	default:
		break;
	}
	return 0;
}

static int answer_engine(struct vhost *vhost, struct error *err)
{
	struct message message = { 0 };
	const bool received = receive(vhost->engine_fd, &message);
	const uint32_t type = message.header.type;
	const bool asks = type == GET_FEATURES || type == GET_PROTOCOL_FEATURES ||
			  type == GET_VRING_BASE || type == GET_CONFIG;
	const bool waits = asks || (message.header.flags & FLAG_NEED_REPLY);
	const int result = received ? handle(vhost, &message, err) : 0;
	struct iovec reply[] = { { &message.header, sizeof(message.header) },
				 { &message.body, 0 } };

	for (size_t i = 0; i < COUNT_OF(message.fds); i++)
		close_at(&message.fds[i]);
	if (!asks) {
		message.body.number = 0;
		message.header.size = sizeof(message.body.number);
	}
	message.header.flags = FLAGS_OF_REPLY;
	reply[1].iov_len = message.header.size;
	if (!received || (waits && writev(vhost->engine_fd, reply, COUNT_OF(reply)) < 0)) {
		close_at(&vhost->engine_fd);
		close_at(&vhost->kick_fd);
	}
	return result;
}

/* If the write fails, an earlier interrupt is still pending. */
static void interrupt_guest(struct vhost *vhost)
{
	if (vhost->queue.answered)
		(void)!write(vhost->call_fd, &(uint64_t){ 1 }, sizeof(uint64_t));
	vhost->queue.answered = false;
}

static int answer_kick(struct vhost *vhost, struct error *err)
{
	struct server *server = vhost->server;
	int64_t time_ns;

	if (read(vhost->kick_fd, &time_ns, sizeof(time_ns)) != sizeof(time_ns)) {
		close_at(&vhost->kick_fd);
		return 0;
	}
	if (!server->virtual_time)
		time_ns = now_ns();
	if (time_ns < 0 || time_ns > INT64_MAX / 2)
		return fail(err, "the guest's clock is out of bounds");
	if (virtqueue_submit(&vhost->queue, server, time_ns, err))
		return -1;
	time_ns = server_advance(server, time_ns);
	interrupt_guest(vhost);
	if (server->virtual_time)
		(void)!write(vhost->kick_fd, &time_ns, sizeof(time_ns));
	return 0;
}

int vhost_serve(struct server *server, int listener_fd, struct error *err)
{
	struct vhost vhost = {
		.server = server,
		.config.disk = { .capacity = server->size_bytes / SECTOR_BYTES,
				 .seg_max = MOST_DATA_PARTS,
				 .blk_size = server->sector_bytes,
				 .wce = 1 },
		.engine_fd = -1,
		.kick_fd = -1,
		.call_fd = -1,
		.backend_fd = -1,
	};

	for (;;) {
		struct pollfd fds[] = {
			{ vhost.engine_fd < 0 ? listener_fd : vhost.engine_fd, POLLIN, 0 },
			{ vhost.kick_fd, POLLIN, 0 },
		};

		server_wait(server, fds, COUNT_OF(fds));
		interrupt_guest(&vhost);
		if (fds[0].revents && vhost.engine_fd < 0)
			vhost.engine_fd = accept(listener_fd, NULL, NULL);
		else if (fds[0].revents ? answer_engine(&vhost, err) :
					  fds[1].revents && answer_kick(&vhost, err))
			return -1;
	}
}
