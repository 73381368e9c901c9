#include "binary/search.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"

int search_open(const struct search *search, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(path, sizeof(path), format, arguments);

	va_end(arguments);
	if (length < 0 || length >= PATH_MAX)
		return -1;
	return search->root ? file_open_inside(search->root, path) : file_open_regular(path);
}

int search_open_by_id(const struct search *search, const struct build_id *id, const char *suffix)
{
	char text[BUILD_ID_TEXT_SIZE];

	if (!id->size)
		return -1;
	build_id_format(id, text);
	return search_open(search, DEBUG_FOLDER "/.build-id/%.2s/%s%s", text, text + 2, suffix);
}

int search_open_in_perf_cache(const struct build_id *id, const char *name)
{
	const char *home = secure_getenv("HOME");
	char text[BUILD_ID_TEXT_SIZE], path[PATH_MAX];

	if (!id->size || !home)
		return -1;
	build_id_format(id, text);
	if (snprintf(path, sizeof(path), "%s/.debug/.build-id/%.2s/%s/%s", home, text, text + 2,
		     name) >= PATH_MAX)
		return -1;
	return file_open_through(NULL, path, LINKS_TRUSTED);
}

struct image *image_open_build(const struct search *search, int fd, const char *path,
			       const struct build_id *id)
{
	AUTO(image_release) struct image *image = image_open(fd, path, search->shortage);

	return image && id->size && build_id_equal(id, &image->build_id) ? take(image) : NULL;
}
