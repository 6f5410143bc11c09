#include "lib/fs/commit_log.h"

#include <unistd.h>

const char *const sync_call_names[] = { "fsync", "fdatasync", NULL };

struct commit_log commit_log_new(size_t record_bytes, enum sync_call call, uint64_t seed)
{
	return (struct commit_log){ NO_STREAM, noise_new(seed), record_bytes, call };
}

int commit_log_write(struct commit_log *log, uint64_t records, struct error *err)
{
	for (uint64_t i = 0; i < records; i++)
		if (stream_write(&log->out, noise_next(&log->noise, log->record_bytes),
				 log->record_bytes, err))
			return -1;
	if ((log->call == CALL_FSYNC ? fsync : fdatasync)(log->out.fd))
		return fail_errno(err, "cannot sync %s", log->out.name);
	return 0;
}

void commit_log_free(struct commit_log *log)
{
	stream_drop(&log->out);
	noise_free(&log->noise);
}
