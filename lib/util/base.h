/*
 * Allocation that cannot fail, and variables that release themselves when they go out of scope.
 * Running out of memory exits; the supervisors and the janitor (harness/proc) clean up after that.
 * GLib allocates with malloc(), so free() and AUTO_FREE release its strings too.
 */
#pragma once

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CONTEST_VERSION "0.7.0"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define AUTO_FREE __attribute__((cleanup(free_at)))
#define AUTO_CLOSE __attribute__((cleanup(close_at)))

/* A counter that could not be read. It is null in JSON and never takes part in a sum. */
#define UNKNOWN INT64_C(-1)

/* The C library's NAN and INFINITY are floats, which clang's -Wdouble-promotion reports. */
#undef NAN
#define NAN __builtin_nan("")
#undef INFINITY
#define INFINITY __builtin_inf()

/* Makes the libraries' failed allocations end the process as ours do, and sets its status. */
void exit_when_out_of_memory(int status);
_Noreturn void out_of_memory(void);
/* Returns its argument, the result of an allocation, unless that is NULL. */
void *must(void *allocated) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
/* Zeroed memory that stays shared with forked processes. munmap() releases it. */
void *xshared(size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
char *xvprintf(const char *format, va_list args) PRINTF_LIKE(1, 0) __attribute__((returns_nonnull));

/* Makes room for one more element, zeroed, in an array that has only ever grown this way. */
void *array_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
#define ARRAY_PUSH(array, count) \
	((array) = array_grow(array, count, sizeof(__typeof__(*(array)))), &(array)[(count)++])

void free_at(void *pointer_to_pointer);
/* Closes *fd if it is open and sets it to -1. Keeps errno. */
void close_at(int *fd);

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static inline int64_t min_i64(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t round_up(uint64_t value, uint64_t step)
{
	return (value + step - 1) / step * step;
}

static inline double counter_figure(int64_t counter)
{
	return counter == UNKNOWN ? NAN : (double)counter;
}

static inline int64_t counter_sum(int64_t a, int64_t b)
{
	return a == UNKNOWN || b == UNKNOWN ? UNKNOWN : a + b;
}

/* How far a counter moved between two readings, either of which may be UNKNOWN. */
static inline int64_t counter_change(int64_t before, int64_t after)
{
	return before == UNKNOWN || after < before ? UNKNOWN : after - before;
}
