/* The image of a filesystem that has failed: it is checked, and kept beside the results. */
#pragma once

#include "harness/disk/disk.h"
#include "harness/record/sample.h"

#define FILESYSTEM_FAILED "the filesystem failed"

/* A read-only descriptor that outlasts the disk; or -1 unless that is an image of contest's. */
int failed_image_open(const struct disk *disk);
/* Sets the sample's `check` and `kept`. Nothing may have the image mounted any more. */
void failed_image_examine(int image, const char *type, const char *console, struct sample *sample);
