#include "harness/disk/disk.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "harness/disk/fuse.h"
#include "harness/disk/vhost.h"
#include "harness/proc/janitor.h"
#include "harness/sys/loop.h"
#include "harness/sys/mounts.h"
#include "harness/sys/topology.h"
#include "lib/fs/file.h"
#include "lib/fs/pagecache.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

#define DEATH_PATIENCE_NS (30 * NS_PER_S)
#define LONGEST_STOP_MS 20000

struct serving {
	const struct disk *disk;
	int fds[2]; /* the image, and where the requests come from */
};

static int run_server(const void *arg, struct shared *shared)
{
	const struct serving *serving = arg;
	const struct disk *disk = serving->disk;
	const struct disk_request *request = &disk->request;
	struct server server = {
		.image_fd = serving->fds[0],
		.size_bytes = request->size_bytes,
		.sector_bytes = (uint32_t)disk->sector_bytes,
		.virtual_time = request->virtual_time,
		.control = disk->control,
		.drive.model = disk_is_model(disk) ? request->model : NULL,
	};

	/* In virtual time, guest and server only ever run in turn. */
	topology_bind(request->cpu, request->virtual_time ? CPUS_OF_GUEST : CPUS_BESIDE_GUEST);
	/* A disk does not wait for a CPU. That takes root, and otherwise lateness shows it. */
	if (!request->virtual_time &&
	    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }))
		setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	if (server_start(&server, &shared->error))
		return -1;
	return (request->user == DISK_FOR_HOST ? fuse_disk_serve : vhost_serve)(
		&server, serving->fds[1], &shared->error);
}

/* Starts the server. Closes `source_fd`, which brings the requests, and the image, `disk->fd`. */
static int start_server(struct disk *disk, int source_fd, struct error *err)
{
	struct serving serving = { disk, { disk->fd, source_fd } };
	const struct work work = { .function = run_server,
				   .arg = &serving,
				   .fds = serving.fds,
				   .fd_count = COUNT_OF(serving.fds),
				   .longest_stop_ms = LONGEST_STOP_MS,
				   .server = true };
	int result;

	disk->control = xshared(sizeof(*disk->control));
	result = task_spawn(&disk->server, "its server", &work, err);
	task_release(&disk->server);
	close(source_fd);
	close_at(&disk->fd);
	return result;
}

static int serve_to_guest(struct disk *disk, struct error *err)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int listener;

	disk->socket = intern_printf("%s/vhost", disk->directory);
	if (strlen(disk->socket) >= sizeof(address.sun_path))
		return fail(err, "%s is too long for a socket; set a shorter TMPDIR", disk->socket);
	memcpy(address.sun_path, disk->socket, strlen(disk->socket));
	listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) == 0 &&
	    listen(listener, 1) == 0)
		return start_server(disk, listener, err);
	close_at(&listener);
	return fail_errno(err, "cannot make the socket %s", disk->socket);
}

/* Puts the served file in the place of `disk->fd`. */
static int serve_to_host(struct disk *disk, struct error *err)
{
	int fuse_fd;

	disk->fuse_file = intern_printf("%s/disk", disk->directory);
	fuse_fd = fuse_disk_mount(disk->fuse_file, err);
	if (fuse_fd < 0 || start_server(disk, fuse_fd, err))
		return -1;
	disk->fd = open(disk->fuse_file, O_RDWR | O_CLOEXEC);
	return disk->fd < 0 ? fail_errno(err, "cannot open the model's file under FUSE") : 0;
}

static void read_sector_size(struct disk *disk)
{
	AUTO_FREE char *queue = blockdev_queue(disk->under);

	if (queue && disk->direct)
		disk->sector_bytes =
			max_i64(SECTOR_BYTES, file_number("%s/logical_block_size", queue));
}

