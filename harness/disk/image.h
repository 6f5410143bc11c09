/*
 * Disk images. One has no name, so it is gone with its last descriptor, however contest ends.
 *
 * The first write to a block of a file costs the host's filesystem an allocation or a change of
 * extents, which must not be timed. So an image is written through once, and is then kept for
 * the next filesystem of that size in that directory.
 */
#pragma once

#include "lib/util/error.h"

struct image {
	int fd;
	const char *directory;
	uint64_t size_bytes;
	bool sparse; /* it does not hold all its space, though it has been written */
};

/* Returns a written image without signatures, or NULL. */
struct image *image_take(const char *directory, uint64_t size_bytes, struct error *err);
/* Opens the image again, with flags of its own. Returns a descriptor or -1. */
int image_open(const struct image *image, int flags);
/* Writes the holes that mkfs has made by zeroing. Nothing may write meanwhile. */
int image_fill_holes(const struct image *image, struct error *err);
/* An image that nothing can write to any more may be kept for image_take(). */
void image_put_back(struct image *image, bool keep);
void image_free_kept(void);

/* Makes `to` equal to `from`, and writes only where they differ. Nothing may use them meanwhile. */
int image_copy(int from, int to, uint64_t size_bytes, struct error *err);
/* Makes an image in which only written data takes space. Returns a descriptor. */
int image_create_sparse(const char *directory, uint64_t size_bytes, struct error *err);
