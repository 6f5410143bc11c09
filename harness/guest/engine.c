#include "harness/guest/engine.h"

#include <inttypes.h>
#include <linux/virtio_ids.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "harness/guest/boot_files.h"
#include "harness/guest/uml_clock.h"
#include "harness/sys/embedded.h"
#include "harness/sys/read_only.h"
#include "harness/sys/topology.h"
#include "lib/util/program.h"
#include "lib/util/units.h"

/* A kernel that notices that it is stuck ends the guest, and says why on its console. */
#define COMMON_PARAMETERS "panic=-1 softlockup_panic=1 printk.devkmsg=on"

enum acceleration acceleration_preferred(enum engine engine)
{
	return engine == ENGINE_UML ? ACCELERATION_PTRACE : ACCELERATION_KVM;
}

const char *acceleration_name(enum acceleration acceleration)
{
	static const char *const names[] = {
		[ACCELERATION_PTRACE] = "ptrace",
		[ACCELERATION_KVM] = "kvm",
		[ACCELERATION_TCG] = "tcg",
	};

	return names[acceleration];
}

static bool is_ubd(const struct guest_machine *machine, size_t disk)
{
	return machine->kernel->engine == ENGINE_UML && !machine->disks[disk].socket;
}

void engine_name_disks(const struct guest_machine *machine, struct strv *devices)
{
	char virtio = 'a';

	for (size_t i = 0; i < machine->disk_count; i++)
		if (is_ubd(machine, i))
			strv_addf(devices, "/dev/ubd%c", (char)('a' + i));
		else
			strv_addf(devices, "/dev/vd%c", virtio++);
}

static void add_qemu_disk(const struct disk *disk, size_t index, struct strv *args)
{
	if (disk->socket) {
		strv_add(args, "-chardev");
		strv_addf(args, "socket,id=disk%zu,path=%s", index, disk->socket);
		strv_add(args, "-device");
		strv_addf(args, "vhost-user-blk-pci,chardev=disk%zu,num-queues=1,queue-size=256",
			  index);
		return;
	}
	/* Guests that take turns share a --device, which the host has locked. */
	strv_add(args, "-drive");
	strv_addf(args,
		  "id=disk%zu,file=/proc/self/fd/%d,file.locking=off,format=raw,if=none,"
		  "werror=report,cache=%s",
		  index, disk->fd, disk->direct ? "none" : "writeback");
	strv_add(args, "-device");
	strv_addf(args,
		  "virtio-blk-pci,drive=disk%zu,logical_block_size=%" PRId64
		  ",physical_block_size=%" PRId64,
		  index, disk->sector_bytes, disk->sector_bytes);
}

/* A disk's server must be able to map the guest's memory. */
static void add_qemu_memory(const struct guest_machine *machine, struct strv *args)
{
	bool served = false;

	for (size_t i = 0; i < machine->disk_count; i++)
		served = served || machine->disks[i].socket;
	strv_split(args, "-machine memory-backend=ram -object", " ");
	strv_addf(args, "memory-backend-%s,id=ram,size=%" PRIu64 "M",
		  served ? "memfd,share=on" : "ram", machine->memory_bytes / MIB);
}

static void uml_command(const struct guest_machine *machine, const char *boot_files, int port_fd,
			struct strv *args)
{
	strv_add(args, machine->kernel->image);
	strv_addf(args, "mem=%" PRIu64 "M", machine->memory_bytes / MIB);
	strv_split(args, "rootfstype=hostfs rootflags=/ ro con=null ssl=null con0=fd:0,fd:1", " ");
	strv_addf(args, "con1=fd:%d,fd:%d", port_fd, port_fd);
	/* The d keeps it from reading a disk's first bytes as a copy-on-write header. */
	for (size_t i = 0; i < machine->disk_count; i++)
		if (is_ubd(machine, i))
			strv_addf(args, "ubd%cd=/proc/self/fd/%d", (char)('a' + i),
				  machine->disks[i].fd);
		else
			strv_addf(args, "virtio_uml.device=%s:%d", machine->disks[i].socket,
				  VIRTIO_ID_BLOCK);
	strv_addf(args, "uml_dir=%s", boot_files);
	strv_addf(args, "init=%s/" BOOT_FILE_INIT, boot_files);
	strv_addf(args, GUEST_BOOT_FILES_VARIABLE "=%s", boot_files);
	strv_split(args, "umid=guest " GUEST_PORT_VARIABLE "=/dev/tty1 " COMMON_PARAMETERS, " ");
}

static void qemu_command(const struct guest_machine *machine, const char *boot_files, int port_fd,
			 struct strv *args)
{
	const bool kvm = machine->acceleration == ACCELERATION_KVM;

	strv_split(args, QEMU_PROGRAM " -nodefaults -no-user-config -display none -no-reboot", " ");
	strv_split(args, kvm ? "-accel kvm -cpu host" : "-accel tcg -cpu max", " ");
	add_qemu_memory(machine, args);
	strv_add(args, "-smp");
	strv_addf(args, "%" PRIu32, machine->cpus);
	strv_split(args, "-serial stdio -serial chardev:port -chardev", " ");
	strv_addf(args, "socket,id=port,fd=%d", port_fd);
	strv_add(args, "-virtfs");
	strv_add(args, "local,path=/,mount_tag=" GUEST_ROOT_TAG
		       ",security_model=none,readonly=on,multidevs=remap");
	for (size_t i = 0; i < machine->disk_count; i++)
		add_qemu_disk(&machine->disks[i], i, args);
	strv_add(args, "-kernel");
	strv_add(args, machine->kernel->image);
	strv_add(args, "-initrd");
	strv_addf(args, "%s/" BOOT_FILE_INITRAMFS, boot_files);
	strv_add(args, "-append");
	strv_addf(args,
		  "console=ttyS0 earlyprintk=ttyS0 " COMMON_PARAMETERS
		  " LD_LIBRARY_PATH=" INITRAMFS_LIBRARIES " " GUEST_PORT_VARIABLE
		  "=/dev/ttyS1 " GUEST_BOOT_FILES_VARIABLE "=%s",
		  boot_files);
}

/*
 * Its memory is a file that it must be able to execute. The preloaded library gives it one that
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

static int prepare_for_uml(const struct guest_machine *machine, int clock_fd, struct error *err)
{
	AUTO_FREE char *preload = embedded_preload_path(err);
	AUTO_FREE char *clock = xprintf("%d", clock_fd);

	if (!preload)
		return -1;
	setenv("LD_PRELOAD", preload, 1);
	setenv(CLOCK_VARIABLE, clock, 1);
	choose_memory_directory(machine->memory_bytes);
	/* It dumps core when it panics. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	/* It loses the random gap below its heap, so its memory would differ at every boot. */
	personality(ADDR_NO_RANDOMIZE);
	topology_bind(machine->host_cpu, CPUS_OF_GUEST);
	/* Its own read-only mount of the host is no guard, since a job can remount that. */
	return read_only_enter(err);
}

int engine_exec(const struct guest_machine *machine, const char *boot_files, int port_fd,
		int clock_fd, struct error *err)
{
	const bool uml = machine->kernel->engine == ENGINE_UML;
	AUTO_INVOCATION struct invocation call = { .dir = boot_files };

	if (uml && prepare_for_uml(machine, clock_fd, err))
		return -1;
	(uml ? uml_command : qemu_command)(machine, boot_files, port_fd, &call.args);
	return program_exec(&call, err);
}
