#include "loads/loads.h"

#include "lib/util/text.h"

const struct load no_load = {
	.work = { .name = "no_load", .summary = "does nothing: the baseline, always measured" },
	.alias = "noload",
	.classic = true,
};

const struct load cacherun = {
	.work = { .name = "cacherun",
		  .summary = "does nothing, and the job finds its files cached" },
	.keeps_cache = true,
	.classic = true,
};

const struct load *const all_loads[] = {
	&no_load,     &cacherun,   &process_load, &ctar_load, &xtar_load,
	&io_load,     &io_other,   &read_load,	  &list_load, &mem_load,
	&dbench_load, &fsync_load, &meta_load,	  &fio_load,  &command_load,
};
const size_t all_loads_count = COUNT_OF(all_loads);

size_t load_rank(const char *name)
{
	for (size_t i = 0; i < all_loads_count; i++) {
		const struct load *load = all_loads[i];

		if (text_names(name, load->work.name) ||
		    (load->alias && text_names(name, load->alias)))
			return i;
	}
	return all_loads_count;
}

const struct load *load_find(const char *name)
{
	const size_t rank = load_rank(name);

	return rank < all_loads_count ? all_loads[rank] : NULL;
}

bool load_is_group(const char *name)
{
	return text_names(name, LOADS_ALL) || text_names(name, LOADS_CLASSIC);
}

bool load_is_in_group(const struct load *load, const char *name)
{
	return text_names(name, LOADS_ALL) || (load->classic && text_names(name, LOADS_CLASSIC));
}
