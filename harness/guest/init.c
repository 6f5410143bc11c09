#include "harness/guest/init.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#include "harness/guest/boot_files.h"
#include "lib/fs/file.h"
#include "lib/fs/tree.h"
#include "lib/util/program.h"
#include "lib/util/text.h"

#define NEW_ROOT "/host"

bool init_is_guest(void)
{
	return getpid() == 1 && getenv(GUEST_BOOT_FILES_VARIABLE) && getenv(GUEST_PORT_VARIABLE);
}

static const char *boot_file(const char *name)
{
	return intern_printf("%s/%s", getenv(GUEST_BOOT_FILES_VARIABLE), name);
}

static int load_root_modules(struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	directory_names(INITRAMFS_MODULES, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = xprintf(INITRAMFS_MODULES "/%s", names.items[i]);
		AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

		/* ENODEV is a driver for hardware that is absent, such as a faster checksum. */
		if (syscall(SYS_finit_module, fd, "", 0) && errno != EEXIST && errno != ENODEV)
			return fail_errno(err, "cannot load the kernel's modules");
	}
	return 0;
}

/* Returns only on failure. The initramfs is emptied first, to give its memory back. */
static int switch_root(char **argv, struct error *err)
{
	if (load_root_modules(err) || directory_make(NEW_ROOT, err))
		return -1;
	if (mount(GUEST_ROOT_TAG, NEW_ROOT, "9p", MS_RDONLY,
		  "trans=virtio,version=9p2000.L,cache=loose,msize=262144")) {
		error_set_errno(err, "cannot mount the host's root");
		return fail_adding(err, "; the kernel needs 9P_FS, NET_9P_VIRTIO and VIRTIO_PCI, "
					"built in or as modules that lie beside it");
	}
	if (tree_remove(INITRAMFS_LIBRARIES, NULL, err) ||
	    tree_remove(INITRAMFS_MODULES, NULL, err))
		return -1;
	unlink("/init");
	unsetenv("LD_LIBRARY_PATH");
	if (chdir(NEW_ROOT) || mount(".", "/", NULL, MS_MOVE, NULL) || chroot(".") || chdir("/"))
		return fail_errno(err, "cannot switch to the host's root");
	execv(boot_file(BOOT_FILE_INIT), argv);
	return fail_errno(err, "cannot run contest from the host's root");
}

static int mount_kernel_filesystem(const char *type, const char *where, struct error *err)
{
	/* The kernel may have mounted /dev itself. */
	if (mount(type, where, type, 0, NULL) && errno != EBUSY)
		return fail_errno(err, "cannot mount %s on %s", type, where);
	return 0;
}

static int mount_kernel_filesystems(struct error *err)
{
	static const char *const links[][2] = {
		{ "/proc/self/fd", "/dev/fd" },
		{ "/proc/self/fd/0", "/dev/stdin" },
		{ "/proc/self/fd/1", "/dev/stdout" },
		{ "/proc/self/fd/2", "/dev/stderr" },
	};

	if (mount_kernel_filesystem("proc", "/proc", err) ||
	    mount_kernel_filesystem("sysfs", "/sys", err) ||
	    mount_kernel_filesystem("devtmpfs", "/dev", err) || directory_make("/dev/shm", err))
		return -1;
	for (size_t i = 0; i < COUNT_OF(links); i++)
		if (symlink(links[i][0], links[i][1]))
			return fail_errno(err, "cannot make %s", links[i][1]);
	/* A kernel without these still works: /dev is writable, and the accounting falls back. */
	mount_kernel_filesystem("tmpfs", "/dev/shm", IGNORED_ERROR);
	mount_kernel_filesystem("cgroup2", "/sys/fs/cgroup", IGNORED_ERROR);
	return 0;
}

static void bind_into_tmp(const char *name)
{
	AUTO_FREE char *path = xprintf("/tmp/%s", name);
	AUTO_FREE char *link = g_file_read_link(name, NULL);
	struct stat st;

	if (link)
		(void)!symlink(link, path);
	else if (stat(name, &st) == 0 &&
		 (S_ISDIR(st.st_mode) ? directory_make(path, IGNORED_ERROR) :
					file_create(path, "", IGNORED_ERROR)) == 0)
		mount(name, path, NULL, MS_BIND, NULL);
}

/* The host's files in /tmp stay in view, read-only: the boot files, and perhaps a source. */
static int make_tmp_writable(struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	if (chdir("/tmp") == 0 && mount("tmpfs", "/tmp", "tmpfs", 0, NULL) == 0)
		directory_names(".", &names);
	for (size_t i = 0; i < names.count; i++)
		bind_into_tmp(names.items[i]);
	return chdir("/") ? fail_errno(err, "cannot enter /") : 0;
}

static int open_port(struct error *err)
{
	const char *path = getenv(GUEST_PORT_VARIABLE);
	int fd = path ? open(path, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
	struct termios mode;

	if (fd >= 0 && tcgetattr(fd, &mode) == 0) {
		cfmakeraw(&mode);
		cfsetspeed(&mode, B115200);
		if (tcsetattr(fd, TCSANOW, &mode) == 0)
			return fd;
	}
	close_at(&fd);
	return fail_errno(err, "cannot open the serial line to the host");
}

void init_load_module(const char *name)
{
	free(program_output("sh", boot_file(BOOT_FILE_MODPROBE), "-q", name, NULL));
}

int init_system(char **argv, struct error *err)
{
	const char *libraries = getenv("LD_LIBRARY_PATH");

	if (libraries && text_is(libraries, INITRAMFS_LIBRARIES))
		return switch_root(argv, err);
	if (mount_kernel_filesystems(err) || make_tmp_writable(err))
		return -1;
	/* This is the guest's own setting, where its kernel has modules. */
	file_poke("/proc/sys/kernel/modprobe", boot_file(BOOT_FILE_MODPROBE), IGNORED_ERROR);
	return open_port(err);
}
