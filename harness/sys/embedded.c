#include "harness/sys/embedded.h"

#include <sys/mman.h>

#include "lib/fs/file.h"

#ifndef BUILD_DIRECTORY
#define BUILD_DIRECTORY "build"
#endif

__asm__(".pushsection .rodata\n"
	"preload: .incbin \"" BUILD_DIRECTORY "/uml_preload.so\"\n"
	"preload_end:\n"
	".popsection");
extern const char preload[] __attribute__((visibility("hidden")));
extern const char preload_end[] __attribute__((visibility("hidden")));

char *embedded_preload_path(struct error *err)
{
	const size_t size = (uintptr_t)preload_end - (uintptr_t)preload;
	int fd = memfd_create("contest", 0);

	if (fd >= 0 && fd_write_all(fd, preload, size) == 0)
		return xprintf("/proc/self/fd/%d", fd);
	close_at(&fd);
	error_set_errno(err, "cannot make a file in memory");
	return NULL;
}
