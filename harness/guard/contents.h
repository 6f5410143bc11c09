/*
 * What an open device holds: the filesystems, volumes and partition tables that libblkid finds, or
 * data without a signature, which shows in its ends and in blocks throughout. A run leaves a mark
 * in the first sector: a checksum of those blocks.
 */
#pragma once

#include "lib/util/strv.h"

/* Fails, naming the signature, if the device has any; or if the device cannot be read. */
int signatures_refuse(int fd, struct error *err);
int signatures_erase(int fd, struct error *err);
/* The UUID of the device's one filesystem or volume, or NULL. */
char *signatures_uuid(int fd);
/* Adds every UUID on the device and in its table's partitions, known to the kernel or not. */
void signatures_all_uuids(int fd, struct strv *uuids);

/* Fails unless the blocks are blank, or are as they were when the device was marked. */
int mark_refuse_data(int fd, struct error *err);
int mark_write(int fd, struct error *err);
