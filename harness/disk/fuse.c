#include "harness/disk/fuse.h"

#define FUSE_USE_VERSION 31
#include <fuse_lowlevel.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/units.h"

#define FUSE_DEVICE "/dev/fuse"
#define LARGEST_WRITE_BYTES MIB
#define FOR_EVER_S 1e9

struct file_request {
	struct io_request request; /* first, so that the server can hand it back */
	fuse_req_t call;
	struct iovec part;
	char read_bytes[];
};

static void finish(struct io_request *request, int error)
{
	AUTO_FREE struct file_request *asked = (struct file_request *)request;

	if (error || !request->part_count)
		fuse_reply_err(asked->call, error);
	else if (request->drive.operation == DISK_READ)
		fuse_reply_buf(asked->call, asked->read_bytes, asked->part.iov_len);
	else
		fuse_reply_write(asked->call, asked->part.iov_len);
}

/* `data` is that of a write, or NULL for zeros. The server has used it when this returns. */
static void submit(fuse_req_t call, enum disk_operation operation, off_t offset, size_t size,
		   const char *data)
{
	const bool reads = operation == DISK_READ;
	struct file_request *asked = must(malloc(sizeof(*asked) + (reads ? size : 0)));
	const union {
		const char *given;
		void *base;
	} bytes = { reads ? asked->read_bytes : data };

	*asked = (struct file_request){
		.request = { .drive = { .operation = operation,
					.offset_bytes = (uint64_t)offset,
					.length_bytes = size },
			     .parts = &asked->part,
			     .part_count = bytes.base != NULL,
			     .finish = finish },
		.call = call,
		.part = { bytes.base, size },
	};
	server_submit(fuse_req_userdata(call), &asked->request, now_ns());
}

#define UNUSED __attribute__((unused))

static void on_read(fuse_req_t call, UNUSED fuse_ino_t inode, size_t size, off_t offset,
		    UNUSED struct fuse_file_info *file)
{
	submit(call, DISK_READ, offset, size, NULL);
}

static void on_write(fuse_req_t call, UNUSED fuse_ino_t inode, const char *data, size_t size,
		     off_t offset, UNUSED struct fuse_file_info *file)
{
	submit(call, DISK_WRITE, offset, size, data);
}

/* A loop device writes zeros in this way. */
static void on_fallocate(fuse_req_t call, UNUSED fuse_ino_t inode, UNUSED int mode, off_t offset,
			 off_t size, UNUSED struct fuse_file_info *file)
{
	submit(call, DISK_WRITE, offset, (size_t)size, NULL);
}

static void on_fsync(fuse_req_t call, UNUSED fuse_ino_t inode, UNUSED int data_only,
		     UNUSED struct fuse_file_info *file)
{
	submit(call, DISK_FLUSH, 0, 0, NULL);
}

static void on_getattr(fuse_req_t call, fuse_ino_t inode, UNUSED struct fuse_file_info *file)
{
	const struct server *server = fuse_req_userdata(call);
	const struct stat st = { .st_ino = inode,
				 .st_mode = S_IFREG | 0600,
				 .st_nlink = 1,
				 .st_size = (off_t)server->size_bytes };

	fuse_reply_attr(call, &st, FOR_EVER_S);
}

/* By default the kernel would send only twelve requests at a time. */
static void on_init(UNUSED void *server, struct fuse_conn_info *connection)
{
	connection->max_background = SERVER_MOST_REQUESTS;
	connection->congestion_threshold = SERVER_MOST_REQUESTS;
	connection->max_write = LARGEST_WRITE_BYTES;
}

int fuse_disk_check(struct error *err)
{
	if (access(FUSE_DEVICE, R_OK | W_OK))
		return fail_errno(err, "on the host a model needs FUSE: " FUSE_DEVICE);
	return 0;
}

int fuse_disk_mount(const char *path, struct error *err)
{
	int fd = open(FUSE_DEVICE, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	AUTO_FREE char *options = xprintf("fd=%d,rootmode=%o,user_id=%u,group_id=%u", fd, S_IFREG,
					  geteuid(), getegid());

	if (fd >= 0 && file_create(path, "", err) == 0 &&
	    mount("contest", path, "fuse", MS_NOSUID | MS_NODEV, options) == 0)
		return fd;
	close_at(&fd);
	return fail_errno(err, "cannot mount a model with FUSE");
}

int fuse_disk_serve(struct server *server, int fuse_fd, struct error *err)
{
	static const struct fuse_lowlevel_ops operations = { .init = on_init,
							     .getattr = on_getattr,
							     .read = on_read,
							     .write = on_write,
							     .fallocate = on_fallocate,
							     .fsync = on_fsync };
	AUTO_FREE char *mounted = xprintf("/dev/fd/%d", fuse_fd);
	struct fuse_args arguments = FUSE_ARGS_INIT(1, &mounted);
	struct fuse_session *session =
		fuse_session_new(&arguments, &operations, sizeof(operations), server);
	struct fuse_buf buffer = { 0 };

	if (!session || fuse_session_mount(session, mounted))
		return fail(err, "libfuse cannot serve the model");
	while (!fuse_session_exited(session)) {
		struct pollfd ready = { fuse_fd, POLLIN, 0 };

		server_wait(server, &ready, 1);
		if (ready.revents && fuse_session_receive_buf(session, &buffer) > 0)
			fuse_session_process_buf(session, &buffer);
	}
	return 0;
}
