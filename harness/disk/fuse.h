/* Serves a model to the host's kernel, as one file under FUSE, on which a loop device is put. */
#pragma once

#include "harness/disk/server.h"

/* Fails if this machine has no FUSE. */
int fuse_disk_check(struct error *err);
/* Makes the file `path` and mounts over it. Returns the descriptor for fuse_disk_serve(). */
int fuse_disk_mount(const char *path, struct error *err);
/* Serves the model until the file is unmounted and closed. */
int fuse_disk_serve(struct server *server, int fuse_fd, struct error *err);
