/* What the fuzzers share. Each is one file that defines the function below; see fuzz.mk. */
#pragma once

#include "lib/util/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A claim that does not hold is a finding, like a crash. */
#define REQUIRE(claim) fuzz_require(claim, #claim, __FILE__, __LINE__)
void fuzz_require(bool holds, const char *claim, const char *file, int line);

/* Puts the bytes in a file in memory, and returns its path. It lasts until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);
/*
 * Reads the bytes as "contest report NAME" would, and prints a format or a comparison. The bytes
 * choose which, since printing them all would leave time for few inputs.
 */
void fuzz_report(const char *name, const uint8_t *data, size_t size);
