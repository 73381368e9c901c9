#include "binary/debuginfod.h"

#include <dlfcn.h>

#include "base/resolved_path.h"
#include "base/thread.h"

#define LIBRARY "libdebuginfod.so.1"

enum {
	SILENCE_SECONDS = 10,
	TOTAL_SECONDS = 120
};

typedef int progress_fn(void *client, long done, long total);
typedef int find_fn(void *client, const char *id, int id_size, char **path);

struct debuginfod {
	struct log log;
	pthread_mutex_t lock; /* of the rest */
	const char *warning;  /* that has yet to be told */
	bool holds_warning;
	bool given_up;
	void *library;
	void *client;
	find_fn *find[2]; /* by enum debuginfod_file */
	void (*end)(void *client);

	uint64_t silence_limit;
	uint64_t time_left;
	/* Of the request under way. */
	uint64_t started;
	uint64_t last_heard;
	long done;
};

struct debuginfod *debuginfod_new(const struct log *log)
{
	struct debuginfod *servers = calloc(1, sizeof(*servers));
	const char *urls = secure_getenv("DEBUGINFOD_URLS");
	long seconds = strtol(secure_getenv("DEBUGINFOD_TIMEOUT") ?: "", NULL, 10);
	uint64_t silence = seconds > 0 ? (uint64_t)MIN(seconds, INT32_MAX) : SILENCE_SECONDS;

	if (servers)
		*servers = (struct debuginfod){
			.log = *log,
			.lock = PTHREAD_MUTEX_INITIALIZER,
			.given_up = !urls || !urls[strspn(urls, " ")],
			.silence_limit = silence * SECOND,
			.time_left = MAX(silence, TOTAL_SECONDS) * SECOND,
		};
	return servers;
}

void debuginfod_free(struct debuginfod *servers)
{
	if (servers && servers->client)
		servers->end(servers->client);
	if (servers && servers->library)
		dlclose(servers->library);
	free(servers);
}

/* The callback is given only the client, so it has to look up the way to its context anew. */
static struct debuginfod *servers_of(void *client)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NOLOAD);

	if (!library)
		return NULL;
	void *(*get_user_data)(void *) = dlsym(library, "debuginfod_get_user_data");
	struct debuginfod *servers = get_user_data ? get_user_data(client) : NULL;

	dlclose(library);
	return servers;
}

/* Called about once a second. Anything but 0 ends the request. */
static int watch_progress(void *client, long done, long total)
{
	struct debuginfod *servers = servers_of(client);
	uint64_t now = clock_now(CLOCK_MONOTONIC);

	(void)total;
	if (!servers)
		return 1;
	/* Until a server answers, `done` counts these calls and not bytes. */
	if (done > servers->done + 1)
		servers->last_heard = now;
	servers->done = done;
	servers->given_up |= now - servers->last_heard >= servers->silence_limit ||
			     now - servers->started >= servers->time_left;
	return servers->given_up;
}

static bool load_library(struct debuginfod *servers)
{
	/* The libraries beneath it do not survive being unloaded. */
	void *library = servers->library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NODELETE);

	if (!library)
		return false;
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	void (*set_progress)(void *, progress_fn *) = dlsym(library, "debuginfod_set_progressfn");
	void (*set_user_data)(void *, void *) = dlsym(library, "debuginfod_set_user_data");

	servers->find[DEBUGINFOD_EXECUTABLE] = dlsym(library, "debuginfod_find_executable");
	servers->find[DEBUGINFOD_DEBUG_FILE] = dlsym(library, "debuginfod_find_debuginfo");
	servers->end = dlsym(library, "debuginfod_end");
	if (!begin || !set_progress || !set_user_data || !servers->find[DEBUGINFOD_EXECUTABLE] ||
	    !servers->find[DEBUGINFOD_DEBUG_FILE] || !servers->end || !(servers->client = begin()))
		return false;
	set_user_data(servers->client, servers);
	set_progress(servers->client, watch_progress);
	return true;
}

/* Judged by the nearest folder that exists. */
static bool leads_to_another_user(const char *variable)
{
	const char *path = secure_getenv(variable);
	AUTO(resolved_path_release) struct resolved_path resolved = RESOLVED_PATH_NONE;
	struct stat status;

	if (!path || !*path)
		return false;
	return (!path_resolve(&resolved, NULL, path, LINKS_TRUSTED) && errno != ENOENT) ||
	       fstat(resolved.found >= 0 ? resolved.found : resolved.folder, &status) ||
	       status.st_uid;
}

/* The library writes and deletes in its cache without a care for links, which is not for root. */
static bool has_unsafe_cache(void)
{
	if (geteuid())
		return false;
	if (secure_getenv("DEBUGINFOD_CACHE_PATH"))
		return leads_to_another_user("DEBUGINFOD_CACHE_PATH");
	return leads_to_another_user("HOME") || leads_to_another_user("XDG_CACHE_HOME");
}

static bool give_up(struct debuginfod *servers, const char *warning)
{
	servers->given_up = true;
	servers->warning = warning;
	return false;
}

static bool start_client(struct debuginfod *servers)
{
	if (has_unsafe_cache())
		return give_up(
			servers,
			"debuginfod is not used, as root's cache would lie in another user's folder: "
			"set DEBUGINFOD_CACHE_PATH to a folder of root's");
	return load_library(servers) ||
	       give_up(servers,
		       "DEBUGINFOD_URLS is set, but " LIBRARY
		       " cannot be loaded: install libdebuginfod1, and use a build that is not static");
}

/* A descriptor, or an errno below 0. */
static int request(struct debuginfod *servers, enum debuginfod_file file, const struct build_id *id)
{
	char text[BUILD_ID_TEXT_SIZE];

	if (servers->given_up || (!servers->client && !start_client(servers)))
		return -ENOENT;
	build_id_format(id, text);
	servers->started = servers->last_heard = clock_now(CLOCK_MONOTONIC);
	servers->done = 0;
	int fd = servers->find[file](servers->client, text, 0, NULL);
	uint64_t spent = clock_now(CLOCK_MONOTONIC) - servers->started;

	servers->time_left -= MIN(spent, servers->time_left);
	/* The library has a timer of its own, which may be the first to run out. */
	if (servers->given_up || fd == -ETIME || !servers->time_left)
		give_up(servers, "gave up waiting for debuginfod: raise "
				 "DEBUGINFOD_TIMEOUT (seconds), or unset DEBUGINFOD_URLS");
	return fd;
}

static void unlock_and_warn(struct debuginfod *servers)
{
	const char *warning = servers->holds_warning ? NULL : take(servers->warning);

	pthread_mutex_unlock(&servers->lock);
	if (warning)
		log_warning(&servers->log, "%s", warning);
}

int debuginfod_fetch(struct debuginfod *servers, enum debuginfod_file file,
		     const struct build_id *id)
{
	if (!servers || !id->size)
		return -1;
	pthread_mutex_lock(&servers->lock);
	const int fd = request(servers, file, id);

	unlock_and_warn(servers);
	if (fd == -ENOMEM)
		errno = ENOMEM;
	return MAX(fd, -1);
}

void debuginfod_hold_warning(struct debuginfod *servers, bool holds)
{
	if (!servers)
		return;
	pthread_mutex_lock(&servers->lock);
	servers->holds_warning = holds;
	unlock_and_warn(servers);
}
