#include "harness/plan/guest_kernel.h"

#include <elf.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/program.h"
#include "lib/util/text.h"

/* A program that is linked dynamically names its loader within this many. */
#define ELF_HEAD_BYTES 4096
#define BUILT_IMAGE "/arch/x86/boot/bzImage"
#define RELEASE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_+~"

/* Offsets of the x86 boot protocol. */
enum {
	SETUP_START = 0x200,
	HEADER_MAGIC = 0x202,
	VERSION_POINTER = 0x20e,
	SETUP_BYTES = 0x10200,
};

enum disk_user engine_disk_user(enum engine engine)
{
	return engine == ENGINE_UML ? DISK_FOR_UML : DISK_FOR_QEMU;
}

const char *engine_name(enum engine engine)
{
	return engine == ENGINE_UML ? "uml" : "qemu";
}

/* The release becomes part of a path. */
static const char *release_in(const char *text)
{
	if (!text || *text < '0' || *text > '9')
		return NULL;
	return text_intern_taken(must(strndup(text, strspn(text, RELEASE_CHARACTERS))));
}

static int read_bzimage_release(struct guest_kernel *kernel, struct error *err)
{
	AUTO_FREE char *setup = xcalloc(SETUP_BYTES + 1, 1);
	AUTO_CLOSE int fd = open(kernel->image, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const unsigned char *pointer = (const unsigned char *)setup + VERSION_POINTER;

	if (fd < 0 || read(fd, setup, SETUP_BYTES) < 0)
		return fail_errno(err, "cannot read %s", kernel->image);
	if (memcmp(setup + HEADER_MAGIC, "HdrS", 4) == 0)
		kernel->release = release_in(setup + SETUP_START + (pointer[0] | pointer[1] << 8));
	if (!kernel->release)
		return fail(err, "%s is not an x86 kernel image (a bzImage or vmlinuz)",
			    kernel->image);
	return 0;
}

static void add_matches(const char *directory, const char *pattern, struct strv *found)
{
	AUTO_FREE char *whole = xcalloc(2 * strlen(directory) + strlen(pattern) + 1, 1);
	char *end = whole;
	glob_t matches;

	for (; *directory; directory++) {
		if (strchr("*?[\\", *directory))
			*end++ = '\\';
		*end++ = *directory;
	}
	stpcpy(end, pattern);
	if (glob(whole, 0, NULL, &matches))
		return;
	for (size_t i = 0; i < matches.gl_pathc; i++)
		strv_add(found, matches.gl_pathv[i]);
	globfree(&matches);
}

static int image_in_directory(struct guest_kernel *kernel, const char *path, struct error *err)
{
	static const char *const of_uml[] = { "/linux", "/vmlinux", "/usr/bin/" UML_PROGRAM, NULL };
	static const char *const of_qemu[] = {
		BUILT_IMAGE,
		"/boot/vmlinuz-*",
		"/usr/lib/modules/*/vmlinuz",
		"/lib/modules/*/vmlinuz",
		"/vmlinuz*",
		"/bzImage",
		NULL,
	};
	AUTO_STRV struct strv found = { 0 };

	for (const char *const *pattern = kernel->engine == ENGINE_UML ? of_uml : of_qemu;
	     *pattern && !found.count; pattern++)
		add_matches(path, *pattern, &found);
	if (!found.count)
		return fail(err,
			    "%s holds no built kernel: give a kernel image, a build tree or an "
			    "unpacked package",
			    path);
	if (found.count > 1)
		return fail(err, "%s holds several kernels, such as %s and %s; name one", path,
			    found.items[0], found.items[1]);
	kernel->image = text_intern(found.items[0]);
	return 0;
}

/* Looks in the directories above the image: its build tree, its package, and at last /. */
static void find_modules(struct guest_kernel *kernel)
{
	static const char *const places[] = { "lib/modules", "usr/lib/modules",
					      "usr/lib/uml/modules" };
	AUTO_FREE char *above = xstrdup(kernel->image);

	for (char *slash; (slash = strrchr(above, '/'));) {
		AUTO_FREE char *built = NULL;

		*slash = '\0';
		built = file_text("%s/include/config/kernel.release", above);
		if (built && text_is(built, kernel->release)) {
			kernel->modules_in_build_tree = true;
			if (file_exists("%s/modules.order", above))
				kernel->modules = text_intern(above);
			return;
		}
		for (size_t i = 0; i < COUNT_OF(places); i++) {
			if (file_exists("%s/%s/%s/.", above, places[i], kernel->release)) {
				kernel->modules = text_intern_taken(
					xprintf("%s/%s/%s", above, places[i], kernel->release));
				return;
			}
		}
	}
}

static int find_image(struct guest_kernel *kernel, const char *given, struct error *err)
{
	AUTO_FREE char *script = program_script_name("fetch-kernel");
	AUTO_FREE char *path = NULL;

	if (!given && kernel->engine == ENGINE_QEMU)
		return fail(err,
			    "write qemu:PATH, with a kernel image, a build tree or an unpacked "
			    "package; %s gets the distribution's",
			    script);
	if (!given) {
		kernel->image = text_intern_taken(program_find(UML_PROGRAM));
		return program_require(UML_PROGRAM, "user-mode-linux", err);
	}
	path = path_resolve(given, err);
	if (!path)
		return -1;
	if (file_exists("%s/.", path))
		return image_in_directory(kernel, path, err);
	kernel->image = text_intern(path);
	return 0;
}

static int read_release(struct guest_kernel *kernel, struct error *err)
{
	AUTO_FREE char *answer = NULL;
	struct utsname host = { 0 };

	if (kernel->engine == ENGINE_UML) {
		answer = program_ask(kernel->image, "--version", NULL);
		kernel->release = release_in(answer);
		return kernel->release ? 0 :
					 fail(err, "%s is not a User-Mode Linux that runs here",
					      kernel->image);
	}
	uname(&host);
	if (!text_is(host.machine, "x86_64"))
		return fail(err, "QEMU guests need an x86-64 host, since they run its programs");
	if (read_bzimage_release(kernel, err))
		return -1;
	return program_require(QEMU_PROGRAM, "qemu-system-x86", err);
}

int guest_kernel_find(struct guest_kernel *kernel, const char *text, struct error *err)
{
	const char *colon = strchr(text, ':');
	const char *engine = text_before(text, ":");

	*kernel = (struct guest_kernel){ .copy = 1 };
	kernel->engine = text_names(engine, engine_name(ENGINE_UML)) ? ENGINE_UML : ENGINE_QEMU;
	if (!text_names(engine, engine_name(kernel->engine)))
		return fail(err, "write uml, uml:PATH or qemu:PATH");
	if (find_image(kernel, colon ? colon + 1 : NULL, err) || read_release(kernel, err))
		return -1;
	find_modules(kernel);
	return kernel->modules ? program_require("depmod", "kmod", err) : 0;
}

static bool image_holds(const struct guest_kernel *kernel, const char *text, size_t within_bytes)
{
	AUTO_CLOSE int fd = open(kernel->image, O_RDONLY | O_CLOEXEC);
	const size_t size = min_u64((uint64_t)lseek(fd, 0, SEEK_END), within_bytes);
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	bool found;

	if (bytes == MAP_FAILED)
		return false;
	found = memmem(bytes, size, text, strlen(text));
	munmap(bytes, size);
	return found;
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

int guest_kernel_check_disks(const struct guest_kernel *kernel, bool served, struct error *err)
{
	if (kernel->engine != ENGINE_UML)
		return 0;
	if (served && !has_virtio(kernel))
		return fail(err, "the guest's kernel lacks VIRTIO_UML or VIRTIO_BLK");
	/* It gets its images through a preloaded library. */
	if (!served && image_holds(kernel, ELFMAG, SELFMAG) &&
	    !image_holds(kernel, "/ld-", ELF_HEAD_BYTES))
		return fail(err,
			    "the guest's kernel is linked statically, so it needs VIRTIO_UML and "
			    "VIRTIO_BLK for its disks");
	return 0;
}