static int open_device(struct disk *disk, struct error *err)
{
	disk->direct = true;
	disk->under = blockdev_of_node(disk->request.path);
	if (disk->request.user == DISK_FOR_HOST) {
		disk->device = disk->request.path;
		return 0;
	}
	disk->fd = open(disk->request.path, O_RDONLY | O_CLOEXEC);
	return disk->fd < 0 ? fail_errno(err, "cannot open %s", disk->request.path) : 0;
}

static int open_image(struct disk *disk, struct error *err)
{
	const struct disk_request *request = &disk->request;
	const struct mount_facts holder = mount_facts_of(request->path);

	disk->under = holder.device;
	disk->backing = text_intern(holder.type);
	disk->image = image_take(request->path, request->size_bytes, err);
	if (!disk->image)
		return -1;
	disk->sparse = disk->image->sparse;
	disk->fd = image_open(disk->image, 0);
	if (disk->fd < 0)
		return fail_errno(err, "cannot open the image in %s", request->path);
	disk->direct = request->kind == DISK_HOST && !holder.in_memory &&
		       pagecache_holds_files(request->path) &&
		       fcntl(disk->fd, F_SETFL, O_DIRECT) == 0;
	return 0;
}

/* A filesystem that could not be unmounted still holds the loop device, and may write. */
static void close_image(struct disk *disk, bool cleanly)
{
	AUTO_CLOSE int unused = disk->image && disk->device ?
					open(disk->device, O_RDONLY | O_EXCL | O_CLOEXEC) :
					-1;

	if (disk->image)
		image_put_back(disk->image, cleanly && (unused >= 0 || !disk->device));
}

static int open_model(struct disk *disk, struct error *err)
{
	disk->direct = true;
	disk->model_image_fd =
		image_create_sparse(disk->request.path, disk->request.size_bytes, err);
	if (disk->model_image_fd < 0)
		return -1;
	disk->fd = fcntl(disk->model_image_fd, F_DUPFD_CLOEXEC, 0);
	return disk->fd < 0 ? fail_errno(err, "cannot open the model's image") : 0;
}

/* Each opener leaves a block device in `device`, or a file in `fd`. */
static int (*const openers[])(struct disk *disk, struct error *err) = {
	[DISK_DEVICE] = open_device,
	[DISK_HOST] = open_image,
	[DISK_CACHED] = open_image,
	[DISK_MODEL] = open_model,
};

bool disk_is_model(const struct disk *disk)
{
	return disk->request.kind == DISK_MODEL;
}

bool disk_is_solid(const struct disk *disk)
{
	AUTO_FREE char *queue = blockdev_queue(disk->under);

	return queue && file_number("%s/rotational", queue) == 0;
}

void disk_expect_tuning(struct disk *disk)
{
	if (!disk->device || disk->loop_fd < 0)
		return;
	disk->tuned = true;
	janitor_watch(disk->request.janitor, LEFTOVER_LOOP, disk->device);
}

static int attach_to_host(struct disk *disk, struct error *err)
{
	if (disk->device)
		return 0;
	disk->loop_fd = loop_attach(disk->fd, disk->direct, &disk->device, err);
	close_at(&disk->fd);
	if (disk_is_model(disk))
		disk_expect_tuning(disk);
	return disk->loop_fd < 0 ? -1 : 0;
}

int disk_open(struct disk *disk, const struct disk_request *request, struct error *err)
{
	*disk = NO_DISK;
	disk->request = *request;
	if (openers[request->kind](disk, err))
		return -1;
	read_sector_size(disk);
	if (disk_is_model(disk) ||
	    (request->user == DISK_FOR_CACHING_GUEST && request->kind == DISK_HOST)) {
		disk->directory = scratch_make_temporary(request->janitor, err);
		if (!disk->directory ||
		    (request->user == DISK_FOR_HOST ? serve_to_host : serve_to_guest)(disk, err))
			return -1;
	}
	return request->user == DISK_FOR_HOST ? attach_to_host(disk, err) : 0;
}

/* Writes out the kernel's cache of the device, and drops it. */
static int flush_device(const struct disk *disk, struct error *err)
{
	AUTO_CLOSE int fd = disk->device ? open(disk->device, O_RDONLY | O_CLOEXEC) : -1;

	if (disk->device && (fsync(fd) || ioctl(fd, BLKFLSBUF)))
		return fail_errno(err, "cannot sync %s", disk->device);
	return 0;
}

