/* Disk images. One has no name, so it is gone with its last descriptor, however contest ends. */
#pragma once

#include "lib/util/error.h"

/* Returns a descriptor. *sparse is set if the space could not be reserved in advance. */
int image_create(const char *directory, uint64_t size_bytes, bool *sparse, struct error *err);
/* One in which only written data takes space. */
int image_create_sparse(const char *directory, uint64_t size_bytes, struct error *err);
