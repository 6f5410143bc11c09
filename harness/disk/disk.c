#include "harness/disk/disk.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/proc/scratch.h"
#include "harness/sys/embedded.h"
#include "harness/sys/loop.h"
#include "harness/sys/mounts.h"
#include "harness/sys/topology.h"
#include "lib/fs/file.h"
#include "lib/fs/pagecache.h"
#include "lib/util/clock.h"
#include "lib/util/program.h"
#include "lib/util/text.h"

#define NBDKIT "nbdkit"
#define NBDFUSE "nbdfuse"
#define STORAGE_DAEMON "qemu-storage-daemon"
#define HELPER_PATIENCE_NS (30 * NS_PER_S)
#define LONGEST_STOP_MS 20000
#define LOOK_EVERY_NS (5 * NS_PER_MS)
/* The helpers start in the disk's directory, so no path of theirs needs quoting. */
#define NBD_SOCKET "nbd"
#define VHOST_SOCKET "vhost"
#define FUSE_FILE "fuse/disk"

struct helper {
	const char *program;
	const char *directory;
	const char *arguments; /* with spaces between them */
	const struct disk_request *request;
};

static int run_helper(const void *arg, struct shared *shared)
{
	const struct helper *helper = arg;
	AUTO_INVOCATION struct invocation call = { .dir = helper->directory };

	strv_add(&call.args, helper->program);
	if (text_is(helper->program, NBDKIT)) {
		char *plugin = embedded_path(EMBEDDED_DISK_MODEL, &shared->error);

		if (!plugin)
			return -1;
		strv_take(&call.args, plugin);
	}
	strv_split(&call.args, helper->arguments, " ");
	if (helper->request->user == DISK_FOR_UML)
		topology_bind(CPUS_BESIDE_GUEST);
	/* A disk does not wait for a CPU. Without root neither is granted, and lateness shows it.
	 */
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }))
		setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	return program_exec(&call, &shared->error);
}

/* Frees `arguments`. Each helper writes the file PROGRAM.pid once it is ready. */
static int start_helper(struct disk *disk, const char *program, char *arguments, const int *fds,
			size_t fd_count, struct error *err)
{
	AUTO_FREE char *owned = arguments;
	const int64_t deadline_ns = now_ns() + HELPER_PATIENCE_NS;
	struct helper helper = { program, NULL, owned, &disk->request };
	const struct work work = { .function = run_helper,
				   .arg = &helper,
				   .fds = fds,
				   .fd_count = fd_count,
				   .longest_stop_ms = LONGEST_STOP_MS,
				   .server = true };
	struct task *task = &disk->helpers[disk->helper_count];

	if (!disk->directory)
		disk->directory = scratch_make_temporary(disk->request.janitor, err);
	if (!disk->directory)
		return -1;
	helper.directory = disk->directory;
	disk->helper_count++;
	if (task_spawn(task, program, &work, err))
		return -1;
	task_release(task);
	while (!file_exists("%s/%s.pid", disk->directory, program)) {
		if (now_ns() > deadline_ns)
			return fail(err, "%s does not come up", program);
		if (task_wait(task, now_ns() + LOOK_EVERY_NS, err) || disk_check_alive(disk, err))
			return -1;
	}
	return 0;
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
	struct stat st;

	disk->direct = true;
	disk->under = stat(disk->request.path, &st) ? 0 : st.st_rdev;
	if (disk->request.user == DISK_FOR_HOST) {
		disk->device = xstrdup(disk->request.path);
		return 0;
	}
	disk->fd = open(disk->request.path, O_RDONLY | O_CLOEXEC);
	return disk->fd < 0 ? fail_errno(err, "cannot open %s", disk->request.path) : 0;
}

static int open_cached(struct disk *disk, struct error *err)
{
	const struct disk_request *request = &disk->request;
	AUTO_MOUNT_FACTS struct mount_facts holder = mount_facts_of(request->path);

	disk->under = holder.device;
	disk->backing = text_intern(holder.type);
	disk->image = image_take(request->path, request->size_bytes, err);
	if (!disk->image)
		return -1;
	disk->sparse = disk->image->sparse;
	disk->fd = image_open(disk->image, 0);
	return disk->fd < 0 ? fail_errno(err, "cannot open the image in %s", request->path) : 0;
}

static int open_direct(struct disk *disk, struct error *err)
{
	AUTO_MOUNT_FACTS struct mount_facts holder = mount_facts_of(disk->request.path);

	if (open_cached(disk, err))
		return -1;
	disk->direct = !holder.in_memory && pagecache_holds_files(disk->request.path) &&
		       fcntl(disk->fd, F_SETFL, O_DIRECT) == 0;
	return 0;
}

