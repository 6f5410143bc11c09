/* Starting the programs that run a guest. Its console is their standard output. */
#pragma once

#include "harness/disk/disk.h"
#include "harness/plan/guest_kernel.h"
#include "lib/util/strv.h"

/* On the kernel's command line, and so in the environment of the guest's first process. */
#define GUEST_BOOT_FILES_VARIABLE "CONTEST_BOOT_FILES"
#define GUEST_PORT_VARIABLE "CONTEST_PORT"
#define GUEST_ROOT_TAG "host"

enum acceleration {
	ACCELERATION_PTRACE, /* User-Mode Linux */
	ACCELERATION_KVM,
	ACCELERATION_TCG, /* QEMU's emulation */
};

struct guest_machine {
	const struct guest_kernel *kernel;
	enum acceleration acceleration;
	uint64_t memory_bytes;
	uint32_t cpus;
	struct disk *disks;
	size_t disk_count;
};

enum acceleration acceleration_preferred(enum engine engine);
const char *acceleration_name(enum acceleration acceleration);
/* Adds the path that each disk has in the guest. */
void engine_name_disks(const struct guest_machine *machine, struct strv *devices);
/* Becomes the engine, which must inherit the disks' descriptors and `port_fd`; or fails. */
int engine_exec(const struct guest_machine *machine, const char *boot_files, int port_fd,
		struct error *err);
