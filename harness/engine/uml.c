/* User-Mode Linux: the kernel is a process of the host, into which contest preloads a library. */
#include "harness/engine/engine.h"

#include <elf.h>
#include <glib.h>
#include <inttypes.h>
#include <linux/virtio_ids.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "harness/engine/uml_clock.h"
#include "harness/sys/read_only.h"
#include "harness/sys/topology.h"
#include "lib/fs/file.h"
#include "lib/util/program.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

/* A program that is linked dynamically names its loader within this many. */
#define ELF_HEAD_BYTES 4096

#ifndef BUILD_DIRECTORY
#define BUILD_DIRECTORY "build"
#endif

/* The library lies inside contest, which so stays one file. */
__asm__(".pushsection .rodata\n"
	"preload: .incbin \"" BUILD_DIRECTORY "/uml_preload.so\"\n"
	"preload_end:\n"
	".popsection");
extern const char preload[] __attribute__((visibility("hidden")));
extern const char preload_end[] __attribute__((visibility("hidden")));

static int check(const char *image, const char **release, struct error *err)
{
	AUTO_FREE char *answer = image ? program_ask(image, "--version", NULL) : NULL;

	if (image && !(*release = release_at(answer)))
		return fail(err, "%s is not a User-Mode Linux that runs here", image);
	return 0;
}

static char *read_config(const char *image)
{
	return program_output(image, "--showconfig", NULL);
}

static bool image_holds(const struct guest_kernel *kernel, const char *text, size_t within_bytes)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new(kernel->image, FALSE, NULL);
	const size_t size = file ? min_u64(g_mapped_file_get_length(file), within_bytes) : 0;

	return size && memmem(g_mapped_file_get_contents(file), size, text, strlen(text));
}

/* A driver that is built in shows by the names of its parameters. */
static bool has_virtio(const struct guest_kernel *kernel)
{
	AUTO_FREE char *modules =
		kernel->modules ? file_text("%s/modules.order", kernel->modules) : NULL;

	return image_holds(kernel, "virtio_uml.device", SIZE_MAX) &&
	       ((modules && strstr(modules, "/virtio_blk.")) ||
		image_holds(kernel, "virtio_blk.queue_depth", SIZE_MAX));
}

static int check_disks(const struct guest_kernel *kernel, bool served, struct error *err)
{
	if (served && !has_virtio(kernel))
		return fail(err, "the guest's kernel lacks VIRTIO_UML or VIRTIO_BLK");
	/* The kernel gets plain images through the preloaded library. */
	if (!served && image_holds(kernel, ELFMAG, SELFMAG) &&
	    !image_holds(kernel, "/ld-", ELF_HEAD_BYTES))
		return fail(err,
			    "the guest's kernel is linked statically, so it needs VIRTIO_UML and "
			    "VIRTIO_BLK for its disks");
	return 0;
}

static void name_disks(const struct guest_machine *machine, struct strv *devices)
{
	char virtio = 'a';

	for (size_t i = 0; i < machine->disk_count; i++)
		if (machine->disks[i].socket)
			strv_addf(devices, "/dev/vd%c", virtio++);
		else
			strv_addf(devices, "/dev/ubd%c", (char)('a' + i));
}

static void add_arguments(const struct guest_launch *launch, struct strv *args)
{
	const struct guest_machine *machine = launch->machine;

	strv_add(args, machine->kernel->image);
	strv_addf(args, "mem=%" PRIu64 "M", machine->memory_bytes / MIB);
	strv_split(args, "rootfstype=hostfs rootflags=/ ro con=null ssl=null con0=fd:0,fd:1", " ");
	strv_addf(args, "con1=fd:%d,fd:%d", launch->port_fd, launch->port_fd);
	/* The d keeps the driver from reading a disk's first bytes as a copy-on-write header. */
	for (size_t i = 0; i < machine->disk_count; i++)
		if (!machine->disks[i].socket)
			strv_addf(args, "ubd%cd=/proc/self/fd/%d", (char)('a' + i),
				  machine->disks[i].fd);
		else
			strv_addf(args, "virtio_uml.device=%s:%d", machine->disks[i].socket,
				  VIRTIO_ID_BLOCK);
	strv_addf(args, "uml_dir=%s", launch->boot_files);
	strv_addf(args, "init=%s/" BOOT_FILE_INIT, launch->boot_files);
	strv_addf(args, GUEST_BOOT_FILES_VARIABLE "=%s", launch->boot_files);
	strv_split(args, "umid=guest " GUEST_PORT_VARIABLE "=/dev/tty1 " GUEST_PARAMETERS, " ");
	strv_split(args, machine->kernel->args, " ");
}

/*
 * The guest's memory is a file that must be executable. The preloaded library makes one that
 * lies in no directory, but a kernel that is linked statically makes it in TMPDIR.
 */
static void choose_memory_directory(uint64_t memory_bytes)
{
	struct statvfs st;

	if (statvfs("/dev/shm", &st) == 0 && !(st.f_flag & ST_NOEXEC) &&
	    st.f_bavail * st.f_frsize > memory_bytes)
		setenv("TMPDIR", "/dev/shm", 1);
	else
		setenv("TMPDIR", "/tmp", 0);
}

static int exec(const struct guest_launch *launch, struct error *err)
{
	AUTO_INVOCATION struct invocation call = { .dir = launch->boot_files };
	const int fd = memfd_create("contest", 0);

	if (fd < 0 || fd_write_all(fd, preload, (uintptr_t)preload_end - (uintptr_t)preload))
		return fail_errno(err, "cannot make a file in memory");
	setenv("LD_PRELOAD", intern_printf("/proc/self/fd/%d", fd), 1);
	setenv(CLOCK_VARIABLE, intern_printf("%d", launch->clock_fd), 1);
	choose_memory_directory(launch->machine->memory_bytes);
	/* The kernel dumps core when it panics. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	/* The random gap below the heap is lost to the guest, whose memory would differ by boot. */
	personality(ADDR_NO_RANDOMIZE);
	topology_bind(launch->machine->host_cpu, CPUS_OF_GUEST);
	add_arguments(launch, &call.args);
	/* The guest's read-only mount of the host is no guard, since a job can remount that. */
	return read_only_enter(err) ? -1 : program_exec(&call, err);
}

const struct engine uml_engine = {
	.name = "uml",
	.title = "User-Mode Linux",
	.package = "user-mode-linux",
	.program = "linux.uml",
	.program_is_kernel = true,
	.has_clock = true,
	.least_memory_bytes = 64 * MIB,
	.disk_user = DISK_FOR_CACHING_GUEST,
	.acceleration = ACCELERATION_PTRACE,
	.make_args = "ARCH=um",
	.built_image = "vmlinux",
	.arch_option = "UML",
	.boot_options = "HOSTFS NULL_CHAN",
	.driver_options = "VIRTIO_UML BLK_DEV_UBD",
	/* Stack traces are empty without FRAME_POINTER, and MAGIC_SYSRQ depends on MCONSOLE. */
	.default_options = "CC_OPTIMIZE_FOR_SIZE STDERR_CONSOLE FRAME_POINTER MCONSOLE",
	.image_patterns = "linux vmlinux usr/bin/linux.uml",
	.check = check,
	.read_config = read_config,
	.check_disks = check_disks,
	.name_disks = name_disks,
	.exec = exec,
};