static int copy_image(struct disk *disk, enum disk_action action, struct error *err)
{
	const uint64_t size = disk->request.size_bytes;
	const int image = disk->image ? disk->image->fd : disk->model_image_fd;

	if (image < 0)
		return 0;
	if (disk->saved_fd < 0 &&
	    (disk->saved_fd = image_create_sparse(disk->request.path, size, err)) < 0)
		return -1;
	if (action == DISK_SAVE ? image_copy(image, disk->saved_fd, size, err) :
				  image_copy(disk->saved_fd, image, size, err))
		return -1;
	if (disk->image && disk->direct)
		posix_fadvise(image, 0, 0, POSIX_FADV_DONTNEED);
	return 0;
}

int disk_act(struct disk *disk, enum disk_action action, struct error *err)
{
	if (flush_device(disk, err))
		return -1;
	if (action == DISK_FINISH_FORMATTING)
		return disk->image ? image_fill_holes(disk->image, err) : 0;
	return copy_image(disk, action, err) ? -1 : flush_device(disk, err);
}

static int stop_server(struct disk *disk, struct error *err)
{
	int result;

	if (disk->fuse_file)
		umount2(disk->fuse_file, UMOUNT_NOFOLLOW | MNT_DETACH);
	result = task_stop(&disk->server, err);
	task_free(&disk->server);
	if (disk->control)
		munmap(disk->control, sizeof(*disk->control));
	return disk->directory && scratch_remove(disk->directory, FIRST_ERROR(result, err)) ?
		       -1 :
		       result;
}

static void close_loop(struct disk *disk)
{
	close_at(&disk->loop_fd);
	if (disk->tuned && loop_reset(disk->device, IGNORED_ERROR) == 0)
		janitor_forget(disk->request.janitor, disk->device);
	disk->tuned = false;
}

int disk_close(struct disk *disk, struct error *err)
{
	int result;

	close_at(&disk->fd);
	close_at(&disk->saved_fd);
	close_at(&disk->model_image_fd);
	/* A model's loop device must go before its server. An image's is looked at once more. */
	if (disk_is_model(disk))
		close_loop(disk);
	result = stop_server(disk, err);
	close_image(disk, result == 0 && !task_any_stuck());
	close_loop(disk);
	free(disk->directory);
	*disk = NO_DISK;
	return result;
}

void disk_describe(const struct disk *disk, struct facts *facts)
{
	const struct device_facts under = blockdev_describe(disk->under);

	free(facts->block.disks);
	facts->block.disks = under.disks;
	facts->block.disk_count = under.disk_count;
	facts->block.host_cached = !disk->direct || under.host_cached;
	facts->block.backing = disk->backing ? disk->backing : "";
	facts->sparse = disk->sparse;
}

int disk_check_alive(struct disk *disk, struct error *err)
{
	struct task *server = &disk->server;
	struct process_stat stat;

	if (!disk->control)
		return 0;
	if (disk->control->host_full)
		return fail(err,
			    "the disk is lost: its sparse image was about to fill %s; give a "
			    "smaller --size or another --workdir",
			    disk->request.path);
	/* Its users may see its sockets close before its supervisor has told us. */
	if (proctree_stat(server->worker, &stat) && !stat.exiting)
		return 0;
	task_wait(server, now_ns() + DEATH_PATIENCE_NS, IGNORED_ERROR);
	if (!server->ended)
		return 0;
	if (task_outcome(server, err) == 0)
		error_set(err, "%s stopped", server->name);
	error_prefix(err, "the disk is lost");
	task_stop(server, IGNORED_ERROR);
	return server->log ? fail_adding(err, "\n%s", server->log) : -1;
}

void disk_sync_image(const struct disk *disk)
{
	if (disk_is_model(disk))
		fdatasync(disk->model_image_fd);
}
