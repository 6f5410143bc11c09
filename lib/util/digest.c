#include "lib/util/digest.h"

#include <fcntl.h>
#include <string.h>

#include "lib/fs/stream.h"
#include "lib/fs/tree.h"
#include "lib/util/random.h"

/* FNV-1a. */
uint64_t digest_bytes(uint64_t digest, const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		digest = (digest ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
	return digest;
}

uint64_t digest_text(uint64_t digest, const char *text)
{
	return digest_bytes(digest, text, strlen(text) + 1);
}

int digest_file(uint64_t *digest, int dir_fd, const char *name, struct error *err)
{
	const int fd = openat(dir_fd, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	AUTO_STREAM struct stream in = stream_adopt(fd, name, false, &plain_io);
	char buffer[64 * 1024];
	ssize_t got;

	if (fd < 0)
		return fail_errno(err, "cannot read %s", name);
	while ((got = stream_read(&in, buffer, sizeof(buffer), err)) > 0)
		*digest = digest_bytes(*digest, buffer, (size_t)got);
	return got < 0 ? -1 : 0;
}

static int add_entry(const struct walk_entry *entry, void *arg, struct error *err)
{
	uint64_t digest = digest_text(DIGEST_START, entry->path);

	if (S_ISREG(entry->st.st_mode) && digest_file(&digest, entry->dir_fd, entry->name, err))
		return -1;
	if (S_ISLNK(entry->st.st_mode)) {
		AUTO_FREE char *to = tree_read_link(entry, err);

		if (!to)
			return -1;
		digest = digest_bytes(digest, to, strlen(to));
	}
	*(uint64_t *)arg += seed_mix(digest, entry->st.st_mode & S_IFMT);
	return 0;
}

int digest_tree(const char *root, uint64_t *digest, struct error *err)
{
	const struct walk walk = { .flags = WALK_SOURCE | WALK_TYPES_ONLY,
				   .enter = add_entry,
				   .arg = digest };

	*digest = 0;
	return walk_tree(root, &walk, err);
}
