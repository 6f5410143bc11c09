#include "lib/fs/wordcount.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Counts without a branch, which text would mispredict at every word. */
static void add_bytes(struct wordcount *count, const char *data, size_t size)
{
	uint32_t in_word = count->in_word;
	uint64_t lines = 0;
	uint64_t words = 0;

	for (size_t i = 0; i < size; i++) {
		const uint32_t byte = (unsigned char)data[i];
		const uint32_t printable = byte - '!' <= '~' - '!';
		const uint32_t space = (byte == ' ') | (byte - '\t' <= '\r' - '\t');

		lines += byte == '\n';
		words += printable & ~in_word;
		in_word = printable | (in_word & ~space);
	}
	count->lines += lines;
	count->words += words;
	count->in_word = in_word;
}

#ifdef __x86_64__
#define VECTOR_BYTES 32
#define WITH_AVX2 __attribute__((target("avx2,popcnt")))

/* A bit for each byte from `low` to `high`, both of which are ASCII. */
WITH_AVX2 static uint64_t between(__m256i bytes, char low, char high)
{
	const __m256i from_low = _mm256_cmpgt_epi8(bytes, _mm256_set1_epi8((char)(low - 1)));
	const __m256i above = _mm256_cmpgt_epi8(bytes, _mm256_set1_epi8(high));

	return (uint32_t)_mm256_movemask_epi8(_mm256_andnot_si256(above, from_low));
}

/* Returns how many bytes it has counted. */
WITH_AVX2 static size_t add_vectors(struct wordcount *count, const char *data, size_t size)
{
	uint64_t in_word = count->in_word;
	uint64_t lines = 0;
	uint64_t words = 0;
	size_t done = 0;

	for (; size - done >= VECTOR_BYTES; done += VECTOR_BYTES) {
		const __m256i bytes = _mm256_loadu_si256((const void *)(data + done));
		const uint64_t printable = between(bytes, '!', '~');
		const uint64_t no_space =
			~(between(bytes, '\t', '\r') | between(bytes, ' ', ' ')) & UINT32_MAX;
		/* In this sum a printable byte starts a carry, and only a space stops one. */
		const uint64_t after_word = (no_space + printable + in_word) ^ no_space ^ printable;

		lines += (uint64_t)__builtin_popcountll(between(bytes, '\n', '\n'));
		words += (uint64_t)__builtin_popcountll(printable & ~after_word);
		in_word = after_word >> VECTOR_BYTES;
	}
	count->lines += lines;
	count->words += words;
	count->in_word = in_word;
	return done;
}
#endif

void wordcount_add(struct wordcount *count, const char *data, size_t size)
{
	size_t done = 0;

#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2"))
		done = add_vectors(count, data, size);
#endif
	add_bytes(count, data + done, size - done);
	count->bytes += size;
}
