#include "compare/noise.h"

#include <math.h>

void account_add(struct account *sum, const struct account *account)
{
	for (enum side side = 0; side < SIDES; side++) {
		cost_add(&sum->all[side], account->all[side]);
		cost_add(&sum->sampled[side], account->sampled[side]);
	}
}

static struct ringtap_cost cost_without(struct ringtap_cost whole, struct ringtap_cost part)
{
	return (struct ringtap_cost){ whole.samples - MIN(part.samples, whole.samples),
				      whole.weight - MIN(part.weight, whole.weight) };
}

struct account account_without(const struct account *whole, const struct account *part)
{
	struct account rest;

	for (enum side side = 0; side < SIDES; side++) {
		rest.all[side] = cost_without(whole->all[side], part->all[side]);
		rest.sampled[side] = cost_without(whole->sampled[side], part->sampled[side]);
	}
	return rest;
}

static bool has_waits(const struct account *account)
{
	return account->all[BEFORE].samples != account->sampled[BEFORE].samples ||
	       account->all[AFTER].samples != account->sampled[AFTER].samples;
}

bool account_is_testable(const struct account *account)
{
	return has_waits(account) ||
	       (double)(account->all[BEFORE].samples + account->all[AFTER].samples) >=
		       NOISE_DEVIATIONS * NOISE_DEVIATIONS;
}

bool ledger_add(struct ledger *ledger, uint64_t key, const struct account *account)
{
	if (!map_number(&ledger->numbers, key) &&
	    (!vector_extend(&ledger->accounts, ledger->accounts.count + 1) ||
	     !map_set_number(&ledger->numbers, key, ledger->accounts.count)))
		return false;
	account_add(&ledger->accounts.items[map_number(&ledger->numbers, key) - 1], account);
	return true;
}

const struct account *ledger_find(const struct ledger *ledger, uint64_t key)
{
	uintptr_t number = map_number(&ledger->numbers, key);

	return number ? &ledger->accounts.items[number - 1] : NULL;
}

void ledger_release(struct ledger *ledger)
{
	map_release(&ledger->numbers);
	vector_release(&ledger->accounts);
}

static double period_of(struct ringtap_cost cost, double otherwise)
{
	return cost.samples ? (double)cost.weight / (double)cost.samples : otherwise;
}

struct judge judge_new(const struct account *total, bool by_share)
{
	double before = (double)total->all[BEFORE].weight;
	double scale = by_share && before > 0 ? (double)total->all[AFTER].weight / before : 1;

	return (struct judge){
		.scale = scale,
		.whole = scale * before,
		.period = { period_of(total->sampled[BEFORE], period_of(total->sampled[AFTER], 0)),
			    period_of(total->sampled[AFTER],
				      period_of(total->sampled[BEFORE], 0)) },
		.deviations = NOISE_DEVIATIONS,
	};
}

/* Bonferroni's correction. */
struct judge judge_of_many(struct judge judge, size_t tests)
{
	double chance = erfc(NOISE_DEVIATIONS / M_SQRT2) / (double)MAX(tests, 1);

	while (erfc(judge.deviations / M_SQRT2) > chance)
		judge.deviations += 0.01;
	return judge;
}

double judge_weight(const struct judge *judge, const struct account *account, enum side side)
{
	return (side == BEFORE ? judge->scale : 1) * (double)account->all[side].weight;
}

double judge_difference(const struct judge *judge, const struct account *account)
{
	return judge_weight(judge, account, AFTER) - judge_weight(judge, account, BEFORE);
}

static double deviance_term(double seen, double expected)
{
	return seen > 0 ? 2 * seen * log(seen / expected) : 0;
}

/*
 * Samples arrive as if by chance. With no change, they would fall to the two sides in the ratio of
 * their rates. A few samples at unequal rates are far from normal, so the G-test must agree.
 */
bool judge_is_noise(const struct judge *judge, const struct account *account)
{
	double before = (double)account->sampled[BEFORE].samples;
	double after = (double)account->sampled[AFTER].samples, count = before + after;
	double period_before =
		judge->scale * period_of(account->sampled[BEFORE], judge->period[BEFORE]);
	double period_after = period_of(account->sampled[AFTER], judge->period[AFTER]);
	double difference = judge_difference(judge, account);
	double limit = judge->deviations * judge->deviations;

	if (difference * difference <= limit * count * period_before * period_after)
		return true;
	if (has_waits(account) || period_before <= 0 || period_after <= 0)
		return false;
	double expected_before = count * period_after / (period_before + period_after);

	return deviance_term(before, expected_before) +
		       deviance_term(after, count - expected_before) <=
	       limit;
}

struct ringtap_change judge_change(const struct judge *judge, const struct account *account)
{
	return (struct ringtap_change){
		.before = account->all[BEFORE],
		.after = account->all[AFTER],
		.growth = judge->whole > 0 ? judge_difference(judge, account) / judge->whole : 0,
		.is_noise = judge_is_noise(judge, account),
	};
}
