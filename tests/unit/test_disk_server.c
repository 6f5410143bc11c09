/* The disk server moves the right bytes at the right time, and trusts nothing of a guest's. */
#include "tests/unit/support.h"

#include <fcntl.h>
#include <linux/virtio_blk.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/disk/vhost.h"
#include "harness/disk/virtqueue.h"
#include "lib/util/clock.h"
#include "lib/util/random.h"
#include "lib/util/units.h"

#define DISK_BYTES (256 * KIB)
#define SECTOR UINT64_C(512)
#define RING 16
#define PARTS 4
#define PART_BYTES (8 * KIB)
#define GUARD_BYTES (64 * KIB)
#define GUEST_BASE 0x100000
#define ENGINE_BASE 0x7f0000000000

/* All of a guest's memory. */
struct memory {
	struct vring_desc descriptors[RING];
	struct vring_desc indirect[PARTS + 2];
	uint16_t available[2 + RING];
	uint32_t used[1 + 2 * RING];
	struct virtio_blk_outhdr header;
	uint8_t status;
	uint8_t data[PARTS][PART_BYTES];
};

struct machine {
	struct memory *memory;
	struct virtqueue queue;
	struct disk_control control;
	struct server server;
	int64_t now_ns;
};

/* The guest's memory ends at a page that faults, and has more of those before it. */
static void machine_open(struct machine *machine, const struct disk_model *model)
{
	const size_t size = round_up(sizeof(struct memory), GUARD_BYTES);
	char *all =
		mmap(NULL, size + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *start = all + GUARD_BYTES + size - sizeof(struct memory);
	struct error err;

	assert_int_equal(mprotect(all + GUARD_BYTES, size, PROT_READ | PROT_WRITE), 0);
	*machine = (struct machine){
		.memory = (struct memory *)start,
		.queue = { .regions = { { GUEST_BASE, ENGINE_BASE, sizeof(struct memory), start } },
			   .region_count = 1,
			   .size = RING,
			   .descriptors_address = ENGINE_BASE,
			   .available_address = ENGINE_BASE + offsetof(struct memory, available),
			   .used_address = ENGINE_BASE + offsetof(struct memory, used) },
		.control.timed = true,
		.server = { .image_fd = open("image", O_RDWR | O_CREAT | O_TRUNC, 0600),
			    .size_bytes = DISK_BYTES,
			    .virtual_time = true,
			    .control = &machine->control,
			    .drive.model = model },
	};
	assert_int_equal(ftruncate(machine->server.image_fd, DISK_BYTES), 0);
	assert_succeeds(server_start(&machine->server, &err));
}

static struct vring_desc describe(const struct machine *machine, const void *bytes, size_t size,
				  size_t next)
{
	return (struct vring_desc){ GUEST_BASE + ((const char *)bytes - (char *)machine->memory),
				    size, next ? VRING_DESC_F_NEXT : 0, next };
}

/* Offers a sound request, and returns how many parts its data has. */
static size_t offer(struct machine *machine, gsl_rng *rng, uint32_t type, size_t *sizes)
{
	struct memory *memory = machine->memory;
	const bool indirect = rng_below(rng, 2);
	struct vring_desc *table = indirect ? memory->indirect : memory->descriptors;
	const size_t parts = 1 + rng_below(rng, PARTS);
	size_t total = 0;

	table[0] = describe(machine, &memory->header, sizeof(memory->header), 1);
	for (size_t i = 0; i < parts; i++) {
		total += sizes[i] = SECTOR * (1 + rng_below(rng, PART_BYTES / SECTOR));
		table[1 + i] = describe(machine, memory->data[i], sizes[i], 2 + i);
	}
	table[1 + parts] = describe(machine, &memory->status, 1, 0);
	if (indirect) {
		memory->descriptors[0] = describe(machine, table, (parts + 2) * sizeof(*table), 0);
		memory->descriptors[0].flags = VRING_DESC_F_INDIRECT;
	}
	memory->header = (struct virtio_blk_outhdr){
		.type = type, .sector = rng_below(rng, (DISK_BYTES - total) / SECTOR + 1)
	};
	memory->status = 0xff;
	memory->available[2 + memory->available[1]++ % RING] = 0;
	return parts;
}

static void finish_all(struct machine *machine)
{
	struct server *server = &machine->server;

	if (!server->drive.model)
		server_drain(server);
	while (server->in_flight)
		machine->now_ns = min_i64(server_advance(server, machine->now_ns),
					  machine->now_ns + NS_PER_S);
}

static void check_data(const struct disk_model *model)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	AUTO_FREE uint8_t *expected = xcalloc(1, DISK_BYTES);
	struct machine machine;
	struct error err;

	machine_open(&machine, model);
	for (int i = 0; i < PROPERTY_CASES; i++) {
		struct memory *memory = machine.memory;
		const bool writes = rng_below(rng, 2);
		size_t sizes[PARTS];
		const size_t parts =
			offer(&machine, rng, writes ? VIRTIO_BLK_T_OUT : VIRTIO_BLK_T_IN, sizes);
		uint8_t *at = expected + memory->header.sector * SECTOR;

		/* All zeros, zeros but for the last byte, or none. */
		memset(memory->data, i % 3 ? 0 : i | 1, sizeof(memory->data));
		memory->data[parts - 1][sizes[parts - 1] - 1] |= i % 3 == 1;
		assert_succeeds(
			virtqueue_submit(&machine.queue, &machine.server, machine.now_ns, &err));
		assert_int_equal(memory->status, 0xff);
		finish_all(&machine);
		assert_int_equal(memory->status, VIRTIO_BLK_S_OK);
		assert_int_equal(memory->used[0] >> 16, i + 1);
		for (size_t k = 0; k < parts; at += sizes[k++])
			if (writes)
				memcpy(at, memory->data[k], sizes[k]);
			else
				assert_memory_equal(at, memory->data[k], sizes[k]);
	}
}

