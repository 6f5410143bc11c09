#include "kernels/fileops/actions.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/fs/pack.h"
#include "lib/fs/unpack.h"
#include "lib/util/digest.h"
#include "lib/util/random.h"

#define NAME_BYTES 64
#define SPARE_TREE "verified"

static const char *entry_path(const struct action_args *args, uint64_t index, char *path)
{
	snprintf(path, NAME_BYTES, "%s/%" PRIu64, args->to, index);
	return path;
}

static int expect(const char *what, const char *path, uint64_t found, uint64_t wanted,
		  struct error *err)
{
	if (found == wanted)
		return 0;
	return fail(err, "%s has %" PRIu64 " %s, and should have %" PRIu64, path, found, what,
		    wanted);
}

static int expect_entries(const char *path, uint64_t wanted, struct error *err)
{
	struct tree_size tree_size;

	return tree_size_of(path, &tree_size, err) ?
		       -1 :
		       expect("entries", path, tree_size.entries, wanted, err);
}

static int expect_digest(const char *path, uint64_t found, uint64_t wanted, struct error *err)
{
	return found == wanted ? 0 : fail(err, "%s has the wrong contents", path);
}

static int make_parent(const struct action_args *args, struct error *err)
{
	return directory_make(args->to, err);
}

static int create_entries(const struct action_args *args, struct error *err)
{
	char path[NAME_BYTES];

	for (uint64_t i = 0; i < args->amount; i++)
		if (args->directories ? directory_make(entry_path(args, i, path), err) :
					file_create(entry_path(args, i, path), "", err))
			return -1;
	return 0;
}

static int look_up_entries(const struct action_args *args, struct error *err)
{
	char path[NAME_BYTES];
	struct stat st;

	for (uint64_t i = 0; i < args->amount; i++) {
		if (lstat(entry_path(args, i, path), &st))
			return fail_errno(err, "cannot find %s", path);
		if ((st.st_mode & S_IFMT) != (args->directories ? S_IFDIR : S_IFREG))
			return fail(err, "%s is of the wrong type", path);
	}
	return 0;
}

static int delete_entries(const struct action_args *args, struct error *err)
{
	char path[NAME_BYTES];

	for (uint64_t i = 0; i < args->amount; i++)
		if ((args->directories ? rmdir : unlink)(entry_path(args, i, path)))
			return fail_errno(err, "cannot remove %s", path);
	return 0;
}

static int verify_entries(const struct action_args *args, struct error *err)
{
	return expect_entries(args->to, args->amount, err);
}

static int verify_no_entries(const struct action_args *args, struct error *err)
{
	return expect_entries(args->to, 0, err);
}

const struct action action_create_entries = { make_parent, create_entries, verify_entries };
const struct action action_look_up_entries = { NULL, look_up_entries, verify_entries };
const struct action action_delete_entries = { NULL, delete_entries, verify_no_entries };

static int place_archive(const struct action_args *args, struct error *err)
{
	return stream_write_file(args->to, args->archive_bytes, args->archive, NULL, err);
}

static int verify_file(const char *path, uint64_t wanted, struct error *err)
{
	uint64_t found = DIGEST_START;

	return digest_file(&found, AT_FDCWD, path, err) ? -1 :
							  expect_digest(path, found, wanted, err);
}

static int verify_archive(const struct action_args *args, struct error *err)
{
	return verify_file(args->to, digest_bytes(DIGEST_START, args->archive, args->archive_bytes),
			   err);
}

static int unzip(const struct action_args *args, struct error *err)
{
	return unpack_zip(args->from, args->to, err);
}

static int zip(const struct action_args *args, struct error *err)
{
	return pack_zip(args->from, args->to, err);
}

static int copy_tree(const struct action_args *args, struct error *err)
{
	return tree_copy(args->from, args->to, err);
}

static int delete_tree(const struct action_args *args, struct error *err)
{
	return tree_remove(args->to, NULL, err);
}

static int verify_tree(const struct action_args *args, struct error *err)
{
	uint64_t found;

	return digest_tree(args->to, &found, err) ?
		       -1 :
		       expect_digest(args->to, found, args->tree_digest, err);
}

