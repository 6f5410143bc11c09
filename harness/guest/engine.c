#include "harness/guest/engine.h"

#include <inttypes.h>
#include <linux/virtio_ids.h>

#include "harness/guest/boot_files.h"
#include "harness/guest/initramfs.h"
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
	/* Guests that take turns share a --device, which the host has locked. */
	AUTO_FREE char *file = disk->socket ?
				       xprintf("nbd+unix:///?socket=%s", disk->socket) :
				       xprintf("/proc/self/fd/%d,file.locking=off", disk->fd);

	strv_add(args, "-drive");
	strv_addf(args, "id=disk%zu,file=%s,format=raw,if=none,werror=report,cache=%s", index, file,
		  disk->direct ? "none" : "writeback");
	strv_add(args, "-device");
	strv_addf(args, "virtio-blk-pci,drive=disk%zu%s", index,
		  disk->socket ? ",num-queues=1,request-merging=off" : "");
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
	strv_add(args, "-m");
	strv_addf(args, "%" PRIu64 "M", machine->memory_bytes / MIB);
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

void engine_command(const struct guest_machine *machine, const char *boot_files, int port_fd,
		    struct strv *args)
{
	(machine->kernel->engine == ENGINE_UML ? uml_command : qemu_command)(machine, boot_files,
									     port_fd, args);
}
