/* A seccomp filter that refuses the system calls which change files. */
#pragma once

#include "lib/util/error.h"

/* Filters this process and its children for good. Open descriptors and unnamed files still work. */
int read_only_enter(struct error *err);
