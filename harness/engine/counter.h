/* The CPU's time-stamp counter, which programs may read in place of the kernel's clock. */
#pragma once

#include <stdint.h>

/* 0 where User-Mode Linux does not run. */
static inline uint64_t counter_read(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}
