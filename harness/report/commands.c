/* The commands that repeat a run. */
#include <inttypes.h>
#include <string.h>

#include "harness/report/parts.h"
#include "lib/util/text.h"

#define MOST_BRIEF_COMMANDS 2

/* A reader who pasted --wipe, or a device's real name, would lose their own disk of that name. */
static struct strv repeating_words(const struct strv *command)
{
	struct strv words = { 0 };

	for (size_t i = 0; i < command->count; i++) {
		const char *word = command->items[i];

		if (text_is(word, "--out") || text_is(word, "--format")) {
			i++;
		} else if (text_is(word, "--device") || text_starts(word, "--device=")) {
			strv_split(&words, "--device DEVICE", " ");
			i += !strchr(word, '=');
		} else if (!text_starts(word, "--out=") && !text_starts(word, "--format=") &&
			   !text_is(word, "--wipe") && !text_is(word, "--resume") &&
			   !text_is(word, "--bisect")) {
			strv_add(&words, word);
		}
	}
	return words;
}

void add_commands(const struct summary *summary, bool brief, struct section *section)
{
	AUTO_MAP struct map seen = { 0 };

	for_each(table, summary->tables) {
		for (size_t k = 0; k < table->run_count; k++) {
			const struct header *header = &table->runs[k]->header;
			struct strv words = repeating_words(
				brief && *header->shipped_plan ? &header->given : &header->command);
			AUTO_FREE char *key = strv_join_words(&words);

			if (words.count && map_add(&seen, key))
				section_add(section, ITEM_COMMAND, NULL)->words = words;
			else
				strv_free(&words);
		}
	}
	if (!brief || section->item_count <= MOST_BRIEF_COMMANDS)
		return;
	while (section->item_count > 1)
		section_drop_last(section);
	section_add(section, ITEM_HINT,
		    intern_printf("That is the first of %zu commands; --details has all.",
				  map_count(&seen)));
}

/* The seed gives the same order and data, so the run need only get as far as the sample's round. */
void add_command_to_round(const struct run *run, const struct sample *sample,
			  struct section *section)
{
	AUTO_STRV struct strv all = repeating_words(&run->header.command);
	struct strv words = { 0 };
	int64_t rounds = sample->round;

	if (!all.count)
		return;
	/* A load with --once joins whichever round is the last. */
	for (size_t i = 0; i < run->header.plan.load_count; i++)
		if (run->header.plan.loads[i].once)
			rounds = run->header.plan.settings.rounds;
	for (size_t i = 0; i < all.count; i++)
		if (text_is(all.items[i], "--runs") || text_is(all.items[i], "-n"))
			i++;
		else
			strv_add(&words, all.items[i]);
	strv_add(&words, "--runs");
	strv_addf(&words, "%" PRId64, rounds);
	section_add(section, ITEM_PARAGRAPH, "This command repeats the run up to that round:");
	section_add(section, ITEM_COMMAND, NULL)->words = words;
}
