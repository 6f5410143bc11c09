/*
 * Messages between host and guest: one JSON object to a line, over a serial port of the guest.
 * An empty line is a heartbeat. A line of the guest's that waits for the host ends in QUESTION_END.
 */
#pragma once

#include "harness/engine/uml_clock.h"
#include "lib/util/json.h"

/*
 * The host sends at most this much at a time, and the guest asks for more with an empty question.
 * Once the 4K buffer of its terminal has filled, User-Mode Linux never reads from it again.
 */
#define CHANNEL_PIECE_BYTES ((size_t)1024)

struct channel {
	int fd;
	char *pending;
	size_t length;
};

/* `end` is a newline or QUESTION_END. With no message, the line is empty. */
char *channel_line(const json_t *message, char end);
int channel_write(const struct channel *channel, const char *bytes, size_t size, struct error *err);
/* The guest's side: a whole line at once. */
int channel_send(const struct channel *channel, const json_t *message, char end, struct error *err);
/* One read. Returns false at the end of the input. */
bool channel_fill(struct channel *channel);
/* Sets *message to the next whole one that has been read, or to NULL. */
int channel_take(struct channel *channel, json_t **message, struct error *err);
void channel_close(struct channel *channel);
