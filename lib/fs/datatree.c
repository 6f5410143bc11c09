#include "lib/fs/datatree.h"

#include <gsl/gsl_randist.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lib/fs/builder.h"
#include "lib/fs/stream.h"
#include "lib/util/random.h"

#define FILES_PER_DIRECTORY 16
#define DIRECTORIES_PER_GROUP 32
#define MEDIAN_FILE_BYTES 5000.0
#define SIZE_SIGMA 1.4
#define LONGEST_WORD 32
#define SHAPE_SEED 2003

static size_t next_size(gsl_rng *shape, uint64_t left)
{
	const double size = gsl_ran_lognormal(shape, log(MEDIAN_FILE_BYTES), SIZE_SIGMA);

	return (size_t)min_u64(min_u64((uint64_t)size + 1, NOISE_BYTES), left);
}

struct tree_size datatree_size(uint64_t bytes)
{
	AUTO_RNG gsl_rng *shape = rng_new(SHAPE_SEED);
	struct tree_size tree_size = { 0 };

	for (uint64_t file = 0; tree_size.bytes < bytes; file++) {
		if (file % ((uint64_t)FILES_PER_DIRECTORY * DIRECTORIES_PER_GROUP) == 0)
			tree_size_add(&tree_size, 0);
		if (file % FILES_PER_DIRECTORY == 0)
			tree_size_add(&tree_size, 0);
		tree_size_add(&tree_size, next_size(shape, bytes - tree_size.bytes));
	}
	return tree_size;
}

static int make_file(struct builder *builder, uint64_t file, const void *data, size_t size,
		     struct error *err)
{
	const uint64_t directory = file / FILES_PER_DIRECTORY;
	char path[96] = "";
	AUTO_STREAM struct stream out = stream_adopt(-1, path, true, &plain_io);

	snprintf(path, sizeof(path), "group%" PRIu64 "/dir%" PRIu64 "/file%" PRIu64,
		 directory / DIRECTORIES_PER_GROUP, directory, file);
	out.fd = builder_file(builder, path, 0644, err);
	if (out.fd < 0 || stream_write(&out, data, size, err))
		return -1;
	return stream_close(&out, err);
}

/* Each byte of noise picks a word, a new line, or itself as a letter. */
static const char *as_text(const unsigned char *noise, size_t size, char *text)
{
	static const char *const words[] = {
		"static ",  "struct ",	   "return ", "if (",	   "int ",    "unsigned long ",
		"->",	    " = ",	   "(",	      ");\n\t",	   ", ",      "NULL",
		"_lock",    "inode",	   "page",    "0;\n}\n\n", "const ",  "err",
		"flags & ", "goto out;\n", "size",    "\t",	   "/* the ", " */\n",
	};

	for (size_t used = 0; used < size; noise++) {
		if (*noise < 8 * COUNT_OF(words))
			used = (size_t)(stpcpy(text + used, words[*noise % COUNT_OF(words)]) -
					text);
		else
			text[used++] = (char)('a' + *noise % 26);
	}
	return text;
}

static int make_tree(const char *root, uint64_t bytes, uint64_t seed, char *text, struct error *err)
{
	AUTO_RNG gsl_rng *shape = rng_new(SHAPE_SEED);
	AUTO_NOISE struct noise noise = noise_new(seed);
	AUTO_BUILDER struct builder builder = NO_BUILDER;

	if (builder_open(&builder, root, err))
		return -1;
	for (uint64_t file = 0; bytes > 0; file++) {
		const size_t size = next_size(shape, bytes);
		const void *data = noise_next(&noise, size);

		if (make_file(&builder, file, text ? as_text(data, size, text) : data, size, err))
			return -1;
		bytes -= size;
	}
	return 0;
}

int datatree_make(const char *root, uint64_t bytes, uint64_t seed, struct error *err)
{
	return make_tree(root, bytes, seed, NULL, err);
}

int datatree_make_text(const char *root, uint64_t bytes, uint64_t seed, struct error *err)
{
	AUTO_FREE char *text = xcalloc(NOISE_BYTES + LONGEST_WORD, 1);

	return make_tree(root, bytes, seed, text, err);
}
