/*
 * lost_timer stands in for a kernel that never sets its one-shot timer again.
 * It prints the mean milliseconds between the rings that follow the first.
 */
#include <signal.h>
#include <stdio.h>
#include <time.h>

static volatile sig_atomic_t rings;

static void count_ring(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)info;
	(void)context;
	rings++;
}

static double await_ring_ms(int count)
{
	struct timespec time;
	sigset_t none;

	sigemptyset(&none);
	while (rings < count)
		sigsuspend(&none);
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

int main(void)
{
	const struct sigaction action = { .sa_sigaction = count_ring, .sa_flags = SA_SIGINFO };
	timer_t timer;
	double first_ms;

	if (sigaction(SIGALRM, &action, NULL) || timer_create(CLOCK_MONOTONIC, NULL, &timer) ||
	    timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_sec = 100 }, NULL))
		return 1;
	first_ms = await_ring_ms(1);
	printf("%.0f\n", (await_ring_ms(101) - first_ms) / 100);
	return 0;
}
