/* QEMU, with KVM or emulated. The guest mounts the host's root by 9p, from an initramfs. */
#include "harness/engine/engine.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/util/program.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define PROGRAM "qemu-system-x86_64"
#define PACKAGE "qemu-system-x86"

/* Offsets of the x86 boot protocol. */
enum {
	SETUP_START = 0x200,
	HEADER_MAGIC = 0x202,
	VERSION_POINTER = 0x20e,
	SETUP_BYTES = 0x10200,
};

static int read_release(const char *image, const char **release, struct error *err)
{
	AUTO_FREE char *setup = xcalloc(SETUP_BYTES + 1, 1);
	AUTO_CLOSE int fd = open(image, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const unsigned char *pointer = (const unsigned char *)setup + VERSION_POINTER;

	if (fd < 0 || read(fd, setup, SETUP_BYTES) < 0)
		return fail_errno(err, "cannot read %s", image);
	*release = release_at(setup + SETUP_START + (pointer[0] | pointer[1] << 8));
	if (memcmp(setup + HEADER_MAGIC, "HdrS", 4) != 0 || !*release)
		return fail(err, "%s is not an x86 kernel image (a bzImage or vmlinuz)", image);
	return 0;
}

static int check(const char *image, const char **release, struct error *err)
{
	struct utsname host = { 0 };

	uname(&host);
	if (!text_is(host.machine, "x86_64"))
		return fail(err, "QEMU guests need an x86-64 host, since they run its programs");
	if (image && read_release(image, release, err))
		return -1;
	return program_require(PROGRAM, PACKAGE, err);
}

static void name_disks(const struct guest_machine *machine, struct strv *devices)
{
	for (size_t i = 0; i < machine->disk_count; i++)
		strv_addf(devices, "/dev/vd%c", (char)('a' + i));
}

static void add_disk(const struct disk *disk, size_t index, struct strv *args)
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
static void add_memory(const struct guest_machine *machine, struct strv *args)
{
	bool served = false;

	for (size_t i = 0; i < machine->disk_count; i++)
		served = served || machine->disks[i].socket;
	strv_split(args, "-machine memory-backend=ram -object", " ");
	strv_addf(args, "memory-backend-%s,id=ram,size=%" PRIu64 "M",
		  served ? "memfd,share=on" : "ram", machine->memory_bytes / MIB);
}

static int exec(const struct guest_launch *launch, struct error *err)
{
	const struct guest_machine *machine = launch->machine;
	const bool kvm = machine->acceleration == ACCELERATION_KVM;
	AUTO_INVOCATION struct invocation call = { .dir = launch->boot_files };
	struct strv *args = &call.args;

	strv_split(args, PROGRAM " -nodefaults -no-user-config -display none -no-reboot", " ");
	strv_split(args, kvm ? "-accel kvm -cpu host" : "-accel tcg -cpu max", " ");
	add_memory(machine, args);
	strv_add(args, "-smp");
	strv_addf(args, "%" PRIu32, machine->cpus);
	strv_split(args, "-serial stdio -serial chardev:port -chardev", " ");
	strv_addf(args, "socket,id=port,fd=%d", launch->port_fd);
	strv_add(args, "-virtfs");
	strv_add(args, "local,path=/,mount_tag=" GUEST_ROOT_TAG
		       ",security_model=none,readonly=on,multidevs=remap");
	for (size_t i = 0; i < machine->disk_count; i++)
		add_disk(&machine->disks[i], i, args);
	strv_add(args, "-kernel");
	strv_add(args, machine->kernel->image);
	strv_add(args, "-initrd");
	strv_addf(args, "%s/" BOOT_FILE_INITRAMFS, launch->boot_files);
	strv_add(args, "-append");
	strv_addf(args,
		  "console=ttyS0 earlyprintk=ttyS0 " GUEST_PARAMETERS
		  " LD_LIBRARY_PATH=" INITRAMFS_LIBRARIES " " GUEST_PORT_VARIABLE
		  "=/dev/ttyS1 " GUEST_BOOT_FILES_VARIABLE "=%s %s",
		  launch->boot_files, machine->kernel->args);
	return program_exec(&call, err);
}

const struct engine qemu_engine = {
	.name = "qemu",
	.title = "QEMU",
	.package = PACKAGE,
	.program = PROGRAM,
	.has_initramfs = true,
	.takes_device = true,
	/* The initramfs holds contest and its libraries, and is in memory twice as it unpacks. */
	.least_memory_bytes = 256 * MIB,
	.disk_user = DISK_FOR_GUEST,
	.acceleration = ACCELERATION_KVM,
	.make_args = "ARCH=x86_64",
	.built_image = "arch/x86/boot/bzImage",
	.arch_option = "X86_64",
	.boot_options = "BLK_DEV_INITRD SERIAL_8250 SERIAL_8250_CONSOLE PCI",
	.driver_options =
		"VIRTIO_MENU VIRTIO_PCI INET NET_9P NET_9P_VIRTIO NETWORK_FILESYSTEMS 9P_FS",
	.default_options = "SMP ACPI PCI_MSI HYPERVISOR_GUEST PARAVIRT KVM_GUEST "
			   "PARAVIRT_TIME_ACCOUNTING SOFTLOCKUP_DETECTOR",
	.image_patterns = "arch/x86/boot/bzImage boot/vmlinuz-* usr/lib/modules/*/vmlinuz "
			  "lib/modules/*/vmlinuz vmlinuz* bzImage",
	.check = check,
	.name_disks = name_disks,
	.exec = exec,
};
