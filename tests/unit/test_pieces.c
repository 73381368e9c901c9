/* The options of an export in pieces. The tests of --push check the pieces themselves. */
#include <ringtap/profile.h>

#include "unit.h"

static void refuse_piece(void *context, const struct ringtap_piece *piece)
{
	(void)context;
	(void)piece;
	fail();
}

static bool is_accepted(enum ringtap_export_format format, size_t depth, size_t text)
{
	RINGTAP_OPTIONS(ringtap_export_options, options, .format = format);
	RINGTAP_OPTIONS(ringtap_piece_options, limits, .depth = depth, .text = text);
	struct ringtap_profile *profile;

	assert_null(ringtap_profile_new(&profile));
	struct ringtap_error *error =
		ringtap_profile_export_pieces(profile, &options, &limits, refuse_piece, NULL);
	const bool accepted = !error;

	ringtap_error_free(error);
	ringtap_profile_free(profile);
	return accepted;
}

static void test_limits_that_no_stack_could_meet_are_refused(void **state)
{
	(void)state;
	assert_true(is_accepted(RINGTAP_EXPORT_PPROF, 0, 0));
	assert_true(is_accepted(RINGTAP_EXPORT_PPROF, 4, 64));
	assert_false(is_accepted(RINGTAP_EXPORT_PPROF, 3, 64));
	assert_false(is_accepted(RINGTAP_EXPORT_PPROF, 4, 63));
	assert_false(is_accepted(RINGTAP_EXPORT_SVG, 0, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		test_limits_that_no_stack_could_meet_are_refused) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
