#include "harness/proc/logtail.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/util/strv.h"
#include "lib/util/text.h"

/* No more is shown, so that the lines fit in an error. */
#define SHOWN_BYTES 3000

void logtail_add(struct logtail *tail, const char *data, size_t size)
{
	for (size_t i = size - min_u64(size, LOGTAIL_BYTES); i < size; i++)
		tail->bytes[(tail->written + i) % LOGTAIL_BYTES] = data[i];
	tail->written += size;
}

bool logtail_read(struct logtail *tail, int fd)
{
	char buffer[64 * 1024];
	const ssize_t got = read(fd, buffer, sizeof(buffer));

	if (got > 0)
		logtail_add(tail, buffer, (size_t)got);
	return got > 0 || (got < 0 && errno == EAGAIN);
}

static char *last_bytes(const struct logtail *tail, size_t most)
{
	const uint64_t written = tail->written;
	const size_t size = min_u64(written, most);
	char *text = xcalloc(size + 1, 1);

	for (size_t i = 0; i < size; i++) {
		text[i] = tail->bytes[(written - size + i) % LOGTAIL_BYTES];
		if (text[i] == '\0' || text[i] == '\t')
			text[i] = ' ';
	}
	return text;
}

char *logtail_since(const struct logtail *tail, uint64_t written)
{
	return last_bytes(tail, min_u64(tail->written - written, LOGTAIL_BYTES));
}

char *logtail_find(const struct logtail *tail, const char *words)
{
	AUTO_FREE char *text = last_bytes(tail, LOGTAIL_BYTES);
	char *found = strstr(text, words);

	if (!found)
		return NULL;
	found[strcspn(found, "\r\n")] = '\0';
	return text_printable(found);
}

char *logtail_text(const struct logtail *tail)
{
	AUTO_FREE char *text = last_bytes(tail, SHOWN_BYTES);
	AUTO_STRV struct strv lines = { 0 };
	AUTO_STRV struct strv shown = { 0 };

	strv_split(&lines, text, "\r\n");
	for (size_t i = lines.count - min_u64(lines.count, LOGTAIL_LINES); i < lines.count; i++) {
		AUTO_FREE char *line = text_printable(lines.items[i]);

		strv_addf(&shown, "  | %s", line);
	}
	return shown.count ? strv_join(&shown, "\n") : NULL;
}
