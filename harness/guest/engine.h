/* The command lines that boot a guest. Its console is their standard output. */
#pragma once

#include "harness/plan/guest_kernel.h"
#include "lib/strv.h"

/* On the kernel's command line, and so in the environment of the guest's first process. */
#define GUEST_KIT_VARIABLE "CONTEST_KIT"
#define GUEST_PORT_VARIABLE "CONTEST_PORT"
#define GUEST_ROOT_TAG "host"

enum acceleration {
	ACCELERATION_PTRACE, /* User-Mode Linux */
	ACCELERATION_KVM,
	ACCELERATION_TCG, /* QEMU's emulation */
};

struct guest_disk {
	int fd;
	bool direct; /* it can be opened past the host's cache */
};

struct guest_machine {
	const struct guest_kernel *kernel;
	enum acceleration acceleration;
	uint64_t memory_bytes;
	uint32_t cpus;
	const struct guest_disk *disks;
	size_t disk_count;
};

enum acceleration acceleration_preferred(enum engine engine);
const char *acceleration_name(enum acceleration acceleration);
/* What the guest's disks are called, before their letter. */
const char *engine_disk_prefix(enum engine engine);
/* The disks' descriptors and `port_fd` must be inherited by the engine. */
void engine_command(const struct guest_machine *machine, const char *kit, int port_fd,
		    struct strv *args);
