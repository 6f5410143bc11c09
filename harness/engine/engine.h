/* The ways to run a guest kernel. Each is a file that defines a row, which engine.c lists. */
#pragma once

#include "harness/disk/disk.h"
#include "lib/util/strv.h"

/* These variables go on the kernel's command line, and so reach the guest's first process. */
#define GUEST_BOOT_FILES_VARIABLE "CONTEST_BOOT_FILES"
#define GUEST_PORT_VARIABLE "CONTEST_PORT"
/* A kernel that notices that it is stuck ends the guest, and says why on its console. */
#define GUEST_PARAMETERS "panic=-1 softlockup_panic=1 printk.devkmsg=on"
#define GUEST_ROOT_TAG "host"

#define BOOT_FILE_INIT "init"
#define BOOT_FILE_INITRAMFS "initramfs"
#define INITRAMFS_LIBRARIES "/libraries"

struct guest_kernel {
	const struct engine *engine;
	const char *image;
	const char *release;
	const char *modules; /* a lib/modules/RELEASE or a build tree; NULL if there are none */
	bool modules_in_build_tree;
	const char *label; /* NULL: the release */
	const char *args; /* --guest-args, or "" */
	uint32_t copy; /* counts guests with the same image, from 1 */

	/* These are for a kernel that contest builds. Its image is in the cache, or will be. */
	const struct kernel_source *source; /* NULL for any other kernel */
	const char *given_config; /* the lines of --guest-config, or "" */
	const char *filesystems; /* the types that the plan needs, with spaces between them */
};

enum acceleration {
	ACCELERATION_PTRACE,
	ACCELERATION_KVM,
	ACCELERATION_TCG, /* QEMU's emulation */
};

struct guest_machine {
	const struct guest_kernel *kernel;
	enum acceleration acceleration;
	uint64_t memory_bytes;
	uint32_t cpus;
	int host_cpu; /* to which an engine that is a host process is pinned; or -1 */
	double virtual_speed; /* of its CPU in virtual time; 0 in real time */
	struct disk *disks;
	size_t disk_count;
};

/* The engine inherits these descriptors, and those of the disks. */
struct guest_launch {
	const struct guest_machine *machine;
	const char *boot_files;
	int port_fd;
	int clock_fd; /* -1 unless the engine has a clock */
};

struct engine {
	const char *name; /* in --guest and in the results */
	const char *title;
	const char *package; /* Debian's, with `program` */
	const char *program;
	bool program_is_kernel; /* so --guest needs no path */
	bool has_clock; /* it runs on one host CPU, and keeps the clock of uml_clock.h */
	bool has_initramfs;
	bool takes_device; /* it reaches a user's device without the host's cache */
	uint64_t least_memory_bytes;
	enum disk_user disk_user;
	enum acceleration acceleration; /* the first to try */

	/* These serve a build. The lists are of Kconfig options, and add to those in kconfig.c. */
	const char *make_args;
	const char *built_image; /* in the objects' directory */
	const char *arch_option; /* which a whole .config must have */
	const char *boot_options;
	const char *driver_options;
	const char *default_options;

	/* Patterns for the image in a build tree or an unpacked package, the best first. */
	const char *image_patterns;
	/* Fails unless the engine can boot the image on this host. NULL is any image of its own. */
	int (*check)(const char *image, const char **release, struct error *err);
	/* The .config that the image itself holds, or NULL. The operation may be NULL too. */
	char *(*read_config)(const char *image);
	/* Fails unless the kernel takes served disks, or plain images. NULL if it takes both. */
	int (*check_disks)(const struct guest_kernel *kernel, bool served, struct error *err);
	/* Adds the path that each disk has in the guest. */
	void (*name_disks)(const struct guest_machine *machine, struct strv *devices);
	/* Replaces this process, or fails. The guest's console is the standard output. */
	int (*exec)(const struct guest_launch *launch, struct error *err);
};

extern const struct engine *const engines[];
extern const size_t engines_count;
extern const char *const acceleration_names[];

/* The kernel release that `text` starts with, interned and fit for a path; or NULL. */
const char *release_at(const char *text);