/* A filesystem that could not be unmounted still holds the loop device, and may write. */
static void close_image(struct disk *disk, bool cleanly)
{
	AUTO_CLOSE int unused =
		disk->device ? open(disk->device, O_RDONLY | O_EXCL | O_CLOEXEC) : -1;

	if (disk->image)
		image_put_back(disk->image, cleanly && (unused >= 0 || !disk->device));
}

static int check_model(enum disk_user user, struct error *err)
{
	if (program_require(NBDKIT, "nbdkit", err))
		return -1;
	if (user != DISK_FOR_HOST)
		return 0;
	if (access("/dev/fuse", R_OK | W_OK))
		return fail_errno(err, "on the host a model needs FUSE: /dev/fuse");
	return program_require(NBDFUSE, "libnbd-bin", err);
}

static int open_model(struct disk *disk, struct error *err)
{
	const struct disk_request *request = &disk->request;
	const int image = disk->model_image_fd =
		image_create_sparse(request->path, request->size_bytes, err);
	AUTO_CLOSE int control = memfd_create("contest", MFD_CLOEXEC);
	const int fds[] = { image, control };
	void *shared;

	if (image < 0)
		return -1;
	if (control < 0 || ftruncate(control, sizeof(*disk->control)))
		return fail_errno(err, "cannot make a file in memory");
	shared = mmap(NULL, sizeof(*disk->control), PROT_READ | PROT_WRITE, MAP_SHARED, control, 0);
	disk->control = must(shared == MAP_FAILED ? NULL : shared);
	disk->control->model = *request->model;
	disk->control->size_bytes = request->size_bytes;
	disk->direct = true;
	/* Each request sleeps in a thread of its own. */
	return start_helper(disk, NBDKIT,
			    xprintf("--foreground --pidfile=" NBDKIT ".pid --unix=" NBD_SOCKET
				    " --threads=%" PRIu32 " image=%d control=%d",
				    request->model->queue_depth + 1, image, control),
			    fds, COUNT_OF(fds), err);
}

static void close_model(struct disk *disk, bool cleanly)
{
	(void)cleanly;
	close_at(&disk->model_image_fd);
	if (disk->control)
		munmap(disk->control, sizeof(*disk->control));
}

static const struct {
	int (*check)(enum disk_user user, struct error *err); /* of the machine; may be NULL */
	/* Leaves a block device in `device`, a file in `fd`, or an NBD server with its `control`.
	 */
	int (*open)(struct disk *disk, struct error *err);
	void (*close)(struct disk *disk, bool cleanly); /* after its helpers' end; may be NULL */
	bool cached; /* it is meant to go through the host's page cache */
} kinds[] = {
	[DISK_DEVICE] = { .open = open_device },
	[DISK_HOST] = { .open = open_direct, .close = close_image },
	[DISK_CACHED] = { .open = open_cached, .close = close_image, .cached = true },
	[DISK_MODEL] = { .check = check_model, .open = open_model, .close = close_model },
};

static int open_through_fuse(struct disk *disk, struct error *err)
{
	AUTO_FREE char *file = xprintf("%s/" FUSE_FILE, disk->directory);

	disk->fuse_mount = path_parent(file);
	if (directory_make(disk->fuse_mount, err) ||
	    start_helper(disk, NBDFUSE,
			 xstrdup("-C 1 -P " NBDFUSE ".pid " FUSE_FILE " --unix " NBD_SOCKET), NULL,
			 0, err))
		return -1;
	disk->fd = open(file, O_RDWR | O_CLOEXEC);
	return disk->fd < 0 ? fail_errno(err, "cannot open the file that " NBDFUSE " serves") : 0;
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
	if (disk->control && open_through_fuse(disk, err))
		return -1;
	disk->loop_fd = loop_attach(disk->fd, disk->direct, &disk->device, err);
	close_at(&disk->fd);
	if (disk->control)
		disk_expect_tuning(disk);
	return disk->loop_fd < 0 ? -1 : 0;
}

static int attach_to_uml(struct disk *disk, struct error *err)
{
	AUTO_FREE char *source = NULL;

	if (kinds[disk->request.kind].cached)
		return 0;
	source = disk->control ? xstrdup("nbd,server.type=unix,server.path=" NBD_SOCKET) :
				 xprintf("file,filename=/proc/self/fd/%d,locking=off%s", disk->fd,
					 disk->direct ? ",cache.direct=on,aio=native" : "");
	if (start_helper(
		    disk, STORAGE_DAEMON,
		    xprintf("--pidfile " STORAGE_DAEMON ".pid --blockdev node-name=disk,driver=%s"
			    " --export type=vhost-user-blk,id=disk,node-name=disk,writable=on,"
			    "logical-block-size=%" PRId64 ",addr.type=unix,addr.path=" VHOST_SOCKET,
			    source, disk->sector_bytes),
		    &disk->fd, disk->fd >= 0, err))
		return -1;
	close_at(&disk->fd);
	disk->socket = xprintf("%s/" VHOST_SOCKET, disk->directory);
	return 0;
}

