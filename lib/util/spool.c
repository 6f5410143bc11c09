#include "lib/util/spool.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/units.h"

#define FIRST_SPILL_BYTES (8 * MIB)
/* Few enough to be still in the CPU's cache. */
#define SPILL_BYTES (256 * KIB)

struct spool {
	int fd;
	bool file_failed;
	uint64_t filed_bytes;
	char *rest;
	size_t rest_bytes;
	size_t room;
};

/* /tmp is often memory. */
static int open_nameless(void)
{
	const char *directory = getenv("TMPDIR");

	return open(directory && *directory ? directory : "/var/tmp",
		    O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
}

/* A write beyond the limit would raise a signal. */
static bool file_may_hold(uint64_t bytes)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

static void spill(struct spool *spool)
{
	if (spool->fd < 0)
		spool->fd = open_nameless();
	spool->file_failed = !file_may_hold(spool->filed_bytes + spool->rest_bytes) ||
			     fd_write_all(spool->fd, spool->rest, spool->rest_bytes);
	if (spool->file_failed)
		return;
	spool->filed_bytes += spool->rest_bytes;
	spool->rest_bytes = 0;
}

static struct spooled append(struct spool *spool, const char *text, size_t size)
{
	const struct spooled spooled = { spool, spool->filed_bytes + spool->rest_bytes, size };

	if (spool->rest_bytes + size >= spool->room) {
		spool->room = 2 * (spool->rest_bytes + size) + 1;
		spool->rest = must(realloc(spool->rest, spool->room));
	}
	memcpy(spool->rest + spool->rest_bytes, text, size);
	spool->rest_bytes += size;
	if (!spool->file_failed &&
	    spool->rest_bytes >= (spool->filed_bytes ? SPILL_BYTES : FIRST_SPILL_BYTES))
		spill(spool);
	return spooled;
}

struct spooled spool_add(struct spool **spool, const char *text, size_t size)
{
	if (!*spool) {
		*spool = xcalloc(1, sizeof(**spool));
		(*spool)->fd = -1;
	}
	return append(*spool, text, size);
}

char *spool_text(const struct spooled *spooled)
{
	const struct spool *spool = spooled->spool;
	char *text;

	if (!spool)
		return NULL;
	text = must(malloc(spooled->size + 1));
	text[spooled->size] = '\0';
	if (spooled->offset >= spool->filed_bytes)
		return memcpy(text, spool->rest + (spooled->offset - spool->filed_bytes),
			      spooled->size);
	if (pread(spool->fd, text, spooled->size, (off_t)spooled->offset) == (ssize_t)spooled->size)
		return text;
	perror("contest: cannot read a temporary file back");
	abort();
}

void spool_free(struct spool *spool)
{
	if (!spool)
		return;
	close_at(&spool->fd);
	free(spool->rest);
	free(spool);
}
