/* main() and a thread each work in a function whose large frame is mostly never touched. */
#include <pthread.h>

#include "burn.h"

DISTINCT static void work(volatile char *room)
{
	*room = 1;
	burn(500);
}

DISTINCT static void hollow(void)
{
	volatile char room[24 * 1024];

	work(room);
}

DISTINCT static void *outer(void *unused)
{
	hollow();
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, outer, NULL);
	pthread_join(thread, NULL);
	outer(NULL);
	return 0;
}
