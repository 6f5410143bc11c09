#include "lib/workload/source.h"

#include <glob.h>
#include <string.h>

#include "lib/fs/datatree.h"
#include "lib/fs/file.h"
#include "lib/fs/pack.h"
#include "lib/fs/unpack.h"
#include "lib/util/digest.h"
#include "lib/util/random.h"
#include "lib/util/text.h"

#define DISTRIBUTION_SOURCES "/usr/src/linux-source-*.tar*"

char *source_of_distribution(struct error *err)
{
	size_t newest = 0;
	glob_t found;
	char *path;

	if (glob(DISTRIBUTION_SOURCES, 0, NULL, &found)) {
		error_set(
			err,
			"there is no kernel source in /usr/src; install the package linux-source");
		return NULL;
	}
	for (size_t i = 1; i < found.gl_pathc; i++)
		if (strverscmp(found.gl_pathv[i], found.gl_pathv[newest]) > 0)
			newest = i;
	path = xstrdup(found.gl_pathv[newest]);
	globfree(&found);
	return path;
}

struct source source_generated(uint64_t bytes)
{
	return (struct source){ .kind = SOURCE_GENERATED, .tree_size = datatree_size(bytes) };
}

static int lacks_landmark(const char *path, const char *landmark, struct error *err)
{
	return fail(err, "%s is not the right kind of tree: it has no %s at its top", path,
		    landmark);
}

static int survey_tarball(struct source *source, const char *landmark, struct error *err)
{
	struct tarball_survey survey = { 0 };
	int result = unpack_survey(source->path, &survey, err);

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
		return datatree_make(root, source->tree_size.bytes, seed, err);
	if (source->kind == SOURCE_DIRECTORY)
		return tree_copy_sorted(source->path, root, source->omits, err);
	return unpack_part(source->path, root, source->omits, err);
}

int source_copy_text(const struct source *source, const char *root, uint64_t seed,
		     struct error *err)
{
	if (source->kind == SOURCE_GENERATED)
		return datatree_make_text(root, source->tree_size.bytes, seed, err);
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
