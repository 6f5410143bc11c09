#include "harness/sys/embedded.h"

#include <sys/mman.h>

#include "lib/fs/file.h"

#ifndef BUILD_DIRECTORY
#define BUILD_DIRECTORY "build"
#endif

#define EMBED(name, file)                                                              \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" BUILD_DIRECTORY "/" file \
		"\"\n" #name "_end:\n"                                                 \
		".popsection");                                                        \
	extern const char(name)[] __attribute__((visibility("hidden")));               \
	extern const char name##_end[] __attribute__((visibility("hidden")))

EMBED(uml_preload, "uml_preload.so");
EMBED(disk_plugin, "disk_plugin.so");

static const struct {
	const char *start;
	const char *end;
} libraries[] = {
	[EMBEDDED_UML_PRELOAD] = { uml_preload, uml_preload_end },
	[EMBEDDED_DISK_MODEL] = { disk_plugin, disk_plugin_end },
};

char *embedded_path(enum embedded which, struct error *err)
{
	const size_t size = (uintptr_t)libraries[which].end - (uintptr_t)libraries[which].start;
	int fd = memfd_create("contest", 0);

	if (fd >= 0 && fd_write_all(fd, libraries[which].start, size) == 0)
		return xprintf("/proc/self/fd/%d", fd);
	close_at(&fd);
	error_set_errno(err, "cannot make a file in memory");
	return NULL;
}
