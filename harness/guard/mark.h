/*
 * Tells a device with nothing to lose from one with data that has no signature, by reading its
 * ends and blocks throughout. A run leaves a mark in the first sector: a checksum of those blocks.
 */
#pragma once

#include "lib/util/error.h"

/* Fails unless the blocks are blank, or are as they were when the device was marked. */
int mark_refuse_data(int fd, struct error *err);
int mark_write(int fd, struct error *err);
