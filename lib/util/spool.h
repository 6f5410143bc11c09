/*
 * Texts that are put by and seldom read. The first few megabytes stay in memory, and the rest goes
 * to a file with no name in TMPDIR or /var/tmp, or stays in memory too if that cannot be written.
 */
#pragma once

#include "lib/util/base.h"

struct spool;

struct spooled {
	const struct spool *spool; /* NULL: there is no text */
	uint64_t offset;
	size_t size;
};

/* *spool may start as NULL. */
struct spooled spool_add(struct spool **spool, const char *text, size_t size);
/* A copy, or NULL if there is no text. Aborts if it is lost, as when memory runs out. */
char *spool_text(const struct spooled *spooled);
void spool_free(struct spool *spool);
