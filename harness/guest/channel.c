#include "harness/guest/channel.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/fs/file.h"

#define READ_BYTES 4096
#define LONGEST_MESSAGE ((size_t)16 << 20)

char *channel_line(const json_t *message, char end)
{
	AUTO_FREE char *text =
		message ? must(json_dumps(message, JSON_COMPACT | JSON_ENSURE_ASCII)) : NULL;

	return xprintf("%s%c", text ? text : "", end);
}

int channel_write(const struct channel *channel, const char *bytes, size_t size, struct error *err)
{
	return fd_write_all(channel->fd, bytes, size) ?
		       fail_errno(err, "its serial line is closed") :
		       0;
}

int channel_send(const struct channel *channel, const json_t *message, char end, struct error *err)
{
	AUTO_FREE char *line = channel_line(message, end);

	/* A terminal keeps one write together, so no heartbeat lands inside the line. */
	return channel_write(channel, line, strlen(line), err);
}

bool channel_fill(struct channel *channel)
{
	ssize_t got;

	channel->pending = must(realloc(channel->pending, channel->length + READ_BYTES + 1));
	got = read(channel->fd, channel->pending + channel->length, READ_BYTES);
	if (got > 0)
		channel->length += (size_t)got;
	channel->pending[channel->length] = '\0';
	return got > 0;
}

int channel_take(struct channel *channel, json_t **message, struct error *err)
{
	static const char ends[] = { '\n', QUESTION_END, '\0' };
	const char *end;

	*message = NULL;
	while (!*message && channel->length && (end = strpbrk(channel->pending, ends))) {
		const size_t size = (size_t)(end - channel->pending);
		json_error_t problem;

		if (size && !(*message = json_loadb(channel->pending, size, 0, &problem)))
			return fail(err, "a message on its serial line is damaged: %s",
				    problem.text);
		channel->length -= size + 1;
		memmove(channel->pending, end + 1, channel->length + 1);
	}
	return channel->length > LONGEST_MESSAGE ? fail(err, "a message has no end") : 0;
}

void channel_close(struct channel *channel)
{
	close_at(&channel->fd);
	free(channel->pending);
	*channel = (struct channel){ .fd = -1 };
}
