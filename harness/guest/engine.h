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
	int host_cpu; /* to which User-Mode Linux is pinned; or -1 */
	double virtual_speed; /* of its CPU in virtual time; 0 in real time */
	struct disk *disks;
	size_t disk_count;
};

enum acceleration acceleration_preferred(enum engine engine);
const char *acceleration_name(enum acceleration acceleration);
/* Adds the path that each disk has in the guest. */
void engine_name_disks(const struct guest_machine *machine, struct strv *devices);
/* Becomes the engine, or fails. It must inherit the disks' descriptors and these, or -1. */
int engine_exec(const struct guest_machine *machine, const char *boot_files, int port_fd,
		int clock_fd, struct error *err);
