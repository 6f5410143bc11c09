#include "lib/workload/source.h"

#include <fnmatch.h>
#include <gsl/gsl_randist.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "lib/fs/builder.h"
#include "lib/fs/file.h"
#include "lib/fs/pack.h"
#include "lib/fs/unpack.h"
#include "lib/util/digest.h"
#include "lib/util/random.h"
#include "lib/util/text.h"

/* A generated tree has the file sizes and fan-out of a source tree. */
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

struct source source_generated(uint64_t bytes)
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
	return (struct source){ .kind = SOURCE_GENERATED, .tree_size = tree_size };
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

/* Given a buffer for `text`, this fills the files with text in place of noise. */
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

int source_make_empty_files(const char *root, uint64_t files, struct error *err)
{
	AUTO_BUILDER struct builder builder = NO_BUILDER;

	if (builder_open(&builder, root, err))
		return -1;
	for (uint64_t file = 0; file < files; file++)
		if (make_file(&builder, file, NULL, 0, err))
			return -1;
	return 0;
}

char *source_of_distribution(struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	directory_names("/usr/src", &names);
	for (size_t i = names.count; i-- > 0;)
		if (fnmatch("linux-source-*.tar*", names.items[i], 0) == 0)
			return xprintf("/usr/src/%s", names.items[i]);
	error_set(err, "there is no kernel source in /usr/src; install the package linux-source");
	return NULL;
}

static int lacks_landmark(const char *path, const char *landmark, struct error *err)
{
	return fail(err, "%s is not the right kind of tree: it has no %s at its top", path,
		    landmark);
}

static int survey_tarball(struct source *source, const char *landmark, struct error *err)
{
	struct tarball_summary survey = { 0 };
	int result = unpack_summarise(source->path, &survey, err);

	if (result == 0 && landmark && !strv_has(&survey.shallow, landmark))
		result = lacks_landmark(source->path, landmark, err);
	source->tree_size = survey.tree_size;
	source->compressed = survey.compressed;
	strv_free(&survey.shallow);
	return result;
}

int source_find(struct source *source, const char *path, const char *landmark, struct error *err)
{
	struct stat st;

	*source = (struct source){ .path = path };
	if (stat(path, &st))
		return fail_errno(err, "cannot read %s", path);
	if (!S_ISDIR(st.st_mode) && !S_ISREG(st.st_mode))
		return fail(err, "%s is neither a directory nor a tarball", path);
	source->kind = S_ISDIR(st.st_mode) ? SOURCE_DIRECTORY : SOURCE_TARBALL;
	if (S_ISDIR(st.st_mode) && landmark && !file_exists("%s/%s", path, landmark))
		return lacks_landmark(path, landmark, err);
	return 0;
}

int source_survey(struct source *source, const char *path, const char *landmark, struct error *err)
{
	if (source_find(source, path, landmark, err) ||
	    (source->kind == SOURCE_DIRECTORY ? tree_size_of(path, &source->tree_size, err) :
						survey_tarball(source, landmark, err)))
		return -1;
	return source->tree_size.entries ? 0 : fail(err, "%s is empty", path);
}

/* The time of the last change cannot be set back, as that of the last modification can. */
static uint64_t stamp_of(const char *path, const struct stat *st)
{
	const int64_t facts[] = { (int64_t)st->st_ino, st->st_size, st->st_ctim.tv_sec,
				  st->st_ctim.tv_nsec };

	return digest_bytes(digest_bytes(DIGEST_START, path, strlen(path)), facts, sizeof(facts));
}

/* A run that is started in the tree changes its directories' times, and adds its results. */
static int add_stamp(const struct walk_entry *entry, void *arg, struct error *err)
{
	(void)err;
	if (!S_ISDIR(entry->st.st_mode) && !text_ends(entry->name, ".jsonl"))
		*(uint64_t *)arg += seed_mix(stamp_of(entry->path, &entry->st), 0);
	return 0;
}

int source_stamp(const struct source *source, uint64_t *stamp, struct error *err)
{
	const struct walk walk = { .flags = WALK_SOURCE, .enter = add_stamp, .arg = stamp };
	struct stat st;

	*stamp = 0;
	if (source->kind == SOURCE_DIRECTORY)
		return walk_tree(source->path, &walk, err);
	if (stat(source->path, &st))
		return fail_errno(err, "cannot read %s", source->path);
	*stamp = stamp_of(source->path, &st);
	return 0;
}

int source_copy(const struct source *source, const char *root, uint64_t seed, struct error *err)
{
	if (source->kind == SOURCE_GENERATED)
		return make_tree(root, source->tree_size.bytes, seed, NULL, err);
	if (source->kind == SOURCE_DIRECTORY)
		return tree_copy_sorted(source->path, root, source->omits, err);
	return unpack_part(source->path, root, source->omits, err);
}

int source_copy_text(const struct source *source, const char *root, uint64_t seed,
		     struct error *err)
{
	AUTO_FREE char *text = xcalloc(NOISE_BYTES + LONGEST_WORD, 1);

	if (source->kind == SOURCE_GENERATED)
		return make_tree(root, source->tree_size.bytes, seed, text, err);
	return source_copy(source, root, seed, err);
}

int source_archive(const struct source *source, const char *archive_path, const char *spare,
		   uint64_t seed, struct error *err)
{
	if (source->kind == SOURCE_TARBALL)
		return unpack_decompress(source->path, archive_path, err);
	if (source->kind == SOURCE_DIRECTORY)
		return pack_tree(source->path, archive_path, &plain_io, err);
	if (source_copy(source, spare, seed, err) || pack_tree(spare, archive_path, &plain_io, err))
		return -1;
	return tree_remove(spare, NULL, err);
}
