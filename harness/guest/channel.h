/*
 * Messages between host and guest: one JSON object to a line, over a serial port of the guest.
 * An empty line is a heartbeat.
 */
#pragma once

#include "lib/json.h"

struct channel {
	int fd;
	char *pending;
	size_t length;
};

int channel_send(const struct channel *channel, const json_t *message, struct error *err);
/* One read. Returns false at the end of the input. */
bool channel_fill(struct channel *channel);
/* Sets *message to the next whole one that has been read, or to NULL. */
int channel_take(struct channel *channel, json_t **message, struct error *err);
void channel_close(struct channel *channel);
