/* The filesystems, volumes and partition tables that libblkid finds on an open device. */
#pragma once

#include "lib/util/strv.h"

/* Fails, naming it, if there is any; or if the device cannot be read. */
int signatures_refuse(int fd, struct error *err);
int signatures_erase(int fd, struct error *err);
/* Of the one filesystem or volume on it, or NULL. */
char *signatures_uuid(int fd);
/* Adds every UUID on it, and in the partitions of its table, known to the kernel or not. */
void signatures_all_uuids(int fd, struct strv *uuids);
