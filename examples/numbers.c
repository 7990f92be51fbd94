/* numbers.c: a program to try `record` and `compare` on. With -DSTEP=1 it tries even divisors too, for nothing. */
#include <stdbool.h>
#include <stdio.h>

#ifndef STEP
#define STEP 2
#endif

__attribute__((noinline)) static bool is_prime(unsigned odd)
{
	for (unsigned divisor = 3; divisor * divisor <= odd; divisor += STEP)
		if (odd % divisor == 0)
			return false;
	return true;
}

__attribute__((noinline)) static unsigned collatz_steps(unsigned long long number)
{
	unsigned steps = 0;
	for (; number != 1; steps++)
		number = number % 2 ? 3 * number + 1 : number / 2;
	return steps;
}

int main(void)
{
	unsigned primes = 0, steps = 0;
	for (unsigned odd = 3; odd < 1000000; odd += 2)
		primes += is_prime(odd);
	for (unsigned number = 1; number < 200000; number++)
		steps += collatz_steps(number);
	return printf("%u odd primes, %u steps\n", primes, steps) < 0;
}
