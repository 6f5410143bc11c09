/*
 * The disk under a filesystem, opened for the host's kernel or for a guest. Some have a server (see
 * server.h), which runs under supervision and ends with contest:
 *
 *              host                        User-Mode Linux    QEMU
 *     host     loop device                 server             the file
 *     cached   loop device                 the file           the file
 *     model    server, FUSE, loop device   server             server
 */
#pragma once

#include "harness/disk/image.h"
#include "harness/disk/model.h"
#include "harness/disk/server.h"
#include "harness/proc/janitor.h"
#include "harness/proc/task.h"
#include "harness/record/header.h"
#include "harness/sys/blockdev.h"

enum disk_user {
	DISK_FOR_HOST,
	DISK_FOR_GUEST, /* whose engine can bypass the host's cache, as QEMU can */
	DISK_FOR_CACHING_GUEST, /* whose engine cannot, as User-Mode Linux */
};

/* What can be done to a disk while its filesystem is not mounted. */
enum disk_action {
	DISK_FINISH_FORMATTING,
	DISK_SAVE,
	DISK_RESTORE, /* what was saved */
	DISK_ACTIONS,
};

struct disk_request {
	enum disk_kind kind;
	enum disk_user user;
	const struct disk_model *model;
	const char *path; /* the device, or the directory for the image */
	uint64_t size_bytes;
	const struct janitor *janitor;
	bool virtual_time; /* the guest tells its server the time */
	int cpu; /* the host's, to which that guest is pinned; or -1 */
};

struct disk {
	struct disk_request request;
	/* The disk's user reaches it by the first of these that is set. */
	const char *device;
	const char *socket; /* of its server, for a guest */
	int fd;

	bool direct; /* the host's page cache is out of the way */
	bool sparse; /* an image does not hold all its space */
	int64_t sector_bytes; /* the least that a guest may write without a read before it */
	dev_t under; /* the host's block device that holds its data; 0 for a model */
	const char *backing; /* the type of the filesystem that holds its image, or NULL */
	struct image *image;
	int loop_fd;
	bool tuned; /* its loop device has had queue settings, which would outlast the run */
	int model_image_fd;
	int saved_fd; /* a copy of its image, from DISK_SAVE */
	char *directory; /* of its server's socket or FUSE file */
	const char *fuse_file;
	struct task server;
	struct disk_control *control; /* NULL unless it has a server */
	int64_t late_before_ns;
};

#define NO_DISK                                       \
	((struct disk){ .fd = -1,                     \
			.sector_bytes = SECTOR_BYTES, \
			.server = NO_TASK,            \
			.loop_fd = -1,                \
			.model_image_fd = -1,         \
			.saved_fd = -1 })

/* Call disk_close() even if this fails. */
int disk_open(struct disk *disk, const struct disk_request *request, struct error *err);
int disk_close(struct disk *disk, struct error *err);
/* Call this before changing the queue: contest's loop device is then reset however the run ends. */
void disk_expect_tuning(struct disk *disk);
/* A guest does its part to the device, and then has its host do the rest to the image. */
int disk_act(struct disk *disk, enum disk_action action, struct error *err);
bool disk_is_model(const struct disk *disk);
/* Whether the disk lies on a real one that does not rotate. */
bool disk_is_solid(const struct disk *disk);
/* Adds what only the host can know to the facts of a target on it. */
void disk_describe(const struct disk *disk, struct facts *facts);

/* Fails if the disk's server has died. The disk is then lost. */
int disk_check_alive(struct disk *disk, struct error *err);
/* Writes out what the host has cached of a model's image. */
void disk_sync_image(const struct disk *disk);
