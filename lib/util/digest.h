/* Checksums that tell whether a filesystem gave back what it was given. They can be forged. */
#pragma once

#include "lib/util/error.h"

#define DIGEST_START UINT64_C(0xcbf29ce484222325)

/* These continue a digest, so pieces give the digest of their whole. */
uint64_t digest_bytes(uint64_t digest, const void *data, size_t size);
/* Includes the final zero, so that two texts differ from their concatenation. */
uint64_t digest_text(uint64_t digest, const char *text);
int digest_file(uint64_t *digest, int dir_fd, const char *name, struct error *err);
/* Digests a tree's paths, types and contents, in whatever order the directories give them. */
int digest_tree(const char *root, uint64_t *digest, struct error *err);
