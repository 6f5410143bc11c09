/* duty MS: works for that long after every second tick of the kernel's, like a throttled writer. */
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <time.h>

static double now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
	/* Unlike a sleep, a socket's timeout is counted in ticks, and ends one later. */
	const struct timeval one_tick = { .tv_usec = 1 };
	int ends[2];

	if (argc != 2 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ||
	    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &one_tick, sizeof(one_tick)))
		return 1;
	for (char byte; recv(ends[0], &byte, 1, 0) < 0;)
		for (const double end = now_ms() + strtod(argv[1], NULL); now_ms() < end;)
			continue;
	return 1;
}
