/* A file that is written in small records and synced after each write, as a database's log is. */
#pragma once

#include "lib/fs/stream.h"

enum sync_call {
	CALL_FSYNC,
	CALL_FDATASYNC,
};

/* The names stand in the order of enum sync_call, and end with NULL. */
extern const char *const sync_call_names[];

struct commit_log {
	struct stream out; /* the caller opens it */
	struct noise noise;
	size_t record_bytes;
	enum sync_call call;
};

#define AUTO_COMMIT_LOG __attribute__((cleanup(commit_log_free)))

struct commit_log commit_log_new(size_t record_bytes, enum sync_call call, uint64_t seed);
/* Writes so many records, each with a call of its own, and syncs the file once. */
int commit_log_write(struct commit_log *log, uint64_t records, struct error *err);
void commit_log_free(struct commit_log *log);
