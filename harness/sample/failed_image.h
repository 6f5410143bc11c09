/* The image of a filesystem that has failed: it is checked, and kept beside the results. */
#pragma once

#include "harness/disk/disk.h"
#include "harness/record/sample.h"

#define FILESYSTEM_FAILED "the filesystem failed"

/* Opens the disk's image read-only, to outlast the disk; -1 unless contest made that image. */
int failed_image_open(const struct disk *disk);
/* Sets the sample's `check` and `kept`. Nothing may have the image mounted any more. */
void failed_image_examine(int image, const char *type, const char *console, struct sample *sample);