static int attach_to_qemu(struct disk *disk, struct error *err)
{
	(void)err;
	if (disk->control)
		disk->socket = xprintf("%s/" NBD_SOCKET, disk->directory);
	return 0;
}

static int (*const attachers[])(struct disk *disk, struct error *err) = {
	[DISK_FOR_HOST] = attach_to_host,
	[DISK_FOR_UML] = attach_to_uml,
	[DISK_FOR_QEMU] = attach_to_qemu,
};

int disk_check_machine(enum disk_kind kind, enum disk_user user, struct error *err)
{
	if (kinds[kind].check && kinds[kind].check(user, err))
		return -1;
	if (user == DISK_FOR_UML && !kinds[kind].cached)
		return program_require(STORAGE_DAEMON, "qemu-system-common", err);
	return 0;
}

int disk_open(struct disk *disk, const struct disk_request *request, struct error *err)
{
	*disk = NO_DISK;
	disk->request = *request;
	if (kinds[request->kind].open(disk, err))
		return -1;
	read_sector_size(disk);
	return attachers[request->user](disk, err);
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

static int stop_helpers(struct disk *disk, struct error *err)
{
	int result = 0;

	if (disk->fuse_mount)
		umount2(disk->fuse_mount, UMOUNT_NOFOLLOW | MNT_DETACH);
	while (disk->helper_count) {
		struct task *helper = &disk->helpers[--disk->helper_count];

		if (task_stop(helper, err))
			result = -1;
		task_free(helper);
	}
	return disk->directory && scratch_remove(disk->directory, err) ? -1 : result;
}

static void close_loop(struct disk *disk)
{
	struct error ignored;

	close_at(&disk->loop_fd);
	if (disk->tuned && loop_reset(disk->device, &ignored) == 0)
		janitor_forget(disk->request.janitor, disk->device);
	disk->tuned = false;
}

int disk_close(struct disk *disk, struct error *err)
{
	int result;

	close_at(&disk->fd);
	close_at(&disk->saved_fd);
	/* A model's loop device must go before its server. An image's is looked at once more. */
	if (disk->control)
		close_loop(disk);
	result = stop_helpers(disk, err);
	if (kinds[disk->request.kind].close)
		kinds[disk->request.kind].close(disk, result == 0 && !task_any_stuck());
	close_loop(disk);
	free(disk->device);
	free(disk->socket);
	free(disk->directory);
	free(disk->fuse_mount);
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
	if (disk->control && disk->control->host_full)
		return fail(err,
			    "the disk is lost: its sparse image was about to fill %s; give a "
			    "smaller --size or another --workdir",
			    disk->request.path);
	for (struct task *task = disk->helpers; task < disk->helpers + disk->helper_count; task++) {
		struct process_stat stat;
		struct error ignored;

		/* Its users may see its sockets close before its supervisor has told us. */
		if (proctree_stat(task->worker, &stat) && !stat.exiting)
			continue;
		task_wait(task, now_ns() + HELPER_PATIENCE_NS, &ignored);
		if (!task->ended)
			continue;
		if (task_outcome(task, err) == 0)
			error_set(err, "%s stopped", task->name);
		error_prefix(err, "the disk is lost");
		task_stop(task, &ignored);
		return task->log ? fail_adding(err, "\n%s", task->log) : -1;
	}
	return 0;
}

int disk_check_unpaused(struct disk *disk, struct error *err)
{
	int result = 0;

	for (struct task *task = disk->helpers; task < disk->helpers + disk->helper_count; task++)
		if (atomic_exchange(&task->shared->paused, false))
			result = fail(err, "the disk's helper %s was suspended", task->name);
	return result;
}

void disk_settle(const struct disk *disk)
{
	if (disk->control)
		fdatasync(disk->model_image_fd);
}

void disk_set_timed(struct disk *disk, bool timed)
{
	if (disk->control)
		disk->control->timed = timed;
}

void disk_start_lateness(struct disk *disk)
{
	if (!disk->control)
		return;
	disk->late_before_ns = disk->control->late_ns;
	disk->control->worst_late_ns = 0;
}

void disk_read_lateness(const struct disk *disk, struct lateness *lateness)
{
	if (!disk->control)
		return;
	lateness->total_ns =
		max_i64(lateness->total_ns, disk->control->late_ns - disk->late_before_ns);
	lateness->worst_ns = max_i64(lateness->worst_ns, disk->control->worst_late_ns);
}
