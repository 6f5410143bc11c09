#include "lib/fs/churn.h"

#include <fcntl.h>
#include <gsl/gsl_randist.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/fs/pagecache.h"
#include "lib/fs/stream.h"
#include "lib/fs/tree.h"
#include "lib/util/random.h"
#include "lib/util/units.h"

/* File sizes follow the lognormal fit by Agrawal and others (FAST 2009), without its tail. */
#define SIZE_MU 9.48
#define SIZE_SIGMA 2.46
#define LARGEST_FILE (4 * MIB)
#define FILES_PER_DIRECTORY 64
#define REWRITES_IN 3
/* Blocks are allocated at writeback, and are free again only after a commit. */
#define SYNCS_PER_PASS 64

struct churned_file {
	uint64_t number;
	uint64_t size;
};

struct churner {
	const struct churn *churn;
	gsl_rng *rng;
	struct noise noise;
	bool replaying; /* it repeats the choices of churn_fill(), and touches no file */
	struct churned_file *files;
	size_t count;
	uint64_t made;
	uint64_t held_bytes;
	uint64_t written_bytes;
	uint64_t synced_bytes; /* of those */
};

static void churner_free(struct churner *churner)
{
	rng_free_at(&churner->rng);
	noise_free(&churner->noise);
	free(churner->files);
}

#define AUTO_CHURNER __attribute__((cleanup(churner_free)))

static struct churner churner_of(const struct churn *churn, bool replaying)
{
	return (struct churner){ churn, rng_new(churn->seed),
				 noise_new(seed_mix(churn->seed, replaying)),
				 .replaying = replaying };
}

static uint64_t directory_count(const struct churn *churn)
{
	return churn->peak_bytes / CHURN_BYTES_PER_FILE / FILES_PER_DIRECTORY + 1;
}

static char *path_of(const struct churn *churn, const struct churned_file *file)
{
	return xprintf("%s/%" PRIu64 "/%" PRIu64, churn->root,
		       seed_mix(churn->seed, file->number) % directory_count(churn), file->number);
}

static int count_written(struct churner *churner, uint64_t size, struct error *err)
{
	churner->written_bytes += entry_disk_bytes(size);
	if (churner->written_bytes - churner->synced_bytes < churner->churn->bytes / SYNCS_PER_PASS)
		return 0;
	churner->synced_bytes = churner->written_bytes;
	return churner->replaying ? 0 : pagecache_sync(churner->churn->root, err);
}

/* Writes the file anew, with a new size. */
static int write_file(struct churner *churner, struct churned_file *file, struct error *err)
{
	AUTO_FREE char *path = path_of(churner->churn, file);

	do
		file->size = (uint64_t)gsl_ran_lognormal(churner->rng, SIZE_MU, SIZE_SIGMA) + 1;
	while (file->size > LARGEST_FILE);
	churner->held_bytes += entry_disk_bytes(file->size);
	if (!churner->replaying && stream_write_file(path, file->size, NULL, &churner->noise, err))
		return -1;
	return count_written(churner, file->size, err);
}

static int create_file(struct churner *churner, struct error *err)
{
	struct churned_file *file = ARRAY_PUSH(churner->files, churner->count);

	file->number = churner->made++;
	return write_file(churner, file, err);
}

/* Picks a file, whose bytes then no longer count as held. */
static struct churned_file *take_file(struct churner *churner)
{
	struct churned_file *file =
		&churner->files[rng_below(churner->rng, (uint32_t)churner->count)];

	churner->held_bytes -= entry_disk_bytes(file->size);
	return file;
}

static int delete_surplus(struct churner *churner, struct error *err)
{
	while (churner->count && churner->held_bytes > churner->churn->bytes) {
		struct churned_file *file = take_file(churner);
		AUTO_FREE char *path = path_of(churner->churn, file);

		*file = churner->files[--churner->count];
		if (!churner->replaying && unlink(path))
			return fail_errno(err, "cannot remove %s", path);
	}
	return 0;
}

static int fill(struct churner *churner, struct error *err)
{
	while (churner->held_bytes < churner->churn->peak_bytes)
		if (create_file(churner, err))
			return -1;
	return delete_surplus(churner, err);
}

int churn_fill(const struct churn *churn, struct error *err)
{
	AUTO_CHURNER struct churner churner = churner_of(churn, false);

	if (directory_make(churn->root, err))
		return -1;
	for (uint64_t i = 0; i < directory_count(churn); i++) {
		AUTO_FREE char *path = xprintf("%s/%" PRIu64, churn->root, i);

		if (directory_make(path, err))
			return -1;
	}
	return fill(&churner, err) ? -1 : pagecache_sync(churn->root, err);
}

/* Rewrites a file as an editor saves it. Its inode stays, and its times, by which make goes. */
static int rewrite_in_place(const char *path, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	AUTO_FREE char *data = NULL;
	struct stat st;

	if (fd < 0 || fstat(fd, &st))
		return fail_errno(err, "cannot open %s", path);
	data = xcalloc((size_t)st.st_size, 1);
	if (fd_read_full(fd, data, (size_t)st.st_size) != st.st_size || ftruncate(fd, 0) ||
	    lseek(fd, 0, SEEK_SET) || fd_write_all(fd, data, (size_t)st.st_size) ||
	    fchmod(fd, st.st_mode) || futimens(fd, (struct timespec[]){ st.st_atim, st.st_mtim }))
		return fail_errno(err, "cannot rewrite %s", path);
	return 0;
}

static int list_small_file(const struct walk_entry *entry, void *paths, struct error *err)
{
	(void)err;
	if (S_ISREG(entry->st.st_mode) && entry->st.st_size &&
	    (uint64_t)entry->st.st_size <= LARGEST_FILE)
		strv_addf(paths, "%s/%s", entry->root, entry->path);
	return 0;
}

/* The workloads' files are spread evenly over the pass, in a random order. */
static int run_pass(struct churner *churner, struct strv *paths, struct error *err)
{
	const uint64_t start = churner->written_bytes;
	size_t rewritten = 0;

	if (paths->count)
		gsl_ran_shuffle(churner->rng, paths->items, paths->count, sizeof(char *));
	for (double done = 0; done < 1;) {
		const bool rewrites = churner->count && rng_below(churner->rng, REWRITES_IN) == 0;

		if ((rewrites ? write_file(churner, take_file(churner), err) :
				create_file(churner, err)) ||
		    delete_surplus(churner, err))
			return -1;
		done = fmin((double)(churner->written_bytes - start) /
				    (double)churner->churn->bytes,
			    1);
		while (rewritten < paths->count && (double)rewritten < done * (double)paths->count)
			if (rewrite_in_place(paths->items[rewritten++], err))
				return -1;
	}
	return 0;
}

int churn_run(const struct churn *churn, const struct strv *trees, struct error *err)
{
	AUTO_CHURNER struct churner churner = churner_of(churn, true);
	AUTO_STRV struct strv paths = { 0 };
	const struct walk walk = { WALK_SORTED, list_small_file, .arg = &paths };

	if (fill(&churner, err))
		return -1;
	churner.replaying = false;
	for (size_t i = 0; i < trees->count; i++)
		if (walk_tree(trees->items[i], &walk, err))
			return -1;
	for (uint32_t pass = 0; pass < churn->passes; pass++)
		if (run_pass(&churner, &paths, err))
			return -1;
	return 0;
}
