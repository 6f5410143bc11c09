#include "lib/wordcount.h"

/* Without a branch, which text would mispredict at every word. */
void wordcount_add(struct wordcount *count, const char *data, size_t size)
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
	count->bytes += size;
	count->in_word = in_word;
}
