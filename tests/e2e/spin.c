/* spin SECONDS: uses that much CPU time, however fast the machine is at the moment. */
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv)
{
	const double seconds = argc > 1 ? strtod(argv[1], NULL) : 0;

	while ((double)clock() / CLOCKS_PER_SEC < seconds)
		for (volatile int i = 0; i < 20000; i++)
			continue;
	return 0;
}