static int verify_zip(const struct action_args *args, struct error *err)
{
	uint64_t found;

	if (unpack_zip(args->to, SPARE_TREE, err) || digest_tree(SPARE_TREE, &found, err) ||
	    expect_digest(args->to, found, args->tree_digest, err))
		return -1;
	return tree_remove(SPARE_TREE, NULL, err);
}

static int verify_gone(const struct action_args *args, struct error *err)
{
	return access(args->to, F_OK) && errno == ENOENT ? 0 :
							   fail(err, "%s is still there", args->to);
}

static int copy_file(const struct action_args *args, struct error *err)
{
	return stream_copy_file(args->from, args->to, err);
}

static int verify_copy(const struct action_args *args, struct error *err)
{
	uint64_t wanted = DIGEST_START;

	return digest_file(&wanted, AT_FDCWD, args->from, err) ? -1 :
								 verify_file(args->to, wanted, err);
}

const struct action action_place_archive = { NULL, place_archive, verify_archive };
const struct action action_unzip = { NULL, unzip, verify_tree };
const struct action action_zip = { NULL, zip, verify_zip };
const struct action action_copy_tree = { NULL, copy_tree, verify_tree };
const struct action action_delete_tree = { NULL, delete_tree, verify_gone };
const struct action action_copy_file = { NULL, copy_file, verify_copy };

static int write_noise(const char *path, const struct action_args *args, struct error *err)
{
	AUTO_NOISE struct noise noise = noise_new(args->seed);

	return stream_write_file(path, args->amount, NULL, &noise, err);
}

static int create_file(const struct action_args *args, struct error *err)
{
	return write_noise(args->to, args, err);
}

/* Reads the file, and compares it with the noise `wanted` unless that is NULL. */
static int read_pieces(const struct action_args *args, struct noise *wanted, struct error *err)
{
	AUTO_STREAM struct stream in = NO_STREAM;
	char piece[FILEOPS_PIECE_BYTES];
	ssize_t got;

	if (stream_open(&in, args->to, &plain_io, err))
		return -1;
	while ((got = stream_read(&in, piece, sizeof(piece), err)) > 0)
		if (wanted && memcmp(piece, noise_next(wanted, (size_t)got), (size_t)got) != 0)
			return fail(err, "%s has the wrong contents", args->to);
	return got < 0 ? -1 : expect("bytes", args->to, (uint64_t)in.position, args->amount, err);
}

static int read_file(const struct action_args *args, struct error *err)
{
	return read_pieces(args, NULL, err);
}

static int verify_noise(const struct action_args *args, struct error *err)
{
	AUTO_NOISE struct noise noise = noise_new(args->seed);

	return read_pieces(args, &noise, err);
}

static int make_whole(const struct action_args *args, struct error *err)
{
	return write_noise(args->from, args, err) ? -1 : make_parent(args, err);
}

static int split(const struct action_args *args, struct error *err)
{
	AUTO_STREAM struct stream in = NO_STREAM;
	char piece[FILEOPS_PIECE_BYTES];
	char path[NAME_BYTES];
	ssize_t got;

	if (stream_open(&in, args->from, &plain_io, err))
		return -1;
	for (uint64_t i = 0; (got = stream_read(&in, piece, args->piece_bytes, err)) > 0; i++)
		if (stream_write_file(entry_path(args, i, path), (uint64_t)got, piece, NULL, err))
			return -1;
	return got < 0 ? -1 : 0;
}

static int verify_pieces(const struct action_args *args, struct error *err)
{
	const uint64_t pieces = args->amount / args->piece_bytes;
	uint64_t joined = DIGEST_START;
	char path[NAME_BYTES];

	if (expect_entries(args->to, pieces, err))
		return -1;
	for (uint64_t i = 0; i < pieces; i++)
		if (digest_file(&joined, AT_FDCWD, entry_path(args, i, path), err))
			return -1;
	return verify_file(args->from, joined, err) ?
		       fail(err, "the pieces in %s do not make up their file", args->to) :
		       0;
}

const struct action action_create_file = { NULL, create_file, verify_noise };
const struct action action_read_file = { NULL, read_file, verify_noise };
const struct action action_split = { make_whole, split, verify_pieces };