TEST(a_model_reads_back_overlapping_and_zero_filled_writes)
{
	check_data(disk_model_find("hdd"));
}

TEST(a_direct_disk_reads_back_overlapping_and_zero_filled_writes)
{
	check_data(NULL);
}

static uint64_t odd_number(gsl_rng *rng)
{
	static const uint64_t edges[] = { 0,
					  RING,
					  GUEST_BASE,
					  DISK_BYTES,
					  1ULL << 32,
					  1ULL << 55,
					  GUEST_BASE + sizeof(struct memory) };

	return edges[rng_below(rng, COUNT_OF(edges))] + rng_below(rng, 5) - 2;
}

static void damage(struct machine *machine, gsl_rng *rng)
{
	struct memory *memory = machine->memory;
	struct vring_desc *one = (rng_below(rng, 2) ? memory->descriptors : memory->indirect) +
				 rng_below(rng, PARTS + 2);
	const uint64_t number = odd_number(rng);

	switch (rng_below(rng, 7)) {
	case 0:
		one->addr = number;
		break;
	case 1:
		one->len = number;
		break;
	case 2:
		one->next = number;
		break;
	case 3:
		one->flags = rng_below(rng, 8);
		break;
	case 4:
		memory->header.sector = number;
		break;
	case 5:
		memory->available[rng_below(rng, COUNT_OF(memory->available))] = number;
		break;
	default:
		memory->header.type = number;
	}
}

/* An access outside the guest's memory would end the test with a fault. */
TEST(no_damaged_request_reaches_past_the_memory_or_the_image)
{
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	size_t outcomes[3] = { 0 };
	struct machine machine;
	struct error err;

	machine_open(&machine, disk_model_find("ssd"));
	for (int i = 0; i < 5 * PROPERTY_CASES; i++) {
		size_t sizes[PARTS];
		bool broken;

		machine.memory->available[1] = machine.queue.next_available;
		offer(&machine, rng, rng_below(rng, 2), sizes);
		for (uint64_t k = rng_below(rng, 3); k < 3; k++)
			damage(&machine, rng);
		broken = virtqueue_submit(&machine.queue, &machine.server, machine.now_ns, &err);
		assert_true(machine.server.in_flight <= RING);
		finish_all(&machine);
		outcomes[broken ? 0 : 1 + (machine.memory->status == VIRTIO_BLK_S_OK)]++;
		assert_int_equal(lseek(machine.server.image_fd, 0, SEEK_END), DISK_BYTES);
	}
	for (size_t i = 0; i < COUNT_OF(outcomes); i++)
		assert_true(outcomes[i] > PROPERTY_CASES / 10);
	machine.queue.used_address = ENGINE_BASE + sizeof(struct memory) - 8;
	assert_fails_with(virtqueue_submit(&machine.queue, &machine.server, 0, &err), "ring");
}

static int connect_to(const struct sockaddr_un *address)
{
	const int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	assert_int_equal(connect(fd, (const struct sockaddr *)address, sizeof(*address)), 0);
	return fd;
}

TEST(the_server_outlasts_any_message_but_a_memory_table_that_it_cannot_map)
{
	const struct sockaddr_un address = { AF_UNIX, "socket" };
	AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_STREAM, 0);
	AUTO_RNG gsl_rng *rng = rng_new(PROPERTY_SEED);
	AUTO_CLOSE int last = -1;
	struct machine machine;
	struct error err;
	int status;
	pid_t server;

	assert_int_equal(bind(listener, (const struct sockaddr *)&address, sizeof(address)), 0);
	assert_int_equal(listen(listener, 1), 0);
	machine_open(&machine, disk_model_find("ssd"));
	machine.server.virtual_time = false;
	server = fork();
	if (server == 0)
		_exit(vhost_serve(&machine.server, listener, &err) &&
		      strstr(err.text, "cannot map"));
	/* So that a server that has ended refuses the next connection. */
	close_at(&listener);
	for (int i = 0; i < PROPERTY_CASES; i++) {
		AUTO_CLOSE int fd = connect_to(&address);
		uint32_t words[100] = { 6 + rng_below(rng, 30), rng_below(rng, 16),
					rng_below(rng, 400) };

		for (size_t k = 3; k < COUNT_OF(words); k++)
			words[k] = odd_number(rng);
		send(fd, words, 12 + min_u64(words[2], sizeof(words) - 12), MSG_NOSIGNAL);
	}
	last = connect_to(&address);
	send(last, (uint32_t[]){ 5, 1, 8, 1, 0 }, 20, MSG_NOSIGNAL);
	assert_int_equal(waitpid(server, &status, 0), server);
	assert_int_equal(status, W_EXITCODE(1, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_model_reads_back_overlapping_and_zero_filled_writes),
		scratch_test(a_direct_disk_reads_back_overlapping_and_zero_filled_writes),
		scratch_test(no_damaged_request_reaches_past_the_memory_or_the_image),
		scratch_test(the_server_outlasts_any_message_but_a_memory_table_that_it_cannot_map),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
